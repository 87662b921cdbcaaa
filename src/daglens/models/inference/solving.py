"""Chooses how a query is answered."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, Protocol

import numpy as np

from daglens.errors import NotExactError
from daglens.kernels.models.ordering import ASKED, SEEN
from daglens.models.inference.conditions import Premises
from daglens.models.inference.elimination import Elimination
from daglens.models.inference.mixture import Mixture, components
from daglens.models.mechanism import Effort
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
    premises: Premises, names: Collection[str], samples: int | None = None, seed: int | None = None
) -> Solver:
    """For questions about `names`: exact, unless a number of `samples` is asked for."""
    finite = premises.model.finite
    if samples is None and finite.issuperset(names) and finite.issuperset(premises.given):
        return Elimination(premises)
    premises = simplified(premises, names)
    if samples is not None:
        from daglens.models.sampling.likelihood_weighting import Simulation

        return Simulation(premises, names, samples, seed)
    is_finite = premises.model.finite.issuperset([*names, *premises.given])
    return Elimination(premises) if is_finite else Mixture(premises)


def idle_among(model: Model, seen: Sequence[str], names: Collection[str]) -> list[str]:
    """Those of `seen` whose own mechanisms have no bearing on the rest of `names`."""
    planner = model.network.planner
    roles = np.zeros(len(planner.index), np.uint8)
    roles[[planner.index[name] for name in names]] = ASKED
    roles[[planner.index[name] for name in seen]] = SEEN
    needed = planner.needed(roles)
    return [name for name in seen if not needed[planner.index[name]]]


def simplified(premises: Premises, names: Collection[str]) -> Premises:
    """Seeing a value is the same as setting it, where how it arose says nothing about `names`."""
    model, given = premises.model, premises.given
    if model.finite.issuperset(given):
        return premises
    model = model.intervened(premises.do)
    points = [name for name in given if not isinstance(given[name], Range)]
    idle: dict[str, Any] = {n: given[n] for n in idle_among(model, points, [*names, *given])}
    if not idle:
        return premises
    for name, value in idle.items():
        if name in model.states and value not in model.states[name]:
            raise Premises(model, {name: value}, premises.do).impossible(lambda p: not p.given)
    for part in [idle, *({name: value} for name, value in idle.items())]:
        with suppress(NotExactError):
            components(Premises(model, part, premises.do), (), Effort())
            if part is idle:
                break
    rest = {name: condition for name, condition in given.items() if name not in idle}
    return Premises(model.intervened(idle), rest, premises.do | idle)
