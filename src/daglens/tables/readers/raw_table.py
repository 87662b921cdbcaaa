"""What every reader of tables provides."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

BATCH_CELLS = 8_000_000
TOTALS_NOTICE = "The last row, {}, sums up the others and is left out."


@dataclass(frozen=True)
class Batch:
    columns: Sequence[Any]  # each a column, or a `partial` that reads it
    lines: Sequence[int] | None = None  # where each row stands in a file that people can open


@dataclass(frozen=True)
class RawTable:
    header: Sequence[str]
    batches: Callable[[Sequence[int]], Iterable[Batch]]  # reads the columns at these positions
    streamed: bool = False
    decimal: str | None = None
    notices: list[str] = field(default_factory=list)
    repeatable: bool = True  # whether reading it again is sure to give the rows in the same order


def batch_rows(columns: int) -> int:
    return min(max(BATCH_CELLS // columns, 20_000), 1_000_000)


def totals_label(row: Iterable[object]) -> str | None:
    """The word that opens a file's last row, if it marks a row of totals."""
    first = next((str(cell).strip() for cell in row if cell not in (None, "")), "")
    return first if re.fullmatch(r"(?i)(grand )?(totals?|sum|mean|average):?", first) else None
