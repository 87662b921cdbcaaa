"""Decides independence among finite variables, from their joint table."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import NotExactError
from daglens.models.independence.result import ROUNDING_TOLERANCE, Contrast
from daglens.models.inference.conditions import ConditionedModel
from daglens.models.inference.elimination import Elimination, require_listable
from daglens.models.inference.network import Network
from daglens.models.mechanism import ProbabilityTable
from daglens.models.model import Model
from daglens.models.sampling.simulator import SimulatedRows, Simulator
from daglens.models.values import Value, divided, probability_text

_SMALL_MODEL = 5_000  # cells of a joint table that is kept whole
_MANY_CELLS = 20_000
_STRATA_TRIED = 8


class FiniteIndependence:
    def __init__(self, model: Model, kept: Mapping[str, Value]) -> None:
        self.model, self._kept = model, kept

    @cached_property
    def _kept_codes(self) -> dict[str, int]:
        if not self._kept:
            return {}
        selection = Elimination(ConditionedModel(self.model, dict(self._kept), {}))
        selection.run(())  # some row must be kept
        return selection.seen

    def contrast(self, x: Sequence[str], y: Sequence[str], given: Sequence[str]) -> Contrast:
        """Two conditional probabilities that differ; nothing if there are none."""
        network = self.model.network
        if math.prod(len(self.model.states[name]) for name in (*x, *y, *given)) > _MANY_CELLS:
            for stratum in self._likely_strata(given):
                if found := self._contrast(network, x, y, [], stratum):
                    return found
        if (found := self._contrast(network, x, y, given, {})) or network.exact:
            return found
        # Floats can show a dependence, but only fractions can show that there is none.
        used = self.model.ancestors([*x, *y, *given, *self._kept])
        tables = {name: self.model.tables[name] for name in used}
        if irrational := [name for name, table in tables.items() if table.rounded]:
            raise NotExactError(
                f"the probabilities agree to nine digits, but those of {irrational[0]} are "
                "irrational"
            )
        rational = {name: _as_fractions(table) for name, table in tables.items()}
        exact = Network(
            self.model.mechanisms, {name: table for name, (table, _) in rational.items()}
        )
        found = self._contrast(exact, x, y, given, {})
        if found and not all(simple for _, simple in rational.values()):
            raise NotExactError("the probabilities differ by no more than the tables' rounding")
        return found

    def _likely_strata(self, given: Sequence[str]) -> list[dict[str, int]]:
        if not given:
            return []
        simulator = Simulator(self.model, given, seed=0)

        def strata(block: SimulatedRows) -> list[dict[str, int]]:
            for name in simulator.names:
                block.draw(name)
            return [{n: int(block.columns[n][row]) for n in given} for row in range(block.size)]

        return next(simulator.rows(_STRATA_TRIED, strata))

    @cached_property
    def _axes(self) -> list[str]:
        """The finite variables that vary."""
        model = self.model
        free = model.finite.difference(self._kept)
        return [name for name in model.mechanisms if name in free and len(model.states[name]) > 1]

    @cached_property
    def _whole(self) -> Array | None:
        if math.prod(len(self.model.states[name]) for name in self._axes) > _SMALL_MODEL:
            return None
        return self._joint(self.model.network, self._axes, {})

    def _joint(self, network: Network, names: Sequence[str], seen: dict[str, int]) -> Array:
        """With an axis for each of `names` that has several states."""
        shape = [size for name in names if (size := len(self.model.states[name])) > 1]
        require_listable(shape)
        return network.run(names, seen | self._kept_codes, {}).weights.reshape(shape)

    def _table(self, network: Network, names: Sequence[str], seen: dict[str, int]) -> Array:
        if seen or network is not self.model.network or self._whole is None:
            return self._joint(network, names, seen)
        asked = [self._axes.index(name) for name in names if name in self._axes]
        moved = np.moveaxis(self._whole, asked, range(len(asked)))
        return np.asarray(moved.reshape(math.prod(moved.shape[: len(asked)]), -1).sum(axis=1))

    def _contrast(
        self,
        network: Network,
        x: Sequence[str],
        y: Sequence[str],
        given: Sequence[str],
        seen: dict[str, int],
    ) -> Contrast:
        states = self.model.states
        shape = [math.prod(len(states[name]) for name in side) for side in (given, x, y)]
        table = self._table(network, [*given, *x, *y], seen).reshape(shape)
        by_x = table.sum(axis=2, keepdims=True)
        if network.exact:
            by_y = table.sum(axis=1, keepdims=True)
            differs = (table * by_y.sum(axis=2, keepdims=True) != by_x * by_y).any(axis=1)
            if not differs.any():
                return ()
        chances = (table / np.where(by_x > 0, by_x, 1)).astype(float)
        occurs = by_x > (0 if network.exact else 1e-140 * by_x.max())
        high, low = (
            np.where(occurs, chances, 0).max(axis=1),
            np.where(occurs, chances, 1).min(axis=1),
        )
        if not network.exact:
            differs = (high - low > ROUNDING_TOLERANCE * high) & (high > 1e-140)
            if not differs.any():
                return ()
        # The widest gap; among equals, the first stratum and the last value of y.
        gaps = np.where(differs, (high - low).round(12), -1)[:, ::-1]
        stratum, from_end = np.unravel_index(gaps.argmax(), gaps.shape)
        value = shape[2] - 1 - from_end
        rows = {
            row: divided(table.item(stratum, row, value), by_x.item(stratum, row, 0))
            for row in np.flatnonzero(occurs[stratum]).tolist()
        }

        def named(names: Sequence[str], number: Any) -> dict[str, Any]:
            codes = []
            for name in reversed(names):
                number, code = divmod(int(number), len(states[name]))
                codes.append((name, states[name][code]))
            return dict(reversed(codes))

        condition = named(given, stratum) | {n: states[n][code] for n, code in seen.items()}
        condition |= self._kept
        return tuple(
            (probability_text(named(y, value), named(x, row) | condition), rows[row])
            for row in sorted([min(rows, key=rows.__getitem__), max(rows, key=rows.__getitem__)])
        )


def _as_fractions(table: ProbabilityTable) -> tuple[ProbabilityTable, bool]:
    """The fractions that a table's floats stand for, and whether all of them are plainly meant."""
    cells = table.probabilities
    if cells.dtype == object:
        return table, True
    distinct, places = np.unique(cells, return_inverse=True)
    meant = list(map(_meant, distinct.tolist()))
    numbers = [
        Fraction(d) if m is None else m for d, m in zip(distinct.tolist(), meant, strict=True)
    ]
    exact = np.array(numbers, object)[places].reshape(cells.shape)
    exact = exact / exact.sum(axis=-1, keepdims=True)
    return ProbabilityTable(table.states, exact, table.parents), None not in meant


def _meant(number: float) -> Fraction | None:
    """0.30000000000000004 is 3/10, and 0.3333333333333333 is 1/3."""
    for fraction in (Fraction(f"{number:.11g}"), Fraction(number).limit_denominator(1_000_000)):
        if abs(fraction - Fraction(number)) <= min(3e-16, 1e-13 * number):
            return fraction
    return None
