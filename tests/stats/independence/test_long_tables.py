"""The residual test from sums, against the same test fitted on the rows, and against the truth."""

import numpy as np
import pandas as pd
import pytest

import daglens as dl
from daglens.stats.independence.residual import long_tables, planning
from daglens.stats.independence.residual.conclusions import residual_findings
from daglens.stats.independence.residual.shared_basis import Fit
from daglens.tables import sampling, store
from daglens.tables.load import load_table
from daglens.tables.options import TableOptions

CONFOUNDED = dl.parse_graph("{a b c} -> {x y}")
ASKED = "x", "y", ("a", "b", "c")


def confounded(seed, n, shared=lambda a, b, c: np.abs(a) + np.sin(b) + c):
    random = np.random.default_rng(seed)
    a, b, c = random.normal(size=(3, n))
    x, y = shared(a, b, c) + random.normal(size=(2, n))
    return pd.DataFrame({"a": a, "b": b, "c": c, "x": x, "y": y})


def summed(frame, hypothesis=ASKED, **options):
    table = dl.read_table(frame, **options)
    return long_tables.summed_findings(table, [hypothesis], planning.Detail.COARSE, "")[0]


@pytest.fixture
def small_samples(monkeypatch):
    """So that 40,000 rows are past the largest sample."""
    for module in (sampling, planning, long_tables):
        monkeypatch.setattr(module, "SAMPLE_ROWS", 8_000)
    monkeypatch.setattr(sampling.sample_of, "__defaults__", (8_000, ()))


@pytest.mark.parametrize("kind", ["number", "yes or no", "levels", "holes"])
def test_sums_give_what_the_rows_give(kind):
    frame = confounded(1, 12_000)
    frame["y"] += 0.15 * frame.x
    if kind == "yes or no":
        frame["x"] = frame.x > 1
    elif kind == "levels":
        frame["x"], frame["c"] = pd.cut(frame.x, 4, labels=list("pqrs")), frame.c > 0
    elif kind == "holes":
        frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    (expected,) = residual_findings(dl.read_table(frame), [ASKED], Fit.FLEXIBLE, "")
    found = summed(frame)
    assert (found.n, found.df) == (len(frame.dropna()), expected.df)
    assert found.effect == pytest.approx(expected.effect, abs=0.015)


def test_with_strata_the_statistic_is_that_of_the_rows():
    random = np.random.default_rng(2)
    z = random.integers(0, 50, 6_000)
    x = random.random(6_000) < 0.3 + z / 200
    frame = pd.DataFrame({"z": z.astype(str), "x": x, "y": random.random(6_000) < 0.3 + x / 9})
    asked, types = ("x", "y", ("z",)), {"z": "categorical"}
    (expected,) = residual_findings(dl.read_table(frame, types=types), [asked], Fit.STRATA, "")
    assert summed(frame, asked, types=types).statistic == pytest.approx(expected.statistic, 0.02)


def test_p_values_are_uniform_under_curves_unequal_spreads_and_holes():
    found = []
    for seed in range(120):
        frame, random = confounded(seed, 1_500), np.random.default_rng([seed, 1])
        for name in "xy":
            frame[name] += np.exp(frame.a / 2) * random.normal(size=len(frame))
        found.append(summed(frame.mask(random.random(frame.shape) < 0.03)).p)
    assert 1 <= np.sum(np.array(found) < 0.05) <= 13
    assert 0.4 < np.mean(np.array(found) < 0.5) < 0.62


@pytest.mark.parametrize(
    ("effect", "words"),
    [
        (lambda e, frame: 0.05 * (e**2 - 1), "how far x is from its usual value"),
        (lambda e, frame: 0.08 * e * np.sign(frame.a), "the link between them changes"),
        (lambda e, frame: -0.04 * e, "higher x goes with lower y"),
    ],
)
def test_faint_violations_of_each_shape_are_found(effect, words):
    frame = confounded(3, 30_000, lambda a, b, c: a + b)
    frame["y"] += effect(frame.x - frame.a - frame.b, frame)
    (violation,) = dl.check(CONFOUNDED, frame).violations
    assert words in violation.pattern


def test_a_leak_is_taken_out_and_an_arrow_beside_it_stays(small_samples):
    frame = confounded(4, 40_000, lambda a, b, c: 2.0 * (a + b + c > 0.5))
    assert summed(frame).p < 1e-4
    assert not dl.independence_test(frame, *ASKED).violated
    frame["y"] += 0.06 * frame.x
    found = dl.independence_test(frame, *ASKED)
    assert (found.violated, found.n) == (True, 40_000)
    assert found.effect == pytest.approx(0.06, abs=0.02)


def test_one_wild_value_outside_the_sample_is_no_violation():
    frame = confounded(5, 30_000)
    frame["u"] = frame.x > 1
    frame.loc[7, ["a", "x", "y"]] = 3e11, 200, 200
    graph = CONFOUNDED.replace(edges=[*CONFOUNDED.edges, ("x", "u")])
    assert min(test.p_value for test in dl.check(graph, frame).tests) > 1e-3


