import itertools
import pickle
import random

import numpy as np
import polars as pl
import pytest

import daglens as dl
from daglens.discovery.testers import TableTester
from daglens.stats.hypotheses import Hypotheses
from daglens.stats.independence.categorical.calibrated_g import CalibratedG
from daglens.stats.independence.choice import TESTS
from daglens.tables.load import load_table

import oracles
from cases import G12, error_from


def joined(found):
    return {frozenset(pair) for pair in (*found.directed, *found.undirected)}


@pytest.mark.parametrize("method", ["auto", "pc"])
def test_the_oracle_gives_exactly_the_class(method, either_engine):
    for seed in range(42):
        graph = oracles.random_graph(seed, size=5 + seed % 6, hidden=False)
        found, truth = dl.discover(graph, method=method), dl.equivalence_class(graph)
        assert (found.directed, found.undirected) == (truth.directed, truth.undirected)
        assert not any([found.conflicts, found.limit_reached, found.compare(graph).distance])
        assert dl.equivalent(found.member(), graph)
        for pair in itertools.combinations(graph.nodes, 2):
            if (reason := found.why(*pair)).kind == "absent":
                assert oracles.separated(graph, {pair[0]}, {pair[1]}, set(reason.given))


def test_knowledge_directs_just_what_every_fitting_dag_shares():
    rules = set()
    for seed in range(250):
        graph, rng = oracles.random_graph(seed, size=5, hidden=False), random.Random(seed)
        known = rng.sample(graph.edges, min(len(graph.edges), 2))
        found = dl.discover(graph, required=known[:1], forbidden=[pair[::-1] for pair in known[1:]])
        fitting = [
            set(dag.edges) for dag in dl.equivalence_class(graph) if set(known) <= set(dag.edges)
        ]
        assert set(found.directed) == set.intersection(*fitting)
        assert set(found.member().edges) in fitting
        rules |= {found.why(*arrow).text[-7:] for arrow in found.directed}
    assert {f"rule {k})" for k in (1, 2, 3, 4)} <= rules


def test_tiers_hold_through_variables_in_no_tier():
    chain = dl.parse_graph("a -> m -> b")
    assert dl.discover(chain, tiers=["a"]).directed == (("a", "m"), ("m", "b"))
    assert set(dl.discover(chain, tiers=["b", "a"]).member().edges) != set(chain.edges)
    against = dl.discover(dl.parse_graph("a -> c <- b"), tiers=["c"])
    assert against.directed == (("c", "a"), ("c", "b"))
    assert against.conflicts == (("a", "c"), ("b", "c"))
    assert against.member().edges == against.directed
    apart = dl.discover(chain, forbidden=[("a", "m"), ("m", "a")])
    assert joined(apart) == {frozenset("mb")}
    assert "both arrows" in apart.notices[0]


@pytest.mark.parametrize(
    ("knowledge", "message"),
    [
        ({"required": [("a", "b")], "forbidden": [("*", "b")]}, "both required and forbidden"),
        ({"required": [("a", "b"), ("b", "c"), ("c", "a")]}, "close a cycle"),
        ({"required": [("a", "b"), ("b", "c")], "tiers": ["c", "a"]}, "against the tiers"),
        ({"tiers": [["a", "b"], "a"]}, "two tiers"),
        ({"required": [("a", "bb")]}, 'Did you mean "b"'),
    ],
)
def test_knowledge_that_contradicts_itself_is_refused(knowledge, message):
    assert message in error_from(dl.discover, dl.parse_graph("a -> b -> c"), **knowledge)


def test_a_hidden_cause_is_a_conflict_in_every_column_order():
    a, d, u, e, f = np.array(list(itertools.product([-1, 1], repeat=5))).T
    data = {"a": a, "b": 2 * a + 2 * u + e, "c": 2 * u + 2 * d + f, "d": d}
    for order in itertools.permutations(data):
        found = dl.discover({name: data[name] for name in order}, 0.05, "fisherz")
        assert found.directed == (("a", "b"), ("d", "c"))
        assert found.undirected == found.conflicts == (("b", "c"),)
    text = " ".join(str(found).split())
    assert "c -> b <- a is a collider" in text
    assert "hidden common cause" in text
    assert "b -- c" in error_from(found.member)
    assert len(found.member(force=True).edges) == 3
    assert found.compare(dl.parse_graph("a -> b <-> c <- d")).confounded == (("b", "c"),)


def holed_sample(kind, seed, rows=600):
    graph = oracles.random_graph(seed, size=7, hidden=False)
    frame = dl.sample(dl.random_model(graph, kind, seed), rows, seed)
    return frame.with_columns(pl.when(pl.int_range(rows) % 9 > 0).then(pl.nth(0)))


def textbook_skeleton(data, test, alpha):
    names = sorted(data.columns)
    edges = set(map(frozenset, itertools.combinations(names, 2)))
    for size in range(len(names) - 1):
        around = {x: [y for y in names if frozenset([x, y]) in edges] for x in names}
        for x, y in [(one, other) for one in names for other in around[one]]:
            for given in itertools.combinations(set(around[x]) - {y}, size):
                if (dl.independence_test(data, x, y, given, test).p_value or 0) > alpha:
                    edges.discard(frozenset([x, y]))
                    break
    return edges


