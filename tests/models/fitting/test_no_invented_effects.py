import json

import numpy as np
import pytest
from scipy.special import expit

import daglens as dl
from daglens.models import noise

from cases import error_from


def risk(model, drug, **options):
    return float(dl.sample(model, 200_000, 0, do={"drug": drug}, **options)["death"].mean())


@pytest.mark.parametrize("effect", [0, 0.8])
def test_a_sparse_table_gives_the_true_risk_ratio(effect, compiled):
    sizes, ratios = dict(zip("abcde", (2, 3, 4, 5, 6), strict=True)), []
    graph = dl.Graph([("drug", "death"), *((z, end) for z in sizes for end in ("drug", "death"))])
    for seed in range(10):
        random = np.random.default_rng(seed)
        data = {name: random.integers(size, size=2_000) for name, size in sizes.items()}
        frailty = sum(random.normal(0, 0.4, sizes[name])[codes] for name, codes in data.items())
        frailty -= frailty.mean()
        data["drug"] = (random.random(2_000) < expit(frailty - 1)) * 1
        data["death"] = (random.random(2_000) < expit(frailty - 2.5 + effect * data["drug"])) * 1
        model = dl.fit(graph, data)
        risks = [dl.probability(model, {"death": 1}, do={"drug": d}) for d in (1, 0)]
        true = expit(frailty - 2.5 + effect).mean() / expit(frailty - 2.5).mean()
        ratios.append(risks[0] / risks[1] / true)
    assert np.mean(ratios) == pytest.approx(1, abs=0.12)


def test_a_full_table_and_the_full_rows_of_any_keep_their_shares():
    data = {
        "a": [0, 0, 0, 0, 1, 1],
        "b": [0, 0, 1, 1, 0, 0],
        "y": [0, 1] * 3,
        "n": [9, 1, 4, 4, 0, 7],
    }
    table = dl.fit(dl.parse_graph("a -> y <- b"), data, counts="n").tables["y"].probabilities
    assert table.reshape(4, 2)[:3].tolist() == [[0.9, 0.1], [0.5, 0.5], [0, 1]]
    assert table[1, 1, 1] > 0.8  # both a and b raise it


def u_shaped(random, rows=5_000):
    age = random.integers(20, 81, rows)
    frailty = ((age - 50) / 17) ** 2 - 1
    drug, death = random.random((2, rows)) < expit([1.2 * frailty, frailty - 2])
    return {"age": age, "drug": drug * 1, "death": death * 1}


def test_a_curve_is_followed_and_saved(tmp_path):
    graph, data = dl.parse_graph("age -> {drug -> death}"), u_shaped(np.random.default_rng(0))
    model, straight = dl.fit(graph, data), dl.fit(graph, data, linear=True)
    assert risk(straight, 1) / risk(straight, 0) > 1.7
    assert risk(model, 1) / risk(model, 0) == pytest.approx(1, abs=0.15)
    assert dl.sample(model, 50_000, 0)["death"].mean() == pytest.approx(
        data["death"].mean(), abs=0.01
    )
    ages = dl.sample(model, 5_000, 0)["age"]
    assert (ages.dtype.is_integer(), ages.min(), ages.max()) == (True, 20, 80)
    exact = dl.probability(model, {"death": 1}, do={"age": 78, "drug": 0})
    assert exact == pytest.approx(expit((28 / 17) ** 2 - 3), abs=0.1)
    assert "curve in age" in str(model)
    for fitted, version in ((model, 2), (dl.fit(graph, data, linear=True), 1)):
        dl.write_model(fitted, tmp_path / "model.json")
        assert json.loads((tmp_path / "model.json").read_text())["version"] == version
        assert dl.read_model(tmp_path / "model.json") == fitted
    damaged = dl.format_model(model, "json").replace('"parent": "age"', '"parent": "drug"')
    assert "damaged" in error_from(dl.parse_model, damaged)


def test_an_effect_that_changes_with_age():
    random = np.random.default_rng(0)
    age, drug = random.normal(size=3_000), random.integers(2, size=3_000)
    data = {"age": age, "drug": drug, "y": drug * age + random.normal(size=3_000)}
    model = dl.fit(dl.parse_graph("{age drug} -> y"), data)
    assert dl.expectation(model, "y", do={"age": 2, "drug": 1}) == pytest.approx(2, abs=0.15)


def test_linear_data_keeps_a_linear_model():
    graph, curved = dl.parse_graph("a -> b -> d; a -> c -> d; a -> d"), 0
    for seed in range(40):
        model = dl.fit(graph, dl.sample(dl.random_model(graph, "linear", seed), 500, seed))
        curved += not all(each.is_linear_normal for each in model.mechanisms.values())
    assert curved <= 2


