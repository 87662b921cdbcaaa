"""A bounded sample of a table's rows, to learn from. The answers then come from sums over all.

Each batch is put in the order of a weighted sum of its columns, and cut at even steps. That is a
fair sample, as is every k-th row of it, and the rows' own order and units play no part.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from daglens._util.arrays import Array
from daglens._util.threads import in_threads
from daglens.tables.design import SampleDesign
from daglens.tables.table import Table

SAMPLE_ROWS = 100_000
MOST_GROUPS = 20_000  # clusters, or times, in a sample or on a cluster

_Drawn = tuple[Table, Array]  # some rows, and their numbers in the whole table


def at_hand(table: Table) -> Table:
    """The table, or if it is on a cluster its largest sample."""
    return sample_of(table) if table.remote else table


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
    draw = partial(_draw, list(table.columns), needed, min(SAMPLE_ROWS / max(total, 1), 1))
    return _of_rows(table, table.summed(draw))


def _complete_count(names: Sequence[str], table: Table) -> int:
    return sum(int(_times(part, names).sum()) for part in table.partitions(names, table.rows))


def _times(part: Table, needed: Sequence[str]) -> Array:
    counts, complete = part.read_counts(), part.complete_rows(needed)
    return complete if counts is None else complete * counts


def _draw(names: Sequence[str], needed: Sequence[str], share: float, table: Table) -> list[_Drawn]:
    """A column at a time, so that no batch need be in memory whole."""

    def from_batch(first: int, batch: Table) -> _Drawn:
        order = np.argsort(_keys(batch))
        ends = _times(batch, needed)[order].cumsum()
        rows = order[np.searchsorted(ends, _even_steps(ends[-1], round(share * ends[-1])), "right")]
        return _taken(batch, rows), first + rows

    batches = [(first, batch) for first, batch in table.by_batch(names) if batch.rows]
    return list(in_threads(lambda each: from_batch(*each), batches))


def _even_steps(length: int, count: int) -> Array:
    return ((np.arange(count) + 0.5) * (length / max(count, 1))).astype(np.int64)


def _keys(table: Table) -> Array:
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
    parts, numbers = [part for part, _ in drawn], np.concatenate([rows for _, rows in drawn])
    arrays = {name: np.concatenate([part.read(name) for part in parts]) for name in table.columns}
    return replace(
        table.holding(arrays, None),
        design=SampleDesign.joined([part.design for part in parts]),
        unused=table.unused_of(numbers),
        thinning=table.thinning * table.total / max(len(numbers), 1),
    )
