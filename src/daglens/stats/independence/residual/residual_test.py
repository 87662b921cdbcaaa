"""The default test where a column is numeric, strata are sparse, or the rows have a design.

Features of x and of y are regressed on a flexible basis in the conditioning columns, and the test
asks whether their residuals are correlated. `docs/methods.md` gives the reasons for each choice.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np
from scipy.special import ndtri

from daglens._util.arrays import Array
from daglens.errors import listed
from daglens.stats.hypotheses import Advance, Hypotheses, Hypothesis
from daglens.stats.independence.fisher_z import STRAIGHT_LINES
from daglens.stats.independence.protocol import IndependenceTest, Sets
from daglens.stats.independence.residual.conclusions import residual_findings
from daglens.stats.independence.residual.long_tables import (
    is_long,
    on_rows,
    refitted,
    summed_findings,
)
from daglens.stats.independence.residual.planning import Detail
from daglens.stats.independence.residual.shared_basis import Fit
from daglens.stats.independence.result import Finding
from daglens.tables.sampling import at_hand
from daglens.tables.table import Table

_CLOSE = 1e-4  # in a search, a p-value up to this far under alpha gets a second look
_FEW_ROWS_FOR_A_COLUMN = 150
_FEW_FOR_A_REFIT = 20_000  # rows up to which a refit has other features, and not only another basis


class ResidualTest(IndependenceTest):
    name: ClassVar[str] = "residual test"
    fit: ClassVar[Fit] = Fit.FLEXIBLE

    def method(self, names: Sequence[str]) -> str:
        return self.name

    @property
    def gains_add_up(self) -> bool:
        return False

    def _run(self, hypotheses: Hypotheses, advance: Advance) -> list[Finding]:
        if is_long(self.table) and not self.fit.is_textbook:
            return summed_findings(self.table, list(hypotheses), Detail.COARSE, self.name, advance)
        return residual_findings(
            at_hand(self.table), list(hypotheses), self.fit, self.name, advance
        )

    def doubts(
        self, hypotheses: Hypotheses, findings: Sequence[Finding], threshold: float
    ) -> Array:
        """A first fit that spent a share s of the rows has left a z-score of z sqrt(1 - s), give or
        take sqrt(s). What it missed adds noise too, and its leak can cancel a real association.
        """
        doubted = np.zeros(len(findings), bool)
        fitted = [at for at, f in enumerate(findings) if f.residual_df and not self.fit.is_textbook]
        if fitted:
            own = [findings[at] for at in fitted]
            p, spent, misfit = np.array([(f.p, 1 - f.residual_df / f.n, f.misfit) for f in own]).T
            within_reach = -ndtri(threshold / 2) * (1 - spent) ** 0.5 - 1.5 * spent**0.5
            within_reach -= 0.3 * (self.table.total <= _FEW_FOR_A_REFIT)
            doubted[fitted] = (misfit > 0) | (-ndtri(p / 2) > within_reach)
        return doubted

    def confirm(
        self, hypotheses: Hypotheses, findings: Sequence[Finding], threshold: float
    ) -> list[Finding]:
        """Fit the conditioning columns again, with the functions of them that prove to matter."""
        confirmed = list(findings)
        if not self.fit.is_textbook:
            confirmed = self._without_strata(
                hypotheses, self._refitted(hypotheses, findings, threshold), threshold
            )
        return [
            finding._replace(caveat=self._caveat(hypothesis, finding))
            for hypothesis, finding in zip(hypotheses, confirmed, strict=True)
        ]

    def _refitted(
        self, hypotheses: Hypotheses, findings: Sequence[Finding], threshold: float
    ) -> list[Finding]:
        first = dict(zip(hypotheses, findings, strict=True))
        if is_long(self.table):
            refits = refitted(self.table, first, threshold, self.name)
        else:
            refits = on_rows(self.table, [each for each in first if each[2]], Fit.BEST, self.name)
        for hypothesis, refit in refits.items():
            if refit.residual_df != first[hypothesis].residual_df:
                refits[hypothesis] = refit._replace(method=f"{self.name}, refitted")
        return [refits.get(each, first[each]) for each in hypotheses]

    def _without_strata(
        self, hypotheses: Hypotheses, findings: list[Finding], threshold: float
    ) -> list[Finding]:
        """Two things that each differ by stratum go together by chance. A survey's variance takes
        that for a fact about its population, but it says nothing against a diagram.
        """
        design = self.table.design
        if design.cluster_strata is None or not design.cluster_strata.any():
            return findings
        table, method = self.table.changed(_unstratified), f"{self.name}, unstratified"
        if is_long(table):
            test = ResidualTest(table)
            again = test.confirm(hypotheses, test.run(hypotheses), threshold)
        else:
            again = residual_findings(at_hand(table), list(hypotheses), Fit.BEST, method)
        return [
            new._replace(method=method) if new.p > old.p else old
            for old, new in zip(findings, again, strict=True)
        ]

    def screen(self, hypotheses: Hypotheses, alpha: float) -> tuple[Array, Array]:
        findings = self.run(hypotheses)
        close = np.flatnonzero([_CLOSE * alpha < finding.p <= alpha for finding in findings])
        findings = self.confirm_some(hypotheses, findings, close, alpha)
        return np.array([f.p for f in findings]), np.abs([f.effect for f in findings])

    def _caveat(self, hypothesis: Hypothesis, finding: Finding) -> str | None:
        numeric = [name for name in hypothesis[2] if not self.table.columns[name].categorical]
        if numeric and finding.n < _FEW_ROWS_FOR_A_COLUMN * (1 + len(numeric)):
            return (
                f"a jagged effect of {listed(numeric, 4)}, which {finding.n:,} rows cannot follow"
            )
        return None


def _unstratified(table: Table) -> Table:
    one_stratum = np.zeros(table.design.cluster_count, np.int64)
    return replace(table, design=replace(table.design, cluster_strata=one_stratum))


class DesignCorrelation(ResidualTest):
    """The test of a partial correlation in a design."""

    name, fit, sets = "partial correlation", Fit.TEXTBOOK, Sets.BY_PAIRS

    def _caveat(self, hypothesis: Hypothesis, finding: Finding) -> str | None:
        return STRAIGHT_LINES if hypothesis[2] else None
