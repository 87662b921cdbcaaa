import datetime

import numpy as np
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

import daglens as dl
from daglens.tables import store
from daglens.tables.readers import frames

from cases import error_from

random = np.random.default_rng(0)
AGE = random.normal(50, 10, 300)
SEX = random.integers(1, 3, 300)
FRAME = pl.DataFrame(
    {
        "age": AGE,
        "sex": np.where(SEX == 1, "Male", "Female"),
        "dose": pl.Series((AGE + random.normal(0, 9, 300)) * 1e-12).scatter([3, 77], None),
        "visit": [
            datetime.date(2020, 1, 1) + datetime.timedelta(int(d))
            for d in random.integers(999, size=300)
        ],
    }
)
GRAPH = dl.parse_graph("age -> dose; sex; visit")


def outcome(data, **options):
    report = dl.check(GRAPH, data, **options)
    return [(c.type, c.levels) for c in report.columns], [
        (t.n, t.reason or round(t.p_value, 8)) for t in report.tests
    ]


def write_workbook(path, sheets, top=0, left=0):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(top + number, left, row)
    return path


@pytest.mark.parametrize(("top", "left"), [(0, 0), (2, 1)])
def test_workbooks(top, left, tmp_path):
    rows = [["A study"], [], FRAME.columns, *FRAME.rows()[:50], [], *FRAME.rows()[50:]]
    path = write_workbook(
        tmp_path / "t.xlsx", {"notes": [["read me"]], "data": rows, "blank": []}, top, left
    )
    assert outcome(path) == outcome(FRAME)
    write_workbook(path, {"data": [*rows, ["unknown", "Male", 1, None]]}, top, left)
    assert f'row 301 (line {305 + top} of the file) has "unknown"' in error_from(outcome, path)


def test_two_fitting_sheets_are_asked_about(tmp_path):
    rows = [FRAME.columns, *FRAME.rows()]
    path = write_workbook(
        tmp_path / "t.xlsx",
        {"2020": rows[:99], "2021": [*rows, [AGE.sum(), "Total"], [], ["Source: a survey"]]},
    )
    assert "--sheet" in error_from(outcome, path)
    assert outcome(path, sheet="2021") == outcome(FRAME)
    assert "no sheet" in error_from(outcome, path, sheet="2022")


@pytest.mark.parametrize(
    ("suffix", "write"), [(".dta", pyreadstat.write_dta), (".sav", pyreadstat.write_sav)]
)
def test_value_labels(suffix, write, tmp_path):
    path = str(tmp_path / f"t{suffix}")
    write(
        FRAME.with_columns(sex=SEX),
        path,
        variable_value_labels={"sex": {1: "Male", 2: "Female", 9: "Refused"}},
    )
    assert outcome(path) == outcome(FRAME)
    assert outcome(path, types={"sex": "numeric"})[0][2] == ("numeric", ())
    assert outcome(path, missing=2)[0][2] == ("categorical", ("Male",))


def test_sas_transport(tmp_path):
    pyreadstat.write_xport(FRAME, str(tmp_path / "t.xpt"))
    assert outcome(tmp_path / "t.xpt") == outcome(FRAME)


@pytest.mark.parametrize("test", ["auto", "fisherz"])
def test_batches_on_disk_give_the_in_memory_result(test, tmp_path, monkeypatch, either_engine):
    frame = FRAME.with_columns(
        visit=pl.col("visit").dt.weekday() > 3, n=pl.int_range(300) % 4, unused=pl.lit([1])
    )
    frame.write_parquet(tmp_path / "t[1].parquet")
    expected = outcome(frame, test=test, counts="n")
    monkeypatch.setattr(frames, "batch_rows", lambda _: 7)
    monkeypatch.setattr(frames, "SLICE_ROWS", 7)
    monkeypatch.setattr(store, "MEMORY_BUDGET", 100)
    assert outcome(tmp_path / "t[1].parquet", test=test, counts="n") == expected
    assert outcome(frame.lazy(), test=test, counts="n") == expected


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("t.xlsx", b"PK\x03\x04"),
        ("t.parquet", b"PAR1"),
        ("t.dta", b"<stata"),
        ("t.sav", b"$FL2"),
        ("t.sas7bdat", b""),
    ],
)
def test_damaged_files(name, start, tmp_path):
    (tmp_path / name).write_bytes(start + b"cut off" * 9)
    assert "Cannot read" in error_from(outcome, tmp_path / name)
