"""Exact means for each combination of categories. They assume nothing, and need no folds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from daglens._util.arrays import Array
from daglens.stats.learning.predictors import FEW_VALUES, Changes, Inputs, Predictor

_ROWS_IN_A_CELL, _FEWEST_IN_ANY = 25, 3  # on average, and at least
_MOST_CELLS = 1 << 22


def cell_numbers(predictors: Iterable[Predictor], rows: int) -> Array | None:
    """None if there are too many combinations to number."""
    cells, count = np.zeros(rows, np.int64), 1
    for predictor in predictors:
        if (count := count * (predictor.size + 1)) > _MOST_CELLS:
            return None
        cells = cells * (predictor.size + 1) + predictor.codes
    return cells


@dataclass(frozen=True, eq=False)
class CellMeans:
    inputs: Inputs
    means: Array

    def predict(self, settings: Sequence[Changes]) -> Array:
        parts = (self.inputs.part(slice(None), changes).values() for changes in settings)
        return np.array([self.means[cell_numbers(part, len(self.inputs))] for part in parts])

    def balanced(self, parts: Sequence[tuple[Changes, Array]], guesses: Array) -> Array:
        """As `Ridge.balanced`: within a cell, the residuals carry all that is asked of its mean."""
        inputs, size = self.inputs, len(self.means)
        own = cell_numbers(inputs.predictors.values(), len(inputs))
        assert own is not None
        asked = np.zeros((len(guesses), size))
        for changes, amounts in parts:
            cells = cell_numbers(inputs.part(slice(None), changes).values(), len(inputs))
            assert cells is not None
            asked += [np.bincount(cells, row * inputs.weights, size) for row in amounts]
        totals = np.bincount(own, inputs.weights, size)[own]
        # A residual is too small by the share that its own row, or group, has of the mean.
        pulls = np.ones(len(own)) if inputs.are_counts else inputs.weights
        if inputs.groups is not None:
            units = np.unique(inputs.groups * size + own, return_inverse=True)[1]
            pulls = np.bincount(units, inputs.weights)[units]
        return np.asarray(asked[:, own] / totals / np.sqrt(np.maximum(1 - pulls / totals, 0.25)))


def cell_means(
    inputs: Inputs, target: Array, weights: Array, exposure: str | None
) -> CellMeans | None:
    """If all the columns have few values, and every cell that will be asked for has rows."""
    predictors = inputs.predictors
    if any(
        p.is_numeric and (p.size > FEW_VALUES or p.name == exposure) for p in predictors.values()
    ):
        return None
    if (cells := cell_numbers(predictors.values(), len(inputs))) is None:
        return None
    size = int(np.prod([predictor.size + 1 for predictor in predictors.values()]))
    rows = np.bincount(cells, weights if inputs.are_counts else weights > 0, size)
    settings = [{exposure: code} for code in range(predictors[exposure].size)] if exposure else [{}]
    needed = np.unique(
        [cell_numbers(inputs.part(slice(None), each).values(), len(inputs)) for each in settings]
    )
    units = len(np.unique(inputs.groups)) if inputs.groups is not None else np.inf
    is_thin = rows[needed].min() < _FEWEST_IN_ANY or rows[needed].mean() < _ROWS_IN_A_CELL
    if (is_thin or len(needed) > units / 3) and len(predictors) > (exposure is not None):
        return None
    totals = np.bincount(cells, weights, size)
    return CellMeans(
        inputs, np.bincount(cells, weights * target, size) / np.maximum(totals, 1e-300)
    )
