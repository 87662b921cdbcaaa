import numpy as np
import pandas as pd
import pytest
from scipy import stats

import daglens as dl
from daglens.stats.independence.residual import shared_basis
from daglens.stats.regression import features, projection

from cases import error_from

FORK = dl.parse_graph("z -> x; z -> y")


def written(text, tmp_path):
    (tmp_path / "table.csv").write_text(text.replace(" ", "\n"))
    return tmp_path / "table.csv"


@pytest.mark.parametrize("test", ["auto", "fisherz"])
def test_collinear_and_constant(test, tmp_path):
    path = written(
        "x,y,z,site 3,2,1,7 5,1,2,7 7,5,3,7 9,3,4,7 11,8,5,7 13,4,6,7 15,6,7,7 17,9,8,7", tmp_path
    )
    for types in (None, "numeric"):
        report = dl.check(FORK.replace(nodes=["site"]), path, test=test, types=types)
        assert report.verdict == "untestable"
        assert [t.reason for t in report.tests[:3]] == ["site is constant"] * 3
        assert report.tests[3].reason.startswith("x ")
    assert (
        "exact linear function of z" if test == "fisherz" else "determined by z"
    ) in report.tests[3].reason


def test_missing_values(tmp_path):
    path = written(
        "x,y,z,notes 2,1,1, 1,1,2, 4,5,3, 3,2,4, 7,6,5, 5,7,6, 6,6,7, ,3,8, 4,NA,9,", tmp_path
    )
    report = dl.check(FORK, path, test="fisherz")
    (result,) = report.tests
    assert (report.rows, result.n) == (9, 7)
    assert (result.effect, result.p_value) == pytest.approx(
        (0.6696013837141434, 0.1606180073770009)
    )


def test_nominal_coded_as_numbers():
    centre = np.repeat([0, 10, 0], 4)
    data = {
        "x": centre + np.tile([-1, -1, 1, 1], 3),
        "y": centre + np.tile([-1, 1], 6),
        "z": np.repeat([1, 2, 3], 4),
    }
    assert dl.independence_test(data, "x", "y", "z", "fisherz").effect == pytest.approx(
        0.9569377990430622
    )
    report = dl.check(FORK, data, test="fisherz", types={"z": "categorical"})
    assert (report.tests[0].effect, report.tests[0].p_value) == pytest.approx((0, 1), abs=1e-12)
    assert [column.type for column in report.columns] == ["numeric", "numeric", "categorical"]


def test_partial_correlation_agrees_with_least_squares_on_each_tests_own_rows():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        random.normal(size=(300, 5)) @ random.normal(size=(5, 5)) + 1e7, columns=list("abcde")
    )
    frame = frame.mask((random.random(frame.shape) < 0.1) & [True, True, False, True, False])
    frame["n"] = random.integers(3, size=300)
    report = dl.check(dl.parse_graph("a -> {b c} -> d -> e"), frame, test="fisherz", counts="n")
    assert len({result.n for result in report.tests}) > 2
    for result in report.tests:
        s = result.statement
        rows = frame.loc[frame.index.repeat(frame.n), [*s.x, *s.y, *s.given]].dropna().to_numpy()
        rows = rows - rows.mean(axis=0)
        left = rows[:, :2] - rows[:, 2:] @ np.linalg.lstsq(rows[:, 2:], rows[:, :2])[0]
        z, error = np.arctanh(np.corrcoef(left.T)[0, 1]), (len(rows) - len(s.given) - 3) ** -0.5
        assert (result.n, result.effect) == (len(rows), pytest.approx(np.tanh(z)))
        assert result.p_value == pytest.approx(2 * stats.norm.sf(abs(z) / error), rel=1e-4)
        assert result.interval == pytest.approx(
            np.tanh(stats.norm.interval(0.95, z, error)), abs=1e-6
        )


