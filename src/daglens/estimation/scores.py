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


def covariance(scores: Sequence[Score], sample: Sample) -> Variance:
    """Where the design has both clusters and time, the larger of their two."""
    parts = np.array([score.parts for score in scores])
    if sample.counts is not None and sample.design.clusters is None and sample.design.times is None:
        parts = parts / np.sqrt(sample.counts)
        found = Variance(parts @ parts.T, sample.observations() - 1)
    else:
        found = max(variances(parts, sample.design), key=lambda each: each.matrix.trace())
    unseen = np.diag([score.unseen for score in scores])
    return Variance(found.matrix + unseen, min(found.df, *(score.df for score in scores)))


def quantity(score: Score, sample: Sample) -> Quantity:
    matrix, df = covariance([score], sample)
    error = math.sqrt(matrix[0, 0])
    margin = float(stdtrit(max(df, 1), (1 + LEVEL) / 2)) * error
    return Quantity(score.value, error, (score.value - margin, score.value + margin))


def ratio(above: Score, below: Score, sample: Sample) -> Quantity | None:
    """Its interval is worked out for its logarithm."""
    if min(above.value, below.value) <= 1e-9 * max(above.value, below.value):
        return None
    found = quantity(above.log() - below.log(), sample)
    value, low, high = np.exp(np.clip([found.value, *found.interval], -700, 700)).tolist()
    return Quantity(value, value * found.standard_error, (low, high))


def p_value(scores: Sequence[Score], sample: Sample) -> float:
    """Wald's test that all are zero."""
    matrix, df = covariance(scores, sample)
    values, count = np.array([score.value for score in scores]), len(scores)
    statistic = float(values @ np.linalg.pinv(matrix, hermitian=True) @ values)
    if not matrix.any():
        return float(not values.any())
    left = max(df - count + 1, 1)
    return float(fdtrc(count, left, statistic * left / (count * max(df, 1))))
