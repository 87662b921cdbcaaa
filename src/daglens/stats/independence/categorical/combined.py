"""The default test on categorical columns.

G finds any dependence, but spends degrees of freedom on every stratum. Where those are many it
shares the level with tests that pool the strata: for a trend if a column has an order, and for any
association that is alike in all of them. Where the strata are sparse, a regression takes the place
of those. The table's shape chooses the tests, and never their p-values.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from daglens._util.arrays import Array
from daglens.kernels.engine import select
from daglens.kernels.tables import contingency as k
from daglens.kernels.tables.by_arrays import pool_tables, steps_for
from daglens.stats.counting.cells import Cells
from daglens.stats.counting.count import count_cells
from daglens.stats.counting.summaries import summaries_of
from daglens.stats.effect_size import effect_sizes
from daglens.stats.hypotheses import Advance, Hypotheses
from daglens.stats.independence.categorical.calibrated_g import CalibratedG
from daglens.stats.independence.protocol import completed
from daglens.stats.independence.residual.long_tables import on_rows, summed_findings
from daglens.stats.independence.residual.planning import Detail
from daglens.stats.independence.residual.residual_test import ResidualTest
from daglens.stats.independence.residual.shared_basis import Fit
from daglens.stats.independence.result import Finding, Sensitivity
from daglens.stats.regression.basis import SPARSE_STRATA
from daglens.tables.options import ORDINAL
from daglens.tables.sampling import SAMPLE_ROWS

_FEW_DF = 6  # with so few, G loses little and has the whole level, unless an order is declared
_G, _POOLED, _TREND = range(3)
_METHODS = np.array([CalibratedG.name, "pooled association", "pooled trend"], object)
# The shares of the three, by whether there is a pooled test and whether there is one for a trend.
_SHARES = np.array([[[1, 0, 0], [0.25, 0, 0.75]], [[0.35, 0.65, 0], [0.15, 0.1, 0.75]]])
_ON_ROWS = "pooled strata"
_G_SHARE_IF_SPARSE = 0.07
_WORTH_CONFIRMING = 0.2  # a p-value for its share


class CategoricalTest(CalibratedG):
    def _run(self, hypotheses: Hypotheses, advance: Advance) -> list[Finding]:
        summaries, statistics, dfs = self._statistics(hypotheses, advance)
        p = self._p_values(summaries)
        shared = np.flatnonzero(dfs[:, _POOLED:].any(axis=1) & ~np.isnan(p))
        best = _best_of_three(p[shared], summaries[shared], statistics[shared], dfs[shared])
        findings = completed(
            dict(zip(shared.tolist(), best, strict=True)),
            hypotheses,
            lambda rest: self._findings(rest, np.delete(summaries, shared, axis=0)),
        )
        if len(sparse := np.flatnonzero(self._is_sparse(hypotheses, summaries))):
            fitted = ResidualTest(self.table).run(hypotheses.take(sparse))
            for number, other in zip(sparse.tolist(), fitted, strict=True):
                findings[number] = _either(findings[number], other, _G_SHARE_IF_SPARSE)
        return findings

    def confirm(
        self, hypotheses: Hypotheses, findings: Sequence[Finding], threshold: float
    ) -> list[Finding]:
        """G is shuffled. If that does not settle it, the other tests are run on the rows."""
        summaries, _, dfs = self._statistics(hypotheses, lambda _: None)
        sparse = self._is_sparse(hypotheses, summaries)
        shares = np.where(sparse, _G_SHARE_IF_SPARSE, _shares(dfs)[:, _G])
        by_g = self._findings(hypotheses, summaries)
        is_close = np.array([f.p for f in by_g]) < _WORTH_CONFIRMING * shares
        suspects = np.flatnonzero(is_close | (shares == 1))
        strictest = threshold * shares.min()
        by_g = CalibratedG(self.table).confirm_some(hypotheses, by_g, suspects, strictest)
        unsettled = (shares < 1) & ~(np.array([f.p for f in by_g]) < threshold * shares)
        others = self._on_rows(hypotheses, unsettled & sparse, unsettled & ~sparse, threshold)
        confirmed = []
        for number, share in enumerate(shares.tolist()):
            first, own = findings[number], by_g[number]
            if number in others:
                found = _either(own, others[number], share)
            elif share < 1 and abs(first.effect) > abs(own.effect) and not own.drivers:
                found = first._replace(p=own.p / share)
            else:
                found = own._replace(p=min(own.p / share, 1))
            p = found.p if sparse[number] or np.isnan(found.p) else max(found.p, first.p)
            confirmed.append(found._replace(p=p, gain=first.gain, sensitivity=first.sensitivity))
        return confirmed

    def _on_rows(
        self, hypotheses: Hypotheses, sparse: Array, pooled: Array, threshold: float
    ) -> dict[int, Finding]:
        """The pooled statistics misjudge rare cells. Their scores, row by row, do not."""
        numbers = np.flatnonzero(pooled)
        asked = list(hypotheses.take(numbers))
        if self.table.total > SAMPLE_ROWS:
            found = summed_findings(self.table, asked, Detail.STRATA, _ON_ROWS)
        else:
            found = list(map(on_rows(self.table, asked, Fit.STRATA, _ON_ROWS).__getitem__, asked))
        if len(more := np.flatnonzero(sparse)):
            test, fitted = ResidualTest(self.table), hypotheses.take(more)
            first = test.run(fitted)
            found += test.confirm_some(
                fitted, first, np.flatnonzero([f.p >= 0 for f in first]), threshold
            )
        return dict(zip([*numbers.tolist(), *more.tolist()], found, strict=True))

    def _is_sparse(self, hypotheses: Hypotheses, summaries: Array) -> Array:
        """With one conditioning column, a regression on it is the same as its strata."""
        several = np.diff(hypotheses.starts)[hypotheses.given] > 1
        thin = summaries[:, k.STRATA] > np.maximum(SPARSE_STRATA * summaries[:, k.ROWS], _FEW_DF)
        return np.asarray(several & thin)

    def _statistics(self, hypotheses: Hypotheses, advance: Advance) -> tuple[Array, Array, Array]:
        """The summaries; and a column of statistics, and of df, for each test. 0 df is no test."""
        columns = [self.table.columns[name] for name in hypotheses.names]
        ends = np.column_stack([hypotheses.x, hypotheses.y])
        scored = np.array([c.ordered and len(c.levels) > 2 for c in columns])[ends]
        declared = np.array([c.type == ORDINAL for c in columns])[ends].any(axis=1)
        summaries = np.empty((len(hypotheses), k.SUMMARY_WIDTH))
        pooled = np.zeros((3, len(hypotheses), 2))

        def summarise(cells: Cells) -> None:
            own = summaries[cells.numbers] = summaries_of(cells, k.WITH_MOMENTS)
            summaries[cells.numbers, k.G] = own[:, k.G].round(9)  # exact independence gives 0
            many = own[:, k.DF] > _FEW_DF
            has_trend = scored[cells.numbers].any(axis=1) & (many | declared[cells.numbers])
            for test, asked, ranks in (
                (_POOLED, many & (own[:, k.STRATA] > 1), np.zeros_like(scored[cells.numbers])),
                (_TREND, has_trend, scored[cells.numbers]),
            ):
                if asked.any():
                    found = np.zeros((len(own), 2))
                    select(pool_tables, steps_for(len(cells.keys)) / 3)(
                        cells.keys, cells.counts, cells.bounds, cells.shapes, asked, ranks, found
                    )
                    pooled[test, cells.numbers] = found

        list(count_cells(self.table, hypotheses, summarise, advance))
        pooled[_G] = summaries[:, [k.G, k.DF]]
        pooled[_POOLED:, self._is_sparse(hypotheses, summaries)] = 0
        return summaries, pooled[:, :, 0].T, pooled[:, :, 1].T


def _shares(dfs: Array) -> Array:
    return np.asarray(_SHARES[(dfs[:, _POOLED] > 0) * 1, (dfs[:, _TREND] > 0) * 1])


def _best_of_three(g_p: Array, summaries: Array, statistics: Array, dfs: Array) -> list[Finding]:
    """The test with the least p-value for its share speaks for each; the larger effect stands."""
    if not len(dfs):
        return []
    shares, every = _shares(dfs), np.arange(len(dfs))
    p = chdtrc(np.maximum(dfs, 1), statistics)
    p[:, _G] = g_p
    with np.errstate(divide="ignore", invalid="ignore"):
        weighted = np.where(shares > 0, p / shares, np.inf)
    best, main = weighted.argmin(axis=1), shares.argmax(axis=1)
    rows = np.maximum(summaries[:, k.ROWS] - summaries[:, k.STRATA], 1)
    shown = np.where(best == _G, main, best)
    df = dfs[every, shown]
    information = -rows * np.log1p(-np.minimum(statistics[every, shown] / rows, 0.999))
    effects, intervals = effect_sizes(rows, information, df, 2 * df)
    by_g = np.flatnonzero(best == _G)
    own = effect_sizes(*summaries[by_g].T[[k.ROWS, k.G, k.MEAN, k.VARIANCE, k.GREATEST_G]])
    for at, effect, interval in zip(by_g.tolist(), *own, strict=True):
        if effect > effects[at]:
            effects[at], intervals[at] = effect, interval
    g_gain = summaries[:, k.G] - 2 * summaries[:, k.MEAN]
    return list(
        map(
            Finding,
            _METHODS[best].tolist(),
            summaries[:, k.ROWS].astype(np.int64).tolist(),
            statistics[every, best].tolist(),
            dfs[every, best].astype(np.int64).tolist(),
            np.minimum(weighted[every, best], 1).tolist(),
            effects,
            intervals,
            np.maximum(g_gain, statistics[every, shown] - 2 * df).tolist(),
            map(
                Sensitivity, dfs[every, main].tolist(), shares[every, main].tolist(), rows.tolist()
            ),
        )
    )


def _either(by_g: Finding, other: Finding, g_share: float) -> Finding:
    """Two tests that share a level. Where one of them is impossible, the other has it all."""
    if other.reason or other.sensitivity is None:
        return by_g
    if by_g.reason:
        return other
    sensitivity = other.sensitivity._replace(share=other.sensitivity.share * (1 - g_share))
    p = min(by_g.p / g_share, other.p / (1 - g_share))
    chosen = by_g if p == by_g.p / g_share and p < 0.05 else other._replace(drivers=by_g.drivers)
    return chosen._replace(p=min(p, 1), gain=max(by_g.gain, other.gain), sensitivity=sensitivity)
