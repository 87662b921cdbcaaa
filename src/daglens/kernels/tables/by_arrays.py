"""The kernels of `contingency` and `pooled` as the interpreter runs them: all cells at once.

Cell by cell they would take it a hundred times as long, and a first run would have to wait for the
compiler. Those modules explain the statistics, and the tests hold the two forms to each other.
"""

from typing import NamedTuple

import numpy as np

from daglens._util.arrays import Array, ranges
from daglens.kernels.engine import compiled_as
from daglens.kernels.tables import contingency as k
from daglens.kernels.tables import pooled

_PAIRS_AT_ONCE = 1 << 15


def steps_for(cells: int) -> float:
    return 1_500 + 0.7 * cells


class _Margin(NamedTuple):
    """The rows, or the columns, of all strata: those of each in the order of their first cells."""

    of_cell: Array
    stratum: Array
    level: Array
    total: Array
    number: Array  # in each stratum

    @classmethod
    def of(cls, stratum: Array, level: Array, counts: Array) -> "_Margin":
        keys = stratum * (level.max() + 1) + level
        _, first, place = np.unique(keys, return_index=True, return_inverse=True)
        order = np.argsort(first)
        of_cell, first = np.argsort(order)[place], first[order]
        totals = np.bincount(of_cell, counts)
        return cls(of_cell, stratum[first], level[first], totals, np.bincount(stratum[first]))


class _Strata(NamedTuple):
    of_cell: Array
    first_cell: Array
    table: Array
    n: Array
    x: Array  # of each cell
    y: Array

    @classmethod
    def of(cls, keys: Array, counts: Array, sizes: Array, shapes: Array) -> "_Strata":
        table = np.arange(len(sizes)).repeat(sizes)
        rest, y = np.divmod(keys, shapes[:, 1].repeat(sizes))
        stratum, x = np.divmod(rest, shapes[:, 0].repeat(sizes))
        is_first = (np.diff(stratum, prepend=-1) != 0) | (np.diff(table, prepend=-1) != 0)
        first = np.flatnonzero(is_first)
        return cls(is_first.cumsum() - 1, first, table[first], np.add.reduceat(counts, first), x, y)


def _pairs(heights: Array, widths: Array) -> tuple[Array, Array]:
    """Each row of each stratum with each of its columns, by their numbers over all strata."""
    times = widths.repeat(heights)
    first_columns = (widths.cumsum() - widths).repeat(heights)
    return np.arange(len(times)).repeat(times), ranges(first_columns, times)


@compiled_as(k.summarise_in_loops)
def summarise_tables(
    keys: Array,
    counts: Array,
    bounds: Array,
    shapes: Array,
    wanted: int,
    summaries: Array,
    records: Array,
    margins: Array,
) -> None:
    summaries[:], summaries[:, k.LEAST_EXPECTED] = 0, np.inf
    keys, counts = keys[bounds[0] : bounds[-1]], counts[bounds[0] : bounds[-1]].astype(float)
    if not len(keys):
        return
    strata = _Strata.of(keys, counts, np.diff(bounds), shapes)
    rows, columns = (_Margin.of(strata.of_cell, level, counts) for level in (strata.x, strata.y))
    n, informative = strata.n, (rows.number > 1) & (columns.number > 1)
    expected = rows.total[rows.of_cell] * columns.total[columns.of_cell] / n[strata.of_cell]
    gaps = counts - expected
    g, chi2, covered = (
        np.add.reduceat(each, strata.first_cell)
        for each in (2 * counts * np.log1p(gaps / expected), gaps**2 / expected, expected)
    )
    filled = np.diff(strata.first_cell, append=len(keys))
    entropies, least = [], 1 / n
    for side in (rows, columns):
        entropies.append(_k_log_k(n) - np.bincount(side.stratum, _k_log_k(side.total)))
        least = least * np.minimum.reduceat(side.total, side.number.cumsum() - side.number)
    mean, variance = _null_moments(rows, columns, n, informative & bool(wanted & k.WITH_MOMENTS))
    for column, values in {
        k.ROWS: n,
        k.STRATA: np.ones(len(n)),
        k.X_VARIES: rows.number > 1,
        k.Y_VARIES: columns.number > 1,
        k.G: g.clip(0) * informative,
        k.CHI2: (chi2 + (n - covered) * (filled < rows.number * columns.number)) * informative,
        k.DF: (rows.number - 1) * (columns.number - 1),
        k.MEAN: mean,
        k.VARIANCE: variance,
        k.GREATEST_G: 2 * np.minimum(*entropies) * informative,
    }.items():
        summaries[:, column] = np.bincount(strata.table, values, len(summaries))
    np.minimum.at(summaries[:, k.LEAST_EXPECTED], strata.table[informative], least[informative])
    if not len(records):
        return
    peak = np.lexsort((-gaps * np.abs(gaps) / expected, strata.of_cell))[strata.first_cell]
    place = strata.first_cell, n, g, g - mean
    cell = strata.x[peak], strata.y[peak], counts[peak]
    totals = rows.total[rows.of_cell[peak]], columns.total[columns.of_cell[peak]]
    found = np.column_stack([*place, *cell, *totals, rows.number, columns.number])[informative]
    records[: len(found)] = found
    owners = np.r_[rows.stratum, columns.stratum]
    order = np.argsort(owners, kind="stable")
    kept = np.r_[rows.total, columns.total][order[informative[owners[order]]]]
    margins[: len(kept)] = kept


