"""Tables that are already in Python: pandas, Polars, Arrow and dicts of columns."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import polars as pl

from daglens.errors import DataError
from daglens.tables.readers.raw_table import Batch, RawTable

SLICE_ROWS, _BATCH_CELLS = 1 << 20, 8_000_000
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def batch_rows(columns: int) -> int:
    return min(max(_BATCH_CELLS // columns, 20_000), 1_000_000)


def _header(names: Iterable[object]) -> list[str]:
    """The row numbers that pandas saves have no name, as in a CSV file."""
    return ["" if _PANDAS_INDEX.fullmatch(name) else name for name in map(str, names)]


def read_frame(data: Any) -> RawTable:
    pandas = sys.modules.get("pandas")
    if isinstance(data, Mapping) or (pandas and isinstance(data, pandas.DataFrame)):
        named = list(data.items())
        if not isinstance(data, Mapping):
            levels = [name for name in data.index.names if name is not None and name not in data]
            named += [(name, data.index.get_level_values(name)) for name in levels]
        elif pandas:
            indexes = [column.index for _, column in named if isinstance(column, pandas.Series)]
            if not all(index.equals(indexes[0]) for index in indexes):
                raise DataError(
                    "These Series have different indexes. Align them in a DataFrame first."
                )
    elif hasattr(data, "__arrow_c_stream__") and not isinstance(data, pl.Series):
        named = [(series.name, series) for series in pl.DataFrame(data)]
    else:
        raise DataError(
            "data must be a path, a pandas, Polars, Arrow or Dask table, or a dict of columns, "
            f"not a {type(data).__name__}."
        )
    return RawTable(
        _header(name for name, _ in named),
        lambda positions: [Batch([named[at][1] for at in positions])],
    )


def _is_plain_scan(plan: str) -> bool:
    """Whether a query only reads a file or a frame, and so keeps the order of its rows."""
    return bool(re.match(r"(\w+ SCAN|DF) \[", plan))


def read_lazy_frame(frame: pl.LazyFrame) -> RawTable:
    header = _header(frame.collect_schema().names())
    plan = frame.explain()

    def in_one_pass(positions: Sequence[int]) -> Iterator[Batch]:
        needed = frame.select(pl.nth(list(positions)))
        for part in needed.collect_batches(chunk_size=batch_rows(len(positions))):
            yield Batch(part.get_columns())

    def by_column(positions: Sequence[int]) -> Iterator[Batch]:
        def read(position: int, start: int) -> pl.Series:
            return frame.select(pl.nth(position)).slice(start, SLICE_ROWS).collect().to_series()

        for start in range(0, frame.select(pl.len()).collect().item(), SLICE_ROWS):
            yield Batch([partial(read, position, start) for position in positions])

    # In one pass Polars decodes whole row groups ahead, which can take gigabytes. A bare Parquet
    # scan can be cut anywhere at no cost; any other query must run just once.
    is_bare_scan = plan.startswith("Parquet SCAN") and "SELECTION" not in plan
    return RawTable(
        header,
        by_column if is_bare_scan else in_one_pass,
        streamed=True,
        repeatable=is_bare_scan or _is_plain_scan(plan),
    )
