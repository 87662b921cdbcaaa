"""Decides whether a kernel is interpreted or compiled.

Loading numba takes most of a second, and a small question should not wait for it. Kernels are
plain functions; they are interpreted until the process has spent, or is about to spend, long
enough in them to make compiling pay. `DAGLENS_COMPILE=always` or `never` overrides that.
"""

import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# numba compiles a callee anew for each constant argument, unless it is passed through this.
any_int: Callable[[int], int] = np.int64  # type: ignore[assignment]

# A step is one pass through an inner loop: about a microsecond in the interpreter.
_THRESHOLDS = {"always": 0.0, "never": float("inf")}
_threshold = _THRESHOLDS.get(os.environ.get("DAGLENS_COMPILE", ""), 200_000.0)
_steps_spent = 0.0
_rehearsal: threading.Thread | None = None
_kernels: list[Callable[..., Any]] = []
stand_ins: dict[Callable[..., Any], Callable[..., Any]] = {}
_compiled: dict[Callable[..., Any], Any] = {}


def kernel(function: Function) -> Function:
    """Mark a function as compilable, and as callable from other kernels."""
    _kernels.append(function)
    return function


def compiled_as(loop: Callable[..., Any]) -> Callable[[Function], Function]:
    """Mark a numpy call that numba lacks, and name the loop that kernels compile in its place."""

    def mark(function: Function) -> Function:
        stand_ins[function] = loop
        return kernel(function)

    return mark


def worth_compiling(steps: float) -> bool:
    """Count `steps` of coming work, and say whether kernels now run compiled."""
    global _steps_spent
    if _rehearsal is not None:
        return threading.current_thread() is _rehearsal or steps >= _threshold
    _steps_spent += steps
    return _steps_spent >= _threshold


def rehearse(work: Callable[[], object]) -> None:
    """Compile what `work` uses in the background. Until then, small questions stay interpreted."""
    global _rehearsal

    def run() -> None:
        global _rehearsal, _steps_spent
        try:
            work()
        finally:
            _rehearsal, _steps_spent = None, _threshold

    if _threshold < float("inf"):
        _rehearsal = threading.Thread(target=run, daemon=True)
        _rehearsal.start()


def select(function: Function, steps: float) -> Function:
    """The version of a kernel to call for about `steps` of work."""
    if not worth_compiling(steps):
        return function
    if function not in _compiled:
        from daglens.kernels.compiler import compile_kernel

        _compiled[function] = compile_kernel(function, _kernels)
    chosen: Function = _compiled[function]
    return chosen


def without_dispatch(compiled: Any, *example: Any) -> Any:
    """A compiled kernel that checks no types: every call must have those of `example`."""
    return compiled.compile(tuple(map(compiled.typeof_pyval, example)))


def popcount(word: Any) -> int:
    """The set bits of a 64-bit word. Compiled, it is one instruction."""
    return int(word).bit_count()
