"""A bounded sample of a table's rows, to learn from. The answers then come from sums over all.

Each batch is put in the order of a weighted sum of its columns, and cut at even steps. That is a
fair sample, as is every k-th row of it, and the rows' own order and units play no part.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import attrgetter, methodcaller
from typing import Any, NamedTuple

import numpy as np

from daglens._util.arrays import Array
from daglens._util.threads import in_threads
from daglens.tables.table import Table, stacked

SAMPLE_ROWS = 100_000
MOST_GROUPS = 20_000  # clusters, or times, in a sample or on a cluster

_FAR = 8, 40, 200  # times a number's mean distance from its median
# Where the first step falls. No sum of shares lands just on it, for rounding to decide.
_START = 1 - 0.5**0.5

_Drawn = tuple[Table, Array]  # some rows, and their numbers in the whole table


def at_hand(table: Table) -> Table:
    """The table, or if it is on a cluster its largest sample."""
    return sample_of(table) if table.remote else table


def in_sampled_order(table: Table) -> Table:
    """Its largest sample, if that has all its rows: then not even rounding follows their order."""
    sample = table.samples.get(frozenset(), table)
    return sample if sample.rows == table.total else table


def sample_of(table: Table, most: int = SAMPLE_ROWS, complete_in: Iterable[str] = ()) -> Table:
    """About `most` observations, each in a row of its own; or the table, if it has no more.

    Where rows must be left out, those that lack any of `complete_in` go first.
    """
    if table.total <= most and not table.remote:
        return table
    needed = table.incomplete.intersection(complete_in if table.total > SAMPLE_ROWS else ())
    if needed not in table.samples:
        table.samples[needed] = _largest_sample(table, sorted(needed))
    largest = table.samples[needed]
    if largest.rows <= most or most == SAMPLE_ROWS:
        return largest
    if (needed, most) not in table.samples:
        rows = _even_steps(largest.rows, most)
        table.samples[needed, most] = _of_rows(largest, [(_taken(largest, rows), rows)])
    return table.samples[needed, most]


def _largest_sample(table: Table, needed: Sequence[str]) -> Table:
    total = table.summed(partial(_complete_count, needed)) if needed else table.total
    share = min(SAMPLE_ROWS / max(total, 1), 1)
    return _of_rows(table, table.summed(partial(_draw, lambda part: share * _times(part, needed))))


def sample_by_cells(table: Table, names: Sequence[str]) -> tuple[Table, Array]:
    """With more than their share of the rare kinds of row, and weights that undo that. Also returns
    each sampled row's chance of being drawn.

    A row's kind is whether it is complete, its levels of these columns, and how far out it is in
    the numbers among them and in its weight.
    """
    categories = [name for name in names if table.columns[name].categorical]
    numbers: list[Callable[[Table], Any]] = [
        methodcaller("read", name) for name in names if name not in categories
    ]
    numbers += [attrgetter("design.weights")] * (table.design.columns.weights is not None)
    tails = [(read, _Tails.of(read(sample_of(table)))) for read in numbers]
    levels = [len(table.columns[name].levels) + 1 for name in categories]
    widths, incomplete = [2, *levels, *[len(_FAR) + 1] * len(tails)], table.incomplete

    def cells_in(part: Table) -> Array:
        codes = [
            part.complete_rows(incomplete),
            *(part.read(name).astype(np.int32) + 1 for name in categories),
            *(own.steps(read(part)) for read, own in tails),
        ]
        return np.asarray(np.ravel_multi_index(codes, widths))

    def sizes_in(part: Table) -> Array:
        return np.bincount(cells_in(part), part.read_counts(), math.prod(widths))

    sizes = table.summed(sizes_in)
    fewest = SAMPLE_ROWS / 2 / np.count_nonzero(sizes)
    shares = np.maximum(SAMPLE_ROWS / table.total, fewest / sizes.clip(1)).clip(max=1)
    draw = partial(_draw, lambda part: shares[cells_in(part)] * _times(part, []))
    sample = _of_rows(table, table.summed(draw))
    chances, own = shares[cells_in(sample)], sample.design.weights
    if np.ptp(chances):
        weights = (1 if own is None else own) / chances
        sample = replace(sample, design=replace(sample.design, weights=weights))
    return sample, chances


class _Tails(NamedTuple):
    """A number's far values, such as large costs or rare doses, hold much of its variance."""

    median: float
    limits: Array

    @classmethod
    def of(cls, values: Array) -> "_Tails":
        values = values[present] if (present := ~np.isnan(values)).any() else np.zeros(1)
        median = float(np.median(values))
        return cls(median, np.abs(values - median).mean() * np.array(_FAR))

    def steps(self, values: Array) -> Array:
        return np.asarray((np.abs(values - self.median) > self.limits[:, None]).sum(axis=0))


def _complete_count(names: Sequence[str], table: Table) -> int:
    return sum(int(_times(part, names).sum()) for part in table.partitions(names, table.rows))


def _times(part: Table, needed: Sequence[str]) -> Array:
    counts, complete = part.read_counts(), part.complete_rows(needed)
    return complete if counts is None else complete * counts


def _draw(expected: Callable[[Table], Array], table: Table) -> list[_Drawn]:
    """`expected` says how often each row is to be drawn, on average."""

    def from_batch(first: int, batch: Table) -> _Drawn:
        order = np.argsort(_keys(batch))
        ends = expected(batch)[order].cumsum()
        rows = order[np.searchsorted(ends, np.arange(_START, ends[-1]), "right")]
        numbers = first + rows
        return _taken(batch, rows), numbers if table.origins is None else table.origins[numbers]

    batches = [each for each in table.by_batch(list(table.columns)) if each[1].rows]
    return list(in_threads(lambda each: from_batch(*each), batches))


def _even_steps(length: int, count: int) -> Array:
    return ((np.arange(count) + 0.5) * (length / max(count, 1))).astype(np.int64)


def _keys(table: Table) -> Array:
    """A column at a time, so that no batch need be in memory whole."""
    keys, design = np.zeros(table.rows), table.design
    columns = map(table.read, sorted(table.columns))
    of_design = (each for each in (design.weights, design.times) if each is not None)
    for number, values in enumerate(chain(columns, of_design)):
        low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        if high > low:
            # No two combinations of codes have the same sum under such weights.
            scaled = (values - low) * (math.exp(number * math.sqrt(2) % 1) / (high - low))
            keys += np.fmax(scaled, -0.1, out=scaled)  # which also places the missing
    return keys


def _taken(table: Table, rows: Array) -> Table:
    part = table.holding({name: table.read(name)[rows] for name in table.columns}, None)
    return replace(part, design=table.design.take(rows).coarsened(MOST_GROUPS, MOST_GROUPS))


def _of_rows(table: Table, drawn: Sequence[_Drawn]) -> Table:
    numbers = np.concatenate([rows for _, rows in drawn])
    return replace(
        stacked([part for part, _ in drawn]),
        notices=table.notices,
        unused=table.unused_of(numbers),
        thinning=table.thinning * table.total / max(len(numbers), 1),
    )