NULLS = {
    "heavy tails": lambda z, r: z.sum(axis=0) + r.standard_t(2, z.shape[1]),
    "skew": lambda z, r: np.exp(z.sum(axis=0) / 2) + r.lognormal(size=z.shape[1]),
    "unequal variance": lambda z, r: np.exp(z[0] / 2) * r.normal(size=z.shape[1]),
    "curves and interactions": lambda z, r: z[0] ** 2 + z[0] * z[1] + r.normal(size=z.shape[1]),
    "counts": lambda z, r: r.poisson(np.exp(2 + z[0] / 2)),
    "many zeros": lambda z, r: np.maximum(z.sum(axis=0) + r.normal(size=z.shape[1]) - 1, 0),
    "rare categories": lambda z, r: np.digitize(z[0] + r.normal(size=z.shape[1]), [0, 2.5, 3.2]),
    "a fast wave": lambda z, r: np.sin(8 * z[0]) + r.normal(size=z.shape[1]),
}


@pytest.mark.parametrize("name", NULLS)
def test_the_level_holds(name):
    random, p = np.random.default_rng(len(name)), []
    for _ in range(50 if "wave" in name else 200):
        z = random.normal(size=(2, 1_000 if "wave" in name else 400))
        data = {"x": NULLS[name](z, random), "y": NULLS[name](z, random), "z0": z[0], "z1": z[1]}
        p.append(dl.independence_test(data, "x", "y", ["z0", "z1"]).p_value)
    assert np.mean(np.array(p) < 0.05) <= 0.085


def test_few_combinations_are_stratified_exactly():
    random, p = np.random.default_rng(1), []
    for _ in range(100):
        age, sex, jagged = (
            random.integers(50, size=1_000),
            random.integers(2, size=1_000),
            random.normal(size=100),
        )
        x, y = 2 * jagged[2 * age + sex] + random.normal(size=(2, 1_000))
        p.append(
            dl.independence_test(
                {"x": x, "y": y, "age": age, "sex": sex}, "x", "y", ["age", "sex"]
            ).p_value
        )
    assert np.mean(np.array(p) < 0.05) <= 0.09


@pytest.mark.parametrize(
    ("link", "pattern"),
    [
        (lambda x, z, e: e - 0.2 * x, "higher x goes with lower y"),
        (lambda x, z, e: e + 0.3 * x**2, "how far x is from its usual value"),
        (lambda x, z, e: e * np.exp(x / 3), "how far y is from its usual value"),
        (lambda x, z, e: e + 0.3 * x * np.sign(z), "changes with z"),
        (lambda x, z, e: np.where(x + e > 1.5, "high", "low"), "y = low goes with lower x"),
    ],
)
def test_each_shape_of_dependence_is_found_and_described(link, pattern):
    x, z, noise = np.random.default_rng(0).normal(size=(3, 2_000))
    result = dl.independence_test({"x": x, "y": link(x, z, noise), "z": z}, "x", "y", "z")
    assert result.p_value < 1e-6
    assert pattern in result.pattern


def test_effects_are_comparable_across_types():
    z, x, noise = np.random.default_rng(0).normal(size=(3, 20_000))
    y = 0.3 * x + np.sqrt(1 - 0.3**2) * noise
    cuts = np.linspace(-2, 2, 8)
    for data in (
        {"x": x + z, "y": y + z, "z": z},
        {"x": np.digitize(x, cuts), "y": y + z, "z": z},
        {"x": np.digitize(x, cuts), "y": np.digitize(y, cuts), "z": z > 0},
    ):
        assert dl.independence_test(data, "x", "y", "z").effect == pytest.approx(0.3, abs=0.025)


def mixed_study(rows=600):
    random = np.random.default_rng(2)
    a, noise = random.normal(size=rows), random.normal(size=(4, rows))
    b, c = np.array(list("uvw"))[np.digitize(a + noise[0], [-1, 1])], np.exp(a / 2 + noise[1])
    frame = pd.DataFrame(
        {"a": a, "b": b, "c": c, "d": (b == "u") + np.log(c) + noise[2], "e": a + noise[3] > 0}
    )
    return dl.parse_graph("a -> {b c} -> d -> e"), frame.assign(
        c=frame.c.mask(random.random(rows) < 0.1)
    )


