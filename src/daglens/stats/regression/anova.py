"""Whether residuals differ between groups of rows: a one-way analysis of variance."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from daglens._util.arrays import Array


class Anova(NamedTuple):
    p: float
    correlation: float  # between two rows of one group


def one_way(values: Array, groups: Array, sizes: Array) -> Anova:
    """`groups` numbers them from 0, and each has a size above 0."""
    n, count = len(values), len(sizes)
    centred = values - values.mean()
    total, between = (
        float(centred @ centred),
        float((np.bincount(groups, centred) ** 2 / sizes).sum()),
    )
    if not (1 < count < n and total > 0):
        return Anova(1.0, 0.0)
    ratio = between / (count - 1) / max((total - between) / (n - count), 1e-12 * total / n)
    typical_size = (n - sizes @ sizes / n) / (count - 1)
    correlation = max(ratio - 1, 0) / (ratio - 1 + typical_size) if ratio > 1 else 0.0
    return Anova(float(fdtrc(count - 1, n - count, ratio)), float(correlation))


def numbered(values: Array) -> tuple[Array, Array]:
    """Each value's rank among the distinct ones, and how often each of those occurs."""
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return groups, sizes
