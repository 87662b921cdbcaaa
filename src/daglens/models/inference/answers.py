"""Answers a query that is written as text, with a row for each value that it leaves open."""

import itertools
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from daglens._util.display import Displayable
from daglens._util.names import given_text
from daglens.errors import DaglensError, ImpossibleEvidenceError, LimitError, NotExactError
from daglens.models.inference.conditional_mean import LinearMean, linear_mean
from daglens.models.inference.conditions import NamedValues, condition_on, conditions
from daglens.models.inference.elimination import Elimination, require_listable
from daglens.models.inference.queries import listed_states, marginals
from daglens.models.inference.query_parser import OPEN, Query, closed, parse_query
from daglens.models.inference.solving import Solver, solver
from daglens.models.inference.steps import Steps, worked_steps
from daglens.models.inference.unseen import unseen_shares
from daglens.models.model import Model, require_model
from daglens.models.selection import Whose, whose
from daglens.models.values import Number, Value, condition_text, find_state

MAX_CASES = 10_000


@dataclass(frozen=True, slots=True)
class AnswerRow:
    values: Mapping[str, Value]  # of the variables that the query left open
    # A `LinearMean` where a continuous variable is left open; None where these values cannot occur.
    result: Number | LinearMean | None


@dataclass(frozen=True, repr=False)
class Answer(Displayable):
    """A `Fraction` among the results is exact."""

    question: str
    rows: tuple[AnswerRow, ...]
    log_evidence: float | None = None  # the natural log of the probability of what is given
    samples: int | None = None
    steps: Steps | None = None
    whose: Whose | None = None
    unseen: Mapping[str, float] | None = None  # from a fitted model: see `unseen_shares`

    @property
    def value(self) -> Any:
        """The result, if there is just one."""
        return self.rows[0].result if len(self.rows) == 1 and not self.rows[0].values else None

    def __repr__(self) -> str:
        return f"<Answer: {self.question}>"


@dataclass(frozen=True, repr=False)
class Marginals(Displayable):
    condition: str
    distributions: Mapping[str, Any]
    log_evidence: float | None
    samples: int | None
    whose: Whose | None = None
    unseen: Mapping[str, float] | None = None


def query(
    m: Model,
    text: str | Query,
    given: NamedValues = None,
    do: NamedValues = None,
    *,
    steps: bool = False,
    samples: int | None = None,
    seed: int | None = None,
    population: bool = False,
) -> Answer:
    """Answer `P(...)`, `E[...]`, `Var[...]` or `Cov[...]`.

    Parameters
    ----------
    m
        The model.
    text
        Such as "P(Y=1 | A=1, do(B=0))".
    given
        Further evidence, as a dict from names to values.
    do
        Further interventions, likewise.
    steps
        Add the work as it is done by hand, on a small model.
    samples
        Estimate from this many simulated rows, and not exactly. Each number then has a
        `.standard_error`.
    seed
        Makes the random numbers repeatable.
    population
        Ask about the whole population, and not only the rows that a selected variable keeps.

    Returns
    -------
    Answer
        A row for each value of the variables that have none; `.value` if there is just one.

    Raises
    ------
    ParseError
        If the text is no query.
    UnknownNameError
        If a variable or a state is not in the model.
    ImpossibleEvidenceError
        If the evidence has probability zero.
    NotExactError, LimitError
        If no exact answer is within reach.

    Examples
    --------
    >>> from daglens import parse_model
    >>> m = parse_model("A <- Bernoulli(1/2); Y <- A + Bernoulli(1/2)")
    >>> query(m, "P(Y > 0 | do(A=0))").value
    Fraction(1, 2)
    >>> [(row.values, str(row.result)) for row in query(m, "E[Y | A]").rows]
    [({'A': 0}, '1/2'), ({'A': 1}, '3/2')]

    References
    ----------
    Koller and Friedman (2009), Probabilistic Graphical Models, chapter 9: variable elimination.
    """
    require_model(m)
    asked = text if isinstance(text, Query) else parse_query(text)
    for own, more, name in ((asked.given, given, "given"), (asked.do, do, "do")):
        for variable, value in conditions(m, more, name).items():
            if own.setdefault(variable, value) is not value:
                raise DaglensError(f"{variable} is in the query and in {name} as well.")
    for name in (*asked.about, *asked.given, *asked.do):
        m.require_variable(name)
    if samples is not None and steps:
        raise DaglensError("Steps show exact work, so they cannot go with samples.")
    written, among = _written(m, asked), whose(m, population, asked.given, asked.do)
    if population:
        m = m.without_selection
    rows = tuple(_rows(m, asked, samples, seed))
    distinct = {tuple(row.values.get(name) for name in asked.cases): row for row in rows}
    cases = (_in_case(asked, row.values) for row in distinct.values())
    unseen = unseen_shares(m, asked.about, cases) if m.fit else None
    evidence = None if asked.cases or samples else _log_evidence(m, asked.given, asked.do, among)
    if among:  # the steps show the selection as the condition that it is
        asked = replace(asked, given={**asked.given, **among.selection})
    work = worked_steps(m, asked) if steps else None
    return Answer(written, rows, evidence, samples, work, among, unseen)


