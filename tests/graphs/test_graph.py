import pickle
from itertools import pairwise

import networkx as nx
import pytest

import daglens as dl

import oracles
from cases import error_from


def test_takes_any_iterables():
    graph = dl.Graph(
        (iter(p) for p in ["ab", "bc", "ab"]), iter("z"), iter([["c", "a"]]), iter("b")
    )
    assert graph.nodes == ("z", "a", "b", "c")
    assert graph.edges == (("a", "b"), ("b", "c"))
    assert graph.bidirected == (("a", "c"),)
    assert graph.latent == {"b"}


def test_cycle_is_spelled_out(either_engine):
    text = "dag { pain [exposure] ; work [outcome] ; pain -> sleep ; sleep -> mood ; mood -> pain ; mood -> work }"  # noqa: E501
    with pytest.raises(dl.CycleError, match=r"not a DAG.*mood -> pain -> sleep -> mood") as raised:
        dl.parse_graph(text)
    assert raised.value.cycle == ("mood", "pain", "sleep", "mood")
    assert "a -> a" in error_from(dl.Graph, [("a", "a")])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"edges": "a -> b"}, "pairs of names"),
        ({"edges": ["ab"]}, "pairs of names"),
        ({"edges": [("a", "b", "c")]}, "pairs of names"),
        ({"edges": [(1, 2)]}, "must be text"),
        ({"nodes": ["a\x1b[2J"]}, "control character"),
        ({"nodes": [" "]}, "blank"),
        ({"nodes": 3}, "collection of names"),
        ({"bidirected": [("a", "a")]}, "itself"),
        ({"nodes": ["smoke"], "latent": ["smoek"]}, 'Did you mean "smoke"'),
        ({"nodes": ["a"], "positions": {"a": (1, float("nan"))}}, "two numbers"),
    ],
)
def test_bad_arguments(arguments, message):
    assert message in error_from(dl.Graph, **arguments)


def test_is_immutable_and_edits_return_a_new_graph():
    graph = dl.parse_graph('a [pos="1,2"] a -> b [beta=1] b -> c')
    with pytest.raises(AttributeError):
        graph.nodes = ()
    with pytest.raises(TypeError):
        graph.positions["a"] = (0, 0)
    edited = graph.replace(edges=[("b", "c")])
    assert (edited.edges, edited.edge_attributes) == ((("b", "c"),), {})
    assert edited.positions == {"a": (1, 2)}
    assert len(graph.edges) == 2


def test_equality_and_pickling():
    graph = dl.parse_graph("a -> b <-> c; b [latent]")
    assert graph == dl.parse_graph("c <-> b [x=1] b [latent]; b <- a") != graph.replace(latent=())
    assert {pickle.loads(pickle.dumps(graph))} == {graph}


def test_a_long_chain_needs_no_recursion():
    names = [f"v{number}" for number in range(30_000)]
    graph = dl.Graph(pairwise(names))
    assert not dl.d_separated(graph, names[0], names[-1])
    assert dl.d_separated(graph, names[0], names[-1], names[777])


def test_the_plain_questions_agree_with_networkx(either_engine):
    for seed in range(40):
        graph = oracles.random_graph(seed, 7)
        digraph = nx.DiGraph(graph.edges)
        digraph.add_nodes_from(graph.nodes)
        for name, other in zip(graph.nodes, graph.nodes[::-1], strict=True):
            assert graph.parents(name) == set(digraph.predecessors(name))
            assert graph.children([name, other]) == {*digraph[name], *digraph[other]}
            assert graph.ancestors(name) == {name, *nx.ancestors(digraph, name)}
            assert graph.descendants(name) == {name, *nx.descendants(digraph, name)}
            joined = {end for pair in graph.bidirected if name in pair for end in pair}
            assert graph.spouses(name) == joined - {name}
            cut = graph.without_arrows(other)
            assert cut == graph.replace(edges=[e for e in graph.edges if e[0] != other])
            if name != other:
                assert graph.descendants(name, avoiding=other) == cut.descendants(name)
        order = graph.topological_order()
        assert sorted(order) == sorted(graph.nodes)
        assert all(order.index(a) < order.index(b) for a, b in graph.edges)


def test_a_subgraph_keeps_what_belongs_to_its_variables():
    graph = dl.parse_graph(
        'a [exposure,pos="1,2"] c [latent,pos="0,0"] a -> b [beta=2] b -> c <-> a'
    )
    part = graph.subgraph(["b", "a"])
    assert part == dl.parse_graph("a [exposure] a -> b")
    assert (part.positions, part.edge_attributes) == (
        {"a": (1, 2)},
        {("a", "->", "b"): {"beta": "2"}},
    )
    assert graph.without_arrows("a", "b").edge_attributes == {}
    assert ("a" in part, "c" in part) == (True, False)
    with pytest.raises(dl.UnknownNameError, match='no variable "c"'):
        part.ancestors("c")
