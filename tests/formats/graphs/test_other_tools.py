"""Graphs as DoWhy, Tetrad, causal-learn and R scripts have them."""

import networkx as nx
import pytest

import daglens as dl
from daglens.formats.graph_or_model import parse_graph_or_model

from cases import error_from
from formats.texts import R_SCRIPT

CONFOUNDED = dl.Graph([("u", "x"), ("u", "y"), ("x", "y")], latent="u")
GML = """graph[directed 1 node[id "x" label "x"] node[id y] \\
node[id 7 label "u" observed "no"]
edge[source 7 target "x"] edge[source 7 target "y"] edge[source "x" target "y"]]"""


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("omega 3 -> mood", "omega 3"),
        ("Stage 4 cancer -> pain", "Stage 4 cancer"),
        ("diet -> vitamin K", "vitamin K"),
        ("diet -> vitamin K -> clot", "vitamin K"),
        ("diet -> clot\nmarital status [exposure]", "marital status"),
        ("IL 6 -> fever", "IL 6"),
        ("K -> y; vitamin K -> y", "vitamin K"),
        ("收缩 压 -> y", "收缩 压"),
    ],
)
def test_a_name_with_spaces_is_never_split_unannounced(text, words, caplog, run):
    assert f"if {words} is one name" in error_from(dl.parse_graph, text)
    assert set(words.split()) <= set(dl.parse_graph(f"dag {{ {text} }}").nodes)
    assert f"if {words} is one name" in caplog.text
    result = run("convert", f"dag {{ {text} }}")
    assert (result.status, f"if {words} is one name" in result.err) == (0, True)


@pytest.mark.parametrize(
    "text",
    [
        "a -> b x1 -> b z",
        "age -> bp age -> y",
        "rain -> mud mud -> boots",
        "age sex; age -> y; sex -> y",
        "y <- {age sex {diet sport} work rest}",
        "rankdir=LR age [exposure] sex [label = male] age -> sex # two words\n",
        'age -> "heart rate" sex -> y',
    ],
)
def test_statements_may_share_a_line(text, caplog):
    assert dl.parse_graph(text) == dl.parse_graph(f"dag {{ {text} }}")
    assert not caplog.text


@pytest.mark.parametrize(
    "text",
    [
        'digraph { u [observed="no"]; x [observed="yes"]; u -> x -> y; u -> y }',
        "digraph { node [observed=no]; u -> {x y}; x, y [observed=yes]; x -> y }",
        'dag { u [observed="no"] u -> {x -> y} }',
        GML,
        f'Creator "igraph"\nVersion 1\n# note\n{GML}'.replace('label "u"', 'name "u"'),
    ],
)
def test_dowhys_unobserved_variable_is_latent(text):
    assert parse_graph_or_model(text) == CONFOUNDED
    assert list(dl.adjustment_sets(dl.parse_graph(text), "x", "y")) == []


def test_networkx_attributes():
    graph = nx.DiGraph(CONFOUNDED.edges)
    graph.nodes["u"]["observed"] = '"no"'  # as pydot leaves it
    graph.nodes["x"].update(source="registry", observed="yes", latent="False")
    assert dl.from_networkx(graph) == CONFOUNDED
    assert dl.to_networkx(CONFOUNDED).nodes["u"]["observed"] == "no"
    graph.edges["x", "y"].update(dir="both", arrowtail="odot")
    assert "PAG" in error_from(dl.from_networkx, graph)


def test_gml_agrees_with_networkx():
    graph = dl.parse_graph('"é & \\"q\\"" <-> y <- x; x [exposure, pos="1e-07,2"]')
    theirs = nx.parse_gml(dl.format_graph(graph, "gml"))
    assert set(theirs.edges) == set(dl.to_networkx(graph).edges)
    assert theirs.nodes["x"]["graphics"] == {"x": 1e-7, "y": 2}
    again = dl.parse_graph("\n".join(nx.generate_gml(dl.to_networkx(graph))))
    assert (again, again.positions) == (graph, graph.positions)


