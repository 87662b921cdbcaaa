"""Fits the conditioning columns once for all hypotheses that have them, and the same rows."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import TypeVar

import numpy as np

from daglens._util.arrays import Array
from daglens._util.threads import in_threads, one_blas_thread
from daglens.errors import LimitError, listed
from daglens.stats.hypotheses import Advance, Hypothesis
from daglens.stats.independence.residual.blocks import Residuals
from daglens.stats.independence.result import Finding
from daglens.stats.regression.basis import choose_basis, linear_basis, saturated_basis
from daglens.stats.regression.best_fit import best_projection
from daglens.stats.regression.features import (
    orthonormal,
    plain_features,
    precision_for,
    residual_features,
)
from daglens.stats.regression.missed_groups import misfitted
from daglens.stats.regression.projection import Projection
from daglens.stats.regression.variable import Variable
from daglens.tables.design import SampleDesign
from daglens.tables.options import ORDINAL
from daglens.tables.table import Table

Result = TypeVar("Result")

MAX_EXPANDED_ROWS = 20_000_000
_BATCH_CELLS = 1 << 20  # rows times variables whose features are worked out together
_HELD_CELLS = 6_000_000  # the same for those whose features, or transforms, are kept
_THREADED_ROWS = range(10_000, 90_000)  # fewer are not worth it; more take too much memory
MOST_MODIFIERS = 8

_Group = tuple[tuple[str, ...], frozenset[str]]  # a conditioning set, and the incomplete columns


class Fit(Enum):
    """What x and y are regressed on."""

    FLEXIBLE = auto()
    BEST = auto()  # fewer functions or far more, as they prove to be needed
    STRATA = auto()  # a mean for each combination of values
    TEXTBOOK = auto()  # straight lines, with plain features

    @property
    def is_textbook(self) -> bool:
        return self is Fit.TEXTBOOK


@dataclass(frozen=True)
class Pair:
    """The two ends of a hypothesis, with the conditioning columns taken out."""

    x: Residuals
    y: Residuals
    basis: "SharedBasis"


def map_pairs(
    table: Table,
    hypotheses: Sequence[Hypothesis],
    fit: Fit,
    work: Callable[[Hypothesis, Pair], Result],
    advance: Advance = lambda _: None,
) -> list[Result | Finding]:
    """`work` on each hypothesis. A `Finding`, without a method, says why one has no residuals."""
    if hypotheses and table.rows < table.total > MAX_EXPANDED_ROWS:
        raise LimitError(
            f"With this test in a design, the counts may add up to at most {MAX_EXPANDED_ROWS:,}."
        )
    groups = defaultdict[_Group, dict[int, Hypothesis]](dict)
    for number, (x, y, given) in enumerate(hypotheses):
        groups[given, table.incomplete.intersection((x, y, *given))][number] = x, y, given

    @lru_cache(maxsize=4)
    def sample(incomplete: frozenset[str]) -> tuple[Array | slice, SampleDesign]:
        rows = table.observations(incomplete)
        return rows, table.design.take(rows)

    @lru_cache(maxsize=max(2, _HELD_CELLS // table.total))
    def variable(name: str, incomplete: frozenset[str]) -> Variable:
        (rows, design), column = sample(incomplete), table.columns[name]
        data = table.read(name)[rows]
        return Variable(name, data, column.levels, column.ordered, column.dates, design.clusters)

    def run(group: _Group) -> dict[int, Result | Finding]:
        given, incomplete = group
        shared = SharedBasis(table, lambda n: variable(n, incomplete), given, *sample(incomplete))
        found = {
            number: work(groups[group][number], pair) if isinstance(pair, Pair) else pair
            for number, pair in shared.pairs(groups[group], fit)
        }
        advance(len(found))
        return found

    largest_first = sorted(groups, key=lambda group: -len(groups[group]) * (1 + len(group[0]) ** 2))
    with one_blas_thread():
        parts = in_threads(run, largest_first, table.total in _THREADED_ROWS)
        found = {number: result for part in parts for number, result in part.items()}
    return [found[number] for number in range(len(hypotheses))]


def too_few(n: int) -> Finding:
    return Finding("", n, reason=f"only {n} complete rows are too few")


class SharedBasis:
    projection: Projection
    modifiers: Array  # functions of the conditioning columns, by which an effect may flip

    def __init__(
        self,
        table: Table,
        variable: Callable[[str], Variable],
        given: Sequence[str],
        rows: Array | slice,
        design: SampleDesign,
    ) -> None:
        self.variable, self.rows, self.design = variable, rows, design
        self._columns, self._names = table.columns, given
        self._given = [z for z in map(variable, given) if len(z.values) > 1]

    def pairs(
        self, hypotheses: dict[int, Hypothesis], fit: Fit
    ) -> Iterator[tuple[int, Pair | Finding]]:
        ends = sorted({name for hypothesis in hypotheses.values() for name in hypothesis[:2]})
        n = len(self.variable(ends[0]).data)
        if n > 3:
            self.projection = self._projection(ends, n, fit)
        if n <= 3 or n - self.projection.rank < 3:
            yield from ((number, too_few(n)) for number in hypotheses)
            return
        self.modifiers = np.empty((0, n)) if fit.is_textbook else self._modifiers(n)
        sides: dict[str, Residuals | str] = {}
        for names, members in _rounds(hypotheses, max(2, _HELD_CELLS // n)):
            sides = {name: sides[name] for name in names if name in sides}
            needed, step = [name for name in names if name not in sides], max(1, _BATCH_CELLS // n)
            for start in range(0, len(needed), step):
                sides |= self._residuals(needed[start : start + step], fit)
            for number in members:
                x, y = (sides[name] for name in hypotheses[number][:2])
                if isinstance(x, Residuals) and isinstance(y, Residuals):
                    yield number, Pair(x, y, self)
                else:
                    yield number, Finding("", n, reason=x if isinstance(x, str) else str(y))

    def _projection(self, ends: Sequence[str], n: int, fit: Fit) -> Projection:
        weights = self.design.weights
        weights = None if weights is None else weights / weights.mean()
        if fit is Fit.BEST and (varying := self._varying(ends)):
            return best_projection(varying, self._given, weights)
        if fit is Fit.TEXTBOOK:
            return Projection(linear_basis(self._given, n), n, weights)
        if fit is Fit.STRATA:
            return Projection(saturated_basis(self._given), n, weights)
        return Projection(choose_basis(self._given, n, False), n, weights)

    def _varying(self, names: Sequence[str]) -> list[Variable]:
        return [variable for variable in map(self.variable, names) if len(variable.values) > 1]

    def _residuals(self, names: Sequence[str], fit: Fit) -> dict[str, Residuals | str]:
        """Each variable's features, or the reason that it has none."""
        projection, varying = self.projection, self._varying(names)
        if fit.is_textbook:
            features = plain_features(varying, projection)
        else:
            free = [v for v in varying if not any(v.is_cut_from(z) for z in self._given)]
            features = residual_features(free, self._given, projection, fit is not Fit.FLEXIBLE)
        scale = np.asarray(
            np.maximum(1 - projection.leverage, 0.05) ** -0.25, precision_for(projection.n)
        )
        sides: dict[str, Residuals | str] = {
            name: f"{name} is constant in the complete rows" for name in names
        }
        for v in varying:
            if len(own := features.get(v.name, ())):
                ordinal = self._columns[v.name].type == ORDINAL
                own = np.asarray(own)
                may_misfit = fit is Fit.FLEXIBLE and projection.width
                misfits = misfitted(own[0], self._given) if may_misfit else frozenset()
                sides[v.name] = Residuals.of(own, v, projection, scale, ordinal, misfits)
            else:
                sides[v.name] = f"{v.name} is determined by {listed(self._names)}"
        return sides

    def _modifiers(self, n: int) -> Array:
        parts = [
            z.indicators(3) if z.discrete and not z.ordered else z.ranks()[None]
            for z in self._given[:MOST_MODIFIERS]
        ]
        if not parts:
            return np.empty((0, n))
        return orthonormal(np.concatenate(parts)[:MOST_MODIFIERS]).astype(precision_for(n))


def _rounds(hypotheses: dict[int, Hypothesis], most: int) -> Iterator[tuple[list[str], list[int]]]:
    """Split the questions so that each part needs at most `most` variables at once."""
    names = sorted({name for hypothesis in hypotheses.values() for name in hypothesis[:2]})
    size = len(names) if len(names) <= most else most // 2
    tile = {name: at // size for at, name in enumerate(names)}
    rounds = defaultdict(list)
    for number, (x, y, _) in hypotheses.items():
        rounds[tile[x], tile[y]].append(number)
    for _, members in sorted(rounds.items()):
        yield sorted({name for number in members for name in hypotheses[number][:2]}), members
