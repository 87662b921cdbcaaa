from itertools import combinations

import daglens as dl
from daglens.graphs.explicit import explicit

import oracles


def test_each_separable_pair_gets_a_smallest_separator(either_engine):
    for seed in range(120):
        graph = oracles.random_graph(seed, 7)
        found = dl.implications(graph)
        given = {(*s.x, *s.y): s.given for s in found}
        assert len(given) == len(found)
        for x, y in combinations(sorted(graph.observed), 2):
            expected = oracles.separators(graph, {x}, {y})
            assert ((x, y) in found.untestable) == (not expected) == ((x, y) not in given)
            if expected:
                assert given[x, y] in expected
                assert len(given[x, y]) == min(map(len, expected))
        assert dl.implications(oracles.shuffled_graph(graph, seed)) == found


def test_pairs_tied_by_a_latent_are_reported():
    found = dl.implications(dl.parse_graph("u [latent] rain -> mud <- u -> smell"))
    assert [str(statement) for statement in found] == ["rain _||_ smell"]
    assert found.inseparable == (("mud", "smell"),)
    assert "(mud, smell)" in " ".join(str(found).split())


def test_every_minimal_separator_of_every_pair():
    for seed in range(40):
        graph = oracles.random_graph(seed)
        found = dl.implications(graph, "minimal")
        expected = [
            dl.Statement(frozenset(x), frozenset(y), given)
            for x, y in combinations(sorted(graph.observed), 2)
            for given in oracles.minimal(oracles.separators(graph, {x}, {y}))
        ]
        assert sorted(map(str, found)) == sorted(map(str, expected))
        assert found.untestable == dl.implications(graph).untestable


def test_textbook_local_markov_statements():
    diamond = dl.implications(dl.parse_graph("A -> B -> D; A -> C -> D; D -> E"), "local")
    assert {"D _||_ A | B, C", "E _||_ A, B, C | D"} <= set(map(str, diamond))
    income = dl.implications(dl.parse_graph("E -> L -> B -> I; E -> I; R -> I"), "local")
    expected = [
        "E _||_ R",
        "R _||_ B, E, L",
        "L _||_ R | E",
        "B _||_ E, R | L",
        "I _||_ L | B, E, R",
    ]
    assert list(map(str, income)) == expected


def test_local_statements_hold_with_hidden_and_selected_nodes():
    for seed in range(60):
        graph = oracles.random_graph(seed, 5)
        whole, statements = explicit(graph), dl.implications(graph, "local")
        assert all(oracles.separated(whole, s.x, s.y, s.given) for s in statements)
        others = {name: set() for name in whole.nodes} | {min(s.x): s.y for s in statements}
        for name in () if graph.selected else whole.nodes:
            parents = {parent for parent, child in whole.edges if child == name}
            assert others[name] == set(whole.nodes) - oracles.descendants(whole, [name]) - parents
    assert "U(a,b)" in str(dl.implications(dl.parse_graph("a <-> b"), "local"))
