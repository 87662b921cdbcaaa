"""Dask frames, against the same rows in memory."""

import json
import os
import pickle
import signal
import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, wait
from scipy.special import expit

import daglens as dl
from daglens.tables import sampling

TRUE = dl.parse_graph("region -> age -> {drug cost}; sex -> {drug cost}; drug -> cost -> late")
WRONG = TRUE.replace(edges=[edge for edge in TRUE.edges if edge != ("sex", "cost")])
CATEGORIES = dl.parse_graph("region; sex -> drug -> late")


def claims(n, seed=1):
    random = np.random.default_rng(seed)
    region, sex = random.integers(0, 4, n), random.random(n) < 0.5
    age = random.normal(50 + 2 * region, 10)
    drug = random.random(n) < expit((age - 55) / 10 + sex)
    cost = (age / 30) ** 2 + 0.5 * drug + 0.3 * sex + random.normal(size=n)
    return pd.DataFrame(
        {
            "region": np.array(["east", "north", "south", "west"])[region],
            "sex": np.where(sex, "f", "m"),
            "age": age,
            "drug": drug * 1,
            "cost": cost,
            "late": random.random(n) < expit(cost - 4),
        }
    )


def in_parts(frame, by="region", count=4):
    """Sorted, so that a part lacks some levels, and with an empty part."""
    rows = dd.from_pandas(frame.sort_values(by).reset_index(drop=True), npartitions=count)
    return dd.concat([rows.map_partitions(lambda part: part[:0]).partitions[0], rows])


def numbers_of(report):
    return np.array([(test.n, test.df, test.statistic, test.p_value) for test in report.tests])


@pytest.fixture(scope="module")
def long():
    return claims(130_000)


@pytest.fixture(scope="module")
def client():
    options = {"dashboard_address": None, "host": "127.0.0.1", "set_as_default": False}
    with Client(n_workers=2, threads_per_worker=1, **options) as connected:
        yield connected


@pytest.mark.parametrize(
    ("graph", "options"),
    [
        (CATEGORIES, {}),
        (CATEGORIES, {"test": "g2", "kind": "local"}),
        (CATEGORIES, {"test": "chi2", "keep": {"region": ["east", "west"]}}),
        (WRONG.subgraph(["age", "sex", "drug", "cost"]), {"test": "fisherz"}),
    ],
)
def test_counts_and_partial_correlations_equal_those_in_memory(graph, options):
    frame = claims(5_000)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.02)
    here, there = (dl.check(graph, rows, **options) for rows in (frame, in_parts(frame)))
    assert numbers_of(there) == pytest.approx(numbers_of(here), 1e-7)
    assert (there.columns, there.notices) == (here.columns, here.notices)


def test_columns_are_typed_over_all_the_parts():
    frame = pd.DataFrame(
        {
            "code": np.repeat([1, 2, 3, 4], 3_000),
            "score": np.r_[np.zeros(9_000), np.arange(3_000) / 7],
            "text": ["1,5"] * 6_000 + ["NA"] * 3_000 + [f"{k},25" for k in range(3_000)],
            "amount": np.r_[np.arange(11_999) / 3, -99],
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(12_000) // 9, "D"),
            "id": np.arange(12_000),
        }
    )
    parts = dd.from_pandas(frame, npartitions=4)
    here, there = (dl.read_table(rows, missing={"amount": -99}) for rows in (frame, parts))
    assert (there.columns, there.notices) == (here.columns, here.notices)
    with pytest.raises(dl.DataError, match="on a cluster"):
        there.read("code")


@pytest.mark.parametrize("by", ["cost", "region"])
def test_a_check_on_numbers_agrees_with_memory(by, long):
    here, there = (dl.check(WRONG, rows) for rows in (long, in_parts(long, by)))
    assert [each.statement for each in there.violations] == [v.statement for v in here.violations]
    for ours, theirs in zip(there.tests, here.tests, strict=True):
        assert (ours.n, ours.effect) == (theirs.n, pytest.approx(theirs.effect, abs=0.006))
    assert there.repairs[0].pair == ("sex", "cost")


