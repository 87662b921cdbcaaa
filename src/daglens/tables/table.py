"""A table after reading: typed columns, encoded as small integers or as floats."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from daglens._util.arrays import Array
from daglens.tables.options import CATEGORICAL
from daglens.tables.store import Stored

MISSING = -1  # the code of a missing category; a missing number is NaN
MAX_LEVELS = 32_767


@dataclass(frozen=True)
class Column:
    name: str  # the variable
    source: str  # its column in the user's table
    type: str
    levels: tuple[str, ...]  # empty for a numeric column
    missing: float  # the share of observations
    constant: bool
    identifier: bool  # whether nearly every row has a value of its own

    @property
    def categorical(self) -> bool:
        return self.type == CATEGORICAL

    def flaw(self, as_condition: bool) -> str | None:
        """Why no test can use this column. Conditioning on a constant does no harm."""
        if self.missing == 1:
            return f"{self.name} has no values"
        if self.identifier:
            return f"{self.name} looks like an identifier: most rows have a value of their own"
        return f"{self.name} is constant" if self.constant and not as_condition else None


def code_type(levels: int) -> type[np.signedinteger]:
    return np.int8 if levels <= 127 else np.int16 if levels <= MAX_LEVELS else np.int32


@dataclass(frozen=True, eq=False)
class Table:
    """Columns are stored in batches of the same rows, so a table need not fit in memory."""

    columns: Mapping[str, Column]
    batches: Mapping[str, Sequence[Stored]]
    count_batches: Sequence[Stored] | None  # how often each row occurs; None for once
    rows: int
    total: int  # the observations: the sum of the counts
    notices: tuple[str, ...] = ()

    def read(self, name: str) -> Array:
        """A whole column: codes into its levels, or floats."""
        return _joined(self.batches[name])

    def present(self, name: str) -> Array:
        data = self.read(name)
        return np.asarray(data >= 0 if self.columns[name].categorical else ~np.isnan(data))

    @cached_property
    def _incomplete(self) -> frozenset[str]:
        return frozenset(name for name, column in self.columns.items() if column.missing)

    def incomplete(self, names: Iterable[str]) -> frozenset[str]:
        """Those of `names` that have missing values."""
        return self._incomplete and self._incomplete.intersection(names)

    def joined(self, groups: Mapping[str, Sequence[str]]) -> "Table":
        """This table, with a further column for each group of categorical columns."""
        columns, batches = dict(self.columns), dict(self.batches)
        for name, members in groups.items():
            codes = np.array([self.read(member) for member in members])
            complete = (codes >= 0).all(axis=0)
            distinct, inverse = np.unique(codes[:, complete], axis=1, return_inverse=True)
            many = distinct.shape[1] > MAX_LEVELS
            joint = np.full(self.rows, MISSING, code_type(1 if many else distinct.shape[1]))
            joint[complete] = 0 if many else inverse.ravel()
            levels = tuple(
                " / ".join(
                    self.columns[member].levels[code]
                    for member, code in zip(members, row, strict=True)
                )
                for row in ([] if many else distinct.T)
            )
            columns[name] = Column(
                name, name, CATEGORICAL, levels, 1 - complete.mean(), len(levels) == 1, many
            )
            ends = np.cumsum([len(load()) for load in self.batches[members[0]]])
            batches[name] = [part.view for part in np.split(joint, ends[:-1])]
        return replace(self, columns=columns, batches=batches)

    def halves(self, count: int, seed: int) -> Iterator["Table"]:
        """Tables in which each observation is kept with chance 1/2, whatever the rows' order."""
        columns, counts = (
            {name: self.read(name) for name in sorted(self.columns)},
            self.read_counts(),
        )
        order = np.lexsort([*([] if counts is None else [counts]), *columns.values()])
        random = np.random.default_rng(seed)
        for _ in range(count):
            times = random.binomial(1 if counts is None else counts[order], 0.5, self.rows)
            times[0] += not times.any()
            rows = order[times > 0]
            yield Table(
                self.columns,
                {name: [column[rows].view] for name, column in columns.items()},
                None if counts is None else [times[times > 0].view],
                len(rows),
                int(times.sum()),
            )

    def read_counts(self) -> Array | None:
        return None if self.count_batches is None else _joined(self.count_batches)

    def blocks(self, names: Sequence[str], most: int) -> Iterator[tuple[list[Array], Array | None]]:
        """The named columns and the counts, at most `most` rows at a time."""
        for number, loaders in enumerate(zip(*(self.batches[name] for name in names), strict=True)):
            arrays = [load() for load in loaders]
            counts = None if self.count_batches is None else self.count_batches[number]()
            for start in range(0, len(arrays[0]), most):
                part = slice(start, start + most)
                yield [array[part] for array in arrays], None if counts is None else counts[part]


def _joined(batches: Sequence[Stored]) -> Array:
    return batches[0]() if len(batches) == 1 else np.concatenate([load() for load in batches])
