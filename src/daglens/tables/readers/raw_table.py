"""What every reader of tables provides."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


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
    value_labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)  # by column
    sheet: str | None = None  # the one of `sheets` that is read
    sheets: tuple[str, ...] = ()
    # For a table on a cluster, in place of `batches`: its `Parts`, with at least these columns.
    parts: Callable[[Sequence[int]], Any] | None = None
