"""From whatever the user has to a `Table` with the wanted columns."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np
import polars as pl

from daglens._util.arrays import Array
from daglens._util.names import Names, name_set
from daglens._util.threads import in_threads
from daglens.errors import Advice, DataError, LimitError, Remedy, listed, quoted, unknown_name
from daglens.tables.correlation_matrix import matrix_in, table_with
from daglens.tables.design_columns import DesignBuilder, sample_design
from daglens.tables.frequencies import (
    counts_notices,
    read_frequencies,
    refuse_margins,
    refuse_weights,
)
from daglens.tables.matching import loose, match_columns, renamed
from daglens.tables.options import EVERY_COLUMN, DesignColumns, ReadOptions, TableOptions, Types
from daglens.tables.readers.opening import open_table
from daglens.tables.readers.raw_table import Batch, RawTable
from daglens.tables.store import Store, Stored
from daglens.tables.subsets import kept_rows
from daglens.tables.table import Column, Table
from daglens.tables.typing.builder import ColumnBuilder
from daglens.tables.typing.chunks import Chunk
from daglens.tables.typing.spellings import read_number
from daglens.tables.unused import read_unused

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
        A path, a pandas, Polars or Arrow table, a Polars lazy frame, or a dict of columns.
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
    at = _design_positions(options, names)
    values = {role: table.read(names[position]) for role, position in at.items()}
    for role in at.keys() & {"weights", "time"}:
        if (column := table.columns[names[at[role]]]).categorical:
            values[role] = _as_numbers(column, values[role], role)
    design, design_notices = sample_design(options.design, values)
    taken = {*positions.values(), *at.values()}
    others = {name: table.columns[name] for k, name in enumerate(names) if k not in taken}
    return replace(
        table,
        columns={new: replace(table.columns[old], name=new) for new, old in chosen.items()},
        batches={new: table.batches[old] for new, old in chosen.items()},
        notices=(*table.notices, *notices, *design_notices),
        design=design,
        unused=partial(_rows_of, replace(table, columns=others)),
    )


def _rows_of(table: Table, rows: Array | None) -> Table:
    return table if rows is None or not table.columns else table.take(rows)


def _as_numbers(column: Column, codes: Array, role: str) -> Array:
    numbers = [read_number(level, ".") for level in column.levels]
    if None in numbers:
        raise DataError(f"Column {quoted(column.source)} gives the {role}, so it must be numbers.")
    return np.array([*numbers, np.nan], float).take(codes)


def _design_positions(options: TableOptions, header: Sequence[str]) -> dict[str, int]:
    names, positions = renamed(header, options.rename or {}), {}
    for role, name in options.design.named.items():
        pool = header if name in header and name not in names else names
        if loose(name) not in map(loose, pool):
            raise unknown_name(
                name, list(filter(None, header)), f"column for the {role}", "The table"
            )
        (positions[role],) = match_columns([name], pool, {}, "")[0].values()
    return positions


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
        cause = "it is damaged." if is_panic else str(error).partition("\n")[0]
        raise DataError(f"Cannot read {what}: {cause}") from None


def _read(
    data: Any, raw: RawTable, variables: Sequence[str], options: TableOptions, advice: str
) -> Table:
    positions, notices = match_columns(variables, raw.header, options.rename or {}, advice)
    sources = {name: raw.header[position] for name, position in positions.items()}
    wanted = list(positions.values())
    if options.counts is not None:
        free = ["" if at in wanted else name for at, name in enumerate(raw.header)]
        if loose(options.counts) not in map(loose, free):
            raise unknown_name(
                options.counts, list(filter(None, free)), "column of counts", "The table"
            )
        wanted += match_columns([options.counts], free, {}, "")[0].values()
    counts_at, design_at = len(wanted) - 1, _design_positions(options, raw.header)
    wanted += sorted(set(design_at.values()).difference(wanted))
    store = Store(bounded=raw.streamed)
    types = _asked_types(options, sources, raw.header)
    builders = [
        ColumnBuilder(
            name,
            sources[name],
            types.get(name),
            options,
            store,
            raw.value_labels.get(sources[name]),
        )
        for name in variables
    ]
    time = options.design.time
    time_type = options.types.get(time or "") if isinstance(options.types, Mapping) else None
    design = DesignBuilder(options, time_type)
    count_batches: list[Stored] = []
    rows = total = 0
    for batch in raw.batches(wanted) if wanted else ():
        locate = partial(_where, rows, batch.lines)
        counts, lengths = None, {}
        if options.counts is not None:
            frequencies = read_frequencies(batch.columns[counts_at], options, locate)
            count_batches.append(counts := store.put(frequencies))
            lengths[options.counts] = len(frequencies)
            total += int(frequencies.sum())
        for role, position in design_at.items():
            lengths[raw.header[position]] = design.add(
                role, batch.columns[wanted.index(position)], locate
            )
        jobs = [
            partial(b.add, column, counts, locate)
            for b, column in zip(builders, batch.columns, strict=False)
        ]
        large = _gains_from_threads(batch, raw.streamed)
        lengths |= zip(sources.values(), in_threads(lambda job: job(), jobs, large), strict=True)
        rows += _common_length(lengths)
    if options.counts is None:
        total = rows
    if total == 0 and wanted:
        raise DataError(f"The table is empty: {'every count is 0' if rows else 'it has no rows'}.")
    columns = list(in_threads(ColumnBuilder.finish, builders, rows >= 200_000))
    notices += _missing_notices(builders, options, raw.header)
    unused = sorted({at for at, name in enumerate(raw.header) if name.strip()}.difference(wanted))
    if options.counts is None:
        notices += counts_notices(raw.header[at] for at in unused)
    sample, design_notices = design.finish()
    notices += design_notices
    table = Table(
        {column.name: column for column in columns},
        {builder.name: builder.encoded for builder in builders},
        None if options.counts is None else count_batches,
        rows,
        total,
        (
            *dict.fromkeys(raw.notices),
            *notices,
            *(note for builder in builders for note in builder.notices),
        ),
        sample,
        partial(_read_later, data, raw, unused, options, rows)
        if unused and raw.repeatable
        else None,
    )
    if options.counts is None and (matrix := matrix_in(raw, rows, options)) is not None:
        places = {name: at - len(raw.header) for name, at in positions.items()}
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


def _missing_notices(
    builders: Sequence[ColumnBuilder], options: TableOptions, header: Sequence[str]
) -> list[str]:
    notices, known = (
        [],
        {loose(name) for name in (EVERY_COLUMN, *header, *(b.name for b in builders))},
    )
    if incomplete := [builder for builder in builders if builder.missing.words_met]:
        words = sorted(set().union(*(builder.missing.words_met for builder in incomplete)))
        names = listed((builder.name for builder in incomplete), 6)
        notices.append(f"{listed(map(quoted, words), last='or')} is read as missing in {names}.")
    for key, codes in options.missing_codes.items():
        if loose(key) not in known:
            raise unknown_name(key, header, "column", "A missing value was given, but the table")
        own = [b for b in builders if loose(key) in (EVERY_COLUMN, loose(b.name), loose(b.source))]
        for code in codes if own else ():
            names = listed((b.name for b in own if code in b.missing.codes_met), 6)
            where = "any column that is used" if key == EVERY_COLUMN else key
            said = f"is read as missing in {names}" if names else f"does not occur in {where}"
            notices.append(f"{quoted(code)} {said}.")
    return notices


def _gains_from_threads(batch: Batch, streamed: bool) -> bool:
    if isinstance(batch.columns[0], Chunk):  # encoded already
        return False
    return streamed or getattr(batch.columns[0], "shape", (0,))[:1] >= (30_000,)


def _where(rows_before: int, lines: Sequence[int] | None, position: int) -> str:
    row = f"row {rows_before + position + 1}"
    return row if lines is None else f"{row} (line {lines[position]} of the file)"


def _asked_types(
    options: TableOptions, sources: Mapping[str, str], header: Sequence[str]
) -> dict[str, str]:
    """Types may be given by the variable's name or by its column's."""
    if isinstance(options.types, str):
        return dict.fromkeys(sources, options.types)
    variable_of = {loose(name): name for name in sources}
    variable_of |= {column: name for name, column in sources.items()} | {n: n for n in sources}
    asked = {}
    for key, kind in (options.types or {}).items():
        if key in variable_of or (key not in header and loose(str(key)) in variable_of):
            asked[variable_of.get(key) or variable_of[loose(str(key))]] = kind
        elif key not in header:
            raise unknown_name(key, header, "column", "A type was given, but the table")
    return asked


def _common_length(lengths: Mapping[str, int]) -> int:
    shortest, longest = min(lengths, key=lengths.__getitem__), max(lengths, key=lengths.__getitem__)
    if lengths[shortest] != lengths[longest]:
        raise DataError(
            f"The columns differ in length: {quoted(shortest)} has {lengths[shortest]:,} values "
            f"and {quoted(longest)} has {lengths[longest]:,}."
        )
    return lengths[shortest]
