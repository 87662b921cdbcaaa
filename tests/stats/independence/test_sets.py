import numpy as np
import pandas as pd
import pytest
from scipy import stats

import daglens as dl

import oracles
from cases import categorical_sample


@pytest.mark.parametrize(("causes", "numeric"), [(2, False), (2, True), (4, False)])
def test_local_statements_find_an_xor_that_no_pair_shows(causes, numeric):
    random = np.random.default_rng(0)
    data = {f"c{at}": bits for at, bits in enumerate(random.integers(2, size=(causes, 2_000)))}
    data["x"] = sum(data.values()) % 2 + numeric * random.normal(size=2_000)
    graph = dl.Graph(nodes=data)
    assert dl.check(graph, data).verdict == "not contradicted"
    report = dl.check(graph, data, kind="local")
    assert report.verdict == "contradicted"
    assert "even at the same" in str(report)


def test_textbook_tests_take_a_set_as_one_variable():
    frame = pd.DataFrame(np.random.default_rng(0).integers(3, size=(400, 4)), columns=list("abcd"))
    expected = stats.chi2_contingency(pd.crosstab([frame.a, frame.b], [frame.c, frame.d]))
    result = dl.independence_test(frame, ["a", "b"], ["c", "d"], test="chi2")
    assert (result.statistic, result.df, result.p_value) == pytest.approx(
        (expected.statistic, 64, expected.pvalue)
    )


def test_local_checks_rarely_contradict_a_true_diagram(compiled):
    verdicts = []
    for seed in range(150):
        truth = oracles.random_graph(seed, 7, hidden=False)
        graph = truth.replace(latent=truth.nodes[: seed % 2])
        report = dl.check(graph, categorical_sample(truth, 500, seed, levels=2), kind="local")
        assert all(
            oracles.separated(graph, t.statement.x, t.statement.y, t.statement.given)
            for t in report.tests
        )
        covered = {t.statement.x | {y} for t in report.tests for y in t.statement.y}
        assert covered == {s.x | s.y for s in dl.implications(graph)}
        verdicts.append(report.verdict)
    assert verdicts.count("contradicted") <= 9
