"""Finds a column that groups or orders the rows, where the user named none.

If two residuals a and b are independent, the variance of their sum of products is that of
independent rows times

    1 + (m - 1) icc(a) icc(b)            in groups of about m rows
    1 + 2 sum over k of rho_a(k) rho_b(k)    in a series (Bartlett 1935)

So a column matters only if *both* residuals are alike within its groups, or among neighbours. That
is asked of each with the other taken out, so that their own association plays no part. Columns that
only look like groups fail this, and cost no power.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial
from scipy.special import fdtrc, ndtr

from daglens._util.arrays import Array
from daglens.errors import Advice, Remedy
from daglens.stats.design.variance import autocorrelations, initial_positive
from daglens.stats.regression.anova import numbered, one_way
from daglens.tables.design import SampleDesign
from daglens.tables.options import ORDINAL, DesignColumns
from daglens.tables.table import Column, Table

CLUSTERS, TIME = "clusters", "time"
_FEWEST_GROUPS, _FEWEST_NAMED_GROUPS, _FEWEST_TIMES, _MOST_UNITS = 8, 30, 30, 6
_UNIT = re.compile(
    "(?i)psu|strat|clust|group|school|classroom|clinic|hospital|ward|site|cent(re|er)|practice"
    "|doctor|village|town|city|county|country|district|state|region|province|area|house|family"
    "|team|firm|batch|block|plot|litter|subject|person|patient|participant|interviewer|teacher|id$"
)
_EVENT = re.compile(
    "(?i)death|died|dead|discharg|onset|diagnos|relaps|recur|recover|outcome|censor|follow|churn"
    "|cancel|fail|(^|[^a-z])(dod|dx|end|ended|exit|stop|last|left)($|[^a-z])"
)
# One residual must clearly be grouped. Little is asked of the other, as a small correlation within
# large groups is hard to see and still matters.
_CLEAR, _SUGGESTIVE = 0.002, 0.1
_LEAST_INFLATION = 1.05
_TREND = 0.001  # the level at which groups' means count as a smooth function of their value


@dataclass(frozen=True, eq=False)
class Grouping:
    columns: tuple[str, ...]
    codes: Array  # for each row of the table, from 0 in the order of the column's values
    in_time: bool
    is_numeric: bool
    looks_the_part: bool = True  # by its name or its labels, and not only by its numbers

    @property
    def kind(self) -> str:
        return TIME if self.in_time else CLUSTERS

    def advice(self, cause: str) -> Advice:
        return naming_advice(cause, self.kind, self.columns)

    def named(self, columns: DesignColumns) -> DesignColumns:
        return replace(columns, **_roles(self.kind, self.columns))

    def added_to(self, design: SampleDesign) -> SampleDesign:
        if self.in_time:
            return replace(design, times=self.codes, time_count=int(self.codes.max()) + 1)
        one_stratum = np.zeros(self.codes.max() + 1, np.int64)
        return replace(design, clusters=self.codes, cluster_strata=one_stratum)


def _roles(kind: str, columns: Sequence[str]) -> dict[str, Any]:
    *outer, inner = columns
    return {"time" if kind == TIME else "cluster": inner} | ({"strata": outer[0]} if outer else {})


def naming_advice(cause: str, kind: str, columns: Sequence[str]) -> Advice:
    """How to name a grouping that was found, or to deny it."""
    roles = _roles(kind, columns)
    flags = " ".join(f"--{role} {name}" for role, name in roles.items())
    return Advice(
        cause,
        f"Name the design with {flags}, or say --no-cluster (cluster=False) if the rows are "
        "independent.",
        Remedy(next(iter(roles)), None if columns[1:] else columns[0]),
        Remedy("cluster", False),
    )


def possible_groupings(table: Table, unused: Table | None) -> list[Grouping]:
    """A categorical variable of the diagram is none: the diagram says what that causes."""
    named = table.design.columns
    own = [(table, column) for column in table.columns.values() if not column.categorical]
    others = [] if unused is None else [(unused, column) for column in unused.columns.values()]
    every = sorted(own + others, key=lambda pair: pair[1].name)
    found = [
        each
        for owner, column in every
        for each in groupings_by(column, owner.read(column.name), owner is table, table.thinning)
    ]
    found = [g for g in found if g.columns[0] not in table.columns or not _only_repeats(table, g)]
    return [g for g in found if not (named.time and g.in_time)] + _nested_units(unused)


def _only_repeats(table: Table, grouping: Grouping) -> bool:
    """Rows that agree in every variable are what a table of counts stands for, and no groups."""
    if grouping.in_time:
        return False
    first = np.unique(grouping.codes, return_index=True)[1].take(grouping.codes)
    columns = map(table.read, table.columns)
    return all(np.array_equal(values, values[first], equal_nan=True) for values in columns)


def _nested_units(unused: Table | None) -> list[Grouping]:
    """Units that are numbered afresh within others, as a survey's clusters are in its strata."""
    if unused is None:
        return []
    units = {
        name: numbered(unused.read(name))
        for name, column in sorted(unused.columns.items())
        if _UNIT.search(name) and not (column.missing or column.identifier or column.constant)
    }
    found = []
    strata_first = sorted(units, key=lambda name: "strat" not in name.casefold())
    for one, other in combinations(strata_first[:_MOST_UNITS], 2):
        (a, a_sizes), (b, b_sizes) = units[one], units[other]
        codes, sizes = numbered(a * len(b_sizes) + b)
        if max(len(a_sizes), len(b_sizes), _FEWEST_GROUPS - 1) < len(sizes) <= len(codes) / 2:
            found.append(Grouping((one, other), codes, False, False))
    return found


