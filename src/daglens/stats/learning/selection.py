"""Adds to a ridge the curves, steps and products that its residuals call for, a few at a time.

Each round works out what each likely term would add beside those that are there, and takes the
best while they gain more than chance could (after Friedman 1991).
"""

from collections.abc import Sequence

import numpy as np

from daglens._util.arrays import Array
from daglens.stats.learning.candidates import Candidate, Candidates, waves_tried
from daglens.stats.learning.made_columns import made_columns
from daglens.stats.learning.predictors import LEARNING_ROWS
from daglens.stats.learning.ridge import Ridge
from daglens.stats.learning.terms import CONSTANT, Term, matrix, plain_shapes
from daglens.stats.regression.anova import one_way

_ROUNDS, _MOST_ADDED, _MOST_WIDTH = 7, 10, 260
_ROWS_FOR_A_COEFFICIENT, _MOST_FREE_LEVELS = 8, 12

_ECHO = 1 / 30  # beside a far stronger term that is not yet fitted, a weak one may be its echo


def select_terms(ridge: Ridge, exposure: str | None, inherited: Sequence[Term]) -> None:
    """`exposure` names a column whose effect is wanted: it gets no step, and is never shrunk."""
    rows = slice(0, LEARNING_ROWS)
    part, weights = ridge.inputs.part(rows), ridge.weights[rows]
    store = design = np.zeros((0, len(weights)))

    def add(terms: Sequence[Term]) -> None:
        nonlocal store, design
        ridge.add(terms)
        if (width := len(ridge.coefficients)) > len(
            store
        ):  # with room, as copying is much of the cost
            store = np.empty((width + _MOST_WIDTH, len(weights)))
            store[: len(design)] = design
        store[len(design) : width] = matrix(terms, part, len(weights))
        ridge.fit(design := store[:width])

    room = np.count_nonzero(weights) / _ROWS_FOR_A_COEFFICIENT
    add(_plain_terms(ridge, exposure, room))
    if len(part) - (exposure is not None) > 1:
        made = made_columns(ridge, exposure, design)
        ridge.inputs = ridge.inputs.plus(*made)
        part |= {column.name: column.take(rows) for column in made}
        inherited = [
            *inherited,
            *(
                Term((shape,))
                for each in made
                if not each.is_numeric
                for shape in plain_shapes(each)
            ),
        ]
    if inherited:
        add(inherited)
    candidates = Candidates(ridge, exposure, part)
    for _ in range(_ROUNDS):
        mean, slope = ridge.mean_and_slope(ridge.coefficients @ design)
        scores = weights * (ridge.target[rows] - mean)
        if ridge.used > room + len(part) or len(design) > _MOST_WIDTH + len(part):
            break
        listed = candidates.listed(scores, weights * slope)
        if not (
            found := listed and _worth_adding(listed, candidates, design, scores, weights * slope)
        ):
            break
        add(found)
    if len(ridge.weights) > LEARNING_ROWS:
        ridge.fit()


def _plain_terms(ridge: Ridge, exposure: str | None, room: float) -> list[Term]:
    """To shrink a confounder's own coefficient would leave some of its confounding in."""
    predictors = ridge.inputs.predictors.values()
    terms = [
        Term((shape,)) for each in predictors for shape in plain_shapes(each, ridge.is_logistic)
    ]
    narrow = [term for term in terms if term.width <= _MOST_FREE_LEVELS]
    free = narrow if exposure is not None and sum(term.width for term in narrow) <= room else []
    return [CONSTANT, *(Term(t.shapes, t not in free and t.columns != {exposure}) for t in terms)]


def _worth_adding(
    listed: list[Candidate], source: Candidates, design: Array, scores: Array, weights: Array
) -> list[Term]:
    ridge = source.ridge
    tried = [
        each.term.first(waves_tried(source.part[each.term.shapes[0].column])) for each in listed
    ]
    values, prior = matrix(tried, source.part, len(scores)), ridge.penalties[ridge.owners]
    explained = (values * weights) @ design.T @ ridge.covariance
    values -= explained @ design
    information = (values * weights) @ values.T + (explained * prior) @ explained.T
    information[np.diag_indices_from(information)] += 1e-6 * weights.sum()
    gradient = values @ scores + explained @ (prior * ridge.coefficients)
    noise = _noise(values, scores, weights, ridge.inputs.groups)
    blocks = dict(
        enumerate(np.split(np.arange(len(values)), np.cumsum([t.width for t in tried])[:-1]))
    )

    def gain(at: int) -> float:
        own = blocks[at]
        if len(own) == 1:
            return float(gradient[own[0]] ** 2 / information[own[0], own[0]] / noise[own[0]] - 1)
        parts = np.linalg.solve(np.linalg.cholesky(information[np.ix_(own, own)]), gradient[own])
        return float(np.cumsum(parts**2 / noise[own] - 2).max() + 1)

    chosen: list[Term] = []
    largest = 0.0
    while blocks and len(chosen) < _MOST_ADDED:
        gains = {at: gain(at) - listed[at].cost for at in blocks}
        best = max(gains, key=lambda at: round(gains[at], 6))
        if gains[best] <= _ECHO * (largest := max(largest, gains[best])):
            break
        chosen.append(listed[best].term)
        own = blocks.pop(best)
        slopes = np.linalg.solve(information[np.ix_(own, own)], information[own])
        gradient, information = (
            gradient - gradient[own] @ slopes,
            information - information[own].T @ slopes,
        )
        blocks = {at: rows for at, rows in blocks.items() if gains[at] > -listed[at].cost / 2}
    return chosen


def _noise(values: Array, scores: Array, weights: Array, groups: Array | None) -> Array:
    """For each function, the variance of its score for a unit of information."""
    squares = values**2
    local = squares @ scores**2 / np.maximum(squares @ weights, 1e-300)
    noise = np.maximum(local, max(0.7 * (scores @ scores) / weights.sum(), 1e-12))
    if groups is not None:
        _, own, sizes = np.unique(groups[: len(scores)], return_inverse=True, return_counts=True)
        between = np.array([np.sum(np.bincount(own, each) ** 2) for each in values])
        excess = np.maximum(between / np.maximum(squares.sum(axis=1), 1e-300) - 1, 0)
        noise *= 1 + one_way(scores, own, sizes).correlation * excess
    return np.asarray(noise)