def test_many_codes_are_not_judged_on_a_small_sample():
    random = np.random.default_rng(6)
    site = random.integers(0, 1_500, 30_000)
    x, y = random.normal(size=1_500)[site] + random.normal(size=(2, 30_000))
    assert not dl.independence_test({"site": site, "x": x, "y": y}, "x", "y", "site").violated


def test_neither_order_nor_units_matter():
    frame = confounded(7, 6_000)
    found = summed(frame)
    assert summed(frame.sample(frac=1, random_state=1)).p == found.p
    assert summed(frame * 1e9 + 5e9).p == pytest.approx(found.p, 1e-3)


def test_counts_stand_for_their_rows_however_many():
    frame = confounded(8, 2_000).round(1)
    frame["y"] += 0.5 * frame.x
    once, often = (summed(frame.assign(n=n), counts="n") for n in (1, 100_000))
    assert often.n == 200_000_000
    assert often.effect == pytest.approx(once.effect, abs=0.06)


def test_a_determined_variable_is_untestable():
    frame = confounded(9, 5_000)
    for x in (2 * frame.a - frame.b, np.exp(frame.a), frame.a > 0.3):
        assert "x is determined" in dl.independence_test(frame.assign(x=x), *ASKED).reason


@pytest.mark.parametrize("size", [4, 400])
def test_clusters_are_allowed_for_past_the_largest_sample(size, small_samples):
    random, group = np.random.default_rng(10), np.arange(40_000) // size
    noise = random.normal(size=(2, 40_000))
    x, y = 2 * random.normal(size=(2, group.max() + 1))[:, group] + noise
    frame = pd.DataFrame({"x": x, "y": y + (0.04 if size == 4 else 0.3) * x, "school": group})
    plain, named, unnamed = (
        dl.independence_test(frame, "x", "y", cluster=cluster)
        for cluster in (False, "school", None)
    )
    by_theory = 1 + (size - 1) * 0.8**2
    assert [each.columns for each in unnamed.allowances] == [("school",)]
    for found in (named, unnamed):
        assert 0.5 < plain.statistic / found.statistic / by_theory < 2


def test_a_table_on_disk_gives_the_answer_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MEMORY_BUDGET", 0)
    (frame := confounded(11, 20_000)).to_parquet(path := tmp_path / "rows.parquet")
    assert summed(path).p == summed(frame).p


def test_a_sample_is_fair_and_keeps_its_other_columns(small_samples):
    frame = confounded(12, 40_000).assign(row=np.arange(40_000) + 0.5, twice=lambda f: 2 * f.x)
    table = load_table(frame, ["a", "x"], TableOptions())
    sample = sampling.sample_of(table, 2_000)
    assert (sample.rows, sample.thinning) == (2_000, 20)
    assert sample.read("x").mean() == pytest.approx(frame.x.mean(), abs=0.08)
    assert sample.read_unused().read("twice") == pytest.approx(2 * sample.read("x"))


@pytest.mark.parametrize(("n", "wild"), [(300, 1), (5_000, 1), (5_000, 20)])
def test_wild_values_do_not_hide_a_relation(n, wild):
    for seed in range(8):
        z, x, noise = np.random.default_rng(seed).normal(size=(3, n))
        y = z + 9 / n**0.5 * x + noise
        x[:wild] = 9_999_999
        found = dl.independence_test(pd.DataFrame({"x": x, "y": y, "z": z}), "x", "y", ["z"])
        assert found.p_value < 1e-5


@pytest.mark.parametrize("n", [900, 100_000])
def test_a_dose_that_few_rows_have_is_found(n):
    for seed in range(4):
        random = np.random.default_rng(seed)
        z, size, noise = random.normal(size=(3, n))
        takes = random.random(n) < 50 / n * np.exp(z / 2)
        frame = pd.DataFrame({"x": takes * np.exp(size), "y": z + 1.3 * takes + noise, "z": z})
        assert dl.independence_test(frame, "x", "y", ["z"]).p_value < 1e-4


def test_an_event_that_no_sample_has_is_still_tested(small_samples):
    for seed in range(6):
        z, y = np.random.default_rng(seed).normal(size=(2, 60_000))
        x = np.arange(len(z)) < 7
        frame = pd.DataFrame({"x": x, "y": y + z + 9 * x, "z": z})
        assert dl.independence_test(frame, "x", "y", ["z"]).p_value < 0.05


def test_the_effects_of_many_levels_are_not_taken_for_a_leak():
    random = np.random.default_rng(0)
    (z, noise), site = random.normal(size=(2, 200_000)), random.integers(0, 100, 200_000)
    y = z + random.normal(0, 0.055, 100)[site] + noise
    frame = pd.DataFrame({"x": np.char.add("site ", site.astype(str)), "y": y, "z": z})
    assert dl.independence_test(frame, "x", "y", ["z"]).p_value < 1e-10
