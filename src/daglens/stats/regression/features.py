"""What is left of a variable once the conditioning columns have had their say."""

from collections.abc import Sequence

import numpy as np

from daglens._util.arrays import Array
from daglens.stats.regression.projection import Projection
from daglens.stats.regression.variable import Variable
from daglens.stats.whitening import whitener

MOST_LEVELS = 24  # rarer levels are pooled
CLIP = 2.5  # standard deviations
_SD_PER_MEAN_SIZE = 1.2533  # of a normal error
_NOISE = 1e-10  # a mean square under this is rounding
# From here on, single precision is ample for features that are clipped or 0/1, and twice as fast.
_LONG = 50_000


def precision_for(rows: int) -> type[np.floating]:
    return np.float32 if rows >= _LONG else np.float64


def error_scale(mean_sizes: Array, common_shares: Array) -> Array:
    """A robust standard deviation of errors, given the share of each column's commonest value.

    Where nearly all rows have that, as with the dose of a rare drug, the other rows set the scale.
    """
    return np.asarray(_SD_PER_MEAN_SIZE * mean_sizes / (10 * (1 - common_shares)).clip(1e-9, 1))


def values_fit_better(of_values: Array, of_scores: Array, bulk: Array | float) -> Array:
    """Whether to take numbers as they are, from the share that a fit leaves of each form.

    `bulk` is the range of the middle 80% of the values, in standard deviations. Errors larger than
    that are from a few wild values, which bend a fit enough to drown the other rows.
    """
    return np.asarray(of_values < np.minimum(of_scores * (1 - 1e-9), bulk**2))


def residual_features(
    variables: Sequence[Variable], given: Sequence[Variable], projection: Projection, rich: bool
) -> dict[str, Array]:
    """A discrete variable gives its indicators, and then its score if it is ordered. A numeric one
    gives its level, and then its spread. A variable that the basis determines gives no feature.
    """
    found: dict[str, Array] = {}
    precision, several = precision_for(projection.n), len(given) > 1
    # A curve of a plain sum is followed far better from the linear fit than from the full one.
    wants_sum = several and projection.width and (rich or projection.n < _LONG)
    linear = linear_functions(given) if wants_sum else None
    if discrete := [variable for variable in variables if variable.discrete]:
        features = _discrete(discrete, projection, precision, linear)
        found |= zip((variable.name for variable in discrete), features, strict=True)
    if numeric := [variable for variable in variables if not variable.discrete]:
        features = _numeric(numeric, projection, precision, several, linear)
        found |= zip((variable.name for variable in numeric), features, strict=True)
    return found


def plain_features(variables: Sequence[Variable], projection: Projection) -> dict[str, Array]:
    """As a textbook has them: the residuals of a number itself, or of a category's indicators."""
    found = {}
    for variable in variables:
        own = variable.indicators(MOST_LEVELS) if variable.discrete else variable.standard[None]
        left = projection.residuals(own)
        found[variable.name] = left if _mean_squares(left).max() > _NOISE else left[:0]
    return found


def _discrete(
    variables: Sequence[Variable],
    projection: Projection,
    precision: type[np.floating],
    linear: Array | None,
) -> list[Array]:
    """A chance is bounded, and so is a curve of the sum of its causes: the S of a logistic link."""
    blocks = [
        np.concatenate([v.indicators(MOST_LEVELS), v.standard[None]])
        if v.ordered
        else v.indicators(MOST_LEVELS)
        for v in variables
    ]
    forms = np.concatenate(blocks)
    left = projection.residuals(forms)
    ends = np.cumsum([len(block) for block in blocks])[:-1]
    varies = [squares.max() > _NOISE for squares in np.split(_mean_squares(left), ends)]
    left = left.astype(precision)
    if linear is not None:
        index = (forms @ linear.T @ linear / projection.n).astype(precision)[:, None]
        index /= np.maximum(np.sqrt(_mean_squares(index)), 1e-30)[..., None]
        left = _without(left[:, None], projection, *_own_basis(index, projection))[:, 0]
    return [b if kept else b[:0] for b, kept in zip(np.split(left, ends), varies, strict=True)]


