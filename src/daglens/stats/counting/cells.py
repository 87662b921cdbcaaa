"""Contingency tables as their non-empty cells: the summary that categorical tests work from.

Counts add up over batches of rows, so a table in memory and one on disk take the same road.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from daglens._util.arrays import Array
from daglens._util.forks import polars_is_stalled
from daglens._util.threads import in_threads, thread_count
from daglens.kernels.engine import select, worth_compiling
from daglens.kernels.tables import counting
from daglens.stats.independence.findings import Hypothesis
from daglens.tables.table import MISSING, Table, code_type

_LARGEST_DENSE = 1 << 20
_CELLS_AT_ONCE = 1 << 21
_BLOCK_BYTES = 16 << 20
_SORTED_ROWS = 1 << 21  # a longer table is first cut down to its distinct rows
_WORK_PER_TASK = 1 << 27  # rows times tables: short enough for Ctrl-C and a progress bar
_LARGEST_KEY = 1 << 62


@dataclass(frozen=True)
class Strata:
    """How strata are numbered: in mixed radix, renumbered wherever that would overflow."""

    radices: Sequence[int]
    renumbered: dict[int, Array]

    def codes(self, stratum: int) -> list[int]:
        """The level of each conditioning column in a stratum."""
        codes = []
        for position in reversed(range(len(self.radices))):
            if position in self.renumbered:
                stratum = int(self.renumbered[position][stratum])
            stratum, code = divmod(stratum, self.radices[position])
            codes.append(code)
        return codes[::-1]


@dataclass(frozen=True)
class Cells:
    """Some tables end to end, as `kernels.contingency` reads them."""

    hypotheses: Array  # which of the questions they answer
    keys: Array
    counts: Array
    bounds: Array
    shapes: Array
    strata: Sequence[Strata]


Job = Callable[[], Cells]


def count_cells(
    table: Table, hypotheses: Sequence[Hypothesis], advance: Callable[[float], None]
) -> Iterator[list[Job]]:
    """Lists of jobs that give every question's cells. A list's jobs may run side by side.

    `advance` is told how many questions' worth of counting has been done.
    """
    levels = {name: len(column.levels) for name, column in table.columns.items()}
    groups = defaultdict(list)
    for number, (_, _, given) in enumerate(hypotheses):
        groups[given].append(number)
    compiled = worth_compiling(len(hypotheses) * (300 + table.rows / 50))
    largest = min(max(8 * table.rows, 1 << 14), _LARGEST_DENSE) if compiled else 0
    dense: list[int] = []
    sparse: list[Job] = []
    held = 0
    for given, numbers in groups.items():
        strata = math.prod(levels[name] for name in given)
        rest = []
        for number in numbers:
            size = strata * levels[hypotheses[number][0]] * levels[hypotheses[number][1]]
            if size > largest:
                rest.append(number)
                continue
            if held + size > _CELLS_AT_ONCE:
                yield _count_dense(table, hypotheses, dense, levels, advance)
                dense, held = [], 0
            dense.append(number)
            held += size
        step = max(1, _CELLS_AT_ONCE // 2 // table.rows)
        sparse += [
            partial(_count_sparse, table, hypotheses, rest[at : at + step], levels, advance)
            for at in range(0, len(rest), step)
        ]
    if dense:
        yield _count_dense(table, hypotheses, dense, levels, advance)
    yield sparse


def _count_dense(
    table: Table,
    hypotheses: Sequence[Hypothesis],
    numbers: Sequence[int],
    levels: dict[str, int],
    advance: Callable[[float], None],
) -> list[Job]:
    column_of: dict[str, int] = defaultdict(lambda: len(column_of))
    rows, strata, given_columns = [], [], []
    previous, shared, offset = None, (0, 0, 0), 0
    for number in numbers:
        x, y, given = hypotheses[number]
        if given != previous:
            previous, numbering = given, Strata([levels[name] for name in given], {})
            # The spacer gives even the empty set a start of its own.
            given_columns += [MISSING, *(column_of[name] for name in given)]
            shared = (
                len(given_columns) - len(given),
                len(given_columns),
                math.prod(numbering.radices),
            )
        rows.append((column_of[x], column_of[y], *shared, offset))
        strata.append(numbering)
        offset += shared[2] * levels[x] * levels[y]
    plan, conditions = np.array(rows, np.int64), np.array(given_columns, np.int64)
    sizes = np.array([levels[name] for name in column_of], np.int64)
    cells = np.zeros(offset, np.int64)
    count = select(counting.count_tables, math.inf)
    for arrays, counts in table.blocks(
        list(column_of), max(counting.CHUNK, _BLOCK_BYTES // len(sizes))
    ):
        length = len(arrays[0])
        padded = length + -length % counting.ROW_MULTIPLE
        codes = np.full((len(arrays), padded), MISSING, code_type(int(sizes.max())))
        np.stack(arrays, out=codes[:, :length])
        weights = np.zeros(0, np.int64) if counts is None else np.pad(counts, (0, padded - length))
        parts = _split(len(plan), len(plan) * length / _WORK_PER_TASK, len(plan) * length > 2e7)
        tasks = [
            partial(count, codes, weights, sizes, plan[part], conditions, cells) for part in parts
        ]
        for part, _ in zip(parts, in_threads(lambda task: task(), tasks), strict=True):
            advance((part.stop - part.start) * length / table.rows)
    starts = np.append(plan[:, counting.OFFSET], offset)

    def collect(part: slice) -> Cells:
        offsets = starts[part.start : part.stop + 1]
        filled = np.flatnonzero(cells[offsets[0] : offsets[-1]]) + offsets[0]
        bounds = np.searchsorted(filled, offsets)
        keys = filled - np.repeat(offsets[:-1], np.diff(bounds))
        shapes = sizes[plan[part, counting.X : counting.Y + 1]]
        return Cells(np.array(numbers[part]), keys, cells[filled], bounds, shapes, strata[part])

    return [partial(collect, part) for part in _split(len(plan), offset / 100_000, offset > 10_000)]


def _split(length: int, least_parts: float, parallel: bool) -> list[slice]:
    parts = min(length, max(math.ceil(least_parts), 2 * thread_count() if parallel else 1))
    return [slice(a, b) for a, b in pairwise(length * part // parts for part in range(parts + 1))]


def _count_sparse(
    table: Table,
    hypotheses: Sequence[Hypothesis],
    numbers: Sequence[int],
    levels: dict[str, int],
    advance: Callable[[float], None],
) -> Cells:
    """Tables with one conditioning set, by sorting. Only the strata that occur take up room."""
    given = hypotheses[numbers[0]][2]
    names = list(dict.fromkeys([*given, *(name for n in numbers for name in hypotheses[n][:2])]))
    columns, counts = _distinct_rows(table, names)
    shapes = np.array([[levels[name] for name in hypotheses[n][:2]] for n in numbers], np.int64)
    strata = Strata([levels[name] for name in given], {})
    stratum = np.zeros(len(columns[names[0]]), np.int64)
    complete = np.ones(len(stratum), bool) if counts is None else counts > 0
    span = 1
    for position, name in enumerate(given):
        complete &= columns[name] >= 0
        stratum, span = stratum * levels[name] + columns[name], span * levels[name]
        if span > _LARGEST_KEY >> 30:  # two more digits must always fit
            strata.renumbered[position], stratum = np.unique(stratum, return_inverse=True)
            span = len(strata.renumbered[position])
    found = []
    for number, (x_levels, y_levels) in zip(numbers, shapes.tolist(), strict=True):
        x, y = (columns[name] for name in hypotheses[number][:2])
        usable = complete & (x >= 0) & (y >= 0)
        keys = ((stratum * x_levels + x) * y_levels + y)[usable]
        if counts is None:
            narrow = span * x_levels * y_levels < 1 << 31  # half the width sorts twice as fast
            found.append(np.unique(keys.astype(np.int32) if narrow else keys, return_counts=True))
        else:
            distinct, cell = np.unique(keys, return_inverse=True)
            found.append((distinct, np.bincount(cell, counts[usable]).astype(np.int64)))
    advance(len(numbers))
    bounds = np.cumsum([0, *(len(keys) for keys, _ in found)])
    keys, totals = (np.concatenate(part, dtype=np.int64) for part in zip(*found, strict=True))
    return Cells(np.array(numbers), keys, totals, bounds, shapes, [strata] * len(numbers))


def _distinct_rows(table: Table, names: Sequence[str]) -> tuple[dict[str, Array], Array | None]:
    if table.rows <= _SORTED_ROWS or polars_is_stalled():
        return {name: table.read(name) for name in names}, table.read_counts()
    keys = [str(position) for position in range(len(names))]

    def merge(frames: list[pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(frames).group_by(keys).agg(pl.sum("count"))

    held: list[pl.DataFrame] = []
    for arrays, counts in table.blocks(names, _SORTED_ROWS // 2):
        weights = np.ones(len(arrays[0]), np.int64) if counts is None else counts
        held.append(pl.DataFrame({**dict(zip(keys, arrays, strict=True)), "count": weights}))
        if sum(map(len, held[1:])) > max(len(held[0]), _SORTED_ROWS // 2):
            held = [merge(held)]
    distinct = merge(held)
    columns = {name: distinct[key].to_numpy() for name, key in zip(names, keys, strict=True)}
    return columns, distinct["count"].to_numpy()
