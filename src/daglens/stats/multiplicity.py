"""The correction for testing many hypotheses at once (Holm 1979)."""

import numpy as np

from daglens._util.arrays import Array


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
