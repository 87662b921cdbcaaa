import pickle
from functools import reduce
from itertools import permutations

import numpy as np
import pytest

import daglens as dl
from daglens.checking.repairs.drawing import Drawing
from daglens.checking.repairs.edits import ADD, Edit
from daglens.checking.repairs.result import Repair, Repairs
from daglens.graphs.knowledge import Knowledge
from daglens.graphs.separation.openings import opening_weights

import oracles
from cases import BERKELEY, TRAINING, categorical_sample, error_from


def linear_sample(text, rows=4_000):
    graph, random, columns = dl.parse_graph(text), np.random.default_rng(0), {}
    for name, parents in graph.families().items():
        columns[name] = sum(0.6 * columns[parent] for parent in parents) + random.normal(size=rows)
    return columns


def edits(repair):
    return [str(option) for option in repair.options]


def test_berkeley_has_one_choice_that_matters_for_the_effect():
    graph = dl.parse_graph("Gender [exposure] Admit [outcome] Gender -> Dept -> Admit")
    (repair,) = dl.repairs(graph, BERKELEY, counts="Freq")
    assert edits(repair) == ["add Gender -> Admit", "add a hidden common cause Admit <-> Gender"]
    assert [option.adjustment_valid for option in repair.options] == [True, False]
    assert dl.check(repair.graph, BERKELEY, counts="Freq").verdict != "contradicted"


def test_the_first_repair_names_a_dropped_arrow(compiled):
    named = []
    for seed in range(40):
        truth = oracles.random_graph(seed, 9, hidden=False)
        kept = list(truth.edges[::2])
        truth, dropped = truth.replace(edges=kept), kept.pop(seed % len(kept))
        found = dl.repairs(truth.replace(edges=kept), categorical_sample(truth, 10_000, seed))
        named += [set(repair.pair) == set(dropped) for repair in found[:1]]
        for repair in found:
            assert set(map(frozenset, repair.graph.edges)) >= set(map(frozenset, kept))
            assert not any(
                oracles.separated(repair.graph, s.x, s.y, s.given) for s in repair.explains
            )
    assert len(named) >= 35
    assert np.mean(named) >= 0.9


@pytest.mark.parametrize(
    ("truth", "drawn", "expected"),
    [
        ("a -> b <- c", "a -> b -> c", "reverse b -> c"),
        ("a -> b <- u -> c <- d", "a -> b; d -> c", "add a hidden common cause b <-> c"),
        ("a -> b -> c <- d", "a -> b; d -> c", "add b -> c"),
    ],
)
@pytest.mark.parametrize("test", ["auto", "fisherz"])
def test_each_kind_of_edit_is_found(truth, drawn, expected, test):
    found = dl.repairs(dl.parse_graph(drawn), linear_sample(truth), test=test)
    assert (edits(found[0]), found.remaining) == ([expected], 0)


def test_a_sequence_where_one_edit_is_not_enough():
    data = linear_sample("a -> b -> c -> d; a -> c; b -> d")
    found = dl.repairs(dl.parse_graph("a -> b -> c -> d"), data)
    assert {step.pair for step in found.steps} == {("a", "c"), ("b", "d")}
    assert dl.check(found.graph, data).verdict == "not contradicted"
    assert "One edit is not enough" in str(found)
    assert "subject knowledge" in " ".join(str(found).split())


def test_a_repair_says_what_to_adjust_for():
    graph = dl.parse_graph("x [exposure] y [outcome] c [adjusted] c -> {x -> y} w -> x")
    best = dl.repairs(graph, linear_sample("{c w} -> {x -> y}"))[0]
    assert (best.pair, best.options[0].adjustment_valid, best.options[0].adjust_for) == (
        ("w", "y"),
        False,
        {"c", "w"},
    )


@pytest.mark.parametrize(
    "knowledge", [{"tiers": [["age"]]}, {"tiers": ["age", "*"]}, {"forbidden": [("*", "age")]}]
)
def test_nothing_need_point_into_age(knowledge):
    graph, data = dl.parse_graph("a -> b; age -> c"), linear_sample("a -> b -> age -> c")
    assert dl.repairs(graph, data)[0].pair == ("b", "age")
    found = dl.repairs(graph, data, **knowledge)
    options = [option for repair in (*found, *found.steps) for option in repair.options]
    assert options
    assert all(head != "age" for option in options for _, head in option.graph.edges)


def test_tiers_bind_through_variables_in_no_tier():
    graph = dl.parse_graph("late -> free; early")
    assert not Knowledge.of(graph, ["early", "late"]).allows(graph, "free", "->", "early")
    assert "two tiers" in error_from(Knowledge.of, graph, ["late", "late"])
    assert "no variable" in error_from(Knowledge.of, graph, (), [("*", "erly")])


