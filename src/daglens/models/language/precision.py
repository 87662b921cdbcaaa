"""Keeps the digits that a float loses near 1, so that a chance there keeps its complement.

A float holds 1e-20, but not 1 - 1e-20. So each irrational result remembers how it arose. If it
lands near 1, or is a sum that all but cancels, it is worked out again in long decimals. That also
tells a real gap, as in logistic(40), from mere rounding, as in sqrt(2) * sqrt(2) / 2.
"""

import math
import operator
from collections.abc import Callable, Sequence
from decimal import Context, Decimal, DecimalException, localcontext
from typing import Any

from daglens.models.values import ROUNDING, NearOne, Number, Traced

_CLOSE = 1e-5  # a smaller gap would keep fewer than 11 digits in a float
_DIGITS = (60, 350)  # the second reaches the smallest float, and is slow
_SPARE_DIGITS = 30  # for the rounding of the decimals, and the digits of the gap itself
_MOST_STEPS = 200
_IN_DECIMALS: dict[str, Callable[..., Decimal]] = {
    "+": operator.add,
    "negative": operator.neg,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "exp": Decimal.exp,
    "log": Decimal.ln,
    "logistic": lambda x: 1 / (1 + (-x).exp()),
    "sqrt": Decimal.sqrt,
    "abs": abs,
}


def refined(value: float, operation: str, arguments: Sequence[Number]) -> float:
    """The float that an operation gave, with lost digits restored and rounding taken away."""
    if operation in ("min", "max"):  # these give one of their arguments, with its own trace
        return value
    scale = max(map(math.fabs, arguments)) if operation == "+" else 0.0
    if not (steps := _steps(operation, arguments)):
        return _without_dust(value, scale)
    found: Traced
    if abs(value - 1) < _CLOSE and (gap := _gap(operation, arguments)):
        found = NearOne(1 + gap)
        found.complement = -gap
    elif abs(value) < _CLOSE * (size := 1 if operation == "log" else scale):
        found = Traced(_difference(operation, arguments, 0, size))
    else:
        found = Traced(_without_dust(value, scale))
    found.operation, found.arguments, found.steps = operation, tuple(arguments), steps
    return found


def _steps(operation: str, arguments: Sequence[Number]) -> int:
    """How many operations lead to the result; 0 if they cannot be done again."""
    if operation not in _IN_DECIMALS:
        return 0
    steps = 1
    for argument in arguments:
        if isinstance(argument, float):
            steps += argument.steps if isinstance(argument, Traced) else _MOST_STEPS
    if steps <= _MOST_STEPS:
        return steps
    return 1 if operation in ("exp", "logistic") else 0


def _gap(operation: str, arguments: Sequence[Number]) -> float:
    """The result less 1."""
    if operation == "logistic":  # the usual case, which needs no decimals
        odds_against = math.exp(-float(arguments[0]))
        return -odds_against / (1 + odds_against)
    return _difference(operation, arguments, 1, 1)


def _difference(operation: str, arguments: Sequence[Number], target: int, scale: float) -> float:
    """The result less `target`; 0 if that is only the rounding of numbers of this `scale`."""
    for digits in _DIGITS:
        with localcontext(Context(prec=digits)):
            try:
                difference = _again(operation, arguments, _steps(operation, arguments)) - target
            except DecimalException:  # such as the root of a 0 that rounding made negative
                break
            if abs(difference) > Decimal(scale).scaleb(_SPARE_DIGITS - digits):
                return float(difference)
    return 0.0


def _again(operation: str, arguments: Sequence[Number], steps: int) -> Decimal:
    def decimal(number: Any) -> Decimal:
        # A trace of one step starts from a plain float: exp and logistic lose no gap by that.
        if isinstance(number, Traced) and steps > 1:
            return _again(number.operation, number.arguments, number.steps)
        top, bottom = number.as_integer_ratio()
        return Decimal(top) / Decimal(bottom)

    return _IN_DECIMALS[operation](*map(decimal, arguments))


def _without_dust(value: float, scale: float) -> float:
    """sqrt(2)^2 is 2, and a sum that all but cancels terms of this `scale` is 0."""
    if abs(value) <= ROUNDING * scale:
        return 0.0
    short = float(f"{value:.8g}")
    return short if math.isclose(value, short, rel_tol=ROUNDING) else float(value)
