"""Codes with labels, as Stata, SPSS and SAS keep them: categories, numbers, or no answer."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from daglens.tables.typing.labels import label_of, natural_order

_NO_ANSWER = re.compile(
    r"(?i)refus|declin|do(n.?t| not) know|unknown|inapplic|no (answer|response|data)|missing"
    r"|not (applic|ask|answer|ascert|stated|avail|in univ)|skip|prefer not|^(dk|rf|na|n/a|niu|iap)$"
)
_LIKE_A_CODE = re.compile(r"-\d+|9+\d|(\d)\1+")


def outside_the_scale(values: Sequence[Any], labels: Mapping[Any, str]) -> list[Any]:
    """The labelled codes that stand for no answer."""
    if not values or isinstance(values[0], str):
        return []
    plain = [value for value in values if value not in labels]
    worded = [value for value in values if _NO_ANSWER.search(str(labels.get(value, "")))]
    if len(plain) < 3:  # categories, among which "Don't know" may be one
        scale = [value for value in values if value not in worded] or values
        return [v for v in worded if v < 0 or not min(scale) - 1 <= v <= max(scale) + 1]
    reach = max((max(plain) - min(plain)) / 10, 2)
    far = [v for v in values if not min(plain) - reach <= v <= max(plain) + reach]
    coded = [
        v for v in far if _LIKE_A_CODE.fullmatch(label_of(v)) and not re.search(r"\d", labels[v])
    ]
    return sorted({*worded, *coded})


def with_labels(column: pl.Series, values: Sequence[Any], labels: Mapping[Any, str]) -> pl.Series:
    """Categories, if most `values` have a label. A scale that names only its ends stays numbers."""
    if 2 * sum(value in labels for value in values) <= len(values):
        return column
    names = [str(labels.get(value) or label_of(value)) for value in values]
    # Two codes that share a label are still two codes.
    names = [
        f"{name} ({label_of(value)})" if names.count(name) > 1 else name
        for name, value in zip(names, values, strict=True)
    ]
    levels = pl.Enum(sorted(names, key=natural_order))
    return column.replace_strict(values, names, default=None, return_dtype=levels)
