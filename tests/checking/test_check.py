import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import daglens as dl

import oracles
from cases import BERKELEY, TRAINING, categorical_sample, error_from


def test_training_programme_is_not_contradicted_and_not_confirmed():
    report = dl.check(dl.parse_graph("P -> S -> E"), TRAINING, counts="n")
    assert report.verdict == "not contradicted"
    assert "does not show that the diagram is right" in str(report)
    assert "confirm" not in str(report).lower()


def test_berkeley_report():
    report = dl.check(dl.parse_graph("Gender -> Dept -> Admit"), BERKELEY, counts="Freq")
    text = " ".join(str(report).split())
    assert report.verdict == "contradicted"
    assert "Admit and Gender are related even at the same Dept" in text
    assert "Where Dept = A" in text
    assert "Admitted for 82% of those with Gender = Female, against 62%" in text
    assert "24 rows, counting 4,526 observations" in text


def test_no_result_depends_on_any_order(either_engine, monkeypatch):
    for seed in range(4):
        truth = oracles.random_graph(seed, 6, hidden=False)
        graph = truth.replace(edges=truth.edges[2:])
        frame = pd.DataFrame(categorical_sample(truth, 300, seed)).map("level {}".format)
        expected = dl.check(graph, frame)
        monkeypatch.setenv("DAGLENS_THREADS", str(seed + 1))
        reordered = frame.sample(frac=1, random_state=seed).iloc[:, ::-1]
        found = dl.check(oracles.shuffled_graph(graph, seed), reordered)
        assert found.tests == expected.tests
        assert json.dumps(found.to_dict()) == json.dumps(expected.to_dict())


def test_each_test_is_the_single_test_with_holms_correction(compiled):
    truth = oracles.random_graph(5, 14, hidden=False)
    truth = truth.replace(edges=truth.edges[::2])
    data = categorical_sample(truth, 40_000, 0, levels=4)
    report = dl.check(truth.replace(edges=truth.edges[1:]), data, test="g2")
    running, tested = (
        0,
        sorted((t for t in report.tests if t.p_value is not None), key=lambda t: t.p_value),
    )
    for rank, result in enumerate(tested):
        alone = dl.independence_test(
            data, result.statement.x, result.statement.y, result.statement.given, "g2"
        )
        assert (alone.statistic, alone.p_value) == (result.statistic, result.p_value)
        running = min(1, max(running, (len(tested) - rank) * result.p_value))
        assert result.p_adjusted == pytest.approx(running)
        assert result.violated == (running <= 0.05)
    effects = [result.effect for result in report.violations]
    assert effects == sorted(effects, reverse=True) != []


def test_true_diagrams_are_rarely_contradicted_on_small_sparse_tables(compiled):
    graphs = [oracles.random_graph(seed, 9, hidden=False) for seed in range(200)]
    tables = [categorical_sample(g, 300, seed, concentration=0.2) for seed, g in enumerate(graphs)]

    def rejected(test):
        return np.mean(
            [
                dl.check(*pair, test=test).verdict == "contradicted"
                for pair in zip(graphs, tables, strict=True)
            ]
        )

    assert rejected("auto") <= 0.06 < rejected("chi2")


def test_latent_and_selected_variables_need_no_column():
    graph = dl.parse_graph("u [latent] s [selected] P <- u -> S -> E -> s")
    report = dl.check(graph, TRAINING, counts="n")
    assert [str(test.statement) for test in report.tests] == ["E _||_ P | S"]
    assert report.inseparable == (("P", "S"),)


def test_a_complete_diagram_is_untestable():
    assert dl.check(dl.parse_graph("P -> S -> E <- P"), TRAINING).verdict == "untestable"


@pytest.mark.parametrize(("test", "most"), [("g2", 30e6), ("auto", 200e6)])
def test_memory_does_not_grow_with_the_possible_strata(test, most, compiled):
    causes = [f"z{number}" for number in range(25)]
    graph = dl.Graph([(cause, effect) for cause in causes for effect in "xy"])
    random = np.random.default_rng(0)
    data = {name: random.integers(10, size=20_000) for name in graph.nodes}
    dl.check(graph, data, test=test)
    tracemalloc.start()
    report = dl.check(graph, data, test=test)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < most  # the default also regresses on the 225 indicators
    assert len(report.tests[0].statement.given) == 25


def test_progress_reaches_the_total(either_engine):
    graph, calls = dl.Graph(nodes=list("abcd")), []
    dl.check(graph, categorical_sample(graph, 100, 0), progress=lambda *call: calls.append(call))
    assert calls[-1] == (6, 6)


def test_labels_cannot_steer_the_terminal():
    data = {"a": ["\x1b[2J", "b"] * 50, "b": ["u", "v"] * 50}
    assert "\x1b" not in str(dl.check(dl.Graph(nodes=["a", "b"]), data))


@pytest.mark.parametrize("alpha", [0, 5, float("nan"), "0.05"])
def test_bad_alpha(alpha):
    assert "between 0 and 1" in error_from(dl.check, dl.Graph(nodes=["P"]), TRAINING, alpha)
