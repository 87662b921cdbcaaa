"""Least squares and logistic regression, from sums that add up over partitions of the rows."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import DataError, listed, quoted

if TYPE_CHECKING:
    from daglens.tables.table import Table

_PARTITION_CELLS = 1 << 18
_COLLINEAR = 1e-11
_MOST_ROUNDS = 60

Rows = tuple[Array, Array, Array]  # the predictors, one in each row; the response; the counts


class StandardisedDesign:
    """Iterates over the complete rows: 1 and the standardised predictors, the response, counts."""

    def __init__(self, table: "Table", response: str, predictors: Sequence[str]) -> None:
        self._table, self._names = table, [response, *predictors]
        width = 1 + sum(table.columns[name].width for name in predictors)
        self.centre, self.scale = np.zeros((width, 1)), np.ones((width, 1))
        sums = sum((x @ w for x, _, w in self), np.zeros(width))
        self.n = round(sums[0])
        if not self.n:
            raise DataError(f"No row has values for all of {listed(map(quoted, self._names))}.")
        self.centre[1:, 0] = sums[1:] / self.n
        spread = np.sqrt(sum((x * x) @ w for x, _, w in self) / self.n)[:, None]
        # What is constant but for rounding gets no coefficient.
        self.scale = np.where(spread > 1e-13 * np.abs(self.centre), spread, np.inf)

    def __iter__(self) -> Iterator[Rows]:
        response, *predictors = self._names
        most = max(_PARTITION_CELLS // len(self.scale), 256)
        for part in self._table.partitions(self._names, most):
            rows, counts = part.complete_rows(self._names), part.read_counts()
            x = part.design_matrix(predictors, rows, intercept=True).T
            x -= self.centre
            x /= self.scale
            weights = np.ones(x.shape[1]) if counts is None else counts[rows].astype(float)
            yield x, part.read(response)[rows], weights

    @cached_property
    def gram(self) -> Array:
        return np.asarray(sum((x * w) @ x.T for x, _, w in self))

    @property
    def rank(self) -> int:
        return int(np.linalg.matrix_rank(self.gram, hermitian=True, rtol=_COLLINEAR))

    def in_own_units(self, coefficients: Array) -> tuple[tuple[float, ...], ...]:
        slopes = coefficients / self.scale.T
        slopes[:, :1] -= slopes @ self.centre
        return tuple(map(tuple, slopes.tolist()))


def softmax(logits: Array) -> Array:
    """Probabilities along axis 0, from the log odds of every state but the first against it."""
    every = np.concatenate([np.zeros_like(logits[:1]), logits])
    odds = np.exp(every - every.max(axis=0))
    return np.asarray(odds / odds.sum(axis=0))


def _solved(matrix: Array, right: Any) -> Array:
    return np.asarray(np.linalg.pinv(matrix, hermitian=True, rtol=_COLLINEAR) @ right)


def least_squares(design: StandardisedDesign) -> tuple[Array, float]:
    """The coefficients, and the standard deviation of the residuals: 0 for an exact fit."""
    gram = design.gram
    coefficients = np.zeros(len(gram))
    for _ in range(2):  # the second pass, on the residuals, wins back the digits of the first
        coefficients += _solved(gram, sum(x @ (w * (y - coefficients @ x)) for x, y, w in design))
    squares = sum(float(w @ (y - coefficients @ x) ** 2) for x, y, w in design)
    sd = math.sqrt(squares / design.n)
    return coefficients[None], sd if sd > 1e-14 * np.abs(coefficients).sum() else 0.0


def logistic_regression(
    design: Iterable[Rows], outputs: int, width: int
) -> tuple[Array, float, bool]:
    """The coefficients, the log-likelihood, and whether the coefficients settled.

    Newton's method, with steps halved until they help.
    """
    best = np.zeros((outputs, width))
    n = sum(float(weights.sum()) for *_, weights in design)
    step, best_fit = best.copy(), -math.inf
    for _ in range(_MOST_ROUNDS if outputs else 0):
        fit, slope, curvature = _derivatives(design, best + step)
        if fit < best_fit - 1e-9 * abs(best_fit):
            step /= 2
            continue
        best, best_fit = best + step, fit
        step = _solved(curvature, slope.ravel()).reshape(best.shape)
        if step.ravel() @ slope.ravel() < 1e-13 * n:
            break
    return best, best_fit if outputs else 0.0, bool(np.abs(step).max(initial=0) < 0.01)


def _derivatives(design: Iterable[Rows], coefficients: Array) -> tuple[float, Array, Array]:
    outputs, width = coefficients.shape
    fit, slope, curvature = 0.0, np.zeros_like(coefficients), np.zeros((outputs * width,) * 2)
    for x, y, w in design:
        chances = softmax(coefficients @ x)
        fit += w @ np.log(chances[y, np.arange(len(y))].clip(1e-300))
        slope += (((y == np.arange(1, outputs + 1)[:, None]) - chances[1:]) * w) @ x.T
        for one in range(outputs):
            for other in range(one + 1):
                change = w * chances[one + 1] * ((one == other) - chances[other + 1])
                rows, columns = (slice(k * width, (k + 1) * width) for k in (one, other))
                curvature[rows, columns] += (x * change) @ x.T
    return float(fit), slope, np.tril(curvature) + np.tril(curvature, -1).T
