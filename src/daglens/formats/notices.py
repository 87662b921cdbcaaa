"""Warnings about what was read or written, for the log or for whoever collects them."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import filterfalse

from daglens._util.parsing import as_typed
from daglens.errors import listed, quoted

_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


def warn(message: str) -> None:
    if (collected := _collected.get()) is None:
        logging.getLogger("daglens").warning("%s", message)
    else:
        collected.append(message)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """This thread's warnings, which then stay out of the log."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


def unlike(pattern: str, names: Iterable[str]) -> list[str]:
    return list(filterfalse(re.compile(pattern).fullmatch, names))


def warn_of_names(names: Sequence[str], tools: str, remedy: str) -> None:
    if names:
        shown = listed(map(quoted, dict.fromkeys(names)), 6)
        warn(f"{tools} may refuse or misread {shown}. {remedy}")


def warn_of_respelling(names: Iterable[str]) -> None:
    """Every reader composes accents and makes spaces plain."""
    for name in dict.fromkeys(names):
        if not name.isascii() and as_typed(name, "") != name:
            warn(f"{quoted(name)} will be read back with plain spaces and composed accents.")
