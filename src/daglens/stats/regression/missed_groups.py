"""Finds groups of rows that a fit has missed: codes, the calendar, combinations of categories."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from daglens._util.arrays import Array
from daglens.stats.regression.anova import numbered, one_way
from daglens.stats.regression.basis import Basis, BasisTerm, combinations_of
from daglens.stats.regression.variable import Variable

_EVIDENCE = 0.02  # for a grouping, over all that are tried
_MISFIT = 0.001
_MOST_INDICATORS, _MOST_PAIRS, _MOST_TRIPLES = 400, 200, 120


def misfitted(residuals: Array, given: Sequence[Variable]) -> frozenset[str]:
    """A quick look for the columns that a curve may not serve: dates, and codes such as sites."""
    return frozenset(
        z.name
        for z in given
        if z.dates or (z.may_be_codes and one_way(residuals, z.codes, z.counts).p < _MISFIT)
    )


def possible_groups(given: Sequence[Variable], n: int) -> Iterator[tuple[Hashable, Array]]:
    """Whole numbers as codes, the calendar of a date, and combinations of categories."""
    coded = []
    for z in given:
        whole = z.discrete or z.is_whole
        if len(z.values) <= n / 2 and (whole or z.dates):
            coded.append(z)
            yield z.name, z.codes
        if z.dates or (whole and not z.discrete and np.ptp(z.values) >= 28):
            yield (z.name, "weekday"), numbered(np.floor(z.data) % 7)[0]
        if z.dates:
            months = np.floor(z.data).astype(np.int64).astype("M8[D]").astype("M8[M]")
            yield (z.name, "month"), numbered(months.astype(np.int64) % 12)[0]
            yield (z.name, "hour"), numbered(np.floor(z.data * 24 + 1e-6) % 24)[0]
    discrete = [z for z in given if z.discrete]
    for one, other in list(combinations(discrete, 2))[:_MOST_PAIRS]:
        yield (one.name, other.name, "pair"), combinations_of([one, other])
    for three in islice(combinations(discrete, 3), _MOST_TRIPLES if len(discrete) > 3 else 0):
        yield (*(z.name for z in three), "triple"), combinations_of(three)
    for name, some in (("categories", discrete), ("codes", coded)):
        if len(some) > (2 if some is discrete else max(len(discrete), 1)):
            yield (name, "all"), combinations_of(some)


def with_groups(
    basis: Basis, owners: Sequence[str], left: Array, groupings: dict[Hashable, Array]
) -> Basis:
    """Takes from `groupings` those that the residuals differ by, the cheap ones first."""
    n, level = left.shape[1], _EVIDENCE / (len(groupings) or 1)
    cheap, costly = list[Hashable](), list[tuple[int, int, Hashable]]()
    for key, groups in groupings.items():
        sizes = np.bincount(groups)
        tests = [one_way(residuals, groups, sizes).p for residuals in left]
        if len(sizes) <= n / 20 and min(tests) < level:
            cheap.append(key)
        # One that takes many rows must earn them: only what both ends follow can leak.
        elif (
            min(tests) < level
            and len({o for o, p in zip(owners, tests, strict=True) if p < 0.05}) > 1
        ):
            costly.append((len(sizes), len(costly), key))
    for key in cheap or [key for *_, key in sorted(costly)[:1]]:
        groups = groupings.pop(key)
        if (count := int(groups.max()) + 1) <= _MOST_INDICATORS and count <= n / 20:
            basis = basis.plus([_indicators(groups)])
        else:
            joint = (
                groups if basis.strata is None else basis.strata.astype(np.int64) * count + groups
            )
            basis = replace(basis, strata=numbered(joint)[0])
    return basis


def _indicators(groups: Array) -> BasisTerm:
    others = np.arange(1, groups.max() + 1)[:, None]
    return BasisTerm(len(others), lambda rows: (groups[rows] == others).astype(float))
