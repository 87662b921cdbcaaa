"""Excel workbooks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import fastexcel
import polars as pl

from daglens._util.files import PathLike, open_binary
from daglens.errors import DataError, listed, quoted, unknown_name
from daglens.tables.matching import find_header
from daglens.tables.readers.raw_table import TOTALS_NOTICE, Batch, RawTable, totals_label

_HEAD_ROWS = 60


@contextmanager
def _errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except fastexcel.FastExcelError as error:
        raise DataError(
            f"Cannot read {quoted(path)} as a workbook: {str(error).splitlines()[0]}"
        ) from None


def read_workbook(path: PathLike, wanted: Sequence[str], sheet: str | None) -> RawTable:
    """Without `sheet`, the one whose header has the most of the wanted names."""
    with open_binary(path) as file, _errors(path):
        book = fastexcel.read_excel(file.read())
        if sheet is not None and sheet not in book.sheet_names:
            raise unknown_name(sheet, book.sheet_names, "sheet", quoted(path))
        heads = {}
        for name in book.sheet_names if sheet is None else [sheet]:
            head = book.load_sheet(
                name, header_row=None, skip_rows=0, n_rows=_HEAD_ROWS, dtypes="string"
            )
            if rows := [[cell or "" for cell in row] for row in head.to_polars().rows()]:
                at, score = find_header(rows, wanted)
                heads[name] = score, at, [cell.strip() for cell in rows[at]]
    if not heads:
        raise DataError(f"The table is empty: {quoted(path)} has nothing in it.")
    most = max(score for score, _, _ in heads.values())
    chosen, *rivals = [name for name, (score, _, _) in heads.items() if score == most]
    if rivals and most:
        sheets = listed(map(quoted, [chosen, *rivals]))
        raise DataError(
            f"The sheets {sheets} fit the graph equally well. Choose one with --sheet (sheet=)."
        )
    _, at, header = heads[chosen]
    notices = [f"The sheet {quoted(chosen)} is read."] if sheet is None and len(heads) > 1 else []

    def batches(positions: Sequence[int]) -> Iterator[Batch]:
        with _errors(path):
            frame = book.load_sheet(
                chosen,
                header_row=None,
                skip_rows=at + 1,
                schema_sample_rows=None,
                dtype_coercion="coerce",
            ).to_polars()
        lines = (
            frame.select(pl.arg_where(pl.any_horizontal(pl.all().is_not_null()))).to_series()
            if frame.width
            else pl.Series(dtype=pl.UInt32)
        )
        frame = frame[lines]
        if (
            frame.height
            and (label := totals_label(frame.row(-1)))
            and not any(label in column for column in frame[:-1] if column.dtype == pl.String)
        ):
            notices.append(TOTALS_NOTICE.format(quoted(label)))
            frame = frame[:-1]
        if frame.height:
            yield Batch(
                [frame.to_series(position) for position in positions], (lines + at + 2).to_list()
            )

    return RawTable(header, batches, notices=notices)
