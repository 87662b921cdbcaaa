import csv
import gzip
import io
import random

import numpy as np
import pytest

from daglens.tables import store
from daglens.tables.load import load_table
from daglens.tables.options import TableOptions
from daglens.tables.readers import delimited
from daglens.tables.readers.label_fields import label_chunks

from cases import decoded, error_from

NAMES = ["sex", "home town", "größe", "income", "smoker"]
chance = random.Random(0)
ROWS = [
    [
        chance.choice(["Male", "Female"]),
        chance.choice(["New York", "Zürich", "St. Gallen, SG"]),
        f"{chance.uniform(150, 200):.1f}",
        str(chance.randint(500, 90_000)),
        chance.choice(["1", "0", "0", ""]),
    ]
    for _ in range(80)
]


def as_text(rows=ROWS, header=NAMES, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return text.getvalue()


def changed(column, change):
    return [[change(cell) if at == column else cell for at, cell in enumerate(row)] for row in ROWS]


def content(data, names=NAMES, **options):
    table = load_table(data, names, TableOptions(**options))
    return [
        (c.type, c.levels, np.nan_to_num(table.read(n)).tolist()) for n, c in table.columns.items()
    ]


EXPECTED = content(dict(zip(NAMES, zip(*ROWS, strict=True), strict=True)))
WITH_NA = changed(4, lambda cell: cell or "NA")
SAVED = {
    "clean": as_text(),
    "tabs": as_text(delimiter="\t"),
    "bars": as_text(delimiter="|"),
    "spaces": as_text(WITH_NA, delimiter=" "),
    "aligned": as_text(WITH_NA, delimiter=" ", quoting=csv.QUOTE_ALL).replace('" "', '"    "'),
    "space after comma": as_text(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "decimal commas": as_text(changed(2, lambda cell: cell.replace(".", ",")), delimiter=";"),
    "thousands": as_text(changed(3, lambda cell: f"${int(cell):,}")),
    "Windows lines": as_text(lineterminator="\r\n"),
    "dots for missing": as_text(changed(4, lambda cell: cell or ".")),
    "floats for codes": as_text(changed(4, lambda cell: cell and cell + ".0")),
    "title": "Table 1: income by sex and smoker\n\n" + as_text(),
    "commented names": "# sex,home town,größe,income,smoker\n" + as_text(),
    "padded title": "Survey,,,,\n,,,,\n" + as_text(),
    "separator line": "sep=;\n" + as_text(delimiter=";"),
    "empty rows": as_text([[], *ROWS[:9], [""] * 5, *ROWS[9:], [], []]),
    "footnote": as_text() + "\nSource: a survey\n",
    "totals": as_text(
        [
            *ROWS,
            ["Total", "", *(f"{sum(float(row[at] or 0) for row in ROWS):.1f}" for at in (2, 3, 4))],
        ]
    ),
    "R's row names": as_text([[n, *row] for n, row in enumerate(WITH_NA, 1)], delimiter=" "),
    "R's write.csv": as_text([[n, *row] for n, row in enumerate(WITH_NA, 1)], ["", *NAMES]),
    "trailing separator": as_text([[*row, ""] for row in ROWS]),
    "loose header": as_text(header=[" Sex", "HOME_TOWN", "Größe", "income ", "smoker?"]),
    "loose labels": as_text(
        [[row[0].lower() + " " * n, *row[1:]] if n < 9 else row for n, row in enumerate(ROWS)]
    ),
    "line break in a field": as_text([["a\nnote", *row] for row in ROWS], ["note", *NAMES]),
}


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize("block", [1 << 20, 300])
def test_text_as_people_save_it(form, block, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", block)
    monkeypatch.setattr(store, "MEMORY_BUDGET", block)
    (tmp_path / "table").write_bytes(SAVED[form].encode())
    assert content(tmp_path / "table") == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings_and_gzip(encoding, pack, tmp_path):
    (tmp_path / "table").write_bytes(pack(as_text().encode(encoding)))
    assert content(tmp_path / "table") == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (as_text([]), "empty"),
        (as_text([*ROWS[:3], ROWS[3][1:], *ROWS[4:]]), "Line 5 of"),
        (as_text([*ROWS[:3], [*ROWS[3], "7"], *ROWS[4:]]), "has 6 fields"),
        (
            as_text([*ROWS, ["Male", "Zürich", "tall", "1", "1"]]),
            'row 81 (line 82 of the file) has "tall"',
        ),
        (as_text([*ROWS, ["Male", "Zürich", "170", "1", "refused"]]), '--missing "refused"'),
        (as_text([*ROWS, ["Male", "Zürich", "inf", "1", "1"]]), '"inf"'),
        (as_text(ROWS[1:], ROWS[0]), "no column for"),
        (as_text().replace("Male", "Ma\0le", 1), "NUL"),
    ],
)
def test_faulty_files_name_the_cause(text, message, tmp_path):
    (tmp_path / "table").write_bytes(text.encode())
    assert message in error_from(content, tmp_path / "table")


def test_a_cut_off_gzip(tmp_path):
    (tmp_path / "table.gz").write_bytes(gzip.compress(as_text().encode())[:-30])
    assert "Cannot read" in error_from(content, tmp_path / "table.gz")


def test_an_ambiguous_comma_is_asked_about(tmp_path):
    (tmp_path / "table").write_text("a;v\nx;1,250\ny;987\nx;2,500\n")
    assert "--decimal" in error_from(content, tmp_path / "table", ["a", "v"])
    assert content(tmp_path / "table", ["a", "v"], decimal=",")[1][2] == [1.25, 987, 2.5]


@pytest.mark.parametrize(
    "rows",
    [
        ["a,x,1", "b,,2", "a,NA,1", "a long label of many words,y,2"],
        ['"a","x",1', '"b","",2', 'a,"y",1'],
        ['"a,b",x,1', 'c,"y ""z""",2'],
        ["a,x,1", ",,", "b,y,2", ""],
        ['a, "x",1', "b, y,2"],
        ["a, x,1", " , , ", "b, y, 2", "b, NA,2"],
        [f"k{number},x,1" for number in (*[0] * 70, *range(140))],
    ],
    ids=["plain", "quoted", "quotes within", "empty rows", "spaces", "bare spaces", "many labels"],
)
def test_every_parser_reads_a_block_alike(rows, tmp_path, monkeypatch, compiled):
    path = tmp_path / "table.csv"
    path.write_text("\n".join(["p,q,r", *rows * 3]))

    def read():
        return [decoded(path, rename={name: "v"}) for name in "pqr"]

    by_polars = read()
    monkeypatch.setattr(delimited, "_full_rows", lambda *_: None)
    by_csv_module = read()
    monkeypatch.setattr(delimited, "_LARGE", 0)
    assert read() == by_polars == by_csv_module


def test_the_scanner_takes_full_rows_and_declines_others(compiled):
    first, second = label_chunks(b'a,"x"\nb,y\na,y', 3, ",", '"', 2, [0, 1])
    assert [first.values[code] for code in first.data] == ["a", "b", "a"]
    assert [second.values[code] for code in second.data] == ["x", "y", "y"]
    assert label_chunks(b"a,x,y\nb\n", 2, ",", '"', 2, [0]) is None
