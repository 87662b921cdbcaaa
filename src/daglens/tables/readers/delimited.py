"""Text tables: CSV, TSV and their relatives, read a block at a time."""

import csv
import io
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice

import numpy as np
import polars as pl

from daglens._util.files import PathLike, detect_dialect, open_text
from daglens._util.forks import polars_is_stalled
from daglens.errors import DataError, LimitError, counted, quoted
from daglens.tables.matching import find_header
from daglens.tables.readers.label_fields import label_chunks
from daglens.tables.readers.raw_table import TOTALS_NOTICE, Batch, RawTable, totals_label
from daglens.tables.typing.chunks import Chunk
from daglens.tables.typing.spellings import shown_decimal_mark

_SAMPLE_LINES = 60
_BLOCK = 16 << 20
_LARGE = 6 << 20  # characters from which loading a compiled scanner pays
MAX_ROW_CHARACTERS = 16 << 20


@dataclass(frozen=True)
class _Dialect:
    path: PathLike
    separator: str
    quote: str
    escape: str | None
    width: int = 0
    header_lines: int = 0
    encoding: str | None = None
    label_columns: frozenset[int] = frozenset()  # those that start with few distinct values

    def rows(self, text: str) -> Iterator[tuple[int, list[str]]]:
        """Each row with the line it ends on."""
        lines = io.StringIO(text)
        reader = csv.reader(
            map(_trimmed, lines) if self.separator == " " else lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
        )
        try:
            for row in reader:
                yield reader.line_num, row
        except csv.Error as error:
            raise DataError(
                f"{quoted(self.path)} has a quote that is never closed ({error})."
            ) from None


def _trimmed(line: str) -> str:
    return line.rstrip() + "\n"


def read_delimited(path: PathLike, wanted: Sequence[str]) -> RawTable:
    with open_text(path) as file:
        sample = "".join(islice(iter(lambda: _read_line(file, path), ""), _SAMPLE_LINES))
        encoding = file.encoding
    if not sample.strip():
        raise DataError(f"The table is empty: {quoted(path)} has nothing in it.")
    dialect = _Dialect(path, *detect_dialect(sample))
    lines, rows = zip(*dialect.rows(sample), strict=True)
    at, _ = find_header(rows, wanted)
    header, body = [name.strip() for name in rows[at]], [row for row in rows[at + 1 :] if any(row)]
    # R writes its row names under no heading.
    one_longer = all(len(row) == len(header) + 1 for row in body) and any(row[-1] for row in body)
    if one_longer and len({row[0] for row in body}) == len(body):
        header.insert(0, "")
    while len(header) > 1 and not header[-1] and body and len(body[0]) < len(header):
        header.pop()
    few = (at for at, cells in enumerate(zip(*body, strict=False)) if len(set(cells)) <= 40)
    dialect = replace(
        dialect,
        width=len(header),
        header_lines=lines[at],
        encoding=encoding,
        label_columns=frozenset(few),
    )
    decimal = shown_decimal_mark(list({cell for row in body for cell in row})[:5000])
    notices: list[str] = []
    return RawTable(
        header,
        lambda positions: _batches(dialect, positions, notices),
        streamed=True,
        decimal=decimal or ("." if dialect.separator == "," else None),
        notices=notices,
    )


def _read_line(file: io.TextIOBase, path: PathLike) -> str:
    line = file.readline(MAX_ROW_CHARACTERS)
    if len(line) == MAX_ROW_CHARACTERS:
        raise LimitError(f"{quoted(path)} has a line past the limit of {len(line):,} characters.")
    return line


def _batches(dialect: _Dialect, positions: Sequence[int], notices: list[str]) -> Iterator[Batch]:
    line = dialect.header_lines
    with open_text(dialect.path, dialect.encoding) as file:
        for _ in range(line):
            file.readline()
        block = file.read(_BLOCK)
        is_large = len(block) >= _LARGE
        while block:
            parts = [block + _read_line(file, dialect.path)]
            # A block must not end inside a quoted field. A lone quote is given up on.
            quotes = parts[0].count(dialect.quote) if dialect.quote in parts[0] else 0
            while quotes % 2 and len(parts) < 1_000 and (more := _read_line(file, dialect.path)):
                parts.append(more)
                quotes += more.count(dialect.quote)
            text = "".join(parts)
            if not (block := file.read(_BLOCK)):
                text = _without_totals(dialect, text, notices)
            content = text.encode()
            breaks = _count(content, "\n")
            batch = _in_bulk(dialect, content, line, breaks, positions, is_large)
            yield batch or _row_by_row(dialect, text, line, positions, notices)
            line += breaks


