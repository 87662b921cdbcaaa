"""Exact answers about variables that have finitely many states."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from daglens.errors import LimitError
from daglens.models.inference.conditions import ConditionedModel, numbers_of
from daglens.models.inference.network import EliminationResult, Network
from daglens.models.inference.planning import Plan
from daglens.models.mechanism import ProbabilityTable
from daglens.models.values import Conditions, Number, Range, divided, holds, log_of

MAX_JOINT_CELLS = 10_000_000
_SMALL_JOINT = 64
_WORTH_SPLITTING = 2e7  # products
_A_PLAN = 1e5  # about what making one costs, in products


class Elimination:
    """A condition that allows several states becomes a further variable, seen to be true."""

    __slots__ = ("conditioned", "do", "model", "network", "seen")

    def __init__(self, conditioned: ConditionedModel) -> None:
        self.conditioned, self.model = conditioned, conditioned.model
        codes, self.network = self.model.codes, self.model.network
        self.do = {name: codes[name][value] for name, value in conditioned.do.items()}
        self.seen: dict[str, int] = {}
        tests = {}
        for name, condition in conditioned.given.items():
            if not isinstance(condition, Range) and condition in codes[name]:
                self.seen[name] = codes[name][condition]
            else:
                met = [int(holds(condition, state)) for state in codes[name]]
                rows = np.array([[1 - passes, passes] for passes in met], object)
                tests[f"\0{name}"], self.seen[f"\0{name}"] = ProbabilityTable((0, 1), rows, name), 1
        if tests:
            self.network = Network(
                {**self.model.mechanisms, **tests}, {**self.network.tables, **tests}
            )

    def run(self, asked: Sequence[str], weigh_all: bool = False) -> EliminationResult:
        found = self.network.run(asked, self.seen, self.do, weigh_all)
        if not found.total:
            raise self.conditioned.impossible(is_possible)
        return found

    def chances(self, names: Sequence[str]) -> list[Any]:
        """Of every combination of states, with the last variable's changing fastest."""
        fixed = self.seen | self.do if self.do else self.seen
        free = [name for name in names if name not in fixed]
        if len(names) > 1:
            require_listable(len(self.model.states[name]) for name in names)
        run = self.run(free)
        weights = run.weights
        if len(free) < len(names):
            shape = [len(self.model.states[name]) for name in names]
            weights = np.zeros(shape, weights.dtype)
            part = weights[(*(fixed.get(name, slice(None)) for name in names), ...)]
            part[...] = run.weights.reshape(part.shape)
        return self.network.chances(weights.ravel(), run.total)

    def probability(self, event: Conditions) -> Number:
        states = [self.model.states[name] for name in event]
        if len(event) == 1 or math.prod(map(len, states)) <= _SMALL_JOINT:
            met = np.array(True)
            for condition, own in zip(event.values(), states, strict=True):
                met = np.logical_and.outer(met, [holds(condition, state) for state in own])
            chances = self.chances(list(event))
            return min(
                sum((c for c, m in zip(chances, met.ravel(), strict=True) if m), 0 * chances[0]), 1
            )
        return self._ratio(event)[0]

    def log_probability(self, event: Conditions) -> float:
        return self._ratio(event)[1]

    def _ratio(self, event: Conditions) -> tuple[Number, float]:
        """P(event and evidence) / P(evidence), and its logarithm."""
        below, both = self.run((), weigh_all=True), dict(self.conditioned.given)
        for name, condition in event.items():
            if name in self.do:
                if not holds(condition, self.conditioned.do[name]):
                    return 0, -math.inf
            elif name in both:
                met = [
                    s
                    for s in self.model.states[name]
                    if holds(condition, s) and holds(both[name], s)
                ]
                both[name] = Range((("in", tuple(met)),))
            else:
                both[name] = condition
        with_event = Elimination(ConditionedModel(self.model, both, self.conditioned.do))
        above = with_event.network.run((), with_event.seen, self.do, weigh_all=True)
        if self.network.exact:
            ratio = divided(
                above.total * self.network.denominator(below.plan),
                below.total * with_event.network.denominator(above.plan),
            )
            return ratio, log_of(ratio)
        difference = min(above.log_total - below.log_total, 0.0)
        return math.exp(difference), difference

    def mean(self, name: str) -> Number:
        return _weighted_sum(self.chances([name]), numbers_of(self.model, name))

    def covariance(self, first: str, second: str) -> Number:
        one, other = (
            [number - mean for number in numbers_of(self.model, name)]
            for name, mean in ((first, self.mean(first)), (second, self.mean(second)))
        )
        if first == second:
            return _weighted_sum(self.chances([first]), (a * a for a in one))
        return _weighted_sum(self.chances([first, second]), (a * b for a in one for b in other))

    def marginals(self, names: Sequence[str]) -> dict[str, list[Any]]:
        """All at once, by one pass forwards and one back; or in parts, where those cost less."""
        fixed, network = self.seen | self.do, self.network
        free = [name for name in names if name not in fixed and len(self.model.states[name]) > 1]
        plan, states = self._plan(free)
        groups = [free]
        if plan.products > _WORTH_SPLITTING or not network.fits(plan):
            parents = {p for name in free for p in self.model.mechanisms[name].parents}
            last = [name for name in free if name not in parents]
            tried = last[:: len(last) // 6 + 1]
            each = sum(self._plan([name], True)[0].products + _A_PLAN for name in tried) / len(
                tried
            )
            if each * len(last) < plan.products / 2 or not network.fits(plan):
                groups = [[name] for name in last]
        found: dict[str, list[Any]] = {}
        plans = [self._plan(group)[0] for group in groups] if len(groups) > 1 else [plan]
        # The costliest goes first, so that one too large is refused before any work is done.
        for part in sorted(plans, key=lambda part: (network.fits(part), -part.products)):
            run = network.carry_out(part, states)
            if not run.total:
                raise self.conditioned.impossible(is_possible)
            found |= network.all_marginals(run)
        for name in names:
            if name not in found:
                certain = np.arange(len(self.model.states[name])) == fixed.get(name, 0)
                found[name] = network.chances(certain.astype(int), 1)
        return found

    def _plan(self, names: Sequence[str], quick: bool = False) -> tuple[Plan, Any]:
        roles, states, _ = self.network.roles((), self.seen, self.do, True, summed=names)
        return self.network.planner.plan(roles, (), quick), states


def is_possible(conditioned: ConditionedModel) -> bool:
    solver = Elimination(conditioned)
    return bool(solver.network.run((), solver.seen, solver.do).total)


def require_listable(sizes: Iterable[int]) -> None:
    if (cells := math.prod(sizes)) > MAX_JOINT_CELLS:
        size = f"{cells:,}" if cells < 1e15 else f"about 1e{math.log10(cells):.0f}"
        raise LimitError(
            f"This table would have {size} rows; the limit is {MAX_JOINT_CELLS:,}. "
            "Ask about fewer variables, or give some a value."
        )


def _weighted_sum(chances: Iterable[Number], numbers: Iterable[Number]) -> Number:
    return sum(chance * number for chance, number in zip(chances, numbers, strict=True))
