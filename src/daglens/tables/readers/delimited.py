"""Text tables: CSV, TSV and their relatives, read a block at a time."""

import csv
import io
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl

from daglens._util.files import PathLike, detect_dialect, open_text
from daglens._util.forks import polars_is_stalled
from daglens.errors import DataError, LimitError, counted, quoted
from daglens.kernels.engine import select, worth_compiling
from daglens.kernels.tables.strings import find_fields
from daglens.tables.matching import find_header
from daglens.tables.readers.raw_table import TOTALS_NOTICE, Batch, Source, totals_label
from daglens.tables.typing.chunks import Piece
from daglens.tables.typing.packed_text import encode_fields
from daglens.tables.typing.spellings import shown_decimal_mark

_SAMPLE_LINES = 60
_BLOCK = 16 << 20
MAX_ROW_CHARACTERS = 16 << 20


@dataclass(frozen=True)
class _Layout:
    path: PathLike
    separator: str
    quote: str
    escape: str | None
    width: int = 0
    header_lines: int = 0
    encoding: str | None = None
    few_valued: frozenset[int] = frozenset()  # the columns that start like labels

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


def delimited_source(path: PathLike, wanted: Sequence[str]) -> Source:
    with open_text(path) as file:
        sample = "".join(islice(iter(lambda: _read_line(file, path), ""), _SAMPLE_LINES))
        encoding = file.encoding
    if not sample.strip():
        raise DataError(f"The table is empty: {quoted(path)} has nothing in it.")
    layout = _Layout(path, *detect_dialect(sample))
    lines, rows = zip(*layout.rows(sample), strict=True)
    at, _ = find_header(rows, wanted)
    header, body = [name.strip() for name in rows[at]], [row for row in rows[at + 1 :] if any(row)]
    # R writes its row names under no heading.
    one_longer = all(len(row) == len(header) + 1 for row in body) and any(row[-1] for row in body)
    if one_longer and len({row[0] for row in body}) == len(body):
        header.insert(0, "")
    while len(header) > 1 and not header[-1] and body and len(body[0]) < len(header):
        header.pop()
    few = (at for at, cells in enumerate(zip(*body, strict=False)) if len(set(cells)) <= 40)
    layout = replace(
        layout,
        width=len(header),
        header_lines=lines[at],
        encoding=encoding,
        few_valued=frozenset(few),
    )
    decimal = shown_decimal_mark(list({cell for row in body for cell in row})[:5000])
    notices: list[str] = []
    return Source(
        header,
        lambda positions: _batches(layout, positions, notices),
        streamed=True,
        decimal=decimal or ("." if layout.separator == "," else None),
        notices=notices,
    )


def _read_line(file: io.TextIOBase, path: PathLike) -> str:
    line = file.readline(MAX_ROW_CHARACTERS)
    if len(line) == MAX_ROW_CHARACTERS:
        raise LimitError(f"{quoted(path)} has a line past the limit of {len(line):,} characters.")
    return line


def _batches(layout: _Layout, positions: Sequence[int], notices: list[str]) -> Iterator[Batch]:
    line = layout.header_lines
    with open_text(layout.path, layout.encoding) as file:
        for _ in range(line):
            file.readline()
        block = file.read(_BLOCK)
        while block:
            parts = [block + _read_line(file, layout.path)]
            # A block must not end inside a quoted field. A lone quote is given up on.
            quotes = parts[0].count(layout.quote) if layout.quote in parts[0] else 0
            while quotes % 2 and len(parts) < 1_000 and (more := _read_line(file, layout.path)):
                parts.append(more)
                quotes += more.count(layout.quote)
            text = "".join(parts)
            if not (block := file.read(_BLOCK)):
                text = _without_totals(layout, text, notices)
            content = text.encode()
            breaks = int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))
            lines = range(line + 1, line + 1 + breaks + (not text.endswith("\n")))
            yield (
                _labels(layout, content, lines, positions)
                or _regular(layout, content, line, positions)
                or _irregular(layout, text, line, positions, notices)
            )
            line += breaks


