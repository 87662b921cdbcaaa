from itertools import islice

import pytest

import daglens as dl

import oracles
from cases import SEPARATORS, error_from


def once_each(sets):
    listed = list(sets)
    assert len(listed) == len(set(listed))
    return set(listed)


@pytest.mark.parametrize(("text", "expected"), SEPARATORS)
def test_textbook_separators(text, expected):
    graph, every = dl.parse_graph(text), set(map(frozenset, expected))
    assert once_each(dl.separators(graph, "A", "Y", "all")) == every
    assert once_each(dl.separators(graph, "A", "Y")) == oracles.minimal(every)


def test_agrees_with_trying_every_subset(either_engine):
    for seed in range(300):
        graph = oracles.random_graph(seed, 8)
        graph = graph.replace(edges=graph.edges[:: 1 + seed % 2])
        x, y, rest = oracles.random_question(graph, seed)
        rest = [name for name in rest if name in graph.observed]
        include, exclude = set(rest[: seed % 3 == 0]), set(rest[1:2] if seed % 5 == 0 else ())
        every = {z for z in oracles.separators(graph, x, y) if include <= z and not exclude & z}
        smallest = {z for z in every if len(z) == min(map(len, every))}
        for kind, expected in [
            ("all", every),
            ("minimal", oracles.minimal(every)),
            ("smallest", smallest),
        ]:
            found = dl.separators(graph, x, y, kind, include, exclude)
            listed = list(found)
            assert once_each(listed) == expected
            assert listed == list(
                dl.separators(oracles.shuffled_graph(graph, 1), x, y, kind, include, exclude)
            )
        assert (found.reason is None) == bool(found) == bool(every)
        if not every:
            assert (found.path.nodes, found.path.edges) in oracles.paths(graph, x, y)
            assert found.path.text in found.reason


def test_none_and_empty_never_look_alike():
    graph = dl.parse_graph("dag { u [latent] ; rain -> mud ; pipe -> mud ; u -> mud ; u -> smell }")
    empty, none = dl.separators(graph, "rain", "pipe"), dl.separators(graph, "mud", "smell")
    assert "The empty set" in str(empty)
    assert "No set" in str(none)
    assert (list(empty), list(none), list(dl.separators(graph, "rain", "mud"))) == (
        [frozenset()],
        [],
        [],
    )
    assert none.reason == "The path mud <- u -> smell cannot be closed: u is latent."
    assert (empty.to_dict()["sets"], none.to_dict()["sets"]) == ([[]], [])


def test_a_collider_that_must_be_opened_is_named():
    found = dl.separators(dl.parse_graph("a -> b -> c; b <-> c"), "a", "c")
    assert found.reason.endswith(
        "a -> b <-> c cannot be closed: the collider b is needed to close another path."
    )


@pytest.mark.parametrize("kind", ["all", "minimal", "smallest"])
def test_listing_is_lazy(kind):
    graph = dl.parse_graph(" ".join(f"x -> a{n} -> b{n} -> y" for n in range(60)))
    found = dl.separators(graph, "x", "y", kind)
    assert len(once_each([*islice(found, 11)])) == 11
    assert "more" in str(found)


def test_contradictory_wishes():
    graph = dl.parse_graph("a -> b -> c")
    assert "overlap" in error_from(dl.separators, graph, "a", "c", include="b", exclude="b")
    assert "kind must be" in error_from(dl.separators, graph, "a", "c", "least")
