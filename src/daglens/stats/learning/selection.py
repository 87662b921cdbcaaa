"""Adds to a ridge the curves, steps and products that its residuals call for, a few at a time.

Each round works out what each likely term would add beside those that are there, and takes the
best while they gain more than chance could (after Friedman 1991).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from daglens._util.arrays import Array
from daglens.stats.learning.candidates import Candidate, Candidates, waves_tried
from daglens.stats.learning.made_columns import made_columns
from daglens.stats.learning.predictors import LEARNING_ROWS
from daglens.stats.learning.ridge import Ridge
from daglens.stats.learning.terms import CONSTANT, Term, matrix, plain_shapes
from daglens.stats.regression.anova import one_way

_ROUNDS, _ROUNDS_AFTER_ANOTHER_FIT, _MOST_ADDED, _MOST_WIDTH = 7, 2, 10, 260
_ROWS_FOR_A_COEFFICIENT = 8  # no term is added past this
LEAST_ROWS_FOR_A_COEFFICIENT, MOST_FREE_LEVELS = 2.5, 12
_ECHO = 1 / 30  # beside a far stronger term that is not yet fitted, a weak one may be its echo
_WORTH_A_ROUND = 6  # a chi-square. Once a round gains less, the next would gain next to nothing.


class _Trial(NamedTuple):
    """Of the candidates' functions, each less what the ridge's own terms explain of it."""

    gradient: Array
    information: Array
    noise: Array  # the variance of each one's gradient, for a unit of information


def select_terms(ridge: Ridge, exposure: str | None, inherited: Sequence[Term] | None) -> Array:
    """Returns the fitted links of the rows that it learnt from.

    `exposure` names a column whose effect is wanted: it gets no step, and is never shrunk.
    `inherited` are the terms of a like fit, which leave less to be found.
    """
    rows = slice(0, LEARNING_ROWS)
    part, weights = ridge.inputs.part(rows), ridge.weights[rows]
    room, plain = np.count_nonzero(weights) / _ROWS_FOR_A_COEFFICIENT, _plain_terms(ridge, exposure)
    # Single precision is ample for trying candidates, and twice as fast.
    stores = [np.empty((0, len(weights)), precision) for precision in (float, np.float32)]

    def add(terms: Sequence[Term]) -> list[Array]:
        start = len(ridge.coefficients)
        ridge.add(terms)
        end = len(ridge.coefficients)
        for at, store in enumerate(stores):
            if end > len(store):  # with room to spare, as copying is much of the cost
                stores[at] = np.empty((end + _MOST_WIDTH, len(weights)), store.dtype)
                stores[at][:start] = store[:start]

        stores[1][start:end] = matrix(terms, part, len(weights), out=stores[0][start:end])
        ridge.fit(stores[0][:end])
        return [store[:end] for store in stores]

    design, rough = add(plain)
    made = made_columns(ridge, exposure, design) if len(part) - (exposure is not None) > 1 else []
    ridge.inputs = ridge.inputs.plus(*made)
    part |= {column.name: column.take(rows) for column in made}
    found = [Term((shape,)) for each in made if not each.is_numeric for shape in plain_shapes(each)]
    if found := [*found, *(inherited or ())]:
        design, rough = add(found)
    candidates = Candidates(ridge, exposure, part)
    for _ in range(_ROUNDS if inherited is None else _ROUNDS_AFTER_ANOTHER_FIT):
        if ridge.used > room + len(part) or len(design) > _MOST_WIDTH + len(part):
            break
        mean, slope = ridge.mean_and_slope(ridge.coefficients @ design)
        scores = weights * (ridge.target[rows] - mean)
        if not (listed := candidates.listed(scores, weights * slope)):
            break
        tried = [c.term.first(waves_tried(part[c.term.shapes[0].column])) for c in listed]
        trial = _tried(
            ridge, matrix(tried, part, len(scores), np.float32), rough, scores, weights * slope
        )
        found, gain = _worth_adding(listed, [term.width for term in tried], trial)
        if found:
            design, rough = add(found)
        if gain < _WORTH_A_ROUND:
            break
    if len(ridge.weights) > LEARNING_ROWS:
        ridge.fit()
    return np.asarray(ridge.coefficients @ design)


def _plain_terms(ridge: Ridge, exposure: str | None) -> list[Term]:
    """To shrink a confounder's own coefficient would leave some of its confounding in."""
    predictors = ridge.inputs.predictors.values()
    terms = [
        Term((shape,)) for each in predictors for shape in plain_shapes(each, ridge.is_logistic)
    ]
    narrow = [term for term in terms if term.width <= MOST_FREE_LEVELS]
    rows_needed = LEAST_ROWS_FOR_A_COEFFICIENT * (sum(term.width for term in narrow) - 2)
    free = narrow if exposure is not None and rows_needed <= np.count_nonzero(ridge.weights) else []
    return [CONSTANT, *(Term(t.shapes, t not in free and t.columns != {exposure}) for t in terms)]