def linear_functions(given: Sequence[Variable]) -> Array:
    """Orthonormal rows that span the conditioning columns, less their means."""
    return orthonormal(
        np.concatenate([z.indicators(10) if z.discrete else z.standard[None] for z in given])
    )


def orthonormal(functions: Array) -> Array:
    """Centred rows with mean square 1 and the same span, the strongest direction first."""
    centred = functions - functions.mean(axis=1, keepdims=True)
    return np.asarray(whitener(centred @ centred.T / centred.shape[1], 1e-8) @ centred)


def _mean_squares(features: Array) -> Array:
    return np.asarray(np.einsum("...i,...i->...", features, features) / features.shape[-1])


def _numeric(
    variables: Sequence[Variable],
    projection: Projection,
    precision: type[np.floating],
    several: bool,
    linear: Array | None,
) -> list[Array]:
    count, n = len(variables), projection.n
    forms = np.array([form for v in variables for form in (v.scores, v.standard)])
    left = projection.residuals(forms)
    squares = _mean_squares(left).reshape(count, 2)
    spreads = np.array([variable.typical_spread for variable in variables])
    determined = (squares[:, 1] < np.maximum(1e-9 * spreads**2, 1e-15)) | (squares[:, 0] < 1e-12)
    chosen = 2 * np.arange(count) + values_fit_better(squares[:, 1], squares[:, 0], spreads)
    errors, own = left[chosen].astype(precision), None
    if projection.width and several:
        fits = [
            forms[chosen] - left[chosen],
            *([] if linear is None else [forms[chosen] @ linear.T @ linear / n]),
        ]
        own = _own_basis(np.stack(fits, axis=1, dtype=precision), projection)
        errors = _without(errors[:, None], projection, *own)[:, 0]
    features = np.empty((count, 2, n), precision)
    common_shares = np.array([variable.counts.max() / n for variable in variables])
    scale = error_scale(np.abs(errors).mean(axis=1), common_shares)[:, None]
    np.clip(errors / np.maximum(scale, 1e-30), -CLIP, CLIP, out=features[:, 0])
    np.abs(features[:, 0], out=features[:, 1])
    features = projection.residuals(features.reshape(-1, n)).reshape(count, 2, n)
    if own is not None:
        features = _without(features, projection, *own)
    kept = np.cumprod(_mean_squares(features) > _NOISE, axis=1).sum(axis=1) * ~determined
    return [block[:size] for block, size in zip(features, kept, strict=True)]


def _own_basis(fits: Array, projection: Projection) -> tuple[Array, Array]:
    """Powers of each variable's own fit, which catch a curve of a sum; and their inverse Gram."""
    count, _, n = fits.shape
    powers = np.empty((3, *fits.shape), fits.dtype)
    spread = np.sqrt(np.maximum(_mean_squares(fits), _NOISE))[..., None]
    np.tanh(fits / (1.5 * spread), out=powers[0])
    np.square(powers[0], out=powers[1])
    np.multiply(powers[0], powers[1], out=powers[2])
    powers = projection.residuals(powers.swapaxes(0, 1).reshape(-1, n)).reshape(count, -1, n)
    strengths, directions = np.linalg.eigh(projection.weighted(powers) @ powers.mT)
    floor = np.maximum(_NOISE * n, 100 * np.finfo(fits.dtype).eps * strengths[:, -1:])
    inverse = (strengths > floor) / np.maximum(strengths, floor)
    return powers, directions * inverse[:, None] @ directions.mT


def _without(features: Array, projection: Projection, powers: Array, inverse_gram: Array) -> Array:
    return np.asarray(features - projection.weighted(features) @ powers.mT @ inverse_gram @ powers)
