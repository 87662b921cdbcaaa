import math
import pickle

import pytest

import daglens as dl

COIN = "a <- Bernoulli(1/2); "


@pytest.mark.parametrize("size", [14, 30, 40, 120, 300])
@pytest.mark.parametrize(
    ("line", "rare"),
    [
        ("x <- Bernoulli(logistic(Z))", 0),
        ("x <- Bernoulli(1 - logistic(Z))", 1),
        ("x <- Bernoulli(1 / (1 + exp(-(Z))))", 0),
        ("x <- Bernoulli(exp(Z) / (1 + exp(Z)))", 0),
        ("x <- Bernoulli(1 - exp(-(Z)))", 0),
        ("x <- Bernoulli(exp(-exp(-(Z))))", 0),
        ("x <- Bernoulli(logistic(Z) * logistic(Z + 1))", 0),
        ("x <- Bernoulli(logistic(Z)^3)", 0),
        ("x <- Bernoulli(min(1, logistic(Z)))", 0),
        ("x <- Bernoulli(logistic(Z + sin(1)))", 0),
        ("x <- Binomial(3, logistic(Z))", 2),
        ("x <- Categorical(1 - logistic(Z), logistic(Z))", 0),
        ("p <- logistic(Z); x <- Bernoulli(p)", 0),
    ],
)
def test_a_chance_near_one_keeps_its_complement(line, rare, size):
    model = dl.parse_model(COIN + line.replace("Z", f"{size} + a"))
    # The rare value is e times rarer where a is 1.
    assert dl.probability(model, {"a": 1}, {"x": rare}) == pytest.approx(1 / (1 + math.e), rel=1e-5)


def test_the_complement_itself_is_right_everywhere():
    model = dl.parse_model(
        COIN + "p <- logistic(40 + a); x <- Bernoulli(p); k <- Bernoulli(logistic(50))"
    )
    copy = pickle.loads(pickle.dumps(model))
    assert dl.log_probability(copy, {"k": 0}) == pytest.approx(-50)
    logs = [math.log(row.result) for row in dl.query(model, "P(x=0 | p)").rows]
    assert logs == pytest.approx([-40, -41])
    assert dl.probability(model, {"a": 1}, {"p": 1}) == pytest.approx(0.5)
    assert dl.sample(model, 20_000, 1, {"x": 0})["a"].mean() == pytest.approx(0.269, abs=0.015)
    assert not dl.independent(model, "a", "x")


@pytest.mark.parametrize(
    "one",
    [
        "sqrt(2) * sqrt(2) / 2",
        "sqrt(8) / (2*sqrt(2))",
        "exp(log(3)) / 3",
        "sin(1)^2 + cos(1)^2",
        "logistic(3) + logistic(-3)",
    ],
)
def test_rounding_is_no_complement(one):
    model = dl.parse_model(f"x <- Bernoulli({one}); y <- Bernoulli(1 - ({one}))")
    assert dl.probability(model, {"x": 0}) == dl.probability(model, {"y": 1}) == 0
