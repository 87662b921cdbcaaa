"""Chooses how a query is answered."""

from collections.abc import Collection, Sequence
from typing import Any, Protocol

import numpy as np

from daglens.kernels.models.ordering import ASKED, SEEN
from daglens.models.inference.conditions import ConditionedModel
from daglens.models.inference.elimination import Elimination
from daglens.models.inference.mixture import Mixture
from daglens.models.inference.possibility import require_possible
from daglens.models.model import Model
from daglens.models.values import Conditions, Number, Range


class Solver(Protocol):
    model: Model

    def chances(self, names: Sequence[str]) -> list[Any]: ...
    def probability(self, event: Conditions) -> Number: ...
    def log_probability(self, event: Conditions) -> float: ...
    def mean(self, name: str) -> Number: ...
    def covariance(self, first: str, second: str) -> Number: ...


def solver(
    conditioned: ConditionedModel,
    names: Collection[str],
    samples: int | None = None,
    seed: int | None = None,
) -> Solver:
    """For questions about `names`: exact, unless a number of `samples` is asked for."""
    finite = conditioned.model.finite
    if samples is None and finite.issuperset(names) and finite.issuperset(conditioned.given):
        return Elimination(conditioned)
    conditioned = simplified(conditioned, names)
    if samples is not None:
        from daglens.models.sampling.likelihood_weighting import Simulation

        return Simulation(conditioned, names, samples, seed)
    is_finite = conditioned.model.finite.issuperset([*names, *conditioned.given])
    return Elimination(conditioned) if is_finite else Mixture(conditioned)


def irrelevant_mechanisms(model: Model, seen: Sequence[str], names: Collection[str]) -> list[str]:
    """Those of `seen` whose own mechanisms have no bearing on the rest of `names`."""
    planner = model.network.planner
    roles = np.zeros(len(planner.index), np.uint8)
    roles[[planner.index[name] for name in names]] = ASKED
    roles[[planner.index[name] for name in seen]] = SEEN
    needed = planner.needed(roles)
    return [name for name in seen if not needed[planner.index[name]]]


def simplified(conditioned: ConditionedModel, names: Collection[str]) -> ConditionedModel:
    """Seeing a value is the same as setting it, where how it arose says nothing about `names`."""
    model, given = conditioned.model, conditioned.given
    if model.finite.issuperset(given):
        return conditioned
    model = model.intervened(conditioned.do)
    points = [name for name in given if not isinstance(given[name], Range)]
    idle: dict[str, Any] = {
        n: given[n] for n in irrelevant_mechanisms(model, points, [*names, *given])
    }
    if not idle:
        return conditioned
    require_possible(model, idle, conditioned.do)
    rest = {name: condition for name, condition in given.items() if name not in idle}
    return ConditionedModel(model.intervened(idle), rest, conditioned.do | idle)
