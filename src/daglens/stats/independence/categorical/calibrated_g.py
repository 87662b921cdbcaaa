"""The default test on categorical columns.

The textbook compares G with a chi-square whose degrees of freedom count cells. On sparse strata
that is far off, in either direction. This test compares G with its own distribution when x and y
are shuffled within each stratum.
"""

import numpy as np
from scipy.special import chdtrc, gammaincc

from daglens._util.arrays import Array
from daglens.kernels.tables import contingency as k
from daglens.stats.independence.categorical.contingency import ContingencyTest, Strata
from daglens.stats.independence.categorical.shuffles import shuffled_tail
from daglens.stats.independence.result import Finding

_SMALL_EXPECTED = 20  # an empty cell's chance is misjudged, at the levels Holm asks for, up to here


class CalibratedG(ContingencyTest):
    name = "calibrated G"
    null_mean, wanted = k.MEAN, k.WITH_MOMENTS

    def _p_values(self, summaries: Array) -> Array:
        g, mean, variance = summaries.T[[k.G, k.MEAN, k.VARIANCE]]
        testable, p = variance > 1e-7 * np.maximum(mean, 1), np.full(len(summaries), np.nan)
        p[testable] = calibrated_p(g[testable], mean[testable], variance[testable])
        return p

    def _confirmed(self, finding: Finding, strata: Strata, threshold: float) -> Finding:
        """No curve fits a small sparse table, so it is really shuffled."""
        if strata.summary[k.LEAST_EXPECTED] >= _SMALL_EXPECTED:
            return finding
        g, mean, variance = (strata.summary[column] for column in (k.G, k.MEAN, k.VARIANCE))
        shapes = np.ascontiguousarray(strata.records[:, k.HEIGHT :])
        tail = shuffled_tail(strata.margins, shapes, g, mean, variance, threshold)
        return finding._replace(p=max(finding.p, float(tail)), method=f"{self.name} with shuffles")


def calibrated_p(g: Array, mean: Array, variance: Array) -> Array:
    """The tail at `g` of a curve with this mean and variance: a shifted chi-square, or a gamma."""
    shifted = chdtrc(variance / 2, np.maximum(g - mean + variance / 2, 0))
    gamma = gammaincc(mean**2 / variance, g * mean / variance)
    return np.asarray(np.where(variance < 2 * mean, shifted, gamma))
