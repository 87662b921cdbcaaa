"""How one variable arises from its parents."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import DaglensError, NotExactError, counted, quoted
from daglens.kernels.models.draws import SCALE
from daglens.models.linear_forms import LinearForm
from daglens.models.values import (
    Condition,
    Number,
    Value,
    as_numbers,
    conditions_text,
    find_state,
    holds,
)

States = tuple[Value, ...]
Outcomes = dict[Any, Number]  # the probability of each value, or of each `LinearForm`
MAX_STATES = 100_000
MAX_TABLE_CELLS = 50_000_000


@dataclass
class Evaluation:
    """What an exact evaluation may do, and what it has done."""

    linear: bool = False  # whether finite draws become sources of noise, and not branches
    means_only: bool = False  # whether a draw may be replaced by its mean
    steps_left: float = 1_000_000
    rounded: bool = False  # whether an irrational number was met
    # While a table is worked out: what some parts of its expression came to, and in how many steps.
    known: dict[object, tuple[Outcomes, float]] | None = None


@dataclass
class Rows:
    """Simulated rows. A variable that has states is held as codes into them."""

    size: int
    states: Mapping[str, States]
    columns: dict[str, Array] = field(default_factory=dict)

    def numbers(self, name: str) -> Array:
        if name not in self.states:
            return self.columns[name]
        return np.array(as_numbers(self.states[name]), float).take(self.columns[name])

    def meets(self, name: str, condition: Condition) -> Array:
        if name not in self.states:
            return np.asarray(holds(condition, self.columns[name]))
        return np.array([holds(condition, s) for s in self.states[name]], bool)[self.columns[name]]


class Mechanism:
    parents: tuple[str, ...]
    states: States | None  # None unless they are known without looking at the parents
    whole = False  # for one without states: whether it gives whole numbers

    def outcomes(self, values: Mapping[str, Any], evaluation: Evaluation) -> Outcomes:
        """The exact distribution when each parent is a value or a `LinearForm`."""
        raise NotImplementedError

    def draw(self, rows: Rows, random: np.random.Generator) -> Array:
        """A number for each row, or a code if there are `states`."""
        raise NotImplementedError

    def log_density(self, rows: Rows, random: np.random.Generator, value: float) -> Array | None:
        """For each row, or None if a drawn value would have to be compared with `value`."""
        return None


class TableError(DaglensError):
    """A fault in the probabilities of `variable`, in `row` if that is not None."""

    variable: str
    problem: str
    row: int | None

    @classmethod
    def of(cls, variable: str, problem: str, row: int | None = None) -> "TableError":
        error = cls(f"The table of {quoted(variable)} {problem}")
        error.variable, error.problem, error.row = variable, problem, row
        return error


class ProbabilityTable(Mechanism):
    """The probabilities of a variable's states: a row for each combination of its parents'.

    `probabilities` maps the parents' states to rows, or lists the rows with the last parent
    changing fastest. In a `Model` it is an array: an axis for each parent, and one for `states`.

    >>> ProbabilityTable(["dry", "wet"], {"no": [0.9, 0.1], "yes": [0.2, 0.8]}, parents="rain")
    <ProbabilityTable: 2 states, 1 parent>
    """

    states: States
    rounded = False  # whether it holds irrational numbers, as floats

    def __init__(
        self, states: Iterable[Value], probabilities: Any, parents: str | Iterable[str] = ()
    ) -> None:
        if isinstance(states, str) or not hasattr(states, "__iter__"):
            raise DaglensError(f'states must be a list such as ["no", "yes"], not {states!r}.')
        self.states = tuple(states.tolist() if isinstance(states, np.ndarray) else states)
        self.parents = (parents,) if isinstance(parents, str) else tuple(parents)
        self.probabilities = probabilities
        self.parent_states: Sequence[States] = ()

    def checked(self, name: str, parent_states: Sequence[States]) -> "ProbabilityTable":
        """This table as a read-only array whose rows sum to 1."""
        shape, rows = (*map(len, parent_states), len(self.states)), self.probabilities
        checked = ProbabilityTable(self.states, None, self.parents)
        checked.parent_states = parent_states
        if not isinstance(rows, np.ndarray) and isinstance(rows, Mapping):
            rows = checked._rows_in_order(name, rows)
        try:
            array = np.array(rows, float)
        except (TypeError, ValueError):
            raise TableError.of(name, "must be rows of numbers, all of one length.") from None
        flat = (math.prod(shape[:-1]), shape[-1])
        if array.shape not in (shape, flat):
            needs = (
                f"{counted(flat[0], 'row')} of {counted(flat[1], 'probability', 'probabilities')}"
            )
            raise TableError.of(name, f"needs {needs}, but has the shape {array.shape}.")
        checked.probabilities = checked._normalised(name, array.reshape(flat)).reshape(shape)
        checked.probabilities.flags.writeable = False
        return checked

    @cached_property
    def bounds(self) -> tuple[Array, Array, int]:
        """The `sizes`, `bounds` and `width` of `kernels.draws.draw_states`."""
        *sizes, count = self.probabilities.shape
        totals = self.probabilities.reshape(-1, count).astype(float).cumsum(axis=1)
        width = 1 << (count - 1).bit_length()
        bounds = np.full((len(totals), width), SCALE, np.uint32)
        bounds[:, :count] = np.rint(totals / totals[:, -1:].clip(1e-300) * SCALE)
        return np.array(sizes, np.int64), bounds.ravel(), width

    def combination(self, row: int) -> dict[str, Value]:
        """The parents' states in a row."""
        codes = np.unravel_index(row, [len(states) for states in self.parent_states] or 1)
        return {p: s[c] for p, s, c in zip(self.parents, self.parent_states, codes, strict=False)}

    def outcomes(self, values: Mapping[str, Any], evaluation: Evaluation) -> Outcomes:
        if any(isinstance(values[parent], LinearForm) for parent in self.parents):
            raise NotExactError("its table is not linear")
        at = (s.index(values[p]) for p, s in zip(self.parents, self.parent_states, strict=True))
        row = self.probabilities[(*at, ...)].tolist()
        return {state: chance for state, chance in zip(self.states, row, strict=True) if chance}

    def _rows_in_order(self, name: str, rows: Mapping[Any, Any]) -> list[Any]:
        if not self.parents:
            return [rows.get(state, 0) for state in self.states]
        found = {}
        for key, row in rows.items():
            values = key if isinstance(key, tuple) else (key,)
            combination = tuple(map(find_state, self.parent_states, values))
            if len(values) != len(self.parents) or None in combination:
                problem = f"has a row for {key!r}, which is not a state of each of {self.parents}."
                raise TableError.of(name, problem)
            found[combination] = row
        for row, combination in enumerate(itertools.product(*self.parent_states)):
            if combination not in found:
                raise TableError.of(name, f"has no row{self._for(row)}.")
        return [found[combination] for combination in itertools.product(*self.parent_states)]

    def _for(self, row: int) -> str:
        return f" for {conditions_text(self.combination(row))}" if self.parents else ""

    def _normalised(self, name: str, rows: Array) -> Array:
        if rows.size < 64:  # for so few, numpy's calls take longer than the sums
            few = rows.tolist()
            if all(abs(sum(row) - 1) <= 1e-13 and min(row) >= 0 for row in few):
                return rows
        if not rows.min() >= 0:
            row = int((rows >= 0).all(axis=1).argmin())
            problem = f"has the entry {rows[row].min():g}{self._for(row)}, which is no probability."
            raise TableError.of(name, problem, row)
        sums = rows @ np.ones(rows.shape[1])
        errors = np.abs(sums - 1)
        if (worst := errors.max()) <= 1e-13:
            return rows
        for row in np.flatnonzero(errors > 1.001e-3).tolist() if worst > 1.001e-3 else ():
            # Rounding to two decimals moves each entry by less than 0.005.
            slack = min(0.005 * np.count_nonzero(rows[row]), 0.025) - 1e-9
            if not (errors[row] < slack and np.allclose(rows[row].round(2), rows[row], 0, 1e-12)):
                problem = (
                    f"has probabilities that sum to {sums[row]:.6g}{self._for(row)}, not to 1."
                )
                raise TableError.of(name, problem, row)
        return rows / np.where(errors > 1e-13, sums, 1)[:, None]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, ProbabilityTable)
            and (self.states, self.parents) == (other.states, other.parents)
            and np.array_equal(self.probabilities, other.probabilities)
        )

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        sizes = counted(len(self.states), "state"), counted(len(self.parents), "parent")
        return f"<ProbabilityTable: {', '.join(sizes)}>"


def certain(value: Value, states: States | None) -> ProbabilityTable:
    """The mechanism of a variable that is set to a value."""
    states = states if states and value in states else (value,)
    return ProbabilityTable(states, np.array([int(state == value) for state in states], object))
