"""One table gives one result in every format, and nothing is dropped without a notice."""

import csv
import io

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

import daglens as dl
from daglens.tables.load import load_table
from daglens.tables.options import TableOptions

from cases import error_from

LABELS = [
    "None",
    "Average",
    "Total",
    "âge ≥65",
    "Ж",
    "a, b",
    'say "hi"',
    "-ve",
    "+ve",
    "#1",
    "it's",
]


def content(table):
    def cells(column):
        values = table.read(column.name).tolist()
        if column.levels:
            return [column.levels[code] if code >= 0 else None for code in values]
        return [None if value != value else float(f"{value:.11g}") for value in values]

    return {name: (column.type, cells(column)) for name, column in table.columns.items()}


def workbook(path, rows):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return path


def text_file(path, rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    path.write_bytes(text.getvalue().encode())
    return path


@pytest.fixture(params=[(text_file, "t.csv"), (workbook, "t.xlsx")], ids=["csv", "xlsx"])
def saved(request, tmp_path):
    write, name = request.param
    return lambda rows: write(tmp_path / name, rows)


@pytest.mark.parametrize("seed", range(12))
def test_every_format_gives_the_frame_s_table(seed, tmp_path):
    random, rows = np.random.default_rng(seed), 40

    def with_holes(values):
        return [None if random.random() < 0.1 else value for value in values.tolist()]

    frame = pl.DataFrame(
        {
            "label": with_holes(random.choice(random.choice(LABELS, 4, replace=False), rows)),
            "amount": with_holes(random.normal(size=rows) * 10.0 ** random.integers(-12, 12)),
            "code": random.integers(-1, 3, rows),
            "marked": random.choice(["yes", "no", "?"], rows),
        }
    )
    cells = [frame.columns, *frame.rows()]
    files = [text_file(tmp_path / "t.csv", cells), workbook(tmp_path / "t.xlsx", cells)]
    for ending, write in (("dta", "write_dta"), ("sav", "write_sav"), ("xpt", "write_xport")):
        files.append(tmp_path / f"t.{ending}")
        getattr(pyreadstat, write)(frame, str(files[-1]))
    frame.to_pandas().set_axis(random.permutation(rows)).to_parquet(tmp_path / "t.parquet")
    expected = content(dl.read_table(frame))
    assert "?" not in expected["marked"][1]
    for data in (*files, tmp_path / "t.parquet", frame.to_pandas()):
        assert content(dl.read_table(data)) == expected, data


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.csv.gz", "t.parquet"])
@pytest.mark.parametrize("columns", [1, 2])
def test_a_sample_reads_back_as_it_was_drawn(name, columns, tmp_path):
    for seed in range(6):
        random = np.random.default_rng(seed)
        choices = [*LABELS, "=1+1", "@x", "a b", "a;b"]
        states = ["-ve", "+ve"] if seed == 0 else random.choice(choices, 3, replace=False).tolist()
        model = dl.fit(dl.Graph(nodes=["v", "-w"][:columns]), {"v": states, "-w": states})
        dl.write_sample(model, 50, tmp_path / name, seed)
        drawn = dl.read_table(dl.sample(model, 50, seed))
        assert content(dl.read_table(tmp_path / name)) == content(drawn), states


RATINGS = [
    ["rating", "bought", "n"],
    *([r, b, 50] for r in ("Good", "Poor") for b in ("yes", "no")),
]
BODY = [["id", "a", "b"], *([f"p{k}", k + 0.5, k * k] for k in range(12))]


@pytest.mark.parametrize("last", [["Average", "no", 200], ["Average", "", 50], ["Total", "", 45]])
def test_a_last_row_that_is_an_answer_is_kept(last, saved):
    assert dl.read_table(saved([*RATINGS, last]), counts="n").total == 200 + last[2]


@pytest.mark.parametrize(
    "ending",
    [
        [["Total", 72, 506], [], ["Source: clinic records"]],
        [["Sum", 72, 506], ["Mean", 6, 42.17]],
        [[], ["Collected in 2020"], ["Ages are rounded"]],
        [["* estimated", "", ""]],
    ],
)
def test_totals_and_notes_are_passed_over_with_a_notice(ending, saved):
    table = dl.read_table(saved([*BODY, *ending]))
    assert content(table) == content(dl.read_table(saved(BODY)))
    assert len(table.notices) == sum(map(bool, ending))


@pytest.mark.parametrize(
    "headings",
    [[["Who?", "Size", "Cost"], ['{"ImportId":"a"}'] * 3], [["", "kg", "years"]]],
)
def test_further_headings_are_passed_over(headings, saved):
    table = dl.read_table(saved([BODY[0], *headings, *BODY[1:]]))
    assert (table.rows, len(table.notices)) == (12, len(headings))


def test_every_result_carries_the_notices(saved):
    path, graph = saved([*BODY, ["Total", 72, 506]]), dl.Graph(nodes=["a", "b"])
    results = [
        dl.check(graph, path),
        dl.repairs(graph, path),
        dl.independence_test(path, "a", "b"),
        dl.discover(path, columns=["a", "b"]),
        dl.fit(graph, path),
    ]
    assert all("sums up the others" in " ".join(str(result).split()) for result in results)


@pytest.mark.parametrize("short", ["Zug,no", "#2,no", "Zug"])
def test_a_short_row_is_named(short, tmp_path):
    (tmp_path / "t.csv").write_text(f'town,sex,smoker\n"Basel,BS",f,no\n{short}\n')
    assert "Line 3" in error_from(dl.read_table, tmp_path / "t.csv")


def test_errors_and_merged_cells_in_a_workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range(0, 0, 0, 1, "A title")
        sheet.write_row(1, 0, ["site", "rate", "unused"])
        sheet.merge_range(2, 0, 4, 0, "north")
        sheet.write_column(2, 1, [0.5, 1.5])
        sheet.write_formula(4, 1, "=1/0", None, "#DIV/0!")
        sheet.write_formula(4, 2, "=what()", None, "#NAME?")
    table = dl.read_table(tmp_path / "t.xlsx", ["site", "rate"])
    assert content(table) == {
        "rate": ("numeric", [0.5, 1.5, None]),
        "site": ("categorical", ["north"] * 3),
    }
    assert ["merged" in table.notices[0], "#DIV/0!" in table.notices[1]] == [True, True]


@pytest.mark.parametrize("text", ["age ≥65 -> y", "âge -> y", "Д -> Ж"])
def test_short_utf_8_is_not_taken_for_windows_1252(text, tmp_path):
    (tmp_path / "g.txt").write_bytes(f'"{text.replace(" -> ", chr(34) + " -> ")}'.encode())
    assert dl.read_graph(tmp_path / "g.txt").edges == (tuple(text.split(" -> ")),)


def test_a_separator_and_an_encoding_can_be_named(tmp_path):
    (tmp_path / "t.txt").write_bytes("a!b\nžena!x,y\nmuž!x,z\n".encode("iso8859_2"))
    table = dl.read_table(tmp_path / "t.txt", separator="!", encoding="iso8859_2")
    assert table.columns["a"].levels == ("muž", "žena")
    assert "no encoding" in error_from(lambda: dl.read_table(tmp_path / "t.txt", encoding="x"))


@pytest.mark.parametrize("missing", [None, [77.0], "Refusal", {"trust": 77}])
@pytest.mark.parametrize("top", [3, 10])
def test_a_labelled_code_outside_the_scale_is_missing(missing, top, tmp_path):
    frame = pl.DataFrame({"trust": [*range(top + 1), 77]})
    labels = {0: "None", top: "Complete", 77: "Refusal"} | (
        {1: "Low", 2: "High"} if top == 3 else {}
    )
    pyreadstat.write_dta(
        frame, path := str(tmp_path / "t.dta"), variable_value_labels={"trust": labels}
    )
    table = dl.read_table(path, missing=missing)
    assert table.complete_rows(["trust"]).tolist() == [True] * (top + 1) + [False]
    assert "missing" in table.notices[0]


def test_a_top_code_is_a_value(tmp_path):
    frame, labels = pl.DataFrame({"age": [*range(20, 40), 99]}), {"age": {99: "99 or older"}}
    pyreadstat.write_sav(frame, path := str(tmp_path / "t.sav"), variable_value_labels=labels)
    assert dl.read_table(path).read("age").max() == 99


def test_plus_and_minus_are_levels_and_a_lone_dash_is_missing():
    table = dl.read_table({"rh": ["+", "-", "?"], "job": ["cook", "-", "vet"]})
    assert content(table)["rh"][1] == ["+", "-", None]
    assert content(table)["job"][1] == ["cook", None, "vet"]


def test_missing_codes_by_column_and_in_single_precision(run, tmp_path):
    data = {"x": np.float32([1.5, 99.9, 2.5]), "school": [9, 1, 2], "kids": [9, 1, 2]}
    table = dl.read_table(data, missing={"x": 99.9, "school": [9, 8]})
    assert table.incomplete == {"x", "school"}
    assert '"8" does not occur in school.' in table.notices
    assert '"school"' in error_from(lambda: dl.read_table(data, missing={"shool": 9}))
    pl.DataFrame(data).write_csv(tmp_path / "t.csv")
    done = run("check", "school; kids", str(tmp_path / "t.csv"), "--missing", "school=9")
    assert '"9" is read as missing in school.' in done.out


@pytest.mark.parametrize(("ending", "write"), [("sav", "write_sav"), ("xpt", "write_xport")])
def test_a_duration_may_be_longer_than_a_day(ending, write, tmp_path):
    frame, path = pl.DataFrame({"stay": [3_600.5, 400_000.0]}), str(tmp_path / f"t.{ending}")
    getattr(pyreadstat, write)(frame, path, variable_format={"stay": "TIME8"})
    assert dl.read_table(path).read("stay").tolist() == [3_600.5, 400_000]


def test_a_transport_file_that_is_cut_off_or_in_an_old_encoding(tmp_path):
    frame, path = pl.DataFrame(np.random.default_rng(0).normal(size=(50, 3))), tmp_path / "t.xpt"
    pyreadstat.write_xport(frame, str(path), column_labels=["Iron (ug/L)", "", ""])
    whole = path.read_bytes()
    path.write_bytes(whole.replace(b"(ug/L)", b"(\xb5g/L)"))
    assert dl.read_table(path).rows == 50
    for cut in (80, 101):
        path.write_bytes(whole[:-cut])
        assert "cut off" in error_from(dl.read_table, path)


def test_a_folder_or_a_pattern_of_parquet_files(tmp_path):
    frame = pl.DataFrame({"year": [2020, 2020, 2021], "x": [0.5, 1.5, 2.5]})
    frame.write_parquet(tmp_path / "parts", partition_by="year")
    for data in (tmp_path / "parts", f"{tmp_path}/parts/*/*.parquet"):
        assert content(dl.read_table(data)) == content(dl.read_table(frame))
    assert "no Parquet file" in error_from(dl.read_table, tmp_path)
    assert "must be of Parquet" in error_from(dl.read_table, f"{tmp_path}/*.csv")


def test_parquet_parts_whose_numbers_have_other_types(tmp_path):
    frame = pl.DataFrame({"x": [1.0, 2.0, None, 4.5], "y": [1, 2, 300, 4]})
    frame[:2].cast(pl.Int8).write_parquet(tmp_path / "1.parquet")
    frame[2:].select("y", "x").write_parquet(tmp_path / "2.parquet")
    assert content(dl.read_table(tmp_path)) == content(dl.read_table(frame))
    (tmp_path / "3.parquet").write_text("cut off")
    assert "3.parquet" in error_from(dl.read_table, tmp_path)


@pytest.mark.parametrize("form", ["whole", "lower", "covariance"])
def test_a_correlation_matrix_gives_the_tests_of_its_rows(form, saved):
    graph = dl.parse_graph("a -> b -> c -> d")
    rows = dl.sample(dl.random_model(dl.parse_graph("a -> b -> c -> d <- a"), "linear", 1), 400, 1)
    matrix = (np.cov if form == "covariance" else np.corrcoef)(rows.to_numpy().T)
    cells = [
        [v if form != "lower" or j <= i else "" for j, v in enumerate(row)]
        for i, row in enumerate(matrix.tolist())
    ]
    path = saved(
        [
            ["", *rows.columns],
            *([name, *row] for name, row in zip(rows.columns, cells, strict=True)),
        ]
    )
    assert "--n" in error_from(dl.check, graph, path)
    expected = [test.statistic for test in dl.check(graph, rows, test="fisherz").tests]
    assert [test.statistic for test in dl.check(graph, path, n=400).tests] == pytest.approx(
        expected
    )
    assert "is none" in error_from(lambda: dl.check(graph, rows, n=400))


def test_tetrads_from_a_correlation_matrix_are_those_of_normal_rows():
    random, graph = np.random.default_rng(0), dl.parse_graph("F [latent] F -> {a b c d}")
    rows = pd.DataFrame(
        random.normal(size=(20_000, 4)) + random.normal(size=(20_000, 1)), columns=list("abcd")
    )
    expected = [result.statistic for result in dl.check(graph, rows).tetrads]
    found = dl.check(graph, rows.corr(), n=20_000).tetrads
    assert [result.statistic for result in found] == pytest.approx(expected, rel=0.04)


@pytest.mark.parametrize("name", ["finalwgt", "v005"])
def test_survey_weights_are_not_taken_for_counts(name):
    random = np.random.default_rng(0)
    data = {"x": random.integers(2, size=300), name: random.integers(900, 9_000, 300)}
    assert "--weights" in error_from(dl.read_table, data, ["x"], name)
    assert dl.read_table(data, ["x"], name, trust_counts=True).total == data[name].sum()
    census = {"x": data["x"], "town": np.arange(300) // 2 * 2 + 0.5, "sex": [0, 1] * 150}
    assert dl.read_table(census | {"people": data[name]}, ["x"], "people").rows == 300


def test_a_declared_order_and_its_empty_levels_are_kept():
    levels, values = ["low", "mid", "high"], ["high", "low", "low"]
    ordered = pd.Series(pd.Categorical(values, levels, ordered=True))
    for column in (ordered, pl.Series(values, dtype=pl.Enum(levels))):
        assert dl.fit(dl.Graph(nodes=["v"]), {"v": column}).tables["v"].states == tuple(levels)
        assert dl.check(dl.Graph(nodes=["v"]), {"v": column}).columns[0].levels == ("low", "high")


def test_a_selected_variable_with_a_column_must_say_which_rows():
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 300))
    data, graph = (
        {"a": a, "b": b, "gone": (a > 0) * 1},
        dl.parse_graph("gone [selected] a -> gone; b"),
    )
    assert "--keep gone=0" in error_from(dl.check, graph, data)
    for table in (data, dl.read_table(data)):
        assert dl.check(graph, table, keep={"gone": 0}).tests[0].n == (a <= 0).sum()
    assert "No row has" in error_from(lambda: dl.check(graph, data, keep={"gone": 2}))
    assert dl.check(graph, data | {"gone": [0] * 300}).rows == 300


