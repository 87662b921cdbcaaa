"""A variable that is an expression of its parents and of fresh noise."""

import copy
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import ParseError
from daglens.models.language.exact import outcomes
from daglens.models.language.families import FAMILIES, STANDARD_FORMS
from daglens.models.language.operators import LIKE_ARGUMENTS, OPERATORS, REAL, TOO_LARGE, TRUTH
from daglens.models.language.syntax import APPLY, DRAW, IF, NAME, NUMBER, ExpressionError, Node
from daglens.models.language.vectors import simulate
from daglens.models.linear_forms import LinearForm
from daglens.models.mechanism import Evaluation, Mechanism, Outcomes, Rows, States
from daglens.models.values import conditions_text


class Assignment(Mechanism):
    def __init__(self, name: str, expression: Node, text: str, source: str) -> None:
        """`text` is the expression as it was typed, and `source` the whole model."""
        self.name, self.expression, self.text, self._source = name, expression, text, source
        self.parents = tuple(dict.fromkeys(n.name for n in expression.walk() if n.kind == NAME))
        self.states = _evident_states(expression)

    def is_whole(self, whole_parents: Collection[str]) -> bool:
        return _is_whole(self.expression, whole_parents)

    def outcomes(self, values: Mapping[str, Any], evaluation: Evaluation) -> Outcomes:
        try:
            found = outcomes(self.expression, values, evaluation)
            if any(isinstance(value, LinearForm) and not value.fits_floats() for value in found):
                raise ExpressionError(TOO_LARGE, self.expression.offset)
            return found
        except ExpressionError as fault:
            known = {p: values[p] for p in self.parents if not isinstance(values[p], LinearForm)}
            raise self._error(fault, known) from None

    def draw(self, rows: Rows, random: np.random.Generator) -> Array:
        return self._simulated(rows, random, {})

    def log_density(self, rows: Rows, random: np.random.Generator, value: float) -> Array | None:
        """Known where one continuous draw is only scaled and shifted on its way to the result."""
        if (noise := _outermost_draw(self.expression)) is None:
            return None
        start = self._simulated(rows, copy.deepcopy(random), {noise: 0.0})
        scale = self._simulated(rows, random, {noise: 1.0}) - start
        if not scale.all():
            return None
        return np.asarray(
            STANDARD_FORMS[noise.name][1]((value - start) / scale) - np.log(np.abs(scale))
        )

    def _simulated(self, rows: Rows, random: np.random.Generator, fixed: dict[Any, Any]) -> Array:
        values = {parent: rows.numbers(parent) for parent in self.parents}
        try:
            with np.errstate(all="ignore"):
                result = simulate(self.expression, values | fixed, rows.size, random)
            if not (finite := np.isfinite(result)).all():
                raise ExpressionError(TOO_LARGE, self.expression.offset, int(finite.argmin()))
        except ExpressionError as fault:
            known = {parent: f"{column[fault.row]:.6g}" for parent, column in values.items()}
            raise self._error(fault, known) from None
        return result if np.ndim(result) else np.full(rows.size, result)

    def _error(self, fault: ExpressionError, values: Mapping[str, Any]) -> ParseError:
        when = f" when {conditions_text(values)}" if values else ""
        return ParseError.at(
            self._source, fault.offset or 0, f"in {self.name}, {fault.problem}{when}."
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Assignment) and self.text.split() == other.text.split()

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"<Assignment: {self.name} <- {self.text}>"


def _evident_states(node: Node) -> States | None:
    """0, 1 ... where the outermost step allows nothing else, whatever the parents are."""
    if node.kind == DRAW and node.name in ("Bernoulli", "Categorical"):
        return tuple(range(max(2, len(node.parts))))
    if node.kind == IF:
        sides = [
            (0, 1) if part.kind == NUMBER and part.number in (0, 1) else _evident_states(part)
            for part in node.parts[1:]
        ]
        return None if None in sides else max(sides)  # type: ignore[type-var]
    return (0, 1) if node.kind == APPLY and OPERATORS[node.name].gives == TRUTH else None


def _is_whole(node: Node, whole_parents: Collection[str]) -> bool:
    if node.kind == NUMBER:
        return isinstance(node.number, int)
    if node.kind == NAME:
        return node.name in whole_parents
    if node.kind == DRAW:
        return FAMILIES[node.name].whole
    if node.kind == APPLY and OPERATORS[node.name].gives != LIKE_ARGUMENTS:
        return OPERATORS[node.name].gives != REAL
    return all(_is_whole(part, whole_parents) for part in node.parts[node.kind == IF :])


def _outermost_draw(node: Node) -> Node | None:
    if node.kind == DRAW:
        return node if node.name in STANDARD_FORMS else None
    if node.kind == APPLY and node.name in ("+", "negative", "*", "/"):
        parts = node.parts[:1] if node.name == "/" else node.parts
        return next(filter(None, map(_outermost_draw, parts)), None)
    return None