def _tried(ridge: Ridge, values: Array, design: Array, scores: Array, weights: Array) -> _Trial:
    """`values` are overwritten."""
    prior, count = ridge.penalties[ridge.owners], len(scores)
    single = np.array([scores, weights, scores**2], np.float32)
    shared = sum(
        ridge.by_chunk(
            lambda rows: (values[:, rows] * single[1, rows]) @ design[:, rows].T,
            count,
            len(values) * 4,
        )
    )
    explained = np.asarray(shared) @ ridge.covariance
    slopes = explained.astype(np.float32)

    def sums(rows: slice) -> Array:
        left = values[:, rows]
        left -= slopes @ design[:, rows]
        scaled = left * np.sqrt(single[1, rows])
        return np.column_stack(
            [scaled @ scaled.T, left @ single[0, rows], np.square(left) @ single[2, rows]]
        )

    totals = np.sum(ridge.by_chunk(sums, count, len(values) * 4), axis=0, dtype=float)
    information = totals[:, :-2]
    local = totals[:, -1] / np.maximum(information.diagonal(), 1e-30)
    noise = np.maximum(local, max(0.7 * (scores @ scores) / weights.sum(), 1e-12))
    if (groups := ridge.inputs.groups) is not None:
        _, own, sizes = np.unique(groups[:count], return_inverse=True, return_counts=True)
        between = np.array(
            [np.sum(np.bincount(own, each) ** 2) / max(each @ each, 1e-30) for each in values]
        )
        noise *= 1 + one_way(scores, own, sizes).correlation * np.maximum(between - 1, 0)
    floor = np.diag(1e-6 * weights.sum() + 1e-4 * information.diagonal())
    information = information + (explained * prior) @ explained.T + floor
    return _Trial(totals[:, -2] + explained @ (prior * ridge.coefficients), information, noise)


def _worth_adding(
    listed: list[Candidate], widths: list[int], trial: _Trial
) -> tuple[list[Term], float]:
    """The best, each beside those before it; and what they gain beyond their cost."""
    gradient, information, noise = trial
    blocks = dict(enumerate(np.split(np.arange(len(noise)), np.cumsum(widths)[:-1])))

    def gain(own: Array) -> float:
        if len(own) == 1:
            return float(gradient[own[0]] ** 2 / information[own[0], own[0]] / noise[own[0]] - 1)
        parts = np.linalg.solve(np.linalg.cholesky(information[own[:, None], own]), gradient[own])
        return float(np.cumsum(parts**2 / noise[own] - 2).max() + 1)

    chosen: dict[Term, float] = {}
    while blocks and len(chosen) < _MOST_ADDED:
        gains = {at: gain(own) - listed[at].cost for at, own in blocks.items()}
        best = max(gains, key=lambda at: round(gains[at], 3))
        if gains[best] <= _ECHO * max(chosen.values(), default=0):
            break
        chosen[listed[best].term], own = gains[best], blocks.pop(best)
        slopes = np.linalg.solve(information[own[:, None], own], information[own])
        gradient, information = (
            gradient - gradient[own] @ slopes,
            information - information[own].T @ slopes,
        )
        blocks = {at: rows for at, rows in blocks.items() if gains[at] > -listed[at].cost / 2}
    return list(chosen), sum(chosen.values())
