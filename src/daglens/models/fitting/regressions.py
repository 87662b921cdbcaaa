"""Fits linear and logistic regressions, from sums that add up over batches of rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import DataError, LimitError, listed, quoted
from daglens.models.fitting.summary import FittedVariable
from daglens.models.mechanism import States
from daglens.models.regression import Predictor, Regression, softmax
from daglens.tables.table import Table

MAX_COEFFICIENTS = 2_000
_BLOCK_CELLS = 1 << 18
_COLLINEAR = 1e-11
_MOST_ROUNDS = 60


class _Design:
    """The complete rows: 1 and the standardised terms, the response, and the counts."""

    def __init__(
        self, table: Table, name: str, terms: Sequence[Predictor], states: Mapping[str, States]
    ) -> None:
        self._table, self._terms, self._states = table, terms, states
        self._names = [name, *dict.fromkeys(parent for parent, _ in terms)]
        self.centre, self.scale = np.zeros((1 + len(terms), 1)), np.ones((1 + len(terms), 1))
        sums = sum((x @ w for x, _, w in self), np.zeros(1 + len(terms)))
        self.n = round(sums[0])
        if not self.n:
            raise DataError(f"No row has values for all of {listed(map(quoted, self._names))}.")
        self.centre[1:, 0] = sums[1:] / self.n
        spread = np.sqrt(sum((x * x) @ w for x, _, w in self) / self.n)[:, None]
        # What is constant but for rounding gets no coefficient.
        self.scale = np.where(spread > 1e-13 * np.abs(self.centre), spread, np.inf)

    def __iter__(self) -> Iterator[tuple[Array, Array, Array]]:
        incomplete = self._table.incomplete(self._names)
        for arrays, counts in self._table.blocks(
            self._names, max(_BLOCK_CELLS // len(self.scale), 256)
        ):
            columns = dict(zip(self._names, arrays, strict=True))
            weights = np.ones(len(arrays[0])) if counts is None else counts.astype(float)
            if incomplete or counts is not None:
                kept = weights > 0
                for name in incomplete:
                    kept &= columns[name] >= 0 if name in self._states else ~np.isnan(columns[name])
                columns, weights = {n: c[kept] for n, c in columns.items()}, weights[kept]
            x = np.ones((len(self.scale), len(weights)))
            for row, (parent, state) in zip(x[1:], self._terms, strict=True):
                column = columns[parent]
                row[:] = column if state is None else column == self._states[parent].index(state)
            x -= self.centre
            x /= self.scale
            yield x, columns[self._names[0]], weights

    def unseen(self, states: Mapping[str, States], parents: Sequence[str]) -> list[str]:
        """The states of parents that no complete row has."""
        shares = dict(zip(self._terms, self.centre[1:, 0].tolist(), strict=True))
        for parent in states.keys() & parents:
            first, *others = states[parent]
            shares[parent, first] = 1 - sum(shares[parent, state] for state in others)
        absent = (term for term, share in shares.items() if share * self.n < 0.5)
        return sorted(f"{parent}={state}" for parent, state in absent if state is not None)

    def in_own_units(self, coefficients: Array) -> tuple[tuple[float, ...], ...]:
        slopes = coefficients / self.scale.T
        slopes[:, :1] -= slopes @ self.centre
        return tuple(map(tuple, slopes.tolist()))


def fit_regression(
    table: Table, name: str, parents: tuple[str, ...], states: Mapping[str, States]
) -> tuple[Regression, FittedVariable]:
    """A categorical parent enters through each of its states but the first."""
    terms: list[Predictor] = [
        (parent, state)
        for parent in parents
        for state in (states[parent][1:] if parent in states else [None])
    ]
    outputs = len(states[name]) - 1 if name in states else 1
    if outputs * (1 + len(terms)) > MAX_COEFFICIENTS:
        raise LimitError(
            f"The regression of {quoted(name)} would have more than the limit of "
            f"{MAX_COEFFICIENTS:,} coefficients."
        )
    design = _Design(table, name, terms, states)
    gram: Any = sum((x * w) @ x.T for x, _, w in design)
    rank = int(np.linalg.matrix_rank(gram, hermitian=True, rtol=_COLLINEAR))
    notices = [f"The parents of {name} are collinear, so their effects cannot be told apart."]
    if unseen := design.unseen(states, parents):
        notices = [
            f"No row that has {name} has {listed(unseen)}, so its estimates there mean nothing."
        ]
    notices *= rank <= len(terms)
    if name in states:
        coefficients, log_likelihood, settled = _logistic(design, outputs)
        sd, parameters = 0.0, outputs * rank
        notices += [
            f"Some values of its parents rule out a state of {name}, so some of its coefficients "
            "have no finite estimate. Its probabilities still hold."
        ] * (not settled)
    else:
        coefficients, sd = _linear(design, gram)
        if not sd:
            raise DataError(
                f"{quoted(name)} is "
                f"{'an exact linear function of its parents' if parents else 'constant'} in these "
                "rows, so no noise is left to fit."
            )
        parameters, log_likelihood = rank + 1, -design.n * (math.log(2 * math.pi * sd * sd) + 1) / 2
    kind, notice = "logistic" if name in states else "linear", " ".join(notices) or None
    return (
        Regression(parents, tuple(terms), design.in_own_units(coefficients), sd, states.get(name)),
        FittedVariable(name, kind, design.n, parameters, log_likelihood, (), notice),
    )


def _solved(matrix: Array, right: Any) -> Array:
    return np.asarray(np.linalg.pinv(matrix, hermitian=True, rtol=_COLLINEAR) @ right)


def _linear(design: _Design, gram: Array) -> tuple[Array, float]:
    coefficients = np.zeros(len(gram))
    for _ in range(2):  # the second pass, on the residuals, wins back the digits of the first
        coefficients += _solved(gram, sum(x @ (w * (y - coefficients @ x)) for x, y, w in design))
    squares = sum(float(w @ (y - coefficients @ x) ** 2) for x, y, w in design)
    sd = math.sqrt(squares / design.n)
    return coefficients[None], sd if sd > 1e-14 * np.abs(coefficients).sum() else 0.0


def _logistic(design: _Design, outputs: int) -> tuple[Array, float, bool]:
    """Newton's method, with steps halved until they help. Says whether the coefficients settled."""
    best = np.zeros((outputs, len(design.scale)))
    step, best_fit = best.copy(), -math.inf
    for _ in range(_MOST_ROUNDS if outputs else 0):
        fit, slope, curvature = _derivatives(design, best + step)
        if fit < best_fit - 1e-9 * abs(best_fit):
            step /= 2
            continue
        best, best_fit = best + step, fit
        step = _solved(curvature, slope.ravel()).reshape(best.shape)
        if step.ravel() @ slope.ravel() < 1e-13 * design.n:
            break
    return best, best_fit if outputs else 0.0, bool(np.abs(step).max(initial=0) < 0.01)


def _derivatives(design: _Design, coefficients: Array) -> tuple[float, Array, Array]:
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
