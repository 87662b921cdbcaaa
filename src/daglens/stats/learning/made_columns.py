"""Columns that a fit makes of several covariates, so that one term can follow them all at once."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from daglens._util.arrays import Array
from daglens.stats.learning.predictors import Predictor
from daglens.stats.learning.ridge import Ridge
from daglens.stats.learning.terms import MADE, MOST_INDICATORS
from daglens.stats.regression.glm import solved

_MOST_BENDS, _MOST_PAIRS, _MOST_PAIRED = 3, 2, 12
_WELL_FIXED = 25  # a chi-square for each coefficient: an angle of about 10 degrees
_MOSTLY_ONE = 0.6  # a sum with this share in one column is that column's own curve
_FEWEST_CELLS = 12  # products of single levels serve for fewer


def made_columns(ridge: Ridge, exposure: str | None, design: Array) -> list[Predictor]:
    """From a ridge that has only its plain terms, whose first rows are `design`."""
    rows = slice(0, design.shape[1])
    shares = ridge.weights[rows] / ridge.weights[rows].sum()
    residuals = ridge.target[rows] - ridge.mean_and_slope(ridge.coefficients @ design)[0]
    names = [name for name in ridge.inputs.predictors if name != exposure]
    is_own = [term.columns != {exposure} and bool(term.shapes) for term in ridge.terms]
    is_line = [
        own and term.kind == "line" and MADE not in min(term.columns)
        for term, own in zip(ridge.terms, is_own, strict=True)
    ]
    directions = [
        *_fitted_sum(ridge, np.array(is_own)[ridge.owners]),
        *_bends(design, np.array(is_line)[ridge.owners], shares * residuals, shares),
    ]
    first = sum(name.startswith(MADE) for name in names)
    # Rounding must not part rows that are alike.
    sums = (ridge.combined(direction).round(9) for direction in directions)
    found = [Predictor.of_numbers(f"{MADE}{first + at}", own) for at, own in enumerate(sums)]
    covariates = [ridge.inputs.predictors[name] for name in names if not name.startswith(MADE)]
    for one, other in _pairs(covariates, shares * residuals, shares):
        codes = one.codes.astype(np.int32) * (other.size + 1) + other.codes
        found.append(
            Predictor.of_levels(
                f"{MADE}{first + len(found)}", codes, (one.size + 1) * (other.size + 1)
            )
        )
    return found


def _fitted_sum(ridge: Ridge, own: Array) -> list[Array]:
    """It has seen every row, which does no harm only if the rows fix its direction well."""
    fitted = ridge.coefficients[own]
    strength = fitted @ solved(ridge.covariance[np.ix_(own, own)], fitted) if own.any() else 0
    return (
        [ridge.coefficients * own] if strength > _WELL_FIXED * ridge.used * ridge.dispersion else []
    )


def _bends(design: Array, is_line: Array, scores: Array, shares: Array) -> Iterator[Array]:
    """The sums along which the residuals bend: the principal Hessian directions of Li (1992)."""
    if is_line.sum() < 2:
        return
    lines = design[is_line].clip(-4, 4)
    lines -= (lines @ shares)[:, None]
    spreads, axes = np.linalg.eigh((lines * shares) @ lines.T)
    whitening = axes / np.sqrt(spreads.clip(0) + 0.05)
    lines = whitening.T @ lines
    bends, axes = np.linalg.eigh((lines * scores) @ lines.T)
    by_chance = 2 * np.sqrt(len(lines) * (scores @ scores))
    for at in np.argsort(-np.abs(bends))[:_MOST_BENDS]:
        loadings = whitening @ axes[:, at]
        is_a_sum = (loadings**2).max() < _MOSTLY_ONE * (loadings @ loadings)
        if abs(bends[at]) > 1.3 * by_chance and is_a_sum:
            direction = np.zeros(len(is_line))
            direction[is_line] = loadings * np.sign(loadings[np.abs(loadings).argmax()])
            yield direction


def _pairs(
    covariates: list[Predictor], scores: Array, shares: Array
) -> list[tuple[Predictor, Predictor]]:
    """Pairs of categories whose combinations have means of their own."""
    categories = sorted((p for p in covariates if not p.is_numeric), key=lambda p: -p.size)[
        :_MOST_PAIRED
    ]
    noise, found = max((scores @ scores) / (shares @ shares), 1e-12), []
    for one, other in combinations(categories, 2):
        if _FEWEST_CELLS <= one.size * other.size <= min(MOST_INDICATORS, len(scores) / 8):
            cells = one.codes[: len(scores)] * (other.size + 1) + other.codes[: len(scores)]
            variances = np.bincount(cells, shares**2) * noise
            statistic = np.sum(np.bincount(cells, scores) ** 2 / np.maximum(variances, 1e-300))
            df = (one.size - 1) * (other.size - 1)
            if (excess := (statistic - df) / np.sqrt(2 * max(df, 1))) > 4:
                found.append((excess, one, other))
    return [pair[1:] for pair in sorted(found, key=lambda each: -each[0])[:_MOST_PAIRS]]
