"""Finds the curves and products that a regression's residuals call for.

Each is added only on clear evidence, so that data from a linear model keeps a linear fit, and with
it exact answers.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, islice, product

import numpy as np
from scipy.special import chdtri

from daglens._util.arrays import Array
from daglens.models.regression import Curve, Predictor, Product, shape_columns
from daglens.stats.regression.glm import cross_products, solved

Shapes = tuple[Curve | Product, ...]

_EVIDENCE = 0.005  # over all the candidates
_KNOTS = (3, 5, 8, 13)
_ROWS_FOR_A_COLUMN, _MOST_PAIRS, _MOST_PRODUCTS = 15, 45, 12


def with_another(
    shapes: Shapes,
    terms: Sequence[Predictor],
    term: Callable[[Predictor], Array],
    x: Array,
    counts: Array,
    residuals: Array,
    curvatures: Array,
) -> Shapes | None:
    """The best enlargement of `shapes` by robust score tests, if any passes.

    `residuals` and `curvatures` are the derivatives of the log-likelihood, with a row for each
    output, by the linear predictor.
    """
    room = counts.sum() / _ROWS_FOR_A_COLUMN - min(x.shape[0], 30)
    options = [
        (s, np.array(shape_columns(new, term))) for s, new in _enlarged(shapes, terms, term, counts)
    ]
    if not (options := [option for option in options if len(option[1]) <= room]):
        return None
    level, best, most = _EVIDENCE / len(options) / len(residuals), None, 0.0
    every = np.concatenate([columns for _, columns in options])
    every -= every.mean(axis=1, keepdims=True)
    every /= np.maximum(every.std(axis=1, keepdims=True), 1e-300)
    ends = np.cumsum([len(columns) for _, columns in options])[:-1]
    for residual, weights in zip(residuals, curvatures * counts, strict=True):
        left = every - solved(cross_products(x, weights), x @ (every * weights).T).T @ x
        for (enlarged, _), own in zip(options, np.split(left, ends), strict=True):
            strengths, directions = np.linalg.eigh((own * counts) @ own.T / counts.sum())
            scores = directions[:, strengths > 1e-9].T @ own * residual
            if not len(scores):
                continue
            total = scores @ counts
            statistic = total @ np.linalg.pinv((scores * counts) @ scores.T, hermitian=True) @ total
            if (margin := statistic - chdtri(len(scores), level)) > most:
                best, most = enlarged, margin
    return best


def _enlarged(
    shapes: Shapes, terms: Sequence[Predictor], term: Callable[[Predictor], Array], counts: Array
) -> Iterator[tuple[Shapes, Shapes]]:
    """Each larger set of shapes, with what is new in it."""
    curves = {shape.parent: shape for shape in shapes if isinstance(shape, Curve)}
    by_parent = {p: [t for t in terms if t[0] == p] for p in sorted({p for p, _ in terms})}
    for parent in (p for p, own in by_parent.items() if own[0][1] is None):
        for count in _KNOTS:
            knots = _knots(term((parent, None)), counts, count)
            if len(knots) > (len(curves[parent].knots) if parent in curves else 2):
                new = Curve(parent, knots)
                yield (*(s for s in shapes if s is not curves.get(parent)), new), (new,)
    for ones, others in islice(combinations(by_parent.values(), 2), _MOST_PAIRS):
        if len(ones) * len(others) > _MOST_PRODUCTS:
            continue
        choices = [tuple(Product(a, b) for a, b in product(ones, others))]
        if choices[0][0] in shapes:
            choices = [
                tuple(Product(a, second[0], knots) for a in first)
                for first, second in ((ones, others), (others, ones))
                if second[0][0] in curves and len(knots := _knots(term(second[0]), counts, 4)) > 2
            ]
        yield from (((*shapes, *some), some) for some in choices if some[0] not in shapes)


def _knots(values: Array, counts: Array, count: int) -> tuple[float, ...]:
    edge = 0.3 / count
    shares = (
        np.linspace(edge, 1 - edge, count)
        if count == 3
        else np.linspace(edge / 3, 1 - edge / 3, count)
    )
    found = np.quantile(values, shares, weights=counts, method="inverted_cdf")
    return tuple(np.unique(found).tolist())
