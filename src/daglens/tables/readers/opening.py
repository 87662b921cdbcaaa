"""Chooses the reader for a user's table."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from daglens._util.files import ending_of, open_binary
from daglens._util.forks import require_polars_threads
from daglens.errors import DataError, quoted
from daglens.tables.options import TableOptions
from daglens.tables.readers.frames import read_frame, read_lazy_frame
from daglens.tables.readers.raw_table import RawTable

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_LABELLED = (".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt")
_UNREAD = (".rds", ".rda", ".rdata", ".feather", ".pkl", ".json", ".zip")


def open_table(data: Any, wanted: Sequence[str], options: TableOptions) -> RawTable:
    """`wanted` helps to find the header among title rows. Readers load when needed."""
    if not isinstance(data, str | os.PathLike):
        return read_frame(data)
    with open_binary(data) as file:
        start = file.read(8)
    path = Path(data).expanduser().absolute()  # so that Polars never takes it for a URL
    suffix = ending_of(path)
    if suffix in _UNREAD:
        raise DataError(
            f"daglens does not read {suffix} files. Save {quoted(data)} as CSV or Parquet."
        )
    is_parquet = start.startswith(b"PAR1") and suffix != ".csv"
    is_workbook = start.startswith(_WORKBOOK_STARTS)
    if not (is_parquet or is_workbook or suffix in _LABELLED):
        from daglens.tables.readers.delimited import read_delimited

        return read_delimited(data, wanted)
    require_polars_threads(f"Reading {quoted(data)}")
    if is_parquet:
        return read_lazy_frame(
            pl.scan_parquet(path, glob=False, low_memory=True, hive_partitioning=False)
        )
    if is_workbook:
        from daglens.tables.readers.spreadsheets import read_workbook

        return read_workbook(data, wanted, options.sheet)
    from daglens.tables.readers.labelled import read_labelled

    return read_labelled(data, suffix, options)
