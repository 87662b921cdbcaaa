"""Counts the table of each of many hypotheses.

A table with few possible cells is laid out whole; a larger one is found by sorting the rows. Counts
add up over partitions of the rows, so a table in memory and one on disk take the same road.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress, pairwise
from typing import TypeVar

import numpy as np

from daglens._util.arrays import Array
from daglens._util.threads import in_threads, thread_count
from daglens.kernels.engine import select
from daglens.kernels.tables import counting
from daglens.stats.counting.cells import Cells
from daglens.stats.hypotheses import Advance, Hypotheses
from daglens.tables.distinct import combinations, distinct_rows
from daglens.tables.table import MISSING, Table, code_type

Result = TypeVar("Result")

_STEPS_FOR_A_TABLE, _ROWS_IN_A_STEP = 60, 500
_LARGEST_DENSE = 1 << 20
_CELLS_AT_ONCE = 1 << 21
_PARTITION_BYTES = 16 << 20
_SORTED_ROWS = 1 << 21  # a longer table is first cut down to its distinct rows
_WORK_PER_TASK = 1 << 27  # rows times tables: short enough for Ctrl-C and a progress bar


def count_cells(
    table: Table,
    hypotheses: Hypotheses,
    summarise: Callable[[Cells], Result],
    advance: Advance = lambda _: None,
) -> Iterator[Result]:
    """Count every hypothesis's table, and `summarise` them some at a time, in threads."""
    levels = np.array([len(table.columns[name].levels) for name in hypotheses.names], np.int64)
    with np.errstate(over="ignore"):
        strata = hypotheses.over_given(np.multiply, levels.astype(float))
        sizes = strata * levels[hypotheses.x] * levels[hypotheses.y]
    is_dense = sizes <= min(max(8 * table.rows, 1 << 14), _LARGEST_DENSE)
    by_set = np.argsort(hypotheses.given, kind="stable")
    dense, sparse = by_set[is_dense[by_set]], by_set[~is_dense[by_set]]

    for numbers in _runs(dense, sizes[dense].cumsum() // _CELLS_AT_ONCE):
        jobs = _count_dense(table, hypotheses, numbers, levels, strata[numbers], advance)
        yield from in_threads(lambda job: summarise(job()), jobs)

    def by_sorting(numbers: Array) -> Result:
        cells = _count_sparse(table, hypotheses, numbers, levels)
        advance(len(numbers))
        return summarise(cells)

    step = max(1, _CELLS_AT_ONCE // 2 // table.rows)
    same_set = _runs(sparse, hypotheses.given[sparse])
    parts = [some[at : at + step] for some in same_set for at in range(0, len(some), step)]
    yield from in_threads(by_sorting, parts)


def _runs(items: Array, labels: Array) -> list[Array]:
    """`items`, cut wherever their label changes."""
    return np.split(items, np.flatnonzero(np.diff(labels)) + 1) if len(items) else []


def _count_dense(
    table: Table,
    hypotheses: Hypotheses,
    numbers: Array,
    levels: Array,
    strata: Array,
    advance: Advance,
) -> list[Callable[[], Cells]]:
    """One pass over the rows. Each job that is returned picks out the filled cells of some."""
    asked = hypotheses.take(numbers)
    used = asked.used()
    names, position, levels = list(compress(asked.names, used)), used.cumsum() - 1, levels[used]
    x, y, members = position[asked.x], position[asked.y], position[asked.members]
    strata = strata.astype(np.int64)
    offsets = np.concatenate([[0], np.cumsum(strata * levels[x] * levels[y])])
    plan = np.column_stack([x, y, asked.given, strata, offsets[:-1]])
    count = partial(_dense_counts, names, levels, plan, asked.starts, members, offsets[-1])
    cells = table.summed(count, advance=advance)

    def filled_cells(some: slice) -> Cells:
        starts = offsets[some.start : some.stop + 1]
        filled = np.flatnonzero(cells[starts[0] : starts[-1]] > 0) + starts[0]
        bounds = np.searchsorted(filled, starts)
        keys = filled - np.repeat(starts[:-1], np.diff(bounds))
        shapes = np.column_stack([levels[x[some]], levels[y[some]]])
        return Cells(numbers[some], keys, cells[filled], bounds, shapes)

    parts = _split(len(plan), len(cells) / 100_000, parallel=len(cells) > 10_000)
    return [partial(filled_cells, some) for some in parts]


def _dense_counts(
    names: Sequence[str],
    levels: Array,
    plan: Array,
    starts: Array,
    members: Array,
    size: int,
    table: Table,
    advance: Advance = lambda _: None,
) -> Array:
    cells = np.zeros(size, np.int64)
    steps = len(plan) * (_STEPS_FOR_A_TABLE + table.rows / _ROWS_IN_A_STEP)
    run = select(counting.count_tables, steps, code_type(int(levels.max())).__name__)

    is_compiled = run is not counting.count_tables  # or else threads would only wait for each other

    def count(codes: Array, counts: Array, some: slice) -> int:
        run(codes, counts, levels, plan[some], starts, members, cells)
        return len(plan[some])

    for part in table.partitions(names, max(counting.CHUNK, _PARTITION_BYTES // len(names))):
        work = len(plan) * part.rows
        tasks = _split(len(plan), work / _WORK_PER_TASK, parallel=is_compiled and work > 2e7)
        count_some = partial(count, *_padded(part, int(levels.max())))
        for done in in_threads(count_some, tasks, is_compiled):
            advance(done * part.rows / table.rows)
    return cells


def _padded(part: Table, most_levels: int) -> tuple[Array, Array]:
    """The codes and the counts, as the kernel takes them."""
    padding, counts = -part.rows % counting.ROW_MULTIPLE, part.read_counts()
    codes = np.empty((len(part.columns), part.rows + padding), code_type(most_levels))
    codes[:, part.rows :] = MISSING
    for row, name in zip(codes, part.columns, strict=True):
        row[: part.rows] = part.read(name)
    return codes, np.zeros(0, np.int64) if counts is None else np.pad(counts, (0, padding))


def _split(length: int, least_parts: float, parallel: bool) -> list[slice]:
    parts = min(length, max(math.ceil(least_parts), 2 * thread_count() if parallel else 1))
    return [slice(a, b) for a, b in pairwise(length * part // parts for part in range(parts + 1))]


def _count_sparse(table: Table, hypotheses: Hypotheses, numbers: Array, levels: Array) -> Cells:
    """Tables with one conditioning set. Only the strata that occur take up room."""
    asked = [hypotheses[number] for number in numbers.tolist()]
    given = asked[0][2]
    if table.rows > _SORTED_ROWS or table.remote:
        table = distinct_rows(table, sorted({*given, *(n for each in asked for n in each[:2])}))
    stratum, span, renumbered = combinations(table, given)
    counts, found = table.read_counts(), []
    shapes = np.column_stack([levels[hypotheses.x[numbers]], levels[hypotheses.y[numbers]]])
    for (x, y, _), (x_levels, y_levels) in zip(asked, shapes.tolist(), strict=True):
        complete = table.complete_rows([x, y, *given])
        keys = ((stratum * x_levels + table.read(x)) * y_levels + table.read(y))[complete]
        if counts is None:
            narrow = span * x_levels * y_levels < 1 << 31  # half the width sorts twice as fast
            found.append(np.unique(keys.astype(np.int32) if narrow else keys, return_counts=True))
        else:
            distinct, cell = np.unique(keys, return_inverse=True)
            found.append((distinct, np.bincount(cell, counts[complete]).astype(np.int64)))
    bounds = np.cumsum([0, *(len(keys) for keys, _ in found)])
    keys, totals = (np.concatenate(part, dtype=np.int64) for part in zip(*found, strict=True))
    return Cells(numbers, keys, totals, bounds, shapes, renumbered)
