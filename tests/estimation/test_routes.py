import math

import numpy as np
import pytest
from scipy.special import expit

import daglens as dl

INSTRUMENT = dl.parse_graph("z -> x -> y; x <-> y; x [exposure]; y [outcome]")


def assert_near(found, truth, most_error):
    assert found.standard_error < most_error
    assert abs(found.value - truth) < 3 * found.standard_error


def grants(strength=0.7, n=20_000, seed=1):
    random = np.random.default_rng(seed)
    u, grant = random.normal(size=n), random.normal(3, 1, n)
    study = 8 + strength * grant + u + random.normal(size=n)
    return {"z": grant, "x": study, "y": 40 + 1.5 * study + 3 * u + random.normal(size=n)}


def test_an_instrument_far_from_zero():
    found = dl.estimate(INSTRUMENT, data := grants())
    moments = np.cov(list(data.values()))
    assert found.value == pytest.approx(moments[0, 2] / moments[0, 1])
    assert (found.value, found.standard_error) == pytest.approx((1.516, 0.031), abs=5e-4)
    assert found.interval == pytest.approx((1.516 - 0.061, 1.516 + 0.061), abs=0.003)
    assert (found.method, found.among, found.through) == ("instrument", "compliers", {"z"})


def test_a_weak_instruments_interval_still_holds():
    found = [dl.estimate(INSTRUMENT, grants(0.08, 500, seed)) for seed in range(100)]
    assert sum(each.interval[0] < 1.5 < each.interval[1] for each in found) >= 91
    endless = next(each for each in found if math.isinf(each.interval[0]))
    assert "too weak" in endless.notices[0]
    assert "unbounded" in str(endless)
    assert endless.to_dict()["interval"] == [None, None]


def test_two_instruments_that_disagree_are_told_of():
    data = grants()
    other = np.random.default_rng(2).normal(size=20_000)
    graph = INSTRUMENT.replace(edges=[*INSTRUMENT.edges, ("v", "x")])
    assert_near(
        dl.estimate(
            graph, data | {"v": other, "x": data["x"] + other, "y": data["y"] + 1.5 * other}
        ),
        1.5,
        0.02,
    )
    assert "differ" in dl.estimate(graph, data | {"v": other, "x": data["x"] + other}).notices[0]


def test_the_front_door_with_two_mediators():
    random, n = np.random.default_rng(3), 10_000
    u = random.normal(size=n)
    x = random.binomial(1, expit(2 * u))
    a, b = x + random.normal(size=(2, n))
    data = {"x": x, "a": a, "b": b, "y": a + 0.5 * b**2 + 2 * u + random.normal(size=n)}
    found = dl.estimate(dl.parse_graph("x -> {a b} -> y; x <- u -> y; u [latent]"), data, "x", "y")
    assert found.method == "front door"
    assert_near(found, 1.5, 0.06)


def test_the_front_door_with_numbers():
    random, n = np.random.default_rng(4), 10_000
    u = random.normal(size=n)
    x = 5 + u + random.normal(size=n)
    m = 0.8 * x + random.normal(size=n)
    data = {"x": x, "m": m, "y": 1.5 * m + 2 * u + random.normal(size=n)}
    assert_near(dl.estimate(dl.parse_graph("x -> m -> y; x <-> y"), data, "x", "y"), 1.2, 0.03)


@pytest.mark.parametrize(
    ("text", "exposure", "method"),
    [
        ("w -> z -> x -> y; w <-> x; w <-> y", ["x"], "general formula"),
        ("x -> m -> y; x <-> y", ["x"], "front door"),
        ("a -> l -> b -> y <- a; l <-> y", ["a", "b"], "g-formula"),
        ("z -> {a b y}; a -> b -> y <- a", ["a", "b"], "adjustment"),
        ("a -> m -> y <- b; a <-> y", ["a", "b"], "general formula"),
    ],
)
def test_on_categories_each_route_gives_its_formula_and_the_bootstraps_error(
    text, exposure, method
):
    graph, random = dl.parse_graph(text), np.random.default_rng(5)
    rows = np.indices([2] * len(graph.nodes)).reshape(len(graph.nodes), -1)
    counts = random.integers(100, 900, rows.shape[1])
    formula = dl.identify(graph, exposure, "y")

    def effect(n):
        data = dict(zip(graph.nodes, rows, strict=True)) | {"n": n}
        low, high = (
            formula.evaluate(data, {"y": 1}, dict.fromkeys(exposure, level), counts="n")
            for level in (0, 1)
        )
        return high - low

    found = dl.estimate(
        graph, dict(zip(graph.nodes, rows, strict=True)) | {"n": counts}, exposure, "y", counts="n"
    )
    assert (found.method, found.value) == (method, pytest.approx(effect(counts), abs=1e-9))
    resamples = random.multinomial(counts.sum(), counts / counts.sum(), 150)
    assert found.standard_error == pytest.approx(np.std(list(map(effect, resamples))), rel=0.18)


