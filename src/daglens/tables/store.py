"""Keeps encoded batches of columns in memory, and past a budget in a private temporary file."""

import os
import tempfile
import threading
import weakref
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

import numpy as np

from daglens._util.arrays import Array
from daglens._util.files import file_errors

MEMORY_BUDGET = 100 << 20


@dataclass(frozen=True, eq=False)
class SpilledArray:
    """An array in a store's file. `np.asarray` reads it back, and it pickles as that array."""

    store: "Store"
    offset: int
    length: int
    dtype: np.dtype[Any]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, rows: slice) -> "SpilledArray":
        start, stop, _ = rows.indices(self.length)
        offset = self.offset + start * self.dtype.itemsize
        return SpilledArray(self.store, offset, stop - start, self.dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        content = self.store.read(self.offset, self.length * self.dtype.itemsize)
        return np.array(np.frombuffer(content, self.dtype), dtype, copy=copy)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (np.asarray(self),)


Stored = Array | SpilledArray


class Store:
    def __init__(self, bounded: bool) -> None:
        self._room = MEMORY_BUDGET if bounded else float("inf")
        self._lock = threading.Lock()

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def put(self, array: Array) -> Stored:
        with self._lock, file_errors("write to", "the temporary folder"):
            self._room -= array.nbytes
            if self._room >= 0:
                return array
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(np.ascontiguousarray(array).data)
        return SpilledArray(self, offset, len(array), array.dtype)

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(size)