def _is_a_trait(column: Column) -> bool:
    """A few levels named by words, such as occupations, describe a row and do not place it."""
    in_words = all(len(level) > 3 and not re.search(r"\d", level) for level in column.levels)
    is_few = 0 < len(column.levels) < _FEWEST_NAMED_GROUPS
    return column.type == ORDINAL or (is_few and in_words and not _UNIT.search(column.name))


def _is_a_scale(values: Array, sizes: Array, name: str, is_variable: bool) -> bool:
    """Whether distinct values repeat only for being rounded, as ages and counts do.

    Such values lie side by side on a grid. Codes may too, but then their frequencies follow no
    curve; and if they are a variable's, the diagram says what they cause.
    """
    gaps = np.diff(values)
    if sizes[1:] @ (gaps < 1.5 * gaps.min()) < 0.6 * sizes[1:].sum():
        return False
    is_curve = _follows_a_curve(values, np.sqrt(sizes), np.ones(len(sizes)))
    return is_variable or (is_curve and sizes.max() > 3 * sizes.min() and not _UNIT.search(name))


def groupings_by(
    column: Column, values: Array, is_variable: bool, thinning: float = 1
) -> Iterator[Grouping]:
    if column.missing > 0.2 or 0 < len(column.levels) < _FEWEST_GROUPS or _is_a_trait(column):
        return
    if column.dates and is_an_event(column):
        return
    if not (column.categorical or column.dates or is_clock(column)) and _never_repeats(values):
        return
    absent = values < 0 if column.categorical else np.isnan(values)
    codes = np.empty(len(values), np.int32)
    codes[~absent], sizes = numbered(values[~absent])
    codes[absent] = len(sizes) + np.arange(absent.sum())  # each a group of its own
    is_numeric = column.ordered or not column.categorical
    shares = sizes / len(values)
    mostly_repeats = shares[sizes > 1].sum() * thinning > 0.5
    could_group = len(sizes) >= _FEWEST_GROUPS and mostly_repeats and shares.max() < 0.5
    if could_group and is_numeric and not column.dates:
        could_group = not _is_a_scale(np.unique(values[~absent]), sizes, column.name, is_variable)
    if could_group:
        looks_the_part = not is_numeric or column.dates or bool(_UNIT.search(column.name))
        yield Grouping((column.name,), codes, False, is_numeric, looks_the_part)
    if len(sizes) >= _FEWEST_TIMES and not (column.categorical or absent.any()):
        counts_up = sizes.max() == 1 and not (values % 1).any()
        counts_up = counts_up and np.ptp(values) < 2 * thinning * len(values)
        if column.dates or counts_up or is_clock(column):
            yield Grouping((column.name,), codes, True, True, column.dates or is_clock(column))


def _never_repeats(values: Array) -> bool:
    """Whether they are fractions with a value for each row, which neither group nor count."""
    return bool(np.nanmax(values[:100] % 1, initial=0) and np.diff(np.sort(values)).all())


