"""The exact distribution of an expression.

Each draw is fresh, so the parts of an expression are independent once the parents have values. A
finite draw branches. Any other becomes a source of noise, which may only be scaled and added.
"""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from daglens.errors import NotExactError
from daglens.models.language.families import FAMILIES
from daglens.models.language.operators import MAX_DIGITS, OPERATORS, TOO_LARGE, Rule
from daglens.models.language.precision import refined
from daglens.models.language.syntax import DRAW, IF, NAME, NUMBER, ExpressionError, Node
from daglens.models.linear_forms import Linear, LinearForm, plus
from daglens.models.mechanism import Evaluation, Outcomes
from daglens.models.values import Number, divided, value_text, whole_if_possible

MAX_EXACT_SUPPORT = 20_000
_MOST_BITS = MAX_DIGITS * math.log2(10)
TOO_MANY_STEPS = "it has too many combinations of values to list"
_NOT_LINEAR = "it is not linear in what is continuous"


class TooManyValuesError(NotExactError):
    pass


def outcomes(node: Node, values: Mapping[str, Any], evaluation: Evaluation) -> Outcomes:
    if node.kind == NAME:
        return {values[node.name]: 1}
    if node.kind == NUMBER:
        evaluation.rounded |= isinstance(node.number, float)
        return {node.number: 1}
    if node.kind == IF:
        found: Outcomes = {}
        for value, chance in outcomes(node.parts[0], values, evaluation).items():
            if isinstance(value, LinearForm):
                raise NotExactError(_NOT_LINEAR)
            _add(found, outcomes(node.parts[1 if value else 2], values, evaluation).items(), chance)
        return found
    if node.kind == DRAW or len(node.parts) < 2:
        return _combined(
            node, [outcomes(part, values, evaluation) for part in node.parts], evaluation
        )
    return _chained(node, values, evaluation)


def _chained(node: Node, values: Mapping[str, Any], evaluation: Evaluation) -> Outcomes:
    """An operator over two parts or more, from the left.

    In a table, most of such a sum is as it was in an earlier row, and need not be added up again.
    Its steps still count, so that a limit is the same whatever is remembered.
    """
    known, keys, done = evaluation.known, [], len(node.parts)
    while known is not None and done > 1:
        keys.append((node, done, *map(values.__getitem__, node.names_so_far[done - 1])))
        if keys[-1] in known:
            found, steps = known[keys.pop()]
            break
        done -= 1
    else:
        done, steps = 1, 0
    start = evaluation.steps_left
    spend(evaluation, steps)
    if done == 1:
        found = outcomes(node.parts[0], values, evaluation)
    for part in node.parts[done:]:
        found = _combined(node, [found, outcomes(part, values, evaluation)], evaluation)
        if known is not None and LinearForm not in map(type, found):
            known[keys[-1]] = found, start - evaluation.steps_left
        keys[-1:] = []
    return found


def _add(found: Outcomes, more: Iterable[tuple[Any, Number]], times: Number) -> None:
    for value, chance in more:
        if chance:
            chance = times if chance == 1 else chance if times == 1 else chance * times
            found[value] = found[value] + chance if value in found else chance


def _combined(node: Node, parts: Sequence[Outcomes], evaluation: Evaluation) -> Outcomes:
    spend(evaluation, math.prod(map(len, parts)))
    found: Outcomes = {}
    for combination in itertools.product(*(part.items() for part in parts)):
        arguments = []
        chance: Number = 1
        for value, own in combination:
            arguments.append(value)
            chance = own if chance == 1 else chance if own == 1 else chance * own
        if node.kind == DRAW:
            _add(found, _drawn(node, arguments, evaluation), chance)
        else:
            value = applied(node, arguments)
            evaluation.rounded |= isinstance(value, float)
            found[value] = found[value] + chance if value in found else chance
    return found


def spend(evaluation: Evaluation, steps: Number) -> None:
    evaluation.steps_left -= steps
    if evaluation.steps_left < 0:
        raise TooManyValuesError(TOO_MANY_STEPS)


def require(rules: Iterable[Rule], arguments: Sequence[Any], node: Node) -> None:
    for test, problem in rules:
        if not test(*arguments):
            raise rule_fault(problem, arguments, node)


def rule_fault(problem: str, arguments: Sequence[Any], node: Node, row: int = 0) -> ExpressionError:
    shown = [value_text(argument) for argument in arguments]
    return ExpressionError(problem.format(*shown, all=", ".join(shown)), node.offset, row)


def applied(node: Node, arguments: Sequence[Any]) -> Linear:
    if LinearForm in map(type, arguments):
        return _applied_to_forms(node, *arguments)
    operator = OPERATORS[node.name]
    require(operator.rules, arguments, node)
    try:
        value: Number = whole_if_possible(operator.exact(*arguments))
        if isinstance(value, float) and math.isfinite(value):
            value = refined(value, node.name, arguments)
        if math.fabs(value) < 1e150 and value.as_integer_ratio()[1].bit_length() < _MOST_BITS:
            return value
    except OverflowError:
        pass
    except ExpressionError as fault:
        raise ExpressionError(fault.problem, node.offset) from None
    raise ExpressionError(TOO_LARGE, node.offset)


def _applied_to_forms(node: Node, first: Any, second: Any = None) -> Linear:
    if node.name == "+":
        return plus(first, second)
    if node.name == "negative":
        return plus(0, first, -1)
    if node.name == "*" and not isinstance(first, LinearForm):
        return plus(0, second, first)
    if node.name in ("*", "/") and not isinstance(second, LinearForm):
        require(OPERATORS[node.name].rules, (1, second), node)
        return plus(0, first, second if node.name == "*" else divided(1, second))
    raise NotExactError(_NOT_LINEAR)


def _drawn(
    node: Node, arguments: list[Any], evaluation: Evaluation
) -> Iterable[tuple[Any, Number]]:
    family = FAMILIES[node.name]
    shift: Linear = 0
    if isinstance(arguments[0], LinearForm):
        if node.name in ("Normal", "Uniform"):  # moving these leaves their noise as it was
            shift, second = arguments
            arguments = [0, plus(second, shift, -1) if node.name == "Uniform" else second]
        elif evaluation.means_only and node.name in ("Bernoulli", "Poisson"):
            return [(arguments[0], 1)]
    if LinearForm in map(type, arguments):
        raise NotExactError(f"the spread of its {node.name} noise changes with its parents")
    require(family.rules, arguments, node)
    if family.outcomes and family.support and not evaluation.linear:
        size = family.support(*arguments)
        spend(evaluation, size if size <= MAX_EXACT_SUPPORT else math.inf)
        return family.outcomes(*arguments)
    term = family.term(*arguments)
    return [(plus(shift, LinearForm(term.mean, {term: 1}) if term.variance else term.mean), 1)]
