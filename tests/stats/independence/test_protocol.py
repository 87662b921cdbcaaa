import math

import numpy as np
import pytest

import daglens as dl
from daglens.stats.hypotheses import Hypotheses
from daglens.stats.independence.choice import TESTS
from daglens.stats.independence.protocol import IndependenceTest
from daglens.stats.independence.result import Finding

ASKED = [("a", "b", ()), ("a", "c", ("b",)), ("a", "same", ()), ("b", "c", ("a", "same"))]


def chain():
    flips = np.random.default_rng(0).random((3, 400)) < [[0.5], [0.2], [0.2]]
    return dict(zip("abc", flips.cumsum(axis=0) % 2, strict=True)) | {"same": [1] * 400}


@pytest.mark.parametrize("name", TESTS)
@pytest.mark.parametrize("numbers", [False, True])
def test_every_test_returns_findings_that_its_other_methods_agree_with(name, numbers):
    types = "numeric" if numbers and name in ("auto", "fisherz") else None
    test, hypotheses = TESTS[name](dl.read_table(chain(), types=types)), Hypotheses.of(ASKED)
    findings = test.run(hypotheses)
    assert [finding.p < 0.01 for finding in findings] == [True, False, False, True]
    assert [finding.reason for finding in findings] == [None, None, "same is constant", None]
    screened, _ = test.screen(hypotheses.take(np.arange(2)), 0.01)
    assert screened == pytest.approx([finding.p for finding in findings[:2]])
    before = list(findings)
    confirmed = test.confirm_some(hypotheses, findings, np.array([0, 3]), 0.01)
    assert findings == before
    assert all(confirmed[at].p >= findings[at].p for at in (0, 1, 3))


def test_a_new_test_needs_no_change_elsewhere(monkeypatch):
    class Gullible(IndependenceTest):
        def method(self, names):
            return "gullible"

        def _run(self, hypotheses, advance):
            return [Finding("gullible", self.table.total, p=0, effect=1, gain=9)] * len(hypotheses)

        def screen(self, hypotheses, alpha):
            return np.zeros(len(hypotheses)), np.ones(len(hypotheses))

    monkeypatch.setitem(TESTS, "gullible", Gullible)
    report = dl.check(dl.parse_graph("a -> b -> c"), chain(), test="gullible")
    assert (report.verdict, report.repairs[0].pair) == ("contradicted", ("a", "c"))
    assert len(dl.discover(chain(), test="gullible").undirected) == 3


def test_hypotheses_keep_their_sets_when_some_are_taken():
    hypotheses = Hypotheses.of(ASKED)
    assert list(hypotheses) == ASKED
    assert list(hypotheses.take(np.array([3, 0, 1]))) == [ASKED[3], ASKED[0], ASKED[1]]
    sizes = {"a": 2, "b": 3, "c": 5, "same": 7}
    products = hypotheses.over_given(np.multiply, np.array([sizes[n] for n in hypotheses.names]))
    assert products.tolist() == [math.prod(map(sizes.get, given)) for *_, given in ASKED]
