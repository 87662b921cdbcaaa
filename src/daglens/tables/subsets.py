"""Keeps only the rows that a study selected."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from daglens.errors import Advice, DataError, Remedy, counted, listed, quoted
from daglens.tables.options import as_texts
from daglens.tables.table import Table
from daglens.tables.typing.labels import label_of
from daglens.tables.typing.spellings import read_number


def kept_rows(
    table: Table,
    variables: Sequence[str],
    keep: Mapping[str, object],
    selected: Sequence[str],
    labels: Mapping[str, Mapping[Any, str]],
) -> Table:
    """`table` also has the columns in `keep` and `selected`. The result has only `variables`."""
    for name in selected:
        if name not in keep and not (column := table.columns[name]).constant:
            example = (*column.levels, "VALUE")[0]
            values = f"the values {listed(column.levels, 6)}" if column.levels else "several values"
            raise DataError(
                Advice(
                    f"{quoted(name)} is marked selected, but its column has {values}.",
                    f"Say which rows are the selected ones, as in --keep {name}={example} (keep=).",
                    *(
                        Remedy("keep", level, column.source)
                        for level in column.levels[:6] or [None]
                    ),
                )
            )
    if keep:
        wanted = {name: _stored(table, name, values, labels) for name, values in keep.items()}
        kept = table.changed(partial(_having, wanted)).described()
        which = listed(f"{name} = {listed(as_texts(v), last='or')}" for name, v in keep.items())
        notice = f"Only the {counted(kept.rows, 'row')} with {which} are used, of {table.rows:,}."
        table = replace(kept, notices=(*table.notices, notice))
    return table.changed(partial(renamed_columns, {name: name for name in variables}))


def renamed_columns(sources: Mapping[str, str], table: Table) -> Table:
    """Only these columns, each from the one that had the name beside it."""
    columns = {new: replace(table.columns[old], name=new) for new, old in sources.items()}
    batches = {} if table.remote else {new: table.batches[old] for new, old in sources.items()}
    return replace(table, columns=columns, batches=batches)


def _having(wanted: Mapping[str, Sequence[float]], table: Table) -> Table:
    if table.remote:  # whose parts keep the numbers of their rows
        return table
    rows = np.logical_and.reduce([np.isin(table.read(name), own) for name, own in wanted.items()])
    return replace(table.only(rows), unused=table.unused_of(np.flatnonzero(rows)))


def _stored(
    table: Table, name: str, values: object, labels: Mapping[str, Mapping[Any, str]]
) -> list[float]:
    """The codes or the numbers that the column has for these values."""
    own, levels = labels.get(table.columns[name].source, {}), table.columns[name].levels
    stored: list[float] = []
    for text in as_texts(values):
        number = read_number(text, ".")
        spellings = {text.casefold(), label_of(own.get(number, number)).casefold()}
        codes = [code for code, level in enumerate(levels) if level.casefold() in spellings]
        found: Sequence[float] = codes if levels or number is None else [number]
        if not table.summed(partial(_count_of, name, found)):
            has = f" It has {listed(map(quoted, levels), 8)}." if levels else ""
            raise DataError(f"No row has {name} = {quoted(text)}.{has}")
        stored += found
    return stored


def _count_of(name: str, values: Sequence[float], table: Table) -> int:
    return int(np.isin(table.read(name), values).sum())
