"""Frames, streamed to CSV or Parquet."""

import io
from collections.abc import Iterator
from typing import Any

import polars as pl

from daglens._util.files import PathLike, ending_of, replacing, spreadsheet_text
from daglens._util.forks import require_polars_threads
from daglens.errors import DaglensError, quoted
from daglens.models.values import as_number

_SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t", ".parquet": None}


def write_frames(frames: Iterator[pl.DataFrame], path: PathLike) -> None:
    """As one table, in the format that the file's name shows."""
    suffix = ending_of(path)
    if suffix not in _SEPARATORS or str(path).lower().endswith(".parquet.gz"):
        raise DaglensError(f"End the name {quoted(path)} in .csv, .csv.gz, .tsv or .parquet.")
    require_polars_threads("Writing a table")
    with replacing(path) as file:
        if separator := _SEPARATORS[suffix]:
            write_delimited(frames, file, separator)
        else:
            _write_parquet(frames, file)


def write_delimited(frames: Iterator[pl.DataFrame], file: Any, separator: str = ",") -> None:
    """A label that a spreadsheet would run as a formula gets a quote in front."""
    for number, frame in enumerate(frames):
        if number == 0:
            changes = [
                pl.nth(at).cast(pl.String).replace(safer)
                for at, kind in enumerate(frame.dtypes)
                if isinstance(kind, pl.Enum) and (safer := _safer_labels(kind.categories.to_list()))
            ]
            header = list(map(spreadsheet_text, frame.columns))
        safe, text = frame.with_columns(changes), io.BytesIO()
        safe.columns = header
        safe.write_csv(text, separator=separator, include_header=number == 0)
        file.write(text.getbuffer())


def _safer_labels(labels: list[str]) -> dict[str, str]:
    risky = (label for label in labels if spreadsheet_text(label) != label)
    return {
        label: spreadsheet_text(label)
        for label in risky
        if as_number(label) is None and len(label) > 1
    }


def _write_parquet(frames: Iterator[pl.DataFrame], file: Any) -> None:
    from polars.io.plugins import register_io_source

    first, failures = next(frames), list[BaseException]()

    def source(*_pushdowns: Any) -> Iterator[pl.DataFrame]:
        yield first
        try:
            yield from frames
        except BaseException as failure:  # Polars would wrap it in an error of its own
            failures.append(failure)

    register_io_source(source, schema=first.schema).sink_parquet(file)
    if failures:
        raise failures[0]
