import math
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest

import daglens as dl
from daglens.models.inference import elimination as finite
from daglens.models.inference import network

import oracles
from cases import FLOOD, MODELS, TEXTBOOK_ANSWERS, error_from, random_network

YES_NO = ["yes", "no"]


def some_values(model, rng, most):
    names = rng.sample(model.graph.nodes, rng.randint(0, most))
    return {name: rng.choice(model.states[name]) for name in names}


@pytest.mark.parametrize(("name", "text", "results"), TEXTBOOK_ANSWERS)
def test_textbook_answers_are_exact(name, text, results):
    found = [row.result for row in dl.query(dl.parse_model(MODELS[name]), text).rows]
    assert found == list(map(Fraction, results.split()))
    assert {type(result) for result in found} == {Fraction}


@pytest.mark.parametrize("logarithms", [False, True])
def test_every_query_agrees_with_the_joint(either_engine, monkeypatch, logarithms):
    if logarithms:
        monkeypatch.setattr(network, "_TINY", 2.0)
    impossible = 0
    for seed in range(40):
        model, rng = random_network(seed), random.Random(seed)
        given, do = some_values(model, rng, 3), some_values(model, rng, 2)
        if seed % 3 == 0:
            name = rng.choice(model.graph.nodes)
            given[name] = list(model.states[name][:2])
        joint = oracles.joint_of_tables(model, do)
        pair = rng.sample(model.graph.nodes, 2)
        if not (total := oracles.mass(joint, given)):
            impossible += 1
            for ask in (dl.marginals, lambda *a, x=pair[0]: dl.posterior(a[0], x, *a[1:])):
                assert "probability zero" in error_from(ask, model, given, do)
            continue
        kept = [(row, p / total) for row, p in joint if oracles.mass([(row, 1)], given)]
        for name, found in dl.marginals(model, given, do).items():
            expected = {state: oracles.mass(kept, {name: state}) for state in model.states[name]}
            assert list(found) == list(expected)
            assert found == pytest.approx(expected)
            assert dl.posterior(model, name, given, do) == pytest.approx(expected)
        for values, chance in dl.posterior(model, pair, given, do).items():
            assert chance == pytest.approx(oracles.mass(kept, dict(zip(pair, values, strict=True))))
        for event in (some_values(model, rng, 6), rng.choice(kept)[0]):
            chance = oracles.mass(kept, event)
            assert dl.probability(model, event, given, do) == pytest.approx(chance)
            assert math.exp(dl.log_probability(model, event, given, do)) == pytest.approx(chance)
    assert 3 < impossible < 30


def test_marginals_in_parts_and_other_orders_give_the_same(compiled, monkeypatch):
    model = random_network(1, size=60, zeros=0)
    given = dict(list(dl.sample(model, 1, seed=0).row(0, named=True).items())[::9])
    whole = dl.marginals(model, given)
    monkeypatch.setattr("daglens.models.inference.planning._PRODUCTS_IN_A_TRY", 0.01)
    monkeypatch.setattr(finite, "_WORTH_SPLITTING", 0)
    monkeypatch.setattr(finite, "_A_PLAN", -1e12)
    fresh = random_network(1, size=60, zeros=0)
    for name, found in dl.marginals(fresh, given).items():
        assert found == pytest.approx(whole[name])
        assert found == pytest.approx(dl.posterior(fresh, name, given))


def test_impossible_evidence_is_named_even_where_pruning_hides_it():
    model = dl.Model(
        {
            "power": dl.ProbabilityTable(YES_NO, [0.9, 0.1]),
            "lamp": dl.ProbabilityTable(YES_NO, {"yes": [0.8, 0.2], "no": [0, 1]}, "power"),
            "moth": dl.ProbabilityTable(YES_NO, [[0.6, 0.4], [0.1, 0.9]], "lamp"),
            "moon": dl.ProbabilityTable(YES_NO, [0.5, 0.5]),
        }
    )
    with pytest.raises(dl.ImpossibleEvidenceError, match=r"zero: P\(lamp=yes \| power=no\) = 0"):
        dl.posterior(model, "moth", {"moon": "no", "lamp": "yes", "power": "no"})
    assert "P(lamp=yes | do(power=no))" in error_from(
        dl.posterior, model, "moon", {"lamp": "yes"}, {"power": "no"}
    )


