"""Compares the independences that hold in a model with those that its graph implies."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import overload

from daglens._util.display import Displayable
from daglens.errors import LimitError, NotExactError, require_whole
from daglens.graphs.separation.d_separation import d_separated
from daglens.graphs.separation.implications import implications
from daglens.models.independence.decide import IndependenceSolver
from daglens.models.independence.unfaithful_causes import CauseFinder, UnfaithfulnessCause
from daglens.models.model import Model, require_model
from daglens.models.selection import Whose, kept_values, whose
from daglens.statement import Statement

MAX_STATEMENTS = 2_000_000
_DEFAULT_STATEMENTS = 12_000


@dataclass(frozen=True, slots=True)
class Unfaithful(Statement):
    """An independence that holds although a path is open. `cause` is None if none can be named."""

    cause: UnfaithfulnessCause | None = None


@dataclass(frozen=True, repr=False)
class Unfaithfulness(Displayable, Sequence[Unfaithful]):
    """A sequence of the statements found. It is empty for a model that is faithful this far."""

    statements: tuple[Unfaithful, ...]
    max_given: int  # the largest conditioning sets that were searched
    complete: bool  # whether there are no larger ones
    undecided: tuple[Statement, ...]
    whose: Whose | None = None

    def __len__(self) -> int:
        return len(self.statements)

    @overload
    def __getitem__(self, at: int) -> Unfaithful: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[Unfaithful]: ...
    def __getitem__(self, at: int | slice) -> Unfaithful | Sequence[Unfaithful]:
        return self.statements[at]

    def __repr__(self) -> str:
        return f"<Unfaithfulness: {len(self)} found, given up to {self.max_given}>"


@dataclass(frozen=True, slots=True)
class MarkovCheck:
    statement: Statement
    holds: bool | None  # by computation; None where that is too large, or not exact
    singly: bool = False  # if it is too large: whether it holds for each variable of y alone


@dataclass(frozen=True, repr=False)
class MarkovProperties(Displayable):
    local: tuple[MarkovCheck, ...]
    pairs: tuple[MarkovCheck, ...]  # the global property: each d-separation of two variables
    max_given: int
    complete: bool
    whose: Whose | None = None


def unfaithful(
    m: Model, max_given: int | None = None, *, population: bool = False
) -> Unfaithfulness:
    """The pairs that are independent in `m` though not d-separated, by their smallest sets.

    Parameters
    ----------
    m
        The model.
    max_given
        The largest conditioning sets to try; by default as large as some seconds allow.
    population
        Ask about the whole population, and not only the rows that a selected variable keeps.

    Returns
    -------
    Unfaithfulness
        A sequence of those statements, each with its cause where one can be named.

    Raises
    ------
    LimitError
        If the sets would make more than 2,000,000 statements.

    Examples
    --------
    >>> from daglens import parse_model
    >>> m = parse_model("X <- Normal(0, 1); M <- X + Normal(0, 1); Y <- M - X + Normal(0, 1)")
    >>> [(*found.x, *found.y, found.cause.kind) for found in unfaithful(m)]
    [('X', 'Y', 'cancellation')]

    References
    ----------
    Spirtes, Glymour and Scheines (2000), Causation, Prediction, and Search, section 3.4.3.
    """
    require_model(m)
    among, m = whose(m, population), m.without_selection if population else m
    depth, complete = _depth(m, max_given)
    solver, causes = IndependenceSolver(m, kept_values(m)), CauseFinder(m)
    found, undecided = [], []
    for x, y in itertools.combinations(sorted(m.graph.observed), 2):
        for size in range(depth + 1):
            holding = []
            for statement in _statements(m, x, y, size, separated=False):
                if (holds := _holds(solver, statement)) is None:
                    undecided.append(statement)
                elif holds:
                    holding.append(
                        Unfaithful(
                            statement.x,
                            statement.y,
                            statement.given,
                            causes.of(x, y, statement.given),
                        )
                    )
            if holding:
                found += holding
                break
    found.sort(key=lambda statement: len(statement.given))
    return Unfaithfulness(tuple(found), depth, complete, tuple(undecided), among)


def markov_properties(
    m: Model, max_given: int | None = None, *, population: bool = False
) -> MarkovProperties:
    """Verifies by arithmetic, one by one, the independences that the model's graph implies.

    Parameters
    ----------
    m
        The model.
    max_given
        The largest conditioning sets to try; by default as large as some seconds allow.
    population
        Ask about the whole population, and not only the rows that a selected variable keeps.

    Returns
    -------
    MarkovProperties
        Whether each `local` statement holds, and each d-separation of `pairs`.

    Raises
    ------
    LimitError
        If the sets would make more than 2,000,000 statements.

    Examples
    --------
    >>> from daglens import parse_model
    >>> m = parse_model("A <- Bernoulli(1/2); B <- A xor Bernoulli(1/4); C <- B xor Bernoulli(1/4)")
    >>> [(str(check.statement), check.holds) for check in markov_properties(m).pairs]
    [('A _||_ C | B', True)]

    References
    ----------
    Lauritzen (1996), Graphical Models, section 3.2.2.
    """
    require_model(m)
    among, m = whose(m, population), m.without_selection if population else m
    depth, complete = _depth(m, max_given)
    solver = IndependenceSolver(m, kept_values(m))
    pairs = (
        statement
        for size in range(depth + 1)
        for x, y in itertools.combinations(sorted(m.graph.observed), 2)
        for statement in _statements(m, x, y, size, separated=True)
    )
    local, separations = (
        tuple(_verified(solver, statement) for statement in statements)
        for statements in (implications(m.graph_with_noise, "local"), pairs)
    )
    return MarkovProperties(local, separations, depth, complete, among)


def _verified(solver: IndependenceSolver, statement: Statement) -> MarkovCheck:
    if (holds := _holds(solver, statement)) is not None or len(statement.y) == 1:
        return MarkovCheck(statement, holds)
    parts = (Statement(statement.x, frozenset([y]), statement.given) for y in statement.y)
    found = {_holds(solver, part) for part in parts}
    return MarkovCheck(statement, False if False in found else None, found == {True})


def _holds(solver: IndependenceSolver, statement: Statement) -> bool | None:
    try:
        return bool(solver.computed(statement, statement.given))
    except (NotExactError, LimitError):
        return None


def _statements(m: Model, x: str, y: str, size: int, separated: bool) -> Iterator[Statement]:
    others = sorted(set(m.graph.observed) - {x, y}) if size else []
    for given in itertools.combinations(others, size):
        if d_separated(m.graph, x, y, given) == separated:
            yield Statement(frozenset([x]), frozenset([y]), frozenset(given))


def _depth(m: Model, max_given: int | None) -> tuple[int, bool]:
    require_whole("max_given", 0 if max_given is None else max_given)
    others = max(len(m.graph.observed) - 2, 0)
    pairs, depth = math.comb(len(m.graph.observed), 2), 0
    count = pairs
    while depth < others and depth != max_given and count <= MAX_STATEMENTS:
        more = pairs * math.comb(others, depth + 1)
        if max_given is None and count + more > _DEFAULT_STATEMENTS:
            break
        depth, count = depth + 1, count + more
    if count > MAX_STATEMENTS:
        raise LimitError(
            f"Sets of up to {depth} make more than the limit of {MAX_STATEMENTS:,} statements."
        )
    return depth, depth == others
