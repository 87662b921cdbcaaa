"""G and chi-square over the strata of a table, with G's mean and variance under shuffling.

A table comes as its non-empty cells: sorted keys `(stratum * x levels + x) * y levels + y` and
their counts. When x and y are shuffled within a stratum, each cell's count is hypergeometric,
which gives G's mean exactly and its variance nearly so, however sparse the table is.
"""

import math
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import inlined, kernel

# The columns of a summary. All but the last add up over strata.
ROWS, G, CHI2, DF, MEAN, VARIANCE, GREATEST_G, X_VARIES, Y_VARIES = range(9)
STRATA, LEAST_EXPECTED, SUMMARY_WIDTH = range(9, 12)
# The columns of a stratum's record. The peak is the cell that most exceeds its expected count.
STRATUM, SIZE, OWN_G, EXCESS = range(4)
PEAK_X, PEAK_Y, PEAK_COUNT, PEAK_ROW, PEAK_COLUMN, HEIGHT, WIDTH = range(4, 11)
RECORD_WIDTH = 11
# What a summary is to have beside G: bits that may be combined. Records need both.
WITH_MOMENTS, WITH_CHI2 = 1, 2

SMOOTH_VARIANCE = 30.0  # a count with more variance than this is treated as continuous
NEGLIGIBLE = 1e-10  # a count's chance, beside the likeliest
_K_LOG_K = np.arange(4096) * np.log(np.maximum(np.arange(4096), 1))


@kernel
def k_log_k(k: float) -> float:
    return float(_K_LOG_K[int(k)]) if k < len(_K_LOG_K) else k * math.log(k)


@inlined
def smooth_moments(row: Any, column: Any, n: Any, variance: Any, w: Any) -> tuple[Any, Any, Any]:
    """`cell_moments` by a series, whose next term matters: it adds up over thousands of cells."""
    expected = row * column / n
    ratio = variance / expected
    skew = (1 - 2 * row / n) * (1 - 2 * column / n) * n / (n - 2)
    return ratio * (1 + (ratio / 2 - skew / 3) / expected), (skew - ratio) / expected, 2 * w


@inlined
def next_chance(k: Any, row: Any, column: Any, rest: Any, step: float) -> Any:
    """The chance of a count of k + step, over that of k."""
    if step > 0:
        return (row - k) * (column - k) / ((k + 1) * (rest + k + 1))
    return k * (rest + k) / ((row - k + 1) * (column - k + 1))


@kernel
def cell_moments(row: float, column: float, n: float) -> tuple[float, float, float]:
    """For a cell's term of G: its mean, its slope on the count, and the variance left over w.

    The term is f(k) = 2(k ln(k/L) - (k - L)), with L = rc/n; and w = (1 - r/n)(1 - c/n).
    """
    expected = row * column / n
    w = (1 - row / n) * (1 - column / n)
    variance = expected * w * n / (n - 1)
    if variance > SMOOTH_VARIANCE:
        return smooth_moments(row, column, n, variance, w)
    mode = float(math.floor((row + 1) * (column + 1) / (n + 2)))
    rest, shift = n - row - column, math.log(expected) + 1
    negligible = NEGLIGIBLE * min(variance, 1.0)
    mass = first = second = cross = 0.0
    for step in (1.0, -1.0):
        k, weight = mode, 1.0
        while weight > negligible:
            if step > 0 or k < mode:
                if k < len(_K_LOG_K):
                    term = 2 * (k_log_k(k) - k * shift + expected)
                else:
                    term = 2 * (k * math.log1p((k - expected) / expected) - (k - expected))
                mass += weight
                first += weight * term
                second += weight * term * term
                cross += weight * term * (k - expected)
            weight *= next_chance(k, row, column, rest, step)
            k += step
    mean, slope = first / mass, cross / mass / variance
    return mean, slope, max(second / mass - mean * mean - slope * slope * variance, 0.0) / w


@kernel
def _group_equal(totals: Array, size: int, distinct: Array, repeats: Array) -> int:
    found = 0
    for at in range(size):
        place = 0
        while place < found and distinct[place] != totals[at]:
            place += 1
        if place == found:
            distinct[place], repeats[place] = totals[at], 0.0
            found += 1
        repeats[place] += 1
    return found


@kernel
def _null_moments(
    rows: Array, height: int, columns: Array, width: int, n: float, work: Array
) -> tuple[float, float]:
    """The mean and variance of one stratum's G. Equal margins are worked out once."""
    row_kinds = _group_equal(rows, height, work[0], work[1])
    column_kinds = _group_equal(columns, width, work[2], work[3])
    work[4, :column_kinds] = 0.0
    mean = variance = slope_spread = grand_slope = 0.0
    for i in range(row_kinds):
        row_share, row_slope = work[0, i] * work[1, i] / n, 0.0
        for j in range(column_kinds):
            column_share = work[2, j] * work[3, j] / n
            cell_mean, slope, residual = cell_moments(float(work[0, i]), float(work[2, j]), n)
            mean += work[1, i] * work[3, j] * cell_mean
            variance += work[1, i] * work[3, j] * residual
            slope_spread += row_share * column_share * slope * slope
            row_slope += column_share * slope
            work[4, j] += row_share * slope
        slope_spread -= row_share * row_slope * row_slope
        grand_slope += row_share * row_slope
    for j in range(column_kinds):
        slope_spread -= work[2, j] * work[3, j] / n * work[4, j] ** 2
    return mean, variance + max(slope_spread + grand_slope**2, 0.0) * n * n / (n - 1)


