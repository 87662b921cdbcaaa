"""The work behind an answer, as it is done by hand: factorise, list the terms, add, divide."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from daglens._util.names import given_text
from daglens.errors import DaglensError, LimitError, quoted
from daglens.models.inference.conditions import condition_on, conditions, numbers_of
from daglens.models.inference.query_parser import Query, closed
from daglens.models.model import Model
from daglens.models.values import Number, Value, holds

MAX_TERMS = 256


@dataclass(frozen=True)
class Summand:
    values: Mapping[str, Value]
    factors: tuple[Number, ...]
    product: Number


@dataclass(frozen=True)
class Quotient:
    """For one row of the answer: terms by their numbers from 1, those on top with multipliers."""

    values: Mapping[str, Value]
    above: tuple[tuple[int, Number], ...]
    below: tuple[int, ...]
    numerator: Number
    denominator: Number


@dataclass(frozen=True)
class Steps:
    factors: tuple[str, ...]  # such as "P(Y|X)"
    removed: tuple[str, ...]  # the factors of the variables that are set
    left_out: tuple[str, ...]  # variables whose factors sum to 1
    terms: tuple[Summand, ...]  # those that agree with the evidence and are not 0
    quotients: tuple[Quotient, ...]


def worked_steps(m: Model, asked: Query) -> Steps:
    """Any selection must be among the conditions of `asked`."""
    if asked.kind not in ("P", "E"):
        raise DaglensError("Steps are shown for P and E.")
    event, given, do = map(closed, (asked.about, asked.given, asked.do))
    conditioned, event = condition_on(m, given, do, population=True), conditions(m, event, "event")
    model = conditioned.model
    cut = model.intervened(
        {name: (model.states.get(name) or [0])[0] for name in asked.do} | conditioned.do
    )
    names = cut.ancestors([*asked.about, *asked.given, *asked.do])
    if lacking := [name for name in names if name not in model.tables]:
        raise DaglensError(f"Steps need probability tables, and {quoted(lacking[0])} has none.")
    fixed = conditioned.given | conditioned.do
    choices = [[s for s in model.states[n] if n not in fixed or holds(fixed[n], s)] for n in names]
    if (count := math.prod(map(len, choices))) > 64 * MAX_TERMS:
        raise _too_many(count)
    weighed, terms = [name for name in names if name not in asked.do], []
    for combination in itertools.product(*choices):
        values = dict(zip(names, combination, strict=True))
        factors = tuple(
            model.tables[name].probabilities.item(
                *(model.codes[n][values[n]] for n in (*model.tables[name].parents, name))
            )
            for name in weighed
        )
        if all(factors):
            terms.append(Summand(values, factors, math.prod(factors)))
    if len(terms) > MAX_TERMS:
        raise _too_many(len(terms))

    def factor(name: str) -> str:
        parents = m.mechanisms[name].parents
        return f"P({given_text(name, ','.join(parents), '|')})"

    return Steps(
        tuple(map(factor, weighed)),
        tuple(map(factor, asked.do)),
        tuple(name for name in m.graph.nodes if name not in names),
        tuple(terms),
        _quotients(model, asked, event, terms),
    )


def _quotients(
    model: Model, asked: Query, event: Mapping[str, Any], terms: list[Summand]
) -> tuple[Quotient, ...]:
    cases = asked.cases
    shown = cases + [n for n in asked.about if asked.kind == "P" and n not in event]
    first, found = next(iter(asked.about)), []
    for combination in itertools.product(*(model.states[name] for name in shown)):
        values = dict(zip(shown, combination, strict=True))
        below = {
            k: t for k, t in enumerate(terms, 1) if all(t.values[n] == values[n] for n in cases)
        }
        above = {
            k: numbers_of(model, first)[model.codes[first][t.values[first]]]
            if asked.kind == "E"
            else 1
            for k, t in below.items()
            if all(holds(c, t.values[name]) for name, c in {**event, **values}.items())
        }
        top = sum(times * below[k].product for k, times in above.items())
        bottom = sum(term.product for term in below.values())
        if below:
            found.append(Quotient(values, tuple(above.items()), tuple(below), top, bottom))
    return tuple(found)


def _too_many(count: int) -> LimitError:
    return LimitError(
        f"This answer sums {count:.3g} terms, and steps are shown for up to {MAX_TERMS}. "
        "Ask without the steps."
    )
