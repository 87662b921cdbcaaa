"""The rows of a study, in an order that depends only on their values and has no meaning."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens._util.threads import in_threads
from daglens.estimation.whole_table import WholeTable
from daglens.stats.learning.predictors import LEARNING_ROWS, Inputs, Predictor
from daglens.stats.learning.terms import MOST_INDICATORS, Term, matrix, plain_shapes
from daglens.stats.regression.anova import has_no_order, numbered, one_way
from daglens.tables.design import SampleDesign
from daglens.tables.options import CATEGORICAL, ORDINAL
from daglens.tables.table import Column, Table

_MOST_EXPANDED = (
    2_000_000  # past this, counts stay counts, and a row's pull on its own fit is nothing
)
LEVEL_MEAN = "\n"  # in the name of such a column, after its category's; no variable has one
_MANY_LEVELS, _FEW_GROUPS_IN_A_LEVEL = 20, 4
_BLOCKS_OF_TIME = 20
_WHOLE_GROUPS = 0.9  # the correlation of two exposures in one group


@dataclass(frozen=True, eq=False)
class Sample:
    columns: Mapping[str, Column]
    values: Mapping[str, Array]  # numbers, or codes of levels, as floats. NaN is missing.
    weights: Array  # with any counts in them
    counts: Array | None
    design: SampleDesign
    origins: Array  # each row's place in the table
    seed: int = 0
    learner: Any = None
    notices: tuple[str, ...] = ()
    whole: WholeTable | None = None  # if these rows are only a sample of those on a cluster

    @classmethod
    def of(cls, table: Table, seed: int, learner: Any) -> "Sample":
        rows, counts = np.flatnonzero(table.complete_rows([])), table.read_counts()
        if table.design.weights is not None:
            rows = rows[table.design.weights[rows] > 0]
        if counts is not None and table.total <= _MOST_EXPANDED:
            rows, counts = rows.repeat(counts[rows]), None
        values = {name: _as_floats(table.read(name)[rows]) for name in sorted(table.columns)}
        design = table.design.take(rows)
        extras = [
            part
            for part in (design.weights, design.times, None if counts is None else counts[rows])
            if part is not None
        ]
        keys = _keys([*values.values(), *extras])
        if design.clusters is not None:
            design, keys = _renumbered(design, keys)
        rows = rows[order := _order(keys)]
        design = design.take(order)
        weights = (
            np.ones(len(rows)) if design.weights is None else design.weights / design.weights.mean()
        )
        counts = None if counts is None else counts[rows]
        return cls(
            table.columns,
            {name: own[order] for name, own in values.items()},
            weights if counts is None else weights * counts,
            counts,
            design,
            rows,
            seed,
            learner,
        )

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: Array) -> "Sample":
        """By a mask."""
        if rows.all():
            return self
        return replace(
            self,
            values={name: own[rows] for name, own in self.values.items()},
            weights=self.weights[rows],
            counts=None if self.counts is None else self.counts[rows],
            design=self.design.take(rows),
            origins=self.origins[rows],
        )

    def with_codes_as_levels(self, names: Iterable[str], exposure: str, outcome: Array) -> "Sample":
        """Numbers that only label groups, as a school's does, become categories."""
        columns, values, notices = dict(self.columns), dict(self.values), list(self.notices)
        for name in sorted(n for n in names if not columns[n].categorical):
            present = ~np.isnan(values[name])
            is_cluster = name == self.design.columns.cluster
            if is_cluster or _are_codes(
                *(own[:LEARNING_ROWS] for own in (values[name], values[exposure], outcome))
            ):
                seen, codes = np.unique(values[name], return_inverse=True)
                levels = tuple(f"{value:.15g}" for value in seen[~np.isnan(seen)].tolist())
                columns[name] = replace(
                    columns[name], type=CATEGORICAL, levels=levels, ordered=False
                )
                values[name] = np.where(present, codes, np.nan)
                why = (
                    "it names the clusters"
                    if is_cluster
                    else "the outcome jumps from each of its values to the next"
                )
                notices.append(f"{name} is taken as {len(levels):,} categories, since {why}.")
        return replace(self, columns=columns, values=values, notices=tuple(notices))

    def observations(self, rows: Array | slice = slice(None)) -> int:
        return int((np.ones(len(self)) if self.counts is None else self.counts)[rows].sum())

    @cached_property
    def shares(self) -> Array:
        return np.asarray(self.weights / self.weights.sum())

    @cached_property
    def groups(self) -> Array | None:
        """Rows that are alike, and so must not predict one another."""
        design = self.design
        # With strata alone, each row is a cluster of its own.
        if design.clusters is not None and np.bincount(design.clusters).max() > 1:
            return np.asarray(np.unique(design.clusters, return_inverse=True)[1])
        if design.times is not None:
            return np.asarray(design.times * _BLOCKS_OF_TIME // (design.times.max() + 1))
        return None

    def design_effect(self, values: Array) -> float:
        """How many rows tell as much about `values` as one independent row would."""
        if self.groups is None:
            return 1.0
        _, groups, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
        return float(
            1 + (sizes @ sizes / len(self) - 1) * one_way(values, groups, sizes).correlation
        )

    def complete(self, names: Iterable[str]) -> Array:
        complete = np.ones(len(self), bool)
        for name in names:
            complete &= ~np.isnan(self.values[name])
        return complete

    def codes(self, name: str) -> Array:
        return np.nan_to_num(self.values[name], nan=-1).astype(np.int32)

    def numbers(self, name: str) -> Array:
        """Whole numbers that were read as categories get their values back; ordered words a
        rank.
        """
        column = self.columns[name]
        if not is_coded(column):
            return self.values[name]
        return np.array([*map(float, column.levels), np.nan]).take(self.codes(name))

    @cached_property
    def _predictors(self) -> dict[str, Predictor]:
        return {}

    def predictor(self, name: str) -> Predictor:
        if name not in self._predictors:
            self._predictors[name] = self._prepared(name)
        return self._predictors[name]

    def _prepared(self, name: str) -> Predictor:
        column = self.columns[name]
        if column.categorical and not (column.ordered and len(column.levels) > 2):
            return Predictor.of_levels(name, self.codes(name), len(column.levels))
        return Predictor.of_numbers(name, self.numbers(name))

    def inputs(self, names: Iterable[str], exposure: Array | None = None) -> Inputs:
        """With the `exposure`, a category of many levels brings each level's mean of it.

        That mean carries the levels' confounding, which their shrunk indicators would leave partly
        in (Mundlak 1978).
        """
        found = list(in_threads(self.predictor, sorted(names), len(self) > LEARNING_ROWS))
        numbers = [each.standard for each in found if each.standard is not None]
        for each in list(found):
            if exposure is None or each.is_numeric:
                continue
            codes, sizes = numbered(each.codes)
            is_unfitted = each.size > MOST_INDICATORS or self._leave_with_a_group(codes, len(sizes))
            if (is_unfitted or len(sizes) > _MANY_LEVELS) and one_way(
                exposure, codes, sizes
            ).p < 0.01:
                totals = np.maximum(np.bincount(each.codes, self.weights), 1e-300)
                for at, own in enumerate([exposure, *numbers * is_unfitted]):
                    means = np.bincount(each.codes, own * self.weights) / totals
                    found.append(
                        Predictor.of_numbers(f"{each.name}{LEVEL_MEAN}{at}", means[each.codes])
                    )
        return Inputs(
            {each.name: each for each in found},
            self.weights,
            self.groups,
            self.counts is not None,
            self.seed,
        )

    def _leave_with_a_group(self, codes: Array, count: int) -> bool:
        """Whether a fit without a row's group knows little or nothing of the row's level."""
        if self.groups is None:
            return False
        return len(np.unique(self.groups * count + codes)) < _FEW_GROUPS_IN_A_LEVEL * count


def _are_codes(values: Array, exposure: Array, outcome: Array) -> bool:
    """A measure of a group, such as its size, also has the outcome jump from value to value.

    To take one as categories does no harm, unless whole groups were exposed together.
    """
    present = ~np.isnan(values + exposure)
    if (values[present] % 1).any() or not has_no_order(values, outcome):
        return False
    return one_way(exposure[present], *numbered(values[present])).correlation < _WHOLE_GROUPS


def first_of(rows: Array, most: int) -> Array:
    """A mask of the first of the masked rows, which are a fair sample of them."""
    return np.asarray(rows & (rows.cumsum() <= most))


def plain_design(inputs: Inputs, rows: slice) -> tuple[Array, list[str]]:
    """A textbook regression's functions, without the constant; and the column of each."""
    terms = [Term((shape,)) for each in inputs.predictors.values() for shape in plain_shapes(each)]
    names = [
        term.shapes[0].column.partition(LEVEL_MEAN)[0] for term in terms for _ in range(term.width)
    ]
    return matrix(terms, inputs.part(rows), len(inputs.weights[rows])), names


def is_coded(column: Column) -> bool:
    return column.categorical and column.ordered and column.type != ORDINAL


def _as_floats(column: Array) -> Array:
    return (
        column.astype(float) if column.dtype.kind == "f" else np.where(column < 0, np.nan, column)
    )


def _mixed(keys: Array) -> Array:
    """The last step of SplitMix64, which sends like numbers far apart."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray(keys ^ (keys >> np.uint64(31)))


def _keys(columns: list[Array]) -> Array:
    """A hash of each row's ranks, so that neither the rows' order nor the units can matter."""
    keys = np.zeros(len(columns[0]), np.uint64)
    for ranks in in_threads(
        lambda own: np.unique(own, return_inverse=True)[1], columns, len(keys) > LEARNING_ROWS
    ):
        keys = _mixed(keys + ranks.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15))
    return keys


def _order(keys: Array) -> Array:
    """Each copy of a row gets a key of its own, so that the first rows are a fair sample."""
    order = np.argsort(keys)
    copies = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return np.asarray(order[np.argsort(_mixed(keys[order] + copies.astype(np.uint64)))])


def _renumbered(design: SampleDesign, keys: Array) -> tuple[SampleDesign, Array]:
    """Clusters are numbered by what they hold, and not by where the table first has them."""
    assert design.clusters is not None
    assert design.cluster_strata is not None
    totals = np.zeros(design.cluster_count, np.uint64)
    np.add.at(totals, design.clusters, keys)
    order = np.argsort(totals)
    clusters = np.argsort(order)[design.clusters]
    return replace(design, clusters=clusters, cluster_strata=design.cluster_strata[order]), _mixed(
        keys + totals[design.clusters]
    )
