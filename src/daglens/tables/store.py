"""Keeps encoded pieces of columns in memory, and past a budget in a private temporary file."""

import tempfile
import threading
import weakref
from collections.abc import Callable
from typing import IO

import numpy as np

from daglens._util.arrays import Array
from daglens._util.files import file_errors

Stored = Callable[[], Array]
MEMORY_BUDGET = 200 << 20


class Store:
    def __init__(self, bounded: bool) -> None:
        self._room = MEMORY_BUDGET if bounded else float("inf")
        self._lock = threading.Lock()
        self._file: IO[bytes] | None = None

    def put(self, array: Array) -> Stored:
        """Returns the function that gives the array back."""
        with self._lock, file_errors("write to", "the temporary folder"):
            self._room -= array.nbytes
            if self._room >= 0:
                return lambda: array
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            file, offset, size, dtype = self._file, self._file.seek(0, 2), array.nbytes, array.dtype
            file.write(np.ascontiguousarray(array).data)

        def load() -> Array:
            with self._lock:
                file.seek(offset)
                return np.frombuffer(file.read(size), dtype)

        return load
