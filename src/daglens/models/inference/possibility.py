"""Whether given values can occur, where the answer itself has no need of their probability."""

import logging
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from daglens.errors import NotExactError
from daglens.models.histogram import Histogram
from daglens.models.inference.conditions import ConditionedModel
from daglens.models.inference.mixture import components
from daglens.models.language.assignment import Assignment
from daglens.models.language.bounds import ANY_NUMBER, Bounds, bounds_of
from daglens.models.language.syntax import DRAW
from daglens.models.mechanism import Evaluation
from daglens.models.model import Model
from daglens.models.noise import can_give
from daglens.models.regression import Regression
from daglens.models.values import Value, as_numbers, conditions_text


def require_possible(model: Model, seen: Mapping[str, Value], do: dict[str, Value]) -> None:
    """Raise an `ImpossibleEvidenceError` if `seen` cannot occur, and warn if that stays open."""

    def computed(values: Mapping[str, Value]) -> bool:
        with suppress(NotExactError):
            components(ConditionedModel(model, dict(values), do), (), Evaluation())
            return True
        return False

    for name, value in seen.items():
        if _never_can(model, name, value):
            raise ConditionedModel(model, {name: value}, do).impossible(lambda p: not p.given)
    doubted = {name: value for name, value in seen.items() if not _always_can(model, name, value)}
    if not doubted or _promised(model, seen, doubted) or computed(seen):
        return
    for name, value in seen.items() if len(seen) > 1 else ():
        computed({name: value})
    if _ruled_out(model, seen):
        raise ConditionedModel(model, dict(seen), do).impossible(
            lambda fewer: not _ruled_out(model, {name: seen[name] for name in fewer.given})
        )
    finite = {name: value for name, value in seen.items() if name in model.finite}
    if not (doubted.keys() <= finite.keys() and computed(finite)):
        _warn(conditions_text(doubted))


def _never_can(model: Model, name: str, value: Value) -> bool:
    """Whether the value is outside the variable's range, whatever its parents are."""
    mechanism = model.mechanisms[name]
    if name in model.states or isinstance(value, str):
        return value not in model.states.get(name, [value])
    if isinstance(mechanism, Histogram):
        return not mechanism.edges[0] <= value <= mechanism.edges[-1]
    return isinstance(mechanism, Regression) and not can_give(mechanism.noise, float(value))


def _always_can(model: Model, name: str, value: Value) -> bool:
    """Whether the variable can take the value, whatever its parents are."""
    mechanism = model.mechanisms[name]
    if table := model.tables.get(name):
        return bool((table.probabilities[..., model.codes[name][value]] > 0).all())
    if isinstance(mechanism, Regression):
        return bool(mechanism.states or mechanism.sd)
    if isinstance(mechanism, Histogram):
        return True
    if not isinstance(mechanism, Assignment) or isinstance(value, str):
        return False
    if mechanism.parents and not any(node.kind == DRAW for node in mechanism.expression.walk()):
        return False
    return bounds_of(mechanism.expression, lambda _parent: Bounds()).promises(float(value))


def _bounds(model: Model, seen: Mapping[str, Value]) -> dict[str, tuple[Bounds, float]]:
    """For each seen number, the bounds that its parents leave it, and the number."""
    known: dict[str, Bounds] = {}
    found = {}
    for name in model.ancestors(seen):
        mechanism, numbers = model.mechanisms[name], as_numbers(model.states.get(name, ()))
        if isinstance(mechanism, Assignment):
            own = bounds_of(mechanism.expression, known.__getitem__)
        elif numbers:
            own = Bounds(float(min(numbers)), float(max(numbers)), filled=len(numbers) == 1)
        else:
            own = ANY_NUMBER if isinstance(mechanism, Regression) and mechanism.sd else Bounds()
        if name in seen and not isinstance(value := seen[name], str):
            found[name], known[name] = (own, float(value)), Bounds.at(float(value))
        else:
            known[name] = replace(own, sources=own.sources | {name})
    return found


def _ruled_out(model: Model, seen: Mapping[str, Value]) -> bool:
    return any(bounds.rules_out(value) for bounds, value in _bounds(model, seen).values())


def _promised(model: Model, seen: Mapping[str, Value], doubted: Mapping[str, Value]) -> bool:
    """Whether each doubted value can occur, and no two need the same variable to be free."""
    found = _bounds(model, seen)
    if not all(name in found and found[name][0].promises(found[name][1]) for name in doubted):
        return False
    uses = Counter(source for name in doubted for source in found[name][0].sources)
    return max(uses.values(), default=0) <= 1


@lru_cache(16)  # one question can ask many times
def _warn(conditions: str) -> None:
    logging.getLogger("daglens").warning(
        "It is not known whether %s can occur in this model. The answer assumes so.", conditions
    )
