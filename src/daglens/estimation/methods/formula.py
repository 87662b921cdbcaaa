"""The general formula, on categories. Its standard error comes of nudging each cell in turn."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import DataError, LimitError
from daglens.estimation.categories.evaluation import Evaluation, never_parted
from daglens.estimation.categories.grids import MAX_CELLS, Grid
from daglens.estimation.categories.sources import Rows
from daglens.estimation.methods.exposures import Exposure
from daglens.estimation.methods.findings import Findings
from daglens.estimation.sample import Sample
from daglens.estimation.scores import Score
from daglens.identification.formulas.estimand import Estimand

MOST_COMBINATIONS = 20_000
_NUDGE = 1e-5
_COPIES = "\0"  # the name of an axis that no variable has


class _Nudged(Rows):
    """Copies of the rows along one more axis, in each of which one row weighs a little more."""

    nudged: Array

    def joint(self, names: Collection[str]) -> Grid:
        axes, shape, cells = self.cells(names)
        copies: Array = np.tile(
            np.bincount(cells, self.weights, math.prod(shape)), (len(self.nudged), 1)
        )
        copies[np.arange(len(self.nudged)), cells[self.nudged]] += (
            _NUDGE * self.weights[self.nudged]
        )
        return Grid((_COPIES, *axes), copies.reshape(-1, *shape))


def by_formula(
    sample: Sample, estimand: Estimand, exposures: Sequence[Exposure], outcome: Array
) -> Findings:
    """A number is taken as a coin that shows its greatest value or its least, with the same
    mean.
    """
    (y,), low, span = estimand.question.outcome, float(outcome.min()), float(np.ptp(outcome)) or 1.0
    levels = {name: sample.columns[name].levels for name in sorted(estimand.variables - {y})}
    codes = {name: sample.codes(name) for name in levels}
    for each in exposures:
        levels[each.name], codes[each.name] = each.levels, each.arms(sample)
    seen, own = np.unique(list(codes.values()), axis=1, return_inverse=True)
    if seen.shape[1] > MOST_COMBINATIONS:
        raise LimitError(
            f"The rows have more than {MOST_COMBINATIONS:,} combinations of the formula's "
            "variables, the limit."
        )
    heads = (outcome - low) / span
    sides = np.array([1 - heads, heads]) * sample.weights
    weights = np.concatenate([np.bincount(own, side, seen.shape[1]) for side in sides])
    cells = dict(zip(codes, np.tile(seen, 2), strict=True)) | {y: np.repeat([0, 1], seen.shape[1])}
    arguments = levels | {y: ("low", "high")}, cells, weights, never_parted(estimand)
    settings = (
        [[at] for at in range(len(exposures[0].levels))]
        if len(exposures) == 1
        else [[0] * len(exposures), [-1] * len(exposures)]
    )

    def chances(grid: Grid) -> Array:
        """A row for each setting, and a column for each copy."""
        values = grid.along([*(each.name for each in exposures), y, _COPIES])
        return np.array(
            [
                values[(*np.remainder(setting, values.shape[: len(setting)]), 1)]
                for setting in settings
            ]
        )

    plain = Evaluation(estimand, Rows(*arguments))
    if (values := chances(plain.grid)).min() < 0:
        raise DataError(f"The data cannot give this effect. {plain.why_undefined(values.min())}")
    source, slopes = _Nudged(*arguments), np.zeros((len(settings), len(weights)))
    at_once = max(MAX_CELLS // 8 // math.prod(source.sizes.values()), 1)
    filled = np.flatnonzero(weights)
    for start in range(0, len(filled), at_once):
        source.nudged = filled[start : start + at_once]
        change = chances(Evaluation(estimand, source).grid) - values
        slopes[:, source.nudged] = change / (_NUDGE * weights[source.nudged])
    parts = np.sum(slopes.reshape(len(settings), 2, -1)[:, :, own] * sides, axis=1)
    return Findings(
        [
            Score(low + span * value, span * each)
            for value, each in zip(values.ravel().tolist(), parts, strict=True)
        ]
    )
