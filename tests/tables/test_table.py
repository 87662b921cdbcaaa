import pickle

import numpy as np
import pandas as pd
import pytest

import daglens as dl
from daglens.tables import store
from daglens.tables.readers import delimited

from cases import BERKELEY, error_from

STUDY = {
    "arm": ["b", "a", "c", None, "a", "c"],
    "dose": [0.5, 1.5, None, 2.5, 3.5, 4.5],
    "n": [1, 2, 3, 4, 0, 5],
}


def test_a_table_on_disk_pickles_whole(monkeypatch):
    monkeypatch.setattr(store, "MEMORY_BUDGET", 0)
    monkeypatch.setattr(delimited, "_BLOCK", 100)
    table = dl.read_table(BERKELEY, counts="Freq")
    assert [type(batch) for batch in table.batches["Dept"][:2]] == [store.SpilledArray] * 2
    copy = pickle.loads(pickle.dumps(table))
    del table
    assert (copy.total, np.bincount(copy.read("Dept")).tolist()) == (4526, [4] * 6)


def test_a_table_is_taken_wherever_data_is():
    table, graph = dl.read_table(BERKELEY, counts="Freq"), dl.parse_graph("Gender -> Dept -> Admit")
    for job in (
        lambda data, **options: dl.check(graph, data, **options),
        lambda data, **options: dl.fit(graph, data, **options),
        lambda data, **options: dl.independence_test(data, "admit", "Gender", **options),
        dl.discover,
    ):
        assert str(job(table)) == str(job(BERKELEY, counts="Freq"))
    assert "read_table" in error_from(dl.check, graph, table, counts="Freq")
    assert "no column for" in error_from(dl.independence_test, table, "Admit", "Age")


def test_complete_rows_and_design_matrices():
    table = dl.read_table(STUDY, counts="n")
    assert table.complete_rows(["arm"]).tolist() == [True, True, True, False, False, True]
    assert table.design_matrix(["dose", "arm"], intercept=True).tolist() == [
        [1, 0.5, 1, 0],
        [1, 1.5, 0, 0],
        [1, 4.5, 0, 1],
    ]
    assert 'Did you mean "dose"' in error_from(table.complete_rows, ["does"])


def test_chosen_rows_are_described_afresh():
    part = dl.read_table(STUDY, counts="n").take(np.array([2, 5]))
    assert (part.rows, part.total, part.read_counts().tolist()) == (2, 8, [3, 5])
    assert (part.columns["arm"].missing, part.columns["arm"].constant) == (0, True)
    assert part.columns["dose"].missing == pytest.approx(3 / 8)
    assert "empty" in error_from(part.take, slice(0))


def test_folds_are_even_and_free_of_the_order_of_rows():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(103, 2)), columns=["a", "b"])
    folds = dl.read_table(frame).folds(5, seed=1)
    assert np.bincount(folds).tolist() == [21, 21, 21, 20, 20]
    assert dl.read_table(frame.iloc[::-1, ::-1]).folds(5, seed=1).tolist() == folds[::-1].tolist()
    assert (dl.read_table(frame).folds(5, seed=2) != folds).mean() > 0.5
    assert abs(np.corrcoef(folds, frame.a)[0, 1]) < 0.3
