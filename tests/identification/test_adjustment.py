import json
from itertools import islice

import numpy as np
import pytest

import daglens as dl
from daglens.graphs.explicit import explicit

import oracles
from cases import error_from


def downstream_question(graph, seed):
    """Mostly with the exposure above the outcome, as users ask."""
    x, y, rest = oracles.random_question(graph, seed)
    return (y, x, rest) if seed % 4 and x & oracles.descendants(graph, y) else (x, y, rest)


@pytest.mark.parametrize("effect", ["total", "direct"])
def test_agrees_with_trying_every_subset(effect, either_engine):
    for seed in range(140):
        graph = oracles.random_graph(seed, 7)
        x, y, rest = downstream_question(graph, seed)
        every = oracles.adjustment_sets(graph, x, y, effect)
        for kind, expected in [("all", every), ("minimal", oracles.minimal(every))]:
            found = dl.adjustment_sets(graph, x, y, kind, effect)
            assert sorted(map(sorted, found)) == sorted(map(sorted, expected))
            assert (found.reason is None) == bool(every)
        optimal = list(dl.adjustment_sets(graph, x, y, "optimal", effect))
        assert len(optimal) == bool(every)
        assert set(optimal) <= every
        for given in list(oracles.subsets(rest))[seed % 5 :: 5]:
            verdict = dl.check_adjustment(graph, x, y, given, effect)
            assert verdict.valid == (given in every)
            if verdict.open_paths and not verdict.forbidden:
                assert verdict.remedies == {name for name in rest if given | {name} in every}


def test_with_only_some_variables_measured():
    mended = 0
    for seed in range(200):
        graph = oracles.random_graph(seed, 7)
        x, y, rest = downstream_question(graph, seed)
        measured, include = set(rest[:3]) - graph.latent, set(rest[: seed % 2]) - graph.latent
        every = {z for z in oracles.adjustment_sets(graph.replace(latent=()), x, y) if include <= z}
        found = dl.adjustment_sets(graph, x, y, include=include, measured=measured)
        assert set(found) == oracles.minimal({z for z in every if z <= measured})
        if not found:
            assert found.remedies == {n for n in rest if any(z <= measured | {n} for z in every)}
            mended += bool(found.remedies)
    assert mended > 5


def linear_covariance(graph, seed):
    """A random linear model on the graph: its covariance, total effects, and node order."""
    whole, random = explicit(graph), np.random.default_rng(seed)
    index = {name: at for at, name in enumerate(whole.nodes)}
    weights = np.zeros((len(index), len(index)))
    for parent, child in whole.edges:
        weights[index[child], index[parent]] = random.uniform(0.3, 1.5) * random.choice([-1, 1])
    total = np.linalg.inv(np.eye(len(index)) - weights)
    return total * random.uniform(0.2, 3, len(index)) @ total.T, total, index


def test_valid_sets_give_the_effect_and_a_guaranteed_optimum_the_least_variance():
    guarantees = []
    for seed in range(400):
        graph = oracles.random_graph(seed, 7, selection=False)
        x, y = graph.nodes[2], graph.nodes[4 + seed % 3]
        optimal = dl.adjustment_sets(graph, x, y, "optimal")
        covariance, total, index = linear_covariance(graph, seed)
        variance = {}
        for given in dl.adjustment_sets(graph, x, y, "all"):
            columns = [index[name] for name in (x, *given)]
            inverse, cross = (
                np.linalg.inv(covariance[np.ix_(columns, columns)]),
                covariance[columns, index[y]],
            )
            assert (inverse @ cross)[0] == pytest.approx(total[index[y], index[x]], abs=1e-8)
            variance[given] = inverse[0, 0] * (
                covariance[index[y], index[y]] - cross @ inverse @ cross
            )
        if optimal.guaranteed:
            assert variance[next(optimal)] == pytest.approx(min(variance.values()))
        guarantees.append(optimal.guaranteed)
    assert guarantees.count(True) > 100
    assert guarantees.count(False) > 10


