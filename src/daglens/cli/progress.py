"""A progress bar on a terminal's standard error, for any stage that turns out to be long."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from daglens.cli.interrupts import keep_ctrl_c_from_polars

_PATIENCE, _TICK = 1.0, 0.1  # seconds


class _Bar:
    """It shows once nothing has been printed for a while, and makes way for whatever is."""

    def __init__(self, terminal: TextIO) -> None:
        self.label: str | None = "Working"
        self.done: tuple[float, int] | None = None
        self._terminal, self._lock = terminal, threading.RLock()
        self._started = self._printed = time.monotonic()
        self._shown: Any = None

    def keep_drawing(self, ended: threading.Event) -> None:
        while not ended.wait(_TICK):
            with self._lock:
                if self.label and time.monotonic() - self._printed > _PATIENCE:
                    self._draw()

    def make_way(self, for_good: bool) -> None:
        with self._lock:
            self._printed, self.label = time.monotonic(), None if for_good else self.label
            if self._shown:
                self._shown.stop()
                self._shown = None

    def _draw(self) -> None:
        if self._shown is None:
            from rich.console import Console
            from rich.progress import Progress

            self._shown = Progress(
                *Progress.get_default_columns()[:-1],
                console=Console(file=self._terminal),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._shown.start()
            self._shown.console.show_cursor()  # an abrupt end must not leave it hidden
            self._shown.add_task("")
        (task,) = self._shown.tasks
        done, total = self.done or (0, 0)
        task.completed, task.total = done, total if done < total else None
        task.description = f"{self.label} ({time.monotonic() - self._started:.0f} s)"
        self._shown.refresh()


class _Watched:
    """A stream that clears the bar before it is written to."""

    def __init__(self, stream: TextIO, before_writing: Callable[[], None]) -> None:
        self._stream, self._before_writing = stream, before_writing

    def write(self, text: str) -> int:
        self._before_writing()
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


_bar: _Bar | None = None


@contextmanager
def watching() -> Iterator[None]:
    """Around a whole command. Once its answer begins, only a named stage shows the bar again."""
    global _bar
    if not (sys.stdout and sys.stderr and sys.stderr.isatty()):
        yield
        return
    bar, ended = _Bar(sys.stderr), threading.Event()
    out: Any = _Watched(sys.stdout, lambda: bar.make_way(for_good=True))
    errors: Any = _Watched(sys.stderr, lambda: bar.make_way(for_good=False))
    _bar = bar
    threading.Thread(target=bar.keep_drawing, args=(ended,), daemon=True).start()
    try:
        with redirect_stdout(out), redirect_stderr(errors):
            yield
    finally:
        ended.set()
        bar.make_way(for_good=True)
        _bar = None


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float, int], None]]:
    """Names a stage of work on a table. It may say how much is done, and of how much."""
    keep_ctrl_c_from_polars()
    bar = _bar or _Bar(sys.stderr)

    def update(done: float, total: int) -> None:
        bar.done = done, total

    before, bar.label, bar.done = bar.label, label, None
    try:
        yield update
    finally:
        bar.label, bar.done = before, None
        if before is None:
            bar.make_way(for_good=True)