def is_clock(column: Column) -> bool:
    words = "t time timestamp date day week month quarter year hour minute period step"
    return column.name.casefold() in words.split()


def is_an_event(column: Column) -> bool:
    """Whether its name says that its dates are those of an outcome, and so no clock."""
    return bool(_EVENT.search(column.name))


def strongest(
    groupings: Sequence[Grouping],
    rows: Array,
    pairs: Sequence[tuple[Array, Array]],
    least_otherwise: float = _LEAST_INFLATION,
    thinning: float = 1,
) -> tuple[Grouping | None, float]:
    """The one that most inflates the variance of any of these pairs of residuals, if any does.

    Also returns by how much. One that does not look the part must do so by `least_otherwise`. In
    the table that a sample is from, each row has `thinning` times as many others like it.
    """
    best, most, its_inflation = None, 0.0, 1.0
    apart = [(without(a, b), without(b, a)) for a, b in pairs]
    for grouping in groupings:
        groups, sizes = _renumbered(grouping.codes[rows])
        for pair, own in zip(pairs, apart, strict=True):
            inflation = (_in_series if grouping.in_time else _in_groups)(*own, groups, sizes)
            inflation = 1 + (inflation - 1) * thinning
            # Of two that do much the same, a reader knows "school" better than its mean income.
            score = (inflation - 1) * (1.3 if _UNIT.search(grouping.columns[0]) else 1)
            least = _LEAST_INFLATION if grouping.looks_the_part else least_otherwise
            is_better = inflation > least and score > most
            if is_better and not _is_measurement(grouping, pair, groups, sizes):
                best, most, its_inflation = grouping, score, inflation
    return best, its_inflation


def without(values: Array, other: Array) -> Array:
    return np.asarray(values - other * (values @ other) / max(other @ other, 1e-300))


def _renumbered(codes: Array) -> tuple[Array, Array]:
    sizes = np.bincount(codes)
    return (np.cumsum(sizes > 0) - 1).take(codes), sizes[sizes > 0]


def _both_show(one: float, other: float) -> bool:
    return min(one, other) < _CLEAR and max(one, other) < _SUGGESTIVE


def _in_groups(a: Array, b: Array, groups: Array, sizes: Array) -> float:
    one, other = one_way(a, groups, sizes), one_way(b, groups, sizes)
    if len(sizes) < _FEWEST_GROUPS or not _both_show(one.p, other.p):
        return 1.0
    return float(1 + (sizes @ sizes / len(a) - 1) * one.correlation * other.correlation)


def _in_series(a: Array, b: Array, times: Array, sizes: Array) -> float:
    if len(sizes) < _FEWEST_TIMES:
        return 1.0
    rho = autocorrelations(np.array([np.bincount(times, each) / np.sqrt(sizes) for each in (a, b)]))
    # The first lags' sum has variance lags / length where there is no autocorrelation.
    p = [min(ndtr(-own[1 : k + 1].sum() * (len(sizes) / k) ** 0.5) for k in (1, 10)) for own in rho]
    if not _both_show(*p):
        return 1.0
    lags = min(map(initial_positive, rho))
    return _in_groups(a, b, times, sizes) * float(1 + 2 * rho[0, 1:lags] @ rho[1, 1:lags])


def _is_measurement(
    grouping: Grouping, pair: tuple[Array, Array], groups: Array, sizes: Array
) -> bool:
    """Whether both residuals follow the column's value smoothly, as they would an age."""
    if grouping.in_time or not grouping.is_numeric:
        return False
    ranks = (sizes.cumsum() - sizes / 2) / sizes.sum()
    means = (np.bincount(groups, residuals) / sizes for residuals in pair)
    return all(_follows_a_curve(ranks, own, sizes) for own in means)


def _follows_a_curve(places: Array, heights: Array, weights: Array) -> bool:
    """Whether a line or a cubic explains more of `heights` than it would by chance."""
    fits = (Polynomial.fit(places, heights, d, w=weights**0.5, full=True) for d in (0, 1, 3))
    total, *unexplained = (max(float(np.sum(details[0])), 1e-300) for _, details in fits)
    df = np.array([1, 3])
    left = len(places) - df - 1
    return bool(fdtrc(df, left, (total / np.array(unexplained) - 1) * left / df).min() < _TREND)
