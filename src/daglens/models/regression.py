"""A variable as a linear or logistic regression on its parents."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import NotExactError
from daglens.models.linear_forms import Linear, LinearForm, plus, standard_normal
from daglens.models.mechanism import Evaluation, Mechanism, Outcomes, Rows, States
from daglens.models.values import Value
from daglens.stats.regression.glm import softmax

Predictor = tuple[str, Value | None]  # a numeric parent, or one state of a categorical parent


@dataclass(frozen=True)
class Regression(Mechanism):
    """Each row of `coefficients` is an intercept and then a slope for each of `terms`.

    A numeric variable has one row, and normal noise with the standard deviation `sd`. One with
    `states` has a row for each after the first: its log odds against the first.
    """

    parents: tuple[str, ...]
    terms: tuple[Predictor, ...]
    coefficients: tuple[tuple[float, ...], ...]
    sd: float = 0.0
    states: States | None = None

    def outcomes(self, values: Mapping[str, Any], evaluation: Evaluation) -> Outcomes:
        inputs = [values[p] if state is None else values[p] == state for p, state in self.terms]
        if self.states is None:
            intercept, *slopes = self.coefficients[0]
            total: Linear = plus(intercept, LinearForm(0, {standard_normal(): 1}), self.sd)
            for slope, term in zip(slopes, inputs, strict=True):
                total = plus(total, term, slope)
            return {total: 1}
        if any(isinstance(term, LinearForm) for term in inputs):
            raise NotExactError("it is logistic in a continuous variable")
        evaluation.rounded = True
        chances = softmax(self._matrix @ np.array([1, *inputs], float)).tolist()
        return dict(zip(self.states, chances, strict=True))

    def draw(self, rows: Rows, random: np.random.Generator) -> Array:
        if self.states is None:
            return np.asarray(
                random.standard_normal(rows.size) * self.sd + self._predicted(rows)[0]
            )
        bounds = softmax(self._predicted(rows)).cumsum(axis=0)[:-1]
        return np.asarray((random.random(rows.size) >= bounds).sum(axis=0))

    def log_density(self, rows: Rows, random: np.random.Generator, value: float) -> Array | None:
        if self.states is not None or not self.sd:
            return None
        distance = (value - self._predicted(rows)[0]) / self.sd
        return np.asarray(-(distance**2) / 2 - math.log(self.sd))

    @property
    def _matrix(self) -> Array:
        return np.array(self.coefficients).reshape(-1, 1 + len(self.terms))

    def _predicted(self, rows: Rows) -> Array:
        intercepts, *slopes = self._matrix.T[:, :, None]
        total = intercepts.repeat(rows.size, axis=1)
        for slope, (parent, state) in zip(slopes, self.terms, strict=True):
            if state is None:
                total += slope * rows.numbers(parent)
            else:
                total += slope * (rows.columns[parent] == rows.states[parent].index(state))
        return np.asarray(total)
