"""A progress bar on standard error, shown only once a run has turned out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock
from typing import Any

from daglens.cli.interrupts import keep_ctrl_c_from_polars

_PATIENCE = 1.0


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float, int], None]]:
    keep_ctrl_c_from_polars()
    started, lock = time.monotonic(), Lock()
    bar: Any = None

    def update(done: float, total: int) -> None:
        nonlocal bar
        if not sys.stderr.isatty() or time.monotonic() - started < _PATIENCE:
            return
        with lock:
            if bar is None:
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
                bar.console.show_cursor()  # an abrupt end must not leave it hidden
                bar.add_task(label, total=total)
        bar.update(bar.task_ids[0], completed=done, total=total)

    with ExitStack() as stack:
        yield update
