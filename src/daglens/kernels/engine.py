"""Runs a kernel interpreted or compiled. The mode changes the speed, and never an answer.

Kernels are plain functions. In the automatic mode, no one waits for what will not repay the wait:

- Machine code that is in the cache takes over half a second to load. It is used once the process
  has spent, or is about to spend, about that long in the interpreter.
- A kernel that is not there takes seconds to compile. The process does that only once this one
  kernel has cost, or is about to cost, as long. Until then another process fills the cache.

`DAGLENS_COMPILE` sets the mode.
"""

import atexit
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from typing import Any, TypeVar

import numpy as np

from daglens._util import lifetime

Function = TypeVar("Function", bound=Callable[..., Any])


class Mode(Enum):
    AUTOMATIC = "auto"
    FOREGROUND = "foreground"  # automatic, but with no other process
    COMPILED = "always"
    INTERPRETED = "never"


# A step is one pass through an inner loop: about a microsecond in the interpreter.
STEPS_TO_LOAD, _STEPS_TO_LOAD_ONCE, _STEPS_TO_COMPILE = 200_000, 1_000_000, 3_000_000

# numba compiles a callee anew for each constant argument, unless it is passed through this.
any_int: Callable[[Any], int] = np.int64  # type: ignore[assignment]

_mode = next((m for m in Mode if m.value == os.environ.get("DAGLENS_COMPILE")), Mode.AUTOMATIC)
if os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0"):
    _mode = Mode.INTERPRETED
_steps_expected = 0.0
_steps_in = defaultdict[Callable[..., Any], float](float)
_compile_costs: dict[Callable[..., Any], float] = {}
_in_use: set[tuple[Callable[..., Any], str]] = set()  # compiled, each with its variant

_kernels: list[Callable[..., Any]] = []
_compiled: dict[Callable[..., Any], Any] = {}
loops: dict[Callable[..., Any], Callable[..., Any]] = {}  # filled by `compiled_as`
borrowers: dict[Callable[..., Any], bool] = {}  # each with whether it is `inlined`
unchecked: dict[Callable[..., Any], Any] = {}  # filled by `select_unchecked`


def kernel(function: Function) -> Function:
    """Mark a function as compilable, and as callable from other kernels."""
    _kernels.append(function)
    return function


def borrower(function: Function) -> Function:
    """Mark a kernel that makes no array, so that no references to its arguments are counted.

    For a small function that is handed many arrays, the counting is most of its time.
    """
    borrowers[function] = False
    return kernel(function)


def inlined(function: Function) -> Function:
    """Mark a borrower that is copied into its callers, so that no array need be handed over."""
    borrowers[function] = True
    return kernel(function)


def slow_to_compile(seconds: float) -> Callable[[Function], Function]:
    """Mark a kernel that takes far longer than most, with those that are always used with it."""

    def mark(function: Function) -> Function:
        _compile_costs[function] = seconds * 1e6
        return function

    return mark


def compiled_as(loop: Callable[..., Any]) -> Callable[[Function], Function]:
    """Mark a kernel that is a few numpy calls, and name the loop to compile in its place."""

    def mark(function: Function) -> Function:
        loops[function] = loop
        return kernel(function)

    return mark


@contextmanager
def using(mode: Mode) -> Iterator[None]:
    """Run every kernel in this mode, in all threads."""
    global _mode
    before, _mode = _mode, mode
    unchecked.clear()
    try:
        yield
    finally:
        _mode = before
        unchecked.clear()


def expect(steps: float, *kernels: Callable[..., Any]) -> None:
    """Announce a long job, and the kernels that it is in, so that none of it is interpreted."""
    global _steps_expected
    _steps_expected += steps
    for function in kernels:
        _steps_in[function] += steps


def _compiles(function: Callable[..., Any], variant: str) -> bool:
    if _mode in (Mode.COMPILED, Mode.INTERPRETED):
        return _mode is Mode.COMPILED
    if (function, variant) in _in_use:
        return True
    if _steps_expected < STEPS_TO_LOAD:
        return False
    from daglens.kernels import cache

    if cache.is_marked(function.__name__ + variant):
        return (
            not lifetime.is_one_question or bool(_in_use) or _steps_expected >= _STEPS_TO_LOAD_ONCE
        )
    if _mode is Mode.AUTOMATIC:
        cache.fill_in_background()
    return _steps_in[function] >= _compile_costs.get(function, _STEPS_TO_COMPILE)


def select(function: Function, steps: float, variant: str = "") -> Function:
    """The version of a kernel to call for about `steps` of work.

    A kernel that is compiled anew for other types of arguments names them as its `variant`.
    """
    expect(steps, function)
    if not _compiles(function, variant):
        return function
    if function not in _compiled:
        from daglens.kernels.compiler import compile_kernel

        _compiled[function] = compile_kernel(function, _kernels)
    _in_use.add((function, variant))
    chosen: Function = _compiled[function]
    return chosen


@atexit.register
def mark_compiled() -> None:
    """Tell later processes what they will find in the cache."""
    for function, variant in list(_in_use):
        from daglens.kernels import cache

        cache.mark(function.__name__ + variant)


def select_unchecked(function: Function, steps: float, *example: Any) -> Function:
    """`select`, for a kernel so quick that checking its arguments' types would double its time.

    Once compiled it is kept in `unchecked`, and every call must have the types of `example`.
    """
    chosen: Any = select(function, steps)
    if chosen is not function and function not in unchecked:
        unchecked[function] = chosen.compile(tuple(map(chosen.typeof_pyval, example)))
    return chosen  # type: ignore[no-any-return]


def popcount(word: Any) -> int:
    """The set bits of a 64-bit word. Compiled, it is one instruction."""
    return int(word).bit_count()
