"""The numbers in a model's text that can be turned, and the turn that makes open paths cancel."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from daglens._util.parsing import unquote
from daglens.errors import DaglensError
from daglens.models.independence.decide import independent
from daglens.models.inference.queries import partial_covariance
from daglens.models.language.families import FAMILIES
from daglens.models.language.parser import ParsedAssignment, parse_assignments, without_comments
from daglens.models.language.reading import model_from_text
from daglens.models.model import Model
from daglens.models.values import Number, as_number, divided, value_text

_NUMBER = r"\d+(?:\.\d*)?(?:/\d+(?![\d.]))?|\.\d+"
_NAME = r'[^\W\d][\w.]*|"(?:\\.|[^"\\])*"|`[^`]*`'
_TOKEN = re.compile(
    rf"(?P<name>{_NAME})\s*(?P<call>\()?|(?P<number>{_NUMBER})(?P<more>[eE]\S+)?|\S"
)


@dataclass(frozen=True)
class Parameter:
    """The number at `text[start:end]`. If it is `signed`, that begins with its + or -."""

    start: int
    end: int
    signed: bool
    variable: str
    role: str
    value: Number
    low: float
    high: float

    def set_to(self, text: str, value: Number) -> str:
        sign = ("- " if value < 0 else "+ ") if self.signed else "-" * (value < 0)
        return f"{text[: self.start]}{sign}{value_text(abs(value))}{text[self.end :]}"  # type: ignore[arg-type]


def parameters(text: str) -> list[Parameter]:
    """Coefficients, chances and spreads. Numbers that are compared, or that count, stay fixed."""
    code = without_comments(text)
    return [parameter for line in parse_assignments(text) for parameter in _in_line(code, line)]


def _in_line(code: str, line: ParsedAssignment) -> Iterator[Parameter]:
    tokens = list(_TOKEN.finditer(code, *line.span))
    calls: list[list[str]] = [[""]]  # for each open bracket: its function, and its commas so far
    for at, token in enumerate(tokens):
        if token["call"] or token[0] == "(":
            calls.append([(token["name"] or "").lower()])
        elif token[0] == ")":
            del calls[max(len(calls) - 1, 1) :]
        elif token[0] == ",":
            calls[-1].append(",")
        elif token["number"] and not token["more"]:
            before = [other[0].strip() for other in tokens[max(at - 2, 0) : at]]
            after = code[token.end() : line.span[1]]
            if found := _role(calls, before[-1] if before else "", after):
                has_sign = before[-1:] in (["+"], ["-"])
                signed = (
                    has_sign
                    and len(before) == 2
                    and before[0] not in ("else", "then")
                    and bool(re.search(r'[\w)"`.]$', before[0]))
                )
                value = (as_number(token[0]) or 0) * (-1 if before[-1:] == ["-"] else 1)
                role, low, high = found
                reach = max(math.ceil(2 * math.fabs(value)), high) if high > 1 else 1
                start = tokens[at - 1].start() if has_sign else token.start()
                yield Parameter(
                    start, token.end(), signed, line.name, role, value, max(low, -reach), reach
                )


def _role(
    calls: Sequence[Sequence[str]], before: str, after: str
) -> tuple[str, float, float] | None:
    """What a number does, and its least and greatest values."""
    function, *commas = next((call for call in reversed(calls) if call[0]), [""])
    family = next((name for name in FAMILIES if name.lower() == function), "")
    parameter = (*FAMILIES[family].parameters, "", "", "")[min(len(commas), 2)] if family else ""
    is_fixed = before in tuple("=<>^/%*") or re.match(r"\s*[=<>!^%]", after)
    if is_fixed or family in ("Categorical", "DiscreteUniform", "Uniform") or parameter == "n":
        return None
    if factor := re.match(rf"\s*\*[\s(]*(?:2\*)?({_NAME})(?!\s*\(|[\w.])", after):
        if before == "(" and not calls[-1][0]:
            return None
        role = f"effect of {unquote(factor[1])}"
        return (role, -1, 1) if parameter == "p" else (role, -math.inf, 2)
    if parameter == "p":
        case = re.match(r"\s+if\s+(.*?)\s+else\b", after)
        return (
            f"chance if {case[1]}"
            if case
            else "chance otherwise"
            if before == "else"
            else "chance",
            0,
            1,
        )
    if function == "sqrt" or parameter in ("standard deviation", "rate") or family == "Poisson":
        return "variance" if function == "sqrt" else parameter, 0, 3
    return None


def cancellation(m: Model, x: str, y: str, given: Sequence[str]) -> tuple[Parameter, Number] | None:
    """A knob, and its value other than 0 at which `x` and `y` are exactly independent.

    A covariance is linear in any one coefficient, so two values of it point to the root.
    """
    text = m.text or ""
    candidates = [
        parameter for parameter in parameters(text) if parameter.role.startswith("effect")
    ]
    for parameter in sorted(
        candidates, key=lambda k: (k.variable != y, k.role != f"effect of {x}")
    )[:8]:
        try:
            other = divided(parameter.value, 2) or divided(1, 100)
            here, there = (
                partial_covariance(each, x, y, given)
                for each in (m, model_from_text(parameter.set_to(text, other)))
            )
            if here != there:
                root = parameter.value - here * divided(other - parameter.value, there - here)
                if root and independent(model_from_text(parameter.set_to(text, root)), x, y, given):
                    return parameter, root
        except DaglensError:  # that value makes no model, or no exact one
            continue
    return None
