"""Wald tests of vanishing tetrads, with a variance that assumes no distribution (Bollen 1990).

Items scored in a few steps, or skewed, break a tetrad that the responses behind them keep. So a
would-be violation must fail for the responses too, on complete rows, and by any grouping of them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from daglens._util.arrays import Array
from daglens.statement import Tetrad
from daglens.stats.design.groupings import Grouping, possible_groupings, strongest
from daglens.stats.effect_size import Z_95, effect_sizes
from daglens.stats.independence.result import Allowance, Finding, IndependenceResult
from daglens.stats.independence.statements import beyond, results_of
from daglens.stats.multiplicity import holm
from daglens.stats.tetrads.correlations import (
    Correlations,
    Items,
    correlations,
    normal_correlations,
    response_correlations,
)
from daglens.tables.design import SampleDesign
from daglens.tables.sampling import at_hand
from daglens.tables.table import MISSING, Column, Table

METHOD = "tetrad"
_FEWEST_ROWS = 30
_MOST_PAIRS = 300  # whose variance is worked out together
_FEW_HOLES = 0.03  # too few for it to matter which rows they take away
_LEADERS = 5
_CROSS = [[0, 2], [1, 3], [0, 3], [1, 2]]  # the correlations in a tetrad of a, b, c and d


class _Tests(NamedTuple):
    """An entry for each tetrad."""

    p: Array
    z: Array
    n: Array
    worth: Array  # the rows that are worth one independent row
    products: Array  # the two that should be equal


def flaw(column: Column) -> str | None:
    if len(column.levels) > 2 and not column.ordered and not column.identifier:
        return f"{column.name} has categories in no order (--types can make it ordinal)"
    return column.flaw(as_condition=False)


def run_tetrads(
    table: Table, tetrads: Sequence[Tetrad], alpha: float, tolerance: float, share: float
) -> tuple[IndependenceResult, ...]:
    """They have this `share` of the level."""
    flaws = {name: reason for name, column in table.columns.items() if (reason := flaw(column))}
    findings = [
        Finding(METHOD, reason=next((flaws[n] for n in tetrad.names if n in flaws), None))
        for tetrad in tetrads
    ]
    if usable := [at for at, finding in enumerate(findings) if not finding.reason]:
        found = _confirmed(at_hand(table), [tetrads[at] for at in usable], alpha * share)
        for at, finding in zip(usable, beyond(tolerance, found), strict=True):
            findings[at] = finding
    return results_of(tetrads, findings, [None] * len(tetrads), alpha, share)


def _confirmed(table: Table, tetrads: Sequence[Tetrad], alpha: float) -> list[Finding]:
    names, fours = np.unique([tetrad.names for tetrad in tetrads], return_inverse=True)
    rows, counts, fours = table.complete_rows([]), table.read_counts(), fours.reshape(-1, 4)
    if table.design.weights is not None:
        rows &= table.design.weights > 0
    items = Items(
        np.array([_numbers(table, name)[rows] for name in names.tolist()]),
        (np.ones(table.rows) if counts is None else counts.astype(float))[rows],
        table.design.take(rows),
    )
    if table.is_summary:
        return _findings(_tested(items, fours, normal_correlations), {})
    tests = _tested(items, fours, correlations)
    suspects = np.flatnonzero(holm(tests.p) <= alpha)
    _look_again(items, fours, tests, suspects)
    before, allowances = tests.p.copy(), dict[int, tuple[Allowance, ...]]()
    leaders = suspects[np.argsort(tests.p[suspects], kind="stable")[:_LEADERS]]
    if grouping := _grouping(table, np.flatnonzero(rows), items, fours[leaders]):
        grouped = items._replace(design=grouping.added_to(table.design).take(rows))
        _look_again(grouped, fours, tests, suspects)
        for at in np.flatnonzero(tests.p > before).tolist():
            allowances[at] = (Allowance(grouping.kind, grouping.columns, float(before[at])),)
    return _findings(tests, allowances)


def _numbers(table: Table, name: str) -> Array:
    values = table.read(name)
    return np.where(values == MISSING, np.nan, values) if table.columns[name].levels else values


def _tested(
    items: Items, fours: Array, correlate: Callable[[Items, Array], Correlations]
) -> _Tests:
    parts = []
    for batch in _batches(fours):
        used, own = np.unique(batch, return_inverse=True)
        ends = np.sort(own.reshape(-1, 4)[:, _CROSS], axis=2)
        keys, places = np.unique(ends[..., 0] * len(used) + ends[..., 1], return_inverse=True)
        part, pairs = items._replace(values=items.values[used]), np.divmod(keys, len(used))
        parts.append(_wald(part, np.column_stack(pairs), places.reshape(-1, 4), correlate))
    return _Tests(*map(np.concatenate, zip(*parts, strict=True)))


def _batches(fours: Array) -> Iterator[Array]:
    """Runs of tetrads with few enough correlations between them."""
    pairs = np.sort(fours[:, _CROSS], axis=2) @ [fours.max() + 1, 1]
    if len(np.unique(pairs)) <= _MOST_PAIRS:
        yield fours
    else:
        for half in np.array_split(fours, 2):
            yield from _batches(half)


def _wald(
    items: Items, pairs: Array, places: Array, correlate: Callable[[Items, Array], Correlations]
) -> _Tests:
    """`places` says which of `pairs` each tetrad's four correlations are."""
    found, present = correlate(items, pairs), ~np.isnan(items.values)
    n = ((present * items.counts) @ present.T)[pairs[:, 0], pairs[:, 1]][places].min(axis=1)
    r = found.values[places]
    products = r[:, ::2] * r[:, 1::2]
    gradient = r[:, [1, 0, 3, 2]] * [1, 1, -1, -1] * found.slopes[places]

    def spread(matrix: Array) -> Array:
        own = matrix[places[:, :, None], places[:, None]]
        return np.asarray(np.einsum("ti,tij,tj->t", gradient, own, gradient).clip(1e-24))

    variance = np.max([spread(matrix) for matrix, _ in found.variances], axis=0)
    df, worth = min(each.df for each in found.variances), np.ones(len(n))
    if not items.design.is_simple:
        plain = correlate(items._replace(design=SampleDesign()), pairs).variances[0].matrix
        worth = variance / spread(plain) * (stdtrit(max(df, 1), 0.975) / Z_95) ** 2
    z = (products[:, 0] - products[:, 1]) / np.sqrt(variance)
    p = np.where((n >= _FEWEST_ROWS) & (df >= 2), 2 * stdtr(max(df, 1), -np.abs(z)), np.nan)
    return _Tests(p, z, n, worth, products)


