"""The values that variables take, and the conditions that a query puts on them."""

import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from numbers import Integral, Real
from typing import Any

import numpy as np

from daglens._util.names import given_text
from daglens.errors import printable

Number = int | Fraction | float
Value = str | Number
ROUNDING = 1e-13  # the share of a float that a few steps of arithmetic can get wrong

RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda value, options: sum(value == option for option in options) > 0,
}
RELATION_SPELLINGS = {"==": "=", "≤": "<=", "≥": ">=", "≠": "!="}
_YES = ("1", "yes", "true", "present")
_COMPARED_WITH = ("control", "placebo", "sham", "unexposed", "untreated", "none", "before")
_NUMERAL = re.compile(
    r"[-+]?((\d{1,300}\.?\d{0,300}|\.\d{1,300})([eE][-+]?\d{1,3})?|\d{1,300}/0*[1-9]\d{0,300})"
)


@dataclass(frozen=True)
class Range:
    """The values that pass every test, such as `(">", 0)`."""

    tests: tuple[tuple[str, Any], ...]


Condition = Value | Range
Conditions = Mapping[str, Condition]


class Traced(float):
    """An irrational result that remembers how it arose, for `language.precision`."""

    __slots__ = ("arguments", "operation", "steps")
    operation: str
    arguments: tuple[Number, ...]
    steps: int  # how many operations lead to it


class NearOne(Traced):
    """It is 1 less its `complement`, which has the digits that the float has lost."""

    complement: float

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NearOne) and self.complement == other.complement

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.complement)

    def __lt__(self, other: Any) -> Any:
        return self.complement > complement(other)

    def __le__(self, other: Any) -> Any:
        return self.complement >= complement(other)

    def __gt__(self, other: Any) -> Any:
        return self.complement < complement(other)

    def __ge__(self, other: Any) -> Any:
        return self.complement <= complement(other)

    def __repr__(self) -> str:
        if abs(self.complement) > ROUNDING:
            return float.__repr__(self)
        return f"1 {'-' if self.complement > 0 else '+'} {abs(self.complement):.6g}"


def complement(chance: Any) -> Any:
    """1 - `chance`, with all its digits."""
    return chance.complement if isinstance(chance, NearOne) else 1 - chance


def snapped(value: Any, target: Any) -> Any:
    """`target` where a float differs from it only by rounding, as 0.1 * 3 does from 0.3."""
    if hasattr(value, "shape") or hasattr(target, "shape"):
        return np.where(abs(value - target) <= ROUNDING * abs(target), target, value)
    if type(value) is type(target) is NearOne:
        return (
            target if math.isclose(value.complement, target.complement, rel_tol=ROUNDING) else value
        )
    rounded = isinstance(value, float) or isinstance(target, float)
    return target if rounded and math.isclose(value, target, rel_tol=ROUNDING) else value


def tests_of(condition: Condition) -> tuple[tuple[str, Any], ...]:
    return condition.tests if isinstance(condition, Range) else (("=", condition),)


def holds(condition: Condition, value: Any) -> Any:
    """Whether a value, or each float in an array, meets a condition."""
    met = True
    for relation, bound in tests_of(condition):
        if hasattr(value, "shape"):
            bounds = list(map(float, bound if relation == "in" else [bound]))
            value, bound = reduce(snapped, bounds, value), bounds if relation == "in" else bounds[0]
        elif isinstance(value, float) and relation != "in":
            value = snapped(value, bound)
        met = met & RELATIONS[relation](value, bound)
    return met


def whole_if_possible(number: Number) -> Number:
    return number.numerator if type(number) is Fraction and number.denominator == 1 else number


def as_number(value: object) -> Number | None:
    """The number that a value spells, exactly.

    >>> as_number(0.4), as_number("1/3"), as_number("2.0"), as_number("high")
    (Fraction(2, 5), Fraction(1, 3), 2, None)
    """
    if isinstance(value, Integral) or type(value).__name__ == "bool":  # numpy's too
        return int(value)  # type: ignore[call-overload,no-any-return]
    if isinstance(value, Fraction):
        return whole_if_possible(value)
    text = str(value).strip().replace("\N{MINUS SIGN}", "-")
    if (isinstance(value, str | Real) or hasattr(value, "as_tuple")) and _NUMERAL.fullmatch(text):
        number = Fraction(text)
        if len(text) > 15 and float(simple := number.limit_denominator(1_000_000)) == value:
            number = simple  # the float 1/3 stands for the fraction
        return whole_if_possible(number) if abs(number) < 1e150 else None
    return None


def as_numbers(states: Iterable[Value]) -> list[Number] | None:
    """The states of a variable as numbers, unless some are only labels."""
    numbers = [state if isinstance(state, float) else as_number(state) for state in states]
    return None if None in numbers else numbers  # type: ignore[return-value]


def find_state(states: Sequence[Value], value: object) -> Value | None:
    """The state that a user means: as it is declared, or else by its number or in another case."""
    text, number = str(value).strip(), as_number(value)
    for matches in (
        lambda state: str(state) == text,
        lambda state: number is not None and as_number(state) == number,
        lambda state: str(state).casefold() == text.casefold(),
        lambda state: {"false": 0, "true": 1}.get(str(state).casefold(), "") == number,
    ):
        if len(found := list(filter(matches, states))) == 1:
            return found[0]
    return None


def yes_state(states: Sequence[Value]) -> Value | None:
    """The state that means "yes", of a variable with two."""
    found = [state for state in states if str(state).casefold() in _YES]
    is_clear = len(states) == 2 and len(found) == 1 and 2 not in states and "2" not in states
    return found[0] if is_clear else None


def later_level(states: Sequence[Value]) -> Value:
    """Of two levels, the one that is compared with the other: yes against no, 1 against 0."""
    words = [str(state).casefold() for state in states]
    for state, own, other in zip(states, words, reversed(words), strict=True):
        if other in _COMPARED_WITH or re.fullmatch(rf"(un|non|not?)[ _-]?{re.escape(own)}", other):
            return state
    found = yes_state(states)
    return states[-1] if found is None else found


def value_text(value: Value) -> str:
    """A fraction that is a short decimal is written as one."""
    if isinstance(value, Fraction) and as_number(f"{float(value):.6g}") == value:
        return f"{float(value):.6g}"
    return printable(str(value))


def condition_text(name: str, condition: Condition) -> str:
    if not isinstance(condition, Range):
        return f"{name}={value_text(condition)}"
    return ", ".join(
        f"{name} in {{{', '.join(map(value_text, bound))}}}"
        if relation == "in"
        else f"{name}{relation}{value_text(bound)}"
        for relation, bound in condition.tests
    )


def conditions_text(conditions: Conditions) -> str:
    return ", ".join(condition_text(*item) for item in conditions.items())


def probability_text(event: Conditions, given: Conditions, do: Conditions | None = None) -> str:
    """Such as "P(a=1 | b=0, do(c=1))"."""
    after = ", ".join(
        filter(None, [conditions_text(given), f"do({conditions_text(do)})" if do else ""])
    )
    return f"P({given_text(conditions_text(event), after)})"


def log_of(number: Number) -> float:
    """Also for a fraction too small for a float."""
    top, bottom = number.as_integer_ratio()
    return math.log(top) - math.log(bottom) if top else -math.inf


def divided(top: Number, bottom: Number) -> Number:
    """Whole numbers divide into a fraction."""
    if isinstance(top, float) or isinstance(bottom, float):
        return top / bottom
    return Fraction(top, bottom)
