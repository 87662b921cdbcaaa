"""A column of counts, and the survey weights that are mistaken for one."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import Advice, DataError, LimitError, Remedy, quoted
from daglens.tables.options import NUMERIC, TableOptions
from daglens.tables.readers.layout import TOTAL_WORDS
from daglens.tables.store import Store
from daglens.tables.table import Table
from daglens.tables.typing.builder import ColumnBuilder, Locate

MAX_OBSERVATIONS = 10**12
_MOST_WITH_MARGINS = 100_000
_WEIGHT = re.compile(r"(?i)(?<!f)(?<!freq)(weight|wgh?t)|^wt|wt$|^pw|^pond|^gewicht")
_SAMPLING_WEIGHT = re.compile(
    r"(?i)(final|samp(le|ling)?|survey|design|svy|p|per|psp)[ _.]?(weight|wgh?t|wt)s?"
    r"|wt(int|mec|ssall)\w*"
)


def read_frequencies(column: Any, options: TableOptions, locate: Locate) -> Array:
    name = str(options.counts)
    builder = ColumnBuilder(name, name, NUMERIC, replace(options, missing=None), Store(False))
    if builder.add(column, None, locate) == 0:
        return np.zeros(0, np.int64)
    builder.finish()
    counts = np.asarray(builder.encoded[0])
    faults = {
        "has no count. Write 0 for a combination that never occurs.": np.isnan(counts),
        "has {}. A count cannot be negative.": counts < 0,
        "has {}. Counts must be whole numbers. Survey weights are not counts: taken as such, "
        "they reject almost any diagram.": counts % 1 > 0,
    }
    for fault, rows in faults.items():
        if rows.any():
            row = int(rows.argmax())
            cause = f"In column {quoted(name)}, {locate(row)} {fault.format(counts[row])}"
            as_weights = Advice(
                cause, "Name them with --weights (weights=).", Remedy("weights", name)
            )
            raise DataError(as_weights if counts[row] > 0 else cause)
    if counts.sum() > MAX_OBSERVATIONS:
        raise LimitError(f"The counts add up to more than the limit of {MAX_OBSERVATIONS:,}.")
    return counts.astype(np.int64)


def refuse_margins(table: Table) -> None:
    """Rows that sum up others, as R's addmargins writes them, would count everyone again."""
    if table.remote or table.rows > _MOST_WITH_MARGINS or (counts := table.read_counts()) is None:
        return
    totals = {}
    for owner in (table, *filter(None, [table.read_unused()])):
        for name, column in owner.columns.items():
            for code, level in enumerate(column.levels):
                if re.fullmatch(TOTAL_WORDS, level, re.IGNORECASE) and len(column.levels) > 2:
                    totals[name, level] = owner.read(name) == code
    times = sum(totals.values(), np.zeros(table.rows, int))
    for (name, level), rows in totals.items():
        if counts[rows & (times == 1)].sum() == counts[times == 0].sum() > 0:
            raise DataError(
                Advice(
                    f"The rows with {name} = {quoted(level)} sum up the others, and would count "
                    "everyone again. Delete them.",
                    "If that is a real level, add --trust-counts (trust_counts=True).",
                    Remedy("trust_counts", True),
                )
            )


def refuse_weights(table: Table, name: str) -> None:
    """A table of frequencies lists each combination once. A survey has a row for each person."""
    # Of a table on a cluster, only the mean count is known here.
    counts = np.array([table.total // table.rows]) if table.remote else table.read_counts()
    if counts is None or table.rows < 50 or np.median(counts) < 10:
        return
    may_list_people = not table.remote and table.rows >= 200 and counts.min() >= 20
    if _WEIGHT.search(name) or (may_list_people and _lists_people(table)):
        raise DataError(
            Advice(
                f"{quoted(name)} looks like survey weights, not counts. As counts, {table.rows:,} "
                f"rows would be {table.total:,} independent observations, and reject almost any "
                "diagram.",
                f"Use --weights {name} (weights=). If they are counts, add --trust-counts "
                "(trust_counts=True).",
                Remedy("weights", name),
                Remedy("trust_counts", True),
            )
        )


def _lists_people(table: Table) -> bool:
    owners = [table, *filter(None, [table.read_unused()])]
    if any(column.identifier for owner in owners for column in owner.columns.values()):
        return True
    cells = np.nan_to_num([owner.read(name) for owner in owners for name in owner.columns])
    return bool(np.unique(cells, axis=1).shape[1] < table.rows / 2)


def counts_notices(names: Iterable[str]) -> list[str]:
    return [
        Advice(
            "Each row counts once.",
            f"If {quoted(name)} holds frequencies, pass --counts {name} (counts=).",
            Remedy("counts", name),
        )
        for name in names
        if name.lower() in ("n", "count", "counts", "freq", "frequency")
    ]


def weights_notices(names: Iterable[str]) -> list[str]:
    """Only for names that cannot be a body's weight."""
    return [
        Advice(
            "The rows are not weighted, so the answer is for the sample as it was drawn.",
            f"If {quoted(name)} holds sampling weights, pass --weights {name} (weights=).",
            Remedy("weights", name),
        )
        for name in islice(filter(_SAMPLING_WEIGHT.fullmatch, names), 1)
    ]
