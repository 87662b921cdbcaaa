"""A table after reading: typed columns, encoded as small integers or as floats."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Any, Protocol

import numpy as np

from daglens._util.arrays import Array
from daglens._util.sums import Sums, added
from daglens.errors import DataError, counted, require_whole, unknown_name
from daglens.tables.design import SampleDesign
from daglens.tables.options import NUMERIC
from daglens.tables.store import Stored

MISSING = -1  # the code of a missing category; a missing number is NaN
MAX_LEVELS = 32_767
_NO_ROWS = "The table is empty: no row was chosen."


@dataclass(frozen=True)
class Column:
    name: str  # the variable
    source: str  # its column in the user's table
    type: str
    levels: tuple[str, ...]  # empty for a numeric column
    missing: float  # the share of observations
    constant: bool
    identifier: bool  # whether nearly every row has a value of its own
    ordered: bool = field(default=False, repr=False)  # ordinal, or coded as whole numbers
    dates: bool = field(default=False, repr=False)  # numbers that count days from 1970

    @property
    def categorical(self) -> bool:
        return self.type != NUMERIC

    @property
    def width(self) -> int:
        """How many columns it has in a design matrix."""
        return max(len(self.levels) - 1, 0) if self.categorical else 1

    def flaw(self, as_condition: bool) -> str | None:
        """Why no test can use this column. Conditioning on a constant does no harm."""
        if self.missing == 1:
            return f"{self.name} has no values"
        if self.identifier:
            return f"{self.name} looks like an identifier: most rows have a value of their own"
        return f"{self.name} is constant" if self.constant and not as_condition else None


def code_type(levels: int) -> type[np.signedinteger]:
    return np.int8 if levels <= 127 else np.int16 if levels <= MAX_LEVELS else np.int32


class RemoteRows(Protocol):
    """The parts of a table, each a `Table` on some worker."""

    def summed(
        self, summarise: Callable[["Table"], Sums], merge: Callable[[Sums, Sums], Sums]
    ) -> Sums: ...

    def mapped(self, change: Callable[["Table"], "Table"]) -> "RemoteRows": ...


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Typed columns, as `read_table` gives them. It is plain data, and pickles.

    Columns are stored in batches of the same rows, so a table need not fit in memory.
    """

    columns: Mapping[str, Column]
    batches: Mapping[str, Sequence[Stored]]
    count_batches: Sequence[Stored] | None  # how often each row occurs; None for once
    rows: int
    total: int  # the observations: the sum of the counts
    notices: tuple[str, ...] = ()
    design: SampleDesign = field(default_factory=SampleDesign)
    # Reads the other columns of the user's table, for all rows or for those with some numbers.
    # Few checks need them.
    unused: "Callable[[Array | None], Table] | None" = None
    is_summary: bool = False  # whether the rows only stand for a correlation matrix
    remote: "RemoteRows | None" = None  # if it has this, it has no batches
    thinning: float = 1  # of a sample: how many of its table's observations each stands for
    origins: Array | None = None  # of a worker's part: its rows' numbers in the user's table

    def __repr__(self) -> str:
        return f"<Table: {counted(self.rows, 'row')}, {counted(len(self.columns), 'column')}>"

    def __sizeof__(self) -> int:
        """Dask weighs this before it moves a part to another worker, or spills it to disk."""
        batches = (batch for own in self.batches.values() for batch in own)
        return sum(batch.nbytes for batch in batches if isinstance(batch, np.ndarray))

    def read(self, name: str) -> Array:
        """A whole column: codes into its levels, or floats."""
        if self.remote:
            raise DataError("This needs the rows themselves, and they are on a cluster.")
        return _concatenated(self.batches[self._column(name).name])

    def read_unused(self) -> "Table | None":
        return self._unused_read

    @cached_property
    def _unused_read(self) -> "Table | None":
        return self.unused(None) if self.unused else None

    def read_counts(self) -> Array | None:
        return None if self.count_batches is None else _concatenated(self.count_batches)

    @cached_property
    def incomplete(self) -> frozenset[str]:
        """The columns that have missing values."""
        return frozenset(name for name, column in self.columns.items() if column.missing)

    def complete_rows(self, names: Iterable[str]) -> Array:
        """A mask of the rows that have a value in each of these columns, and a count above 0."""
        counts = self.read_counts()
        complete = np.ones(self.rows, bool) if counts is None else counts > 0
        for name in names:
            if self._column(name).missing:
                complete &= _present(self.read(name))
        return complete

    def observations(self, names: Iterable[str]) -> Array | slice:
        """The row of each observation that has these columns and any weight; a count repeats it."""
        counts, weights = self.read_counts(), self.design.weights
        if self.incomplete.isdisjoint(names := list(names)) and counts is None and weights is None:
            return slice(None)
        complete = self.complete_rows(names)
        rows = np.flatnonzero(complete if weights is None else complete & (weights > 0))
        return rows if counts is None else rows.repeat(counts[rows])

    def take(self, rows: Array | slice) -> "Table":
        """Some rows, by a mask, a slice or their numbers. A category keeps all its levels."""
        return self.only(rows).described()

    def only(self, rows: Array | slice) -> "Table":
        """`take`, but there may be no rows, and `columns` still describes this table."""
        counts, origins = self.read_counts(), self.origins
        arrays = {name: self.read(name)[rows] for name in self.columns}
        part = self.holding(arrays, None if counts is None else counts[rows])
        origins = None if origins is None else origins[rows]
        return replace(part, design=self.design.take(rows), origins=origins)

    def described(self) -> "Table":
        """With the size that it now has, and each column's missing share and constancy."""
        rows, total, found = self.summed(_contents)
        if not total:
            raise DataError(_NO_ROWS)
        columns = {}
        for name, column in self.columns.items():
            present, extremes = found[name]
            constant = not column.identifier and len(set(extremes)) < 2
            columns[name] = replace(column, missing=1 - present / total, constant=constant)
        return replace(self, columns=columns, rows=rows, total=total)

    def design_matrix(
        self, names: Sequence[str], rows: Array | None = None, intercept: bool = False
    ) -> Array:
        """Floats, for the rows that are complete in `names` or for a mask of some of those.

        A number gives one column, and a category an indicator for each level but its first.
        """
        rows = self.complete_rows(names) if rows is None else rows
        kept = slice(None) if rows.all() else rows
        starts = list(accumulate((self._column(n).width for n in names), initial=int(intercept)))
        matrix = np.empty((starts[-1], np.count_nonzero(rows)))
        matrix[: starts[0]] = 1
        for name, (start, end) in zip(names, pairwise(starts), strict=True):
            values = self.read(name)[kept]
            if self.columns[name].categorical:
                values = values == np.arange(1, end - start + 1, dtype=values.dtype)[:, None]
            matrix[start:end] = values
        return matrix.T

    def folds(self, count: int, seed: int = 0) -> Array:
        """Each row's fold, from 0 to `count - 1`: random, even, and free of the rows' order."""
        require_whole("The number of folds", count, 2)
        order = self._canonical_order({name: self.read(name) for name in self.columns})
        folds = np.empty(self.rows, np.int64)
        folds[order] = np.random.default_rng(seed).permutation(self.rows) % count
        return folds

    def halves(self, count: int, seed: int) -> Iterator["Table"]:
        """Tables in which each observation, or cluster, is kept with chance 1/2, in any order."""
        arrays, counts = {name: self.read(name) for name in self.columns}, self.read_counts()
        order, random = self._canonical_order(arrays), np.random.default_rng(seed)
        for _ in range(count):
            times = random.binomial(1 if counts is None else counts[order], 0.5, self.rows)
            if (
                clusters := self.design.clusters
            ) is not None and self.design.cluster_count < self.rows:
                is_kept = random.permutation(self.design.cluster_count) % 2 == 0
                times = is_kept[clusters[order]] * (1 if counts is None else counts[order])
            times[0] += not times.any()
            rows = order[times > 0]
            half = {name: array[rows] for name, array in arrays.items()}
            part = self.holding(half, None if counts is None else times[times > 0])
            yield replace(part, design=self.design.take(rows))

    def summed(
        self,
        summarise: Callable[..., Sums],
        merge: Callable[[Sums, Sums], Sums] = added,
        **if_at_hand: Any,
    ) -> Sums:
        """`summarise(table)`. Where the rows are on a cluster, it runs on each worker's part of
        them, and the results are merged. Only a table at hand is given the keywords too.
        """
        if self.remote is None:
            return summarise(self, **if_at_hand)
        found: Sums | None = self.remote.summed(
            partial(_of_any_rows, summarise), partial(_merged_if_both, merge)
        )
        if found is None:
            raise DataError(_NO_ROWS)
        return found

    def changed(self, change: Callable[["Table"], "Table"]) -> "Table":
        """`change(table)`. If its rows are on a cluster, the change is made to each part too."""
        return replace(change(self), remote=self.remote and self.remote.mapped(change))

    def partitions(self, names: Sequence[str], most: int) -> Iterator["Table"]:
        """These columns, at most `most` rows at a time. `columns` still describes the whole."""
        for part in self.unread_partitions(names, most):
            yield replace(part, batches={name: [part.read(name)] for name in names})

    def by_batch(self, names: Sequence[str]) -> Iterator[tuple[int, "Table"]]:
        """These columns of each batch, still unread, with the number of its first row."""
        first = 0
        for number, batch in enumerate(self.batches[names[0]]):
            yield first, self._cut(names, number, range(len(batch)), first)
            first += len(batch)

    def unread_partitions(self, names: Sequence[str], most: int) -> Iterator["Table"]:
        """`partitions`, but a column that is on disk stays there until it is read."""
        for _, batch in self.by_batch(names):
            for start in range(0, batch.rows, most):
                yield batch._cut(names, 0, range(start, min(start + most, batch.rows)), start)

    def _cut(self, names: Sequence[str], batch: int, rows: range, first: int) -> "Table":
        within, counts = slice(rows.start, rows.stop), self.count_batches
        part = self.holding(
            {name: self.batches[name][batch][within] for name in names},
            None if counts is None else np.asarray(counts[batch][within]),
        )
        if self.design.is_simple:
            return part
        return replace(part, design=self.design.take(slice(first, first + len(rows))))

    def unused_of(self, rows: Array) -> "Callable[[Array | None], Table] | None":
        """`unused`, for a table of the rows with these numbers."""
        return self.unused and partial(_unused_in, self.unused, rows)

    @cached_property
    def samples(self) -> dict[Any, "Table"]:
        """Those that `tables.sampling` has drawn, since each costs a pass over the rows."""
        return {}

    def _column(self, name: str) -> Column:
        if name not in self.columns:
            raise unknown_name(name, list(self.columns), "column", "The table")
        return self.columns[name]

    def holding(self, arrays: Mapping[str, Stored], counts: Array | None) -> "Table":
        """Some of these columns with other rows in them. `columns` still describes this table."""
        rows = len(next(iter(arrays.values())))
        return Table(
            {name: self.columns[name] for name in arrays},
            {name: [array] for name, array in arrays.items()},
            None if counts is None else [counts],
            rows,
            rows if counts is None else int(counts.sum()),
            self.notices,
        )

    def _canonical_order(self, arrays: Mapping[str, Array]) -> Array:
        """The rows, sorted by their values."""
        counts = [] if self.count_batches is None else [_concatenated(self.count_batches)]
        design = self.design
        counts += [
            each for each in (design.weights, design.times, design.clusters) if each is not None
        ]
        return np.asarray(np.lexsort([*counts, *(arrays[name] for name in sorted(arrays))]))


