"""Works out a mechanism's probability table, where it has one."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from daglens.errors import NotExactError, ParseError
from daglens.models.language.exact import MAX_EXACT_SUPPORT, TOO_MANY_STEPS, TooManyValuesError
from daglens.models.linear_forms import LinearForm
from daglens.models.mechanism import Evaluation, Mechanism, Outcomes, ProbabilityTable, States
from daglens.models.values import NearOne, snapped

MAX_ROWS = 20_000
_MOST_CELLS = 4_000_000
_ROWS_TO_JUDGE_BY = 50  # whether all can be done in the steps that are allowed
_ROWS_CHECKED = 256  # of a continuous variable, which has no table but may have faults


def tabulate(
    mechanism: Mechanism, parent_states: Sequence[States], evaluation: Evaluation
) -> tuple[ProbabilityTable | None, dict[int, ParseError]]:
    """The table, None for a continuous variable, and the rows in which the mechanism fails.

    A failure matters only if its row can occur, so such a row just gets the first state.
    """
    count = math.prod(map(len, parent_states))
    if count > MAX_ROWS:
        raise TooManyValuesError(
            f"its parents have more than the limit of {MAX_ROWS:,} combinations of values"
        )
    rows: list[Outcomes] = []
    faults, continuous, allowed = {}, False, evaluation.steps_left
    evaluation.known = {}
    for number, values in enumerate(itertools.product(*parent_states)):
        try:
            rows.append(
                mechanism.outcomes(dict(zip(mechanism.parents, values, strict=True)), evaluation)
            )
            continuous |= LinearForm in map(type, rows[-1])
        except ParseError as fault:
            rows.append({})
            faults[number] = fault
        except TooManyValuesError:
            raise
        except NotExactError:
            continuous = True
        if continuous and number >= _ROWS_CHECKED:
            break
        is_hopeless = (allowed - evaluation.steps_left) * count > 1.5 * allowed * (number + 1)
        if number == _ROWS_TO_JUDGE_BY and is_hopeless and not continuous:
            raise TooManyValuesError(TOO_MANY_STEPS)
    if len(faults) == count:
        raise faults[0]
    if continuous:
        return None, faults
    state_of: dict[Any, Any] = {}
    for value in mechanism.states or sorted(set().union(*rows)):
        last = next(reversed(state_of.values()), value)
        is_merged = evaluation.rounded and not mechanism.states
        state_of[value] = _merged(value, last) if is_merged else value
    states = tuple(dict.fromkeys(state_of.values()))
    if len(states) > MAX_EXACT_SUPPORT or len(states) * count > _MOST_CELLS:
        raise TooManyValuesError(f"its table would have {len(states) * count:,} cells")
    place = {state: at for at, state in enumerate(states)}
    cells = np.zeros((count, len(states)), float if evaluation.rounded else object)
    for number, row in enumerate(rows):
        for value, chance in (row or {states[0]: 1}).items():
            at = number, place[state_of[value]]
            cells[at] = cells[at] + chance if cells[at] else chance
    cells.flags.writeable = False
    table = ProbabilityTable(states, cells.reshape(*map(len, parent_states), -1), mechanism.parents)
    table.parent_states, table.rounded = parent_states, evaluation.rounded
    return table, faults


def _merged(value: Any, last: Any) -> Any:
    """`last` if the two differ only by rounding. A chance near 1 must stay apart from 1 itself."""
    if isinstance(value, NearOne) != isinstance(last, NearOne):
        return value
    return snapped(value, last)