def _k_log_k(values: Array) -> Array:
    return np.asarray(values * np.log(np.maximum(values, 1)))


def _kinds(side: _Margin, wanted: Array) -> tuple[Array, Array, Array, Array]:
    """Equal totals of a stratum once: its number, the total, how many have it, and the counts."""
    kept = wanted[side.stratum]
    stratum, total = side.stratum[kept], side.total[kept]
    order = np.lexsort((total, stratum))
    stratum, total = stratum[order], total[order]
    first = np.flatnonzero((np.diff(stratum, prepend=-1) != 0) | (np.diff(total, prepend=-1) != 0))
    counts = np.bincount(stratum[first], minlength=len(wanted))
    return stratum[first], total[first], np.diff(first, append=len(total)), counts


def _null_moments(rows: _Margin, columns: _Margin, n: Array, wanted: Array) -> Array:
    if not wanted.any():
        return np.zeros((2, len(n)))
    of_row, row, row_times, heights = _kinds(rows, wanted)
    of_column, column, column_times, widths = _kinds(columns, wanted)
    i, j = _pairs(heights, widths)
    stratum, times = of_row[i], row_times[i] * column_times[j]
    cells = np.array([row[i], column[j], n[stratum]])
    parts = (cells[:, at : at + _PAIRS_AT_ONCE] for at in range(0, len(i), _PAIRS_AT_ONCE))
    mean, slope, residual = np.hstack([_cell_moments(*part) for part in parts])
    row_share, column_share = row * row_times / n[of_row], column * column_times / n[of_column]
    by_row, by_column = (
        np.bincount(i, column_share[j] * slope),
        np.bincount(j, row_share[i] * slope),
    )
    spread = (
        np.bincount(stratum, row_share[i] * column_share[j] * slope**2, len(n))
        - np.bincount(of_row, row_share * by_row**2, len(n))
        - np.bincount(of_column, column_share * by_column**2, len(n))
        + np.bincount(of_row, row_share * by_row, len(n)) ** 2
    )
    variance = np.bincount(stratum, times * residual, len(n)) + spread.clip(0) * n * n / (
        n - 1
    ).clip(1)
    return np.array([np.bincount(stratum, times * mean, len(n)), variance])