@pytest.mark.parametrize("label", ["", "Total (n=12)", "All persons"])
def test_a_row_of_sums_by_any_label(label, saved):
    assert dl.read_table(saved([*BODY, [label, 72, 506]])).rows == 12


@pytest.mark.parametrize(
    "last",
    [
        ["p12", 'fine\nNote: I would "come" back.', "y"],
        ["p12", "x", "fine\nI would come back again next year."],
        ["*2/*2", "", ""],
        ["Looking after home or family", "", ""],
    ],
)
def test_a_last_row_that_only_looks_like_a_note_is_kept(last, saved):
    rows = [["id", "a", "b"], *([f"p{k}", "x", "y"] for k in range(12)), last]
    expected = dl.read_table(dict(zip(rows[0], zip(*rows[1:], strict=True), strict=True)))
    assert content(dl.read_table(saved(rows))) == content(expected)


def test_a_first_row_under_the_limit_of_detection_is_no_heading(saved):
    assert '"<0.5"' in error_from(dl.read_table, saved([BODY[0], ["q", "<0.5", "<1"], *BODY[1:]]))


def test_margins_among_the_counts_are_refused():
    data = {"sex": ["m", "f", "Sum"] * 3, "y": np.repeat(["yes", "no", "Sum"], 3)}
    data["n"] = [20, 10, 30, 10, 20, 30, 30, 30, 60]
    assert "count everyone again" in error_from(dl.read_table, data, None, "n")
    assert dl.read_table(data | {"n": range(9)}, counts="n").rows == 9


