"""Decides a column's type from its values, and encodes it batch by batch."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from daglens._util.arrays import Array
from daglens.errors import Advice, DataError, Remedy, listed, quoted
from daglens.tables.options import (
    CASE_SENSITIVE,
    CATEGORICAL,
    CATEGORICAL_TYPES,
    NUMERIC,
    ORDINAL,
    TableOptions,
    split_type,
)
from daglens.tables.store import Store, Stored
from daglens.tables.table import MAX_LEVELS, MISSING, Column
from daglens.tables.typing import spellings
from daglens.tables.typing.chunks import Chunk, EncodingHints, recoded, to_chunk
from daglens.tables.typing.labels import label_of, merge_labels, natural_order
from daglens.tables.typing.missing import MissingValues
from daglens.tables.typing.numeric_codes import NumericProfile
from daglens.tables.typing.scales import in_order
from daglens.tables.typing.value_labels import outside_the_scale, with_labels

Locate = Callable[[int], str]  # from a position in a batch to words such as "row 17"

_MOSTLY = 0.95
_DASHES = frozenset(["-", "--", "---", "\N{EN DASH}"])
_RANGE_LABEL = re.compile(r"[<>=≤≥_ ]*\d+([-_ .,]+\d+)*[-+_ ]*")


@dataclass(frozen=True)
class _PendingBatch:
    data: Stored
    values: list[Any] | None
    counts: Stored | None
    locate: Locate


class ColumnBuilder:
    """Batches wait, as codes, until the type is known: at the end, or once values are many."""

    def __init__(
        self,
        name: str,
        source: str,
        asked: str | None,
        options: TableOptions,
        store: Store,
        labels: Mapping[Any, str] | None = None,
    ) -> None:
        self.name, self.source = name, source
        self.asked, self._order = asked and split_type(asked)[0], split_type(asked or "")[1]
        self.options, self.store = options, store
        self.notices: list[str] = []
        self.encoded: list[Stored] = []
        self.missing, self._labels = MissingValues(options.missing_in(name, source)), labels
        if self.asked == CASE_SENSITIVE:
            self.missing.take_as_written()
        self._dashes: dict[str, float] = defaultdict(float)  # missing, unless there is a "+"
        self._declared_levels: list[Any] = []
        self._waiting: list[_PendingBatch] = []
        self._tally: dict[Any, float] = defaultdict(float)
        self._parser: spellings.NumberParser | None = None  # set once it is known to be numeric
        self._as_number: dict[Any, float | None] = {}  # set if the levels are numeric codes
        self._code_of: dict[Any, int] | None = None  # set once the levels are known
        self._level_count = 0
        self._declared = self._dates = self._identifier = self._has_floats = False
        self._total = self._present = 0.0
        self._low, self._high = math.inf, -math.inf

    def add(self, column: Any, counts: Stored | None, locate: Locate) -> int:
        """Take the next batch, and return its length."""
        chunk = self.chunk_of(column)
        weights = None if counts is None else np.asarray(counts)
        if weights is not None and len(weights) != len(chunk.data):
            return len(chunk.data)
        self._total += len(chunk.data) if weights is None else float(weights.sum())
        self._declared |= chunk.declared_categories
        self._dates |= chunk.dates
        self.missing.note(chunk.missing_words)
        if chunk.declared_categories:
            self.missing.take_as_written()
        if chunk.declared_order and not self._order and not self._labels:
            self._declared_levels = chunk.values or []
            self.asked = self.asked or (ORDINAL if chunk.is_ordinal else None)
        self._has_floats |= chunk.values is None
        if self._parser or self._identifier or chunk.values is None:
            self._waiting.append(_PendingBatch(chunk.data, chunk.values, counts, locate))
        else:
            self._waiting.append(
                _PendingBatch(self.store.put(chunk.data), chunk.values, counts, locate)
            )
            for value, share in zip(chunk.values, chunk.tally(weights), strict=True):
                if share and value not in self.missing:
                    self._tally[value] += share
                elif (
                    share
                    and isinstance(value, str)
                    and value.strip() in _DASHES - self.missing.codes
                ):
                    self._dashes[value] += share
                elif share:
                    self.missing.note([value])
        if self._parser or self._has_floats or len(self._tally) > MAX_LEVELS:
            self._encode_many_valued()
        return len(chunk.data)

    def chunk_of(self, column: Any) -> Chunk:
        column = column() if isinstance(column, partial) else column
        column = self._labelled(column, self._labels) if self._labels else column
        most = MAX_LEVELS if self.asked in CATEGORICAL_TYPES else self.options.most_coded_levels
        try:
            words = self.missing.words | self.missing.codes
            return to_chunk(column, EncodingHints(most, words, self.options.decimal))
        except TypeError:
            raise DataError(
                f"Column {quoted(self.source)} must be a sequence of labels, numbers or dates."
            ) from None

    def encode(self, chunk: Chunk, locate: Locate) -> Array:
        """Once the type is settled. The result is never the user's own array."""
        if self._parser:
            return self._numbers_in(chunk, self._parser, locate)
        if self._code_of is None:
            # No test can use so many levels. All that is kept is which rows have one.
            return recoded(
                chunk.data, [MISSING if v in self.missing else 0 for v in chunk.values or ()], 1
            )
        lookup = [self._code_of.get(value, MISSING) for value in chunk.values or ()]
        return recoded(chunk.data, lookup, self._level_count)

    def __getstate__(self) -> dict[str, Any]:
        """A worker is sent what it needs to `encode`."""
        return vars(self) | {"store": None, "encoded": [], "_tally": {}}

    def finish(self) -> Column:
        levels: tuple[str, ...] = ()
        if self._dashes and any(str(value).strip() in ("+", "++") for value in self._tally):
            self._tally |= self._dashes
        else:
            self.missing.note(self._dashes)
        if not (self._parser or self._identifier):
            self._parser = self._numeric_parser()
            levels = () if self._parser else self._settle_levels()
            self._encode_waiting()
        if self._parser and not (self.asked or self._dates):
            seen = NumericProfile(self.encoded[0], self._low, self._high, self._present)
            self._identifier = seen.is_identifier(self.source)
            self.notices += seen.sentinel_notices(self.name)
        used = min(len(levels), len(self._tally))
        self._identifier |= used > max(20, self._present / 2)
        return Column(
            self.name,
            self.source,
            NUMERIC if self._parser else ORDINAL if self.asked == ORDINAL else CATEGORICAL,
            levels,
            missing=1 - self._present / self._total,
            constant=not self._identifier and used < 2 and bool(self._low >= self._high),
            identifier=self._identifier,
            ordered=self.asked == ORDINAL or bool(self._as_number),
            dates=self._dates,
        )

    def _labelled(self, column: pl.Series, labels: Mapping[Any, str]) -> pl.Series:
        values = column.drop_nulls().unique().sort().to_list()
        by_label = [value for value in values if labels.get(value) in self.missing.codes]
        by_code = [value for value in values if value in self.missing]
        self.missing.note([*by_code, *map(labels.get, by_label)])
        values = [value for value in values if value not in {*by_label, *by_code}]
        is_as_written = self.asked in (CATEGORICAL, CASE_SENSITIVE)
        if outside := [] if is_as_written else outside_the_scale(values, labels):
            if zero := [v for v in outside if re.match(r"(?i)(none|zero|never)\b", labels[v])]:
                raise DataError(
                    Advice(
                        f"In {self.name}, {label_of(zero[0])} is labelled "
                        f"{quoted(labels[zero[0]])}, and lies outside the scale. If it means 0, "
                        "recode it.",
                        f"If it means missing, pass --missing {self.name}={label_of(zero[0])} "
                        "(missing=).",
                        Remedy("missing", label_of(zero[0]), self.source),
                    )
                )
            named = listed(f"{label_of(value)} ({quoted(labels[value])})" for value in outside)
            self.notices.append(
                Advice(
                    f"In {self.name}, what lies outside the scale is read as missing: {named}.",
                    f'To keep it, pass --types "{self.name}=categorical".',
                    Remedy("types", CATEGORICAL, self.source),
                )
            )
        column = column.set(column.is_in([*outside, *by_label]).fill_null(False), None)
        if self.asked == NUMERIC or not (self.asked or self.options.most_coded_levels):
            return column
        values = [value for value in values if value not in outside]
        labelled = with_labels(column, values, labels)
        if self.asked == ORDINAL and not self._order and labelled is not column:
            self._order = [label_of(labels.get(value, value)) for value in values]
        return labelled

    def _encode_many_valued(self) -> None:
        if not (self._parser or self._identifier):
            self._parser = self._numeric_parser()
            self._identifier = self._parser is None
        self._encode_waiting()

    def _numeric_parser(self) -> spellings.NumberParser | None:
        """How to read the column's text as numbers; None if the column is categorical."""
        if self.asked == ORDINAL and not (self._order or self._declared_levels):
            plain = partial(spellings.read_number, mark=self.options.decimal or ".")
            numbers_of = {value: _number(value, plain) for value in self._tally}
            self._as_number = {} if None in numbers_of.values() else numbers_of
        if self.asked in CATEGORICAL_TYPES or (self._declared and not self.asked):
            return None
        texts = sorted(value.strip() for value in self._tally if isinstance(value, str))
        only_words = len(texts) == len(self._tally) and not re.search(r"\d", "".join(texts))
        if only_words and not (self.asked or self._has_floats):
            return None
        parser, dates = spellings.choose_parser(
            self.source, texts, self.asked, self.options.decimal
        )
        self._dates |= dates or any(map(spellings.is_date, self._tally))
        if self.asked or self._has_floats:
            return parser
        number_of = {value: _number(value, parser) for value in self._tally}
        numbers = {number for number in number_of.values() if number is not None}
        coded = len(numbers) <= self.options.most_coded_levels and not self._dates
        coded &= all(number.is_integer() for number in numbers)
        strays = [value for value, number in number_of.items() if number is None]
        if not strays:
            if coded and not all(isinstance(value, bool) for value in number_of):
                self._as_number = number_of
            return None if coded else parser
        share = 1 - sum(self._tally[value] for value in strays) / sum(self._tally.values())
        if len(numbers) > 10:
            return parser if share > 0.5 else None
        if share >= _MOSTLY and all(_RANGE_LABEL.fullmatch(str(v).strip()) for v in strays):
            example = quoted(min(map(str, strays)))
            self.notices.append(f"{self.name} is taken as categorical, since it has {example}.")
            return None
        return parser if share >= _MOSTLY else None

    def _encode_waiting(self) -> None:
        for batch in self._waiting:
            encoded = self.encode(Chunk(np.asarray(batch.data), batch.values), batch.locate)
            present = ~np.isnan(encoded) if self._parser else encoded >= 0
            counts = None if batch.counts is None else np.asarray(batch.counts)
            self._present += float(
                np.count_nonzero(present) if counts is None else counts @ present
            )
            if self._parser:
                used = encoded if counts is None else encoded[counts > 0]
                self._low = np.fmin.reduce(used, initial=self._low)
                self._high = np.fmax.reduce(used, initial=self._high)
            self.encoded.append(self.store.put(encoded))
        self._waiting.clear()

    def _numbers_in(self, chunk: Chunk, parser: spellings.NumberParser, locate: Locate) -> Array:
        numbers, values = chunk.data, chunk.values
        if values is not None:
            found = [math.nan if v in self.missing else _number(v, parser) for v in values]
            self.missing.note(v for v in values if isinstance(v, str) and v in self.missing)
            lookup = [math.inf if number is None else number for number in found]
            numbers = np.array([*lookup, math.nan]).take(chunk.data)
        numbers = self.missing.blanked(numbers)
        if (faulty := np.isinf(numbers)).any():
            row = int(faulty.argmax())
            value = chunk.data[row] if values is None else values[chunk.data[row]]
            raise self._stray_error(value, locate(row))
        return numbers.copy() if numbers is chunk.data else numbers

    def _stray_error(self, value: Any, where: str) -> DataError:
        return DataError(
            Advice(
                f"Column {quoted(self.source)} holds {'dates' if self._dates else 'numbers'}, but "
                f"{where} has {quoted(value)}.",
                f"Correct it, or declare it missing (--missing {quoted(value)}), or make the "
                f'column categorical (--types "{self.name}=categorical").',
                Remedy("missing", str(value), self.source),
                Remedy("types", CATEGORICAL, self.source),
            )
        )

    def _settle_levels(self) -> tuple[str, ...]:
        if self._as_number:
            level_of = {value: label_of(number) for value, number in self._as_number.items()}
            levels = sorted(set(level_of.values()), key=float)
        else:
            level_of, notices = merge_labels(self.name, self._tally, self.asked, self._declared)
            levels = sorted(set(level_of.values()), key=natural_order)
            if self._declared_levels:
                declared = (v for v in self._declared_levels if v not in self.missing)
                kept = (v for v in declared if v in level_of or self.options.empty_levels)
                levels = list(dict.fromkeys(level_of.get(v) or label_of(v) for v in kept))
            elif self.asked == ORDINAL:
                levels = in_order(self.name, levels, self._order)
            self.notices += notices
        code = {level: number for number, level in enumerate(levels)}
        self._code_of = {value: code[level] for value, level in level_of.items()}
        self._level_count = len(levels)
        return tuple(levels)


def _number(value: Any, parser: spellings.NumberParser) -> float | None:
    if isinstance(value, str):
        return parser(value.strip())
    return spellings.native_number(value) if spellings.is_native_number(value) else None
