import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import daglens as dl

CONFOUNDED = dl.parse_graph("z -> x -> y <- z; x [exposure]; y [outcome]")


def confounders(*names):
    edges = [("x", "y"), *((name, end) for name in names for end in "xy")]
    return dl.Graph(edges, exposure="x", outcome="y")


def curved(n=3_000, seed=0):
    """The effect is 1, and least squares is far out."""
    random = np.random.default_rng(seed)
    z, w = random.normal(size=(2, n))
    kind = random.choice(list("abc"), n)
    x = random.binomial(1, expit(np.abs(z) - 0.8 + 0.8 * (w > 0.5) + 0.5 * (kind == "b")))
    y = x + z**2 + 2 * (w > 0.5) + z * (kind == "b") + random.normal(size=n)
    return pd.DataFrame({"z": z, "w": w, "kind": kind, "x": x, "y": y})


CURVED = confounders("z", "w", "kind")


def assert_near(found, truth, most_error):
    assert found.standard_error < most_error
    assert abs(found.value - truth) < 3 * found.standard_error


def test_curves_steps_and_products_need_no_tuning():
    found = dl.estimate(CURVED, curved())
    assert_near(found, 1, 0.05)
    assert (found.method, found.adjusted_for, found.notices) == (
        "adjustment",
        {"z", "w", "kind"},
        (),
    )
    assert found.value == pytest.approx(found.means["1"].value - found.means["0"].value)
    assert found.ratio is None
    assert max(each.after for each in found.balance) < 0.1 < found.balance[0].before


def test_the_interval_is_for_the_average_of_an_effect_that_varies():
    def study(seed):
        random = np.random.default_rng(seed)
        need = random.normal(size=1_000)
        coach = random.binomial(1, expit(0.5 * need))
        grade = need + coach * (1 + 2 * need) + random.normal(size=1_000)
        return dl.estimate(CONFOUNDED, {"z": need, "x": coach, "y": grade})

    found = list(map(study, range(1, 101)))
    assert (found[0].value, found[0].standard_error) == pytest.approx((0.899, 0.090), abs=0.01)
    assert sum(each.interval[0] < 1 < each.interval[1] for each in found) >= 90


def test_counts_are_people():
    graph = dl.parse_graph("device -> page -> bought; device -> bought")
    table = pd.DataFrame(
        {
            "device": ["desktop"] * 4 + ["tablet"] * 4,
            "page": ["old", "old", "new", "new"] * 2,
            "bought": [1, 0] * 4,
            "n": [1_000, 9_000, 1_200, 8_800, 30, 70, 20, 80],
        }
    )
    found = dl.estimate(graph, table, "page", "bought", counts="n", reference="old")
    assert (found.value, found.ratio.value) == pytest.approx((190 / 10_100, 1_220 / 1_030))
    rows = dl.estimate(
        graph,
        table.loc[table.index.repeat(table.n)].drop(columns="n"),
        "page",
        "bought",
        reference="old",
    )
    assert (rows.value, rows.interval) == (found.value, found.interval)
    vast = dl.estimate(
        graph, table.assign(n=table.n * 10_000), "page", "bought", counts="n", reference="old"
    )
    assert (vast.value, vast.standard_error * 100) == pytest.approx(
        (found.value, found.standard_error), rel=1e-3
    )
    assert found.sensitivity.e_value == pytest.approx(
        1.18447 + math.sqrt(1.18447 * 0.18447), abs=1e-4
    )


def test_a_stratum_that_is_never_treated_is_left_out_and_named():
    random, n = np.random.default_rng(1), 6_000
    stage = random.choice(3, n, p=[0.4, 0.4, 0.2])
    surgery = random.binomial(1, np.array([0.3, 0.6, 0.0])[stage])
    score = 10 - 2 * stage + np.array([1.0, 2.0, -6.0])[stage] * surgery + random.normal(size=n)
    data = {"z": stage, "x": surgery, "y": score}
    found = dl.estimate(CONFOUNDED, data)
    assert found.value == pytest.approx(1.474, abs=1e-3)
    assert "cannot give the average over all" in found.notices[0]
    assert "1,216 rows with z = 2" in found.notices[0]
    assert found.overlap.left_out_rows == tuple(np.flatnonzero(stage == 2))
    assert "is extrapolated" in dl.estimate(CONFOUNDED, data, extrapolate=True).notices[0]
    exposed = dl.estimate(CONFOUNDED, data, among="exposed")
    assert (exposed.value, exposed.notices) == (pytest.approx(1.634, abs=1e-3), ())