def alarms(*likelihoods):
    tables = {"fault": dl.ProbabilityTable(YES_NO, [0.5, 0.5])}
    for number, (yes, no) in enumerate(likelihoods):
        tables[f"s{number}"] = dl.ProbabilityTable(YES_NO, [[yes, 1 - yes], [no, 1 - no]], "fault")
    return dl.Model(tables), dict.fromkeys(list(tables)[1:], "yes")


def test_nothing_underflows(either_engine):
    model, seen = alarms(*[(2e-100, 1e-100)] * 4)
    assert dl.posterior(model, "fault", seen)["yes"] == pytest.approx(16 / 17)
    assert dl.log_probability(model, seen) / math.log(10) == pytest.approx(-399.0705810742857)
    assert "8.5e-400" in str(dl.query(model, "P(fault)", seen))
    # Odds of 1e-900 come back to 3, which rescaling each table cannot follow.
    model, seen = alarms(*[(1e-100, 1)] * 9, *[(1, 1e-100)] * 9, (0.3, 0.1))
    assert dl.marginals(model, seen)["fault"]["yes"] == pytest.approx(0.75)
    assert (dl.sample(model, 4_000, 0, seen)["fault"] == "yes").mean() == pytest.approx(0.75, 0.05)


def grid_model(side):
    tables = {}
    for i, j in np.ndindex(side, side):
        parents = [f"{a},{b}" for a, b in ((i - 1, j), (i, j - 1)) if min(a, b) >= 0]
        rows = [[0.2, 0.8], [0.5, 0.5], [0.5, 0.5], [0.8, 0.2]][:: 4 - len(parents) ** 2 or 1]
        tables[f"{i},{j}"] = dl.ProbabilityTable([0, 1], rows if parents else [0.5, 0.5], parents)
    return dl.Model(tables)


def test_a_query_too_large_is_refused_with_its_size_and_can_be_estimated(compiled):
    model = grid_model(34)
    with pytest.raises(dl.LimitError, match=r"would take .*\d.*--samples"):
        dl.posterior(model, "33,33")
    with pytest.raises(dl.LimitError):
        dl.marginals(model)
    estimate = dl.probability(model, {"33,33": 1}, samples=20_000, seed=0)
    assert abs(estimate - 0.5) < 4 * estimate.standard_error < 0.02
    assert dl.probability(model, {"3,3": 1}) == pytest.approx(0.5)


def test_estimates_are_as_far_off_as_their_errors_say(compiled):
    model, given = dl.parse_model(FLOOD), {"flood": "yes"}
    exact = dl.probability(model, {"wind": "high"}, given)
    found = [dl.posterior(model, "wind", given, samples=2_000, seed=s)["high"] for s in range(150)]
    distances = np.array([(each - exact) / each.standard_error for each in found])
    assert abs(distances.mean()) < 0.3
    assert 0.8 < distances.std() < 1.2


def test_risks_crude_within_strata_and_under_intervention():
    found = dl.compare_risks(dl.parse_model(MODELS["M9"]), "V", "I")
    assert found.crude.ratio == Fraction(8, 13)
    assert [(row.stratum, row.ratio) for row in found.strata] == [
        ({"O": 0}, Fraction(2, 5)),
        ({"O": 1}, Fraction(2, 5)),
    ]
    assert found.intervention.ratio == Fraction(2, 5)
    assert "crude comparison is not the effect" in str(found)
    simulated = dl.compare_risks(dl.parse_model(MODELS["M9"]), "V", "I", samples=50_000, seed=0)
    assert abs(simulated.crude.ratio - 8 / 13) < 4 * simulated.crude.ratio.standard_error < 0.07
    flood = dl.parse_model(FLOOD)
    assert "--exposed" in error_from(dl.compare_risks, flood, "wind", "flood")
    assert dl.compare_risks(flood, "wind", "flood", exposed="high").crude.exposed == pytest.approx(
        0.54
    )


