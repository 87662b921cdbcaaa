import gzip

import pytest

import daglens as dl

from cases import FLOOD, MODELS, error_from, random_network

ROWS = FLOOD[FLOOD.index("  (high, in)") : FLOOD.rindex("}")]
XML = """<?xml version="1.0" encoding="US-ASCII"?>
<!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )*> ]>
<BIF VERSION="0.3"><NETWORK><NAME>levee</NAME>
<VARIABLE TYPE="nature"><NAME>wind</NAME><OUTCOME>low</OUTCOME><OUTCOME>high</OUTCOME></VARIABLE>
<VARIABLE><NAME>tide</NAME><OUTCOME>out</OUTCOME><OUTCOME>in</OUTCOME></VARIABLE>
<VARIABLE><NAME>flood</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<DEFINITION><FOR>wind</FOR><TABLE>0.7 0.3</TABLE></DEFINITION>
<DEFINITION><FOR>tide</FOR><TABLE>0.6 0.4</TABLE></DEFINITION>
<DEFINITION><FOR>flood</FOR><GIVEN>wind</GIVEN><GIVEN>tide</GIVEN><TABLE>
0.0 1.0 0.2 0.8
0.3 0.7 0.9 0.1
</TABLE></DEFINITION></NETWORK></BIF>
"""
NET = """net { node_size = (80 40); HR_Desc = "50% of {it}; so"; }
node wind { label = "Wind"; states = ("low" "high"); }
discrete node tide { states = (out in); }
node flood { states = ("yes" "no"); }
potential (wind) { data = ( 0.7 0.3 ); }
potential (tide |) { data = ( 0.6 0.4 ); }
potential (flood | wind tide) {
  data = (((0.0 1.0) (0.2 0.8))  % wind=low
          ((0.3 0.7) (0.9 0.1)));
  experience = ((1 1) (1 1));
}
"""
# Version 1 of the format, which every later release must open.
SAVED = """{"format": "daglens-model", "version": 1, "graph": "dag { a [exposure]; a -> y }",
"variables": [
{"name": "a", "kind": "table", "parents": [], "states": ["no", "yes"], "rows": [[0.25, 0.75]]},
{"name": "y", "kind": "regression", "parents": ["a"], "terms": [["a", "yes"]],
 "coefficients": [[1.0, 2.0]], "sd": 0.5, "states": null}],
"fit": {"n": 4, "prior": 0.0, "notices": [], "variables": [
{"name": "a", "kind": "table", "n": 4, "parameters": 1, "log_likelihood": -2.25,
 "unseen_rows": [], "notice": null},
{"name": "y", "kind": "linear", "n": 4, "parameters": 3, "log_likelihood": -3.0,
 "unseen_rows": [], "notice": null}]}}"""


@pytest.mark.parametrize(
    "text",
    [
        FLOOD.replace(ROWS, "table 0.0 0.2 0.3 0.9  1.0 0.8 0.7 0.1;\n"),
        FLOOD.replace("  (low, out) 0.0, 1.0;\n", "").replace(
            "  (low, in)", "default 0 1; (low, in)"
        ),
        FLOOD.replace(",", "").replace("|", "").replace("wind", '"wind"').replace("low", '"low"'),
        FLOOD.replace(", ", ",").replace("\n", "\r\n"),
        FLOOD.replace("{\n", '{ // note }\n property "a; {b}" ; /* (x) 1;\n */'),
        FLOOD[FLOOD.index("probability") :] + FLOOD[: FLOOD.index("probability")],
        XML,
        XML.replace("VARIABLE", "variable").replace("TABLE", "table"),
        NET,
    ],
    ids=range(9),
)
def test_every_spelling_is_the_same_network(text):
    model = dl.parse_model(text)
    assert model == dl.parse_model(FLOOD)
    assert dl.probability(model, {"flood": "yes"}) == pytest.approx(0.218)


def test_default_fills_the_rows_not_listed():
    model = dl.parse_model(FLOOD.replace(ROWS, "default 0.05, 0.95;\n(high, in) 0.9, 0.1;\n"))
    assert dl.probability(model, {"flood": "yes"}) == pytest.approx(0.152)


