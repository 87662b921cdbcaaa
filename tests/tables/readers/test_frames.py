import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import daglens as dl

from cases import TRAINING, decoded, error_from

LABELS = ["low", "a rather long label, one", None, "a rather long label, two", "höch", "low"] * 5


@pytest.mark.parametrize(
    "make",
    [
        lambda v: {"v": v},
        lambda v: {"v": iter(v)},
        lambda v: {"v": np.array(v, object)},
        lambda v: {"v": pa.array(v)},
        lambda v: pd.DataFrame({"v": v}),
        lambda v: pd.DataFrame({"v": v}, dtype=object),
        lambda v: pd.DataFrame({"v": v}, dtype="category"),
        lambda v: pd.DataFrame({"v": v[:3] + v}).convert_dtypes().iloc[3:],
        lambda v: pd.concat([pd.DataFrame({"v": v[:7]}), pd.DataFrame({"v": v[7:]})]),
        lambda v: pd.DataFrame({"v": v}).convert_dtypes(dtype_backend="pyarrow"),
        lambda v: pl.DataFrame({"v": v}),
        lambda v: pl.LazyFrame({"v": v}),
        lambda v: pa.table({"v": v}),
        lambda v: pa.table({"v": pa.array(v).dictionary_encode()}),
    ],
)
def test_every_container_gives_the_same_column(make, either_engine):
    assert decoded(make(LABELS)) == LABELS
    assert decoded(make([3, -200, None, 3] * 3)) == ["3", "-200", None, "3"] * 3
    assert decoded(make([True, None, False] * 3)) == ["True", None, "False"] * 3
    assert decoded(make([0.5, None, 2.0] * 3), types="numeric") == [0.5, None, 2.0] * 3


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["unused", *filter(None, set(LABELS))])])
def test_polars_categories(dtype):
    assert decoded(pl.DataFrame({"v": LABELS}, schema={"v": dtype})) == LABELS


@pytest.mark.parametrize("dtype", ["string", object])
@pytest.mark.parametrize("levels", [127, 128, 3_000])
def test_many_labels_and_late_ones(dtype, levels, compiled):
    labels = ["first"] * 20_000 + [
        f"the same first sixteen bytes, {n:04}" for n in range(levels - 1)
    ]
    assert decoded(pd.DataFrame({"v": labels}, dtype=dtype)) == labels
    assert decoded(pl.DataFrame({"v": labels})) == labels


def test_whole_numbers_are_categories_up_to_ten_values():
    assert decoded({"v": np.arange(10.0) * 1_000}) == [str(1_000 * n) for n in range(10)]
    assert decoded({"v": range(11)}) == list(range(11))
    assert decoded({"v": range(11)}, types={"v": "categorical"}) == list(map(str, range(11)))
    assert decoded({"v": [1, 2]}, types={"v": "numeric"}) == [1, 2]


def test_a_declared_category_named_na_is_not_missing():
    assert decoded({"v": pd.Categorical(["NA", "EU"])}) == ["NA", "EU"]
    assert decoded({"v": ["NA", "EU", "None"]}) == [None, "EU", "None"]


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([1, 1.5], "row 2 has 1.5. Counts must be whole numbers. Survey weights are not counts"),
        ([1, -1], "cannot be negative"),
        ([1, None], "row 2 has no count"),
        ([1, "many"], 'row 2 has "many"'),
        ([0, 0], "empty"),
        ([1e300, 1], "limit"),
        ([1], "differ in length"),
    ],
)
def test_bad_counts(counts, message):
    assert message in error_from(decoded, {"v": ["a", "b"], "n": counts}, counts="n")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({}, "empty"),
        ({"v": []}, "empty"),
        (pl.DataFrame({"v": []}), "empty"),
        ([[1, 2]], "data must be"),
        ({"v": 3}, "must be a sequence"),
        ({"v": [[1], [2]]}, "must be a sequence"),
        (pd.DataFrame([[1, 2]], columns=["v", "v"]), "several columns"),
    ],
)
def test_bad_tables(data, message):
    assert message in error_from(decoded, data)


def test_names_that_differ_in_case_or_spaces_match_with_a_notice():
    data = {"age": [50, 60, 70, 65], "bp": [120, 140, 135, 150], "stroke": [0, 1, 0, 1]}
    report = dl.check(dl.parse_graph('dag { Age -> "bp " -> stroke }'), data)
    assert report.notices == (
        '"Age" is read from the column "age".',
        '"bp " is read from the column "bp".',
    )
    assert len(report.tests) == 1


def test_a_variable_without_a_column():
    graph = dl.parse_graph("P -> Skill -> E")
    data = dict(TRAINING, Skills=TRAINING["S"])
    message = error_from(dl.check, graph, data)
    assert 'no column for "Skill" (did you mean "Skills"?)' in message
    assert '"Skill" [latent]' in message
    assert dl.check(graph, data, rename={"S": "Skill"}, counts="n").tests[0].statistic == 0


def test_loose_matching_never_guesses():
    assert "several columns" in error_from(
        dl.check, dl.Graph(nodes=["ab"]), {"A b": [1], "a_b": [1]}
    )
    assert "matches both" in error_from(dl.check, dl.Graph(nodes=["A b", "a_b"]), {"ab": [1]})
    for variables, column in [
        (["a", "A"], "a"),
        (["CD4+"], "CD4-"),
        (["BMI>30"], "BMI<30"),
        (["x1.1"], "x11"),
    ]:
        assert "no column" in error_from(dl.check, dl.Graph(nodes=variables), {column: [1]})


def test_pandas_indexes():
    frame = pd.DataFrame({"v": ["a", "b"], "w": [2, 1]})
    assert decoded(frame.set_index("v")) == ["a", "b"]
    assert "different indexes" in error_from(decoded, {"v": frame.v, "w": frame.w.sort_values()})


@pytest.mark.parametrize("rows", [300, 60_000])
@pytest.mark.parametrize("labels", [1, 5, 16, 17, 300])
def test_few_and_many_labels_read_back_as_they_were(rows, labels):
    values = [f"label {k}" for k in np.random.default_rng(0).integers(labels, size=rows)]
    values[150], values[-1] = None, "a late one"
    for column in (pd.Series(values, dtype="string[pyarrow]"), pl.Series(values), values):
        assert decoded({"v": column}) == values
