"""Turns kernels into machine code. Imported only once that is worth its cost."""

import logging
import threading
import types
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, overload

from daglens.kernels.cache import source_digest
from daglens.kernels.engine import borrowers, loops, popcount

_log = logging.getLogger("daglens")
_lock = threading.Lock()
_registered: set[Callable[..., Any]] = set()


def compile_kernel(function: Callable[..., Any], callees: Iterable[Callable[..., Any]]) -> Any:
    with _lock:
        for callee in set(callees) - _registered:
            body = loops.get(callee, callee)
            overload(callee, _options(callee), strict=False)(_always(body))
            _registered.add(callee)
    body = loops.get(function, function)
    twin = types.FunctionType(body.__code__, body.__globals__)
    twin.__qualname__ = f"{function.__name__}_{source_digest()}"
    compiled = numba.njit(twin, nogil=True, **_options(function))
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = _OptionalCache(twin)
    return compiled


def _options(function: Callable[..., Any]) -> dict[str, Any]:
    is_inlined = borrowers.get(function, False)
    return {"error_model": "numpy", "_nrt": function not in borrowers, "forceinline": is_inlined}


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """A cache that is damaged, or cannot be written, only costs the time to compile."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # unpickling fails in any way
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def _always(body: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *_types: body


def _count_bits(_context: Any, word: Any) -> Any:
    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


_count_bits_instruction = intrinsic(_count_bits)
overload(popcount, strict=False)(lambda word: lambda word: _count_bits_instruction(word))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Says once that a wait is for compiling. Loading from the cache stays silent."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].__module__.startswith("daglens."):
            self.said = True
            _log.info("Compiling for this machine. Later runs start at once.")

    def on_end(self, _ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
