"""Tests statements on a table: chooses each one's test, and corrects for their number."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import repeat
from numbers import Real
from typing import Any, Literal, Unpack

import numpy as np

from daglens._util.arrays import Array
from daglens._util.names import Names, name_set, require_disjoint
from daglens.errors import DaglensError
from daglens.statement import Statement
from daglens.stats.effect_size import p_beyond
from daglens.stats.hypotheses import Hypotheses, Hypothesis
from daglens.stats.independence.choice import named_test
from daglens.stats.independence.protocol import IndependenceTest, Sets
from daglens.stats.independence.result import Finding, IndependenceResult
from daglens.stats.independence.sets import parts_of
from daglens.stats.multiplicity import holm
from daglens.tables.joint_columns import with_joint_columns
from daglens.tables.load import load_table
from daglens.tables.options import DesignColumns, ReadOptions, Types
from daglens.tables.table import Table

Progress = Callable[[float, int], None]  # is told how many of how many tests are done


def independence_test(
    data: Any,
    x: Names,
    y: Names,
    given: Names = (),
    test: str = "auto",
    counts: str | None = None,
    types: Types = None,
    *,
    cluster: str | Literal[False] | None = None,
    strata: str | None = None,
    weights: str | None = None,
    time: str | None = None,
    tolerance: float = 0,
    **reading: Unpack[ReadOptions],
) -> IndependenceResult:
    """Test whether `x` and `y` are independent among rows that agree on `given`.

    Parameters
    ----------
    data
        A path, a pandas, Polars, Arrow or Dask table, a dict of columns, or a `Table`.
    x
        A name, or a collection of names.
    y
        Likewise, with none of `x`.
    given
        The columns to condition on.
    test
        "auto" picks a calibrated test by the columns' types; "chi2", "g2" and "fisherz" are the
        textbook tests.
    counts
        A column of whole-number frequencies.
    types
        A type for each named column, or one for all, such as ``{"clinic": "categorical"}``.
    cluster
        A column that groups the rows, such as pupils by school. False says that the rows are
        independent. Where none is named, a would-be violation is tried by each likely column.
    strata
        A survey's strata. Clusters are nested in them.
    weights
        A column of sampling weights.
    time
        A column of dates or numbers that puts the rows of a series in order.
    tolerance
        A statement fails only if its association is shown to exceed this.
    **reading
        `rename`, `missing`, `keep` and the other options for reading in docs/tables.md.

    Returns
    -------
    IndependenceResult
        The p-value and the size of the dependence, or the reason that there is no test.

    Raises
    ------
    UnknownNameError
        If a variable has no column.
    DataError
        If the table cannot be read or used as it stands.
    DaglensError
        If the sets overlap, or `x` or `y` is empty.

    Examples
    --------
    >>> data = {"pill": [0, 0, 1, 1], "cured": [0, 1, 0, 1], "n": [255, 245, 210, 290]}
    >>> result = independence_test(data, "pill", "cured", test="chi2", counts="n")
    >>> round(result.statistic, 4), round(result.p_value, 5), result.n
    (8.1399, 0.00433, 1000)

    References
    ----------
    Agresti (2013), Categorical Data Analysis, for G and chi-square.
    Shah and Peters (2020), The hardness of conditional independence testing and the generalised
        covariance measure.
    docs/methods.md, for the default tests.
    """
    statement = Statement(name_set(x), name_set(y), name_set(given))
    require_disjoint({"x": statement.x, "y": statement.y, "given": statement.given})
    names = sorted(statement.x | statement.y | statement.given)
    require_tolerance(tolerance)
    test_type, design = named_test(test), DesignColumns(cluster, strata, weights, time)
    table = load_table(data, names, test_type.table_options(counts, types, reading, design))
    (result,) = run_tests(test_type.on(table), [statement], 0.05, tolerance)
    return replace(result, notices=table.notices)


def require_level(alpha: float) -> None:
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise DaglensError(f"alpha must be a number between 0 and 1, not {alpha!r}.")


def require_tolerance(tolerance: float) -> None:
    if not (isinstance(tolerance, int | float | Real) and 0 <= tolerance < 1):
        raise DaglensError(f"tolerance must be a number from 0 to under 1, not {tolerance!r}.")


def run_tests(
    test: IndependenceTest,
    statements: Sequence[Statement],
    alpha: float,
    tolerance: float = 0,
    progress: Progress | None = None,
    share: float = 1,
) -> tuple[IndependenceResult, ...]:
    """One result for each statement. A false violation has at most this `share` of `alpha`."""
    asked = statements
    if test.sets is Sets.JOINTLY:
        table, asked = _with_joint_columns(test.table, statements)
        test = type(test)(table)
    hypotheses, owners, shares = _parts(asked, test)
    done = 0.0

    def advance(tests: float) -> None:
        nonlocal done
        done += tests
        if progress:
            progress(done, len(hypotheses))

    findings = test.run(hypotheses, advance)
    findings = _confirmed(test, hypotheses, findings, owners, shares, alpha * share, tolerance)
    findings = beyond(tolerance, findings)
    focuses: list[Statement | None] = [None] * len(statements)
    if len(hypotheses) > len(statements):
        findings, focuses = _representatives(hypotheses, findings, owners, shares)
    if asked is not statements:  # the levels of a joint column mean nothing to a reader
        findings = [
            finding if joint is statement else finding._replace(drivers=())
            for finding, joint, statement in zip(findings, asked, statements, strict=True)
        ]
    return results_of(statements, findings, focuses, alpha, share)


def results_of(
    statements: Sequence[Statement],
    findings: Sequence[Finding],
    focuses: Sequence[Statement | None],
    alpha: float,
    share: float,
) -> tuple[IndependenceResult, ...]:
    adjusted = np.minimum(holm(np.array([finding.p for finding in findings])) / share, 1).tolist()
    return tuple(map(_result, statements, findings, focuses, adjusted, repeat(float(alpha))))


def _confirmed(
    test: IndependenceTest,
    hypotheses: Hypotheses,
    findings: list[Finding],
    owners: Array,
    shares: Array,
    alpha: float,
    tolerance: float,
) -> list[Finding]:
    """Each finding that would be a violation, or is in doubt, has had its closer look."""
    seen = np.zeros(len(findings), bool)
    while len(findings):
        weighted = _weighted_p(beyond(tolerance, findings), shares)
        p = np.full(owners[-1] + 1, np.nan)
        np.fmin.at(p, owners, np.minimum(weighted, 1))
        strictest = alpha / max(int(np.count_nonzero(~np.isnan(p))), 1)
        suspect = (holm(p) <= alpha)[owners] & (weighted <= alpha)
        if not seen.any():
            doubted = test.doubts(hypotheses, findings, strictest * shares.max())
            suspect |= doubted & ~np.isnan(weighted)
        if not len(fresh := np.flatnonzero(suspect & ~seen)):
            break
        findings = test.confirm_some(hypotheses, findings, fresh, strictest * shares[fresh].min())
        seen[fresh] = True
    if any(finding.allowances for finding in findings):  # or the others' intervals would mislead
        findings = test.allow(hypotheses, findings, np.flatnonzero(~seen))
    return findings


def beyond(tolerance: float, findings: list[Finding]) -> list[Finding]:
    """With the p-values of the weaker hypothesis that an association is within `tolerance`."""
    if not tolerance:
        return findings
    return [
        f._replace(p=max(f.p, p_beyond(tolerance, f.interval))) if f.interval else f
        for f in findings
    ]


def _weighted_p(findings: Sequence[Finding], shares: Array) -> Array:
    return np.asarray(np.array([finding.p for finding in findings]) / shares)


def _representatives(
    hypotheses: Hypotheses, findings: Sequence[Finding], owners: Array, shares: Array
) -> tuple[list[Finding], list[Statement | None]]:
    """For each statement its part with the least weighted p-value, and which part that is."""
    weighted = _weighted_p(findings, shares)
    order = np.lexsort((-np.abs([finding.effect for finding in findings]), weighted, owners))
    chosen, focuses = [], list[Statement | None]()
    for best in order[np.searchsorted(owners, range(owners[-1] + 1))].tolist():
        if shares[best] == 1:
            chosen.append(findings[best])
            focuses.append(None)
        else:
            x, y, given = hypotheses[best]
            chosen.append(findings[best]._replace(p=float(np.minimum(weighted[best], 1))))
            focuses.append(Statement(frozenset([x]), frozenset([y]), frozenset(given)))
    return chosen, focuses


def _result(
    statement: Statement, found: Finding, focus: Statement | None, adjusted: float, alpha: float
) -> IndependenceResult:
    tested, violated = found.reason is None, adjusted <= alpha
    return IndependenceResult(
        statement,
        found.method,
        found.n,
        found.statistic,
        found.df,
        found.p if tested else None,
        adjusted if tested else None,
        found.effect,
        found.interval,
        violated,
        found.reason,
        found.pattern if violated else None,
        focus,
        found.drivers if violated else (),
        found.caveat if violated else None,
        found.allowances,
        found.sensitivity,
    )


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
    return with_joint_columns(table, {name: sorted(side) for side, name in names.items()}), asked


def _parts(
    statements: Sequence[Statement], test: IndependenceTest
) -> tuple[Hypotheses, Array, Array]:
    """The hypotheses to test, with the statement that each serves and its share of the level."""
    in_order = {given: tuple(sorted(given)) for given in {s.given for s in statements}}
    hypotheses: list[Hypothesis] = []
    sizes, shares = np.ones(len(statements), np.int64), []
    for number, statement in enumerate(statements):
        if len(statement.x) == 1 == len(statement.y):
            (x,), (y,), given = statement.x, statement.y, in_order[statement.given]
            hypotheses.append((x, y, given) if x < y else (y, x, given))
            shares.append(1.0)
        else:
            parts = dict(parts_of(statement, test.table, pairs_only=test.sets is not Sets.BY_PARTS))
            hypotheses += parts
            shares += parts.values()
            sizes[number] = len(parts)
    return Hypotheses.of(hypotheses), np.arange(len(statements)).repeat(sizes), np.array(shares)
