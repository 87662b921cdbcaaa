"""Finds shapes that a fit has missed: steps, a threshold on a sum, curves and waves."""

from collections.abc import Sequence
from itertools import combinations, islice

import numpy as np
from scipy.special import expit

from daglens._util.arrays import Array
from daglens.stats.regression.anova import numbered, one_way
from daglens.stats.regression.projection import Projection
from daglens.stats.regression.variable import Variable

# Squared t statistics: what one variable must show, about p = 0.002, and what two must on average.
_LEAST_GAIN, _LEAST_SHARED_GAIN = 10, 5
_MOST_PAIRS, _FEWEST_BANDS = 200, 20
_SIGMOID_ROWS, _SIGMOID_INPUTS = 5_000, 40


def steps(residuals: Array, given: Sequence[Variable], projection: Projection) -> list[Array]:
    steps = [z.codes > _best_cut(z.codes, residuals) for z in given if not z.discrete]
    if not steps:
        return []
    gains = _gains(np.array(steps, float), residuals, projection)
    return [step * 1.0 for step, gain in zip(steps, gains, strict=True) if gain > _LEAST_GAIN]


def _best_cut(codes: Array, residuals: Array) -> int:
    """A step that a smooth fit has missed leaves a cusp in the running total of its residuals."""
    return int(np.abs(np.bincount(codes, residuals).cumsum()[:-1]).argmax())


def sigmoid(target: Array, residuals: Array, linear: Array, projection: Projection) -> list[Array]:
    """A logistic curve of a weighted sum, as steep as it needs to be: a link, or a threshold.

    Where rows are plenty its derivatives come with it, so that an error in its weights does no
    harm.
    """
    n, slopes = projection.n, linear @ target / projection.n
    if not (1 < len(linear) <= min(_SIGMOID_INPUTS, n / 15) and slopes @ slopes > 1e-12):
        return []
    index = (slopes := slopes / np.linalg.norm(slopes)) @ linear
    cuts = np.quantile(index, np.linspace(0.05, 0.95, 10))
    gains = _gains(expit(4 * (index - cuts[:, None])), residuals, projection)
    if gains.max() < _LEAST_GAIN:
        return []
    inputs = np.concatenate([np.ones((1, n)), linear])
    rows = np.argsort(index.round(9), kind="stable")[:: n // _SIGMOID_ROWS + 1]
    start = 4 * np.append(-cuts[gains.argmax()], slopes)
    curve = expit(_fitted_sigmoid(target[rows], inputs[:, rows], start) @ inputs)
    return [curve, *(inputs * curve * (1 - curve))] if n > 100 * len(inputs) else [curve]


def _fitted_sigmoid(target: Array, inputs: Array, start: Array) -> Array:
    """The weights w of the least-squares fit  target = a'x + c expit(w'x)."""
    from scipy.optimize import least_squares

    size, scale = (
        len(inputs),
        0.002 * target.std(),
    )  # a slight penalty keeps a step's weights finite

    def errors(parameters: Array) -> Array:
        weights, slopes, height = parameters[:size], parameters[size:-1], parameters[-1]
        return np.append(
            slopes @ inputs + height * expit(weights @ inputs) - target, scale * weights
        )

    def jacobian(parameters: Array) -> Array:
        curve = expit(parameters[:size] @ inputs)
        by_row = np.vstack([inputs * (parameters[-1] * curve * (1 - curve)), inputs, curve]).T
        return np.vstack([by_row, scale * np.eye(size, len(parameters))])

    rest = np.linalg.lstsq(np.vstack([inputs, expit(start @ inputs)]).T, target)[0]
    fit = least_squares(errors, np.append(start, rest), jacobian, method="lm", max_nfev=40)
    return np.asarray(fit.x[:size])


def shows_curves(left: Array, given: Sequence[Variable], projection: Projection) -> bool:
    """Whether one row of residuals clearly follows a square, cube or product, or two fairly do."""
    scored = [z for z in given if z.ordered or len(z.values) == 2 or not z.discrete]
    candidates = [a.standard * b.standard for a, b in islice(combinations(scored, 2), _MOST_PAIRS)]
    for z in scored:
        candidates += [z.standard**2, z.ranks() ** 2, z.ranks() ** 3] if not z.discrete else []
    if not candidates:
        return False
    gains = np.sort([_gains(np.array(candidates), own, projection) for own in left], axis=0)
    shared = gains[-2:].prod(axis=0) ** 0.5
    return bool(shared.max() > _LEAST_SHARED_GAIN or gains.max() > _LEAST_GAIN)


def _gains(candidates: Array, residuals: Array, projection: Projection) -> Array:
    """The squared t statistic of each candidate, if it alone were added."""
    new = projection.residuals(candidates)
    sizes = np.einsum("ij,ij->i", new, new)
    variance = max(float(residuals @ residuals), 1e-300) / max(projection.n - projection.rank, 1)
    return np.asarray((new @ residuals) ** 2 / np.where(sizes > 1e-6, sizes, np.inf) / variance)


def band_p_values(left: Array, z: Variable) -> list[float]:
    """For each row of residuals, whether it differs between narrow bands of a number."""
    if z.discrete or len(z.values) <= _FEWEST_BANDS:
        return [1.0] * len(left)
    count = max(round(1.5 * len(z.data) ** 0.5), _FEWEST_BANDS)
    bands, sizes = numbered(((z.ranks() + 1) * count / 2).astype(np.int64))
    return [one_way(residuals, bands, sizes).p for residuals in left]