def _look_again(items: Items, fours: Array, tests: _Tests, suspects: Array) -> None:
    """Each suspect keeps the test with the largest p-value.

    If being complete depends on one indicator or latent, a tetrad still vanishes in the rows that
    have all four, though not when each correlation has rows of its own.
    """
    missing, alike = np.isnan(items.values), defaultdict(list)
    has_holes = (missing.mean(axis=1) > _FEW_HOLES).tolist()
    for at, four in zip(suspects.tolist(), fours[suspects].tolist(), strict=True):
        alike[frozenset(item for item in four if has_holes[item])].append(at)
    for incomplete, numbers in alike.items():
        rows = np.asarray(~missing[list(incomplete)].any(axis=0))
        if items.counts[rows].sum() < _FEWEST_ROWS:  # they were left out by design
            rows[:] = True
        part = Items(items.values[:, rows], items.counts[rows], items.design.take(rows))
        for correlate in (correlations, response_correlations):
            again = _tested(part, fours[numbers], correlate)
            weaker = again.p > tests.p[numbers]
            for kept, new in zip(tests, again, strict=True):
                kept[np.array(numbers)[weaker]] = new[weaker]


def _grouping(table: Table, rows: Array, items: Items, leaders: Array) -> Grouping | None:
    """A tetrad is the covariance of two differences in which the latent cancels."""
    if not len(leaders) or table.design.columns.cluster is not None:
        return None
    groupings = possible_groupings(table, table.read_unused())
    for four in leaders if groupings else ():
        complete = ~np.isnan(items.values[four]).any(axis=0)
        if complete.sum() < _FEWEST_ROWS:
            continue
        a, b, c, d = (own - own.mean() for own in items.values[four][:, complete])
        pair = a * (b @ d) - b * (a @ d), c * (b @ d) - d * (b @ c)
        if found := strongest(groupings, rows[complete], [pair])[0]:
            return found
    return None


def _findings(tests: _Tests, allowances: dict[int, tuple[Allowance, ...]]) -> list[Finding]:
    squares, ones = np.nan_to_num(tests.z) ** 2, np.ones(len(tests.p))
    rows = tests.n / np.nan_to_num(tests.worth, nan=1)
    information = -rows * np.log1p(-squares / np.maximum(squares + rows, 1e-9))
    effects, intervals = effect_sizes(rows, information, ones, 2 * ones)
    findings = []
    for at, (p, z, n, _, (one, other)) in enumerate(zip(*(t.tolist() for t in tests), strict=True)):
        if np.isnan(p):
            reason = "too few rows have its items, or an item does not vary in them"
            findings.append(Finding(METHOD, int(n), reason=reason))
            continue
        pattern = f"the products are {one:.3f} and {other:.3f}"
        found = Finding(
            METHOD, int(n), z, 1, p, effects[at], intervals[at], z * z - 2, pattern=pattern
        )
        findings.append(found._replace(allowances=allowances[at]) if at in allowances else found)
    return findings
