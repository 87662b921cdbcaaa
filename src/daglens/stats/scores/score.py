"""What a search asks of a score. Variables are known by their places in `names`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from daglens._util.arrays import Array
from daglens.kernels.engine import select
from daglens.kernels.orders.families import Sums, Tables, gains
from daglens.tables.table import Table

Parents = Sequence[Sequence[int]]

_SMALL_TABLE = 10  # its variables times the root of its rows


def arrow_level(alpha: float, n: float, variables: int) -> float:
    """The p-value at which an arrow just pays.

    Falling with the root of the rows is Schwarz's (1978) criterion, and falling with the variables
    allows for the pairs that are tried (Foygel and Drton 2010).
    """
    return alpha * min(1, _SMALL_TABLE / (variables * math.sqrt(n)))


def row_weights(table: Table) -> tuple[Array | None, float]:
    """Each row's weight, if they differ; and their sum, which is the rows that they are worth."""
    counts, weights = table.read_counts(), table.design.weights
    if weights is None:
        return (None if counts is None else counts.astype(float)), float(table.total)
    own = weights / weights.max() * (1 if counts is None else counts)
    own = own * own.sum() / (own @ (weights / weights.max()))  # Kish's (1965) effective size
    return own, float(own.sum())


class Score(ABC):
    """Twice a log likelihood. It also serves as a test of independence."""

    name: str
    names: Sequence[str]
    n: float
    inflation: Array  # of each pair's chi-square, by the design and by holes
    costs: Array  # of an arrow between each pair
    cost = 1.0  # about how many microseconds a test takes
    slowness = 1.0  # of a family in the interpreter, beside one of correlations
    is_approximate: bool  # whether a dependence can show that only comes of the score's own form

    @abstractmethod
    def for_kernels(self, costs: Array) -> tuple[Sums, Tables]: ...

    def method(self, names: Sequence[str]) -> str:
        return self.name

    def gains(self, rows: Array) -> Array:
        """For each row of x, y and the conditioning variables, with -1 for none: what x adds to
        the likelihood of y, its degrees of freedom, and what it adds to the score.
        """
        found = np.empty((3, len(rows)))
        run = select(gains, 100 * len(rows), type(self).__name__)
        run(*self.for_kernels(self.costs), np.ascontiguousarray(rows, np.int16), found)
        return found

    def __call__(self, rows: Array) -> tuple[Array, Array]:
        """As `Tester`: the p-values, and a strength."""
        gain, df, _ = self.gains(rows)
        gain = gain.clip(0) / self.inflation[rows[:, 0], rows[:, 1]]
        return chdtrc(np.where(df > 0, df, np.nan), gain), gain / self.n
