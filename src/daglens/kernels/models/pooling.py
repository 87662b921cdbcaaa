"""A multinomial logistic regression on the main effects of categories, from a table's filled rows.

Each parent in turn takes a damped Newton step, so the work grows with the rows and not with the
square of the levels.
"""

import math

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import kernel

_SWEEPS, _SETTLED = 50, 1e-2


@kernel
def fit_main_effects(counts: Array, places: Array, ridges: Array, effects: Array) -> None:
    """Row r of `counts` has the log odds `effects[places[r]].sum(axis=0)`, which are filled in.

    `ridges` has the precision of a normal prior for each row of `effects`.
    """
    rows, states = counts.shape
    odds = np.ones((rows, states))
    slopes, curvatures = np.zeros(effects.shape), np.zeros(effects.shape)
    for _ in range(_SWEEPS):
        largest = 0.0
        for parent in range(places.shape[1]):
            first, last = places[:, parent].min(), places[:, parent].max() + 1
            slopes[first:last], curvatures[first:last] = 0.0, 0.0
            for row in range(rows):
                n = total = 0.0
                for state in range(states):
                    n, total = n + counts[row, state], total + odds[row, state]
                for state in range(states):
                    odds[row, state] = chance = odds[row, state] / total
                    slopes[places[row, parent], state] += counts[row, state] - n * chance
                    curvatures[places[row, parent], state] += 2 * n * chance * (1 - chance)
            for place in range(first, last):
                for state in range(states):
                    slope = slopes[place, state] - ridges[place] * effects[place, state]
                    step = min(max(slope / (curvatures[place, state] + ridges[place]), -1.0), 1.0)
                    effects[place, state] += step
                    largest, slopes[place, state] = max(largest, abs(step)), math.exp(step)
            for row in range(rows):
                for state in range(states):
                    odds[row, state] *= slopes[places[row, parent], state]
        if largest < _SETTLED:
            break
