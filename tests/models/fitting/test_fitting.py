import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import optimize, special, stats

import daglens as dl

import oracles
from cases import BERKELEY, error_from, random_network

MIXED = """
g <- Categorical(0.2, 0.3, 0.5); x <- Normal(1000 + g, 2)
a <- Binomial(2, logistic((x - 1001)/2)); y <- 3*(a == 1) - x/2 + Normal(0, 0.5)
"""


def test_sample_then_fit_recovers_the_tables(compiled):
    for seed in range(5):
        model = random_network(seed, zeros=0)
        fitted = dl.fit(model.graph, dl.sample(model, 300_000, seed))
        refitted = dl.fit(model.graph, dl.sample(fitted, 300_000, seed + 9))
        for each in (fitted, refitted):
            for row, chance in oracles.joint_of_tables(model)[::17]:
                assert dl.probability(each, row) == pytest.approx(chance, abs=0.02 * chance**0.5)


def test_likelihood_parameters_and_bic(either_engine):
    frame = pd.read_csv(BERKELEY)
    model = dl.fit(dl.parse_graph("Gender -> Dept -> Admit"), BERKELEY, counts="Freq")
    cells = frame.drop(columns="Freq").to_dict("records")
    expected = sum(
        n * dl.log_probability(model, cell) for cell, n in zip(cells, frame.Freq, strict=True)
    )
    assert model.fit.log_likelihood == pytest.approx(expected)
    assert model.fit.parameters == 1 + 2 * 5 + 6
    assert model.fit.bic == pytest.approx(17 * math.log(4_526) - 2 * expected)
    full = dl.fit(dl.parse_graph("Gender -> Dept -> Admit; Gender -> Admit"), frame, "Freq")
    assert 2 * (full.fit.log_likelihood - expected) == pytest.approx(21.736, abs=1e-3)


def test_priors_holes_and_unseen_combinations(either_engine):
    data = {"a": [0, 0, 0, 1, None], "b": [True, True, False, False, True], "c": list("xxyyy")}
    graph = dl.parse_graph("a -> c <- b")
    model = dl.fit(graph, data)
    assert dl.posterior(model, "a") == {0: 0.75, 1: 0.25}
    assert dl.posterior(model, "b") == {False: 0.4, True: 0.6}
    assert model.unseen == {"c": [{"a": 1, "b": True}]}
    assert 0.3 < dl.probability(model, {"c": "x"}, {"a": "1", "b": "true"}) < 0.8
    assert "such as a=1, b=True" in str(model)
    assert "left out for a (4)" in str(model)
    assert dl.probability(dl.fit(graph, data, prior=1), {"c": "x"}, {"a": 0, "b": True}) == 0.75


def test_regressions_agree_with_general_purpose_solvers():
    truth = dl.parse_model(MIXED)
    rows = dl.sample(truth, 3_000, 0)
    model = dl.fit(truth.graph, rows)
    a, x, y = (rows[name].to_numpy() for name in "axy")
    design = np.column_stack([np.ones(3_000), a == 1, a == 2, x])
    slopes, (squares,), *_ = np.linalg.lstsq(design, y)
    assert model.mechanisms["y"].coefficients[0] == pytest.approx(slopes)
    fits = {variable.name: variable for variable in model.fit.variables}
    sd = math.sqrt(squares / 3_000)
    assert fits["y"].log_likelihood == pytest.approx(
        stats.norm.logpdf(y, design @ slopes, sd).sum()
    )

    def loss(k):
        logits = np.stack([0 * x, k[0] + k[1] * (x - 1001), k[2] + k[3] * (x - 1001)])
        return -special.log_softmax(logits, axis=0)[a, np.arange(3_000)].sum()

    best = optimize.minimize(loss, np.zeros(4))
    assert fits["a"].log_likelihood == pytest.approx(-best.fun)
    assert [row[1] for row in model.mechanisms["a"].coefficients] == pytest.approx(
        best.x[1::2], 1e-4
    )
    assert [fits[name].parameters for name in "gxay"] == [2, 4, 4, 5]
    effect = dl.expectation(model, "y", do={"a": 1}) - dl.expectation(model, "y", do={"a": 0})
    assert effect == pytest.approx(slopes[1])
    again = dl.fit(truth.graph, dl.sample(model, 100_000, 1))
    assert again.mechanisms["a"].coefficients[1][1] == pytest.approx(best.x[3], rel=0.05)


def test_counts_are_repeated_rows():
    truth = dl.parse_model(MIXED)
    rows = dl.sample(truth, 200, 0).with_columns(n=pl.int_range(200) % 3)
    repeated = rows[np.repeat(np.arange(200), rows["n"])]
    one, other = dl.fit(truth.graph, rows, counts="n"), dl.fit(truth.graph, repeated)
    assert one.fit.bic == pytest.approx(other.fit.bic)
    np.testing.assert_allclose(one.mechanisms["a"].coefficients, other.mechanisms["a"].coefficients)


def test_separation_and_collinearity_are_reported():
    x = np.linspace(-1, 1, 40)
    data = {"x": x, "twice": 2 * x, "a": x > 0, "y": x + np.sin(40 * x)}
    model = dl.fit(dl.parse_graph("x -> a; x -> y <- twice"), data)
    assert "no finite estimate" in " ".join(str(model).split())
    assert "collinear" in str(model)
    assert dl.probability(model, {"a": True}, {"x": 0.5}) == pytest.approx(1)
    assert "exact linear function" in error_from(dl.fit, dl.parse_graph("x -> twice"), data)


def test_a_level_without_complete_rows_is_named():
    for level in "ac":
        data = {
            "x": list("abc") * 20,
            "y": [None if x == level else k / 7 for k, x in enumerate("abc" * 20)],
        }
        assert f"No row that has y has x={level}" in str(dl.fit(dl.parse_graph("x -> y"), data))


def test_a_fitted_model_loads_back_unchanged(tmp_path):
    truth = dl.parse_model(MIXED)
    graph = truth.graph.replace(exposure="a", positions={"a": (1.5, 2)})
    model = dl.fit(graph, dl.sample(truth, 500, 0), prior=0.5)
    dl.write_model(model, tmp_path / "model.json")
    loaded = dl.read_model(tmp_path / "model.json")
    assert loaded == model
    assert loaded.graph.positions == graph.positions
    assert dl.sample(loaded, 50, 1).equals(dl.sample(model, 50, 1))
    assert "Save the model as .json" in error_from(dl.write_model, model, tmp_path / "model.bif")


def test_hidden_causes_are_not_ignored():
    data = {"a": [0, 1], "b": [0, 1]}
    assert "a <-> b" in error_from(dl.fit, dl.parse_graph("a <-> b"), data)
    assert '"u" is latent' in error_from(dl.fit, dl.parse_graph("u [latent]; a <- u -> b"), data)
