"""Looks at a table before a search: columns of no use, a design, and columns made from others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from daglens.discovery.constraints import Constraints, relation
from daglens.errors import DataError, listed
from daglens.graphs.diagram import Pair
from daglens.graphs.knowledge import Knowledge
from daglens.stats.design.groupings import Grouping, is_clock
from daglens.stats.independence.protocol import IndependenceTest
from daglens.stats.scores.curves import with_curves
from daglens.stats.scores.features import Features
from daglens.stats.scores.functions import Function, functions_in, is_fixed_by
from daglens.stats.scores.score import row_weights
from daglens.stats.scores.unnamed_design import with_unnamed_design
from daglens.tables.frequencies import counts_notices
from daglens.tables.table import Table


def without_weightless_rows(table: Table) -> Table:
    weights = row_weights(table)[0]
    if weights is None or weights.all() or table.is_summary:
        return table
    return table.take(weights > 0)


def with_usable_clock(table: Table) -> Table:
    """Numbered days have a value for each row, as an identifier has, but they explain trends."""
    clocks = {
        name: replace(column, identifier=False)
        for name, column in table.columns.items()
        if column.identifier
        and not column.categorical
        and (is_clock(column) or name == table.design.columns.time)
    }
    return replace(table, columns={**table.columns, **clocks}) if clocks else table


def usable_columns(test: IndependenceTest) -> tuple[list[str], list[str]]:
    """And the notices. A column that no test can use would be joined to every other."""
    table = test.table
    flaws = {name: column.flaw(as_condition=False) for name, column in table.columns.items()}
    test.require_screening([name for name, flaw in flaws.items() if not flaw])
    names = sorted(name for name, flaw in flaws.items() if not flaw)
    notices = [f"{flaw}, so it is left out." for _, flaw in sorted(flaws.items()) if flaw]
    if len(names) < 2:
        raise DataError(" ".join(["Discovery needs two columns that vary.", *notices[:5]]))
    if table.count_batches is None:
        notices += counts_notices(names)
    return names, sorted(table.notices) + notices


def is_all_categorical(table: Table, names: Sequence[str]) -> bool:
    return all(table.columns[name].categorical for name in names)


def features_of(table: Table, names: Sequence[str], lines: Features) -> Features:
    """Categories alone seldom need their curves."""
    return lines if is_all_categorical(table, names) else with_curves(table, names, lines)


def _as_known(function: Function, knowledge: Knowledge) -> Function:
    """Where the table cannot tell which column was computed, the user may have."""
    members = sorted([function.column, *function.inputs])
    lasts = [last for last in members if all(knowledge.permits(each, last) for each in members)]
    can_be_turned = len(members) > 2 or function.is_copy
    if len(lasts) != 1 or not (can_be_turned or lasts == [function.column]):
        return function
    return Function(lasts[0], tuple(each for each in members if each != lasts[0]), function.is_copy)


def _needs_help(function: Function, table: Table, names: Sequence[str]) -> bool:
    """In a table of categories alone, the search may direct a function better by itself. But one
    that is named for its input, or for a level of that, was surely made from it.
    """
    source, name = table.columns[function.inputs[0]], function.column.casefold()
    words = (each.casefold() for each in (source.name, *source.levels) if len(each) > 2)
    is_named_for_it = any(word in name for word in words)
    return function.is_copy or is_named_for_it or not is_all_categorical(table, names)


@dataclass(eq=False)
class Prepared:
    table: Table
    constraints: Constraints
    features: Features | None = None
    functions: list[Function] = field(default_factory=list)
    grouping: Grouping | None = None

    @classmethod
    def of(cls, table: Table, constraints: Constraints, draws_functions: bool) -> "Prepared":

        names = constraints.names
        lines = Features.lines(table, names)
        table, grouping = with_unnamed_design(table, names, lines)
        features = features_of(table, names, lines)
        functions = [
            _as_known(each, constraints.users) for each in functions_in(table, names, features)
        ]
        for each in functions if draws_functions else ():
            if each.is_sure and _needs_help(each, table, names):
                constraints = constraints.with_function(each)
        return cls(table, constraints, features, functions, grouping)

    def add_functions(self, arrows: Sequence[Pair]) -> None:
        """The categories that their parents fix."""
        columns, parents = self.table.columns, dict[str, list[str]]()
        for tail, head in arrows if self.features else ():
            parents.setdefault(head, []).append(tail)
        known = {each.column for each in self.functions}
        known.update(name for each in self.functions if not each.is_sure for name in each.inputs)
        for name, own in sorted(parents.items()):
            is_new = len(own) > 1 and name not in known
            if (
                is_new
                and all(columns[each].categorical for each in own)
                and is_fixed_by(self.table, name, own)
            ):
                self.functions.append(Function(name, tuple(own)))

    def notices(self) -> Iterator[str]:
        if grouping := self.grouping:
            how = "that are close in" if grouping.in_time else "that have the same"
            yield grouping.advice(
                f"Rows {how} {listed(grouping.columns)} are correlated, so each counts for less "
                "than an independent one."
            )
        if stamp := self.constraints.stamp:
            yield f"{stamp} is taken as a time stamp, which has no causes. A later tier lifts that."
        for each in self.functions:
            if each.column in self.constraints.functions:
                yield f"{relation(each)}, so it has no other {'edge' if each.is_copy else 'cause'}."
            elif each.is_sure:
                yield f"{relation(each)}, so no test of it given the same can tell anything."
            elif len(each.inputs) == 1:
                yield (
                    f"{each.column} only tells whether there is any {each.inputs[0]}, and the data "
                    "cannot tell which came first. If it was computed, put it in a later tier."
                )
            else:
                yield (
                    f"Each of {listed(sorted([each.column, *each.inputs]))} is a function of the "
                    "rest, and the data cannot tell which was computed. Put that one in a later "
                    "tier, or leave it out."
                )