@pytest.mark.parametrize(("name", "text", "results"), [a for a in TEXTBOOK_ANSWERS if a[0] != "M7"])
def test_the_steps_come_to_the_answer(name, text, results):
    steps = dl.query(dl.parse_model(MODELS[name]), text, steps=True).steps
    for quotient, result in zip(steps.quotients, results.split(), strict=True):
        above = sum(times * math.prod(steps.terms[k - 1].factors) for k, times in quotient.above)
        assert above / sum(steps.terms[k - 1].product for k in quotient.below) == Fraction(result)


def test_queries_as_people_type_them():
    states = ["<5", "5-12", ">=12", "n/a (none)"]
    model = dl.Model({"blood oxygen": dl.ProbabilityTable(states, [0.1, 0.2, 0.3, 0.4])})
    for text, chance in {
        "P(blood oxygen=<5)": 0.1,
        " pr[ blood oxygen == 5-12 ] ": 0.2,
        'P("blood oxygen"=>=12)': 0.3,
        "P(blood oxygen='n/a (none)')": 0.4,
        "P(blood oxygen != <5)": 0.9,
        "P(blood oxygen in {<5, 5-12})": 0.3,
    }.items():
        assert dl.query(model, text).value == pytest.approx(chance)
    dice = dl.parse_model("a <- DiscreteUniform(1, 6); b <- DiscreteUniform(1, 6); s <- a + b")
    assert dl.query(dice, "P(s > 3, s <= 7 | a < 3)").value == Fraction(2, 3)
    assert dl.query(dice, "P(a=1 | s)").rows[0].result == 1
    assert dl.query(dice, "P(s=2 | a=1, b, do(a=1))").rows[1].result == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("P(flod=yes)", 'Did you mean "flood"'),
        ("P(flood=maybe)", 'no state "maybe"'),
        ("P(flood=yes", "closing"),
        ("flood", "Queries look like"),
        ("E[flood]", "labels, and not numbers"),
        ("E[flood=yes]", "without a value"),
        ("P(flood=yes, flood=no)", "twice"),
        ("P(flood | do(wind != low))", "do sets one value"),
        ("P(flood | wind=low, do(wind=high))", "probability zero"),
    ],
)
def test_bad_queries(text, message):
    assert message in error_from(dl.query, dl.parse_model(FLOOD), text)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"yes": [0.5, 0.5]}, "no row for a=no"),
        ({"yes": [0.5, 0.5], "maybe": [1, 0]}, "'maybe'"),
        ([[0.5, 0.5], [0.5, 0.49]], "sum to 0.99 for a=no"),
        ([[1.5, -0.5], [0.5, 0.5]], "-0.5 for a=yes"),
        ([[math.nan, 1], [0.5, 0.5]], "nan"),
        ([0.5, 0.5], "needs 2 rows of 2"),
    ],
)
def test_bad_tables(rows, message):
    tables = {"a": dl.ProbabilityTable(YES_NO, [1, 0]), "b": dl.ProbabilityTable(YES_NO, rows, "a")}
    assert message in error_from(dl.Model, tables)


def test_a_model_keeps_its_own_tables_and_survives_pickling():
    rows = np.array([0.33, 0.33, 0.33])
    model = dl.Model({"a": dl.ProbabilityTable(["x", "y", "z"], rows)})
    rows[:] = 0
    assert dl.probability(model, {"a": "y"}) == pytest.approx(1 / 3)
    for each in (model, dl.parse_model(MODELS["M7"]), dl.parse_model(MODELS["M9"])):
        assert pickle.loads(pickle.dumps(each)) == each
