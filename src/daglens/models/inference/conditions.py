"""What a query takes as given and as set, checked against the model."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from daglens.errors import DaglensError, ImpossibleEvidenceError, quoted, unknown_name
from daglens.models.mechanism import ProbabilityTable
from daglens.models.model import Model, require_model
from daglens.models.regression import Regression
from daglens.models.selection import POPULATION_ADVICE, kept_values
from daglens.models.values import (
    Condition,
    Conditions,
    NearOne,
    Range,
    Value,
    as_number,
    as_numbers,
    condition_text,
    conditions_text,
    find_state,
    holds,
    probability_text,
    snapped,
)

NamedValues = Mapping[str, Any] | None  # a user's dict from names to values


@dataclass(slots=True)
class ConditionedModel:
    """`model` has a state for each value in `do`, and no variable is in both dicts."""

    model: Model
    given: dict[str, Condition]
    do: dict[str, Value]

    def impossible(
        self, is_possible: Callable[["ConditionedModel"], bool]
    ) -> ImpossibleEvidenceError:
        """The error, with a set of conditions that cannot all hold and has none to spare."""

        def can_hold(names: Sequence[str]) -> bool:
            return is_possible(
                ConditionedModel(self.model, {n: self.given[n] for n in names}, self.do)
            )

        rest, needed = [name for name in self.model.mechanisms if name in self.given], list[str]()
        while rest and can_hold(needed):
            at = bisect_left(
                range(1, len(rest)), True, key=lambda k: not can_hold(needed + rest[:k])
            )
            rest, needed = rest[:at], [rest[at], *needed]
        *causes, culprit = ({name: self.given[name]} for name in needed)
        others = {name: value for cause in causes for name, value in cause.items()}
        kept = kept_values(self.model, self.model.graph.selected.difference(needed))
        selection = {name: value for name, value in kept.items() if self.given[name] == value}
        return _impossible(culprit, others, self.do, selection)


def _impossible(
    culprit: Conditions, given: Conditions, do: Conditions, selection: Conditions | None = None
) -> ImpossibleEvidenceError:
    message = f"The evidence has probability zero: {probability_text(culprit, given, do)} = 0."
    if selection:
        message += f" The selected rows all have {conditions_text(selection)}; {POPULATION_ADVICE}"
    return ImpossibleEvidenceError(message)


def condition_on(
    m: Model, given: NamedValues, do: NamedValues, population: bool = False
) -> ConditionedModel:
    """Selection is further evidence. So it comes after `do`, as in a trial that loses rows."""
    require_model(m)
    if population:
        m = m.without_selection
    settings: dict[str, Any] = conditions(m, do, "do")
    evidence = conditions(m, given, "given")
    if m.graph.selected:
        evidence |= kept_values(m, evidence.keys() | settings.keys())
    if settings:
        for name, value in settings.items():
            if isinstance(value, Range):
                raise DaglensError(f"do sets one value, not {condition_text(name, value)}.")
        if m.may_fail or not all(n in m.finite and v in m.codes[n] for n, v in settings.items()):
            m = m.intervened(settings)
    return _without_overlap(m, evidence, settings)


def _without_overlap(
    m: Model, given: dict[str, Condition], do: dict[str, Value]
) -> ConditionedModel:
    for name, value in do.items():
        if name in given and not holds(condition := given.pop(name), value):
            raise _impossible({name: condition}, {}, {name: value})
    return ConditionedModel(m, given, do)


def conditions(m: Model, asked: NamedValues, argument: str) -> dict[str, Condition]:
    """Each value as the model spells it. A list or set of values means any of them."""
    if asked is None:
        return {}
    if type(asked) is not dict and not isinstance(asked, Mapping):
        raise DaglensError(f'{argument} must be a dict such as {{"X": 1}}, not {asked!r}.')
    found: dict[str, Condition] = {}
    for name, value in asked.items():
        m.require_variable(name)
        if type(value) in (str, int) and value in m.codes.get(name, ()):
            found[name] = value
        elif isinstance(value, Range):
            found[name] = _range(m, name, value)
        elif isinstance(value, Iterable) and not isinstance(value, str):
            found[name] = Range((("in", tuple(dict.fromkeys(_value(m, name, v) for v in value))),))
        else:
            found[name] = _value(m, name, value)
    return found


def _has_labels(m: Model, name: str) -> bool:
    """Whether the variable can take only its declared states, even if it is set."""
    mechanism = m.mechanisms[name]
    return isinstance(mechanism, ProbabilityTable | Regression) and bool(mechanism.states)


def _value(m: Model, name: str, value: object) -> Value:
    states = m.states.get(name, ())
    if _has_labels(m, name):
        if (state := find_state(states, value)) is None:
            raise unknown_name(value, list(map(str, states)), "state", quoted(name))
        return state
    if isinstance(value, NearOne) and value in states:
        return value
    number = _number(name, value)
    alike = [s for s in states if isinstance(s, float) and snapped(s, number) == number]
    return alike[0] if len(alike) == 1 else number


def _number(name: str, value: object) -> Any:
    if (number := as_number(value)) is None:
        raise DaglensError(f"{quoted(name)} takes numbers, not {quoted(value)}.")
    return number


def _range(m: Model, name: str, asked: Range) -> Range:
    tests = [
        (relation, _value(m, name, bound) if relation in ("=", "!=") else _number(name, bound))
        if relation != "in"
        else (relation, tuple(_value(m, name, each) for each in bound))
        for relation, bound in asked.tests
    ]
    if not _has_labels(m, name):
        return Range(tuple(tests))
    states = m.states[name]
    allowed = set(states)
    for test in tests:
        by_size = test[0] not in ("=", "!=", "in")
        measures = numbers_of(m, name) if by_size else states
        allowed &= {
            s for s, size in zip(states, measures, strict=True) if holds(Range((test,)), size)
        }
    return Range((("in", tuple(state for state in states if state in allowed)),))


def numbers_of(m: Model, name: str) -> list[Any]:
    if (numbers := as_numbers(m.states[name])) is None:
        first = m.states[name][0]
        raise DaglensError(
            f"The states of {quoted(name)} are labels, and not numbers. "
            f"Ask for a probability, such as P({name}={first})."
        )
    return numbers