@pytest.mark.parametrize("kind", ["above an age", "in a corner"])
def test_a_range_that_is_never_treated_is_left_out(kind):
    random, n = np.random.default_rng(2), 6_000
    z, w = random.normal(size=(2, n))
    never = z > 1 if kind == "above an age" else (z > 0.3) & (w > 0.3)
    x = random.binomial(1, 0.5 * ~never)
    found = dl.estimate(
        confounders("z", "w"),
        {"z": z, "w": w, "x": x, "y": z + x * np.where(never, -9, 1) + random.normal(size=n)},
    )
    assert_near(found, 1, 0.05)
    assert found.overlap.left_out == pytest.approx(never.sum(), rel=0.15)


def test_without_any_overlap_there_is_no_number():
    z = np.linspace(-1, 1, 500)
    with pytest.raises(dl.DataError, match="like rows never differ"):
        dl.estimate(CONFOUNDED, {"z": z, "x": z > 0, "y": np.sin(99 * z)})


def test_order_units_and_threads_change_nothing(monkeypatch):
    table = curved(9_000).assign(site=np.arange(9_000) % 45)
    found = dl.estimate(CURVED, table, cluster="site")
    monkeypatch.setenv("DAGLENS_THREADS", "1")
    again = dl.estimate(CURVED, table.sample(frac=1, random_state=1).iloc[:, ::-1], cluster="site")
    assert (again.value, again.interval) == (found.value, found.interval)
    scaled = dl.estimate(
        CURVED, table.assign(y=1e6 * table.y + 5e9, z=table.z * 1e-9), cluster="site"
    )
    assert scaled.value == pytest.approx(1e6 * found.value, rel=1e-4)


def test_each_combination_of_two_categories_may_have_its_own_mean():
    random, n = np.random.default_rng(3), 4_000
    codes = random.integers(0, 12, (2, n))
    hidden = random.normal(size=(12, 12))[tuple(codes)]
    x = random.binomial(1, expit(0.5 * hidden))
    data = {
        "a": [f"a{k}" for k in codes[0]],
        "b": [f"b{k}" for k in codes[1]],
        "z": random.normal(size=n),
    }
    data |= {"x": x, "y": x + hidden + random.normal(size=n)}
    assert_near(dl.estimate(confounders("a", "b", "z"), data), 1, 0.05)


def test_trees_take_up_what_the_terms_miss_and_a_seed_hardly_matters():
    random, n = np.random.default_rng(3), 10_000
    a, b = random.integers(0, 18, (2, n))
    hidden = np.outer(*random.choice([-1, 1], (2, 18), p=[0.35, 0.65]))[a, b]
    x = random.binomial(1, expit(0.5 * hidden))
    data = {"a": [f"a{k}" for k in a], "b": [f"b{k}" for k in b], "z": random.normal(size=n)}
    data |= {"x": x, "y": x + hidden + random.normal(size=n)}
    first, second = (dl.estimate(confounders(*"abz"), data, seed=seed) for seed in (0, 1))
    assert_near(first, 1, 0.03)
    assert 0 < abs(first.value - second.value) < first.standard_error / 5


def test_a_yes_or_no_outcome_counts_yes_and_has_a_ratio():
    random, n = np.random.default_rng(4), 20_000
    z = random.normal(size=n)
    x = random.binomial(1, expit(z))
    y = random.binomial(1, expit(z - 2 + x))
    found = dl.estimate(
        CONFOUNDED,
        {
            "z": z,
            "x": np.where(x, "yes", "no"),
            "y": pd.Categorical(np.where(y, "yes", "no"), ["yes", "no"]),
        },
    )
    risks = expit(z - 2).mean(), expit(z - 1).mean()
    assert_near(found, risks[1] - risks[0], 0.01)
    assert found.ratio.interval[0] < risks[1] / risks[0] < found.ratio.interval[1]
    assert "chance of y = yes" in str(found)


