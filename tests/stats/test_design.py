import numpy as np
import pytest
from scipy import stats

import daglens as dl
from daglens.kernels.engine import select
from daglens.kernels.tables.by_arrays import pool_tables
from daglens.stats.design.variance import between_clusters
from daglens.tables.design import SampleDesign

from cases import error_from

PAIR = dl.Graph(nodes=["x", "y"])


def survey():
    row = np.arange(240)
    x, y = (row * row // 7) % 3, (row * row * row // 11 + row // 20) % 2
    return {"x": x, "y": y, "stratum": row // 40, "psu": row // 20 % 2, "w": 1.0 + row % 5}


DESIGN = {"cluster": "psu", "strata": "stratum", "weights": "w"}


def test_chi_square_in_a_survey_is_that_of_the_survey_package():
    """svychisq(~x+y, svydesign(~psu, strata=~stratum, weights=~w, nest=TRUE)) in R."""
    found = dl.independence_test(survey(), "x", "y", test="chi2", **DESIGN)
    assert (found.statistic, found.p_value) == pytest.approx((0.2466416, 0.6551416), rel=1e-5)


def test_neither_the_rows_order_nor_the_weights_scale_matters():
    order = np.random.default_rng(0).permutation(240)
    other = {name: column[order] for name, column in survey().items()}
    other["w"] *= 1_000
    first, second = (dl.independence_test(d, "x", "y", **DESIGN) for d in (survey(), other))
    assert first.p_value == pytest.approx(second.p_value)
    table = dl.read_table(survey())
    assert dl.independence_test(table, "x", "y", **DESIGN).p_value == pytest.approx(first.p_value)


def test_weights_undo_oversampling():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 20_000))
    chance = np.where(x + y > 0.5, 0.8, 0.2)
    kept = random.random(20_000) < chance
    data = {"x": x[kept], "y": y[kept], "w": 1 / chance[kept]}
    assert dl.check(PAIR, data).verdict == "contradicted"  # weights are never guessed
    assert dl.check(PAIR, data, weights="w").verdict == "not contradicted"


def test_a_lone_cluster_is_measured_from_the_grand_mean():
    design = SampleDesign(clusters=np.arange(5), cluster_strata=np.array([0, 0, 1, 1, 2]))
    matrix, df = between_clusters(np.array([[1.0, 3, 0, 4, 7]]), design)
    assert (matrix.item(), df) == (pytest.approx(2**2 + 4**2 + (7 - 3) ** 2), 2)
    data = {name: column[20:] for name, column in survey().items()}
    assert "1 stratum of stratum has only one cluster" in dl.check(PAIR, data, **DESIGN).notices[0]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"w": [-1.0] + [1.0] * 239}, DESIGN, "cannot be negative"),
        ({"w": [None] + [1.0] * 239}, DESIGN, "has no value in 1 row"),
        ({"w": [0.0] * 240}, DESIGN, "is 0"),
        ({"psu": [None] + [1] * 239}, DESIGN, "has no value in 1 row"),
        ({}, {"cluster": "psu"}, "Too few clusters"),
        ({}, {"time": "stratum"}, "--cluster"),
        ({}, {"cluster": "pus"}, "psu"),
        ({}, {"cluster": 3}, "name of a column"),
        ({}, {"tolerance": 10}, "from 0 to under 1"),
    ],
)
def test_a_bad_design_is_refused(change, options, message):
    assert message in error_from(lambda: dl.check(PAIR, survey() | change, **options))


def test_the_pooled_trend_is_mantel_s(either_engine):
    counts = np.random.default_rng(0).integers(1, 9, (5, 4, 3))
    deviation = variance = 0
    for table in counts:
        x, y = (axis.ravel().repeat(table.ravel()) for axis in np.indices(table.shape))
        deviation += (x - x.mean()) @ y
        variance += len(x) ** 2 * x.var() * y.var() / (len(x) - 1)
    found, both = np.zeros((1, 2)), np.ones((1, 2), bool)
    cells = np.arange(60), counts.ravel(), np.array([0, 60]), np.array([[4, 3]])
    select(pool_tables, 0)(*cells, both[:, 0].copy(), both, found)
    assert found[0] == pytest.approx([deviation**2 / variance, 1])


def test_words_can_be_declared_ordinal():
    words = np.array(["never", "seldom", "sometimes", "often", "always"])
    found = {None: 0, "ordinal": 0}
    for seed in range(30):
        a, b = np.random.default_rng(seed).normal(size=(2, 150))
        x, y = (words[(stats.rankdata(v).astype(int) - 1) // 30] for v in (a, 0.3 * a + b))
        for types in found:
            found[types] += dl.independence_test({"x": x, "y": y}, "x", "y", types=types).violated
    assert found["ordinal"] >= max(24, found[None] + 5)
    assert dl.read_table({"x": x}, types="ordinal").columns["x"].levels == tuple(words)


def test_an_order_that_is_not_clear_must_be_given():
    data = {"x": ["tea", "ale", "gin"]}
    assert "ordinal:" in error_from(lambda: dl.read_table(data, types="ordinal"))
    table = dl.read_table(data, types={"x": "ordinal:tea<ale<gin"})
    assert table.columns["x"].levels == ("tea", "ale", "gin")
    assert "lacks" in error_from(lambda: dl.read_table(data, types={"x": "ordinal:tea<ale"}))


def test_two_things_that_differ_by_stratum_make_no_violation():
    stratum, psu, alarms = np.arange(2_400) // 80, np.arange(2_400) // 40, 0
    for seed in range(40):
        random = np.random.default_rng(seed)
        x, y = random.normal(size=(2, 30))[:, stratum] + random.normal(size=(2, 2_400))
        data = {"x": x, "y": y, "stratum": stratum, "psu": psu}
        alarms += (
            dl.independence_test(data, "x", "y", cluster="psu", strata="stratum").p_value < 0.002
        )
    assert alarms <= 4
