"""Chooses the reader for a user's table."""

import glob
import os
import re
from collections.abc import Sequence
from enum import Enum
from pathlib import Path
from typing import Any

import polars as pl

from daglens._util.files import PathLike, ending_of, open_binary
from daglens._util.forks import require_polars_threads
from daglens.errors import DataError, quoted
from daglens.tables.options import TableOptions
from daglens.tables.readers.frames import read_frame, read_lazy_frame
from daglens.tables.readers.raw_table import RawTable
from daglens.tables.typing.labels import natural_order

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_LABELLED = (".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt")
_MOST_PARTITION_KEYS = 6  # as in year=2020/month=1/part-0.parquet
_UNREAD = (".rds", ".rda", ".rdata", ".feather", ".pkl", ".json", ".zip")


class _Kind(Enum):
    FRAME = "a frame"
    LAZY_FRAME = "a lazy frame"
    TEXT = "a text file"
    PARQUET = "Parquet"
    WORKBOOK = "a workbook"
    LABELLED = "a Stata, SPSS or SAS file"


def open_table(data: Any, wanted: Sequence[str], options: TableOptions) -> RawTable:
    """`wanted` helps to find the header among title rows. Readers load when needed."""
    if type(data).__module__.startswith(("dask.dataframe", "dask_expr", "daglens.tables.cluster")):
        from daglens.tables.cluster import parts

        if isinstance(data, parts.SharedFiles):
            return parts.read_shared_files(data, wanted, options)
        return parts.read_dask_frame(data)
    kind = _kind_of(data)
    if kind is _Kind.FRAME:
        return read_frame(data)
    if kind is _Kind.TEXT:
        from daglens.tables.readers.delimited import read_delimited

        return read_delimited(data, wanted, options)
    require_polars_threads(f"Reading {kind.value}")
    if kind is _Kind.WORKBOOK:
        from daglens.tables.readers.spreadsheets import read_workbook

        return read_workbook(data, wanted, options.sheet)
    if kind is _Kind.LABELLED:
        from daglens.tables.readers.labelled import read_labelled

        return read_labelled(data, ending_of(data), options.encoding)
    return read_lazy_frame(scan_parquet(data) if kind is _Kind.PARQUET else data)


def is_parquet(path: str) -> bool:
    is_other_pattern = re.search(r"[*?]", path) and not path.endswith(".parquet")
    return not is_other_pattern and _kind_of(path) is _Kind.PARQUET


def scan_parquet(data: PathLike) -> pl.LazyFrame:
    files, is_folder = _parquet_files(data), Path(data).expanduser().is_dir()
    return pl.scan_parquet(
        files,
        glob=False,
        low_memory=True,
        hive_partitioning=is_folder,
        schema=_common_schema(files) if len(files) > 1 else None,
        cast_options=pl.ScanCastOptions(
            integer_cast=["upcast", "allow-float"], float_cast="upcast"
        ),
    )


def _common_schema(files: Sequence[Path]) -> pl.Schema:
    """pandas saves whole numbers as floats in any part where one of them is missing."""
    parts = []
    for file in files:
        try:
            parts.append(pl.DataFrame(schema=pl.scan_parquet(file, glob=False).collect_schema()))
        except pl.exceptions.PolarsError:
            raise DataError(
                f"Cannot read {quoted(file)}: it is not a whole Parquet file."
            ) from None
    return pl.concat(parts, how="diagonal_relaxed").schema


def _parquet_files(data: PathLike) -> list[Path]:
    """A file, or those of a folder or a pattern. Paths are absolute, so that none is a URL."""
    path = Path(data).expanduser().absolute()
    if path.is_dir():
        found = (path.glob(f"{'*=*/' * depth}*.parquet") for depth in range(_MOST_PARTITION_KEYS))
        files = [each for level in found for each in level if each.name[0] not in "._"]
    else:
        files = [path] if path.exists() else list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not files:
        raise DataError(f"Cannot read {quoted(data)}: there is no Parquet file there.")
    return sorted(files, key=lambda each: natural_order(str(each)))


def _kind_of(data: Any) -> _Kind:
    if not isinstance(data, str | os.PathLike):
        return _Kind.LAZY_FRAME if isinstance(data, pl.LazyFrame) else _Kind.FRAME
    if os.path.isdir(os.path.expanduser(data)) or re.search(r"[*?].*\.parquet$", str(data)):  # noqa: PTH111, PTH112
        return _Kind.PARQUET
    if "*" in str(data) and not Path(data).exists():
        raise DataError(
            f"Cannot read {quoted(data)}: without a cluster, a pattern must be of Parquet files."
        )
    with open_binary(data) as file:
        start = file.read(8)
    if (suffix := ending_of(data)) in _UNREAD:
        raise DataError(
            f"daglens does not read {suffix} files. Save {quoted(data)} as CSV or Parquet."
        )
    if start.startswith(b"PAR1") and suffix != ".csv":
        return _Kind.PARQUET
    if start.startswith(_WORKBOOK_STARTS):
        return _Kind.WORKBOOK
    return _Kind.LABELLED if suffix in _LABELLED else _Kind.TEXT