def _without_totals(dialect: _Dialect, text: str, notices: list[str]) -> str:
    tail = text[-MAX_ROW_CHARACTERS // 64 :]
    start = text.rfind("\n", 0, len(text) - len(tail) + len(tail.rstrip("\n " + dialect.separator)))
    for _, row in islice(dialect.rows(text[start + 1 :]), 1):
        if (label := totals_label(row)) and label not in (body := text[: max(start, 0)]):
            notices.append(TOTALS_NOTICE.format(quoted(label)))
            return body
    return text


def _count(content: bytes, characters: str) -> int:
    """`bytes.count`, many times quicker."""
    text, found = np.frombuffer(content, np.uint8), characters.encode()
    places = len(text) - len(found) + 1
    matches = (text[at : at + places] == byte for at, byte in enumerate(found))
    return int(np.count_nonzero(reduce(np.logical_and, matches)))


def _in_bulk(
    dialect: _Dialect, content: bytes, line: int, breaks: int, positions: Sequence[int], large: bool
) -> Batch | None:
    """A block in which each line is one full row. None for any other."""
    if content.endswith(b"\n\n"):
        content = content.rstrip(b"\n")
        breaks = _count(content, "\n")
    separator = dialect.separator
    # Only the csv module reads escapes, and skips the spaces after a separator.
    if not content or dialect.escape or (b" " in content and _count(content, separator + " ")):
        return None
    rows = breaks + (not content.endswith(b"\n"))
    columns: Sequence[Chunk | pl.Series] | None = None
    if large and separator != " " and dialect.label_columns >= set(positions):
        columns = label_chunks(content, rows, separator, dialect.quote, dialect.width, positions)
    columns = columns or _full_rows(dialect, content, rows, positions)
    return Batch(columns, range(line + 1, line + 1 + rows)) if columns else None


def _full_rows(
    dialect: _Dialect, content: bytes, rows: int, positions: Sequence[int]
) -> list[pl.Series] | None:
    """Read by Polars. The separators are counted, since it pads a short row without a word."""
    if polars_is_stalled() or _count(content, dialect.separator) != rows * (dialect.width - 1):
        return None
    try:
        frame = pl.read_csv(
            content,
            has_header=False,
            separator=dialect.separator,
            quote_char=dialect.quote,
            schema={str(position): pl.String for position in range(dialect.width)},
        )
    except pl.exceptions.PolarsError:
        return None
    has_empty_row = (
        all(frame.null_count().row(0))
        and frame.select(pl.all_horizontal(pl.all().is_null()).any()).item()
    )
    if frame.height != rows or has_empty_row:
        return None
    return [frame.to_series(at) for at in positions]


def _row_by_row(
    dialect: _Dialect, text: str, line: int, positions: Sequence[int], notices: list[str]
) -> Batch:
    """Any block, row by row: empty rows are skipped, and a row of the wrong length is named."""
    kept, lines, notes = [], [], []
    for offset, row in dialect.rows(text):
        if not any(row):
            continue
        if len(row) < dialect.width and row[0].startswith("#"):
            continue
        if len(row) < dialect.width or any(row[dialect.width :]):
            notes.append((line + offset, row))
            if len(row) == 1 and dialect.width > 2:
                continue  # a footnote, unless more rows follow
        if notes:
            number, fields = notes[0]
            raise DataError(
                f"Line {number:,} of {quoted(dialect.path)} has {counted(len(fields), 'field')}, "
                f"but the header has {dialect.width}: "
                f"{quoted(dialect.separator.join(fields)[:100])}. A value that contains "
                f"{quoted(dialect.separator)} needs quotes, and a missing one its place."
            )
        kept.append([row[position] for position in positions])
        lines.append(line + offset)
    notices += [
        f"Line {number:,} is not a row of the table, and is left out." for number, _ in notes[:3]
    ]
    columns = zip(*kept, strict=True) if kept else [()] * len(positions)
    return Batch([pl.Series(column, dtype=pl.String) for column in columns], array("q", lines))