def _cell_moments(row: Array, column: Array, n: Array) -> Array:
    expected, w = row * column / n, (1 - row / n) * (1 - column / n)
    variance = expected * w * n / (n - 1)
    with np.errstate(all="ignore"):
        found = np.array(k.smooth_moments(row, column, n, variance, w))
    lumpy = np.flatnonzero(variance <= k.SMOOTH_VARIANCE)
    sums = np.zeros((4, len(row)))
    mode = np.floor((row + 1) * (column + 1) / (n + 2))
    negligible = k.NEGLIGIBLE * np.minimum(variance, 1)
    for step in (1, -1):
        # Each walks away from its mode. Those that have ended are dropped when they are many.
        at, weight = lumpy, np.ones(len(lumpy))
        count, r, c, total, mean, floor = (
            x[at] for x in (mode, row, column, n, expected, negligible)
        )
        own, is_first = np.zeros((4, len(at))), True
        while len(at):
            if step > 0 or not is_first:
                gap = count - mean
                term = 2 * (count * np.log1p(np.maximum(gap / mean, -1 + 1e-16)) - gap)
                weighted = weight * term
                own += weight, weighted, weighted * term, weighted * gap
            weight = weight * k.next_chance(count, r, c, total - r - c, step)
            is_first, goes_on = False, weight > floor
            count, weight = count + step * goes_on, weight * goes_on
            if np.count_nonzero(goes_on) <= 0.7 * len(at):
                sums[:, at] += own
                at, weight, count, r, c, total, mean, floor = (
                    x[goes_on] for x in (at, weight, count, r, c, total, mean, floor)
                )
                own = np.zeros((4, len(at)))
    mass, first, second, cross = sums[:, lumpy]
    mean, slope = first / mass, cross / mass / variance[lumpy]
    left = second / mass - mean**2 - slope**2 * variance[lumpy]
    found[:, lumpy] = mean, slope, left.clip(0) / w[lumpy]
    return found


@compiled_as(pooled.pool_in_loops)
def pool_tables(
    keys: Array,
    counts: Array,
    bounds: Array,
    shapes: Array,
    asked: Array,
    scored: Array,
    out: Array,
) -> None:
    out[asked] = 0
    features = np.where(scored, 1, shapes)
    tables = np.flatnonzero(asked & (features.prod(axis=1) <= pooled.MOST_PRODUCTS))
    cells = ranges(bounds[tables], sizes := np.diff(bounds)[tables])
    if not len(cells):
        return
    counts, scored, (height, width) = (
        counts[cells].astype(float),
        scored[tables],
        features[tables].T,
    )
    strata = _Strata.of(keys[cells], counts, sizes, shapes[tables])
    sides, values = [], counts
    for level, is_scored in zip((strata.x, strata.y), scored[strata.table].T, strict=True):
        of_cell = is_scored[strata.of_cell]
        side = _Margin.of(strata.of_cell, level * ~of_cell, counts)
        feature, n = np.where(of_cell, level, 1), strata.n[side.stratum]
        total, squares = (np.bincount(side.of_cell, counts * feature**power) for power in (1, 2))
        sides.append((side, total / n, squares - total * total / n))
        values = values * feature
    (rows, x_mean, x_squares), (columns, y_mean, y_squares) = sides
    starts, size = (height * width).cumsum() - height * width, int(height @ width)

    def places(i: Array, j: Array) -> Array:
        table = strata.table[rows.stratum[i]]
        return np.asarray(starts[table] + rows.level[i] * width[table] + columns.level[j])

    i, j = _pairs(rows.number, columns.number)
    place, n = places(i, j), strata.n[rows.stratum[i]]
    deviations = np.bincount(places(rows.of_cell, columns.of_cell), values, size)
    deviations -= np.bincount(place, n * x_mean[i] * y_mean[j], size)
    variances = np.bincount(place, x_squares[i] * y_squares[j] / (n - 1).clip(1), size)
    squares, weight = (
        np.add.reduceat(each / (variances + 1), starts) for each in (deviations**2, variances)
    )
    df = np.rint((height - 1).clip(1) * (width - 1).clip(1) * weight / (height * width)).clip(1)
    out[tables] = (
        np.column_stack([df * squares / weight.clip(1e-6), df]) * (weight >= 1e-6)[:, None]
    )
