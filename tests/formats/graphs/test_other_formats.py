import random

import networkx as nx
import pytest

import daglens as dl

import oracles
from cases import error_from

EXPECTED = dl.Graph([("a", "b"), ("a", "c"), ("b", "c")])
HOLDS_ARCS = ["dagitty", "dagitty-old", "dot", "gml", "tetrad", "ggdag", "edges"]
READABLE = [*HOLDS_ARCS, "bnlearn", "matrix"]


@pytest.mark.parametrize(
    "text",
    [
        "// note\nstrict digraph G { rankdir=LR; node [shape=box]\n a -> {b; c}; b:e -> c:w }",
        "digraph{ a -> b, c [color='red'][label=<<b>x</b>>] c -> b [dir=back] c -> a [style=invis] "
        "}",
        "digraph { subgraph cluster_0 { edge [dir=back]; b -> a } a -> c; b -> c; b -> c }",
        "Graph Nodes:\na,b,c\n\nGraph Edges:\n1. a --> b dd nl\n2. c <-- a\n3. b --> c\n\nGraph Attributes:\nBIC: -1",  # noqa: E501
        '[1] "[a][c|a:b][b|a]"',
        "c ~ a + b, b ~ a",
        "dag <- dagify('c' ~ `a` + \"b\", # why\n b ~ a, coords = time_ordered_coords())",
        "a 1 @0,1\nb 1 @1,2\nc 1 @2,0\n\na b @1,1 c\nb c",
        "a 1\r\nb 1\r\nc 1\r\n\r\n0 1 1\r\n0 0 1\r\n0 0 0",
        "from,to\na,b\na,c\nb,c",
        '"","To","From"\n"1","b","a"\n"2","c","a"\n"3","c","b"\n',
        "source;target;type\na;b;Directed\na;c;->\nc;b;<-",
        "a,b\na,c\nb,c",
        "My matrix,,,,\n,a,b,c,\na,0,1,1,\nb,0,0,1,\nc,0,0,0,",
        "```dot\ndigraph { a -> {b -> c} }\n```",
        ",a,b,c\nb,0,0,1\na,0,1,1\nc,0,0,0",
        "a\tb\tc\n0\t0.5\t-1\n0\t0\tTRUE\n0\t0\t0",
    ],
)
def test_each_format_as_people_write_it(text):
    assert dl.parse_graph(text) == EXPECTED


def test_marks_and_hidden_causes_are_read():
    expected = dl.parse_graph("x [exposure] y [outcome] u [latent] u -> x <-> y")
    assert (
        dl.parse_graph("x ~ u, x ~~ y, exposure = 'x', outcome = c('y'), latent = \"u\"")
        == expected
    )
    assert dl.parse_graph("x E\ny O\nu U\n\nu x\nx y\ny x") == expected
    tetrad = dl.parse_graph("Graph Nodes:\nx;y;(u)\nGraph Edges:\n1. u --> x\n2. x <-> y")
    assert tetrad == expected.replace(exposure=(), outcome=())


@pytest.mark.parametrize("name", ["dagitty-old", "dot", "gml", "ggdag"])
def test_positions_and_marks_survive(name):
    graph = dl.parse_graph('x [exposure,pos="-1.5,2"] y [outcome,pos="0,-3"] x -> y')
    again = dl.parse_graph(dl.format_graph(graph, name))
    assert (again, again.positions) == (graph, graph.positions)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("graph { a -- b }", "a -- b is an undirected edge"),
        ("digraph { a -> b -> a }", "a -> b -> a"),
        ("Graph Nodes:\na;b\nGraph Edges:\n1. a --> c", '"c" is not among'),
        ("[a][b|c]", '"c" has no brackets'),
        ("[a][b|a", "expected a family"),
        ("y ~ x * z", 'unexpected "*"'),
        ("y ~ x, exposure = 'z'", '"z" is in no formula'),
        ("a 1\nb 1\n\na c", '"c" is not in the list'),
        (",a,b\na,0,1\nb,1,0", "a -- b is an undirected edge"),
        (",a,b\na,0,1\nc,0,0", '"c" is repeated, or has no column'),
        ("from,to\nage,bmi\nAge,bp", '"age" and "Age" look like one variable'),
        ("von,nach\na,b\nb,c", "from,to"),
        ("from,to,type\na,b,undirected", "undirected"),
        ("flowchart LR\n a --> b", "does not read"),
    ],
)
def test_what_a_dag_cannot_be_is_refused_by_name(text, message):
    assert message in error_from(dl.parse_graph, text)


