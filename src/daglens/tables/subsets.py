"""Keeps only the rows that a study selected."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from daglens._util.arrays import Array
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
        rows = np.logical_and.reduce([_having(table, *item, labels) for item in keep.items()])
        which = listed(f"{name} = {listed(as_texts(v), last='or')}" for name, v in keep.items())
        notice = (
            f"Only the {counted(int(rows.sum()), 'row')} with {which} are used, of {table.rows:,}."
        )
        unused = table.unused_of(np.flatnonzero(rows))
        table = replace(table.take(rows), notices=(*table.notices, notice), unused=unused)
    return replace(table, columns={name: table.columns[name] for name in variables})


def _having(
    table: Table, name: str, values: object, labels: Mapping[str, Mapping[Any, str]]
) -> Array:
    own = labels.get(table.columns[name].source, {})
    levels, data, rows = table.columns[name].levels, table.read(name), np.zeros(table.rows, bool)
    for text in as_texts(values):
        number = read_number(text, ".")
        spellings = {text.casefold(), label_of(own.get(number, number)).casefold()}
        codes = [code for code, level in enumerate(levels) if level.casefold() in spellings]
        if not (found := np.isin(data, codes) if levels else data == number).any():
            has = f" It has {listed(map(quoted, levels), 8)}." if levels else ""
            raise DataError(f"No row has {name} = {quoted(text)}.{has}")
        rows |= found
    return rows
