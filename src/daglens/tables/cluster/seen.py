"""What has been seen of a column: little enough to send, and all that its type depends on."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens._util.sums import added
from daglens.tables.table import MAX_LEVELS
from daglens.tables.typing.builder import ColumnBuilder
from daglens.tables.typing.chunks import Chunk
from daglens.tables.typing.missing import MissingValues

_MOST_VALUES = MAX_LEVELS + 1_000  # past the most levels, only that they are many matters
_FIRST_NUMBERS = 2_000


@dataclass(frozen=True, eq=False)
class Seen:
    """Values that are left out count towards one that is kept, so that the totals stay right."""

    like: Chunk  # with no data, for what a chunk declares
    missing: MissingValues
    tally: dict[Any, float]  # of the values that came as codes. None is no value
    numbers: Array  # of those that came as floats: the first, the extremes, and the missing
    counts: Array

    @classmethod
    def of(cls, chunk: Chunk, counts: Array | None, missing: MissingValues) -> "Seen":
        like, none = replace(chunk, data=np.empty(0), values=None), np.empty(0)
        times = np.ones(len(chunk.data)) if counts is None else counts.astype(float)
        if chunk.values is None:
            return cls(like, missing, {}, chunk.data[times > 0], times[times > 0])._bounded()
        tally = dict(zip(chunk.values, shares := chunk.tally(counts), strict=True))
        tally[None] = tally.get(None, 0) + float(times.sum() - sum(shares))
        return cls(like, missing, tally, none, none)._bounded()

    def __add__(self, other: "Seen") -> "Seen":
        one, two = self.like, other.like
        like = replace(
            one if self.tally or len(self.numbers) else two,
            dates=one.dates or two.dates,
            missing_words=sorted({*one.missing_words, *two.missing_words}),
        )
        numbers, counts = np.r_[self.numbers, other.numbers], np.r_[self.counts, other.counts]
        return Seen(like, self.missing, added(self.tally, other.tally), numbers, counts)._bounded()

    def tell(self, builder: ColumnBuilder) -> None:
        def locate(_: int) -> str:
            return "one row"

        if self.tally:
            codes = replace(self.like, data=np.arange(len(self.tally)), values=list(self.tally))
            builder.add(codes, np.array(list(self.tally.values()), float), locate)
        if len(self.numbers):
            builder.add(replace(self.like, data=self.numbers), self.counts, locate)

    def _bounded(self) -> "Seen":
        tally, numbers, counts = self.tally, self.numbers, self.counts
        if len(tally) > _MOST_VALUES:
            present = [value for value in tally if value not in self.missing]
            extra = dict.fromkeys(islice(present, _MOST_VALUES, None))
            tally = {value: count for value, count in tally.items() if value not in extra}
            tally[present[0]] += sum(map(self.tally.__getitem__, extra))
        if len(numbers) > 2 * _FIRST_NUMBERS:
            is_absent = np.isnan(self.missing.blanked(numbers))
            codes, which = np.unique(numbers[is_absent], return_inverse=True)
            values, times = numbers[~is_absent], counts[~is_absent]
            extremes = [values.argmin(), values.argmax()] if len(values) else []
            kept = np.union1d(np.arange(min(_FIRST_NUMBERS, len(values))), extremes).astype(int)
            of_kept = times[kept]
            of_kept[:1] += times.sum() - of_kept.sum()
            numbers = np.r_[values[kept], codes]
            counts = np.r_[of_kept, np.bincount(which, counts[is_absent])]
        return replace(self, tally=tally, numbers=numbers, counts=counts)
