"""The tests by name, and the default: for each hypothesis, the test that fits its columns."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import require_choice
from daglens.stats.hypotheses import Advance, Hypotheses
from daglens.stats.independence.allowances import Allowances
from daglens.stats.independence.categorical.combined import CategoricalTest
from daglens.stats.independence.categorical.textbook import ChiSquare, GTest
from daglens.stats.independence.fisher_z import FisherZ
from daglens.stats.independence.protocol import IndependenceTest
from daglens.stats.independence.residual.residual_test import ResidualTest
from daglens.stats.independence.result import Finding
from daglens.tables.table import Table


class DefaultTest(IndependenceTest):
    """The categorical test where it serves, and else the residual test.

    A would-be violation is tried again for any grouping, order or missing values that can make it.
    """

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        self._mixed, self._allowances = ResidualTest(table), Allowances(table)
        self._categorical = CategoricalTest(table) if table.design.is_simple else self._mixed

    @classmethod
    def _in_a_design(cls) -> type[IndependenceTest]:
        return cls

    @classmethod
    def _for_correlations(cls) -> type[IndependenceTest]:
        return FisherZ

    def _for_columns(self, names: Iterable[str]) -> IndependenceTest:
        categorical = all(self.table.columns[name].categorical for name in names)
        return self._categorical if categorical else self._mixed

    def _shares(self, hypotheses: Hypotheses) -> Iterator[tuple[IndependenceTest, Array]]:
        """Each test that has work to do, with the numbers of its hypotheses."""
        numeric = [not self.table.columns[name].categorical for name in hypotheses.names]
        mixed = hypotheses.involving(numeric)
        if not mixed.all():
            yield self._categorical, np.flatnonzero(~mixed)
        if mixed.any():
            yield self._mixed, np.flatnonzero(mixed)

    def method(self, names: Sequence[str]) -> str:
        return self._for_columns(names).method(names)

    def cost(self, names: Sequence[str]) -> float:
        return self._for_columns(names).cost(names)

    @property
    def gains_add_up(self) -> bool:
        return self._for_columns(self.table.columns).gains_add_up

    def _run(self, hypotheses: Hypotheses, advance: Advance) -> list[Finding]:
        findings: dict[int, Finding] = {}
        for test, numbers in self._shares(hypotheses):
            found = test._run(hypotheses.take(numbers), advance)
            findings.update(zip(numbers.tolist(), found, strict=True))
        return [findings[number] for number in range(len(hypotheses))]

    def doubts(
        self, hypotheses: Hypotheses, findings: Sequence[Finding], threshold: float
    ) -> Array:
        unsure = self._mixed.doubts(hypotheses, findings, threshold)
        return np.asarray(unsure | self._allowances.may_be_biased(hypotheses))

    def confirm(
        self, hypotheses: Hypotheses, findings: Sequence[Finding], threshold: float
    ) -> list[Finding]:
        confirmed = list(findings)
        for test, numbers in self._shares(hypotheses):
            confirmed = test.confirm_some(hypotheses, confirmed, numbers, threshold)
        return self._allowances.applied(hypotheses, confirmed, threshold)

    def allow(
        self, hypotheses: Hypotheses, findings: Sequence[Finding], numbers: Array
    ) -> list[Finding]:
        asked, own = hypotheses.take(numbers), [findings[number] for number in numbers.tolist()]
        allowed = dict(zip(numbers.tolist(), self._allowances.applied(asked, own, 0), strict=True))
        return [allowed.get(number, finding) for number, finding in enumerate(findings)]

    def screen(self, hypotheses: Hypotheses, alpha: float) -> tuple[Array, Array]:
        p, strength = np.empty(len(hypotheses)), np.empty(len(hypotheses))
        for test, numbers in self._shares(hypotheses):
            p[numbers], strength[numbers] = test.screen(hypotheses.take(numbers), alpha)
        return p, strength


TESTS: dict[str, type[IndependenceTest]] = {
    "auto": DefaultTest,
    "chi2": ChiSquare,
    "g2": GTest,
    "fisherz": FisherZ,
}


def named_test(name: str) -> type[IndependenceTest]:
    require_choice("test", name, TESTS)
    return TESTS[name]
