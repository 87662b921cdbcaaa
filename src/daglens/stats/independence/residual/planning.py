"""Learns from a sample of a long table what its hypotheses need summed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from functools import cache
from itertools import compress, islice

import numpy as np

from daglens._util.arrays import Array
from daglens._util.threads import in_threads, one_blas_thread
from daglens.stats.design.variance import MOST_CLUSTERS
from daglens.stats.hypotheses import Hypothesis
from daglens.stats.independence.residual.blocks import End
from daglens.stats.independence.residual.set_sums import (
    SetPlan,
    modifiers_in,
    observations_in,
)
from daglens.stats.independence.residual.shared_basis import MOST_MODIFIERS
from daglens.stats.regression.coding import FREE, INDICATORS, CodedRows, Coding
from daglens.stats.regression.missed_groups import misfitted
from daglens.stats.regression.pilot import Pilot
from daglens.stats.regression.portable_basis import PortableBasis
from daglens.stats.regression.variable import Variable
from daglens.stats.whitening import whitener
from daglens.tables.options import ORDINAL
from daglens.tables.sampling import SAMPLE_ROWS, sample_of
from daglens.tables.table import Table

# A pilot's error adds a share width x rows / pilot rows^2 to the variance of some sums.
_PILOT_ROWS_PER_ROOT = 30
_ROWS_FOR_A_FUNCTION, _FEWEST_ROWS = 8, 200
_MOST_PRODUCTS = 100
_THREADED_ROWS = range(4_000, 70_000)  # fewer are not worth it; more take too much memory
_GLANCE = 100  # rows


class Detail(Enum):
    COARSE = auto()
    FINE = auto()
    STRATA = auto()  # a mean for each combination of categories, however thin


class Planner:
    def __init__(self, table: Table, names: Sequence[str], detail: Detail) -> None:
        self._n, self._detail = table.total, detail
        root, scale = min(table.total, 10**8) ** 0.25, 1 if detail is Detail.COARSE else 3
        most = min(round(scale * _PILOT_ROWS_PER_ROOT * root**2), SAMPLE_ROWS)
        sample = sample_of(table, most)
        ramps = round(scale * min(4 + root / 5, 16))
        self._products = min(round(scale**2 * min(root / 2, 24)), _MOST_PRODUCTS)
        self.codings = {n: Coding.of(table.columns[n], sample.read(n), ramps) for n in names}
        is_single = sample.total < table.total and table.count_batches is None
        self.rows = CodedRows(sample, self.codings, np.float32 if is_single else np.float64)
        self._cut_from = cache(self._cut_from_column)

    def plans(self, hypotheses: Sequence[Hypothesis]) -> list[SetPlan]:
        """They leave out hypotheses that need a fit on their rows, if only to say why not."""
        groups = defaultdict[tuple[str, ...], dict[int, Hypothesis]](dict)
        for number, hypothesis in enumerate(hypotheses):
            groups[hypothesis[2]][number] = hypothesis
        rows = self.rows.table.rows
        with one_blas_thread():
            found = in_threads(
                lambda group: self._plan(*group), groups.items(), rows in _THREADED_ROWS
            )
            return [plan for plan in found if plan]

    def _plan(self, given: tuple[str, ...], asked: Mapping[int, Hypothesis]) -> SetPlan | None:
        rows, conditions = self.rows, {name: self.codings[name] for name in given}
        times, sampled = observations_in(rows, given), rows.table.design.weights
        n = round(self._n * times.sum() / rows.table.total)
        basis = PortableBasis.choose(conditions, n, self._products, self._detail is Detail.STRATA)
        fewest = max(_ROWS_FOR_A_FUNCTION * basis.width, _FEWEST_ROWS)
        if times.sum() < fewest or not all(map(self._can_condition, given)):
            return None
        cut = frozenset[str]().union(*map(self._cut_from, given))
        usable = {
            name
            for name in {name for hypothesis in asked.values() for name in hypothesis[:2]} - cut
            if self.codings[name].width(FREE)
            and times.sum() - times[rows.absent(name)].sum() >= fewest
        }
        ends = sorted({name for x, y, _ in asked.values() if {x, y} <= usable for name in (x, y)})
        if not ends:
            return None
        mean_weight = 1.0 if sampled is None else float(times @ sampled / times.sum())
        weights = times if sampled is None else times * sampled / mean_weight
        is_thorough = self._detail is not Detail.COARSE
        pilot = Pilot.fit(basis, ends, rows, weights, is_thorough)
        kept = usable - pilot.determined
        modifiers = self._modifiers(conditions)
        return SetPlan(
            given,
            {number: each for number, each in asked.items() if kept.issuperset(each[:2])},
            pilot,
            {name: _end(self.codings[name]) for name in ends},
            modifiers,
            _whitener(modifiers_in(rows, modifiers), weights),
            mean_weight,
            self._misfits(pilot, given, times > 0),
            round(times.sum()),
            is_thorough,
        )

    def _can_condition(self, name: str) -> bool:
        """Not on what the sample cannot show to vary, nor on what describes a few clusters."""
        coding, design = self.codings[name], self.rows.table.design
        if not coding.width(FREE):
            return coding.column.constant
        if not 0 < design.cluster_count <= MOST_CLUSTERS:
            return True
        return not self._variable(name, self.rows.table.complete_rows([name])).cluster_count

    def _variable(self, name: str, rows: Array) -> Variable:
        sample = self.rows.table
        column, clusters = sample.columns[name], sample.design.take(rows).clusters
        values = sample.read(name)[rows]
        return Variable(name, values, column.levels, column.ordered, column.dates, clusters)

    def _cut_from_column(self, source: str) -> frozenset[str]:
        """The columns that are monotone functions or ranges of it. A glance rules out most."""
        sample, names = self.rows.table, [name for name in self.codings if name != source]
        glance = np.flatnonzero(sample.complete_rows([source]))
        glance = glance[:: len(glance) // _GLANCE + 1]
        glance = glance[np.argsort(sample.read(source)[glance])]
        values = np.array([sample.read(name)[glance] for name in names], float)
        levels = np.array([len(self.codings[name].column.levels) for name in names])
        steps = np.diff(np.where((levels[:, None] > 0) & (values < 0), np.nan, values))
        rises, falls = np.count_nonzero(steps > 0, axis=1), np.count_nonzero(steps < 0, axis=1)
        found = set()
        for name in compress(names, (np.minimum(rises, falls) == 0) | (rises + falls < levels)):
            if (rows := sample.complete_rows([name, source])).any():
                own, other = self._variable(name, rows), self._variable(source, rows)
                if len(own.values) > 1 and own.is_cut_from(other):
                    found.add(name)
        return frozenset(found)

    def _modifiers(self, given: Mapping[str, Coding]) -> tuple[tuple[str, int, int], ...]:
        shapes = {name: 1 if coding.is_scale else INDICATORS for name, coding in given.items()}
        every = (
            (name, shape, at)
            for name, shape in shapes.items()
            for at in range(min(given[name].width(shape), 3))
        )
        return tuple(islice(every, MOST_MODIFIERS))

    def _misfits(
        self, pilot: Pilot, given: Sequence[str], rows: Array
    ) -> dict[str, frozenset[str]]:
        numbers = (
            self.codings[name] for name in given if not self.codings[name].column.categorical
        )
        doubted = [z.column.name for z in numbers if z.column.dates or z.may_be_codes]
        if not doubted:
            return {}
        variables = [self._variable(name, rows) for name in doubted]
        features = pilot.evaluated(self.rows)[0][pilot.basis.width :]
        return {
            name: misfitted(features[pilot.owners.index(name)][rows], variables)
            for name in set(pilot.owners)
        }


def _end(coding: Coding) -> End:
    column = coding.column
    if not column.categorical:
        return End(column.name, (), 1, False, coding.width(FREE) > 1, False)
    labels = tuple(column.levels[code] for code in coding.commonest[: coding.width(INDICATORS)])
    return End(column.name, labels, len(labels), coding.is_scale, False, column.type == ORDINAL)


def _whitener(functions: Array, weights: Array) -> Array:
    """The strongest direction comes first."""
    means = functions @ weights / weights.sum()
    centred = functions - means[:, None]
    slopes = whitener((centred * weights) @ centred.T / weights.sum(), 1e-6)
    return np.column_stack([-slopes @ means, slopes])
