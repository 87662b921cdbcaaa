"""One question about one table: which plan its columns allow, and the rows that the plan needs."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens._util.names import Names
from daglens.errors import DaglensError, DataError, UnknownNameError, listed, quoted
from daglens.estimation.analysis import Analysis
from daglens.estimation.guides import Guides
from daglens.estimation.methods.exposures import MOST_ARMS, exposures_of, outcome_of
from daglens.estimation.plan import INSTRUMENT, Asked, Plan, plan_for
from daglens.estimation.sample import Sample, first_of, plain_design
from daglens.estimation.whole_table import WholeTable
from daglens.graphs.classes.graph_class import AnyGraph
from daglens.graphs.graph import Graph
from daglens.stats.design.groupings import TIME, Grouping, possible_groupings, strongest
from daglens.stats.regression.glm import solved
from daglens.tables.load import LATENT_ADVICE, load_table, variables_with_columns
from daglens.tables.matching import loose
from daglens.tables.options import TableOptions
from daglens.tables.sampling import sample_by_cells
from daglens.tables.table import Table

_ROWS_FOR_A_GROUPING = 200_000
_UNLIKELY_INFLATION = 2  # of the variance: what a column of mere numbers must show
_FEWEST_GROUPS_OF_A_VARIABLE = 20


@dataclass(frozen=True, eq=False)
class Study:
    graph: AnyGraph
    asked: Asked
    data: Any
    options: TableOptions
    among_exposed: bool = False
    extrapolates: bool = False
    reference: object = None
    event: object = None
    learner: Any = None
    seed: int = 0
    tiers: tuple[Names, ...] = ()

    @cached_property
    def available(self) -> frozenset[str]:
        """The diagram's observed variables that the table has."""
        return frozenset(
            variables_with_columns(self.data, sorted(self.graph.observed), self.options)
        )

    def table(self, names: Collection[str]) -> Table:
        table = load_table(
            self.data,
            sorted({*names, *self.asked.exposure, *self.asked.outcome}),
            self.options,
            LATENT_ADVICE,
        )
        if table.is_summary:
            raise DataError(
                "An estimate needs the rows themselves, and this is a correlation matrix."
            )
        return table

    def grouped(self, table: Table, grouping: Grouping) -> tuple["Study", Table]:
        """With that in its design. The workers of a cluster read it as if it had been named."""
        if not table.remote:
            return self, replace(table, design=grouping.added_to(table.design))
        study = replace(
            self, options=replace(self.options, design=grouping.named(self.options.design))
        )
        return study, study.table(table.columns)

    def plan_on(self, g: AnyGraph, asked: Asked, table: Table) -> Plan:
        numbers = [name for name, column in table.columns.items() if not column.categorical]
        return plan_for(g, asked, table.incomplete, numbers)

    def planned(self) -> tuple[Plan, Table]:
        """What is read can change the plan: a column may have gaps, or numbers for categories."""
        g, plan = self.graph, plan_for(self.graph, self.asked)
        try:
            table = self.table(plan.variables)
        except UnknownNameError:
            if not (found := self._without_absent_columns(plan)):
                raise
            g, plan = found
            table = self.table(plan.variables)
        if (better := self.plan_on(g, self.asked, table)) != plan:
            plan, table = better, self.table(better.variables)
        if further := self.causes_of_outcome(table) - table.columns.keys():
            table = self.table(plan.variables | further)
        if absent := sorted(g.latent - self.graph.latent):
            note = f"The table has no column for {listed(absent)}, and the effect needs none."
            plan = replace(plan, notes=(*plan.notes, note))
        return plan, table

    def _without_absent_columns(self, plan: Plan) -> tuple[Graph, Plan] | None:
        """Only if the same method still works: a misspelt name must not change that."""
        g, absent = self.graph, set(self.graph.observed) - self.available
        if not isinstance(g, Graph) or absent & (
            self.asked.exposure | self.asked.outcome | self.asked.include
        ):
            return None
        with suppress(DaglensError):
            other = plan_for(g := g.replace(latent=g.latent | absent), self.asked)
            return (g, other) if other.method == plan.method else None
        return None

    def effects(self) -> set[str]:
        """The loose names of what the exposure causes. A length of stay is no part of a design."""
        names = set(map(loose, self.graph.representative.descendants(self.asked.exposure)))
        pairs = (set(map(loose, pair)) for pair in (self.options.rename or {}).items())
        return names.union(*(pair for pair in pairs if pair & names))

    def causes_of_outcome(self, table: Table) -> frozenset[str]:
        """If it is missing in some rows, all its measured causes may tell why, and what it was."""
        if table.incomplete.isdisjoint(self.asked.outcome):
            return frozenset()
        return (
            self.graph.representative.ancestors(self.asked.outcome) & self.available
        ) - self.asked.outcome

    def analysis(self, table: Table, plan: Plan) -> Analysis:
        (y,) = self.asked.outcome
        for name in sorted(plan.variables | self.asked.exposure | {y}):
            column = table.columns[name]
            if column.missing == 1 or (column.identifier and column.categorical):
                raise DataError(f"{column.flaw(as_condition=True)}.")
        whole, chances = table, None
        if table.remote:
            named = min(self.asked.exposure), y, *self.asked.include
            table, chances = sample_by_cells(
                table, [name for name in named if len(table.columns[name].levels) <= MOST_ARMS]
            )
        sample = Sample.of(table, self.seed, self.learner)
        outcome, event = outcome_of(sample, y, self.event)
        sample = sample.with_codes_as_levels(
            table.columns.keys() - self.asked.exposure - {y} - plan.through,
            min(self.asked.exposure),
            outcome,
        )
        exposures = exposures_of(sample, sorted(self.asked.exposure), self.reference)
        causes = frozenset(
            n for n in self.causes_of_outcome(table) if not table.columns[n].flaw(False)
        )
        if chances is not None and table.total < whole.total:
            moving = [*sorted(self.asked.exposure), *sorted(plan.through | self.asked.include)]
            guides = Guides.learn(table, moving, y, _values_of_levels(sample, y, outcome))
            notice = (
                f"The effect and its interval are from all {whole.total:,} rows. Overlap, balance "
                f"and other counts of rows are from a sample of {table.total:,}."
            )
            sample = replace(
                sample,
                whole=WholeTable.of(whole, table, chances, guides),
                notices=(*sample.notices, notice),
            )
        return Analysis(
            table,
            sample,
            exposures,
            y,
            outcome,
            self.among_exposed,
            self.extrapolates,
            causes,
            event,
        )