def test_several_levels_are_each_compared_with_the_first():
    random, n = np.random.default_rng(5), 5_000
    z = random.normal(size=n)
    arm = np.argmax(np.outer([0, 0.6, -0.6], z) + random.gumbel(size=(3, n)), axis=0)
    data = {
        "z": z,
        "x": np.array(["a", "b", "c"])[arm],
        "y": np.array([0, 3, 1])[arm] + z**2 + random.normal(size=n),
    }
    found = dl.estimate(CONFOUNDED, data)
    assert [each.difference.value for each in found.contrasts] == pytest.approx([3, 1], abs=0.12)
    assert dl.estimate(CONFOUNDED, data, reference="b").value == pytest.approx(-2, abs=0.12)
    assert_near(
        dl.estimate(CONFOUNDED, data | {"x": 10 * arm, "y": 2 * arm + z + random.normal(size=n)}),
        0.2,
        0.01,
    )


def test_a_dose_given_at_random_has_its_curve():
    for seed in range(12):
        z, size, noise = np.random.default_rng(seed).normal(size=(3, 500))
        found = dl.estimate(CONFOUNDED, {"z": z, "x": np.exp(size), "y": z + np.exp(size) + noise})
        assert max(abs(mean.value - dose) for dose, mean in found.curve.items()) < 1


def test_a_duration_that_the_exposure_causes_is_no_time_order():
    z, x, stay, noise = np.random.default_rng(0).normal(size=(4, 20_000))
    x = (x + z > 0) * 1
    rows = {"z": z, "x": x, "y": x + stay + z + noise, "stay": pd.to_timedelta(x + stay + 9, "D")}
    found = dl.estimate(dl.parse_graph("x <- z -> y; x -> stay -> y"), pd.DataFrame(rows), "x", "y")
    assert_near(found, 1, 0.04)


def test_a_number_gets_its_average_slope_and_a_curve():
    random, n = np.random.default_rng(6), 5_000
    z = random.normal(size=n)
    x = 1 + np.abs(z) + random.normal(size=n)
    found = dl.estimate(
        CONFOUNDED, {"z": z, "x": x, "y": 0.5 * x**2 + z**2 + random.normal(size=n)}
    )
    assert_near(found, x.mean(), 0.04)
    assert len(found.curve) == 15
    assert all(
        abs(mean.value - 0.5 * dose**2 - 1) < 3.5 * mean.standard_error < 0.4
        for dose, mean in found.curve.items()
    )


def test_by_a_covariate():
    table = curved(6_000)
    table["y"] += table.x * (table.kind == "c")
    found = dl.estimate(CURVED, table, by="kind")
    assert [each.effect.value for each in found.subgroups] == pytest.approx([1, 1, 2], abs=0.15)
    assert found.subgroups_p_value < 1e-6
    thirds = dl.estimate(CURVED, curved(6_000), by="z")
    assert ([each.rows for each in thirds.subgroups], thirds.subgroups_p_value > 0.01) == (
        [2_000] * 3,
        True,
    )


def test_a_direct_effect_holds_the_mediator():
    random, n = np.random.default_rng(7), 4_000
    x = random.binomial(1, 0.5, n)
    m = x + random.normal(size=n)
    graph, data = (
        dl.parse_graph("x -> m -> y <- x"),
        {"x": x, "m": m, "y": x + 2 * m + random.normal(size=n)},
    )
    assert_near(dl.estimate(graph, data, "x", "y", effect="direct"), 1, 0.05)
    assert_near(dl.estimate(graph, {"x": x, "y": data["y"]}, "x", "y"), 3, 0.1)
    with pytest.raises(dl.DaglensError, match="m lies on the causal path"):
        dl.estimate(graph, data, "x", "y", given="m")
    with pytest.raises(dl.DaglensError, match="can change"):
        dl.estimate(graph, data, "x", "y", by="m")


def test_a_class_is_adjusted_in():
    found = dl.estimate(
        dl.parse_graph("pdag { z -- kind; z -> x <- w; x -> y <- z; w -> y }"), curved(), "x", "y"
    )
    assert found.adjusted_for == {"z", "w"}
    assert "diagram" in found.robustness.sentence
    with pytest.raises(dl.NotIdentifiedError, match="x -- y"):
        dl.estimate(dl.parse_graph("pdag { x -- y }"), curved(), "x", "y")


