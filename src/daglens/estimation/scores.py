"""An estimate with each row's part in its error, from which any design gives a variance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtrc, stdtrit

from daglens._util.arrays import Array
from daglens.estimation.sample import Sample
from daglens.stats.design.variance import Variance, variances

LEVEL = 0.95


@dataclass(frozen=True)
class Quantity:
    value: float
    standard_error: float
    interval: tuple[float, float]  # of 95%


@dataclass(frozen=True, eq=False)
class Score:
    """The estimate's error is, to first order, the sum of `parts`."""

    value: float
    parts: Array
    unseen: float = (
        0.0  # variance that the rows cannot show: that of events too rare to have occurred
    )
    df: float = math.inf  # if one small group decides the error, what that group leaves

    @classmethod
    def mean(cls, values: Array, shares: Array) -> "Score":
        value = float(values @ shares)
        return cls(value, (values - value) * shares)

    def __add__(self, other: "Score") -> "Score":
        return Score(
            self.value + other.value,
            self.parts + other.parts,
            self.unseen + other.unseen,
            min(self.df, other.df),
        )

    def __sub__(self, other: "Score") -> "Score":
        return self + other * -1

    def __mul__(self, factor: float) -> "Score":
        return Score(self.value * factor, self.parts * factor, self.unseen * factor**2, self.df)

    def log(self) -> "Score":
        return replace(self * (1 / self.value), value=math.log(self.value))

    def among(self, rows: Array) -> "Score":
        """From an estimate on the masked `rows` to one on all, of which the others play no part."""
        parts = np.zeros(len(rows))
        parts[rows] = self.parts
        return replace(self, parts=parts)


def moments(scores: Sequence[Score], sample: Sample) -> tuple[Array, Array, float]:
    """Their values, their covariance, and its degrees of freedom."""
    values, parts = np.array([s.value for s in scores]), np.array([s.parts for s in scores])
    further, df = np.diag([s.unseen for s in scores]), min(score.df for score in scores)
    if whole := sample.whole:
        change, parts, of_table, its_df = whole.carried(parts, sample.origins)
        values, df = values + change, min(df, its_df)
        further = of_table + further * (len(sample) / whole.total) ** 2
    found = _covariance(parts, sample)
    return values, found.matrix + further, min(found.df, df)


def _covariance(parts: Array, sample: Sample) -> Variance:
    """Where the design has both clusters and time, the larger of their two."""
    if sample.counts is not None and sample.design.clusters is None and sample.design.times is None:
        parts = parts / np.sqrt(sample.counts)
        return Variance(parts @ parts.T, sample.observations() - 1)
    return max(variances(parts, sample.design), key=lambda each: each.matrix.trace())


def quantity(score: Score, sample: Sample) -> Quantity:
    values, matrix, df = moments([score], sample)
    value, error = float(values[0]), math.sqrt(matrix[0, 0])
    margin = float(stdtrit(max(df, 1), (1 + LEVEL) / 2)) * error
    return Quantity(value, error, (value - margin, value + margin))


def ratio(above: Score, below: Score, sample: Sample) -> Quantity | None:
    """Its interval is worked out for its logarithm."""
    if min(above.value, below.value) <= 1e-9 * max(above.value, below.value):
        return None
    found = quantity(above.log() - below.log(), sample)
    value, low, high = np.exp(np.clip([found.value, *found.interval], -700, 700)).tolist()
    return Quantity(value, value * found.standard_error, (low, high))


def p_value(scores: Sequence[Score], sample: Sample) -> float:
    """Wald's test that all are zero."""
    (values, matrix, df), count = moments(scores, sample), len(scores)
    statistic = float(values @ np.linalg.pinv(matrix, hermitian=True) @ values)
    if not matrix.any():
        return float(not values.any())
    left = max(df - count + 1, 1)
    return float(fdtrc(count, left, statistic * left / (count * max(df, 1))))