def test_twins_imply_the_same_and_nominations_match_the_edited_graph():
    twins = 0
    for seed in range(40):
        graph = oracles.random_graph(seed, 5, selection=False)
        statements = list(dl.implications(graph))
        for tail, head in permutations(graph.observed, 2):
            if {(tail, head), (head, tail)} & set(graph.edges):
                continue
            for side, edit in enumerate([Edit(ADD, tail, head), Edit.confound(tail, head)]):
                if not edit.is_possible(graph, Knowledge.of(graph)):
                    continue
                edited = edit.applied_to(graph)
                for s in statements[:2]:
                    weight = opening_weights(graph, [s], np.ones(1))[side][
                        graph.packed.index[tail], graph.packed.index[head]
                    ]
                    assert (weight > 0) != oracles.separated(edited, s.x, s.y, s.given)
                for twin in edit.twins(graph):
                    twins += 1
                    observed = [
                        {i for i in oracles.independences(one) if graph.latent.isdisjoint(i[:2])}
                        for one in (edited, twin.applied_to(graph))
                    ]
                    assert observed[0] == observed[1]
    assert twins > 50


def test_no_violation_no_repair():
    assert list(dl.repairs(dl.parse_graph("P -> S -> E"), TRAINING, counts="n")) == []


def test_a_report_pickles_and_ignores_later_changes_to_the_data():
    data = linear_sample("a -> b -> c <- a")
    report = dl.check(dl.parse_graph("a -> b -> c"), data)
    data["a"][:] = 0
    assert str(pickle.loads(pickle.dumps(report))) == str(report)
    assert report.repairs[0].pair == ("a", "c")


def test_equivalent_reversals_are_one_choice_and_a_harmful_one_says_so():
    data = linear_sample("a -> b -> c")
    assert sorted(edits(dl.repairs(dl.parse_graph("a -> b <- c"), data)[0])) == [
        "reverse a -> b",
        "reverse c -> b",
    ]
    data = linear_sample("a -> b <- c; e -> {b c}")
    found = dl.repairs(dl.parse_graph("a -> b -> c <- e"), data)
    assert [str(s) for repair in found for s in repair.breaks] == ["b _||_ e | c"]
    assert "which fails" in " ".join(str(found).split())
    assert list(dl.repairs(dl.parse_graph("a; b"), data, forbidden=[("*", "*")])) == []


def test_an_edit_that_only_moves_a_violation_does_not_explain_it():
    found = dl.repairs(dl.parse_graph("a -> c <- b"), linear_sample("a -> b -> c"))
    assert [set(repair.pair) for repair in found] == [{"a", "b"}]


def test_the_outcome_does_not_come_to_cause_a_covariate():
    """The data fits "score causes sex" best, as that takes no new edge."""
    data = linear_sample("{ses school} -> score -> sex; ses -> school")
    graph = dl.parse_graph(
        "school [exposure] score [outcome] {ses school sex} -> score; ses -> school"
    )
    assert edits(dl.repairs(graph.replace(exposure=(), outcome=()), data)[0]) == [
        "reverse sex -> score"
    ]
    found = dl.repairs(graph, data)
    assert not found[0].graph.children("score")
    assert not found.graph.children("score")
    assert not found.graph.parents("sex")
    assert found.remaining == 0


def test_the_drawing_picks_the_direction_and_a_pair_has_one_place():
    graph = dl.parse_graph("y [outcome] x [exposure] x -> y; age -> w; u -> w")
    found = dl.repairs(graph, linear_sample("{x age} -> y; {age u} -> w"))
    assert edits(found[0])[0] == "add age -> y"
    assert len({frozenset(repair.pair) for repair in found}) == len(found)
    both = dl.repairs(dl.parse_graph("{age sex} -> y"), linear_sample("{sex -> age} -> y"))
    assert edits(both[0])[0] == "add a hidden common cause age <-> sex"
    assert "--tier" in str(both)


def test_no_step_can_be_left_out(compiled):
    sequences = 0
    for seed in range(25):
        truth = oracles.random_graph(seed, 7, hidden=False)
        graph = truth.replace(edges=truth.edges[3:])
        data = dl.sample(dl.random_model(truth, "linear", seed), 3_000, seed)
        found = dl.repairs(graph, data, test="fisherz")
        made = [step.options[0].edit for step in found.steps]
        if found.remaining or any(edit.kind == "reverse arrow" for edit in made):
            continue
        sequences += len(made) > 1
        for skipped in made[:-1]:
            fewer = reduce(lambda g, e: e.applied_to(g), [e for e in made if e != skipped], graph)
            assert min(t.p_value for t in dl.check(fewer, data, test="fisherz").tests) < 0.05
    assert sequences > 8


@pytest.mark.parametrize(
    ("drawn", "lacking", "said"),
    [
        ("w", "w -> x", "z is still an instrument."),
        ("w -> y", "w -> z", "z is still an instrument if you now adjust for {w}"),
        ("w -> z; w -> y; w -> x; v -> x", "z -> y", "z is NO longer an instrument"),
    ],
)
def test_a_repair_says_whether_an_instrument_survives(drawn, lacking, said):
    drawn = f"x [exposure] y [outcome] u [latent] z -> x -> y; u -> {{x y}}; {drawn}"
    graph = dl.parse_graph(drawn)
    edited = dl.parse_graph(f"{drawn}; {lacking}")
    drawing, edit = Drawing(graph), Edit(ADD, *lacking.split(" -> "))
    repair = Repair((drawing.option(edit, edited),), (), 0)
    found = Repairs((repair,), (repair,), 1, 0, drawing.adjustment, edited, drawing.instruments)
    assert said in " ".join(str(found).split())
