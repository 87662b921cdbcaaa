"""Cochran, Mantel and Haenszel's tests, which add a table's deviations up over its strata.

They find an association that is alike in all strata, where G spends degrees of freedom on each. A
side is *scored* by the ranks of its levels, or else has an indicator for each. For each product of
a feature a of x and b of y, D is the sum of (a - mean)(b - mean) within strata, and V its variance
under shuffling. The statistic averages D^2 / V, which is exact for one degree of freedom and close
otherwise; products with little variance count for less.
"""

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import kernel

MOST_PRODUCTS = 400
_LEVEL, _MEAN, _SQUARES, _COUNT = range(4)  # the rows of a side's work array


@kernel
def _features(side: Array, met: int, n: float, scored: bool) -> int:
    """Turn the counts of the levels met into each feature's mean and sum of squares."""
    total = squares = 0.0
    for at in range(met):
        level = int(side[_LEVEL, at])
        count, side[_COUNT, level] = side[_COUNT, level], 0.0
        side[_MEAN, at], side[_SQUARES, at] = count / n, count * (n - count) / n
        total, squares = total + count * level, squares + count * level * level
    if not scored:
        return met
    side[_LEVEL, 0], side[_MEAN, 0], side[_SQUARES, 0] = 0, total / n, squares - total * total / n
    return 1


@kernel
def _note(side: Array, met: int, level: int, count: float) -> int:
    is_new = side[_COUNT, level] == 0
    if is_new:
        side[_LEVEL, met] = level
    side[_COUNT, level] += count
    return met + int(is_new)


@kernel
def _pool(
    keys: Array, counts: Array, shape: Array, scored: Array, work: Array, sums: Array
) -> tuple[float, float]:
    x_levels, y_levels = shape[0], shape[1]
    height, width = 1 if scored[0] else x_levels, 1 if scored[1] else y_levels
    if height * width > MOST_PRODUCTS:
        return 0.0, 0.0
    x_side, y_side, deviations, variances = work[0], work[1], sums[0], sums[1]
    sums[:, : height * width] = 0.0
    end = 0
    while end < len(keys):
        base, x_met, y_met, n = keys[end] - keys[end] % (x_levels * y_levels), 0, 0, 0.0
        x = 0
        while end < len(keys) and keys[end] < base + x_levels * y_levels:
            while keys[end] - base >= (x + 1) * y_levels:  # quicker than a division
                x += 1
            y, count = keys[end] - base - x * y_levels, float(counts[end])
            x_met, y_met = _note(x_side, x_met, x, count), _note(y_side, y_met, y, count)
            place = (0 if scored[0] else x) * width + (0 if scored[1] else y)
            deviations[place] += count * (x if scored[0] else 1) * (y if scored[1] else 1)
            n, end = n + count, end + 1
        y_features = _features(y_side, y_met, n, scored[1])
        for i in range(_features(x_side, x_met, n, scored[0])):
            for j in range(y_features):
                place = int(x_side[_LEVEL, i]) * width + int(y_side[_LEVEL, j])
                deviations[place] -= n * x_side[_MEAN, i] * y_side[_MEAN, j]
                variances[place] += x_side[_SQUARES, i] * y_side[_SQUARES, j] / max(n - 1, 1)
    squares = weight = 0.0
    for place in range(height * width):
        squares += deviations[place] ** 2 / (variances[place] + 1)
        weight += variances[place] / (variances[place] + 1)
    if weight < 1e-6:
        return 0.0, 0.0
    df = max(height - 1, 1) * max(width - 1, 1)
    df = max(1.0, float(round(df * weight / (height * width))))
    return df * squares / weight, df


@kernel
def pool_in_loops(
    keys: Array,
    counts: Array,
    bounds: Array,
    shapes: Array,
    asked: Array,
    scored: Array,
    out: Array,
) -> None:
    """For each table that is `asked` for, a row of `out` gets the statistic and its df."""
    work, sums = np.zeros((2, 4, shapes.max())), np.zeros((2, MOST_PRODUCTS))
    for table in range(len(out)):
        if asked[table]:
            cells = slice(bounds[table], bounds[table + 1])
            found = _pool(keys[cells], counts[cells], shapes[table], scored[table], work, sums)
            out[table, 0], out[table, 1] = found
