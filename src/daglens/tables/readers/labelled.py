"""Stata, SPSS and SAS files, with their value labels."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
import pyreadstat

from daglens._util.files import PathLike, open_binary
from daglens.errors import DataError, quoted
from daglens.tables.matching import loose
from daglens.tables.options import NUMERIC, TableOptions
from daglens.tables.readers.raw_table import Batch, RawTable
from daglens.tables.typing.labels import label_of

_READERS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
_MOST_CODES = 10


def read_labelled(path: PathLike, suffix: str, options: TableOptions) -> RawTable:
    """Labelled codes become categories, unless numbers were asked for."""
    asked = options.types if isinstance(options.types, Mapping) else {}
    numeric = {loose(name) for name, kind in asked.items() if kind == NUMERIC}
    all_numeric = options.types == NUMERIC or options.most_coded_levels == 0

    def read(**choices: Any) -> tuple[pl.DataFrame, Any]:
        try:
            with open_binary(path) as file:
                found: tuple[pl.DataFrame, Any] = getattr(pyreadstat, _READERS[suffix])(
                    file, output_format="polars", **choices
                )
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
            raise DataError(f"Cannot read {quoted(path)}: {error}.") from None
        return found

    about = read(metadataonly=True)[1]
    labels = about.variable_value_labels or _sas_labels(path, about)
    notices: list[str] = []

    def batches(positions: Sequence[int]) -> Iterator[Batch]:
        names = [about.column_names[position] for position in positions]
        frame = read(usecols=names)[0]
        named = [
            name
            for name in names
            if name in labels and not all_numeric and loose(name) not in numeric
        ]
        frame = frame.with_columns(
            _with_labels(frame[name], labels[name], options, notices) for name in named
        )
        yield Batch([frame[name] for name in names])

    return RawTable(about.column_names, batches, notices=notices)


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


def _with_labels(
    column: pl.Series, labels: Mapping[Any, str], options: TableOptions, notices: list[str]
) -> pl.Series:
    values = [
        v for v in column.drop_nulls().unique().sort() if label_of(v) not in options.missing_values
    ]
    labelled = [value for value in values if value in labels]
    if len(values) - len(labelled) > _MOST_CODES:
        if labelled:
            value = label_of(labelled[-1])
            notices.append(
                f"{column.name} is taken as numbers, though its value {value} is labelled "
                f"{quoted(labels[labelled[-1]])}. If that means missing, pass --missing {value}."
            )
        return column
    if not labelled:
        return column
    names = [str(labels.get(value) or label_of(value)) for value in values]
    # Two codes that share a label are still two codes.
    names = [
        f"{name} ({label_of(value)})" if names.count(name) > 1 else name
        for name, value in zip(names, values, strict=True)
    ]
    return column.replace_strict(values, names, default=None, return_dtype=pl.Enum(names))