def _values_of_levels(sample: Sample, name: str, outcome: Array) -> Array | None:
    if not (levels := sample.columns[name].levels):
        return None
    values, present = np.zeros(len(levels)), sample.complete([name])
    values[sample.codes(name)[present]] = outcome[present]
    return values


def unnamed_grouping(study: Study, analysis: Analysis, plan: Plan) -> tuple[Grouping, str] | None:
    """A design that the user did not name, if it would make the interval too narrow.

    That takes both the exposure (or the instrument) and the outcome to be alike within groups.
    """
    sample, table, named = analysis.sample, analysis.table, analysis.table.design.columns
    if named.cluster is not None or sample.counts is not None:
        return None
    effects = study.effects()
    groupings = [
        each
        for each in possible_groupings(table, table.read_unused())
        if each.columns[0] in table.columns or loose(each.columns[0]) not in effects
    ]
    if not groupings:
        return None
    complete = sample.complete(analysis.needed(plan)) & ~np.isnan(analysis.outcome)
    rows = first_of(complete, _ROWS_FOR_A_GROUPING)
    part, is_instrument = sample.take(rows), plan.method == INSTRUMENT
    moved = part.numbers(min(plan.through)) if is_instrument else analysis.exposures[0].values(part)
    groupings = [
        each
        for each in groupings
        if each.columns[0] not in table.columns or _is_assigned_by(each.codes[part.origins], moved)
    ]
    if not groupings:
        return None
    design = np.vstack(
        [np.ones(len(part)), plain_design(part.inputs(plan.adjusted_for), slice(None))[0]]
    )
    values = np.array([moved, analysis.outcome[rows]])
    first, second = values - solved(design @ design.T, design @ values.T).T @ design
    if len(part) < 3 or not (
        found := strongest(
            groupings, part.origins, [(first, second)], _UNLIKELY_INFLATION, table.thinning
        )[0]
    ):
        return None
    columns = listed(map(quoted, found.columns))
    alike = f"close in {columns}" if found.kind == TIME else f"with the same {columns}"
    return found, found.advice(
        f"Rows {alike} are alike, and the interval allows for that. If that is for a common cause, "
        "it belongs in the diagram."
    )


def _is_assigned_by(groups: Array, exposure: Array) -> bool:
    """A variable's groups are otherwise only its own effect, which the learner follows."""
    seen, first, own = np.unique(groups, return_index=True, return_inverse=True)
    return len(seen) >= _FEWEST_GROUPS_OF_A_VARIABLE and bool(
        (exposure == exposure[first][own]).all()
    )
