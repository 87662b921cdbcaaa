"""What the tests find about many questions, held in arrays until the results are made."""

from collections.abc import Iterable

import numpy as np

from daglens._util.arrays import Array
from daglens.stats.independence.result import Driver

Hypothesis = tuple[str, str, tuple[str, ...]]  # two columns and the conditioning ones, all sorted

_Z_95_ONE_SIDED, Z_95 = 1.644854, 1.959964


def hypothesis(x: str, y: str, given: Iterable[str]) -> Hypothesis:
    return min(x, y), max(x, y), tuple(sorted(given))


class Findings:
    def __init__(self, size: int) -> None:
        self.n, self.df = np.zeros(size, np.int64), np.zeros(size, np.int64)
        self.statistic, self.effect = np.zeros(size), np.zeros(size)
        self.p = np.full(size, np.nan)  # NaN where untestable
        self.interval = np.zeros((size, 2))
        self.method = np.full(size, "none", object)
        # How much better a model with this dependence fits, less 2 for each parameter (as in AIC).
        self.gain = np.zeros(size)
        self.residual_df = np.zeros(size)  # a regression's residual degrees of freedom
        self.reasons: dict[int, str] = {}
        self.patterns: dict[int, str] = {}
        self.drivers: dict[int, tuple[Driver, ...]] = {}

    def give_up(self, number: int, reason: str) -> None:
        self.reasons[number], self.p[number], self.effect[number] = reason, np.nan, 0

    def take(self, number: int, other: "Findings", source: int | None = None) -> None:
        """Copy all that `other` holds on one question."""
        source = number if source is None else source
        for name, theirs in vars(other).items():
            if not isinstance(theirs, dict) or source in theirs:
                getattr(self, name)[number] = theirs[source]

    def set_effects(
        self,
        numbers: Array,
        statistic: Array,
        null_mean: Array,
        null_variance: Array,
        greatest: Array | None = None,
    ) -> None:
        """Effect sizes from how far a chi-square-like statistic exceeds its null mean.

        The excess over 2n estimates the mutual information I, and sqrt(1 - exp(-2I)) equals the
        partial correlation of normal data. An excess within chance is shrunk to 0, which keeps the
        noise of a large sparse table from passing for an effect. Categories bound I; the scale is
        stretched near the `greatest` statistic, so that total dependence is close to 1.
        """
        self.gain[numbers] = statistic - 2 * null_mean
        excess, n = np.maximum(statistic - null_mean, 0), np.maximum(self.n[numbers], 1)

        def as_correlation(information: Array) -> Array:
            information = np.maximum(information, 0)
            if greatest is not None:
                room = np.maximum(greatest - null_mean, 1e-9)
                information = -room * np.log1p(-np.minimum(information / room, 1 - 1e-12))
            return np.asarray(np.sqrt(-np.expm1(-information / n)))

        noise = _Z_95_ONE_SIDED**2 * null_variance
        self.effect[numbers] = as_correlation(excess - noise / np.maximum(excess, 1e-9))
        # The statistic's variance is null_variance + 4 * excess, so this root has variance 1.
        root = np.sqrt(excess + null_variance / 4)
        low, high = (np.maximum(root + z, 0) ** 2 - null_variance / 4 for z in (-Z_95, Z_95))
        self.interval[numbers, 0] = np.minimum(as_correlation(low), self.effect[numbers])
        self.interval[numbers, 1] = as_correlation(high)


def holm(p: Array) -> Array:
    """Holm's adjusted p-values. NaN stays NaN, and does not count as a test.

    >>> holm(np.array([0.01, np.nan, 0.04, 0.03])).round(2).tolist()
    [0.03, nan, 0.06, 0.06]
    """
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    scaled = p[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted
