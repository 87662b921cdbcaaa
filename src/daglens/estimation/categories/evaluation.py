"""The value of a formula for an effect."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens._util.display import Displayable
from daglens.errors import DaglensError, DataError, listed, quoted, unknown_name
from daglens.estimation.categories.grids import Grid, sum_of_product
from daglens.estimation.categories.sources import Source, source_of
from daglens.identification.formulas.estimand import Estimand
from daglens.identification.formulas.expressions import Factor, Probability, Product, Sum
from daglens.models.values import Value, find_state


class Evaluation:
    """`grid` has P(outcome | do(exposure), given) for all their values at once."""

    def __init__(self, estimand: Estimand, source: Source) -> None:
        self.source, self._outcome = source, estimand.question.outcome
        self._known: dict[Factor, Grid] = {}
        self._divisors: list[Grid] = []  # a cell without a value is numbered through all of these
        self._starts = [1]
        self.grid = self._sum(estimand.formula, ())
        if free := estimand.any_value_of:
            self.grid = self._averaged(self.grid, free)

    def why_undefined(self, code: float) -> str:
        at = bisect_right(self._starts, -code) - 1
        divisor = self._divisors[at]
        place = np.unravel_index(int(-code) - self._starts[at], divisor.values.shape)
        cell = self.source.described(dict(zip(divisor.names, map(int, place), strict=True)))
        if np.isinf(self.source.observations):
            return f"The formula divides by the probability of {cell}, which is zero."
        return f"The formula divides by the share of rows with {cell}, and there are none."

    def _sum(self, terms: Product, over: Iterable[str]) -> Grid:
        def powers(sign: int) -> list[Grid]:
            return [self._factor(f) for f, power in terms.items() for _ in range(sign * power)]

        if not (below := powers(-1)):
            return sum_of_product(powers(1), frozenset(over))
        return self._divided(sum_of_product(powers(1), ()), sum_of_product(below, ())).summed(
            frozenset(over)
        )

    def _factor(self, factor: Factor) -> Grid:
        if factor not in self._known:
            if isinstance(factor, Sum):
                self._known[factor] = self._sum(factor.terms, factor.over)
            else:
                joint = self.source.joint(factor.variables)
                self._known[factor] = self._divided(joint, joint.summed(factor.of))
        return self._known[factor]

    def _divided(self, above: Grid, below: Grid) -> Grid:
        names = tuple(above.sizes | below.sizes)
        codes = -np.arange(below.values.size).reshape(below.values.shape) - self._starts[-1]
        self._divisors.append(below)
        self._starts.append(self._starts[-1] + below.values.size)
        top = above.along(names)
        bottom = Grid(below.names, np.where(below.values == 0, codes, below.values)).along(names)
        ratio = np.where(bottom < 0, bottom, np.where(top < 0, top, top / bottom))
        return Grid(names, ratio)

    def _averaged(self, grid: Grid, free: frozenset[str]) -> Grid:
        """Each value of `free` gives the answer, so those that can are weighted by their rows."""
        known = grid.summed(self._outcome)
        weights = self.source.joint({*known.names} & self.source.levels.keys()).times(
            Grid(known.names, (known.values >= 0).astype(int))
        )
        found = self._divided(weights.times(grid).summed(free), weights.summed(free))
        # Where no value will do, the reason is that of any one of them.
        reasons = grid.summed(free).along(found.names)
        return Grid(
            found.names, np.where((found.values < 0) & (reasons < 0), reasons, found.values)
        )


def never_parted(estimand: Estimand) -> list[list[str]]:
    """Groups of variables that play the same part in every factor, and so can share an axis."""
    parts, waiting = defaultdict[str, list[tuple[int, int]]](list), list(estimand.formula)
    numbers: dict[Factor, int] = {}
    while waiting:
        if (factor := waiting.pop()) in numbers:
            continue
        numbers[factor] = len(numbers)
        for role, names in enumerate(factor if isinstance(factor, Probability) else [factor.over]):
            for name in names:
                parts[name].append((numbers[factor], role))
        waiting += factor.terms if isinstance(factor, Sum) else ()
    groups = defaultdict(list)
    for name in sorted(parts.keys() - set().union(*estimand.question[:3])):
        groups[tuple(parts[name])].append(name)
    return list(groups.values())


def _evaluation(
    estimand: Estimand, data: Any, counts: str | None, reading: Mapping[str, Any]
) -> Evaluation:
    asked = estimand.question
    source = source_of(
        data, estimand.variables, asked.selected, counts, reading, never_parted(estimand)
    )
    return Evaluation(estimand, source)


def evaluate(
    estimand: Estimand,
    data: Any,
    event: Any,
    do: Any,
    given: Any,
    counts: str | None,
    reading: Mapping[str, Any],
) -> Any:
    asked = estimand.question
    wanted = _values("event", event, asked.outcome, every=False)
    wanted |= _values("do", do, asked.exposure) | _values(
        "given", given or {}, asked.given, asked.selected
    )
    evaluation = _evaluation(estimand, data, counts, reading)
    grid, levels = evaluation.grid, evaluation.source.levels
    places = [
        _places(name, levels[name], wanted[name], name in asked.outcome)
        if name in wanted
        else range(size)
        for name, size in grid.sizes.items()
    ]
    cells = grid.values[np.ix_(*map(list, places))].ravel().tolist() if all(places) else [0]
    if min(cells) < 0:
        raise DataError(evaluation.why_undefined(min(cells)))
    return sum(cells)


def _values(
    argument: str,
    values: Any,
    names: frozenset[str],
    also: frozenset[str] = frozenset(),
    every: bool = True,
) -> dict[str, Any]:
    if not isinstance(values, Mapping):
        raise DaglensError(f'{argument} must be a dict such as {{"X": 1}}, not {values!r}.')
    lacking = names - values.keys() if every else not values
    if lacking or values.keys() - names - also:
        needed = listed(map(quoted, sorted(names))) or "no variable"
        raise DaglensError(
            f"The formula is for a value of {needed} in {argument}, and that has "
            f"{listed(map(quoted, values)) or 'none'}. For other variables, call identify again."
        )
    return dict(values)


def _places(name: str, levels: Sequence[Value], value: Any, may_be_several: bool) -> list[int]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    if several and not may_be_several:
        raise DaglensError(f"The formula is for one value of {quoted(name)}, not {value!r}.")
    places = set()
    for each in value if several else [value]:
        if (state := find_state(levels, each)) is None:
            raise unknown_name(each, list(map(str, levels)), "value", quoted(name))
        places.add(levels.index(state))
    return sorted(places)


@dataclass(frozen=True, repr=False)
class Interventions(Displayable):
    """The outcome's distribution for each setting of the exposure, and of what is given."""

    settings: tuple[dict[str, Value], ...]
    outcomes: tuple[dict[str, Value], ...]
    probabilities: tuple[tuple[float, ...] | None, ...]  # a row a setting; None if it has no value
    notices: tuple[str, ...]  # why a setting has none


def interventions(
    estimand: Estimand, data: Any, counts: str | None, reading: Mapping[str, Any]
) -> Interventions:
    evaluation, asked = _evaluation(estimand, data, counts, reading), estimand.question
    grid, levels = evaluation.grid, evaluation.source.levels
    held = [
        name
        for part in (asked.exposure, asked.given)
        for name in sorted(part)
        if name in grid.names
    ]

    def combinations(names: Sequence[str]) -> tuple[dict[str, Value], ...]:
        return tuple(
            dict(zip(names, row, strict=True)) for row in product(*map(levels.__getitem__, names))
        )

    settings, outcomes = combinations(held), combinations(sorted(asked.outcome))
    rows: Array = (
        grid.along([*held, *sorted(asked.outcome)]).reshape(len(settings), -1).astype(float)
    )
    return Interventions(
        settings,
        outcomes,
        tuple(None if row.min() < 0 else tuple(row.tolist()) for row in rows),
        tuple(dict.fromkeys(evaluation.why_undefined(row.min()) for row in rows if row.min() < 0)),
    )