def test_treatments_in_sequence_with_a_number_between():
    random, n = np.random.default_rng(6), 8_000
    u, a = random.normal(size=n), random.binomial(1, 0.5, n)
    state = a + u + random.normal(size=n)
    b = random.binomial(1, expit(0.7 * state))
    data = {"a": a, "l": state, "b": b, "y": a + b + 0.5 * state + u + random.normal(size=n)}
    assert_near(
        dl.estimate(dl.parse_graph("a -> l -> b -> y <- {a l}; l <-> y"), data, ["a", "b"], "y"),
        2.5,
        0.08,
    )


def test_an_effect_that_is_not_identified_gets_its_reason_and_bounds():
    data = {"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [30, 20, 10, 40]}
    with pytest.raises(
        dl.NotIdentifiedError, match=r"x <-> y.*between -0.300 and \+0.700"
    ) as raised:
        dl.estimate(dl.parse_graph("x -> y; x <-> y"), data, "x", "y", counts="n")
    assert raised.value.bounds.method == "Manski"
    with pytest.raises(dl.NotIdentifiedError) as raised:
        dl.estimate(dl.parse_graph("x -> y; x <-> y"), grants(), "x", "y")
    assert raised.value.bounds is None


def test_an_instrument_within_hundreds_of_counties():
    random, n = np.random.default_rng(7), 3_000
    county, u = random.integers(0, 300, n), random.normal(size=n)
    level = random.normal(size=300)[county]
    z = level + random.normal(size=n)
    data = {"s": [f"s{k}" for k in county], "z": z, "x": z + u, "y": 2 * (z + u) + u + 3 * level}
    assert_near(
        dl.estimate(INSTRUMENT.replace(edges=[*INSTRUMENT.edges, ("s", "z"), ("s", "y")]), data),
        2,
        0.03,
    )


def test_an_instrument_of_many_levels_or_with_no_trend():
    random, n = np.random.default_rng(8), 4_000
    judge, quarter, u = random.integers(0, 300, n), random.integers(1, 5, n), random.normal(size=n)
    x = 0.5 * random.normal(size=300)[judge] + u
    assert_near(
        dl.estimate(INSTRUMENT, {"z": [f"j{k}" for k in judge], "x": x, "y": 2 * x + u}), 2, 0.05
    )
    x = np.isin(quarter, [2, 3]) + u
    assert_near(dl.estimate(INSTRUMENT, {"z": quarter, "x": x, "y": 2 * x + u}), 2, 0.05)
    assert dl.estimate(INSTRUMENT, {"z": quarter, "x": x, "y": 2 * x}).interval == pytest.approx(
        (2, 2)
    )


def test_the_front_door_needs_its_mediator_to_vary():
    random, graph = np.random.default_rng(9), dl.parse_graph("x -> m -> y; x <-> y")
    y, taken = random.normal(size=500), random.binomial(1, 0.7, 500)
    for x in (random.binomial(1, 0.5, 500), random.normal(size=500)):
        with pytest.raises(dl.DataError, match="does not vary"):
            dl.estimate(graph, {"x": x, "m": x, "y": y}, "x", "y")
    data = {"x": x > 0, "m": (x > 0) * taken, "y": y}
    with pytest.raises(dl.DataError, match="with m = 1 has x = "):
        dl.estimate(graph, data, "x", "y")
    assert "is extrapolated" in str(dl.estimate(graph, data, "x", "y", extrapolate=True))


def test_an_exposure_that_acts_only_through_another_is_adjusted_for():
    random, n = np.random.default_rng(10), 3_000
    a = random.binomial(1, 0.5, n)
    b = random.binomial(1, 0.3 + 0.4 * a)
    data = {"a": a, "b": b, "y": 2 * b + a + random.normal(size=n)}
    assert_near(dl.estimate(dl.parse_graph("a -> b -> y; a <-> y"), data, ["a", "b"], "y"), 2, 0.05)