def _without_totals(layout: _Layout, text: str, notices: list[str]) -> str:
    tail = text[-MAX_ROW_CHARACTERS // 64 :]
    start = text.rfind("\n", 0, len(text) - len(tail) + len(tail.rstrip("\n " + layout.separator)))
    for _, row in islice(layout.rows(text[start + 1 :]), 1):
        if (label := totals_label(row)) and label not in (body := text[: max(start, 0)]):
            notices.append(TOTALS_NOTICE.format(quoted(label)))
            return body
    return text


def _labels(
    layout: _Layout, content: bytes, lines: range, positions: Sequence[int]
) -> Batch | None:
    """A large block of full rows whose wanted columns have few values. None for any other."""
    has_quotes = layout.quote.encode() in content
    # A quoted separator shows as a stray quote in some column, so then all must be looked at.
    columns = range(layout.width) if has_quotes else positions
    if layout.escape or layout.separator == " " or not layout.few_valued.issuperset(columns):
        return None
    if not worth_compiling(len(content) / 50):
        return None
    text = np.frombuffer(content if content.endswith(b"\n") else content + b"\n", np.uint8)
    offsets = np.empty(min(len(lines) * layout.width, len(text)) + 1, np.int32)
    if len(offsets) <= len(lines) * layout.width or not select(find_fields, 0)(
        text, ord(layout.separator), layout.width, offsets
    ):
        return None
    pieces = {}
    for column, (codes, texts) in zip(
        columns, encode_fields(text, offsets, 1, layout.width, columns) or (), strict=False
    ):
        if has_quotes:
            texts = [t[1:-1] if len(t) > 1 and t[0] == t[-1] == layout.quote else t for t in texts]
            if layout.quote in "".join(texts):
                return None
        pieces[column] = Piece(codes, texts)
    return Batch([pieces[at] for at in positions], lines) if pieces else None


def _regular(layout: _Layout, content: bytes, line: int, positions: Sequence[int]) -> Batch | None:
    """A block in which each line is one full row, at Polars' speed. None for any other."""
    content = content.rstrip(b"\n")
    lines, separator = content.count(b"\n") + 1, layout.separator.encode()
    blank = separator * (layout.width - 1)
    if (
        layout.escape
        or polars_is_stalled()
        or content.count(separator) != lines * (layout.width - 1)
        or b"\n" + blank + b"\n" in b"\n" + content + b"\n"
        or separator + b" " in content
    ):
        return None
    try:
        frame = pl.read_csv(
            content,
            has_header=False,
            separator=layout.separator,
            quote_char=layout.quote,
            schema={str(position): pl.String for position in range(layout.width)},
        )
    except pl.exceptions.PolarsError:
        return None
    if frame.height != lines:
        return None
    return Batch([frame.to_series(at) for at in positions], range(line + 1, line + 1 + lines))


def _irregular(
    layout: _Layout, text: str, line: int, positions: Sequence[int], notices: list[str]
) -> Batch:
    """Any block, row by row: empty rows are skipped, and a row of the wrong length is named."""
    kept, lines, notes = [], [], []
    for offset, row in layout.rows(text):
        if not any(row):
            continue
        if len(row) < layout.width and row[0].startswith("#"):
            continue
        if len(row) < layout.width or any(row[layout.width :]):
            notes.append((line + offset, row))
            if len(row) == 1 and layout.width > 2:
                continue  # a footnote, unless more rows follow
        if notes:
            number, fields = notes[0]
            raise DataError(
                f"Line {number:,} of {quoted(layout.path)} has {counted(len(fields), 'field')}, "
                f"but the header has {layout.width}: "
                f"{quoted(layout.separator.join(fields)[:100])}. A value that contains "
                f"{quoted(layout.separator)} needs quotes, and a missing one its place."
            )
        kept.append([row[position] for position in positions])
        lines.append(line + offset)
    notices += [
        f"Line {number:,} is not a row of the table, and is left out." for number, _ in notes[:3]
    ]
    columns = zip(*kept, strict=True) if kept else [()] * len(positions)
    return Batch([pl.Series(column, dtype=pl.String) for column in columns], array("q", lines))
