"""The tail probability of G under shuffling, for tables too lumpy for any curve."""

import math

import numpy as np
from scipy.special import gammaincc

from daglens._util.arrays import Array
from daglens.kernels.engine import select
from daglens.kernels.tables import shuffles

_SEED = 20_270_101
_PILOT_DRAWS, _ROUND_DRAWS, _MOST_ROUNDS = 4, 100, 40
_STEPS_FOR_A_CELL = 15  # in the interpreter
_FAR_BELOW = 1e-3
_STEP_BUDGET = 1_000_000  # cells drawn for one table, after which the estimate stands


def tail_bound(g: float, df: int, largest_total: float) -> float:
    """G is a sum of `df` steps, 2 x 2 tables with a column total c up to `largest_total`.

    With that total left free, Chernoff's bound for each side gives a step's G a chance of at most
    2 exp(-u / 2) of passing u. And the total is c with a chance of at least 1 / sqrt(8c).
    """
    return float(gammaincc(df, max(g / 2 - df * math.log(32 * largest_total) / 2, 0)))


def shuffled_tail(
    margins: Array, shapes: Array, g: float, mean: float, variance: float, threshold: float
) -> float:
    """Estimate P(G >= g), closely enough to tell on which side of `threshold` it lies.

    Returns 0 where a bound shows it to be far below `threshold`.
    """
    steps = int(((shapes[:, 0] - 1) * (shapes[:, 1] - 1)).sum())
    if tail_bound(g, steps, margins.max()) < threshold * _FAR_BELOW:
        return 0.0
    random = np.random.Generator(np.random.PCG64(_SEED))
    excess = max(g - mean, 0.0)
    tilt = min(0.5 * excess / (excess + min(mean, variance / 2)), shuffles.MAX_TILT)

    def draw(count: int) -> tuple[Array, float]:
        """Draws of G, and the log of Chernoff's bound on the tail."""
        totals = np.empty(count)
        run = select(shuffles.tilted_shuffles, _STEPS_FOR_A_CELL * count * steps)
        return totals, run(margins, shapes, tilt, random, totals) - tilt * g

    if draw(_PILOT_DRAWS)[1] < math.log(threshold * _FAR_BELOW):
        return 0.0
    count = max(min(_ROUND_DRAWS, _STEP_BUDGET // steps), 20)
    for _ in range(4):  # move the tilt until the draws straddle g
        totals, _ = draw(count // 2)
        miss, spread = g - totals.mean(), max(totals.std(), 1.0)
        if abs(miss) < 0.7 * spread or (miss > 0 and tilt == shuffles.MAX_TILT):
            break
        tilt = min(max(tilt + np.clip(miss / spread**2, -0.15, 0.15), 0.0), shuffles.MAX_TILT)
    weights = np.zeros(0)
    ties = 1e-7 * g + 1e-13 * margins.max()  # rounding must not hide the observed table's equals
    for _ in range(_MOST_ROUNDS):
        totals, log_bound = draw(count)
        reached = totals >= g - ties
        found = np.exp(np.where(reached, log_bound - tilt * (totals - g), -np.inf))
        weights = np.append(weights, found)
        estimate, error = weights.mean(), weights.std() / math.sqrt(len(weights))
        bound = math.exp(min(log_bound, 0.0))
        settled = error < 0.2 * estimate and abs(estimate - threshold) > 4 * error
        if settled or len(weights) * steps > _STEP_BUDGET or (estimate == 0 and bound < threshold):
            break
    # With no draw as large as g, the tail is below the bound times the chance of a hit.
    return min(float(estimate) or bound / len(weights), 1.0)
