import random

import pytest

import daglens as dl

import oracles
from cases import SEPARATORS, error_from


@pytest.mark.parametrize(("text", "expected"), SEPARATORS)
def test_textbook_separations(text, expected, either_engine):
    graph = dl.parse_graph(text)
    candidates = oracles.subsets(set(graph.nodes) - {"A", "Y"})
    assert {z for z in candidates if dl.d_separated(graph, "A", "Y", z)} == set(
        map(frozenset, expected)
    )


def test_agrees_with_the_path_by_path_definition(either_engine):
    answers = []
    for seed in range(150):
        graph, chance = oracles.random_graph(seed, 7), random.Random(seed)
        queries = []
        for _ in range(12):
            names = chance.sample(sorted(set(graph.nodes) - graph.selected), 6)
            a, b = chance.choice([(1, 2), (1, 2), (1, 3), (2, 4)])
            queries.append((names[:a], names[a:b], names[b : chance.randint(b, 6)]))
        expected = [oracles.separated(graph, *query) for query in queries]
        assert dl.d_separated_many(graph, queries).tolist() == expected
        reordered = oracles.shuffled_graph(graph, seed)
        assert [dl.d_separated(reordered, y, x, z) for x, y, z in queries] == expected
        answers += expected
    assert 0.1 < sum(answers) / len(answers) < 0.9


def test_hidden_causes_and_selection():
    assert not dl.d_separated(dl.parse_graph("a <-> b"), "a", "b")
    assert dl.d_separated(dl.parse_graph("a <-> m <-> b"), "a", "b")
    assert not dl.d_separated(dl.parse_graph("a <-> m <-> b"), "a", "b", "m")
    assert not dl.d_separated(dl.parse_graph("a -> m <- b; m -> s; s [selected]"), "a", "b")


def test_arguments_may_be_any_collection(either_engine):
    graph = dl.parse_graph("one -> two -> three")
    queries = [
        (["one", "one"], iter(["three"]), iter(["two"])),
        ("one", {"three"}, None),
        ("one", "three"),
    ]
    assert dl.d_separated_many(graph, iter(queries)).tolist() == [True, False, False]
    assert dl.d_separated_many(graph, []).dtype == bool


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (("rain", "mud", "mud"), 'overlap: "mud" cannot be in both y and given'),
        (("rain", ["mud", "rain"], ()), 'overlap: "rain" cannot be in both x and y'),
        (("rain", "mudd", ()), 'no variable "mudd". Did you mean "mud"?'),
        (("rain", [], ()), "y names no variable"),
        (("rain", 3, ()), "Expected a name"),
        (("rain", [["mud"]], ()), "Expected a name"),
        (("rain", "seen", ()), "marked selected"),
    ],
)
def test_bad_questions(query, message, either_engine):
    graph = dl.parse_graph("rain -> mud -> seen; seen [selected]")
    assert message in error_from(dl.d_separated, graph, *query)
    assert message in error_from(dl.d_separated_many, graph, [("rain", "mud", ()), query])


def test_text_in_place_of_a_graph():
    assert "parse_graph" in error_from(dl.d_separated, "a -> b", "a", "b")
