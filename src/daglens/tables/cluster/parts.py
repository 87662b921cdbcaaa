"""The partitions of a table. Dask keeps the recipe of each, and so makes a lost one again."""

import glob
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

import dask
import polars as pl
from dask.delayed import delayed

from daglens._util.sums import Sums
from daglens.errors import ClosedClusterError, DaglensError, DataError, quoted
from daglens.tables.cluster.tasks import run_task
from daglens.tables.options import TableOptions
from daglens.tables.readers.frames import SLICE_ROWS, read_frame
from daglens.tables.readers.opening import is_parquet, open_table, scan_parquet
from daglens.tables.readers.raw_table import RawTable
from daglens.tables.typing.labels import natural_order

_MERGED_AT_ONCE = 4
_PATIENCE = 10  # seconds, for a scheduler or a first worker


@dataclass(frozen=True)
class Parts:
    """Each is a `dask.delayed` value."""

    each: Sequence[Any]

    def summed(self, summarise: Callable[[Any], Sums], merge: Callable[[Sums, Sums], Sums]) -> Sums:
        """The results are merged on the workers, in the parts' order."""
        found = self._applied(summarise)
        while len(found) > 1:
            groups = (
                found[at : at + _MERGED_AT_ONCE] for at in range(0, len(found), _MERGED_AT_ONCE)
            )
            found = [delayed(_merged)(partial(reduce, merge), *group) for group in groups]
        total: Sums = found[0].compute()
        return total

    def mapped(self, change: Callable[[Any], Any]) -> "Parts":
        """The workers keep the results."""
        return Parts(dask.persist(*self._applied(change)))  # type: ignore[attr-defined,no-untyped-call]

    def beside(self, values: Sequence[Any]) -> "Parts":
        """Each part as a pair, with one of `values`."""
        pair = delayed(lambda *both: both)
        return Parts([pair(part, value) for part, value in zip(self.each, values, strict=True)])

    def _applied(self, work: Callable[[Any], Any]) -> list[Any]:
        _require_open(self.each)
        # Each task depends on its part alone, so Dask runs it where that part is.
        task = delayed(partial(run_task, work))
        return [task(part) for part in self.each]


def _require_open(parts: Sequence[Any]) -> None:
    distributed = sys.modules.get("distributed")
    for future in distributed.futures_of(list(parts[:1])) if distributed else ():
        if future.client is not None and future.client.status == "closed":
            raise ClosedClusterError("The rows were on a Dask cluster whose client is now closed.")


def _merged(merge_all: Callable[[Sequence[Sums]], Sums], *found: Sums) -> Sums:
    return merge_all(found)


@dataclass(frozen=True)
class SharedFiles:
    """A file, a folder of Parquet files or a pattern, which the workers read for themselves."""

    path: str


def read_dask_frame(frame: Any) -> RawTable:
    def parts(positions: Sequence[int]) -> Parts:
        """The columns come first in the header, and then a named index."""
        names = [frame.columns[at] for at in positions if at < len(frame.columns)]
        return Parts(frame[names].to_delayed())

    if frame.ndim != 2:
        raise DataError("data must be a Dask frame, and not one of its columns.")
    return replace(read_frame(frame._meta), parts=parts)


def read_shared_files(files: SharedFiles, wanted: Sequence[str], options: TableOptions) -> RawTable:
    """Parquet is cut anywhere. Any other file is one part."""
    sources: list[Any]
    if is_parquet(files.path):
        scan = scan_parquet(files.path)
        starts = range(0, max(scan.select(pl.len()).collect().item(), 1), SLICE_ROWS)
        sources = [scan.slice(start, SLICE_ROWS) for start in starts]
    else:
        path = Path(files.path).expanduser().absolute()
        sources = [str(path)] if path.exists() else sorted(glob.glob(str(path)), key=natural_order)  # noqa: PTH207
    first = open_table(sources[0] if sources else files.path, wanted, options)
    if first.value_labels:
        raise DataError(
            f"A cluster cannot read the labels of {quoted(files.path)}. Save it as Parquet."
        )
    return replace(
        first, parts=lambda _: Parts([delayed(each, traverse=False) for each in sources])
    )


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Sends Dask's work to this scheduler."""
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=_PATIENCE)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise DaglensError(f"No Dask scheduler answers at {quoted(address)}.") from None
    with client:
        try:
            client.wait_for_workers(1, _PATIENCE)
        except TimeoutError:
            raise DaglensError(f"The scheduler at {quoted(address)} has no workers.") from None
        try:
            yield
        except (CancelledError, KilledWorker) as error:
            raise DaglensError(f"The cluster at {quoted(address)} lost the work: {error}") from None