DRAWS = {
    noise.COUNT: lambda random, mean: random.poisson(mean * random.gamma(2, 0.5, len(mean))),
    noise.POSITIVE: lambda random, mean: mean * random.gamma(2, 0.5, len(mean)),
    noise.LOG_NORMAL: lambda random, mean: mean * random.lognormal(-0.5, 1, len(mean)),
    noise.NOT_NEGATIVE: lambda random, mean: random.gamma(random.poisson(mean), 1.0),
}


@pytest.mark.parametrize("kind", DRAWS)
def test_counts_stay_counts_and_amounts_stay_positive(kind):
    random = np.random.default_rng(0)
    x = random.normal(size=8_000)
    y = DRAWS[kind](random, np.exp(0.5 + 0.6 * x))
    model = dl.fit(dl.parse_graph("x -> y"), {"x": x, "y": y})
    assert model.mechanisms["y"].noise == kind
    drawn = dl.sample(model, 50_000, 0, do={"x": 1})["y"]
    assert (drawn.min() >= 0, drawn.dtype.is_integer()) == (True, kind == noise.COUNT)
    assert drawn.mean() == pytest.approx(np.exp(1.1), rel=0.05)
    assert dl.parse_model(dl.format_model(model, "json")) == model


@pytest.mark.parametrize("kind", DRAWS)
def test_each_density_is_that_of_its_draws(kind):
    drawn = noise.draw(kind, np.full(200_000, 0.7), 0.9, np.random.default_rng(0))
    grid = np.arange(4.0) if kind == noise.COUNT else np.arange(0.0005, 3, 0.001)
    density = np.exp(noise.log_density(kind, np.full(len(grid), 0.7), 0.9, grid))
    at_zero = np.exp(noise.log_density(kind, np.array([0.7]), 0.9, 0)).item()
    total = density.sum() if kind == noise.COUNT else at_zero + density.sum() / 1_000
    assert total == pytest.approx(np.mean(drawn <= 3), abs=0.004)


def test_a_parent_with_a_thousand_levels():
    random = np.random.default_rng(0)
    site, age = random.integers(1_000, size=20_000), random.normal(size=20_000)
    level = random.normal(size=1_000)[site]
    y = level + 0.5 * age + random.normal(size=20_000)
    data = {"site": site.astype(str), "age": age, "y": y, "ill": y > 1}
    model = dl.fit(dl.parse_graph("{site age} -> {y ill}"), data, types={"site": "categorical"})
    within = [v - (np.bincount(site, v) / np.bincount(site))[site] for v in (age, y)]
    slopes = dict(
        zip(model.mechanisms["y"].terms, model.mechanisms["y"].coefficients[0][1:], strict=True)
    )
    assert slopes["age", None] == pytest.approx(within[0] @ within[1] / (within[0] @ within[0]))
    assert dl.sample(model, 50_000, 0)["ill"].mean() == pytest.approx(np.mean(y > 1), abs=0.015)


def test_an_answer_says_how_much_of_it_was_never_seen():
    data = {"old": [0, 0, 0, 0, 1, 1], "drug": [0, 0, 1, 1, 1, 1], "death": [0, 1] * 3}
    graph = dl.parse_graph("old -> {drug -> death}")
    model = dl.fit(graph, data | {"n": [30, 5, 30, 5, 20, 10]}, counts="n")
    risks = dl.compare_risks(model, "drug", "death")
    assert risks.unseen == {"death": pytest.approx(0.3)}  # the old were never untreated
    assert "never seen in the data: 30% for death" in " ".join(str(risks).split())
    asked = [
        "P(death | do(drug))",
        "P(death | do(drug=0), old=1)",
        "P(death | do(drug=1))",
        "P(old)",
    ]
    assert [dl.query(model, text).unseen for text in asked] == [risks.unseen, {"death": 1}, {}, {}]
    assert "simulation's error only" in str(dl.query(model, "P(death=1)", samples=1_000))


def test_doses_stay_doses_and_vast_amounts_can_be_drawn():
    random = np.random.default_rng(0)
    dose = random.choice([0, 0.5, 2.5], 2_000)
    cost = 1e18 * np.exp(dose + 1.5 * random.normal(size=2_000))
    drawn = dl.sample(
        dl.fit(dl.parse_graph("dose -> cost"), {"dose": dose, "cost": cost}), 20_000, 0
    )
    assert set(drawn["dose"]) == {0, 0.5, 2.5}
    assert drawn["cost"].median() == pytest.approx(np.median(cost), rel=0.2)
