"""Networks as GeNIe, Hugin, pgmpy and pyAgrum have them."""

import pytest

import daglens as dl

from cases import error_from
from formats.texts import BINNED, HUGIN_CLASS, XDSL

NOISY = XDSL.replace("deterministic", "noisymax")


def test_xdsl():
    model = dl.parse_model(XDSL)
    smoke = 0.4 * (0.2 * 0.5 + 0.3 * 0.9 + 0.5 * 0.1) + 0.6 * 0.3 * 0.05
    assert dl.probability(model, {"bell": "loud"}) == pytest.approx(smoke)
    assert model.graph.positions == {"oven": (30, 30)}
    assert model.graph.node_attributes == {"oven": {"label": "Gas oven"}}
    assert "does not write" in error_from(dl.format_model, model, "xdsl")


def test_a_network_stands_for_its_graph_even_without_tables(run, tmp_path):
    expected = dl.parse_graph("oven -> smoke <- pan; smoke -> bell")
    assert dl.parse_graph(XDSL) == dl.parse_graph(NOISY) == expected
    assert dl.parse_graph(BINNED) == dl.parse_graph("mg -> rash <- kg")
    (path := tmp_path / "kitchen.xdsl").write_text(NOISY)
    assert dl.parse_graph(run("convert", path, "--to", "dot").out) == expected
    refused = run("query", path, "P(bell=loud)")
    assert (refused.status, "GeNIe's noisymax node" in refused.err) == (2, True)


def test_a_hugin_class_with_weights(caplog):
    model = dl.parse_model(HUGIN_CLASS)
    assert dl.probability(model, {"moss": "yes"}) == pytest.approx(0.75 * 0.8 + 0.25 * 0.1)
    assert 'Rows of "soil" and "moss" were scaled' in caplog.text
    caplog.clear()
    assert dl.parse_model(dl.format_model(model, "net")) == model
    assert not caplog.text


def test_intervals_need_no_quotes():
    model = dl.parse_model(BINNED)
    assert model.states["mg"] == ("[0,5)", "[5, 10]", "(10,inf]")
    rash = 0.2 * (0.5 * 0.1 + 0.25 * 0.4 + 0.25 * 0.8) + 0.8 * (0.25 * 0.2 + 0.25 * 0.6)
    assert dl.probability(model, {"rash": "yes"}) == pytest.approx(rash)
    net = "node t { states = (%s); } potential (t) { data = (0.5 0.5); }"
    for states in [("[0;2[", "[2;4]"), ("(0,2]", "(2,4)"), ("a[1]", "b[2]")]:
        assert dl.parse_model(net % " ".join(states)).states["t"] == states


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (XDSL.replace("0.4 0.6", "0.4 0.7"), '"oven" has probabilities that sum to 1.1'),
        (XDSL.replace("oven pan", "oven pot"), 'the parent "pot" is not declared'),
        (XDSL.replace("loud quiet", "loud mute"), '"bell" needs 2 resulting states'),
        (XDSL.replace("</nodes>", '</nodes><dynamic numslices="3"/>'), "dynamic"),
        (XDSL[:480], 'in the part for "smoke"'),
        (HUGIN_CLASS.replace("  node soil", "instance i : bed () { }\nnode soil"), "an instance"),
        (HUGIN_CLASS * 2, "more than one class"),
        (HUGIN_CLASS[:-17], "cut off"),
        (HUGIN_CLASS.replace("3 1", "3 -1"), "the entry -1"),
        (BINNED.replace("no, yes", "no, yes, mild"), "needs double quotes"),
    ],
    ids=range(10),
)
def test_what_is_not_understood_is_named(text, message):
    assert message in error_from(dl.parse_model, text)


@pytest.mark.parametrize(
    ("format", "name", "state", "awkward"),
    [
        ("bif", "heart rate", "low", "heart rate"),
        ("bif", "table", "-1", "table"),
        ("bif", "pulse", "<60", "<60"),
        ("bif", "pulse_2", "very-low", None),
        ("net", "pulse", "very low", "very low"),
        ("net", "heart rate", "<60", None),
        ("xmlbif", "heart rate", "very low", None),
    ],
)
def test_writing_warns_of_what_other_tools_cannot_open(format, name, state, awkward, caplog):
    dl.format_model(dl.Model({name: dl.ProbabilityTable([state, "b"], [0.5, 0.5])}), format)
    assert f'misread "{awkward}".' in caplog.text if awkward else not caplog.text


def test_what_is_written_keeps_clear_of_other_tools_syntax():
    tables = {"data": dl.ProbabilityTable(["a"], [1])}
    model = dl.Model(tables, dl.Graph(nodes="data", positions={"data": (1, 2)}))
    assert "property position = (1.0, 2.0);" in dl.format_model(model, "bif")
    assert "node data_\n" in dl.format_model(model, "net")
    earlier = dl.format_model(model, "bif").replace("position = (1.0, 2.0)", '"position = (3, 4)"')
    assert dl.parse_model(earlier).graph.positions == {"data": (3, 4)}
