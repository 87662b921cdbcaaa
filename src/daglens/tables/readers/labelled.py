"""Stata, SPSS and SAS files, with their value labels."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl
import pyreadstat

from daglens._util.files import PathLike, open_binary
from daglens.errors import DataError, quoted
from daglens.tables.readers.raw_table import Batch, RawTable

_READERS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
_XPORT_RECORD = 80


def read_labelled(path: PathLike, suffix: str, encoding: str | None) -> RawTable:
    def read(encoding: str | None = encoding, **choices: Any) -> tuple[pl.DataFrame, Any]:
        with open_binary(path) as file:
            try:
                reader = getattr(pyreadstat, _READERS[suffix])
                named = {"encoding": encoding} if encoding else {}
                return reader(file, output_format="polars", **named, **choices)  # type: ignore[no-any-return]
            except UnicodeDecodeError:
                if encoding:
                    raise
            except Exception as error:  # on a damaged file, pyreadstat fails in any way
                raise DataError(
                    f"Cannot read {quoted(path)}, which may be damaged: {error}."
                ) from None
        return read("windows-1252", **choices)  # older files do not name theirs

    about = read(metadataonly=True)[1]
    if suffix == ".xpt":
        _require_whole_records(path, sum(about.variable_storage_width.values()))

    def batches(positions: Sequence[int]) -> Iterator[Batch]:
        names = [about.column_names[position] for position in positions]
        frame = read(usecols=names)[0]
        # As a time of day, a duration would wrap at 24 hours.
        if durations := [name for name in names if frame[name].dtype == pl.Time]:
            frame = frame.with_columns(read(usecols=durations, disable_datetime_conversion=True)[0])
        yield Batch([frame[name] for name in names])

    labels = about.variable_value_labels or _sas_labels(path, about)
    return RawTable(about.column_names, batches, value_labels=labels)


def _require_whole_records(path: PathLike, width: int) -> None:
    """This format does not count its rows, but it pads the last with blanks to a full record."""
    with open_binary(path) as file:
        content = file.read()
    start = content.find(b"HEADER RECORD*******OBS") + _XPORT_RECORD
    rest = content[len(content) - (len(content) - start) % max(width, 1) :]
    if len(content) % _XPORT_RECORD or rest.strip():
        raise DataError(f"Cannot read {quoted(path)}: it is cut off in the middle of a row.")


def _sas_labels(path: PathLike, about: Any) -> dict[str, Any]:
    """SAS keeps them in a catalogue beside the data."""
    folder = Path(path).expanduser().parent
    for catalogue in (folder / f"{Path(path).stem}.sas7bcat", folder / "formats.sas7bcat"):
        if Path(path).suffix.lower() == ".sas7bdat" and catalogue.is_file():
            try:
                formats = pyreadstat.read_sas7bcat(catalogue, output_format="dict")[1].value_labels
            except pyreadstat.ReadstatError as error:
                raise DataError(f"Cannot read {quoted(catalogue)}: {error}.") from None
            return {
                name: formats[key]
                for name, key in about.variable_to_label.items()
                if key in formats
            }
    return {}
