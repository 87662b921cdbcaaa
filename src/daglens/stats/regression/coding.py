"""A column's functions, learnt on a sample so that they can be worked out for any other rows.

A number is cut at some knots. Each *ramp* rises from one knot to the next and is flat elsewhere,
so that together they give any broken line. Its ranks and normal scores are such lines.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from daglens._util.arrays import Array
from daglens.stats.regression.features import MOST_LEVELS
from daglens.tables.table import Column, Table

# The shapes of a column. Those from 1 up are polynomials of that degree in its ranks.
FREE, LINE, SCORES = 0, -1, -2  # all its ramps or indicators; its values; its normal scores
INDICATORS = -3  # those of its commonest levels
_FARTHEST = 1e3  # in spreads from the centre. Past it, single precision would lose the other rows
_LEAST_RAMP = 1e-5


@dataclass(frozen=True, eq=False)
class Coding:
    column: Column
    commonest: Array  # of a category: its codes, the most frequent first
    centre: float
    spread: float
    knots: Array  # of a number, in spreads from the centre
    shares: Array  # of the rows, below each knot or level
    may_be_codes: bool = False  # whole numbers, too many for a knot each
    share_at_centre: float = 0  # of a number: of the rows that have just its median

    @classmethod
    def of(cls, column: Column, values: Array, ramps: int) -> "Coding":
        if column.categorical:
            counts = np.bincount(values[values >= 0], minlength=len(column.levels))
            shares = (counts.cumsum() - counts / 2 + 0.5) / (counts.sum() + 1)
            commonest = np.argsort(-counts, kind="stable").astype(values.dtype)
            centre = float(np.arange(len(counts)) @ counts / max(counts.sum(), 1))
            return cls(column, commonest, centre, max(len(counts) / 4, 1), np.empty(0), shares)
        ordered = np.sort(values[~np.isnan(values)])
        knots = _knots(ordered, ramps) if len(ordered) else np.zeros(1)
        centre = float(ordered[len(ordered) // 2]) if len(ordered) else 0.0
        bulk = knots[1:-1] if len(knots) > 4 else knots
        spread = float(bulk[-1] / 4 - bulk[0] / 4) or abs(centre) or 1.0
        below = sum(np.searchsorted(ordered, knots, side) for side in ("left", "right")) / 2
        knots = ((knots - centre) / spread).clip(-_FARTHEST, _FARTHEST)
        apart = np.diff(knots, prepend=-np.inf) > _LEAST_RAMP
        shares = np.asarray((below + 0.5) / (len(ordered) + 1))
        are_codes = (np.rint(ordered) == ordered).all() and len(np.unique(ordered)) > len(knots)
        at_centre = np.count_nonzero(ordered == centre) / (len(ordered) + 1)
        return cls(
            column, np.empty(0), centre, spread, knots[apart], shares[apart], are_codes, at_centre
        )

    @property
    def is_scale(self) -> bool:
        column = self.column
        return not column.categorical or (column.ordered and len(column.levels) > 2)

    @cached_property
    def is_near_normal(self) -> bool:
        """Whether a number's normal scores are so close to a line that they would add nothing."""
        scores = ndtri(self.shares)
        if len(scores) < 6:
            return False
        slopes = np.diff(scores) / np.diff(self.knots)
        # The outer knots are single rows, and so less sure.
        return bool(
            slopes.max() < 2 * slopes.min() and slopes[1:-1].max() < 1.3 * slopes[1:-1].min()
        )

    def width(self, shape: int) -> int:
        """How many functions it has of this shape."""
        steps = len(self.shares) - 1
        if shape == FREE:
            return steps
        if shape == INDICATORS:
            return min(steps, MOST_LEVELS)
        return int(self.is_scale and shape <= steps)

    @property
    def plain(self) -> int:
        """The shape in which a textbook regression would take it."""
        return LINE if self.is_scale else INDICATORS

    def line_in_free(self) -> Array:
        """Its plain functions as sums of its free ones, but for a constant."""
        if not self.column.categorical:
            return np.asarray(np.diff(self.knots)[None])
        if self.is_scale:
            return np.asarray(self.commonest[None, :-1] - float(self.commonest[-1]))
        return np.asarray(np.eye(self.width(INDICATORS), self.width(FREE)))