def test_what_a_format_cannot_hold_is_refused_or_announced(caplog):
    assert "a <-> b" in error_from(dl.format_graph, dl.parse_graph("a <-> b"), "bnlearn")
    assert 'latent mark of "u"' in error_from(
        dl.format_graph, dl.parse_graph("u [latent]"), "matrix"
    )
    assert dl.format_graph(dl.parse_graph("a [exposure] a -> b"), "bnlearn") == "[a][b|a]\n"
    assert "no place for the exposure mark" in caplog.text


def test_names_stay_text():
    graph = dl.Graph([("=cmd()", '"]<b>\\input{x}%')])
    assert "\n'=cmd()," in dl.format_graph(graph, "edges")
    assert 'n1["#34;#93;#60;b#62;#92;input#123;x#125;#37;"]' in dl.format_graph(graph, "mermaid")
    assert r"\textbackslash{}input\{x\}\%" in dl.format_graph(graph, "tikz")


def test_the_file_name_sets_the_format(tmp_path):
    for name, start in [
        ("g.dot", "digraph"),
        ("g.csv", "from,to"),
        ("g.matrix.csv", ",a"),
        ("g.R", "dagify"),
    ]:
        dl.write_graph(EXPECTED, tmp_path / name)
        assert (tmp_path / name).read_text().startswith(start)
        assert dl.read_graph(tmp_path / name) == EXPECTED
    assert "shows no format" in error_from(dl.write_graph, EXPECTED, tmp_path / "g.docx")
    assert "cannot hold" in error_from(
        dl.write_graph, dl.parse_graph("a <-> b"), tmp_path / "g.matrix.csv"
    )
    assert dl.read_graph(tmp_path / "g.matrix.csv") == EXPECTED
    assert len(list(tmp_path.iterdir())) == 4


def test_networkx_both_ways():
    for seed in range(30):
        graph = oracles.random_graph(seed, selection=False)
        converted = dl.to_networkx(graph)
        assert dl.from_networkx(converted) == graph
        x, y, z = graph.nodes[:3]
        assert nx.is_d_separator(converted, {x}, {y}, {z}) == dl.d_separated(graph, x, y, z)
    assert dl.from_networkx(nx.DiGraph([(1, 2)])).edges == (("1", "2"),)
    assert "undirected" in error_from(dl.from_networkx, nx.path_graph(2))


@pytest.mark.parametrize("name", READABLE)
def test_damaged_text_gives_a_graph_or_a_clear_error(name):
    graph = dl.parse_graph('a [pos="1,2"] a -> b -> c' + " a <-> c" * (name in HOLDS_ARCS))
    whole, chance, outcomes = dl.format_graph(graph, name), random.Random(0), set()
    for _ in range(400):
        at, other = chance.randrange(len(whole)), chance.randrange(len(whole))
        text = (
            whole[:at]
            + whole[other : other + chance.randint(0, 4)]
            + whole[at + chance.randint(0, 6) :]
        )
        try:
            outcomes.add(type(dl.parse_graph(text)))
        except dl.DaglensError:
            outcomes.add(None)
    assert outcomes == {dl.Graph, None}


def test_spellings_that_look_the_same_are_one_variable():
    assert dl.parse_graph('"d\u00e9c\u00e8s 1" -> a; "de\u0301ce\u0300s\u00a01" -> b').nodes == (
        "décès 1",
        "a",
        "b",
    )
