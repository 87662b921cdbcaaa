"""`check` on data as studies collect it. `benchmarks/study_calibration.py` has the full runs."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import expit

import daglens as dl

FORK = dl.parse_graph("z -> x; z -> y")


def words(result):
    return " ".join(str(result).split())


def share_contradicted(graph, make, runs, **options):
    tables = (make(np.random.default_rng(seed)) for seed in range(runs))
    return np.mean([bool(dl.check(graph, table, **options).violations) for table in tables])


def pupils(random, effect=0.0):
    school = np.sort(random.integers(40, size=1_500))
    z, x, y = 0.6 * random.normal(size=(3, 40))[:, school] + random.normal(size=(3, 1_500))
    return {"z": z, "x": x + z, "y": y + z + effect * x, "school": school + 100}


def test_pupils_in_schools():
    assert share_contradicted(FORK, pupils, 60, cluster=False) > 0.2
    assert share_contradicted(FORK, pupils, 60, cluster="school") <= 0.1
    assert share_contradicted(FORK, pupils, 60) <= 0.1
    assert share_contradicted(FORK, lambda random: pupils(random, 0.3), 20) > 0.9


def test_the_report_opens_with_the_grouping_that_cleared_a_violation():
    tables = (pupils(np.random.default_rng(seed)) for seed in range(50))
    table = next(each for each in tables if dl.check(FORK, each, 0.001, cluster=False).violations)
    report = dl.check(FORK, table, 0.001)
    assert report.tests[0].allowances[0].columns == ("school",)
    assert str(report).split("\n\n")[1].startswith("The rows are grouped by school")
    assert "common cause" in words(report)
    assert report.power.median > 1.3 * dl.check(FORK, table, 0.001, cluster=False).power.median


def hourly(random):
    series = lfilter([1], [1, -0.97], random.normal(size=(4, 2_000))).round(3)
    time = np.datetime64("2021-03-01T00:00") + np.arange(2_000) * np.timedelta64(1, "h")
    return {"time": time.astype(str), **dict(zip("abcd", series, strict=True))}


@pytest.mark.parametrize("design", [{}, {"time": "time"}])
def test_unrelated_hourly_series(design):
    graph = dl.Graph(nodes=list("abcd"))
    assert share_contradicted(graph, hourly, 5, cluster=False) == 1
    assert share_contradicted(graph, hourly, 20, **design) <= 0.1


def questionnaire(random, effect=0.5):
    def item(centre):
        return np.clip(np.rint(3 + centre + random.normal(size=160)), 1, 5).astype(int)

    workload, support, control = (item(0.7 * random.normal(size=160)) for _ in range(3))
    strain = item(0.4 * (workload - 3) - 0.3 * (support + control - 6))
    leave = item(0.3 * (strain - 3) - 0.2 * (support + control - 6) + effect * (workload - 3))
    causes = {"workload": workload, "support": support, "control": control}
    return causes | {"strain": strain, "leave": leave}


def test_a_small_questionnaire_shows_a_strong_missing_arrow():
    graph = dl.parse_graph("workload -> strain; {support control} -> {strain -> leave}")
    assert share_contradicted(graph, questionnaire, 30) > 0.9
    assert share_contradicted(graph, lambda random: questionnaire(random, 0), 60) <= 0.1
    report = dl.check(graph, questionnaire(np.random.default_rng(1)))
    assert str(report.violations[0].statement) == "leave _||_ workload | control, strain, support"


def test_power_is_that_of_the_test_that_ran():
    """With 12 yes-or-no confounders, nearly every row is alone in its stratum."""
    names = [f"z{at}" for at in range(12)]
    graph = dl.Graph([(name, end) for name in names for end in "xy"])

    def table(random, correlation):
        x = random.random(1_000) < 0.5
        y = x ^ (random.random(1_000) < (1 - correlation) / 2)
        return dict(zip(names, random.integers(2, size=(12, 1_000)), strict=True), x=x, y=y)

    needs = dl.check(graph, table(np.random.default_rng(0), 0)).power.statements
    needed = next(each.effect for each in needs if each.statement.given)
    found = share_contradicted(graph, lambda random: table(random, needed), 60)
    assert needed < 0.15
    assert 0.65 < found < 0.95


def logistic(random):
    z = random.normal(size=(6, 3_000))
    x, y = random.random((2, 3_000)) < expit(z.sum(axis=0))
    return x, y, z


def site_codes(random):
    site = random.integers(1, 61, 1_000)
    return *(random.normal(size=61)[site] + random.normal(size=(2, 1_000))), [site]


def weekends(random):
    day = np.arange(700)
    return *(2 * (day % 7 < 2) + random.normal(size=(2, 700))), [np.datetime64("2020-01-04") + day]


def threshold(random):
    z = random.normal(size=(3, 2_000))
    return *(2 * (z.sum(axis=0) > 0.5) + random.normal(size=(2, 2_000))), z


@pytest.mark.parametrize("make", [logistic, site_codes, weekends, threshold])
def test_a_shared_cause_that_is_not_linear(make):
    alarms = 0
    for seed in range(25):
        x, y, causes = make(np.random.default_rng(seed))
        given = {f"z{at}": cause for at, cause in enumerate(causes)}
        alarms += dl.independence_test(given | {"x": x, "y": y}, "x", "y", list(given)).violated
    assert alarms <= 3


def test_values_missing_by_a_common_effect():
    def table(random):
        x, y, noise = random.normal(size=(3, 2_000))
        c = x + y + noise
        return {"x": np.where(random.random(2_000) < expit(1 - c), x, np.nan), "y": y, "c": c}

    graph = dl.parse_graph("x -> c <- y")
    assert share_contradicted(graph, table, 5, test="fisherz") == 1
    assert share_contradicted(graph, table, 40) <= 0.1
    assert "complete depends on c" in words(dl.check(graph, table(np.random.default_rng(2))))


@pytest.mark.parametrize("test", ["auto", "fisherz", "g2"])
def test_tolerance_asks_only_about_larger_associations(test):
    random = np.random.default_rng(0)
    x = random.random(50_000) < 0.5
    data, graph = {"x": x, "y": x ^ (random.random(50_000) < 0.47)}, dl.Graph(nodes=["x", "y"])
    verdicts = [dl.check(graph, data, test=test, tolerance=t) for t in (0, 0.03, 0.1)]
    assert [bool(report.violations) for report in verdicts] == [True, True, False]
    assert "--tolerance" in str(verdicts[0])
    assert 0.06 < verdicts[2].tests[0].could_hide < 0.08
    assert "could still hide an association of 0.07" in words(verdicts[2])
    assert verdicts[2].power.median > 0.1


def test_a_caveat_appears_only_where_it_applies():
    data = pupils(np.random.default_rng(0), 1)
    text = words(dl.check(FORK, data, cluster="school"))
    assert "clustered by school" in text
    assert not any(word in text for word in ("incomplete", "--tolerance", "Effect", "holds"))
    data["x"][::4] = np.nan
    assert "left out 25% of the rows" in words(dl.check(FORK, data))


def test_a_column_that_is_named_like_sampling_weights_is_pointed_out():
    rows = {"a": [0, 1] * 30, "b": [0, 0, 1] * 20, "finalwgt": range(1, 61), "weight": range(60)}
    graph = dl.Graph(nodes=["a", "b"])
    (notice,) = dl.check(graph, rows).notices
    assert "--weights finalwgt" in notice
    assert not dl.check(graph, rows, weights="finalwgt").notices
    assert not dl.fit(graph, rows).fit.notices
