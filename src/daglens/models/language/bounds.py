"""The values that an expression can take, by arithmetic on intervals.

The bounds may be too wide, but never too narrow. Whether all values between them can occur is a
separate claim, made only where it is sure.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from daglens.models.language.families import FAMILIES
from daglens.models.language.operators import OPERATORS, TRUTH, WHOLE
from daglens.models.language.syntax import DRAW, IF, NAME, NUMBER, Node

_LARGEST = 1e300  # stands for infinity, of which 0 times is no number
_ORDERS = ("<", "<=", ">", ">=")
# Each takes its extremes where an argument is at an end or at 0, and all values between them.
_CONTINUOUS = frozenset(
    ["+", "negative", "*", "/", "^", "exp", "log", "logistic", "sqrt", "abs", "min", "max"]
)


@dataclass(frozen=True)
class Bounds:
    low: float = -_LARGEST
    high: float = _LARGEST
    whole: bool = False  # whether only whole numbers occur
    filled: bool = False  # whether every value between the ends occurs
    sources: frozenset[str] = frozenset()  # the variables that must be free for it to be filled
    rounded: bool = False  # whether it comes of floor or ceil, which may miss an end

    @classmethod
    def at(cls, number: float) -> "Bounds":
        return cls(number, number, number % 1 == 0, True)

    @property
    def is_interval(self) -> bool:
        """Whether it is filled and has no gaps, as one number has none."""
        return self.filled and (not self.whole or self.low == self.high)

    def rules_out(self, value: float) -> bool:
        margin = 1e-9 * abs(value)
        is_outside = value + margin < self.low or value - margin > self.high
        return is_outside or (self.whole and abs(value - round(value)) > margin)

    def promises(self, value: float) -> bool:
        if self.rules_out(value):
            return False
        has_ends = (self.whole and not self.rounded) or self.low == self.high
        return self.filled and (has_ends or self.low < value < self.high)


ANY_NUMBER = Bounds(filled=True)


def bounds_of(node: Node, of_variable: Callable[[str], Bounds]) -> Bounds:
    if node.kind == NUMBER:
        return Bounds.at(float(node.number))
    if node.kind == NAME:
        return of_variable(node.name)
    parts = [bounds_of(part, of_variable) for part in node.parts]
    if node.kind == DRAW:
        return _of_draw(node, parts)
    if node.kind == IF:
        test, yes, no = parts
        if test.low == test.high:
            return yes if test.low else no
        if yes == no and not yes.sources:
            return yes
        return Bounds(min(yes.low, no.low), max(yes.high, no.high), yes.whole and no.whole)
    if len(parts) == 1:
        return _of_operation(node.name, parts)
    return reduce(lambda first, second: _of_operation(node.name, [first, second]), parts)


def _of_draw(node: Node, parts: Sequence[Bounds]) -> Bounds:
    first, last, whole = parts[0], parts[-1], FAMILIES[node.name].whole
    is_fixed = all(part.low == part.high for part in parts)
    # These functions never reach the limits that their bounds show.
    is_positive = last.low > 0 or _applies(node.parts[-1], "exp", "logistic")
    if node.name == "Normal":
        return ANY_NUMBER if is_positive else Bounds()
    if node.name in ("Poisson", "Exponential"):
        return Bounds(0, _LARGEST if last.high > 0 else 0, whole, is_positive)
    if node.name in ("Uniform", "DiscreteUniform"):
        return Bounds(first.low, last.high, whole, is_fixed)
    if node.name == "Categorical":
        return Bounds(0, len(parts) - 1, True, all(part.low > 0 for part in parts))
    trials = first if node.name == "Binomial" else Bounds.at(1)
    is_open = _applies(node.parts[-1], "logistic") or (is_positive and last.high < 1)
    can_be_open = is_open or (last.is_interval and last.low < last.high)
    return Bounds(
        trials.low if last.low >= 1 else 0,
        trials.high if last.high > 0 else 0,
        True,
        trials.low == trials.high and (can_be_open or is_fixed),
        frozenset() if is_open else last.sources,
    )


def _applies(node: Node, *functions: str) -> bool:
    return bool(node.parts) and node.name in functions


def _of_operation(name: str, parts: Sequence[Bounds]) -> Bounds:
    first, last = parts[0], parts[-1]
    if name == "+" and ANY_NUMBER in parts:
        return ANY_NUMBER
    if name in _ORDERS:
        return _of_comparison(name, first, last)
    if OPERATORS[name].gives == TRUTH:
        return Bounds(0, 1, True)
    if name in ("sin", "cos"):
        return Bounds(
            -1, 1, False, first.is_interval and first.high - first.low > 2 * math.pi, first.sources
        )
    is_whole = OPERATORS[name].gives == WHOLE
    has_pole = name == "/" and last.low <= 0 <= last.high
    is_wild_power = name == "^" and (last.low < last.high or (last.low < 0 and first.low <= 0))
    if has_pole or is_wild_power or name not in _CONTINUOUS | {"floor", "ceil"}:
        return Bounds(whole=is_whole)
    points = [{part.low, part.high, min(max(0.0, part.low), part.high)} for part in parts]
    with np.errstate(all="ignore"):
        corners = np.array(list(itertools.product(*points)), float).T
        values = OPERATORS[name].arrays(*corners).clip(-_LARGEST, _LARGEST)
    if not len(values := values[~np.isnan(values)]):
        return Bounds()
    low, high = float(values.min()), float(values.max())
    are_apart = len(parts) == 1 or first.sources.isdisjoint(last.sources)
    filled = are_apart and all(part.is_interval for part in parts)
    is_whole |= name in ("+", "negative", "*", "abs", "min", "max") and first.whole and last.whole
    return Bounds(
        low, high, is_whole, filled, first.sources | last.sources, name in ("floor", "ceil")
    )


def _of_comparison(name: str, first: Bounds, second: Bounds) -> Bounds:
    gap = _of_operation("+", [first, replace(second, low=-second.high, high=-second.low)])
    if gap.low > 1e-9 * abs(first.low) or gap.high < -1e-9 * abs(first.high):
        return Bounds.at(float((gap.low > 0) == name.startswith(">")))
    return Bounds(0, 1, True, gap.filled and gap.low < 0 < gap.high, gap.sources)
