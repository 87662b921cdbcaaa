"""Rows that lack a value are stood for by like rows that have it (Robins, Rotnitzky and Zhao 1994).

Each is doubly robust: right if either the chance of having a value, or its mean, is learnt well.
Both assume that what is missing is so at random, given the columns that they are told of.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.estimation.scores import Score
from daglens.stats.learning.learner import Fit, learn
from daglens.stats.learning.predictors import Inputs


def least_chance(rows: float, typical: float) -> float:
    """The floor under a chance that is divided by. It sinks as the rows grow, as must its bias."""
    return min(0.1, 4 / rows**0.5) * min(1, 2 * typical)


def chances_of_having(
    inputs: Inputs,
    present: Array,
    like: Fit | None = None,
    learner: Any = None,
    arms: Array | None = None,
) -> Array:
    """Scaled so that in each of any `arms`, the rows that have a value stand for just that arm."""
    chances = learn(inputs, present, like=like, learner=learner).predict([{}])[0]
    arms, weights = np.zeros(len(inputs), int) if arms is None else arms, inputs.weights
    sizes = np.maximum(np.bincount(arms, weights), 1e-300)
    floors = [
        least_chance(weights.sum(), share) / 2
        for share in np.bincount(arms, weights * present) / sizes
    ]
    chances = chances.clip(np.take(floors, arms), 1)
    return np.asarray(chances * (np.bincount(arms, weights * present / chances) / sizes)[arms])


def filled(inputs: Inputs, values: Array, exposure: str | None, learner: Any = None) -> Array:
    """A stand-in for each row's value, which has the same mean given the columns of `inputs`."""
    present = ~np.isnan(values)
    fit = learn(inputs, values, known=present, exposure=exposure, learner=learner)
    expected, setting = fit.predict([{}])[0], inputs.predictors.get(exposure or "")
    arms = setting.codes if setting and not setting.is_numeric else None
    return np.asarray(
        expected
        + np.where(present, values - expected, 0)
        / chances_of_having(inputs, present, fit, learner, arms)
    )


@dataclass(frozen=True, eq=False)
class CompleteRows:
    """An estimate is made on these, each weighted by one over its chance of being complete."""

    inputs: Inputs  # what all the rows have
    rows: Array
    chances: Array

    @classmethod
    def of(cls, inputs: Inputs, rows: Array) -> "CompleteRows":
        return cls(inputs, rows, chances_of_having(inputs, rows))

    @property
    def weights(self) -> Array:
        return np.asarray((self.inputs.weights / self.chances)[self.rows])

    def augmented(self, score: Score) -> Score:
        """Wins back what the other rows tell of the complete rows' influence on the estimate."""
        shares, spread = (
            self.inputs.weights / self.inputs.weights.sum(),
            score.among(self.rows).parts,
        )
        influence = spread * self.chances / shares
        expected = learn(self.inputs, influence, known=self.rows, with_trees=False).predict([{}])[0]
        gained = shares * expected * (1 - self.rows / self.chances)
        return replace(
            score,
            value=score.value + float(gained.sum()),
            parts=spread + gained - shares * gained.sum(),
        )
