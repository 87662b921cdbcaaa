"""A table or a model, as the joint distribution of any few of its variables."""

import logging
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import Advice, DaglensError, DataError, Remedy, counted, listed, quoted
from daglens.estimation.categories.grids import Grid, require_cells
from daglens.models.inference.conditions import condition_on
from daglens.models.inference.queries import listed_states
from daglens.models.inference.solving import solver
from daglens.models.model import Model
from daglens.models.values import Value, yes_state
from daglens.tables.distinct import distinct_rows
from daglens.tables.load import load_table
from daglens.tables.options import TableOptions
from daglens.tables.table import Table

MOST_CODED_LEVELS = 100  # a formula has no use for numbers, so more of them count as categories
_log = logging.getLogger("daglens")


class Source(Protocol):
    levels: Mapping[str, Sequence[Value]]
    observations: float  # infinite for a model

    def joint(self, names: Collection[str]) -> Grid:
        """In proportion to the probabilities."""

    def described(self, cell: Mapping[str, int]) -> str:
        """From the places on some axes of `joint`, such as "age = old and drug = no"."""


class Rows:
    """Rows of categories. Variables that a formula never parts share an axis, the first one's."""

    def __init__(
        self,
        levels: Mapping[str, Sequence[Value]],
        codes: Mapping[str, Array],
        weights: Array,
        groups: Iterable[Sequence[str]] = (),
    ) -> None:
        self.levels, self.codes = levels, dict(codes)
        self.weights, self.observations = weights, float(weights.sum())
        self.sizes = {name: len(levels) for name, levels in self.levels.items()}
        self._combinations: dict[str, dict[str, Array]] = {}
        for first, *others in filter(lambda group: group[1:], groups):
            columns = [self.codes.pop(name) for name in (first, *others)]
            seen, self.codes[first] = np.unique(columns, axis=1, return_inverse=True)
            self._combinations[first] = dict(zip((first, *others), seen, strict=True))
            self.sizes[first] = seen.shape[1]

    def joint(self, names: Collection[str]) -> Grid:
        axes, shape, cells = self.cells(names)
        return Grid(axes, np.bincount(cells, self.weights, math.prod(shape)).reshape(shape))

    def cells(self, names: Collection[str]) -> tuple[tuple[str, ...], list[int], Array]:
        """The axes for some variables, their lengths, and the cell of each row."""
        axes = tuple(sorted(self.codes.keys() & names))
        require_cells(shape := [self.sizes[name] for name in axes])
        cells = np.zeros(len(self.weights), np.int64)
        for name in axes:
            cells = cells * self.sizes[name] + self.codes[name]
        return axes, shape, cells

    def described(self, cell: Mapping[str, int]) -> str:
        codes = dict(cell)
        for axis in cell.keys() & self._combinations:
            codes |= {name: seen[cell[axis]] for name, seen in self._combinations[axis].items()}
        return _described(self.levels, codes)


class Distribution:
    def __init__(self, model: Model, names: Iterable[str], selected: Iterable[str]) -> None:
        for name in (names := sorted(names)):
            model.require_variable(name)
        self.levels: Mapping[str, Sequence[Value]] = {
            name: listed_states(model, name) for name in names
        }
        self.observations = math.inf
        unmarked = [n for n in selected if n in model.graph and n not in model.graph.selected]
        kept = {name: yes_state(listed_states(model, name)) for name in unmarked}
        if unclear := [name for name, state in kept.items() if state is None]:
            raise DaglensError(
                f"No state of {quoted(unclear[0])} clearly means that a row is selected."
            )
        self._conditioned = condition_on(model, kept, None)

    def joint(self, names: Collection[str]) -> Grid:
        axes = tuple(sorted(names))
        require_cells(shape := [len(self.levels[name]) for name in axes])
        chances = solver(self._conditioned, axes).chances(axes)
        return Grid(
            axes,
            np.array(chances, object if self._conditioned.model.exact else float).reshape(shape),
        )

    def described(self, cell: Mapping[str, int]) -> str:
        return _described(self.levels, cell)


def _described(levels: Mapping[str, Sequence[Value]], codes: Mapping[str, int]) -> str:
    return listed(f"{name} = {levels[name][code]}" for name, code in sorted(codes.items()))


def source_of(
    data: Any,
    names: Collection[str],
    selected: Collection[str],
    counts: str | None,
    reading: Mapping[str, Any],
    groups: Iterable[Sequence[str]] = (),
) -> Source:
    if isinstance(data, Model):
        if counts is not None or any(reading.values()):
            raise DaglensError(
                "counts and the options for reading are for a table, and this is a model."
            )
        return Distribution(data, names, selected)
    options = TableOptions(
        counts,
        **reading,
        selected=tuple(sorted(selected)),
        empty_levels=False,
        most_coded_levels=MOST_CODED_LEVELS,
    )
    table = load_table(data, sorted(names), options)
    require_categories(table, names)
    table = (
        replace(distinct_rows(table, sorted(names)), notices=table.notices)
        if table.remote
        else table
    )
    rows, frequencies = table.complete_rows(names), table.read_counts()
    weights = np.ones(rows.sum()) if frequencies is None else frequencies[rows].astype(float)
    if not weights.any():
        raise DataError(f"No row has values for all of {listed(map(quoted, sorted(names)))}.")
    for notice in table.notices:
        _log.warning(notice)
    if left_out := table.total - int(weights.sum()):
        _log.warning(
            f"{counted(left_out, 'row')} of {table.total:,} lack a value of "
            f"{listed(sorted(table.incomplete), last='or')}, and are left out."
        )
    levels = {name: column.levels for name, column in table.columns.items()}
    return Rows(levels, {name: table.read(name)[rows] for name in levels}, weights, groups)


def require_categories(table: Table, names: Iterable[str]) -> None:
    for column in (table.columns[name] for name in sorted(names)):
        if column.identifier or not column.categorical:
            raise DataError(
                Advice(
                    f"The formula needs categories, and {quoted(column.name)} has "
                    f"{'a value of its own in most rows' if column.identifier else 'numbers'}.",
                    "Cut it into bands, or if its numbers are codes, say "
                    f"--types {column.name}=categorical (types=).",
                    Remedy("types", "categorical", column.source),
                )
            )
