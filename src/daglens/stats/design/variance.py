"""The variance of a sum of scores, one for each row, under a sample design.

Clusters (Binder 1983): add the scores within each cluster, take from each total its share of the
whole sum, and centre the totals within each stratum. With m clusters in a stratum, it adds
m / (m - 1) times their sum of squares. The degrees of freedom are the clusters less the strata.

Time (Lazarus, Lewis, Stock and Watson 2018): the mean square of the scores' B slowest cosine
coefficients, which has B degrees of freedom.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from daglens._util.arrays import Array
from daglens.tables.design import SampleDesign

MOST_CLUSTERS, MOST_TIMES = 256, 2_048  # that get a total of their own in a long table
_FEWEST_COSINES = 3


class Variance(NamedTuple):
    matrix: Array
    df: float


def variances(scores: Array, design: SampleDesign) -> list[Variance]:
    """One for the clusters and one for time, as far as the design has them.

    `scores` has a row for each statistic, with the weights already in it.
    """
    found = [] if design.times is None else [_long_run(totals(scores, design.times))]
    if design.clusters is not None:
        sums = totals(scores, design.clusters, design.cluster_count)
        found.append(between_clusters(_less_their_shares(sums, design), design))
    return found or [Variance(scores @ scores.T, scores.shape[1] - 1)]


def totals_by_group(
    scores: Array, weights: Array, design: SampleDesign
) -> dict[str, tuple[Array, Array]]:
    """Sums that merge: for the clusters and for time, each group's weight and scores."""
    design, found = design.coarsened(MOST_CLUSTERS, MOST_TIMES), {}
    for role, groups, count in (
        ("clusters", design.clusters, design.cluster_count),
        ("times", design.times, design.time_count),
    ):
        if groups is not None:
            found[role] = np.bincount(groups, weights, count), totals(scores, groups, count)
    return found


def variances_by_group(
    by_role: Mapping[str, tuple[Array, Array]], design: SampleDesign
) -> list[Variance]:
    """From `totals_by_group`. Each group's totals stand as one row."""
    design, found = design.take(slice(0)).coarsened(MOST_CLUSTERS, MOST_TIMES), []
    for role, (sizes, sums) in by_role.items():
        groups = np.flatnonzero(sizes)
        own = SampleDesign(times=groups)
        if role == "clusters":
            own = replace(design, clusters=groups, weights=sizes[groups], times=None)
        found += variances(sums[:, groups], own)
    return found


def _less_their_shares(sums: Array, design: SampleDesign) -> Array:
    """A large cluster pulls the whole towards itself, which the jackknife's factor undoes."""
    assert design.clusters is not None
    sizes = np.bincount(design.clusters, design.weights, design.cluster_count)
    shares = sizes / sizes.sum()
    factors = (1 - 1 / np.count_nonzero(sizes)) / np.maximum(1 - shares, 1e-9)
    return np.asarray((sums - sums.sum(axis=1, keepdims=True) * shares) * factors)


def totals(scores: Array, groups: Array, count: int = 0) -> Array:
    return np.array([np.bincount(groups, row, count) for row in scores])


def between_clusters(sums: Array, design: SampleDesign) -> Variance:
    """From each cluster's totals."""
    clusters, strata = design.clusters, design.cluster_strata
    assert clusters is not None
    assert strata is not None
    sizes = np.bincount(strata)
    means = totals(sums, strata) / sizes
    # A stratum with one cluster has no spread of its own, so it is measured from the grand mean.
    means[:, sizes == 1] = sums.mean(axis=1, keepdims=True)
    centred = (sums - means[:, strata]) * np.sqrt(sizes / np.maximum(sizes - 1, 1))[strata]
    present = np.bincount(clusters, minlength=len(strata)) > 0
    return Variance(centred @ centred.T, int(present.sum()) - len(np.unique(strata[present])))


def _long_run(series: Array) -> Variance:
    """The spectrum of an AR(1) is flat up to about 1 / tau, which bounds the cosines to use."""
    from scipy.fft import dct  # slow to load

    length = series.shape[1]
    rho = autocorrelations(series).mean(axis=0)
    tau = 1 + 2 * rho[1 : initial_positive(rho)].sum()
    count = max(int(min(0.4 * length ** (2 / 3), length / (math.pi * tau))), _FEWEST_COSINES)
    slowest = dct(series, norm="ortho")[:, 1 : count + 1]
    # What such a spectrum has fallen by at each of these frequencies is put back.
    slowest *= np.sqrt(1 + (math.pi * np.arange(1, count + 1) / length) ** 2 * (tau**2 - 1) / 4)
    return Variance(length * slowest @ slowest.T / count, count)


def autocorrelations(series: Array) -> Array:
    """Of each row, at the lags up to half its length."""
    from scipy.fft import irfft, next_fast_len, rfft

    length = series.shape[1]
    spectrum = rfft(series - series.mean(axis=1, keepdims=True), next_fast_len(2 * length))
    found = irfft(np.abs(spectrum) ** 2, next_fast_len(2 * length))[:, : length // 2]
    return np.asarray(found / np.maximum(found[:, :1], 1e-300))


def initial_positive(rho: Array) -> int:
    """The first lag at which autocorrelations have died away."""
    return int(np.append(rho <= 0, True).argmax())