def test_a_typed_triangle_and_reliabilities(tmp_path):
    (path := tmp_path / "r.csv").write_text(",a,b,c\na,1\nb,.5,1\nc,.25,.5,1\n")
    assert dl.independence_test(path, "a", "c", "b", n=200).effect == pytest.approx(0, abs=1e-9)
    path.write_text(path.read_text().replace("1", ".8"))
    assert "reliabilities" in error_from(lambda: dl.read_table(path, n=200))


def test_a_code_that_means_zero_is_asked_about_and_keep_takes_codes(tmp_path):
    frame = pl.DataFrame({"days": [*range(1, 30), 88], "sex": [1, 2] * 15})
    labels = {"days": {88: "None"}, "sex": {1: "male", 2: "female"}}
    pyreadstat.write_dta(frame, path := str(tmp_path / "t.dta"), variable_value_labels=labels)
    assert "If it means 0" in error_from(dl.read_table, path)
    assert dl.read_table(path, ["sex"], keep={"sex": 1}).rows == 15


def test_a_file_that_fails_only_in_an_unused_column_is_still_named(tmp_path):
    path = tmp_path / "t.parquet"
    pl.DataFrame({"a": [0.5, 1.5], "other": [1, 2]}).write_parquet(path)
    table = load_table(path, ["a"], TableOptions())
    path.write_bytes(b"\xff" * path.stat().st_size)
    assert "Cannot read" in error_from(table.read_unused)


@pytest.mark.parametrize("gap", [[], [[]]])
def test_a_title_of_two_cells_is_no_header(gap, saved):
    rows = [["Our study", "spring"], *gap, ["a", "b", "c"], *([k, "u", k / 4] for k in range(9))]
    assert list(dl.read_table(saved(rows)).columns) == ["a", "b", "c"]
