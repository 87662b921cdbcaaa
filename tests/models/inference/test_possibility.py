import random

import numpy as np
import pytest

import daglens as dl
from daglens.models.inference import possibility


def model_with(line):
    return dl.parse_model(f"x <- Normal(0, 1); u <- Uniform(1, 2); {line}; y <- z + Normal(0, 1)")


@pytest.mark.parametrize(
    ("line", "possible", "impossible"),
    [
        ("z <- x^2", 25, -1),
        ("z <- exp(x) + 2", 1000, 1),
        ("z <- logistic(x)", 0.5, 2),
        ("z <- u * Uniform(1, 3)", 5, 7),
        ("z <- Poisson(exp(x))", 40, 1.5),
        ("z <- abs(x) + Exponential(1)", 3, -2),
        ("z <- u > 3", 0, 1),
        ("z <- floor(3*u)", 4, 2),
        ("z <- sin(x)", 0.5, -1.5),
    ],
)
def test_a_value_that_cannot_occur_is_refused_whatever_its_past(line, possible, impossible, caplog):
    model = model_with(line)
    assert dl.expectation(model, "y", {"z": possible}) == possible
    assert not caplog.records
    for ask in (
        lambda given: dl.expectation(model, "y", given),
        lambda given: dl.expectation(model, "y", given, samples=100),
    ):
        with pytest.raises(dl.ImpossibleEvidenceError, match=r"P\(z="):
            ask({"z": impossible})


def test_a_formula_needs_possible_evidence_too():
    model = dl.parse_model("z <- Uniform(0, 1); x <- Normal(0, 1); y <- x + z + Normal(0, 1)")
    with pytest.raises(dl.ImpossibleEvidenceError):
        dl.query(model, "E[y | x, z=5]")


@pytest.mark.parametrize(
    ("line", "given"),
    [("z <- x^2 - x*x", {"z": 1}), ("w <- x > 1; z <- x < 0", {"z": 1, "w": 1})],
)
def test_what_bounds_cannot_settle_is_said(line, given, caplog):
    possibility._warn.cache_clear()
    dl.expectation(model_with(line), "y", given)
    assert "not known whether z=1" in caplog.text


def test_no_value_that_occurs_is_refused():
    chance = random.Random(1)
    forms = [f"{{0}} {sign} {{1}}" for sign in ("+", "-", "*", ">", "<=", "if x > 0 else")]
    forms += [f"{name}({{0}})" for name in ("abs", "logistic", "floor", "cos")]
    forms += ["{0}^2", "{0}^3", "{0} / u", "{0} % 2", "min({0}, {1})", "Bernoulli(logistic({0}))"]

    def expression(depth):
        if not depth:
            return chance.choice(["x", "u", "-2", "1/2", "Poisson(2)", "Uniform(-1, 3)"])
        return chance.choice(forms).format(*(f"({expression(depth - 1)})" for _ in range(2)))

    for _ in range(150):
        model = model_with(f"w <- {expression(2)}; z <- w * abs(x)")
        for w, z in dl.sample(model, 4, 1).select("w", "z").rows():
            assert not possibility._ruled_out(model, {"w": w, "z": z}), model.text


def test_no_promise_of_the_bounds_is_broken_by_an_exact_answer():
    chance, promised = random.Random(2), 0
    draws = ["Bernoulli(1/2)", "Bernoulli(a/4)", "Binomial(2, a/3)", "Uniform(0, 2)", "a", "2"]
    for _ in range(300):
        first, second = chance.choices(draws, k=2)
        line = chance.choice(["{} + {}", "{} - {}", "2*{} * {}", "{} > {}", "{}"])
        model = model_with(f"a <- DiscreteUniform(0, 3); z <- {line.format(first, second)}")
        for value in range(-2, 6) if "z" in model.finite else ():
            if possibility._promised(model, {"z": value}, {"z": value}):
                assert dl.probability(model, {"z": value}) > 0, model.text
                promised += 1
    assert promised > 10


@pytest.mark.parametrize(("name", "possible", "impossible"), [("cost", 2, -1), ("visits", 3, -2)])
def test_a_value_outside_a_fitted_range_is_impossible(name, possible, impossible):
    random = np.random.default_rng(0)
    cost = random.lognormal(size=2_000)
    visits = random.poisson(3 * np.exp(np.minimum(cost, 3) / 2))
    data = {"cost": cost, "visits": visits, "y": visits + cost + random.normal(size=2_000)}
    model = dl.fit(dl.parse_graph("cost -> visits -> y <- cost"), data)
    given = {"cost": 2, "visits": 3}
    assert dl.expectation(model, "y", given | {name: possible}) == pytest.approx(5, abs=0.3)
    with pytest.raises(dl.ImpossibleEvidenceError):
        dl.expectation(model, "y", given | {name: impossible})
