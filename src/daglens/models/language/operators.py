"""Each operator and function: on exact numbers, and on arrays of floats."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from daglens.models.language.syntax import ExpressionError
from daglens.models.values import RELATIONS, Number, divided, log_of, snapped

MAX_EXPONENT = 1_000
MAX_DIGITS = 3_000
TOO_LARGE = f"a number here is past the limit of 1e150, or of {MAX_DIGITS:,} digits in a fraction"

Rule = tuple[Callable[..., Any], str]  # a test of the arguments, and the fault where it fails
WHOLE, LIKE_ARGUMENTS, REAL, TRUTH = range(4)


@dataclass(frozen=True)
class Operator:
    exact: Callable[..., Any]
    arrays: Callable[..., Any]
    arity: int = 1  # 0 for two or more, taken in turn
    gives: int = REAL
    rules: tuple[Rule, ...] = ()


def _root(number: Number, degree: int) -> Number:
    """A fraction, where the root is one."""
    if not isinstance(number, float) and max(number.as_integer_ratio()) < 1e30:
        root = Fraction(*(round(part ** (1 / degree)) for part in number.as_integer_ratio()))
        if root**degree == number:
            return root
    return float(float(number) ** (1 / degree))


def _power(base: Number, exponent: Number) -> Number:
    if math.fabs(exponent) > MAX_EXPONENT:
        raise ExpressionError(f"the exponent is past the limit of {MAX_EXPONENT:,}")
    top, bottom = exponent.as_integer_ratio()
    if bottom > MAX_EXPONENT:
        return float(float(base) ** float(exponent))
    root = base if bottom == 1 else _root(base, bottom)
    return root**top if isinstance(root, float) else Fraction(root) ** top


def _logistic(x: Any) -> Any:
    return np.exp(-np.logaddexp(0, -x))


def _irrational(function: Callable[[Any], Any], at: Number, value: Number) -> Callable[..., Number]:
    """These functions have a rational value at one rational point alone."""
    return lambda x: value if x == at and not isinstance(x, float) else float(function(x))


def _despite_rounding(relation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda left, right: relation(snapped(left, right), right)


def _whole(number: Any) -> Any:
    """The same, but whole if it misses that only by rounding."""
    return snapped(number, np.rint(number) if hasattr(number, "shape") else round(number))


def _floor_divided(top: Any, bottom: Any) -> Any:
    return np.floor(_whole(top / bottom))


def _remainder(top: Any, bottom: Any) -> Any:
    return top - snapped(bottom * _floor_divided(top, bottom), top)


def _test(function: Callable[..., Any], arity: int = 2) -> Operator:
    return Operator(lambda *x: int(function(*x)), lambda *x: function(*x) * 1.0, arity, TRUTH)


_DIVISOR: Rule = (lambda _, divisor: divisor != 0, "division by zero")
OPERATORS = {
    "+": Operator(operator.add, operator.add, 0, LIKE_ARGUMENTS),
    "negative": Operator(operator.neg, operator.neg, 1, LIKE_ARGUMENTS),
    "*": Operator(operator.mul, operator.mul, 0, LIKE_ARGUMENTS),
    "/": Operator(divided, operator.truediv, 2, REAL, (_DIVISOR,)),
    "//": Operator(
        lambda a, b: math.floor(_whole(divided(a, b))), _floor_divided, 2, WHOLE, (_DIVISOR,)
    ),
    "%": Operator(operator.mod, _remainder, 2, LIKE_ARGUMENTS, (_DIVISOR,)),
    "^": Operator(
        _power,
        operator.pow,
        2,
        REAL,
        (
            (lambda base, power: (base != 0) | (power >= 0), "division by zero"),
            (lambda base, power: (base >= 0) | (power % 1 == 0), "{0} has no real root"),
        ),
    ),
    **{
        relation: _test(_despite_rounding(test))
        for relation, test in RELATIONS.items()
        if relation != "in"
    },
    "not": _test(lambda x: x == 0, 1),
    "xor": _test(lambda x, y: (x != 0) != (y != 0), 0),
}
FUNCTIONS = {
    "exp": Operator(_irrational(math.exp, 0, 1), np.exp),
    "log": Operator(
        _irrational(log_of, 1, 0), np.log, rules=((lambda x: x > 0, "{0} has no logarithm"),)
    ),
    "logistic": Operator(_irrational(lambda x: _logistic(float(x)), 0, Fraction(1, 2)), _logistic),
    "sqrt": Operator(
        lambda x: _root(x, 2), np.sqrt, rules=((lambda x: x >= 0, "{0} has no real root"),)
    ),
    "sin": Operator(_irrational(math.sin, 0, 0), np.sin),
    "cos": Operator(_irrational(math.cos, 0, 1), np.cos),
    "abs": Operator(abs, np.abs, 1, LIKE_ARGUMENTS),
    "floor": Operator(lambda x: math.floor(_whole(x)), lambda x: np.floor(_whole(x)), 1, WHOLE),
    "ceil": Operator(lambda x: math.ceil(_whole(x)), lambda x: np.ceil(_whole(x)), 1, WHOLE),
    "min": Operator(min, np.minimum, 0, LIKE_ARGUMENTS),
    "max": Operator(max, np.maximum, 0, LIKE_ARGUMENTS),
}
OPERATORS |= FUNCTIONS