def test_adjusted_mediator():
    graph = dl.parse_graph(
        "drug [exposure] stroke [outcome] {bp age} [adjusted] age -> {drug -> stroke} drug -> bp "
        "-> stroke"
    )
    verdict = dl.check_adjustment(graph, "drug", "stroke")
    assert (verdict.valid, verdict.reason) == (
        False,
        "bp lies on the causal path drug -> bp -> stroke.",
    )
    assert list(dl.adjustment_sets(graph)) == [{"age"}]
    with_marks = dl.adjustment_sets(graph, include=graph.adjusted)
    assert (list(with_marks), with_marks.reason) == ([], verdict.reason)
    assert "drug <- age -> stroke" in dl.check_adjustment(graph, given=()).reason
    direct = dl.check_adjustment(graph, effect="direct")
    assert direct.valid
    assert "linear" in str(direct)


def test_forbidden_set():
    graph = dl.parse_graph("dose -> level -> {cure marker} dose -> visit <- cure; dose -> rash")
    verdicts = {
        z: dl.check_adjustment(graph, "dose", "cure", z)
        for z in ((), "level", "marker", "visit", "rash")
    }
    assert [verdict.valid for verdict in verdicts.values()] == [True, False, False, False, True]
    assert verdicts["marker"].reason == "marker is a descendant of a mediator (level -> marker)."
    assert "descendant of the outcome (cure -> visit)" in verdicts["visit"].reason
    assert "back-door criterion" in verdicts["rash"].notes[0]


def test_selection():
    graph = dl.parse_graph("stayed [selected] shift -> {ulcer stayed} <- frailty")
    (path,) = dl.check_adjustment(graph, "shift", "ulcer").open_paths
    assert path.text == "shift -> stayed <- frailty -> ulcer"
    found = dl.adjustment_sets(graph, "shift", "ulcer")
    assert list(found) == [{"frailty"}]
    assert "from outside the sample" in found.notes[0]
    spoiled = dl.adjustment_sets(dl.parse_graph("s [selected] x -> y -> s"), "x", "y")
    assert (
        spoiled.reason
        == "The rows are selected on s, which is a descendant of the outcome (y -> s)."
    )


def test_a_billion_adjustment_sets():
    graph = dl.parse_graph("x -> y " + " ".join(f"x <- b{n} <- a{n} -> y" for n in range(30)))
    found = dl.adjustment_sets(graph, "x", "y")
    first_ten = set(islice(found, 10))
    assert len(first_ten) == 10
    assert all(sorted(int(name[1:]) for name in one) == list(range(30)) for one in first_ten)
    assert "more" in str(found)
    assert found.to_dict()["truncated"]


def test_a_missing_mark_is_named():
    assert "[outcome]" in error_from(dl.adjustment_sets, dl.parse_graph("x [exposure] x -> y"))


def test_a_set_says_whose_effect_it_gives(run):
    graph = "drug -> cure <- age -> enrolled; enrolled [selected]"
    text = " ".join(run("adjust", graph, "drug", "cure", "--given", "").out.split())
    assert "VALID: adjusting for nothing gives the total effect of drug on cure, in rows" in text
    assert "the population's may differ" in text
    assert "For the population's effect, adjust for age" in text
    found = json.loads(
        run("adjust", graph, "drug", "cure", "--kind", "all", "-g", "", "--json").out
    )
    assert (found["sets"], found["whose"]) == ([[], ["age"]], ["selected", "reweighted"])
    assert found["check"]["whose"] == "selected"
    refused = run("adjust", graph, "drug", "cure", "--given", "", "--population").out
    assert refused.startswith("NOT VALID")
    assert "enrolled <- age -> cure" in refused
    assert "Adding age would make it valid" in refused
    hidden = dl.adjustment_sets(dl.parse_graph(f"{graph}; age [latent]"), "drug", "cure")
    assert "No set gives the population's effect" in hidden.notes[0]


@pytest.mark.parametrize(
    "ask", [dl.adjustment_sets, dl.separators, dl.instruments, dl.front_door_sets]
)
def test_a_lazy_list_can_be_read_again(ask):
    graph = dl.parse_graph("i -> x -> m -> n -> y; j -> x <- a -> b -> y")
    found = ask(graph, "x", "y")
    whole = list(found)
    assert len(whole) > 1
    assert [next(found) for _ in whole] == whole == list(found)
    assert next(found, None) is None
    assert found
    assert not ask(dl.parse_graph("x -> y; x <-> y"), "x", "y")
