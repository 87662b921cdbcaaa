"""Categorical columns as their distinct rows, each with its count: all that they can tell."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from daglens._util.arrays import Array
from daglens.tables.sampling import SAMPLE_ROWS, sample_of
from daglens.tables.table import Table, stacked

_MOST_STRATA = 1 << 32  # two more digits, of up to 15 bits each, must always fit in a key
_ROWS_AT_ONCE = 1 << 20


def combinations(
    table: Table, names: Sequence[str], missing_is_level: bool = False
) -> tuple[Array, int, dict[int, Array]]:
    """Each row's values as one number, a bound on those, and how they were renumbered."""
    numbers, span, renumbered = np.zeros(table.rows, np.int64), 1, {}
    for position, name in enumerate(names):
        levels = len(table.columns[name].levels) + missing_is_level
        numbers, span = numbers * levels + table.read(name), span * levels
        if span > _MOST_STRATA:
            renumbered[position], numbers = np.unique(numbers, return_inverse=True)
            span = len(renumbered[position])
    return numbers, span, renumbered


def distinct_rows(table: Table, names: Sequence[str]) -> Table:
    """These columns, with each combination of values in one row that has its count."""
    return table.summed(partial(_of_partitions, names), lambda *both: _merged(both))


def counted_instead(table: Table) -> Table | None:
    """Its distinct rows, if they are few and say all that it does."""
    names = list(table.columns)
    if not (table.design.is_simple and all(c.categorical for c in table.columns.values())):
        return None
    # Good and Turing's estimate of the share of the rows whose like the sample has not seen.
    counts = np.asarray(distinct_rows(sample := sample_of(table), names).read_counts())
    if sample.thinning == 1 or np.count_nonzero(counts == 1) * sample.thinning > SAMPLE_ROWS:
        return None
    return replace(distinct_rows(table, names), notices=table.notices)


def _of_partitions(names: Sequence[str], table: Table) -> Table:
    held: list[Table] = []
    for part in table.partitions(names, _ROWS_AT_ONCE):
        held.append(_merged([part]))
        if sum(later.rows for later in held[1:]) > max(held[0].rows, _ROWS_AT_ONCE):
            held = [_merged(held)]
    return _merged(held)


def _merged(parts: Sequence[Table]) -> Table:
    whole = stacked(parts)
    numbers = combinations(whole, list(whole.columns), missing_is_level=True)[0]
    _, rows, inverse = np.unique(numbers, return_index=True, return_inverse=True)
    totals = np.bincount(inverse, whole.read_counts()).astype(np.int64)
    return whole.holding({name: whole.read(name)[rows] for name in whole.columns}, totals)