class Straight:
    def fit(self, x, y):
        self.coefficients = np.linalg.lstsq(np.c_[x, np.ones(len(x))], y)[0]

    def predict(self, x):
        return np.c_[x, np.ones(len(x))] @ self.coefficients


def test_a_users_learner_is_used():
    found = dl.estimate(CURVED, table := curved(), learner=Straight())
    assert found.learner == "Straight"
    assert found.value > 1.5  # lines cannot follow this confounding
    with pytest.raises(dl.DaglensError, match="sample_weight"):
        dl.estimate(CURVED, table.assign(v=table.w.abs()), learner=Straight(), weights="v")


def test_the_robustness_value_is_that_of_least_squares_where_all_is_linear():
    random, n = np.random.default_rng(8), 20_000
    z = random.normal(size=n)
    x = z + random.normal(size=n)
    found = dl.estimate(
        CONFOUNDED, {"z": z, "x": x, "y": 0.5 * x + z + random.normal(size=n)}
    ).sensitivity
    assert found.robustness_value == pytest.approx(
        (math.sqrt(0.5**4 + 4 * 0.5**2) - 0.5**2) / 2, abs=0.01
    )
    (z,) = found.benchmarks
    assert (z.of_exposure, z.of_outcome) == pytest.approx((1 / 2, 1 / 3), abs=0.015)


def test_a_repair_that_matters_is_told_from_one_that_does_not():
    random, n = np.random.default_rng(9), 4_000
    z, w, v = random.normal(size=(3, n))
    x = random.binomial(1, expit(z + w))
    data = {"z": z, "w": w, "v": v + z, "x": x, "y": x + z + random.normal(size=n)}
    graph = dl.parse_graph("z -> x -> y <- z; w -> x; v")
    harmless = dl.estimate(graph, data, "x", "y").robustness
    assert "fail; no repair" in harmless.sentence
    assert not any(each.differs for each in harmless.repairs)
    wrong = dl.estimate(graph.subgraph(list("zwxy")), data | {"y": data["y"] + w}, "x", "y")
    assert "a repair moves the estimate from" in wrong.robustness.sentence
    mended = next(each for each in wrong.robustness.repairs if "w" in each.adjusted_for)
    assert mended.differs
    assert mended.estimate.interval[0] < 1 < mended.estimate.interval[1] < wrong.interval[0]


def test_the_result_is_text_json_a_page_and_a_pickle(tmp_path):
    name = "<b>y</b>"
    found = dl.estimate(
        dl.Graph([(a, name if b == "y" else b) for a, b in CURVED.edges]),
        curved().rename(columns={"y": name}),
        "x",
        name,
        by="kind",
    )
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["interval"] == list(
        found.interval
    )
    page = found.to_html()
    assert name not in page
    assert all(
        part in page
        for part in (
            "Overlap and balance",
            "Methods, for a paper",
            "<title>Balance",
            "Check of a causal diagram",
        )
    )
    assert found.to_frame()["value"][0] == found.value
    again = pickle.loads(pickle.dumps(found))
    assert (str(again), str(again.robustness)) == (str(found), str(found.robustness))
    assert len(pickle.dumps(found)) < 30_000


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"x": 1}, {}, "only one value"),
        ({"y": lambda t: t.kind}, {}, "--event"),
        ({"x": lambda t: 2 * t.z - t.w}, {}, "does not vary"),
        ({"x": lambda t: t.z + t.y}, {"among": "exposed"}, "two levels"),
        ({"y": np.nan}, {}, "no values"),
        ({}, {"reference": 7}, 'no level "7"'),
        ({}, {"learner": "forest"}, "fit and predict"),
        ({}, {"outcome": ["y", "w"]}, "one outcome"),
        ({}, {"given": ["z"]}, "leaves the path"),
    ],
)
def test_what_cannot_be_estimated_is_named(change, options, message):
    with pytest.raises(dl.DaglensError, match=message):
        dl.estimate(CURVED, curved(400).assign(**change), **options)