def all_marginals(
    m: Model,
    given: NamedValues,
    do: NamedValues,
    samples: int | None,
    seed: int | None,
    population: bool = False,
) -> Marginals:
    found = marginals(m, given, do, samples=samples, seed=seed, population=population)
    asked = Query("P", {}, dict(given or {}), dict(do or {}))
    among = whose(m, population, asked.given, asked.do)
    evidence = None if samples else _log_evidence(m, asked.given, asked.do, among)
    unseen = unseen_shares(m, m.graph.nodes, [(given, do)]) if m.fit else None
    return Marginals(_conditions_written(m, asked), found, evidence, samples, among, unseen)


def _in_case(asked: Query, case: Mapping[str, Value]) -> tuple[NamedValues, NamedValues]:
    """What is given and what is set, with these values for those that are open."""
    given, do = ({n: case.get(n, v) for n, v in part.items()} for part in (asked.given, asked.do))
    return closed(given), closed(do)


def _rows(m: Model, asked: Query, samples: int | None, seed: int | None) -> Iterator[AnswerRow]:
    numbers = [n for n in asked.cases if n not in m.states and asked.kind == "E" and not samples]
    open_names = [name for name in asked.cases if name not in numbers]
    states = [listed_states(m, name) for name in open_names]
    if math.prod(map(len, states)) > MAX_CASES:
        raise LimitError(f"The conditions have more than the limit of {MAX_CASES:,} combinations.")
    failures = []
    for values in itertools.product(*states):
        case = dict(zip(open_names, values, strict=True))
        given, do = _in_case(asked, case)
        try:
            conditioned = condition_on(m, given, do)
            if numbers:
                set_numbers = [name for name in numbers if name in asked.do]
                yield AnswerRow(
                    case, linear_mean(conditioned, min(asked.about), numbers, set_numbers)
                )
                continue
            chosen = solver(conditioned, asked.about, samples, seed)
            for own, result in _results(m, chosen, asked):
                yield AnswerRow(case | own, Fraction(result) if isinstance(result, int) else result)
        except ImpossibleEvidenceError as error:
            failures.append(error)
            if len(failures) == math.prod(map(len, states)):
                raise failures[0] from None
            yield AnswerRow(case, None)


def _results(m: Model, chosen: Solver, asked: Query) -> Iterator[tuple[dict[str, Value], Any]]:
    names = list(asked.about)
    if asked.kind != "P":
        yield (
            {},
            chosen.mean(*names) if asked.kind == "E" else chosen.covariance(names[0], names[-1]),
        )
        return
    event = conditions(m, closed(asked.about), "event")
    names = [name for name in names if name not in event]
    states = [listed_states(chosen.model, name) for name in names]
    require_listable(map(len, states))
    cases = [dict(zip(names, values, strict=True)) for values in itertools.product(*states)]
    if event:
        yield from ((case, chosen.probability(event | case)) for case in cases)
    else:
        yield from zip(cases, chosen.chances(names), strict=True)


def _log_evidence(
    m: Model, given: NamedValues, do: NamedValues, among: Whose | None
) -> float | None:
    """Of what is given, among the rows that the answer speaks of."""
    both = condition_on(m, given, do, population=among is not None and among.population)
    selection = dict(among.selection) if among else {}
    if len(both.given) > len(selection) and both.model.finite.issuperset(both.given):
        with suppress(LimitError, NotExactError):
            total = Elimination(both).run((), weigh_all=True).log_total
            if selection:
                kept = Elimination(replace(both, given=dict(selection))).run((), weigh_all=True)
                return min(total - kept.log_total, 0.0)
            return total
    return None


def _written(m: Model, asked: Query) -> str:
    inside = given_text(_values_written(m, asked.about), _conditions_written(m, asked))
    return f"P({inside})" if asked.kind == "P" else f"{asked.kind}[{inside}]"


def _conditions_written(m: Model, asked: Query) -> str:
    do = f"do({_values_written(m, asked.do)})" if asked.do else ""
    return ", ".join(filter(None, [_values_written(m, asked.given), do]))


def _values_written(m: Model, values: Mapping[str, Any]) -> str:
    def as_declared(name: str, value: Any) -> Any:
        found = find_state(m.states.get(name, ()), value)
        return value if found is None else found

    return ", ".join(
        name if value is OPEN else condition_text(name, as_declared(name, value))
        for name, value in values.items()
    )
