"""The columns of a user's table that no variable uses. They may explain a would-be violation."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from daglens._util.arrays import Array
from daglens.errors import DataError
from daglens.tables.options import CATEGORICAL, TableOptions
from daglens.tables.readers.raw_table import Batch, RawTable
from daglens.tables.store import Store
from daglens.tables.table import MISSING, Column, Table
from daglens.tables.typing.builder import ColumnBuilder
from daglens.tables.typing.chunks import Chunk
from daglens.tables.typing.identifiers import IdentifierBuilder


def read_unused(
    raw: RawTable,
    positions: Sequence[int],
    options: TableOptions,
    count: int,
    rows: Array | None,
    fetch: Callable[[Array, Sequence[int]], Iterable[Batch]] | None = None,
) -> Table:
    """All `count` rows, or those with some numbers. `fetch` gets those from a cluster."""
    if rows is None:
        return _read(raw, positions, options, count)
    distinct, places = np.unique(rows, return_inverse=True)
    only = replace(raw, batches=partial(fetch or partial(rows_in, raw), distinct), streamed=False)
    table = _read(only, positions, options, len(distinct))
    return table.take(places) if table.columns else table


def _read(raw: RawTable, positions: Sequence[int], options: TableOptions, rows: int) -> Table:
    """Nothing here is an error: what has no clear type is read as identifiers, or left out."""
    options, store = replace(options, most_coded_levels=10), Store(raw.streamed)
    builders = {
        at: ColumnBuilder(raw.header[at], raw.header[at], None, options, store) for at in positions
    }
    for batch in raw.batches(positions):
        for at, column in zip(positions, batch.columns, strict=True):
            try:
                if at in builders:
                    builders[at].add(column, None, str)
            except DataError:
                del builders[at]
    columns, batches = {}, {}
    for at, builder in list(builders.items()):
        try:
            column = builder.finish()
        except (DataError, ZeroDivisionError):
            column = None
        if column is None or (column.categorical and not column.levels):
            del builders[at]
        elif sum(map(len, builder.encoded)) == rows:
            columns[column.name], batches[column.name] = column, builder.encoded
    identifiers = {at: IdentifierBuilder() for at in positions if at not in builders}
    for batch in raw.batches(list(identifiers)) if identifiers else ():
        for at, column in zip(list(identifiers), batch.columns, strict=True):
            with suppress(TypeError):
                identifiers[at].add(column)
    for at, labelled in identifiers.items():
        with suppress(ValueError):  # no batch could be read
            codes, labels = labelled.finish()
            if len(codes) == rows:
                name, missing = raw.header[at], float(np.mean(codes == MISSING))
                columns[name] = Column(
                    name, name, CATEGORICAL, tuple(labels), missing, False, False
                )
                batches[name] = [codes]
    return Table(columns, batches, None, rows, rows)


def rows_in(raw: RawTable, rows: Array, positions: Sequence[int]) -> Iterator[Batch]:
    """Only the rows with these rising numbers, so that a long table's labels are never all held."""
    first = 0
    for batch in raw.batches(positions):
        cells = []
        for column in batch.columns:
            column = column() if isinstance(column, partial) else column
            length = length_of(column)
            own = rows[np.searchsorted(rows, first) : np.searchsorted(rows, first + length)] - first
            cells.append(_cells_at(column, own))
        first += length
        if len(own):
            yield Batch(cells)


def length_of(column: Any) -> int:
    column = column() if isinstance(column, partial) else column
    return len(column.data if isinstance(column, Chunk) else column)


def _cells_at(column: Any, rows: Array) -> Any:
    if isinstance(column, Chunk):
        return replace(column, data=column.data[rows])
    if isinstance(column, pl.Series):
        return column.gather(rows)
    return column.take(rows) if hasattr(column, "take") else np.fromiter(column, object)[rows]
