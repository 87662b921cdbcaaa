"""From the parts of a user's table to a `Table`, in two passes: to type, and then to encode."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import accumulate
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens._util.sums import added
from daglens.errors import DataError, quoted
from daglens.tables.cluster.designs import ROLE, with_design
from daglens.tables.cluster.seen import Seen
from daglens.tables.design_columns import DesignBuilder, as_numbers
from daglens.tables.frequencies import read_frequencies
from daglens.tables.options import NUMERIC, TableOptions
from daglens.tables.readers.opening import open_table
from daglens.tables.readers.raw_table import Batch, RawTable
from daglens.tables.subsets import renamed_columns
from daglens.tables.table import Column, Table, stacked
from daglens.tables.typing.builder import ColumnBuilder
from daglens.tables.typing.identifiers import IdentifierBuilder
from daglens.tables.unused import length_of, read_unused, rows_in
from daglens.tables.wanted import Wanted


@dataclass(frozen=True)
class _Reader:
    """What a worker needs to read its parts. Columns go by their names in the user's table."""

    builders: Mapping[str, tuple[str, ColumnBuilder]]  # by variable or role, with their columns
    identifiers: Mapping[str, str]  # the columns of clusters and strata, by role
    counts: str | None
    options: TableOptions

    def seen_in(self, source: Any) -> tuple[list[int], int, list[str], dict[str, Seen]]:
        """Its rows, its observations, any notices, and what it has of each column."""
        raw, found = self._opened(source), []
        for cells, counts in self._batches(raw, source):
            chunks = {key: b.chunk_of(cells[name]) for key, (name, b) in self.builders.items()}
            rows = len(next(iter(chunks.values())).data)
            seen = {
                key: Seen.of(c, counts, self.builders[key][1].missing) for key, c in chunks.items()
            }
            found.append((rows, rows if counts is None else int(counts.sum()), seen))
        rows, total, seen = reduce(added, found, (0, 0, dict[str, Seen]()))
        return [rows], total, raw.notices, seen

    def encoded(self, columns: Mapping[str, Column], placed: tuple[Any, int]) -> Table:
        source, first = placed
        batches: dict[str, list[Array]] = {key: [] for key in columns}
        count_batches, end = [], first
        for cells, counts in self._batches(self._opened(source), source):
            for key, (name, builder) in self.builders.items():
                chunk = builder.chunk_of(cells[name])
                batches[key].append(builder.encode(chunk, partial(_row, end)))
            for key, name in self.identifiers.items():
                batches[key].append(_hashed(cells[name]))
            count_batches += [] if counts is None else [counts]
            end += len(chunk.data)
        arrays = {
            key: np.concatenate(
                own or [np.empty(0, np.int8 if columns[key].categorical else float)]
            )
            for key, own in batches.items()
        }
        counts = np.concatenate([np.empty(0, np.int64), *count_batches]) if self.counts else None
        part = Table(columns, {}, None, 0, 0).holding(arrays, counts)
        return replace(part, origins=np.arange(first, end))

    def length_of(self, name: str, source: Any) -> list[int]:
        raw = self._opened(source)
        batches = raw.batches(_positions(raw, [name], source))
        return [sum(length_of(batch.columns[0]) for batch in batches)]

    def cells_at(self, names: Sequence[str], placed: tuple[Any, Array]) -> list[Batch]:
        source, rows = placed
        raw = self._opened(source)
        return list(rows_in(raw, rows, _positions(raw, names, source))) if len(rows) else []

    @property
    def names(self) -> list[str]:
        own = (name for name, _ in self.builders.values())
        return list(dict.fromkeys([*own, *self.identifiers.values(), *filter(None, [self.counts])]))

    def _opened(self, source: Any) -> RawTable:
        return open_table(source, self.names, self.options)

    def _batches(self, raw: RawTable, source: Any) -> Iterator[tuple[dict[str, Any], Array | None]]:
        for batch in raw.batches(_positions(raw, self.names, source)):
            cells, counts = dict(zip(self.names, batch.columns, strict=True)), None
            if self.counts:
                counts = read_frequencies(cells[self.counts], self.options, lambda _: "one row")
            yield cells, counts


