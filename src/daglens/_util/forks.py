"""Polars' threads do not survive a fork, and whatever waits for them waits for ever."""

import os
import sys
import threading
from functools import cache

from daglens.errors import DaglensError

_forks: list[bool] = []  # for each that led to this process: whether Polars was loaded before it


def _note_fork() -> None:
    _forks.append("polars" in sys.modules)
    polars_is_stalled.cache_clear()


@cache
def polars_is_stalled() -> bool:
    if not any(_forks):
        return False
    probe = threading.Thread(target=sys.modules["polars"].read_csv, args=[b"a\n1\n"], daemon=True)
    probe.start()
    probe.join(1)
    return probe.is_alive()


def require_polars_threads(job: str) -> None:
    if polars_is_stalled():
        raise DaglensError(
            f"{job} needs Polars' threads, which a forked process has lost. Start the processes "
            'with multiprocessing.get_context("spawn").'
        )


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
