"""Correlations of items, each on the rows that have both, with their joint variance in a design."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyder, polyval
from scipy.special import ndtri

from daglens._util.arrays import Array
from daglens.stats.design.variance import Variance, variances
from daglens.tables.design import SampleDesign

_CHUNK_CELLS = 1 << 21
_TERMS = 40  # of Mehler's series
_GRID = np.linspace(-0.995, 0.995, 399)


class Items(NamedTuple):
    values: Array  # a row for each item, with NaN for a missing value
    counts: Array
    design: SampleDesign

    @property
    def weights(self) -> Array:
        return self.counts if self.design.weights is None else self.counts * self.design.weights


class Correlations(NamedTuple):
    values: Array
    variances: list[Variance]  # under the design: for clusters and for time
    slopes: Array  # of `values`, by the correlations that the variances are of


def correlations(items: Items, pairs: Array) -> Correlations:
    """NaN where an item does not vary in the rows that have the other."""
    present, weights, (i, j) = ~np.isnan(items.values), items.weights, pairs.T
    centred = np.where(present, items.values, 0)
    centred /= np.maximum(np.abs(centred).max(axis=1, keepdims=True), 1e-300)
    centred -= present * (centred @ weights / np.maximum(present @ weights, 1e-300))[:, None]
    # At [i, j] stands a moment of item i in the rows that have item j too.
    total = np.maximum((present * weights) @ present.T, 1e-300)
    mean = (centred * weights) @ present.T / total
    variance = (centred**2 * weights) @ present.T / total - mean**2
    varies = (variance > 1e-14)[i, j] & (variance > 1e-14)[j, i]
    spread = np.sqrt(np.maximum(variance, 1e-14))
    r = (((centred * weights) @ centred.T / total - mean * mean.T) / spread / spread.T)[i, j]

    def scores(rows: slice) -> Array:
        a = (centred[i, rows] - mean[i, j, None]) / spread[i, j, None]
        b = (centred[j, rows] - mean[j, i, None]) / spread[j, i, None]
        influence = (a * b - r[:, None] / 2 * (a * a + b * b)) * (varies / total[i, j])[:, None]
        return np.asarray(influence * (present[i, rows] & present[j, rows]) * weights[rows])

    if items.design.clusters is None and items.design.times is None:
        step, matrix = max(_CHUNK_CELLS // len(pairs), 1), np.zeros((len(pairs), len(pairs)))
        for start in range(0, len(weights), step):
            part = scores(rows := slice(start, start + step)) / np.sqrt(items.counts[rows])
            matrix += part @ part.T
        found = [Variance(matrix, float(items.counts.sum()) - 1)]
    else:
        found = variances(scores(slice(None)), items.design)
    return Correlations(np.where(varies, r, np.nan), found, np.ones(len(pairs)))


def normal_correlations(items: Items, pairs: Array) -> Correlations:
    """With the variance that normal items would give (Pearson and Filon 1898)."""
    covariance = np.cov(items.values, aweights=items.counts)
    r = covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
    (i, j), (k, m) = pairs.T[:, :, None], pairs.T[:, None, :]
    matrix = (
        r[i, j] * r[k, m] * (r[i, k] ** 2 + r[i, m] ** 2 + r[j, k] ** 2 + r[j, m] ** 2) / 2
        + r[i, k] * r[j, m]
        + r[i, m] * r[j, k]
        - r[i, j] * (r[i, k] * r[i, m] + r[j, k] * r[j, m])
        - r[k, m] * (r[i, k] * r[j, k] + r[i, m] * r[j, m])
    )
    n = float(items.counts.sum())
    return Correlations(r[i, j].ravel(), [Variance(matrix / n, n - 1)], np.ones(len(pairs)))


def response_correlations(items: Items, pairs: Array) -> Correlations:
    """If each item is a rising function of a normal response, the correlations of the responses.

    With the two functions' Hermite coefficients a and b, the items' correlation is the sum of
    a_k b_k rho^k (Mehler's formula). Solving that for rho gives a polychoric correlation.
    """
    scored = [_normal_scores(values, items.weights) for values in items.values]
    found = correlations(items._replace(values=np.array([each[0] for each in scored])), pairs)
    coefficients = np.array([each[1] for each in scored])
    series = (coefficients[pairs[:, 0]] * coefficients[pairs[:, 1]]).T
    curves = np.maximum.accumulate(polyval(_GRID, series), axis=1)
    rho = np.array([np.interp(r, own, _GRID) for r, own in zip(found.values, curves, strict=True)])
    slopes = 1 / np.maximum(polyval(rho, polyder(series), tensor=False), 1e-3)
    return Correlations(rho, found.variances, slopes)


def _normal_scores(values: Array, weights: Array) -> tuple[Array, Sequence[float]]:
    """Each row's mean response, standardised, and that step function's Hermite coefficients."""
    present, scores = ~np.isnan(values), np.full(len(values), np.nan)
    codes = np.unique(values[present], return_inverse=True)[1]
    shares = np.bincount(codes, weights[present]) / max(weights[present].sum(), 1e-300)
    if len(shares) < 2:
        return scores, [0.0] * (_TERMS + 1)
    thresholds = ndtri(shares.cumsum()[:-1].clip(1e-15, 1 - 1e-15))
    density = np.exp(-(thresholds**2) / 2) / math.sqrt(2 * math.pi)
    means = -np.diff(density, prepend=0, append=0) / shares
    means /= math.sqrt(shares @ means**2)
    scores[present], jumps = means[codes], np.diff(means) * density
    coefficients, before, hermite = [0.0], np.zeros(len(jumps)), np.ones(len(jumps))
    for k in range(1, _TERMS + 1):  # `hermite` is the orthonormal polynomial of degree k - 1
        coefficients.append(float(jumps @ hermite) / math.sqrt(k))
        before, hermite = hermite, (thresholds * hermite - math.sqrt(k - 1) * before) / math.sqrt(k)
    return scores, coefficients
