import random

import numpy as np
import polars as pl
import pytest
from scipy import stats

import daglens as dl
from daglens.kernels import engine

import oracles
from cases import FLOOD, MODELS, error_from, random_network


def test_rows_follow_the_joint_given_evidence_and_interventions(compiled):
    p_values = []
    for seed in range(40):
        model, rng = random_network(seed, size=5), random.Random(seed)
        do = {n: rng.choice(model.states[n]) for n in rng.sample(model.graph.nodes, seed % 2)}
        joint = oracles.joint_of_tables(model, do)
        row, _ = rng.choice(joint)
        given = {name: row[name] for name in rng.sample(list(row), seed % 3)}
        if seed % 4 == 1:
            given = {n: [value, model.states[n][0]] for n, value in given.items()}
        kept = [(each, p) for each, p in joint if oracles.mass([(each, 1)], given)]
        rows = dl.sample(model, 20_000, seed, given, do).select(list(row))
        counts = {values[:-1]: values[-1] for values in rows.group_by(list(row)).len().rows()}
        observed = np.array([counts.pop(tuple(each.values()), 0) for each, _ in kept])
        assert not counts
        expected = np.array([p for _, p in kept]) / oracles.mass(joint, given) * 20_000
        if (common := expected > 5).sum() > 1:
            distance = ((observed - expected) ** 2 / expected)[common].sum()
            p_values.append(stats.chi2.sf(distance, common.sum() - 1))
    assert min(p_values) > 1e-4
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


@pytest.mark.parametrize("text", [FLOOD, MODELS["M7"], MODELS["M7"] + "; S <- X1^2 > 1"])
def test_a_seed_fixes_the_rows_for_any_threads_and_in_any_file(
    text, monkeypatch, tmp_path, compiled
):
    model = dl.parse_model(text)
    given = {"S": 1} if "S <-" in text else None
    monkeypatch.setenv("DAGLENS_THREADS", "1")
    rows = dl.sample(model, 120_001, 5, given)
    assert len(rows) == 120_001
    assert not rows.equals(dl.sample(model, 120_001, 6, given))
    monkeypatch.setenv("DAGLENS_THREADS", "3")
    assert rows.equals(dl.sample(model, 120_001, 5, given))
    dl.write_sample(model, 120_001, tmp_path / "rows.parquet", 5, given)
    assert rows.equals(pl.read_parquet(tmp_path / "rows.parquet"))
    dl.write_sample(model, 120_001, tmp_path / "rows.csv.gz", 5, given)
    assert rows.equals(pl.read_csv(tmp_path / "rows.csv.gz", schema=rows.schema))


def test_interpreted_and_compiled_draws_are_the_same():
    found = []
    for mode in (engine.Mode.INTERPRETED, engine.Mode.COMPILED):
        with engine.using(mode):
            found.append(dl.sample(random_network(3), 2_501, seed=1))
    assert found[0].equals(found[1])


def test_column_types(compiled):
    model = dl.parse_model("a <- Bernoulli(1/2); h <- a/2; n <- Poisson(2) - a; x <- Normal(n, 1)")
    for rows in (dl.sample(model, 0), dl.sample(model, 9, do={"x": 1, "n": 3})):
        assert rows.dtypes == [pl.Int64, pl.Float64, pl.Int64, pl.Float64]
    for count in (255, 256, 70_000):
        wide = dl.ProbabilityTable([f"s{k}" for k in range(count)], np.eye(1, count, count - 1)[0])
        assert dl.sample(dl.Model({"w": wide}), 3)["w"].to_list() == [f"s{count - 1}"] * 3


def test_a_failure_midway_leaves_the_old_file(tmp_path):
    failing = dl.parse_model("x <- Normal(0, 1); y <- log(4.3 - x)")
    assert len(dl.sample(failing, 50_000, seed=1)) == 50_000
    for name in ("rows.csv", "rows.parquet"):
        (tmp_path / name).write_text("old")
        assert "no logarithm" in error_from(dl.write_sample, failing, 10**7, tmp_path / name, 1)
        assert (tmp_path / name).read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def test_labels_stay_text_in_a_spreadsheet(tmp_path):
    model = dl.Model({"=name": dl.ProbabilityTable(["=1+1", "-1"], [0.5, 0.5])})
    dl.write_sample(model, 30, tmp_path / "rows.csv", 0)
    assert set((tmp_path / "rows.csv").read_text().split()) == {"'=name", "'=1+1", "-1"}


def test_what_cannot_be_sampled_is_refused():
    model = dl.parse_model("x <- Normal(0, 1); y <- x^3 + Uniform(0, 1)")
    assert "too rare" in error_from(dl.sample, model, 5, given={"y": 1})
    assert "write_sample" in error_from(dl.sample, model, 10**12)
    assert "whole number" in error_from(dl.sample, model, 2.5)
    flood = dl.parse_model(FLOOD)
    impossible = {"wind": "low", "tide": "out", "flood": "yes"}
    assert "probability zero" in error_from(dl.sample, flood, 5, given=impossible)
