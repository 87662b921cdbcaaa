"""A table with combinations that have no rows leans on a pooled fit of its parents' main effects.

Those combinations get the pooled chances. If many observations are in thin rows, those rows are
shrunk towards them too: by k made-up observations, with the k that makes the counts likeliest.
"""

import math

import numpy as np
from scipy.special import gammaln

from daglens._util.arrays import Array
from daglens.kernels.engine import select
from daglens.kernels.models.pooling import fit_main_effects

_THIN, _VERY_THIN, _SPARSE_SHARE = 20, 5, 0.05
_RIDGE = 0.5
_STRENGTHS = 2.0 ** np.arange(-4, 11)


def pooled_chances(cells: Array) -> Array:
    """From counts with an axis for each parent and then one for the states, a row of chances for
    each combination."""
    *sizes, states = cells.shape
    counts = cells.reshape(-1, states)
    totals = counts.sum(axis=1)
    seen, starts = np.flatnonzero(totals), np.cumsum([1, *sizes])
    places = np.column_stack(
        [0 * seen, np.column_stack(np.unravel_index(seen, sizes)) + starts[:-1]]
    )
    effects, ridges = np.zeros((starts[-1], states)), np.r_[0.02, np.full(starts[-1] - 1, _RIDGE)]
    select(fit_main_effects, 100 * places.size * states)(counts[seen], places, ridges, effects)
    logits = effects[0]
    for start, size in zip(starts, sizes, strict=False):
        logits = logits[..., None, :] + effects[start : start + size]
    chances = np.exp(logits - logits.max(axis=-1, keepdims=True)).reshape(-1, states)
    chances /= chances.sum(axis=1, keepdims=True)
    added = np.zeros((len(seen), 1))
    if totals[totals < _VERY_THIN].sum() > _SPARSE_SHARE * totals.sum():
        added[totals[seen] < _THIN] = _strength(counts[seen], chances[seen])
    chances[seen] = (counts[seen] + added * chances[seen]) / (totals[seen, None] + added)
    return np.asarray(chances)


def _strength(counts: Array, pooled: Array) -> float:
    """By the Dirichlet-multinomial likelihood. Of two that do as well, the larger."""
    totals, filled = counts.sum(axis=1), counts > 0

    def likelihood(strength: float) -> float:
        prior = strength * pooled[filled]
        by_cell = np.sum(gammaln(counts[filled] + prior) - gammaln(prior))
        return float(by_cell - np.sum(gammaln(totals + strength) - math.lgamma(strength)))

    return float(max(_STRENGTHS[::-1], key=lambda strength: round(likelihood(strength), 6)))