@kernel
def _summarise(
    keys: Array,
    counts: Array,
    x_levels: int,
    y_levels: int,
    wanted: int,
    summary: Array,
    records: Array,
    margins: Array,
    work: Array,
) -> None:
    rows, columns, column_of, row_of = work[5], work[6], work[7], work[8]
    summary[:] = 0.0
    summary[LEAST_EXPECTED] = np.inf
    start = recorded = margin_count = 0
    while start < len(keys):
        base = keys[start] - keys[start] % (x_levels * y_levels)
        end, height, width, n, x, filled_entropy = start, 0, 0, 0.0, 0, 0.0
        while end < len(keys) and keys[end] < base + x_levels * y_levels:
            while keys[end] - base >= (x + 1) * y_levels:  # quicker than a division
                x += 1
            y = keys[end] - base - x * y_levels
            filled_entropy += k_log_k(float(counts[end]))
            # Until the stratum is read, `rows` and `columns` hold the levels met.
            if row_of[x] == 0:
                rows[height] = x
                height += 1
            if column_of[y] == 0:
                columns[width] = y
                width += 1
            row_of[x] += counts[end]
            column_of[y] += counts[end]
            n += float(counts[end])
            end += 1
        informative = height > 1 and width > 1
        g = chi2 = covered = 0.0
        peak, peak_score = start, -1.0
        # G as a difference of entropies needs no logarithm, but loses digits in a large stratum.
        by_cell = informative and (wanted & WITH_CHI2 or n >= len(_K_LOG_K))
        for cell in range(start, end if by_cell else start):
            x, y = divmod(keys[cell] - base, y_levels)
            expected = row_of[x] * column_of[y] / n
            gap = counts[cell] - expected
            g += 2 * counts[cell] * math.log1p(gap / expected)
            chi2 += gap * gap / expected
            covered += expected
            if gap * abs(gap) / expected > peak_score:
                peak, peak_score = cell, gap * abs(gap) / expected
        peak_x, peak_y = divmod(keys[peak] - base, y_levels) if by_cell else (0, 0)
        peak_row, peak_column = row_of[peak_x], column_of[peak_y]
        least_row = least_column = n
        row_entropy = column_entropy = k_log_k(n)
        for at in range(height):
            level = int(rows[at])
            rows[at], row_of[level] = row_of[level], 0.0
            least_row = min(least_row, rows[at])
            row_entropy -= k_log_k(rows[at])
        for at in range(width):
            level = int(columns[at])
            columns[at], column_of[level] = column_of[level], 0.0
            least_column = min(least_column, columns[at])
            column_entropy -= k_log_k(columns[at])
        summary[ROWS] += n
        summary[STRATA] += 1
        summary[X_VARIES] += height > 1
        summary[Y_VARIES] += width > 1
        if informative:
            if not by_cell:
                g = 2 * (filled_entropy + row_entropy + column_entropy - k_log_k(n))
            mean, variance = (
                _null_moments(rows, height, columns, width, n, work)
                if wanted & WITH_MOMENTS
                else (0.0, 0.0)
            )
            summary[G] += max(g, 0.0)
            summary[CHI2] += chi2 + (n - covered if end - start < height * width else 0.0)
            summary[DF] += (height - 1) * (width - 1)
            summary[MEAN] += mean
            summary[GREATEST_G] += 2 * min(row_entropy, column_entropy)
            summary[VARIANCE] += variance
            summary[LEAST_EXPECTED] = min(summary[LEAST_EXPECTED], least_row * least_column / n)
            if len(records):
                record = records[recorded]
                record[STRATUM], record[SIZE], record[OWN_G], record[EXCESS] = start, n, g, g - mean
                record[PEAK_X], record[PEAK_Y], record[PEAK_COUNT] = peak_x, peak_y, counts[peak]
                record[PEAK_ROW], record[PEAK_COLUMN] = peak_row, peak_column
                record[HEIGHT], record[WIDTH] = height, width
                for at in range(height + width):
                    margins[margin_count + at] = rows[at] if at < height else columns[at - height]
                margin_count += height + width
                recorded += 1
        start = end


@kernel
def summarise_in_loops(
    keys: Array,
    counts: Array,
    bounds: Array,
    shapes: Array,
    wanted: int,
    summaries: Array,
    records: Array,
    margins: Array,
) -> None:
    """Fill a row of `summaries` for each table `keys[bounds[t]:bounds[t + 1]]`.

    For a single table, `records` and `margins` may have room for its strata that are at least
    2 x 2. A record's STRATUM is then the position of the stratum's first cell.
    """
    most_levels = 1
    for levels in shapes.ravel():
        most_levels = max(most_levels, levels)
    work = np.zeros((9, most_levels))
    for table in range(len(summaries)):
        cells = slice(bounds[table], bounds[table + 1])
        x_levels, y_levels = shapes[table, 0], shapes[table, 1]
        _summarise(
            keys[cells],
            counts[cells],
            x_levels,
            y_levels,
            wanted,
            summaries[table],
            records,
            margins,
            work,
        )
