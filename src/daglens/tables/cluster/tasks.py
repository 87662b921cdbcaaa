"""How a task runs on a worker."""

import ctypes
import os
import platform
from collections.abc import Callable
from typing import Any

from daglens._util.threads import without_threads

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # see mallopt(3)
_KEPT_BYTES, _USUAL_MMAP_THRESHOLD = 32 << 20, 128 << 10


def run_task(work: Callable[[Any], Any], part: Any) -> Any:
    """Dask has glibc hand back freed memory at once, so that each array is paged in afresh. That
    would more than double the time, and so it is put off until the task has ended.
    """
    setting = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    if not setting.isdecimal() or platform.libc_ver()[0] != "glibc":
        return without_threads(work, part)
    _set_thresholds(2 * _KEPT_BYTES, _KEPT_BYTES)
    try:
        return without_threads(work, part)
    finally:
        _set_thresholds(int(setting), _USUAL_MMAP_THRESHOLD)


def _set_thresholds(trim: int, mmap: int) -> None:
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_TRIM_THRESHOLD, trim)
    mallopt(_M_MMAP_THRESHOLD, mmap)
