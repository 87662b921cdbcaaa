"""Answers by simulation, each with its standard error. Evidence weights the simulated rows."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import DaglensError, LimitError, require_whole
from daglens.models.inference.conditions import ConditionedModel, numbers_of
from daglens.models.inference.elimination import require_listable
from daglens.models.mechanism import Rows
from daglens.models.sampling.simulator import SimulatedRows, Simulator
from daglens.models.values import Condition, Conditions, Range, conditions_text

MAX_SIMULATED_CELLS = 200_000_000
_FEWEST_EFFECTIVE = 30


class Estimate(float):
    """A simulated answer."""

    standard_error: float

    def __new__(cls, value: float, standard_error: float = 0.0) -> "Estimate":
        estimate = super().__new__(cls, value)
        estimate.standard_error = float(standard_error)
        return estimate

    def __repr__(self) -> str:
        return f"{float(self):.6g} +/- {self.standard_error:.2g}"


class Simulation:
    def __init__(
        self, conditioned: ConditionedModel, names: Collection[str], samples: int, seed: int | None
    ) -> None:
        require_whole("samples", samples, _FEWEST_EFFECTIVE)
        if samples * (len(names) + 1) > MAX_SIMULATED_CELLS:
            most = MAX_SIMULATED_CELLS // (len(names) + 1)
            raise LimitError(f"The limit for this question is {most:,} samples.")
        self.model, given = conditioned.model.intervened(conditioned.do), conditioned.given
        simulator = Simulator(self.model, [*names, *given] or self.model.graph.nodes[:1], seed)

        def weigh(block: SimulatedRows) -> list[Array]:
            log_weights = np.zeros(block.size)
            for name in simulator.names:
                if name in given:
                    log_weights += _observe(block, name, given[name])
                else:
                    block.draw(name)
            kept = log_weights > -math.inf
            return [log_weights[kept], *(block.columns[name][kept] for name in names)]

        parts = zip(*simulator.rows(int(samples), weigh), strict=True)
        log_weights, *columns = map(np.concatenate, parts)
        weights = np.exp(log_weights - log_weights.max(initial=-1e300))
        self._weights = weights / max(weights.sum(), 1e-300)
        self._rows = Rows(len(weights), self.model.states, dict(zip(names, columns, strict=True)))
        self.size = 1 / float(self._weights @ self._weights) if len(weights) else 0.0
        if self.size < _FEWEST_EFFECTIVE - 0.5:
            raise DaglensError(
                f"Of {samples:,} simulated rows, in effect {self.size:.0f} agree with "
                f"{conditions_text(given)}: too few for an estimate. Take more samples, or give a "
                "continuous variable a range and not one value."
            )

    def chances(self, names: Sequence[str]) -> list[Any]:
        shape = [len(self.model.states[name]) for name in names]
        require_listable(shape)
        cells = np.ravel_multi_index([self._rows.columns[name] for name in names], shape)
        shares, squares = (np.bincount(cells, self._weights**k, math.prod(shape)) for k in (1, 2))
        variances = squares * (1 - shares) ** 2 + (1 / self.size - squares).clip(0) * shares**2
        return list(map(self._share, shares.tolist(), np.sqrt(variances).tolist()))

    def probability(self, event: Conditions) -> Estimate:
        met = np.ones(len(self._weights), bool)
        for name, condition in event.items():
            met &= self._rows.meets(name, condition)
        found = self._average(met)
        return self._share(found, found.standard_error)

    def log_probability(self, event: Conditions) -> float:
        share = self.probability(event)
        return math.log(share) if share else -math.inf

    def mean(self, name: str) -> Estimate:
        return self._average(self._numbers(name))

    def covariance(self, first: str, second: str) -> Estimate:
        one, other = (self._numbers(name) - self.mean(name) for name in (first, second))
        return self._average(one * other)

    def _share(self, share: float, error: float) -> Estimate:
        """What was never seen is not known to be impossible."""
        return Estimate(min(share, 1), max(error, 1 / self.size))

    def _numbers(self, name: str) -> Array:
        if name in self.model.states:
            return np.array(numbers_of(self.model, name), float).take(self._rows.columns[name])
        return self._rows.columns[name]

    def _average(self, values: Array) -> Estimate:
        mean = float(self._weights @ values)
        return Estimate(mean, float(np.linalg.norm(self._weights * (values - mean))))


def _observe(block: SimulatedRows, name: str, condition: Condition) -> Array:
    """Fill in a variable that is given, and return the log of each row's weight."""
    table, codes = block.model.tables.get(name), block.model.codes.get(name)
    if table and codes and not isinstance(condition, Range) and condition in codes:
        block.fix(name, condition)
        chances = table.probabilities[..., codes[condition]].astype(float)
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(chances)[tuple(block.columns[p] for p in table.parents)])
    if not codes and not isinstance(condition, Range | str):
        found = block.model.mechanisms[name].log_density(block, block.random, float(condition))
        if found is not None:
            block.fix(name, condition)
            return found
    block.draw(name)
    return np.where(block.meets(name, condition), 0, -math.inf)
