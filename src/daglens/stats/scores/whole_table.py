"""The correlations of a sample's features over all the rows of a table on a cluster."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from daglens._util.arrays import Array
from daglens.stats.scores.features import Features
from daglens.tables.table import Table

_POINTS, _CELLS_AT_ONCE = 512, 1 << 21

_Outline = tuple[Array, Array]  # some values of a column, and its features at each


def over_all_rows(
    features: Features, sample: Table, whole: Table, names: Sequence[str]
) -> Features:
    """Each feature is a function of one column, so its outline in the sample can stand for it."""
    outlines = {}
    for number, name in enumerate(names):
        values, rows = np.unique(sample.read(name), return_index=True)
        if len(values) > _POINTS:  # closest together in the tails
            places = (1 - np.cos(np.linspace(0, np.pi, _POINTS))) / 2 * (len(values) - 1)
            rows = rows[np.unique(places.round().astype(int))]
        own = features.values[features.owners == number][:, rows]
        outlines[name] = sample.read(name)[rows].astype(float), own
    products = whole.summed(partial(_products, outlines, len(features.values)))
    covariances = products[1:, 1:] - np.outer(products[0, 1:], products[0, 1:]) / whole.total
    spreads = np.sqrt(covariances.diagonal().clip(1e-300))
    return replace(features, of_all_rows=(covariances / spreads / spreads[:, None], whole.total))


def _products(outlines: dict[str, _Outline], size: int, table: Table) -> Array:
    """Of 1 and the features."""
    products = np.zeros((size + 1, size + 1))
    for part in table.partitions(list(outlines), max(_CELLS_AT_ONCE // size, 1_024)):
        blocks = (_along(*outline, part.read(name)) for name, outline in outlines.items())
        functions, counts = np.vstack([np.ones(part.rows), *blocks]), part.read_counts()
        products += (functions if counts is None else functions * counts) @ functions.T
    return products


def _along(points: Array, heights: Array, values: Array) -> Array:
    """Beyond the sample's range, only a straight line goes on."""
    slopes = (heights[:, -1:] - heights[:, :1]) / max(points[-1] - points[0], 1e-300)
    is_line = np.isclose(heights, heights[:, :1] + slopes * (points - points[0])).all(axis=1)
    return np.array(
        [
            own[0] + slope * (values - points[0]) if straight else np.interp(values, points, own)
            for own, slope, straight in zip(heights, slopes, is_line, strict=True)
        ]
    )