def _positions(raw: RawTable, names: Sequence[str], source: Any) -> list[int]:
    if absent := [name for name in names if name not in raw.header]:
        part = quoted(source) if isinstance(source, str) else "A part of the table"
        raise DataError(f"{part} has no column {quoted(absent[0])}.")
    return [raw.header.index(name) for name in names]


def _row(first: int, position: int) -> str:
    return f"row {first + position + 1}"


def _hashed(column: Any) -> Array:
    """A number for each label, which every worker gives it alike."""
    builder = IdentifierBuilder()
    builder.add(column)
    codes, labels = builder.finish()
    return np.array([*(zlib.crc32(label.encode()) for label in labels), np.nan]).take(codes)


def read_parts(raw: RawTable, wanted: Wanted, options: TableOptions) -> Table:
    """Its notices are those of the files and the design."""
    assert raw.parts is not None
    builders = {builder.name: (builder.source, builder) for builder in wanted.builders}
    identifiers = {}
    for role, builder in DesignBuilder(options).builders.items():
        if isinstance(builder, ColumnBuilder):
            builders[ROLE + role] = raw.header[wanted.design[role]], builder
        else:
            identifiers[ROLE + role] = raw.header[wanted.design[role]]
    counts = None if wanted.counts is None else raw.header[wanted.counts]
    reader, parts = _Reader(builders, identifiers, counts, options), raw.parts(wanted.positions)
    lengths, total, notices, seen = parts.summed(reader.seen_in, added)
    wanted.require_rows(sum(lengths), total)
    columns = {key: Column(key, key, NUMERIC, (), 1, False, False) for key in identifiers}
    for key, (_, builder) in builders.items():
        seen[key].tell(builder)
        columns[key] = replace(builder.finish(), name=key)
    firsts = list(accumulate(lengths, initial=0))
    remote = parts.beside(firsts[:-1]).mapped(partial(reader.encoded, columns))

    def fetch(rows: Array, positions: Sequence[int]) -> list[Batch]:
        assert raw.parts is not None
        # For other columns, Dask may cut the same rows into other parts.
        others, names = raw.parts(positions), [raw.header[at] for at in positions]
        starts = np.cumsum([0, *others.summed(partial(reader.length_of, names[0]), added)])
        by_part = np.split(rows, np.searchsorted(rows, starts[1:-1]))
        own = [each - start for each, start in zip(by_part, starts, strict=False)]
        found: list[Batch] = others.beside(own).summed(partial(reader.cells_at, names), added)
        return found

    unused = partial(read_unused, raw, wanted.unused, options, firsts[-1], fetch=fetch)
    table = Table(
        columns,
        {},
        None if counts is None else [],
        firsts[-1],
        total,
        tuple(dict.fromkeys(notices)),
        unused=unused if wanted.unused else None,
        remote=remote,
    )
    return with_design(table, options.design)


def chosen_from(
    table: Table,
    variables: Mapping[str, str],
    roles: Mapping[str, str],
    others: Mapping[str, str],
    options: TableOptions,
) -> Table:
    """Of a `Table` that is on a cluster already. Each mapping gives the names that it has."""
    sources = {**variables, **{ROLE + role: name for role, name in roles.items()}}
    chosen = table.changed(partial(renamed_columns, sources)).changed(_with_numeric_roles)
    unused = partial(_gathered, table, others) if others else None
    return with_design(replace(chosen, unused=unused), options.design)


def _with_numeric_roles(table: Table) -> Table:
    batches = dict(table.batches)
    for role in ("weights", "time"):
        if (key := ROLE + role) in batches and (column := table.columns[key]).categorical:
            batches[key] = [as_numbers(column, table.read(key), role)]
    return replace(table, batches=batches)


def _gathered(table: Table, names: Mapping[str, str], rows: Array | None) -> Table:
    assert rows is not None
    distinct, places = np.unique(rows, return_inverse=True)

    def own(part: Table) -> list[Table]:
        return [renamed_columns(names, part).only(np.isin(np.asarray(part.origins), distinct))]

    return stacked(table.summed(own)).take(places)