def p_values(report):
    return pytest.approx([test.p_value for test in report.tests], rel=1e-6)


def test_one_check_picks_each_test_whatever_the_order_scale_or_counts():
    graph, frame = mixed_study()
    report = dl.check(graph.replace(nodes=["f"]), frame.assign(f=frame.index % 2))
    assert {test.method for test in report.tests} >= {"calibrated G", "residual test"}
    expected = p_values(dl.check(graph, frame))
    assert (
        p_values(dl.check(graph, frame.sample(frac=1, random_state=0).iloc[:, ::-1])).expected
        == expected
    )
    assert (
        p_values(dl.check(graph, frame.assign(a=frame.a * 1e200, d=frame.d + 1e4))).expected
        == expected
    )
    counted = frame.assign(n=frame.index % 3)
    expanded = counted.loc[counted.index.repeat(counted.n)]
    assert p_values(dl.check(graph, counted, counts="n")).expected == p_values(
        dl.check(graph, expanded)
    )


def test_long_tables_take_other_roads_to_the_same_result(monkeypatch):
    graph, frame = mixed_study(9_000)
    expected = [test.statistic for test in dl.check(graph, frame).tests]
    monkeypatch.setattr(projection, "_KEPT_CELLS", 0)
    monkeypatch.setattr(shared_basis, "_HELD_CELLS", 0)
    assert [test.statistic for test in dl.check(graph, frame).tests] == pytest.approx(
        expected, rel=1e-6
    )
    monkeypatch.undo()
    for module in (features, shared_basis):
        monkeypatch.setattr(module, "precision_for", lambda _: np.float32)
    assert [test.statistic for test in dl.check(graph, frame).tests] == pytest.approx(
        expected, rel=1e-2
    )


def test_determined_and_identifier_columns_are_untestable():
    z, w, y = np.random.default_rng(0).normal(size=(3, 500))
    data = {
        "z": z,
        "w": w,
        "y": y,
        "grown": np.exp(3 * z),
        "sum": z - 2 * w,
        "id": np.arange(500),
        "code": [f"p{n}" for n in range(500)],
    }
    assert dl.independence_test(data, "grown", "y", "z").reason == "grown is determined by z"
    assert (
        dl.independence_test(data, "sum", "y", ["z", "w"]).reason == "sum is determined by w and z"
    )
    for cut in (z > 0.4, np.array(list("mal"))[np.digitize(z, [-1, 1])], np.round(4 * z)):
        assert (
            dl.independence_test(data | {"cut": cut}, "cut", "y", "z").reason
            == "cut is determined by z"
        )
    assert "identifier" in dl.independence_test(data | {"row": range(500)}, "row", "y").reason
    assert "identifier" in dl.independence_test(data, "id", "y").reason
    assert "identifier" in dl.independence_test(data, "z", "y", "code").reason
    assert "numeric" in error_from(dl.independence_test, data, "z", "y", test="chi2")


@pytest.mark.parametrize("test", ["auto", "fisherz"])
def test_tiny_and_holed_tables_give_a_p_value_or_a_reason(test):
    outcomes = set()
    for seed in range(150):
        random = np.random.default_rng(seed)
        rows = random.integers(1, 25)
        frame = pd.DataFrame(
            random.integers(1, random.integers(2, 30, 4), (rows, 4)) + random.choice([0, 0.5], 4),
            columns=list("abcd"),
        )
        frame = frame.mask(random.random(frame.shape) < random.choice([0, 0.2, 0.6]))
        for result in dl.check(dl.parse_graph("a -> {b c} -> d"), frame, test=test).tests:
            assert (
                result.reason
                if result.p_value is None
                else 0 <= result.p_value <= 1 >= abs(result.effect)
            )
            outcomes.add(result.p_value is None)
    assert outcomes == {True, False}