@pytest.mark.parametrize(("kind", "test"), [("linear", "fisherz"), ("categorical", "g2")])
def test_the_skeleton_is_that_of_pc_stable(kind, test, compiled):
    for seed in range(4):
        data = holed_sample(kind, seed)
        assert joined(dl.discover(data, 0.05, test)) == textbook_skeleton(data, test, 0.05)


@pytest.mark.parametrize("options", [{}, {"hidden": True}, {"method": "pc"}])
@pytest.mark.parametrize("kind", ["categorical", "linear", "mixed"])
def test_no_order_and_no_thread_count_has_a_say(kind, options, monkeypatch, compiled):
    for seed in range(3):
        data = holed_sample(kind, seed)
        monkeypatch.setenv("DAGLENS_THREADS", "1")
        found = dl.discover(data, 0.2, resamples=2, **options)
        monkeypatch.setenv("DAGLENS_THREADS", "3")
        mixed_up = data.sample(fraction=1, shuffle=True, seed=1).select(data.columns[::-1])
        assert dl.discover(mixed_up, 0.2, resamples=2, **options) == found
        assert pickle.loads(pickle.dumps(found)) == found


def test_noise_never_gives_a_directed_cycle(compiled):
    conflicts = 0
    for seed in range(60):
        rows = np.random.default_rng(seed).normal(size=(14, 40))
        found = dl.discover(dict(zip("abcdefghijklmn", rows, strict=True)), 0.5, "fisherz")
        dl.Graph(found.directed)
        assert set(map(frozenset, found.member(force=True).edges)) == joined(found)
        conflicts += len(found.conflicts)
    assert conflicts > 20


@pytest.mark.parametrize("test", ["auto", "g2", "chi2"])
@pytest.mark.parametrize(("rows", "weighted"), [(300, False), (40_000, False), (300, True)])
def test_bulk_tests_are_the_tests_of_check(test, rows, weighted, compiled):
    rng, sizes = (
        np.random.default_rng(rows),
        dict(zip("abcdefg", (2, 3, 4, 9, 40, 40, 130), strict=True)),
    )
    data = {
        n: pl.Series(rng.integers(0, k, rows).astype(str)).scatter(k, None)
        for n, k in sizes.items()
    }
    data["n"] = rng.integers(0, 9, rows)
    options = TESTS[test].table_options("n" if weighted else None, "categorical", {})
    table = load_table(data, list(sizes), options)
    for size in range(2, 8):
        tests = np.array(
            [[*c[-2:], *c[:-2]] for c in itertools.combinations(range(7), size)], np.int32
        )
        questions = [(x, y, tuple(z)) for x, y, *z in np.array(list(sizes))[tests].tolist()]
        found, _ = TableTester(TESTS[test](table), list(sizes), 0.01)(tests)
        one_by_one = (CalibratedG if test == "auto" else TESTS[test])(table)
        expected = [finding.p for finding in one_by_one.run(Hypotheses.of(questions))]
        np.testing.assert_allclose(found, expected, 1e-6, 1e-12)


@pytest.mark.parametrize("kind", ["binary", "linear", "mixed"])
def test_enough_rows_give_back_the_diagram(kind, compiled):
    graph = dl.parse_graph("a -> c <- b; c -> d -> e; f")
    data = dl.sample(dl.random_model(graph, kind, 1), 6_000, 1)
    found = dl.discover(data, resamples=4)
    assert found.compare(graph).distance == 0
    assert found.stability["c", "d"].joined == 1
    reason = found.why("e", "c")
    assert reason.given == {"d"}
    assert reason.p_value == pytest.approx(dl.independence_test(data, "c", "e", "d").p_value, 0.1)
    assert dl.check(found.member(), data).verdict == "not contradicted"


def test_what_cannot_be_tested_is_not_taken_for_independent():
    half = [0, 1] * 25
    data = {"a": half + [None] * 50, "b": [None] * 50 + half, "same": [1] * 100}
    found = dl.discover(data)
    assert found.undirected == found.untested == (("a", "b"),)
    assert "same is constant, so it is left out." in found.notices
    copies = dl.discover({"a": half, "b": half, "c": half}, method="pc")
    assert len(copies.undirected) == 3


def test_the_limit_is_stated_when_it_is_reached():
    graph = dl.parse_graph(G12)
    assert dl.discover(graph, max_given=1).limit_reached
    assert "stopped at conditioning sets of 1 variable" in str(dl.discover(graph, max_given=1))
    assert not dl.discover(graph, max_given=9).limit_reached


def test_comparing_and_saving(tmp_path):
    found = dl.discover(dl.parse_graph("a -> c <- b; c -> d; e -> f"))
    other = found.compare(dl.parse_graph("a -> c <- d; f -> e; a -> b; z"))
    assert other.shared == (("a", "c"), ("f", "e"))
    assert (other.missing, other.extra) == ((("a", "b"),), (("b", "c"),))
    assert (other.reversed, other.left_out, other.distance) == ((("d", "c"),), ("z",), 3)
    assert dl.format_graph(found).startswith("pdag {")
    assert {"e -- f", "c -> d"} <= set(dl.format_graph(found).splitlines())
    assert '"e" -> "f" [dir="none"]' in dl.format_graph(found, "dot")
    assert "e --- f" in dl.format_graph(found, "tetrad")
    assert "holds no PDAG" in error_from(dl.write_graph, found, tmp_path / "class.csv")
    assert dl.draw(found).svg.count('Z" fill') == 3
