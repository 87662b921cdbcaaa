import pickle

import numpy as np
import pytest
from scipy.special import expit

import daglens as dl
from daglens.stats.tetrads.correlations import Items, correlations, response_correlations
from daglens.tables.design import SampleDesign

NAMES = list("abcdef")
ONE_FACTOR = dl.parse_graph("F [latent] F -> {a b c d e f}")


def responses(random, rows, shared=0.0, noise=None):
    noise = noise or (lambda: random.normal(size=rows))
    trait, extra = noise(), shared * random.normal(size=rows)
    return {name: (trait + noise() + extra * (name in "ab")) / 2**0.5 for name in NAMES}


def of_unequal_difficulty(data):
    cuts = np.linspace(-1.2, 1.2, len(data))
    return {name: (data[name] > cut) * 1 for name, cut in zip(data, cuts, strict=True)}


def skipped_by_low_scorers(data, random):
    chance = expit(-2 * data["c"])
    return data | {n: np.where(random.random(len(chance)) < chance, np.nan, data[n]) for n in "ad"}


TRUE = {
    "normal": lambda data, _: data,
    "skewed": lambda data, _: {n: np.exp(at / 5 * v) for at, (n, v) in enumerate(data.items(), 1)},
    "yes or no": lambda data, _: of_unequal_difficulty(data),
    "skipped": skipped_by_low_scorers,
}


@pytest.mark.parametrize("name", TRUE)
def test_a_true_factor_stands_and_a_shared_cause_is_found(name):
    random = np.random.default_rng(0)

    def report(shared):
        return dl.check(ONE_FACTOR, TRUE[name](responses(random, 5_000, shared), random))

    assert sum(report(0).verdict == "contradicted" for _ in range(30)) <= 3
    assert report(0.8).repairs[0].pair == ("a", "b")


def test_a_latent_of_two_classes_keeps_its_tetrads():
    random = np.random.default_rng(0)
    ill = random.random(50_000) < 0.2
    rates = zip(NAMES, np.linspace(0.02, 0.4, 6), np.linspace(0.95, 0.6, 6), strict=True)
    data = {name: random.random(50_000) < np.where(ill, hit, false) for name, false, hit in rates}
    assert dl.check(ONE_FACTOR, data).verdict == "not contradicted"


def test_schools_make_no_violation():
    random, school = np.random.default_rng(0), np.arange(3_000) // 100

    def noise():
        return 0.6 * random.normal(size=30)[school] + 0.8 * random.normal(size=3_000)

    alarms = np.zeros(3)
    for _ in range(20):
        data = responses(random, 3_000, noise=noise) | {"school": school}
        reports = (dl.check(ONE_FACTOR, data, cluster=c) for c in ("school", None, False))
        alarms += [bool(report.violations) for report in reports]
    assert max(alarms[:2]) <= 3 < 15 < alarms[2]


def test_the_variance_is_the_jackknife_s_and_counts_are_rows():
    random, pairs = np.random.default_rng(0), np.array([[0, 1], [0, 2], [1, 2]])
    values = np.array(list(responses(random, 600).values())[:3]) ** 3 / 10
    values = np.tanh(values)
    left_out = [
        np.corrcoef(np.delete(values, row, axis=1))[[0, 0, 1], [1, 2, 2]] for row in range(600)
    ]
    found = correlations(Items(values, np.ones(600), SampleDesign()), pairs)
    assert found.variances[0].matrix == pytest.approx(
        599 * np.cov(np.transpose(left_out), ddof=0), rel=0.06, abs=2e-5
    )
    counts = random.integers(1, 4, 600)
    by_count = correlations(Items(values, counts * 1.0, SampleDesign()), pairs)
    by_row = correlations(
        Items(values.repeat(counts, 1), np.ones(counts.sum()), SampleDesign()), pairs
    )
    assert by_count.variances[0].matrix == pytest.approx(by_row.variances[0].matrix)


def test_the_responses_behind_items_have_their_own_correlation():
    values = np.array(
        list(of_unequal_difficulty(responses(np.random.default_rng(0), 100_000)).values())
    )
    items, pairs = Items(values * 1.0, np.ones(100_000), SampleDesign()), np.array([[0, 5], [2, 3]])
    assert response_correlations(items, pairs).values == pytest.approx([0.5, 0.5], abs=0.03)
    assert correlations(items, pairs).values.max() < 0.35


def test_the_report_of_a_failed_tetrad():
    data = responses(np.random.default_rng(0), 1_000, 1)
    report = dl.check(ONE_FACTOR, data)
    text = " ".join(str(report).split())
    assert (report.tests, len(report.tetrads), report.repairs.remaining) == ((), 45, 0)
    assert "linear effects" in text
    assert "cannot be tested" not in text
    assert report.to_frame()["violated"].sum() == len(report.violations) > 0
    assert "tetrad" in report.to_html()
    assert str(pickle.loads(pickle.dumps(report))) == str(report)
    assert dl.check(ONE_FACTOR, data, tolerance=0.6).verdict == "not contradicted"


def test_items_that_cannot_be_correlated_say_why():
    data = responses(np.random.default_rng(0), 90)
    data |= {"a": ["red", "green", "blue"] * 30, "b": [1] * 90, "c": [None] * 80 + list(range(10))}
    report = dl.check(ONE_FACTOR, data)
    assert report.verdict == "untestable"
    assert "a has categories in no order" in str(report)
