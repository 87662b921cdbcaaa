"""Whose an answer is. A variable marked selected keeps some rows, and answers speak of those."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from daglens.errors import DaglensError, listed, quoted
from daglens.models.model import Model
from daglens.models.values import Value, find_state, yes_state

POPULATION_ADVICE = "--population (population=True in Python) asks about all rows."


@dataclass(frozen=True)
class Whose:
    """The rows that an answer speaks of, in a model that has a selected variable."""

    population: bool  # whether they are all rows, selected or not
    selection: Mapping[str, Value]  # otherwise, the values that they have
    # The variables that are set and are causes of the selection: they change which rows it keeps.
    moved_by: tuple[str, ...] = ()


def kept_values(m: Model, named: Collection[str] = ()) -> dict[str, Value]:
    """Each selected variable's value in the rows that are kept, unless a question `named` one."""
    return {name: _kept_value(m, name) for name in sorted(m.graph.selected) if name not in named}


def _kept_value(m: Model, name: str) -> Value:
    if not (states := m.states.get(name)):
        return 1
    for state in (find_state(states, 1), yes_state(states)):
        if state is not None:
            return state
    raise DaglensError(
        f"{quoted(name)} is marked selected, so the rows in which it is 1 or yes are kept, but it "
        f"takes only {listed(map(str, states), 8)}. {POPULATION_ADVICE}"
    )


def whose(
    m: Model, population: bool, given: Collection[str] = (), do: Collection[str] = ()
) -> Whose | None:
    """None for a model without selection, where there is nothing to tell apart."""
    if not m.graph.selected:
        return None
    kept = {} if population else kept_values(m, {*given, *do})
    causes = m.graph.ancestors(kept, avoiding=do).intersection(do)
    return Whose(not kept, kept, tuple(sorted(causes)))
