"""Turns each column into a few numbers for each row: a line, or indicators."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from daglens._util.arrays import Array
from daglens.stats.scores.score import row_weights
from daglens.tables.options import ORDINAL
from daglens.tables.table import Column, Table

MOST_LEVELS, FEWEST_IN_A_LEVEL = 100, 10  # further and rarer levels share an indicator
_FEWEST_TOGETHER = 10  # rows
_WILD = 15  # a kurtosis. Past it, a few rows would decide every correlation.


def is_a_scale(column: Column) -> bool:
    return not column.categorical or column.ordered or len(column.levels) <= 2


def numbers_in(table: Table, name: str) -> Array:
    """Whole numbers that were read as categories get their values back; other levels a rank."""
    column, values = table.columns[name], table.read(name)
    if not column.categorical:
        return values
    is_coded = column.ordered and column.type != ORDINAL
    places = map(float, column.levels) if is_coded else range(len(column.levels))
    return np.array([*places, np.nan]).take(values)


def _indicators(table: Table, name: str) -> Array:
    codes, counts = table.read(name), table.read_counts()
    sizes = np.bincount(codes[codes >= 0], None if counts is None else counts[codes >= 0], 1)
    common = np.argsort(-sizes, kind="stable")[:MOST_LEVELS]
    common = common[: max(np.count_nonzero(sizes >= FEWEST_IN_A_LEVEL), 1)]
    if sizes.sum() - sizes[common].sum() < FEWEST_IN_A_LEVEL:
        common = common[1:] if len(common) > 1 else common  # the commonest is the reference
    return np.where(codes < 0, np.nan, codes == common[:, None])


def _normal_scores(values: Array, weights: Array | None) -> Array:
    present, scores = ~np.isnan(values), np.full(len(values), np.nan)
    codes = np.unique(values[present], return_inverse=True)[1]
    sizes = np.bincount(codes, None if weights is None else weights[present])
    scores[present] = ndtri(((sizes.cumsum() - sizes / 2) / sizes.sum()).clip(1e-9, 1 - 1e-9))[
        codes
    ]
    return scores


@dataclass(frozen=True, eq=False)
class Features:
    """Each has mean 0 and variance 1 where its variable has a value, and is 0 elsewhere."""

    values: Array
    owners: Array  # the variable of each, in order
    absent: Array | None  # for each variable, the rows that lack it
    weights: Array | None
    n: float
    # If these are of a sample: their correlations in the whole table, and its observations.
    of_all_rows: tuple[Array, float] | None = None

    @classmethod
    def lines(cls, table: Table, names: Sequence[str]) -> "Features":
        """A number or a scale as it is, and an indicator for each level of another category."""
        blocks = [
            numbers_in(table, name)[None]
            if is_a_scale(table.columns[name])
            else _indicators(table, name)
            for name in names
        ]
        values, (weights, n) = np.concatenate(blocks, dtype=float), row_weights(table)
        owners = np.repeat(np.arange(len(names)), list(map(len, blocks)))
        has_holes = not table.incomplete.isdisjoint(names)
        absent = np.array([np.isnan(block[0]) for block in blocks]) if has_holes else None
        found = cls(values, owners, absent, weights, n)
        found.standardise(values, owners)
        squares = np.square(values)
        is_number = np.array([not table.columns[name].categorical for name in names])[owners]
        is_wild = is_number & (found.means(squares * squares, owners) > _WILD)
        for at in np.flatnonzero(is_wild & (not table.is_summary)).tolist():
            values[at] = _normal_scores(blocks[owners[at]][0], weights)
            found.standardise(values[at : at + 1], owners[at : at + 1])
        return found

    @cached_property
    def starts(self) -> Array:
        return np.searchsorted(self.owners, np.arange(self.owners[-1] + 2))

    @cached_property
    def present(self) -> Array:
        """Of each variable, the share of the weight."""
        if self.absent is None:
            return np.ones(self.owners[-1] + 1)
        return np.asarray((self.weighted(~self.absent).sum(axis=1) / self.n).clip(1e-300))

    @cached_property
    def products(self) -> Array:
        """The correlations, if there are no holes."""
        return np.asarray(self.weighted(self.values) @ self.values.T / self.n)

    @cached_property
    def together(self) -> Array:
        """For each pair of variables, the weight of the rows that have both."""
        if self.absent is None:
            return np.full((self.owners[-1] + 1,) * 2, self.n)
        return np.asarray(self.weighted(~self.absent) @ (~self.absent).T.astype(float))

    @cached_property
    def comparable(self) -> Array:
        """For each pair of variables, whether enough rows have both, and both vary in those."""
        found = self.together >= _FEWEST_TOGETHER
        if self.absent is None:
            return found
        shown, together = (~self.absent).T.astype(float), self.together[self.owners].clip(1e-300)
        means, squares = (self.weighted(self.values**k) @ shown / together for k in (1, 2))
        varies = np.logical_or.reduceat(squares - means**2 > 1e-9, self.starts[:-1])
        return np.asarray(found & varies & varies.T)

    def weighted(self, values: Array) -> Array:
        return values if self.weights is None else values * self.weights

    def means(self, values: Array, owners: Array) -> Array:
        sums = values.sum(axis=-1) if self.weights is None else values @ self.weights
        return np.asarray(sums / (self.n * self.present[owners]))

    def centre(self, values: Array, owners: Array) -> None:
        if self.absent is not None:
            np.copyto(values, 0, where=self.absent[owners])
        values -= self.means(values, owners)[..., None]
        if self.absent is not None:
            np.copyto(values, 0, where=self.absent[owners])

    def standardise(self, values: Array, owners: Array) -> None:
        self.centre(values, owners)
        # First to about 1, so that squares cannot overflow.
        spans = np.ptp(values, axis=1, keepdims=True)
        values /= np.where(spans > 0, spans, np.inf)
        variances = self.means(np.square(values), owners)
        values /= np.sqrt(np.where(variances > 1e-20, variances, np.inf))[:, None]
