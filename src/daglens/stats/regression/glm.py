"""Linear, logistic and log-linear regression, from sums that add up over partitions of the rows."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial, reduce
from itertools import starmap
from typing import TYPE_CHECKING, Any

import numpy as np

from daglens._util.arrays import Array
from daglens._util.sums import added
from daglens.errors import DataError, listed, quoted
from daglens.tables.design import SampleDesign

if TYPE_CHECKING:
    from daglens.tables.table import Table

_PARTITION_CELLS, _PARTITION_ROWS = 1 << 18, 8_192  # so that a partition's matrix stays in cache
_KEPT_CELLS = 1 << 24
_WIDE, _LARGE = 30, 200
_COLLINEAR = 1e-11
_MOST_ROUNDS = 60
_SLIGHT_GAIN = 0.02  # as a chi-square

Rows = tuple[Array, Array, Array]  # the predictors, one in each row; the response; the counts
Summarise = Callable[[Array, Array, Array], Any]  # of those, to sums
_Derivatives = tuple[float, Array, Array]  # a log-likelihood, its slope and its curvature


class StandardisedDesign:
    """Iterates over the complete rows: 1 and the standardised predictors, the response, counts.

    A category with many levels keeps plain indicators, and makes the matrix sparse.
    """

    def __init__(
        self,
        table: "Table",
        response: str,
        predictors: Sequence[str],
        further: Callable[["Table", Array], Sequence[Array]] = lambda *_: (),
    ) -> None:
        """`further` gives more columns, for the rows of a partition that a mask picks."""
        self._table, self._names, self._further = table, [response, *predictors], further
        widths = [table.columns[name].width for name in predictors]
        self._wide = {n for n, width in zip(predictors, widths, strict=True) if width > _WIDE}
        self._kept: list[Rows] | None = None
        self.centre: Array = np.zeros((1, 1))
        self.scale: Array = np.ones((1, 1))
        sums = self.total(lambda x, _, w: x @ w)
        self.n = round(np.ravel(sums)[0])
        if not self.n:
            raise DataError(f"No row has values for all of {listed(map(quoted, self._names))}.")
        self.means = np.asarray(sums) / self.n
        self.is_indicator = np.zeros(len(self.means), bool)  # of a category with many levels
        self.is_indicator[1 : 1 + sum(widths)] = np.repeat(
            [n in self._wide for n in predictors], widths
        )
        self.centre = np.r_[0, self.means[1:] * ~self.is_indicator[1:]][:, None]
        self.scale = np.ones_like(self.centre)
        spread = np.sqrt(self.total(lambda x, _, w: (x * x) @ w) / self.n)[:, None]
        # What is constant but for rounding gets no coefficient.
        self.scale = np.where(spread > 1e-13 * np.abs(self.centre), spread, np.inf)
        self.scale[self.is_indicator] = 1
        if not table.remote and table.rows * np.count_nonzero(~self.is_indicator) <= _KEPT_CELLS:
            self._kept = list(self)

    def total(self, summarise: Summarise) -> Any:
        """Of what `summarise` makes of each partition's rows."""
        if self._kept is not None:
            return total(self._kept, summarise)
        rowless = copy(self)
        rowless._table = replace(
            self._table, batches={}, remote=None, unused=None, design=SampleDesign()
        )
        return self._table.summed(lambda table: total(rowless._rows_of(table), summarise))

    def __iter__(self) -> Iterator[Rows]:
        return self._rows_of(self._table)

    def _rows_of(self, table: "Table") -> Iterator[Rows]:
        if self._kept is not None:
            yield from self._kept
            return
        narrow = sum(self._table.columns[n].width for n in self._names if n not in self._wide)
        most = max(min(_PARTITION_CELLS // (narrow + 1), _PARTITION_ROWS), 256)
        most *= 16 if self._wide else 1
        for part in table.partitions(self._names, most):
            rows, counts = part.complete_rows(self._names), part.read_counts()
            weights = np.ones(rows.sum()) if counts is None else counts[rows].astype(float)
            yield self._matrix(part, rows), part.read(self._names[0])[rows], weights

    def whole(self) -> Rows:
        """All partitions at once."""
        x, y, weights = zip(*self, strict=True)
        if not self._wide:
            return np.hstack(x), np.concatenate(y), np.concatenate(weights)
        from scipy import sparse

        return sparse.hstack(x, "csr"), np.concatenate(y), np.concatenate(weights)

    def _matrix(self, part: "Table", rows: Array) -> Any:
        blocks: list[Any] = [np.ones((1, n := int(rows.sum())))]
        for name in self._names[1:]:
            if name in self._wide:
                from scipy import sparse

                shape = len(part.columns[name].levels), n
                blocks.append(
                    sparse.csr_array((np.ones(n), (part.read(name)[rows], np.arange(n))), shape)[1:]
                )
            else:
                blocks.append(part.design_matrix([name], rows).T)
        if len(more := self._further(part, rows)):
            blocks.append(np.array(more))
        start = 0
        for block in blocks:
            if isinstance(block, np.ndarray) and len(self.centre) > 1:
                block -= self.centre[start : start + len(block)]
                block /= self.scale[start : start + len(block)]
            start += block.shape[0]
        return sparse.vstack(blocks, "csr") if self._wide else np.concatenate(blocks)

    @cached_property
    def gram(self) -> Array:
        return np.asarray(self.total(lambda x, _, w: cross_products(x, w)))

    @cached_property
    def rank(self) -> int:
        return int(np.linalg.matrix_rank(self.gram, hermitian=True, rtol=_COLLINEAR))

    def in_own_units(self, coefficients: Array) -> tuple[tuple[float, ...], ...]:
        slopes = coefficients / self.scale.T
        slopes[:, :1] -= slopes @ self.centre
        return tuple(map(tuple, slopes.tolist()))

    def standardised(self, own_units: Sequence[Sequence[float]]) -> Array:
        """The inverse of `in_own_units`."""
        slopes = np.array(own_units)
        slopes[:, :1] += slopes @ self.centre
        return np.asarray(slopes * np.nan_to_num(self.scale.T, posinf=0))


def total(design: Iterable[Rows], summarise: Summarise) -> Any:
    if isinstance(design, StandardisedDesign):
        return design.total(summarise)
    return reduce(added, starmap(summarise, design))


def softmax(logits: Array) -> Array:
    """Probabilities along axis 0, from the log odds of every state but the first against it."""
    every = np.concatenate([np.zeros_like(logits[:1]), logits])
    odds = np.exp(every - every.max(axis=0))
    return np.asarray(odds / odds.sum(axis=0))


def cross_products(x: Any, weights: Array) -> Array:
    """Of the rows of a dense or a sparse matrix."""
    found = (x * weights) @ x.T
    return found if isinstance(found, np.ndarray) else np.asarray(found.toarray())


def solved(matrix: Array, right: Any) -> Array:
    """Least-squares normal equations, which may be singular."""
    if len(matrix) <= _LARGE:
        return np.asarray(np.linalg.pinv(matrix, hermitian=True, rtol=_COLLINEAR) @ right)
    from scipy.linalg import cho_factor, cho_solve

    floor = 100 * _COLLINEAR * np.maximum(matrix.diagonal(), 1)
    return np.asarray(cho_solve(cho_factor(matrix + np.diag(floor)), right))


def natural_spline(values: Array, knots: Sequence[float]) -> Array:
    """The curves beside the straight line: cubic between the knots, and straight beyond them."""
    places = (np.array(knots)[:, None] - knots[0]) / (knots[-1] - knots[0])
    cubes = np.maximum((values - knots[0]) / (knots[-1] - knots[0]) - places, 0)
    cubes *= cubes * cubes
    slopes = (cubes[:-1] - cubes[-1]) / (1 - places[:-1])
    return np.asarray(slopes[:-1] - slopes[-1])


def least_squares(design: StandardisedDesign) -> tuple[Array, float]:
    """The coefficients, and the standard deviation of the residuals: 0 for an exact fit."""
    gram = design.gram
    coefficients = np.zeros(len(gram))

    def left(x: Array, y: Array, w: Array) -> tuple[Array, float]:
        residuals = y - coefficients @ x
        return x @ (w * residuals), float(w @ residuals**2)

    for _ in range(2):  # the second pass, on the residuals, wins back the digits of the first
        coefficients += solved(gram, design.total(left)[0])
    squares = design.total(left)[1]
    sd = math.sqrt(squares / design.n)
    return coefficients[None], sd if sd > 1e-14 * np.abs(coefficients).sum() else 0.0


def logistic_regression(
    design: Iterable[Rows],
    outputs: int,
    width: int,
    ridge: Array | None = None,
    near: Array | None = None,
    is_rough: bool = True,
) -> tuple[Array, float, bool]:
    """The coefficients, the log-likelihood, and whether the coefficients settled.

    `ridge` is the precision of a normal prior on each coefficient. With coefficients `near` the
    best, it starts from those; if `is_rough`, it then stops once a step gains far less than chance.
    """
    start = np.zeros((outputs, width)) if near is None else near
    if not outputs:
        return start, 0, True
    least_gain = _SLIGHT_GAIN if is_rough and near is not None else 0
    return _newton(design, _logistic_derivatives, start, ridge, least_gain)


def log_linear_regression(
    design: StandardisedDesign, power: float, ridge: Array, near: Array | None = None
) -> Array:
    """The logarithm of the mean, by quasi-likelihood with a variance of mean ** power.

    It is consistent whatever the true variance is (Wedderburn 1974).
    """
    unit = design.total(lambda _, y, w: float(w @ y)) / design.n
    start = np.zeros((1, len(design.scale)))
    if near is not None:
        start = near - math.log(unit) * np.eye(*near.shape)

    def derivatives(coefficients: Array, x: Array, y: Array, w: Array) -> _Derivatives:
        logs = (coefficients[0] @ x).clip(-50, 50)
        by_y, by_mean = y / unit * np.exp((1 - power) * logs), np.exp((2 - power) * logs)
        first = y / unit * logs if power == 1 else by_y / (1 - power)
        fit = w @ (first - (logs if power == 2 else by_mean / (2 - power)))
        curvature = cross_products(x, w * ((power - 1) * by_y + (2 - power) * by_mean))
        return float(fit), (x @ (w * (by_y - by_mean)))[None], curvature

    coefficients = _newton(design, derivatives, start, ridge)[0]
    coefficients[0, 0] += math.log(unit)
    return coefficients


def _newton(
    design: Iterable[Rows],
    derivatives: Callable[[Array, Array, Array, Array], _Derivatives],
    best: Array,
    ridge: Array | None,
    least_gain: float = 0,
) -> tuple[Array, float, bool]:
    """With steps halved until they help."""
    n = design.n if isinstance(design, StandardisedDesign) else sum(w.sum() for *_, w in design)
    prior = np.broadcast_to(0 if ridge is None else ridge, best.shape)
    step, best_fit = np.zeros_like(best), -math.inf
    for _ in range(_MOST_ROUNDS):
        fit, slope, curvature = total(design, partial(derivatives, tried := best + step))
        fit -= float(np.sum(prior * tried**2)) / 2
        if fit < best_fit - 1e-9 * abs(best_fit):
            step /= 2
            continue
        best, best_fit, slope = tried, fit, slope - prior * tried
        step = solved(curvature + np.diag(prior.ravel()), slope.ravel()).reshape(best.shape)
        if step.ravel() @ slope.ravel() < max(1e-13 * n, least_gain):
            break
    likelihood = best_fit + float(np.sum(prior * best**2)) / 2
    return best, likelihood, bool(np.abs(step).max(initial=0) < 0.01)


def _logistic_derivatives(coefficients: Array, x: Array, y: Array, w: Array) -> _Derivatives:
    outputs, width = coefficients.shape
    chances, curvature = softmax(coefficients @ x), np.zeros((outputs * width,) * 2)
    fit = w @ np.log(chances[y, np.arange(len(y))].clip(1e-300))
    slope = (((y == np.arange(1, outputs + 1)[:, None]) - chances[1:]) * w) @ x.T
    for one in range(outputs):
        for other in range(one + 1):
            change = w * chances[one + 1] * ((one == other) - chances[other + 1])
            rows, columns = (slice(k * width, (k + 1) * width) for k in (one, other))
            curvature[rows, columns] = cross_products(x, change)
    return float(fit), slope, np.tril(curvature) + np.tril(curvature, -1).T