@pytest.mark.parametrize("suffix", ["bif", "xmlbif", "net", "json", "bif.gz", "net.gz"])
def test_files_read_back_exactly(suffix, tmp_path):
    path = tmp_path / f"model.{suffix}"
    states = [
        "<5",
        "Asy/Patch",
        "a, b",
        'say "x"',
        "very low",
        "50%",
        "a//b",
        "é;(",
        "{&}",
        "table",
    ]
    odd = {
        "blood pressure": dl.ProbabilityTable(states, [0.1] * 10),
        "blood_pressure": dl.ProbabilityTable(["only one"], [[1]] * 10, "blood pressure"),
        "2|x": dl.ProbabilityTable(
            ["a", "b"], [[1 / 3, 2 / 3]] * 10, ["blood_pressure", "blood pressure"]
        ),
    }
    placed = dl.Model(odd, dl.Model(odd).graph.replace(positions={"2|x": (10, -2.5)}))
    for model in (placed, *map(random_network, range(5))):
        dl.write_model(model, path)
        assert dl.read_model(path) == model
        assert dl.read_model(path).graph.positions == model.graph.positions
    assert (path.read_bytes()[:2] == gzip.compress(b"")[:2]) == suffix.endswith("gz")


def test_a_finite_structural_model_saves_as_a_network():
    model = dl.parse_model(dl.format_model(dl.parse_model(MODELS["M10"]), "bif"))
    assert dl.probability(model, {"J": 1}, {"H": 1}) == pytest.approx(530 / 1271)


def test_version_1_opens_and_a_later_one_says_so():
    model = dl.parse_model(SAVED)
    assert (dl.expectation(model, "y"), model.fit.parameters) == (2.5, 4)
    assert model.graph.exposure == {"a"}
    assert "Upgrade" in error_from(dl.parse_model, SAVED.replace('"version": 1', '"version": 3'))


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (FLOOD.replace("0.2, 0.8", "0.2, 0.7"), 20, '"flood" has probabilities that sum to 0.9'),
        (FLOOD.replace("0.3, 0.7;", "-0.3, 1.3;"), 21, '"flood" has the entry -0.3'),
        (
            FLOOD.replace("  (low, in) 0.2, 0.8;\n", ""),
            18,
            '"flood" has no row for wind=low, tide=in',
        ),
        (FLOOD.replace("(low, in)", "(low, inn)"), 20, '"flood", "tide" has no state "inn"'),
        (FLOOD.replace("(low, in)", "(high, in)"), 20, '"flood" has this row twice'),
        (FLOOD.replace("0.2, 0.8", "0.2, 0.4, 0.4"), 20, '"flood" needs 2 numbers here, not 3'),
        (FLOOD.replace("0.2, 0.8", "0.2, O.8"), 20, '"O.8", which is no number'),
        (FLOOD.replace("| wind", "| wnid"), 18, 'Did you mean "wind"'),
        (FLOOD.replace("[ 2 ] { out", "[ 3 ] { out"), 7, '"tide" is said to have 3 states'),
        (FLOOD[:-30], 21, 'ends inside the probability block of "flood"'),
        (FLOOD[: FLOOD.index("probability ( flood")], 9, '"flood" has no table'),
        (XML.replace("0.9 0.1", "0.9 0.2"), 11, '"flood" has probabilities that sum to 1.1'),
        (XML.replace("0.3 0.7 ", ""), 10, '"flood" needs 8 numbers'),
        (XML[:-45], 11, '"flood"'),
        (NET.replace("0.9 0.1", "0 0"), 9, '"flood" has probabilities that sum to 0'),
        (NET.replace("discrete node", "continuous node"), 3, "not a discrete chance node"),
        (NET[:-40], 9, "flood"),
    ],
    ids=range(17),
)
def test_a_fault_is_given_with_its_variable_and_line(text, line, message):
    with pytest.raises(dl.ParseError) as caught:
        dl.parse_model(text)
    assert message in str(caught.value)
    assert caught.value.line == line


@pytest.mark.parametrize("entity", ['"low"', 'SYSTEM "secret.txt"'])
def test_xml_entities_are_never_expanded(entity):
    text = XML.replace("]>", f"<!ENTITY e {entity}> ]>").replace(">low<", ">&e;<")
    assert "not expanded" in error_from(dl.parse_model, text)


def test_a_default_cannot_ask_for_a_vast_table():
    names = [f"p{k}" for k in range(40)]
    text = "".join(f"variable {n} {{ type discrete [2] {{a, b}}; }}\n" for n in [*names, "c"])
    with pytest.raises(dl.LimitError):
        dl.parse_model(text + f"probability (c | {', '.join(names)}) {{ default 0.5 0.5; }}")
