"""Running work on several cores, in a way that Ctrl-C and forks can live with."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


_alone: ContextVar[bool] = ContextVar("alone", default=False)


def without_threads(work: Callable[..., Result], *arguments: Any) -> Result:
    """For a task on a cluster, whose scheduler shares out the cores."""
    token = _alone.set(True)
    try:
        return work(*arguments)
    finally:
        _alone.reset(token)


def thread_count() -> int:
    if _alone.get():
        return 1
    if (setting := os.environ.get("DAGLENS_THREADS", "")).isdecimal():
        return max(1, int(setting))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # Each thread holds working memory, so more would break the bound on it.
    return min(cores or 1, 8)


def in_threads(
    work: Callable[[Task], Result], tasks: Iterable[Task], worthwhile: bool = True
) -> Iterator[Result]:
    """`map` on all cores. The pool lives for one call, which keeps it safe across a fork."""
    pending = list(tasks)
    if not worthwhile or min(thread_count(), len(pending)) < 2:
        yield from map(work, pending)
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(thread_count())
    try:
        yield from pool.map(work, pending)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for a kernel


def interruptibly(work: Callable[[], Result]) -> Result:
    """Run a long kernel in another thread, so that this one can answer Ctrl-C."""
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(1)
    running = pool.submit(work)
    pool.shutdown(wait=False)
    return running.result()


def one_blas_thread() -> AbstractContextManager[Any]:
    """For work that is split among threads already. It also keeps sums free of their number."""
    limiter: AbstractContextManager[Any] = _libraries().limit(limits=1, user_api="blas")
    return limiter


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
