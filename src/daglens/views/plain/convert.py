"""Results as the plain types that JSON holds."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from fractions import Fraction
from functools import singledispatch
from typing import Any

import numpy as np

from daglens.views.topics import load_views

LISTED = 1_000  # of a list that can be exponential, unless a limit is given


def attributes(value: Any, *names: str) -> dict[str, Any]:
    return {name: getattr(value, name) for name in names}


def public_fields(value: Any) -> dict[str, Any]:
    """Without the private ones, and those that are kept out of its `repr`."""
    return attributes(value, *(f.name for f in fields(value) if f.repr and f.name[0] != "_"))


@singledispatch
def plain_form(value: Any, limit: int | None) -> Mapping[str, Any]:
    """A result's parts, by default its fields. A type that has more to show registers here."""
    if not is_dataclass(value):
        raise TypeError(f"{type(value).__name__} has no plain form")
    return public_fields(value)


def plain(value: Any, limit: int | None = None) -> Any:
    """A result's public fields, with sets as sorted lists. `limit` cuts its lazy lists."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, np.generic):
        return plain(value.item())
    if isinstance(value, Fraction):
        return float(value)
    if isinstance(value, frozenset):
        return sorted(value)
    if isinstance(value, tuple | list):
        return [plain(item, limit) for item in value]
    if not isinstance(value, Mapping):
        load_views("daglens.views.plain", type(value))
        value = plain_form(value, limit)
    return {key: plain(item, limit) for key, item in value.items()}
