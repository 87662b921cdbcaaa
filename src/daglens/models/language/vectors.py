"""An expression's value in many simulated rows at once."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from daglens.models.language.exact import rule_fault
from daglens.models.language.families import FAMILIES, STANDARD_FORMS
from daglens.models.language.operators import OPERATORS, TRUTH, WHOLE, Rule
from daglens.models.language.syntax import APPLY, DRAW, IF, NAME, NUMBER, ExpressionError, Node
from daglens.models.values import snapped


def simulate(
    node: Node,
    values: Mapping[Any, Any],
    rows: int,
    random: np.random.Generator,
    tested: bool = False,
) -> Any:
    """Floats for each row, or one for all. `values` has the parents, and any draws to replace.

    Where the result is `tested`, a sum that all but cancels is 0, as it would be in fractions.
    """
    if node.kind == NUMBER:
        return np.float64(node.number)
    if node.kind == NAME:
        return values[node.name]
    if node.kind == IF:
        return _by_branch(node, values, rows, random)
    tested |= node.kind == APPLY and OPERATORS[node.name].gives in (TRUTH, WHOLE)
    arguments = [simulate(part, values, rows, random, tested) for part in node.parts]
    if tested and node.name == "+":
        return reduce(lambda total, term: snapped(total, -term) + term, arguments)
    if node.kind == DRAW:
        family = FAMILIES[node.name]
        _require(family.rules, arguments, node)
        if node in values:
            return STANDARD_FORMS[node.name][0](values[node], *arguments)
        return np.asarray(family.draw(random, rows, *arguments), float)
    operator = OPERATORS[node.name]
    _require(operator.rules, arguments, node)
    return operator.arrays(*arguments) if operator.arity else reduce(operator.arrays, arguments)


def _by_branch(
    node: Node, values: Mapping[Any, Any], rows: int, random: np.random.Generator
) -> Any:
    """A branch sees only its own rows, so `1/X if X != 0 else 0` never divides by zero."""
    test = np.broadcast_to(simulate(node.parts[0], values, rows, random, True) != 0, rows)
    result = np.empty(rows)
    for branch, chosen in zip(node.parts[1:], map(np.flatnonzero, (test, ~test)), strict=True):
        if len(chosen):
            own = {name: column[chosen] for name, column in values.items() if np.ndim(column)}
            try:
                result[chosen] = simulate(branch, own, len(chosen), random)
            except ExpressionError as fault:
                raise ExpressionError(fault.problem, fault.offset, int(chosen[fault.row])) from None
    return result


def _require(rules: Iterable[Rule], arguments: Sequence[Any], node: Node) -> None:
    for test, problem in rules:
        if not (passed := np.asarray(test(*arguments))).all():
            row = int(passed.argmin())
            shown = [f"{np.ravel(each)[row if np.ndim(each) else 0]:.6g}" for each in arguments]
            raise rule_fault(problem, shown, node, row)