def _knots(ordered: Array, ramps: int) -> Array:
    """At quantiles that crowd towards the tails, and on each side of a very common value."""
    distinct = ordered[np.append(True, np.diff(ordered) > 0)]
    if len(distinct) <= 2 * ramps:
        return np.asarray(distinct)
    reach = min(-ndtri(0.3 / ramps), -ndtri(15 / (len(ordered) + 30)))
    shares = ndtr(np.linspace(-reach, reach, ramps - 1))
    inner, times = np.unique(ordered[(shares * len(ordered)).astype(int)], return_counts=True)
    common = np.searchsorted(distinct, inner[times > 1])
    beside = distinct[np.r_[common - 1, common + 1].clip(0, len(distinct) - 1)]
    return np.unique(np.r_[distinct[0], inner, beside, distinct[-1]])


class CodedRows:
    """Some rows, with each function of each column worked out once.

    A missing value gives finite numbers, which mean nothing.
    """

    def __init__(
        self, table: Table, codings: Mapping[str, Coding], precision: type[np.floating]
    ) -> None:
        self.table, self.codings, self.precision = table, codings, precision
        self._known: dict[tuple[str, int], Array] = {}
        self._absent: dict[str, Array] = {}
        self._variances: dict[tuple[str, int], float] = {}

    def absent(self, name: str) -> Array:
        """The numbers of the rows that lack it."""
        if name not in self._absent:
            values = self.table.read(name)[: None if name in self.table.incomplete else 0]
            is_absent = values < 0 if self.codings[name].column.categorical else np.isnan(values)
            self._absent[name] = np.flatnonzero(is_absent)
        return self._absent[name]

    def blank(self, values: Array, owners: Sequence[str]) -> None:
        """Sets each row of `values` to 0 where its column is missing."""
        for name, own in zip(owners, values, strict=True):
            if name in self.table.incomplete:
                own[self.absent(name)] = 0

    def functions(self, name: str, shape: int) -> Array:
        if (name, shape) not in self._known:
            found = self._worked_out(name, self.codings[name], shape)
            self._known[name, shape] = found.astype(self.precision, copy=False)
        return self._known[name, shape]

    def variance(self, name: str, shape: int) -> float:
        if (name, shape) not in self._variances:
            values = np.delete(self.functions(name, shape), self.absent(name))
            self._variances[name, shape] = float(values.var(dtype=float))
        return self._variances[name, shape]

    def _worked_out(self, name: str, coding: Coding, shape: int) -> Array:
        if shape > 1:  # Legendre's polynomials, by their recurrence
            ranks, last = self.functions(name, 1), self.functions(name, shape - 1)
            before = self.functions(name, shape - 2) if shape > 2 else 1
            return np.asarray((2 - 1 / shape) * ranks * last - (1 - 1 / shape) * before)
        if shape == LINE:
            standard = self.table.read(name) - coding.centre
            standard *= 1 / coding.spread
            if coding.column.missing:
                standard[self.absent(name)] = 0
            return np.asarray(standard.clip(-_FARTHEST, _FARTHEST, out=standard)[None])
        if shape == INDICATORS or (shape == FREE and coding.column.categorical):
            return np.asarray(
                self.table.read(name) == coding.commonest[: coding.width(shape), None]
            )
        if shape == FREE:
            return self._ramps(name, coding)
        heights = ndtri(coding.shares) if shape == SCORES else 2 * coding.shares - 1
        if coding.column.categorical:
            return np.asarray(heights.take(self.table.read(name))[None])
        line = np.diff(heights).astype(self.precision) @ self.functions(name, FREE)
        line += (heights[0] + heights[-1]) / 2
        return np.asarray(line.clip(heights[0], heights[-1], out=line)[None])

    def _ramps(self, name: str, coding: Coding) -> Array:
        knots = coding.knots[:, None].astype(self.precision)
        ramps = self.functions(name, LINE) - (knots[1:] + knots[:-1]) / 2
        ramps *= 1 / (knots[1:] - knots[:-1])
        # The outer two go on rising, so that a line holds beyond the sample's range.
        ramps[1:-1].clip(-0.5, 0.5, out=ramps[1:-1])
        if len(ramps) > 1:
            ramps[0].clip(-np.inf, 0.5, out=ramps[0])
            ramps[-1].clip(-0.5, np.inf, out=ramps[-1])
        return np.asarray(ramps)
