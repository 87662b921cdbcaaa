"""Tests statements on a table: chooses each one's test, and corrects for their number."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, Unpack

import numpy as np

from daglens._util.arrays import Array
from daglens._util.names import Names, name_set, require_disjoint
from daglens.errors import DaglensError, require_choice
from daglens.statement import Statement
from daglens.stats.independence import engine
from daglens.stats.independence.findings import Findings, Hypothesis, holm
from daglens.stats.independence.result import IndependenceResult
from daglens.stats.independence.sets import parts_of
from daglens.tables.load import load_table
from daglens.tables.options import ReadOptions, TableOptions, Types
from daglens.tables.table import MAX_LEVELS, Table

Progress = Callable[[float, int], None]  # is told how many of how many tests are done


def independence_test(
    data: Any,
    x: Names,
    y: Names,
    given: Names = (),
    test: str = "auto",
    counts: str | None = None,
    types: Types = None,
    **reading: Unpack[ReadOptions],
) -> IndependenceResult:
    """Test whether `x` and `y` are independent among rows that agree on `given`.

    >>> data = {"pill": [0, 0, 1, 1], "cured": [0, 1, 0, 1], "n": [255, 245, 210, 290]}
    >>> result = independence_test(data, "pill", "cured", test="chi2", counts="n")
    >>> round(result.statistic, 4), round(result.p_value, 5), result.n
    (8.1399, 0.00433, 1000)
    """
    statement = Statement(name_set(x), name_set(y), name_set(given))
    require_disjoint({"x": statement.x, "y": statement.y, "given": statement.given})
    names = sorted(statement.x | statement.y | statement.given)
    table = load_table(data, names, table_options(test, counts, types, reading))
    return run_tests(table, [statement], test, alpha=0.05)[0]


def table_options(
    test: str, counts: str | None, types: Types, reading: ReadOptions
) -> TableOptions:
    """A test that takes only one type of column settles how columns of numbers are read."""
    require_choice("test", test, engine.TESTS)
    most_coded_levels = {"chi2": MAX_LEVELS, "g2": MAX_LEVELS, "fisherz": 0}.get(test, 10)
    return TableOptions(counts, types, **reading, most_coded_levels=most_coded_levels)


def require_level(alpha: float) -> None:
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise DaglensError(f"alpha must be a number between 0 and 1, not {alpha!r}.")


def run_tests(
    table: Table,
    statements: Sequence[Statement],
    test: str,
    alpha: float,
    progress: Progress | None = None,
) -> tuple[IndependenceResult, ...]:
    """One result for each statement. The chance of any false violation is at most `alpha`."""
    if test in ("chi2", "g2"):
        table, asked = _with_joint_columns(table, statements)
    else:
        asked = statements
    hypotheses, owners, shares = _parts(asked, table, test)
    done = 0.0

    def advance(tests: float) -> None:
        nonlocal done
        done += tests
        if progress:
            progress(done, len(hypotheses))

    parts = engine.measure(table, hypotheses, test, advance)
    p = _least(parts.p / shares, owners, len(statements))
    suspects = np.flatnonzero((holm(p) <= alpha)[owners] & (parts.p / shares <= alpha))
    if len(suspects):
        threshold = alpha / np.count_nonzero(~np.isnan(p)) * shares[suspects].min()
        engine.examine(table, hypotheses, suspects, test, parts, threshold)
    findings, focuses = parts, list[Statement | None]([None] * len(statements))
    if len(hypotheses) > len(statements):
        findings, weighted = Findings(len(statements)), parts.p / shares
        # Each statement is represented by its part with the least weighted p-value.
        order = np.lexsort((-np.abs(parts.effect), weighted, owners))
        for number, best in enumerate(
            order[np.searchsorted(owners, range(len(statements)))].tolist()
        ):
            findings.take(number, parts, best)
            findings.p[number] = np.minimum(weighted[best], 1)
            if shares[best] < 1:
                x, y, given = hypotheses[best]
                focuses[number] = Statement(frozenset([x]), frozenset([y]), frozenset(given))
    if asked is not statements:
        findings.drivers = {
            n: found for n, found in findings.drivers.items() if asked[n] is statements[n]
        }
    return _results(statements, findings, focuses, alpha)


def _with_joint_columns(
    table: Table, statements: Sequence[Statement]
) -> tuple[Table, Sequence[Statement]]:
    """The textbook tests take a set of columns as one, with a level for each combination."""
    sets = {
        side for s in statements if len(s.x) + len(s.y) > 2 for side in (s.x, s.y) if len(side) > 1
    }
    sets = {side for side in sets if all(table.columns[name].levels for name in side)}
    if not sets:
        return table, statements
    names = {side: f"({', '.join(sorted(side))})" for side in sets}

    def single(side: frozenset[str]) -> frozenset[str]:
        return frozenset([names[side]]) if side in names else side

    asked = [
        Statement(single(s.x), single(s.y), s.given) if {s.x, s.y} & sets else s for s in statements
    ]
    return table.joined({name: sorted(side) for side, name in names.items()}), asked


def _parts(
    statements: Sequence[Statement], table: Table, test: str
) -> tuple[list[Hypothesis], Array, Array]:
    """The questions to ask, with the statement that each serves and its share of the level."""
    in_order = {given: tuple(sorted(given)) for given in {s.given for s in statements}}
    hypotheses: list[Hypothesis] = []
    sizes, shares = np.ones(len(statements), np.int64), []
    for number, statement in enumerate(statements):
        if len(statement.x) == 1 == len(statement.y):
            (x,), (y,), given = statement.x, statement.y, in_order[statement.given]
            hypotheses.append((x, y, given) if x < y else (y, x, given))
            shares.append(1.0)
        else:
            parts = dict(parts_of(statement, table, linear=test != "auto"))
            hypotheses += parts
            shares += parts.values()
            sizes[number] = len(parts)
    return hypotheses, np.arange(len(statements)).repeat(sizes), np.array(shares)


def _least(p: Array, owners: Array, count: int) -> Array:
    least = np.full(count, np.nan)
    np.fmin.at(least, owners, np.minimum(p, 1))
    return least


def _results(
    statements: Sequence[Statement],
    findings: Findings,
    focuses: Sequence[Statement | None],
    alpha: float,
) -> tuple[IndependenceResult, ...]:
    adjusted = holm(findings.p)
    violated = (adjusted <= alpha).tolist()
    p_values, p_adjusted = findings.p.tolist(), adjusted.tolist()
    intervals: list[Any] = list(map(tuple, findings.interval.tolist()))
    reasons: list[str | None] = [None] * len(statements)
    for number, reason in findings.reasons.items():
        p_values[number] = p_adjusted[number] = intervals[number] = None
        reasons[number] = reason

    def of_violations(details: dict[int, Any], otherwise: Any) -> list[Any]:
        column = [otherwise] * len(statements)
        for number, detail in details.items():
            column[number] = detail if violated[number] else otherwise
        return column

    columns = (findings.method, findings.n, findings.statistic, findings.df)
    return tuple(
        map(
            IndependenceResult,
            statements,
            *(column.tolist() for column in columns),
            p_values,
            p_adjusted,
            findings.effect.tolist(),
            intervals,
            violated,
            reasons,
            of_violations(findings.patterns, None),
            focuses,
            of_violations(findings.drivers, ()),
        )
    )
