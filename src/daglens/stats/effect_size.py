"""The size of a dependence, on one scale for every test: that of a partial correlation.

A likelihood ratio statistic exceeds its null mean by about 2nI, where I is the conditional mutual
information. For normal data with partial correlation r, I = -ln(1 - r^2) / 2. So

    effect = sqrt(1 - exp(-excess / n))
"""

import math

import numpy as np

from daglens._util.arrays import Array

Z_95 = 1.959964
_Z_95_ONE_SIDED = 1.644854


def as_correlation(excess: Array, n: Array) -> Array:
    return np.asarray(np.sqrt(-np.expm1(-np.maximum(excess, 0) / np.maximum(n, 1))))


def effect_sizes(
    n: Array,
    statistic: Array,
    null_mean: Array,
    null_variance: Array,
    greatest: Array | None = None,
) -> tuple[list[float], list[tuple[float, float]]]:
    """Effects and their 95% intervals, from statistics that are like a chi-square.

    An excess within chance is shrunk to 0, which keeps the noise of a large sparse table from
    passing for an effect. Categories bound I; the scale is stretched near the `greatest` statistic,
    so that total dependence is close to 1.
    """

    def scaled(excess: Array) -> Array:
        if greatest is not None:
            room = np.maximum(greatest - null_mean, 1e-9)
            excess = -room * np.log1p(-np.minimum(np.maximum(excess, 0) / room, 1 - 1e-12))
        return as_correlation(excess, n)

    excess = np.maximum(statistic - null_mean, 0)
    effect = scaled(excess - _Z_95_ONE_SIDED**2 * null_variance / np.maximum(excess, 1e-9))
    # The statistic's variance is null_variance + 4 * excess, so this root has variance 1.
    root = np.sqrt(excess + null_variance / 4)
    low, high = (scaled(np.maximum(root + z, 0) ** 2 - null_variance / 4) for z in (-Z_95, Z_95))
    return effect.tolist(), list(zip(np.minimum(low, effect).tolist(), high.tolist(), strict=True))


def p_beyond(tolerance: float, interval: tuple[float, float]) -> float:
    """The p-value for an effect of at most `tolerance` in size, from its 95% interval."""
    low, high = (math.atanh(max(min(end, 1 - 1e-12), 1e-12 - 1)) for end in interval)
    error = max(high - low, 1e-12) / (2 * Z_95)
    return 0.5 * math.erfc((abs(low + high) / 2 - math.atanh(tolerance)) / error / math.sqrt(2))
