import random
from itertools import combinations, islice, pairwise, permutations

import daglens as dl

import oracles
from cases import error_from


def random_chordal_dag(seed, size):
    """Each node's parents are a clique, so no arrow is compelled."""
    chance, families = random.Random(seed), [["v0"]]
    for node in range(1, size):
        family = chance.choice(families[-3:])
        families.append([*chance.sample(family, chance.randint(1, len(family))), f"v{node}"])
    return dl.Graph((parent, family[-1]) for family in families for parent in family[:-1])


def test_textbook_classes():
    chains = {dl.parse_graph(text) for text in ("A -> X -> Y", "A <- X <- Y", "A <- X -> Y")}
    assert all(set(dl.equivalence_class(graph)) == chains for graph in chains)
    collider = dl.parse_graph("A -> X <- Y")
    assert list(dl.equivalence_class(collider)) == [collider]


def test_agrees_with_trying_every_order():
    graphs = [oracles.random_graph(seed, hidden=False) for seed in range(60)]
    for graph in graphs + [random_chordal_dag(seed, 6) for seed in range(30)]:
        expected, found = oracles.equivalent_dags(graph), dl.equivalence_class(graph)
        members = [frozenset(member.edges) for member in found]
        assert (found.size, len(members), set(members)) == (len(expected), len(expected), expected)
        assert set(found.directed) == frozenset.intersection(*expected)
        assert len(found.undirected) == len(graph.edges) - len(found.directed)


def test_counting_agrees_with_listing_on_larger_chordal_graphs():
    for seed in range(30):
        found = dl.equivalence_class(random_chordal_dag(seed, 11))
        assert found.size == len(set(found))


def test_huge_classes_are_counted_and_listed_lazily():
    complete = dl.equivalence_class(dl.Graph(combinations("abcdefghijkl", 2)))
    assert complete.size == 479_001_600
    assert len(set(islice(complete, 10))) == 10
    assert dl.equivalence_class(dl.Graph(pairwise(map(str, range(5_000))))).size == 5_000
    pairs = dl.equivalence_class(dl.Graph((f"a{n}", f"b{n}") for n in range(2_000)))
    assert pairs.size == 2**2_000
    assert len(next(iter(pairs)).edges) == 2_000


def test_a_statement_tells_unequal_graphs_apart():
    outcomes = set()
    for seed in range(100):
        first = oracles.random_graph(seed, 5, hidden=False)
        order = random.Random(seed).sample(first.nodes, 5)
        second = first.replace(
            edges=[sorted(edge, key=order.index) for edge in first.edges[seed % 4 == 0 :]]
        )
        found = dl.equivalent(first, second)
        assert bool(found) == (oracles.independences(first) == oracles.independences(second))
        if not found:
            s = found.statement
            holds = [oracles.separated(graph, s.x, s.y, s.given) for graph in (first, second)]
            assert holds == [found.holds_in == "first", found.holds_in == "second"]
        outcomes.add(found.holds_in)
    assert outcomes == {None, "first", "second"}


def test_hidden_nodes_are_explicit_and_said_to_be():
    found = dl.equivalence_class(dl.parse_graph("a -> b <-> c"))
    assert (found.directed, found.undirected) == ((("U(b,c)", "b"), ("a", "b")), (("U(b,c)", "c"),))
    assert "hidden" in str(found)
    assert '"c"' in error_from(
        dl.equivalent, dl.parse_graph("a -> b"), dl.parse_graph("a -> b -> c")
    )


def independences_among_selected(graph):
    pairs = combinations(sorted(graph.observed), 2)
    return frozenset((x, y, z) for x, y in pairs for z in oracles.separators(graph, {x}, {y}))


def test_equivalence_among_the_selected_rows_agrees_with_listing_every_independence():
    dags = {e for order in permutations("abcd") for e in oracles.subsets(combinations(order, 2))}
    plain = {edges: independences_among_selected(dl.Graph(edges, [*"abcd"])) for edges in dags}
    graphs, sizes = [], set()
    for seed in range(150):
        drawn = oracles.random_graph(seed, 6, hidden=False)
        new = dict(zip(sorted(drawn.nodes), "abcdst", strict=True))
        graph = dl.Graph(
            [(new[a], new[b]) for a, b in drawn.edges], [*"abcdst"], selected=["s", "t"]
        )
        implied = independences_among_selected(graph)
        found = dl.equivalence_class(graph)
        expected = {edges for edges, own in plain.items() if own == implied}
        assert {frozenset(member.edges) for member in found} == expected
        assert found.size == len(expected)
        assert not expected or set(found.directed) == frozenset.intersection(*expected)
        graphs.append((graph, implied))
        sizes.add(found.size)
    assert len(sizes) > 5
    verdicts = set()
    for (first, one), (second, other) in combinations(graphs[:70], 2):
        verdicts.add(bool(verdict := dl.equivalent(first, second)))
        assert bool(verdict) == (one == other)
        if not verdict:
            told = (*verdict.statement.x, *verdict.statement.y, verdict.statement.given)
            assert told in (one - other if verdict.holds_in == "first" else other - one)
    assert verdicts == {True, False}


def test_a_selection_mark_changes_what_is_equivalent(run):
    plain, marked = "flu -> ward <- sprain", "flu -> ward <- sprain; ward [selected]"
    assert "only the first diagram implies flu _||_ sprain" in run("equivalents", plain, marked).out
    assert run("equivalents", plain, marked, "--population").out.startswith("Equivalent")
    graph = dl.parse_graph(marked)
    assert dl.equivalent(graph, dl.parse_graph("sprain -> flu"))
    assert dl.equivalence_class(graph).undirected == (("flu", "sprain"),)
    assert list(dl.equivalence_class(graph, population=True)) == [dl.parse_graph(plain)]
    assert not dl.equivalent(dl.parse_graph("a -> s; s [selected]"), dl.parse_graph("a -> s"))


def test_a_ring_that_only_selection_can_make_has_no_other_diagram():
    ring = dl.equivalence_class(dl.parse_graph("a -> b -> c -> s <- d <- a; s [selected]"))
    assert (ring.size, list(ring), len(ring.undirected)) == (0, [], 4)
    assert "No diagram without selection" in str(ring)