def _of_any_rows(summarise: Callable[[Table], Sums], part: Table) -> Sums | None:
    return summarise(part) if part.rows else None


def _merged_if_both(
    merge: Callable[[Sums, Sums], Sums], one: Sums | None, other: Sums | None
) -> Sums | None:
    return one if other is None else other if one is None else merge(one, other)


def stacked(parts: Sequence[Table]) -> Table:
    """The rows of some parts of one table, end to end."""
    first = parts[0]
    arrays = {name: np.concatenate([part.read(name) for part in parts]) for name in first.columns}
    counts = [own for part in parts if (own := part.read_counts()) is not None]
    whole = first.holding(arrays, np.concatenate(counts) if counts else None)
    return replace(whole, design=SampleDesign.joined([part.design for part in parts]))


def _contents(table: Table) -> tuple[int, int, dict[str, tuple[int, list[float]]]]:
    """Its rows and observations; and for each column those that have it, and its extremes."""
    counts, found = table.read_counts(), {}
    for name in table.columns:
        values = table.read(name)[complete := table.complete_rows([name])]
        present = len(values) if counts is None else int(counts[complete].sum())
        found[name] = present, [values.min(), values.max()] if len(values) else []
    return table.rows, table.total, found


def _unused_in(read: Callable[[Array | None], Table], rows: Array, some: Array | None) -> Table:
    return read(rows if some is None else rows[some])


def _present(values: Array) -> Array:
    return np.asarray(~np.isnan(values) if values.dtype.kind == "f" else values != MISSING)


def _concatenated(batches: Sequence[Stored]) -> Array:
    return np.asarray(batches[0]) if len(batches) == 1 else np.concatenate(batches)
