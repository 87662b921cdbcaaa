"""Null hypotheses of the form: column x is independent of column y, given some others."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, count

import numpy as np

from daglens._util.arrays import Array, ranges

Hypothesis = tuple[str, str, tuple[str, ...]]  # x, y and the conditioning columns
Advance = Callable[[float], None]  # is told how many more hypotheses' worth of work is done


def hypothesis(x: str, y: str, given: Iterable[str]) -> Hypothesis:
    """With its names sorted, so that equal hypotheses compare equal."""
    return min(x, y), max(x, y), tuple(sorted(given))


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """Many hypotheses as arrays, since a search asks millions. Columns are positions in `names`.

    Hypothesis i is about `x[i]` and `y[i]`, given the set numbered `s = given[i]`, whose columns
    are `members[starts[s]:starts[s + 1]]`. Those with the same set can share work.
    """

    names: Sequence[str]
    x: Array
    y: Array
    given: Array
    starts: Array
    members: Array

    @classmethod
    def of(cls, listed: Iterable[Hypothesis]) -> "Hypotheses":
        column = defaultdict[str, int](count().__next__)
        sets = defaultdict[tuple[str, ...], int](count().__next__)
        numbers = [n for x, y, given in listed for n in (column[x], column[y], sets[given])]
        members = np.array([column[name] for given in sets for name in given], np.int64)
        starts = np.array([0, *accumulate(map(len, sets))])
        x, y, given = np.array(numbers, np.int64).reshape(-1, 3).T
        return cls(list(column), x, y, given, starts, members)

    @classmethod
    def from_rows(cls, names: Sequence[str], rows: Array) -> "Hypotheses":
        """Each row is x, y, and then the conditioning columns."""
        size, members = rows.shape[1] - 2, rows[:, 2:].ravel()
        given = np.arange(len(rows)) if size else np.zeros(len(rows), np.int64)
        starts = size * np.arange(len(rows) + 1 if size else 2)
        return cls(names, rows[:, 0], rows[:, 1], given, starts, members)

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, number: int) -> Hypothesis:
        given = tuple(map(self.names.__getitem__, self.set_of(number).tolist()))
        return self.names[self.x[number]], self.names[self.y[number]], given

    def __iter__(self) -> Iterator[Hypothesis]:
        return map(self.__getitem__, range(len(self)))

    def set_of(self, number: int) -> Array:
        """The conditioning columns of one hypothesis."""
        return self.members[self.starts[self.given[number]] : self.starts[self.given[number] + 1]]

    def take(self, numbers: Array) -> "Hypotheses":
        if len(numbers) == len(self) and (np.diff(numbers) == 1).all():
            return self
        sets, given = np.unique(self.given[numbers], return_inverse=True)
        sizes = self.starts[sets + 1] - self.starts[sets]
        members = self.members[ranges(self.starts[sets], sizes)]
        starts = np.concatenate([[0], sizes.cumsum()])
        return Hypotheses(self.names, self.x[numbers], self.y[numbers], given, starts, members)

    def used(self) -> Array:
        """A mask of the `names` that any hypothesis has."""
        used = np.zeros(len(self.names), bool)
        used[self.x] = used[self.y] = used[self.members] = True
        return used

    def over_given(self, operation: np.ufunc, values: Array) -> Array:
        """For each hypothesis, `values` (one for each name) combined over its conditioning set."""
        padded = np.append(values[self.members], operation.identity)
        by_set = operation.reduceat(padded, self.starts[:-1])
        by_set[self.starts[:-1] == self.starts[1:]] = operation.identity
        return np.asarray(by_set[self.given])

    def involving(self, columns: Sequence[bool]) -> Array:
        """A mask of the hypotheses that have any of the masked `names`."""
        if not any(columns):
            return np.zeros(len(self), bool)
        mask = np.array(columns)
        return np.asarray(mask[self.x] | mask[self.y] | self.over_given(np.logical_or, mask))
