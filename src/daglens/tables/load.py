"""From whatever the user has to a `Table` with the wanted columns."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any, Unpack

import polars as pl

from daglens._util.arrays import Array
from daglens._util.names import Names, name_set
from daglens._util.threads import in_threads
from daglens.errors import Advice, DataError, LimitError, Remedy, quoted
from daglens.tables.correlation_matrix import matrix_in, table_with
from daglens.tables.design_columns import DesignBuilder, as_numbers, sample_design
from daglens.tables.frequencies import (
    counts_notices,
    read_frequencies,
    refuse_margins,
    refuse_weights,
    weights_notices,
)
from daglens.tables.matching import loose, match_columns, renamed
from daglens.tables.options import DesignColumns, ReadOptions, TableOptions, Types
from daglens.tables.readers.opening import open_table
from daglens.tables.readers.raw_table import Batch, RawTable
from daglens.tables.store import Stored
from daglens.tables.subsets import kept_rows, renamed_columns
from daglens.tables.table import Table
from daglens.tables.typing.builder import ColumnBuilder
from daglens.tables.typing.chunks import Chunk
from daglens.tables.unused import read_unused
from daglens.tables.wanted import Wanted, design_positions, missing_notices

MAX_COLUMNS = 5_000
LATENT_ADVICE = "If it was not measured, mark it latent in the graph: {} [latent]"


def read_table(
    data: Any,
    columns: Names | None = None,
    counts: str | None = None,
    types: Types = None,
    **reading: Unpack[ReadOptions],
) -> Table:
    """Read and type a table once, to pass wherever `data` is taken.

    Parameters
    ----------
    data
        A path, a pandas, Polars, Arrow or Dask table, a Polars lazy frame, or a dict of columns.
    columns
        The columns to read; by default all that have a name.
    counts
        A column of whole-number frequencies.
    types
        A type for each named column, or one for all, such as ``{"clinic": "categorical"}``.
    **reading
        `rename`, `missing`, `keep` and the other options for reading in docs/tables.md.

    Returns
    -------
    Table
        Its columns keep these types, whichever test they are later used for.

    Raises
    ------
    DataError
        If the table cannot be read as it stands.
    UnknownNameError
        If it has no column of a given name.
    LimitError
        If all of more than 5,000 columns are asked for.

    Examples
    --------
    >>> table = read_table({"sex": ["f", "m", "f"], "age": [31.5, 47.0, None]})
    >>> table.columns["sex"].levels, table.complete_rows(["age"]).tolist()
    (('f', 'm'), [True, True, False])

    References
    ----------
    docs/tables.md, for how columns are matched and typed.
    """
    chosen = None if columns is None else sorted(name_set(columns))
    options = TableOptions(counts, types, **reading)
    return replace(load_table(data, chosen, options, most_columns=MAX_COLUMNS), unused=None)


def load_table(
    data: Any,
    variables: Sequence[str] | None,
    options: TableOptions,
    advice: str = "",
    most_columns: int = 0,
) -> Table:
    """Without `variables`, every column that has a name, up to `most_columns` of them.

    `advice` is added to the error for a variable without a column, with its name for "{}".
    """
    if isinstance(data, Table):
        _require_no_reading(options)
        read = partial(_from_table, data, options=options, advice=advice)
        names = list(data.columns)
        if not (variables or options.keep or options.design != DesignColumns()):
            return data
        return _subset(
            read, variables or _all_variables(names, options, len(names)), names, options, {}
        )
    if options.counts in (variables or ()):
        raise DataError(f"{quoted(options.counts)} cannot be both a variable and the counts.")
    with _library_errors(data):
        hints = [*(variables or ()), *filter(None, [options.counts]), *(options.rename or ())]
        hints += options.design.named.values()
        raw = open_table(data, hints, options)
        if not raw.header:
            raise DataError("The table is empty: it has no columns.")
        if variables is None:
            variables = sorted(_all_variables(raw.header, options, most_columns))
        options = replace(options, decimal=options.decimal or raw.decimal)
        read = partial(_read, data, raw, options=options, advice=advice)
        return _subset(
            read, variables, renamed(raw.header, options.rename or {}), options, raw.value_labels
        )


def _subset(
    read: Callable[[Sequence[str]], Table],
    variables: Sequence[str],
    header: Sequence[str],
    options: TableOptions,
    labels: Mapping[str, Mapping[Any, str]],
) -> Table:
    others = {loose(name) for name in header if name not in variables} if options.selected else ()
    selected = [name for name in options.selected if loose(name) in others]
    if not (selected or options.keep):
        return read(variables)
    table = read(list(dict.fromkeys([*variables, *(options.keep or ()), *selected])))
    return kept_rows(table, variables, options.keep or {}, selected, labels)


def _require_no_reading(options: TableOptions) -> None:
    reading = {"counts", "types", *ReadOptions.__annotations__} - {"keep"}
    if any(getattr(options, name) for name in reading):
        raise DataError(
            "A Table has been read already. Give counts, types and the other options for reading "
            "to read_table."
        )


def _from_table(
    table: Table, variables: Sequence[str], options: TableOptions, advice: str
) -> Table:
    names = list(table.columns)
    positions, notices = match_columns(variables, names, {}, advice)
    chosen = {variable: names[at] for variable, at in positions.items()}
    at = design_positions(options, names)
    taken = {*positions.values(), *at.values()}
    others = {name: name for k, name in enumerate(names) if k not in taken}
    table = replace(table, notices=(*table.notices, *notices))
    if table.remote:
        from daglens.tables.cluster.loading import chosen_from

        return chosen_from(
            table, chosen, {role: names[k] for role, k in at.items()}, others, options
        )
    values = {role: table.read(names[position]) for role, position in at.items()}
    for role in at.keys() & {"weights", "time"}:
        if (column := table.columns[names[at[role]]]).categorical:
            values[role] = as_numbers(column, values[role], role)
    design, design_notices = sample_design(options.design, values)
    return replace(
        renamed_columns(chosen, table),
        notices=(*table.notices, *design_notices),
        design=design,
        unused=partial(_rows_of, renamed_columns(others, table)),
    )


def _rows_of(table: Table, rows: Array | None) -> Table:
    return table if rows is None or not table.columns else table.take(rows)


def variables_with_columns(data: Any, variables: Sequence[str], options: TableOptions) -> list[str]:
    if isinstance(data, Table):
        header: Sequence[str] = list(data.columns)
    else:
        header = renamed(opened(data, variables, options).header, options.rename or {})
    names = set(map(loose, header))
    return [variable for variable in variables if loose(variable) in names]


def opened(data: Any, wanted: Sequence[str], options: TableOptions) -> RawTable:
    """For its header, as a reader of the `wanted` variables finds it."""
    with _library_errors(data):
        return open_table(data, wanted, options)


def _all_variables(header: Sequence[str], options: TableOptions, most: int) -> list[str]:
    if len(header) > most + 1:
        raise LimitError(f"The table has more than the limit of {most:,} columns.")
    names = renamed(header, options.rename or {})
    if options.counts is not None and options.counts not in names:
        names = [name for name in names if loose(name) != loose(options.counts)]
    design = {loose(name) for role, name in options.design.named.items() if role != "time"}
    names = [name for name in names if not (design and loose(name) in design)]
    return list(dict.fromkeys(name for name in names if name.strip() and name != options.counts))


@contextmanager
def _library_errors(data: Any) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        what = quoted(data) if isinstance(data, str | os.PathLike) else "the table"
        is_panic = isinstance(error, pl.exceptions.PanicException)
        cause = "it is damaged." if is_panic else re.split("\n|, hint: ", str(error))[0]
        raise DataError(f"Cannot read {what}: {cause}") from None


def _read(
    data: Any, raw: RawTable, variables: Sequence[str], options: TableOptions, advice: str
) -> Table:
    wanted = Wanted.of(raw, variables, options, advice)
    if raw.parts:
        from daglens.tables.cluster.loading import read_parts

        table = read_parts(raw, wanted, options)
    else:
        table = _read_batches(data, raw, wanted, options)
    notices = [*wanted.notices, *missing_notices(wanted.builders, options, raw.header)]
    if options.counts is None:
        notices += counts_notices(raw.header[at] for at in wanted.unused)
    if options.takes_weights and options.design.weights is None:
        notices += weights_notices(raw.header[at] for at in wanted.unused)
    of_columns = (note for builder in wanted.builders for note in builder.notices)
    every = dict.fromkeys([*raw.notices, *notices, *table.notices, *of_columns])
    table, rows = replace(table, notices=tuple(every)), table.rows
    may_be_matrix = options.counts is None and not table.remote
    if may_be_matrix and (matrix := matrix_in(raw, rows, options)) is not None:
        places = {name: at - len(raw.header) for name, at in wanted.variables.items()}
        return table_with(
            matrix, {n: at for n, at in places.items() if at >= -rows}, table, options.n
        )
    if options.n is not None:
        raise DataError(
            Advice(
                "A number of observations is for a correlation matrix, and this table is none. "
                "That has a row for each column, in the same order, and only numbers: no stars, "
                "means or standard deviations.",
                "For a table of rows, leave out --n (n=).",
                Remedy("n", ""),
            )
        )
    if options.counts is not None and not options.trust_counts:
        refuse_margins(table)
        refuse_weights(table, options.counts)
    return table


def _read_batches(data: Any, raw: RawTable, wanted: Wanted, options: TableOptions) -> Table:
    """Its notices are those of the design."""
    builders, positions, design = wanted.builders, wanted.positions, DesignBuilder(options)
    count_batches: list[Stored] = []
    rows = total = 0
    for batch in raw.batches(positions) if positions else ():
        locate, cells = (
            partial(_where, rows, batch.lines),
            dict(zip(positions, batch.columns, strict=True)),
        )
        counts, lengths = None, {}
        if wanted.counts is not None:
            frequencies = read_frequencies(cells[wanted.counts], options, locate)
            count_batches.append(counts := wanted.store.put(frequencies))
            lengths[raw.header[wanted.counts]] = len(frequencies)
            total += int(frequencies.sum())
        for role, position in wanted.design.items():
            lengths[raw.header[position]] = design.add(role, cells[position], locate)
        jobs = [partial(b.add, cells[wanted.variables[b.name]], counts, locate) for b in builders]
        found = in_threads(call, jobs, _gains_from_threads(batch, raw.streamed))
        lengths |= zip((builder.source for builder in builders), found, strict=True)
        rows += _common_length(lengths)
    total = rows if wanted.counts is None else total
    wanted.require_rows(rows, total)
    columns = list(in_threads(ColumnBuilder.finish, builders, rows >= 200_000))
    sample, notices = design.finish()
    unused = partial(_read_later, data, raw, wanted.unused, options, rows)
    return Table(
        {column.name: column for column in columns},
        {builder.name: builder.encoded for builder in builders},
        None if wanted.counts is None else count_batches,
        rows,
        total,
        tuple(notices),
        sample,
        unused if wanted.unused and raw.repeatable else None,
    )


def _read_later(
    data: Any,
    raw: RawTable,
    positions: Sequence[int],
    options: TableOptions,
    count: int,
    rows: Array | None,
) -> Table:
    with _library_errors(data):
        return read_unused(raw, positions, options, count, rows)


def _gains_from_threads(batch: Batch, streamed: bool) -> bool:
    if isinstance(batch.columns[0], Chunk):  # encoded already
        return False
    return streamed or getattr(batch.columns[0], "shape", (0,))[:1] >= (30_000,)


def _where(rows_before: int, lines: Sequence[int] | None, position: int) -> str:
    row = f"row {rows_before + position + 1}"
    return row if lines is None else f"{row} (line {lines[position]} of the file)"


def _common_length(lengths: Mapping[str, int]) -> int:
    shortest, longest = min(lengths, key=lengths.__getitem__), max(lengths, key=lengths.__getitem__)
    if lengths[shortest] != lengths[longest]:
        raise DataError(
            f"The columns differ in length: {quoted(shortest)} has {lengths[shortest]:,} values "
            f"and {quoted(longest)} has {lengths[longest]:,}."
        )
    return lengths[shortest]
