"""Random tables with given margins, drawn so that the far tail of G is met often.

Shuffling x against y fills a table cell by cell, each count hypergeometric given those before,
and G is exactly the sum of the G of each such 2 x 2 step. Weighting every step by exp(tilt * G)
steers the draws to large G, and the weights are known. So a few hundred draws measure a tail
probability for which plain shuffles would need millions.
"""

import math
from functools import lru_cache

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import compiled_as, kernel
from daglens.kernels.tables.contingency import SMOOTH_VARIANCE, k_log_k, next_chance

MAX_TILT = 0.45
_WINDOW = 512  # holds every likely count of a step that is not smooth, at the greatest tilt


@kernel
def _window(
    row: float, column: float, n: float, variance: float, tilt: float
) -> tuple[float, int, float]:
    """The lowest of the likely counts, their number, and the part of G / 2 that the margins fix."""
    reach, centre = 4.5 * math.sqrt(variance / (1 - 2 * tilt)) + 8, row * column / n
    low = max(0.0, row + column - n, float(math.ceil(centre - reach)))
    fixed = k_log_k(n) - k_log_k(row) - k_log_k(n - row) - k_log_k(column) - k_log_k(n - column)
    return low, int(min(row, column, centre + reach) - low) + 1, fixed


def _tabulate_step_loop(
    row: float, column: float, n: float, variance: float, tilt: float, step: Array
) -> int:
    (low, size, fixed), rest = _window(row, column, n, variance, tilt), n - row - column
    weight, mass, tilted = 1.0, 0.0, 0.0
    for at in range(size):
        k = low + at
        g = 2 * (fixed + k_log_k(k) + k_log_k(row - k) + k_log_k(column - k) + k_log_k(rest + k))
        mass += weight
        tilted += weight * math.exp(tilt * g)
        step[at, 0], step[at, 1], step[at, 2] = k, g, tilted
        weight *= next_chance(k, row, column, rest, 1.0)
    for at in range(size):
        step[at, 2] /= mass
    return size


@compiled_as(_tabulate_step_loop)
def _tabulate_step(
    row: float, column: float, n: float, variance: float, tilt: float, step: Array
) -> int:
    """Rows of (count, G, cumulative tilted probability) for one 2 x 2 step. Returns how many."""
    table = _step_table(row, column, n, variance, tilt)
    step[: len(table)] = table
    return len(table)


@lru_cache(4_096)
def _step_table(row: float, column: float, n: float, variance: float, tilt: float) -> Array:
    (low, size, fixed), rest = _window(row, column, n, variance, tilt), n - row - column
    k = low + np.arange(size)
    cells = np.array([k, row - k, column - k, rest + k])
    g = 2 * (fixed + (cells * np.log(np.maximum(cells, 1))).sum(axis=0))
    weights = np.append(1, next_chance(k[:-1], row, column, rest, 1.0).cumprod())
    return np.array([k, g, (weights * np.exp(tilt * g)).cumsum() / weights.sum()]).T


@kernel
def tilted_shuffles(
    margins: Array, shapes: Array, tilt: float, random: np.random.Generator, totals: Array
) -> float:
    """Fill `totals` with draws of G from its tilted distribution, and return log E[exp(tilt * G)].

    `margins` holds each stratum's row totals and then its column totals; `shapes` how many of each.
    """
    draws = len(totals)
    totals[:] = 0.0
    g_of, weight_of = np.empty(draws), np.empty(draws)
    step, left = np.empty((_WINDOW, 3)), np.empty(len(margins))
    tabulated, size = (0.0, 0.0, 0.0), 0
    log_scale, start = 0.0, 0
    for stratum in range(len(shapes)):
        height, width = int(shapes[stratum, 0]), int(shapes[stratum, 1])
        heaviest = -math.inf
        for draw in range(draws):
            g = log_weight = below = 0.0
            for j in range(width):
                left[j] = margins[start + height + j]
                below += float(left[j])
            for i in range(height - 1):
                row, n = float(margins[start + i]), below
                below -= row
                for j in range(width):
                    if row == 0:
                        break
                    column = float(left[j])
                    k = min(row, column)
                    if 0 < column < n and row < n:
                        variance = row * column * (n - row) * (n - column) / (n * n * (n - 1))
                        if variance > SMOOTH_VARIANCE:
                            z = random.standard_normal() / math.sqrt(1 - 2 * tilt)
                            near = float(
                                math.floor(row * column / n + z * math.sqrt(variance) + 0.5)
                            )
                            k = min(max(near, row + column - n, 0.0), k)
                            g += z * z
                            log_weight -= 0.5 * math.log(1 - 2 * tilt)
                        else:
                            if tabulated != (row, column, n):
                                size = _tabulate_step(row, column, n, variance, tilt, step)
                                tabulated = (row, column, n)
                            target, at = random.random() * step[size - 1, 2], 0
                            while at < size - 1 and step[at, 2] < target:
                                at += 1
                            k = float(step[at, 0])
                            g += float(step[at, 1])
                            log_weight += math.log(step[size - 1, 2])
                    left[j] -= k
                    row -= k
                    n -= column
            g_of[draw], weight_of[draw] = g, log_weight
            heaviest = max(heaviest, log_weight)
        # Resampling each stratum by weight keeps the weights from multiplying up over strata.
        mass = 0.0
        for draw in range(draws):
            mass += math.exp(weight_of[draw] - heaviest)
            weight_of[draw] = mass
        log_scale += heaviest + math.log(mass / draws)
        offset, turn, chosen = random.random(), int(random.random() * draws), 0
        for draw in range(draws):
            while chosen < draws - 1 and weight_of[chosen] < (draw + offset) * mass / draws:
                chosen += 1
            totals[(draw + turn) % draws] += g_of[chosen]
        start += height + width
    return log_scale
