"""Exact answers where variables are linear in noise, once the finite ones have values."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from daglens.errors import DaglensError, LimitError, NotExactError, quoted
from daglens.models.inference.conditions import ConditionedModel, numbers_of
from daglens.models.inference.elimination import Elimination, is_possible
from daglens.models.inference.network import SAMPLING_ADVICE
from daglens.models.language.exact import TooManyValuesError, spend
from daglens.models.linear_forms import (
    LinearForm,
    conditioned_on,
    covariance,
    likelihood,
    log_chance,
    mean_of,
)
from daglens.models.mechanism import Evaluation
from daglens.models.model import Model
from daglens.models.values import (
    Condition,
    Conditions,
    Number,
    Range,
    divided,
    holds,
    log_of,
)

MAX_COMPONENTS = 20_000
_MOST_STEPS = 300_000


@dataclass(frozen=True, slots=True)
class Component:
    """One combination of the finite values. Each other value is a `LinearForm`."""

    weight: Number
    values: dict[str, Any]
    log_likelihood: float = 0.0
    densities: int = 0  # how many of its likelihood's factors are densities


def components(
    conditioned: ConditionedModel, names: Collection[str], evaluation: Evaluation
) -> list[Component]:
    """The distribution of `names`, with weights that sum to 1. `evaluation.linear` allows one."""
    if not (found := _weighed(conditioned, names, evaluation)):
        raise conditioned.impossible(lambda fewer: _may_be_possible(fewer, evaluation.linear))
    fewest = min(component.densities for component in found)  # a mass outweighs any density
    found = [component for component in found if component.densities == fewest]
    top = max(component.log_likelihood for component in found)
    weights = [
        c.weight * (1 if c.log_likelihood == top else math.exp(c.log_likelihood - top))
        for c in found
    ]
    total = sum(weights)
    return [Component(divided(w, total), c.values) for w, c in zip(weights, found, strict=True)]


def _may_be_possible(conditioned: ConditionedModel, linear: bool) -> bool:
    try:
        return bool(_weighed(conditioned, (), Evaluation(linear)))
    except NotExactError:
        return True


def _weighed(
    conditioned: ConditionedModel, names: Collection[str], evaluation: Evaluation
) -> list[Component]:
    model, given = conditioned.model.intervened(conditioned.do), conditioned.given
    evaluation.steps_left = _MOST_STEPS
    finite = set() if evaluation.linear else model.finite
    rest = [name for name in model.ancestors([*names, *given]) if name not in finite]
    used = {*names, *(parent for name in rest for parent in model.mechanisms[name].parents)}
    seen = ConditionedModel(model, {name: given[name] for name in given if name in finite}, {})
    found = list(
        _finite_components(seen, [name for name in model.mechanisms if name in used & finite])
    )
    for name in rest:
        try:
            found = [
                after for before in found for after in _extended(before, name, model, evaluation)
            ]
            if len(found) > (1 if evaluation.linear else MAX_COMPONENTS):
                raise TooManyValuesError(
                    model.too_large.get(name, "it has too many values to list")
                )
            if name in given:
                found = [after for before in found if (after := _seen(before, name, given[name]))]
        except NotExactError as reason:
            if isinstance(reason, TooManyValuesError):
                reason = TooManyValuesError(model.too_large.get(name, reason))
            raise no_exact_answer(name, reason) from None
    return found


def no_exact_answer(name: str, reason: NotExactError) -> NotExactError:
    kind = PastExactLimitError if isinstance(reason, TooManyValuesError) else NotExactError
    detail = f"within reach for {quoted(name)}: {reason}"
    error = kind(f"No exact answer is {detail}. {SAMPLING_ADVICE}")
    error.clause = f"no exact answer is {detail}"
    return error


class PastExactLimitError(NotExactError, LimitError):
    pass


def _finite_components(conditioned: ConditionedModel, names: Sequence[str]) -> Iterator[Component]:
    if conditioned.given and not is_possible(conditioned):
        return
    known = {n: value for n, value in conditioned.given.items() if not isinstance(value, Range)}
    free = [name for name in names if name not in known]
    states = [conditioned.model.states[name] for name in free]
    if math.prod(map(len, states)) > MAX_COMPONENTS:
        reason = f"it and others have more than {MAX_COMPONENTS:,} combinations of values"
        raise no_exact_answer(free[-1], TooManyValuesError(reason))
    chances = Elimination(conditioned).chances(free) if free else [1]
    for chance, values in zip(chances, itertools.product(*states), strict=True):
        if chance:
            yield Component(chance, known | dict(zip(free, values, strict=True)))


def _extended(
    before: Component, name: str, model: Model, evaluation: Evaluation
) -> Iterator[Component]:
    outcomes = model.mechanisms[name].outcomes(before.values, evaluation)
    spend(evaluation, len(outcomes))
    for value, chance in outcomes.items():
        values = before.values if len(outcomes) == 1 else dict(before.values)
        values[name] = value
        yield Component(before.weight * chance, values, before.log_likelihood, before.densities)


def _seen(before: Component, name: str, condition: Condition) -> Component | None:
    form = before.values[name]
    if not isinstance(form, LinearForm):
        return before if holds(condition, form) else None
    if isinstance(condition, Range | str):
        raise NotExactError("a range of its values is given")
    log_likelihood, is_density = likelihood(form, condition)
    if log_likelihood == -math.inf:
        return None
    values = conditioned_on(before.values, form, condition)
    return replace(
        before,
        values=values | {name: condition},
        log_likelihood=before.log_likelihood + log_likelihood,
        densities=before.densities + is_density,
    )


class Mixture:
    def __init__(self, conditioned: ConditionedModel) -> None:
        self.conditioned, self.model = conditioned, conditioned.model

    def chances(self, names: Sequence[str]) -> list[Any]:
        found: dict[tuple[Any, ...], Number] = defaultdict(int)
        for component in components(self.conditioned, names, Evaluation()):
            found[tuple(component.values[name] for name in names)] += component.weight
        return [
            found[values]
            for values in itertools.product(*map(self.model.states.__getitem__, names))
        ]

    def probability(self, event: Conditions) -> Number:
        return min(sum(w * (math.exp(log) if log else 1) for w, log in self._parts(event)), 1)

    def log_probability(self, event: Conditions) -> float:
        logs = [log_of(weight) + log for weight, log in self._parts(event)]
        return min(float(np.logaddexp.reduce(logs, initial=-math.inf)), 0.0)

    def _parts(self, event: Conditions) -> Iterator[tuple[Number, float]]:
        """The weight of each component that allows the event, and the log of its chance there."""
        try:
            found = components(self.conditioned, event, Evaluation())
        except PastExactLimitError as too_many:
            try:
                found = components(self.conditioned, event, Evaluation(linear=True))
            except NotExactError:
                raise too_many from None
        for component in found:
            log, used = 0.0, set[Any]()
            for name, condition in event.items():
                if isinstance(value := component.values[name], LinearForm):
                    try:
                        if not used.isdisjoint(value.weights):
                            raise NotExactError("the event is about several continuous variables")
                        used.update(value.weights)
                        log += log_chance(value, condition)
                    except NotExactError as reason:
                        raise no_exact_answer(name, reason) from None
                elif not holds(condition, value):
                    log = -math.inf
            if log > -math.inf:
                yield component.weight, log

    def mean(self, name: str) -> Number:
        return sum(weight * mean_of(value) for weight, value in self._numbers(name))

    def covariance(self, first: str, second: str) -> Number:
        return mixed_covariance(self._numbers(first, second))

    def _numbers(self, *names: str) -> list[tuple[Any, ...]]:
        """Means and covariances need no branching on noise that only adds."""
        try:
            found = components(self.conditioned, names, Evaluation(linear=True))
        except DaglensError:
            found = components(self.conditioned, names, Evaluation())

        def number(name: str, value: Any) -> Any:
            is_label = isinstance(value, str)
            return (
                numbers_of(self.model, name)[self.model.codes[name][value]] if is_label else value
            )

        return [(c.weight, *(number(name, c.values[name]) for name in names)) for c in found]


def mixed_covariance(parts: Sequence[tuple[Any, ...]]) -> Number:
    """Each part is a weight and two values."""
    first_mean, second_mean = (sum(p[0] * mean_of(p[at]) for p in parts) for at in (1, 2))
    total: Number = sum(
        weight * (covariance(a, b) + (mean_of(a) - first_mean) * (mean_of(b) - second_mean))
        for weight, a, b in parts
    )
    return total
