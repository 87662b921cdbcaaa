import io
import json
from fractions import Fraction

import polars as pl
import pytest

from cases import BERKELEY, FLOOD, MODELS, ROOT, TEXTBOOK_ANSWERS

VACCINE = ROOT / "examples" / "vaccine.model"


@pytest.mark.parametrize(("name", "text", "results"), TEXTBOOK_ANSWERS)
def test_textbook_answers(run, name, text, results):
    expected = [str(Fraction(result)) for result in results.split()]
    rows = json.loads(run("query", MODELS[name], text, "--json").out)["rows"]
    assert [row["exact"] for row in rows] == expected
    assert set(expected) <= set(run("query", MODELS[name], text).out.split())


def test_steps_joint_marginals_and_risks(run):
    steps = run("query", VACCINE, "P(I=1 | do(V=1))", "--steps").out
    assert "Factorise: P(O) P(I|O,V)" in steps
    assert "removes its factor: P(V|O)" in steps
    assert "(t2 + t4) / (t1 + t2 + t3 + t4)" in steps
    assert "54/125" in run("query", MODELS["M8"], "--joint").out
    marginals = json.loads(run("query", VACCINE, "--given", "V=1", "--json").out)
    assert marginals["distributions"]["I"][1]["exact"] == "1/13"
    assert "8/13" in run("risks", VACCINE, "V", "I=1").out
    assert "+/-" in run("query", VACCINE, "E[I]", "--samples", "1000").out
    assert run("query", MODELS["M7"], "E[X2 | do(X1)]").out == "E[X2 | do(X1)] = X1\n"


def test_fit_then_query_convert_and_sample(run, tmp_path):
    saved, network = tmp_path / "fitted.json", tmp_path / "fitted.net"
    fitted = run(
        "fit", "Gender -> Dept -> Admit", BERKELEY, "--counts", "Freq", "-o", saved, "--json"
    )
    assert json.loads(fitted.out)["fit"]["parameters"] == 17
    assert run("convert", saved, network).status == 0
    answer = json.loads(run("query", network, "P(Admit=Admitted | Dept=A)", "--json").out)
    assert answer["value"] == pytest.approx(601 / 933)
    assert "Dept -> Admit" in run("convert", network, "--to", "dagitty").out
    rows = run("sample", network, "-n", 20, "--do", "Dept=B").out
    assert pl.read_csv(io.StringIO(rows))["Dept"].to_list() == ["B"] * 20


def test_a_bare_graph_gives_data_that_it_fits(run, tmp_path):
    graph, rows, model = "u [latent]; a <- u -> b -> c", tmp_path / "rows.csv", tmp_path / "m.model"
    assert run("sample", graph, "--seed", 2, "-o", rows, "--save-model", model).status == 0
    assert rows.read_text().startswith("a,b,c\n")
    assert "latent u <- Normal(0, 1)" in model.read_text()
    assert run("sample", model, "--seed", 2).out == rows.read_text()
    checked = run("check", graph, rows, "--power")
    assert checked.status == 0
    assert "partial correlation of about 0.09" in " ".join(checked.out.split())
    assert json.loads(run("check", graph, rows, "--power", "--json").out)["power"]["chance"] == 0.8


def test_witness_independent_and_faithful(run):
    text = run("witness", "a -> c <- b; c -> d", "a", "b", "--given", "d").out
    assert (
        "does not hold: P(b=1 | a=0, d=0) = 0" in run("independent", text, "a", "b", "-g", "d").out
    )
    none = run("witness", "a -> c <- b", "a", "b", "--json")
    assert (none.status, json.loads(none.out)["exists"]) == (0, False)
    report = run("faithful", MODELS["M7"]).out
    assert "X1 -> X2 -> X4  1 * (-1) = -1" in report
    assert "Local Markov property: 3 of 3 verified" in report
    assert json.loads(run("faithful", MODELS["M2"], "--json").out)["faithful"] is True


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["query", "a -> b", "P(a=1)"], "This is a graph"),
        (["query", "a <- Bernoulli(2)", "P(a=1)"], "outside [0, 1]"),
        (["query", FLOOD, "--given", "wind"], "conditions such as"),
        (["query", "absent.bif"], "Cannot read"),
        (["sample", VACCINE, "-o", VACCINE], "is an input"),
        (["sample", "a -> b", "-o", "rows.xlsx"], ".parquet"),
    ],
)
def test_bad_input(run, arguments, message):
    result = run(*arguments)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


@pytest.mark.parametrize(
    "text", ["network -> {a b}", "net -> a; normal -> b", "a <- b", "variable -> {type}"]
)
def test_a_graph_is_not_mistaken_for_a_model(run, text):
    assert run("convert", text).out.startswith("dag {")
