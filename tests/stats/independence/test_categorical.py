import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import daglens as dl
from daglens.stats.counting import count
from daglens.stats.independence.categorical.shuffles import shuffled_tail

import oracles
from cases import BERKELEY, TRAINING, error_from


def test_training_programme(either_engine):
    within = dl.independence_test(TRAINING, "E", "P", "S", test="chi2", counts="n")
    assert (within.statistic, within.df, within.p_value, within.effect) == (0, 2, 1, 0)
    crude = dl.independence_test(TRAINING, "E", "P", test="chi2", counts="n")
    assert crude.statistic == pytest.approx(8.1399, abs=1e-4)
    assert crude.p_value == pytest.approx(0.00433, abs=1e-5)


@pytest.mark.parametrize(
    ("test", "statistic"), [("chi2", 19.938), ("g2", 21.736), ("auto", 21.736)]
)
def test_berkeley(test, statistic, either_engine):
    result = dl.independence_test(BERKELEY, "Admit", "Gender", "Dept", test, "Freq")
    assert (round(result.statistic, 3), result.df, result.n) == (statistic, 6, 4526)
    assert result.p_value == pytest.approx(stats.chi2.sf(statistic, 6), rel=0.25)
    (driver,) = result.drivers
    assert driver.stratum == (("Dept", "A"),)
    assert driver.share == pytest.approx(19.054 / 21.736, abs=1e-4)


def by_scipy(frame, given, test):
    statistic = df = 0
    complete = frame[["x", "y", *given]].dropna()
    for _, stratum in complete.groupby(given or np.zeros(len(complete))):
        table = pd.crosstab(stratum.x, stratum.y)
        found = stats.chi2_contingency(table, correction=False, lambda_={"chi2": 1, "g2": 0}[test])
        statistic, df = statistic + found.statistic, df + found.dof
    return statistic, df, len(complete)


@pytest.mark.parametrize(
    ("rows", "levels"),
    [
        (200, [2, 3]),
        (40_000, [3, 2, 2, 3]),
        (3_000, [9, 8, 7]),
        (2_000, [200, 3, 2]),
        (500, [40, 40, 30]),
    ],
)
@pytest.mark.parametrize("test", ["chi2", "g2"])
def test_every_way_of_counting_agrees_with_scipy(rows, levels, test, either_engine, monkeypatch):
    random = np.random.default_rng(rows)
    names = ["x", "y", "z1", "z2"][: len(levels)]
    frame = pd.DataFrame(
        {n: random.integers(k, size=rows) for n, k in zip(names, levels, strict=True)}
    )
    frame = frame.mask(random.random(frame.shape) < 0.03)
    expected = by_scipy(frame, names[2:], test)
    collapsed = frame.value_counts(dropna=False).reset_index()
    results = [dl.independence_test(frame, "x", "y", names[2:], test)]
    results.append(dl.independence_test(collapsed, "x", "y", names[2:], test, counts="count"))
    monkeypatch.setattr(count, "_SORTED_ROWS", 150)
    results.append(dl.independence_test(frame, "x", "y", names[2:], test))
    for result in results:
        assert (result.statistic, result.df, result.n) == pytest.approx(expected)


def test_more_strata_than_an_integer_can_number(either_engine):
    random = np.random.default_rng(0)
    group, x = random.integers(20, size=2_000), random.integers(2, size=2_000)
    patterns = random.integers(10, size=(40, 20))
    data = {f"z{at:02}": pattern[group] for at, pattern in enumerate(patterns)}
    data |= {"x": x, "y": np.where(group == 7, x, random.integers(2, size=2_000)), "group": group}
    wide = dl.independence_test(data, "x", "y", list(data)[:40])
    narrow = dl.independence_test(data, "x", "y", "group", types={"group": "categorical"})
    assert (wide.statistic, wide.df) == pytest.approx((narrow.statistic, narrow.df))
    assert [int(level) for _, level in wide.drivers[0].stratum] == patterns[:, 7].tolist()


