"""Pearson's chi-square in a sample design, with Rao and Scott's (1984) second-order correction.

X is summed over the strata of the weighted table. D is the design's variance of the log-linear
interactions over the variance that independent rows would give them. Then X / tr(D) is F on
d = tr(D)^2 / tr(D^2) and d times the design's degrees of freedom.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag, null_space
from scipy.special import fdtrc

from daglens._util.arrays import Array
from daglens.errors import LimitError
from daglens.stats.design.variance import between_clusters, totals, variances
from daglens.stats.effect_size import effect_sizes
from daglens.stats.hypotheses import Advance, Hypotheses, Hypothesis
from daglens.stats.independence.categorical.contingency import require_categories
from daglens.stats.independence.protocol import IndependenceTest, Sets
from daglens.stats.independence.result import Finding, Sensitivity
from daglens.stats.regression.anova import numbered
from daglens.tables.sampling import at_hand
from daglens.tables.table import Table

MAX_SCORES = 100_000_000  # rows times degrees of freedom


class RaoScott(IndependenceTest):
    name, sets = "Rao-Scott chi-square", Sets.JOINTLY

    def __init__(self, table: Table) -> None:
        super().__init__(at_hand(table))

    def method(self, names: Sequence[str]) -> str:
        return self.name

    def _run(self, hypotheses: Hypotheses, advance: Advance) -> list[Finding]:
        require_categories(self.table, hypotheses, "this test")
        findings = []
        for hypothesis in hypotheses:
            findings.append(self._finding(hypothesis))
            advance(1)
        return findings

    def screen(self, hypotheses: Hypotheses, alpha: float) -> tuple[Array, Array]:
        findings = self.run(hypotheses)
        return np.array([f.p for f in findings]), np.array([f.effect for f in findings])

    def _finding(self, hypothesis: Hypothesis) -> Finding:
        x, y, given = hypothesis
        rows = self.table.observations([x, y, *given])
        design, stratum = self.table.design.take(rows), np.zeros(self.table.rows, np.int64)[rows]
        for name in given:
            levels = len(self.table.columns[name].levels)
            stratum = numbered(stratum * levels + self.table.read(name)[rows])[0]
        n = len(stratum)
        weights = np.ones(n) if design.weights is None else design.weights
        weights, xs, ys = (
            weights / weights.sum(),
            self.table.read(x)[rows],
            self.table.read(y)[rows],
        )
        statistic, scores, independent = 0.0, list[Array](), []
        for members in np.split(np.argsort(stratum), np.bincount(stratum).cumsum()[:-1]):
            (i, heights), (j, widths) = numbered(xs[members]), numbered(ys[members])
            if min(shape := (len(heights), len(widths))) < 2:
                continue
            cell = i * shape[1] + j
            shares = np.bincount(cell, weights[members], shape[0] * shape[1]).reshape(shape)
            expected = np.outer(shares.sum(axis=1), shares.sum(axis=0)) / shares.sum()
            statistic += n * float(np.sum((shares - expected) ** 2 / expected))
            contrasts = np.kron(*(null_space(np.ones((1, size))) for size in shape)).T
            if n * (sum(map(len, scores)) + len(contrasts)) > MAX_SCORES:
                raise LimitError("This table has too many cells for that test. Use the default.")
            slopes = contrasts / np.where(shares > 0, shares, np.inf).ravel()
            independent.append(slopes @ contrasts.T / n)
            scores.append(np.zeros((len(contrasts), n)))
            scores[-1][:, members] = slopes[:, cell] * weights[members]
        if not scores:
            return Finding(self.name, n, reason=f"{x} and {y} never both vary in one stratum")
        every = np.concatenate(scores)
        every -= every.sum(axis=1, keepdims=True) * weights
        if design.clusters is None or design.times is not None:
            found = variances(every, design)
        else:
            found = [between_clusters(totals(every, design.clusters, design.cluster_count), design)]
        inverse = np.linalg.pinv(block_diag(*independent), hermitian=True)
        tests = [self._corrected(statistic, inverse @ matrix, df, n) for matrix, df in found]
        return max(tests, key=lambda finding: np.nan_to_num(finding.p, nan=2))

    def _corrected(self, statistic: float, effects: Array, design_df: float, n: int) -> Finding:
        if design_df < 2 or not (trace := float(np.trace(effects))) > 1e-9:
            return Finding(self.name, n, reason="its complete rows are in too few clusters")
        d, df = trace**2 / float(np.sum(effects * effects.T)), len(effects)
        rows, scaled = n * df / trace, statistic * df / trace
        (effect,), (interval,) = effect_sizes(*np.array([[rows], [scaled], [df], [2 * df**2 / d]]))
        p = float(fdtrc(d, d * design_df, statistic / trace))
        sensitivity = Sensitivity(df, 1, rows, design_df)
        return Finding(
            self.name, n, statistic / trace, df, p, effect, interval, scaled - 2 * df, sensitivity
        )
