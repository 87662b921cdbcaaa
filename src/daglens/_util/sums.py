"""Adds up what was found in two parts of a table."""

from typing import Any, TypeVar, cast

Sums = TypeVar("Sums")


def added(first: Sums, second: Sums) -> Sums:
    """Numbers and arrays add, and lists join. Tuples add by position, and dicts by key.

    >>> added((1, {"a": 1}, ["x"]), (2, {"a": 1, "b": 5}, ["y"]))
    (3, {'a': 2, 'b': 5}, ['x', 'y'])
    """
    one: Any = first
    other: Any = second
    if isinstance(one, tuple):
        parts = list(map(added, one, other))
        total = one._make(parts) if hasattr(one, "_make") else tuple(parts)
    elif isinstance(one, dict):
        total = one | {k: added(one[k], value) if k in one else value for k, value in other.items()}
    else:
        total = one + other
    return cast("Sums", total)
