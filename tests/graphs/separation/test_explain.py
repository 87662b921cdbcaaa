import pytest

import daglens as dl

import oracles
from cases import G11, G12, error_from


@pytest.mark.parametrize(
    ("given", "blocked"),
    [
        ("", ["", "", "", "D", "C"]),
        ("C", ["C", "C", "", "D", ""]),
        ("BC", ["C", "BC", "B", "D", "B"]),
    ],
)
def test_the_five_paths(given, blocked):
    found = dl.explain(dl.parse_graph(G11), "A", "Y", list(given))
    blocks = {"".join(path.nodes): "".join(path.blocked_at) for path in found.paths}
    assert blocks == dict(zip(["ACFY", "ABCFY", "ABY", "ADY", "ACBY"], blocked, strict=True))
    assert (found.separated, found.truncated) == (all(blocked), False)
    path = next(path for path in found.paths if path.text == "A -> C <- B -> Y")
    assert path.roles == ("collider", "fork")
    assert path.opened_by == (("C",) if given else ())


def test_a_descendant_opens_its_collider():
    found = dl.explain(dl.parse_graph(G12), "A", "Y", ["C", "M", "L"])
    assert [path.open for path in found.paths] == [True, False, False]
    assert (found.paths[0].text, found.paths[0].openings) == ("A -> K <- Y", (("K", "L"),))
    assert "may be dependent" in str(found)


def test_marks_are_the_default_conditions():
    graph = dl.parse_graph("bill [adjusted] flu -> fever -> ward <- sprain; ward -> bill")
    marked = dl.explain(graph, "flu", "sprain")
    assert (marked.separated, marked.paths[0].opened_by) == (False, ("bill",))
    assert "ward is a collider, opened by its descendant bill" in str(marked)
    assert dl.explain(graph, "flu", "sprain", given=()).separated
    assert not dl.explain(graph, "flu", "bill").separated


@pytest.mark.parametrize(("limit", "count"), [(0, 0), (1, 1), (125, 125), (126, 126), (None, 126)])
def test_the_limit_hides_no_open_path(limit, count):
    a, b, c = ("{" + " ".join(f"{letter}{n}" for n in range(5)) + "}" for letter in "abc")
    graph = dl.parse_graph(f"x -> {a} -> k <- {b} <- h -> {c} -> y; x <- z -> y")
    found = dl.explain(graph, "x", "y", limit=limit)
    assert (found.separated, len(found.paths), found.truncated) == (False, count, count < 126)
    assert [path.text for path in found.paths if path.open] == ["x <- z -> y"][:count]
    assert "limit" in error_from(dl.explain, graph, "x", "y", limit=-1)


def test_a_long_open_path_is_found_among_2_to_the_100_blocked_ones():
    ladder = " -> ".join(f"s{n} -> {{a{n} b{n}}}" for n in range(100)) + " -> end"
    detour = " -> ".join(["s0", *(f"d{n}" for n in range(300)), "end"])
    found = dl.explain(dl.parse_graph(f"{ladder}; {detour}"), "s0", "end", "s50", limit=5)
    assert [(len(path.nodes), path.open) for path in found.paths] == [(302, True)] + [
        (201, False)
    ] * 4


def test_agrees_with_listing_every_path(either_engine):
    for seed in range(150):
        graph = oracles.random_graph(seed, 7)
        x, y, rest = oracles.random_question(graph, seed)
        given = rest[: seed % 3]
        found = dl.explain(graph, x, y, given, limit=None)
        expected = {
            path: oracles.blockers(graph, path, given) for path in oracles.paths(graph, x, y)
        }
        assert {(p.nodes, p.edges): list(p.blocked_at) for p in found.paths} == expected
        ranks = [(not path.open, len(path.nodes)) for path in found.paths]
        assert len(ranks) == len(expected)
        assert ranks == sorted(ranks)
        assert found.separated == all(expected.values())
        for descent in (descent for path in found.paths for descent in path.openings):
            assert descent[-1] in {*given, *graph.selected}
            assert set(zip(descent, descent[1:], strict=False)) <= set(graph.edges)  # noqa: RUF007
        assert (
            dl.explain(oracles.shuffled_graph(graph, seed), x, y, given, None).paths == found.paths
        )