def test_dagittys_other_words_for_marks_hold_in_its_text_only(caplog):
    graph = dl.parse_graph('digraph { a [target="_top", source=survey, s=2]; a -> b }')
    assert graph == dl.Graph([("a", "b")])
    assert dl.parse_graph(dl.format_graph(graph)) == graph
    assert '"target", "source" and "s" mean something else' in caplog.text
    assert dl.parse_graph("a [source] b [target]").outcome == {"b"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",a,b,c\na,0,1,0\nb,-1,0,1\nc,0,1,0", "b -> a; b <-> c"),
        (",a,b,c\na,0,-1,1\nb,0,0,0\nc,0,0,0", "a -> {b c}"),
        ("Graph Nodes:\na;(u);[s]\nGraph Edges:\n1. a --> s", "u [latent] s [selected] a -> s"),
        ("y ~ 1 + x, z ~ 0 + y, w ~ z - 1, v ~ 1", "x -> y -> z -> w; v"),
        ("y ~ `1` z ~ y", "1 -> y -> z"),
        ("library(ggdag)\ndagify(y ~ curved(x, -0.3) + z) |>\n ggdag() + theme_dag()", "x->y<-z"),
        ("who = 'x'\nggdag(dagify(y ~ x, exposure = who), text = FALSE)", "x [exposure] x -> y"),
        ("dagify(y ~ x, coords = tribble(~name, ~x, 'y', 1)) %>% tidy_dagitty() -> d", "x -> y"),
        ('text <- r"(dag { a -> b })"\nplot(dagitty(text))', "a -> b"),
        ("graph = dagitty('dag { a -> b }')", "a -> b"),
        ("network = dagitty('dag { a -> b }')", "a -> b"),
        ("dag { a -> b /* for dagitty() */ }", "a -> b"),
        ('net <- model2network("[a][b|a]")', "a -> b"),
        ("DiagrammeR::grViz(\"digraph { 'a' -> b }\")", "a -> b"),
    ],
)
def test_each_tools_own_way(text, expected):
    assert parse_graph_or_model(text) == dl.parse_graph(expected)


def test_a_script_gives_its_marks_and_positions():
    graph = dl.parse_graph(R_SCRIPT)
    assert graph == dl.parse_graph(
        'sleep [exposure] "exam mark" [outcome] mood [latent] mood -> {sleep -> "exam mark"}'
    )
    assert graph.positions == {"sleep": (1, 3), "mood": (-2, 4)}
    script = "d <- dagify(y ~ x)\nfit <- glm(y ~ x, family = binomial())"
    assert parse_graph_or_model(script).edges == (("x", "y"),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b,c\na,0,2,0\nb,1,0,-1\nc,0,1,0", "a o-> b is a partly directed edge of a PAG"),
        (",a,b\na,0,2\nb,3,0", "PAG"),
        (",a,b,c\na,0,-1,0\nb,-1,0,-1\nc,0,1,0", "a -- b is an undirected edge"),
        (GML.replace("directed 1", ""), "add: directed 1"),
        (GML.replace("source 7", "source 8"), 'no node has the id "8"'),
        (GML.replace('label "u"', 'label "x"'), 'two nodes have the name "x"'),
        (GML[:-1], "never closed"),
        ('<?xml version="1.0"?><graphml><graph/></graphml>', "GraphML"),
        ("y ~ log(x)", "log() is not understood"),
        ("y ~ .", "all other columns"),
        ("g <- dagitty('a -> b')\nh <- dagitty('b -> a')", "line 2, column 6: this is a second"),
        ("g <- dagitty('a -> b')\ng <- setVariableStatus(g, 'latent', 'a')", '"setVariableStatus"'),
        ("g <- dagitty('a -> b')\nif (TRUE) { latents(g) <- 'a' }", '"if" may change'),
        ("g <- dagitty('a -> b')\nif (TRUE) latents(g) <- 'a'", '"if" may change'),
        ("g <- dagitty('a -> b')\nlatents(g) <- names(d)", "latents() needs names"),
        ("g <- dagitty('a -> b')\nlatents(g) <- 'c'", '"c" is not in the graph'),
        ("dagify(y ~ x) |> control_for('x')", '"control_for" may change'),
        ("g <- backDoorGraph(dagitty('a -> b'))", '"backDoorGraph" may change'),
        ("dagitty(paste('a', '-> b'))", "one quoted text"),
        ("library(dagitty)\ndagitty('dag {\n a -> -> b }')", "line 3"),
    ],
)
def test_what_is_not_understood_is_named(text, message):
    assert message in error_from(dl.parse_graph, text)


@pytest.mark.parametrize(
    ("format", "name", "warns"),
    [
        ("dagitty", "node", True),
        ("dagitty", "end\\", True),
        ("dagitty", "lymph node", False),
        ("ggdag", "heart rate", True),
        ("ggdag", "heart.rate", False),
    ],
)
def test_writing_warns_of_a_name_that_the_tool_cannot_open(format, name, warns, caplog):
    dl.format_graph(dl.Graph([(name, "y")]), format)
    assert (f'misread "{name}"' in caplog.text) == warns