def test_a_design_gives_the_variance_that_it_does_in_memory():
    random, unit = np.random.default_rng(3), np.arange(20_000) // 250
    x, y = random.normal(size=(2, 80))[:, unit] + random.normal(size=(2, 20_000))
    frame = pd.DataFrame({"x": x, "y": y, "s": unit // 2, "w": random.uniform(1, 3, 20_000)})
    frame["psu"] = np.array(["one", "two"])[unit % 2]
    design = {"cluster": "psu", "strata": "s", "weights": "w"}
    here = dl.independence_test(frame, "x", "y", **design)
    for rows in (parts := in_parts(frame, "x"), dl.read_table(parts)):
        assert dl.independence_test(rows, "x", "y", **design).p_value == pytest.approx(here.p_value)
    with pytest.raises(dl.DataError, match='"w" has -3'):
        dl.independence_test(in_parts(frame.assign(w=-3.0), "x"), "x", "y", weights="w")


def test_a_grouping_is_found_in_columns_that_were_not_read(long, tmp_path):
    clinic = np.arange(len(long)) % 90
    x, y = np.random.default_rng(4).normal(size=(2, 90))[:, clinic] + long[["age", "cost"]].T.values
    long.assign(x=x - long.age * 0.9, y=y, clinic=clinic).to_parquet(
        tmp_path, partition_cols="region"
    )
    found = dl.independence_test(dd.read_parquet(tmp_path), "x", "y", "age")
    assert [each.columns for each in found.allowances] == [("clinic",)]


def test_a_fit_agrees_with_memory(long):
    here, there = (dl.fit(TRUE, rows, linear=True) for rows in (long, in_parts(long, "age")))
    assert there.fit.log_likelihood == pytest.approx(here.fit.log_likelihood, 1e-9)
    here, there = (dl.fit(TRUE, rows) for rows in (long, in_parts(long, "age")))
    assert there.fit.log_likelihood == pytest.approx(here.fit.log_likelihood, 1e-3)


@pytest.mark.parametrize("options", [{}, {"test": "fisherz", "columns": ["age", "cost", "drug"]}])
def test_discovery_agrees_with_memory(options, long):
    here, there = (dl.discover(rows, **options) for rows in (long, in_parts(long, "age")))
    assert (there.edges, there.n) == (here.edges, len(long))


def test_discovery_on_categories_is_from_all_their_counts(long):
    rows = long[["region", "sex", "drug", "late"]]
    here, there = (dl.discover(each) for each in (rows, in_parts(rows)))
    assert (there.edges, there.n) == (here.edges, len(long))


@pytest.mark.parametrize(("x", "y"), [("drug", "cost"), ("cost", "late")])
def test_an_estimate_has_the_precision_of_all_the_rows(x, y, long, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 15_000)
    here, there = (dl.estimate(TRUE, rows, x, y) for rows in (long, in_parts(long, y)))
    assert there.n == len(long)
    assert 0.9 < there.standard_error / here.standard_error < 1.3  # the sample's alone is 3
    assert abs(there.value - here.value) < 2 * here.standard_error


@pytest.mark.parametrize("rare", ["complete rows", "subgroup", "dose", "weights", "costs"])
def test_an_estimate_keeps_the_rare_rows_that_it_rests_on(rare, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 3_000)
    random = np.random.default_rng(1)
    z, noise, size = random.normal(size=(3, 30_000))
    x, few = (random.random(len(z)) < expit(z)) * 1, random.random(len(z)) < 0.004
    x = few * np.exp(size) if rare == "dose" else x
    frame = pd.DataFrame({"z": z, "x": x, "y": z + x + noise})
    changes, options = {
        "complete rows": ({"y": frame.y.where(few)}, {}),
        "subgroup": ({"z": np.where(few, "rare", "common")}, {"by": "z"}),
        "dose": ({}, {}),
        "costs": ({"y": frame.y * np.where(few, 300 * np.exp(size), 1)}, {}),
        "weights": ({"w": np.where(few, 500, 1.0)}, {"weights": "w"}),
    }[rare]
    frame, graph = frame.assign(**changes), dl.parse_graph("x <- z -> y; x -> y")
    here, there = (
        dl.estimate(graph, rows, "x", "y", **options) for rows in (frame, in_parts(frame, "x"))
    )
    if rare == "subgroup":
        assert there.subgroups[1].rows == few.sum()
        here, there = (found.subgroups[1].effect for found in (here, there))
    assert 0.85 < there.standard_error / here.standard_error < 1.4
    assert abs(there.value - here.value) < 0.6 * here.standard_error


def test_a_report_prints_after_its_client_is_closed(client):
    with Client(client.scheduler.address):
        report = dl.check(WRONG, in_parts(claims(3_000)))
    assert "now closed" in " ".join(str(report).split())
    with pytest.raises(dl.DataError, match="now closed"):
        assert report.repairs


def test_a_lost_worker_changes_nothing(client, tmp_path):
    claims(5_000).to_parquet(tmp_path, partition_cols="region")
    with Client(client.scheduler.address):
        table = dl.read_table(dd.read_parquet(tmp_path))
        before = dl.check(WRONG, table)
        wait(list(table.remote.each))
        holder = next(worker for worker, keys in client.has_what().items() if keys)
        os.kill(client.run(os.getpid, workers=[holder])[holder], signal.SIGKILL)
        after = dl.check(WRONG, table)
        assert pickle.loads(pickle.dumps(after)).repairs[0].pair == ("sex", "cost")
    assert numbers_of(after) == pytest.approx(numbers_of(before))


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_the_command_takes_a_scheduler(ending, client, run, tmp_path):
    frame = claims(4_000)
    for at in range(2):
        getattr(frame[at::2], f"to_{ending}")(tmp_path / f"part{at}.{ending}", index=False)
    files, scheduler = tmp_path / f"part*.{ending}", ("--scheduler", client.scheduler.address)
    found = run("check", dl.format_graph(WRONG), files, *scheduler, "--json")
    assert (found.status, json.loads(found.out)["rows"]) == (1, 4_000)
    found = run("estimate", dl.format_graph(TRUE), files, "drug", "cost", *scheduler, "--json")
    assert json.loads(found.out)["value"] == pytest.approx(
        dl.estimate(TRUE, frame, "drug", "cost").value
    )


def test_an_address_that_is_none_is_bad_input():
    # In a process of its own, since a client that fails to connect stays Dask's default.
    words = ["check", "a -> b", "rows.parquet", "--scheduler", "nonsense://"]
    found = subprocess.run([sys.executable, "-m", "daglens", *words], capture_output=True)
    assert (found.returncode, b"No Dask scheduler" in found.stderr) == (2, True)