def test_shuffled_tails_match_enumeration(either_engine):
    strata = [("aaabbbc", "uuuvvww"), ("aaaabbbb", "uuuuuvvv"), ("aabbcc", "uuvvww")] * 2
    exact = oracles.shuffled_g(strata)
    mean = sum(g * p for g, p in exact.items())
    variance = sum((g - mean) ** 2 * p for g, p in exact.items())
    margins = np.array([3, 3, 1, 3, 2, 2, 4, 4, 5, 3, 2, 2, 2, 2, 2, 2] * 2, float)
    shapes = np.array([[3, 3], [2, 2], [3, 3]] * 2, float)
    for about in (38, 48, 57):
        g = min(value for value in exact if value > about)
        tail = sum(p for value, p in exact.items() if value > g - 1e-5)
        assert shuffled_tail(
            margins, shapes, g - 1e-5, mean, variance, threshold=tail
        ) == pytest.approx(tail, rel=0.2)
    assert tail < 1e-5


def test_a_lumpy_table_is_not_a_violation(either_engine):
    # One shuffle in ten is as extreme, though any curve says far fewer.
    data = {"x": [0, 0, 0, 1, 1, 1], "y": [0, 0, 0, 1, 1, 1]}
    assert dl.independence_test(data, "x", "y", test="g2").p_value < 0.01
    result = dl.independence_test(data, "x", "y")
    assert result.p_value == pytest.approx(0.1, rel=0.2)
    assert not result.violated


@pytest.mark.parametrize(
    ("levels", "strata", "rows"), [(3, 4, 2_000), (3, 243, 1_000), (10, 1, 300)]
)
def test_level_and_effect_under_independence(levels, strata, rows, compiled):
    random = np.random.default_rng(strata)
    sizes = {"x": levels, "y": levels, "z": strata}
    tables = (
        {name: random.integers(k, size=rows) for name, k in sizes.items()} for _ in range(600)
    )
    results = [dl.independence_test(data, "x", "y", "z", types="categorical") for data in tables]
    assert 0.015 < np.mean([result.p_value < 0.05 for result in results]) < 0.075
    assert np.mean([result.effect for result in results]) < 0.02


def test_effect_is_on_the_scale_of_a_correlation():
    normal = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.4], [0.4, 1]], 50_000)
    x, y = np.digitize(normal, np.linspace(-2, 2, 9)).T
    result = dl.independence_test({"x": x, "y": y}, "x", "y")
    assert result.effect == pytest.approx(0.4, abs=0.02)
    assert result.interval[0] < result.effect < result.interval[1] < result.effect + 0.02


@pytest.mark.parametrize("test", ["auto", "chi2", "g2"])
def test_zero_degrees_of_freedom(test):
    data = {"x": list("aaaabbbb"), "y": list("uuvvuuvv"), "z": list("ppppqqqq")}
    report = dl.check(dl.parse_graph("dag { z -> x ; z -> y }"), data, test=test)
    (result,) = report.tests
    assert (report.verdict, result.statistic, result.df, result.p_value) == (
        "untestable",
        0,
        0,
        None,
    )
    assert result.reason == "x never varies within a stratum of z"
    assert not result.violated


def test_huge_counts_keep_their_precision():
    data = {"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [10**11 + 10**6, 10**11, 10**11, 10**11]}
    g, chi2 = (
        dl.independence_test(data, "x", "y", test=t, counts="n").statistic for t in ("auto", "chi2")
    )
    assert math.isclose(g, 2.5, rel_tol=1e-3)
    assert math.isclose(chi2, 2.5, rel_tol=1e-3)


def test_bad_questions():
    assert "overlap" in error_from(dl.independence_test, TRAINING, "E", "P", "E")
    assert 'not "chisq"' in error_from(dl.independence_test, TRAINING, "E", "P", test="chisq")


@pytest.mark.parametrize("share", [0.5, 0.02])
def test_identical_columns_have_an_effect_near_one(share):
    x = np.random.default_rng(0).random(5_000) < share
    assert dl.independence_test({"x": x, "y": x}, "x", "y").effect > 0.9


def test_columns_that_mostly_have_one_level_are_counted_rightly(either_engine):
    random, rows = np.random.default_rng(0), 20_000
    data = {"z": random.integers(40, size=rows) * 1.0}
    for name in "wxy":
        data[name] = random.choice([0, 1, 2, np.nan], rows, p=[0.07, 0.85, 0.05, 0.03])
    graph = dl.parse_graph("z -> {w x y}")
    once, counted = (
        dl.check(graph, data | {"n": np.ones(rows)}, test="g2", counts=counts)
        for counts in (None, "n")  # with counts, every row is added one by one
    )
    assert [(t.n, t.statistic) for t in once.tests] == [(t.n, t.statistic) for t in counted.tests]
