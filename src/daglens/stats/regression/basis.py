"""Chooses the functions of the conditioning columns that x and y are regressed on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import ndtr, ndtri

from daglens._util.arrays import Array
from daglens.stats.regression.variable import Variable

MOST_INDICATORS = 30  # a variable with more levels is absorbed as strata, if it is the largest
_DEGREE = 5
SPARSE_STRATA = 0.08  # strata of categories are sparse if they take more than this share of rows


@dataclass(frozen=True)
class BasisTerm:
    """Some functions, computed for any slice of the rows so that a long table needs no matrix."""

    width: int
    on: Callable[[slice], Array]


@dataclass(frozen=True)
class Basis:
    strata: Array | None  # each row's stratum, whose mean is removed exactly
    terms: Sequence[BasisTerm]
    cluster_level_width: int = 0  # how many of its functions describe whole clusters

    def plus(self, terms: Sequence[BasisTerm]) -> "Basis":
        return replace(self, terms=[*self.terms, *terms])


def choose_basis(given: Sequence[Variable], n: int, rich: bool) -> Basis:
    """`rich` asks for the larger basis on which a would-be violation is tried again."""
    if not given:
        return Basis(None, [])
    if whole := [z for z in given if z.cluster_count and not z.discrete]:
        return _with_cluster_level(whole, [z for z in given if z not in whole], n, rich)
    # Exact strata assume nothing, and cost a row each. Categories have a cheaper fit to offer.
    categories = all(z.discrete for z in given)
    share = 0.5 if rich else SPARSE_STRATA if categories else 0.25
    if categories and len(given) == 1:
        return saturated_basis(given)
    if max(len(z.values) for z in given) <= n * share and combinations_of(given).max() < n * share:
        return saturated_basis(given)
    if categories and not rich:
        return _on_sparse_categories(given, n)
    return smooth_basis(given, n, rich)


def smooth_basis(given: Sequence[Variable], n: int, rich: bool) -> Basis:
    """Splines, indicators and their products."""
    strata: Array | None
    numeric_count = sum(not z.discrete for z in given)
    df = max(1, min(round(1.5 * n**0.25), n // (6 * max(numeric_count, 1))))
    smooth = [z for z in given if not z.discrete and len(z.values) > df + 1]
    leveled = [z for z in given if z not in smooth]
    strata = None
    if rich:
        strata = _neighbourhoods(smooth, leveled, n)
        df = max(df, min(8 * df, n // (6 * max(numeric_count, 1)), 420 // max(numeric_count, 1)))
    elif (
        leveled
        and len((largest := max(leveled, key=lambda z: len(z.values))).values) > MOST_INDICATORS
    ):
        strata, leveled = largest.codes, [z for z in leveled if z is not largest]
    terms = [_constant(n)]
    terms += [_indicators(z, 2_000) for z in leveled]
    for z in smooth:
        terms.append(_spline(z, df, rich))
        if z.counts.max() >= n / 10:
            terms.append(_indicators(z, 1))
    width = sum(term.width for term in terms)
    # Each column costs a row's worth of power, so the finer terms wait for plenty of rows.
    extra_room = min(n / 12, 250) + width if rich else min(n / 30, 250)
    for most, extras in (
        (min(n / 3, 400), _products(given, 2)),
        (min(n / 3, 600), _kinks(smooth) if rich else ()),
        (extra_room, _products(given, 3)),
        (extra_room, _curved_pairs(given)),
    ):
        for term in extras:
            if width + term.width <= most:
                terms.append(term)
                width += term.width
            elif width + 1 > most:
                break
    return Basis(strata, terms, _cluster_level_width(given))


def saturated_basis(given: Sequence[Variable]) -> Basis:
    """A mean for each combination of values."""
    return Basis(combinations_of(given) if given else None, [], _cluster_level_width(given))


def linear_basis(given: Sequence[Variable], n: int) -> Basis:
    return Basis(None, [_constant(n), *map(_linear, given)], _cluster_level_width(given))


def _cluster_level_width(given: Sequence[Variable]) -> int:
    """A category for nearly every cluster leaves only differences within clusters, at no cost."""
    widths = ((_linear(z).width, z.cluster_count) for z in given if z.cluster_count)
    return sum(width for width, clusters in widths if width < clusters / 2)


def _with_cluster_level(
    whole: Sequence[Variable], others: Sequence[Variable], n: int, rich: bool
) -> Basis:
    """Numbers that describe whole clusters get curves only as far as the clusters bear them."""
    basis, clusters = choose_basis(others, n, rich), whole[0].cluster_count or n
    df = max(1, min(round(1.5 * clusters**0.25), clusters // (15 * len(whole))))
    terms = [_constant(n), *basis.terms, *(_spline(z, df, False) for z in whole)]
    return Basis(basis.strata, terms, basis.cluster_level_width + df * len(whole))


def _on_sparse_categories(given: Sequence[Variable], n: int) -> Basis:
    """Main effects, and such pairs as cost few rows. `best_fit` adds what proves to matter."""
    largest = max(given, key=lambda z: len(z.values))
    absorbed = largest if len(largest.values) > MOST_INDICATORS else None
    rest = [z for z in given if z is not absorbed]
    scarce = sum(len(z.values) - 1 for z in rest) > n / 50
    terms = [
        _constant(n),
        *(_spline(z, 2, False) if z.ordered and scarce else _linear(z) for z in rest),
    ]
    pairs = [_product(_score(one), _score(other)) for one, other in combinations(rest, 2)]
    if sum(term.width for term in pairs) <= min(n / 50, 250):
        terms += pairs
    return Basis(absorbed.codes if absorbed else None, terms, _cluster_level_width(given))


def term_of(functions: Array) -> BasisTerm:
    return BasisTerm(len(functions), lambda rows: functions[:, rows])


def fine_spline(z: Variable) -> BasisTerm:
    return _spline(z, min(round(1.8 * len(z.data) ** 0.5), 120), True)


def _constant(n: int) -> BasisTerm:
    return BasisTerm(1, lambda rows: np.ones((1, len(range(n)[rows]))))


def _score(z: Variable) -> BasisTerm:
    return BasisTerm(1, lambda rows: z.standard[None, rows]) if z.ordered else _linear(z)


def combinations_of(variables: Sequence[Variable]) -> Array:
    """Numbers the combinations of values that occur."""
    strata: Array = variables[0].codes
    for variable in variables[1:]:
        keys = strata.astype(np.int64) * len(variable.values) + variable.codes
        if keys.max() < 4 * len(keys):
            strata = (np.cumsum(np.bincount(keys) > 0) - 1).take(keys)
        else:
            strata = np.unique(keys, return_inverse=True)[1]
    return strata


def _indicators(z: Variable, most: int) -> BasisTerm:
    return BasisTerm(min(most, len(z.values) - 1), partial(z.indicators, most))


def _spline(z: Variable, df: int, into_tails: bool) -> BasisTerm:
    """Cubic B-splines with knots at quantiles; below three degrees of freedom, a polynomial."""
    if df < 3:
        return BasisTerm(df, lambda rows: z.standard[rows] ** np.arange(1, df + 1)[:, None])
    if (df, into_tails) not in z.splines:
        from scipy.interpolate import BSpline

        values = z.standard_values
        shares = np.arange(1, df - 2) / (df - 2)
        if into_tails and df > 8:  # a wave goes on where the rows are thin
            reach = ndtri(1 - 3 / len(z.data))
            shares[::2] = ndtr(np.linspace(-reach, reach, len(shares[::2])))
        inner = np.unique(z.quantiles(shares))
        knots = np.r_[
            [values[0]] * 4, inner[(inner > values[0]) & (inner < values[-1])], [values[-1]] * 4
        ]
        sparse = BSpline.design_matrix(values, knots, 3)
        z.splines[df, into_tails] = (
            sparse.data.reshape(-1, 4),
            sparse.indices[::4].astype(np.int16),
            sparse.shape[1],
        )
    heights, first, width = z.splines[df, into_tails]

    def on(rows: slice) -> Array:
        codes = z.codes[rows]
        dense = np.zeros((len(codes), width))
        places = (np.arange(len(codes)) * width + first.take(codes))[:, None] + np.arange(4)
        dense.put(places, heights.take(codes, axis=0))
        return dense.T

    return BasisTerm(width, on)


def _linear(z: Variable) -> BasisTerm:
    return (
        _indicators(z, 2_000) if z.discrete else BasisTerm(1, lambda rows: z.standard[None, rows])
    )


def _product(*factors: BasisTerm) -> BasisTerm:
    def on(rows: slice) -> Array:
        found = factors[0].on(rows)
        for factor in factors[1:]:
            found = (found[:, None] * factor.on(rows)).reshape(-1, found.shape[1])
        return found

    return BasisTerm(int(np.prod([factor.width for factor in factors])), on)


def _products(given: Sequence[Variable], size: int) -> Iterator[BasisTerm]:
    return (_product(*map(_linear, some)) for some in combinations(given, size))


def _curved_pairs(given: Sequence[Variable]) -> Iterator[BasisTerm]:
    """Products of polynomials in the ranks, lowest total degree first."""
    polynomials = {z.name: _polynomials(z) for z in given}
    for total in range(2, 2 * _DEGREE + 1):
        for first, second in combinations(given, 2):
            ones, others = polynomials[first.name], polynomials[second.name]
            for degree in range(max(1, total - len(others)), min(len(ones), total - 1) + 1):
                if not (first.discrete and second.discrete):
                    yield _product(ones[degree - 1], others[total - degree - 1])


def _polynomials(z: Variable) -> list[BasisTerm]:
    if z.discrete:
        return [_linear(z)]
    latest: list[tuple[slice, Array]] = []

    def on(degree: int, rows: slice) -> Array:
        if not latest or latest[0][0] != rows:
            latest[:] = [(rows, legvander(z.ranks(rows), _DEGREE).T)]
        return latest[0][1][degree : degree + 1]

    return [BasisTerm(1, partial(on, degree)) for degree in range(1, _DEGREE + 1)]


def _kinks(smooth: Sequence[Variable]) -> Iterator[BasisTerm]:
    """Where one variable overtakes another: ridges that products of curves follow badly."""

    def on(some: Sequence[Variable], rows: slice) -> Array:
        raw, standard = (
            np.array([getattr(z, form)[rows] for z in some]) for form in ("data", "standard")
        )
        raw = raw / max(np.abs(z.values[[0, -1]]).max() for z in some)
        return np.array(
            [raw.max(axis=0), raw.min(axis=0), np.abs(standard.sum(axis=0)), standard.max(axis=0)]
        )

    pairs = list(combinations(smooth, 2))
    groups = [tuple(smooth), *pairs] if len(smooth) > 2 else pairs
    return (BasisTerm(4, partial(on, some)) for some in groups)


def _neighbourhoods(smooth: Sequence[Variable], leveled: Sequence[Variable], n: int) -> Array:
    """Small groups of rows with like conditioning values, by halving on each variable in turn."""
    size = max(8, n ** (1 / 3))
    strata = combinations_of(leveled) if leveled else np.zeros(n, np.int64)
    if strata.max() > n / size:
        strata = max(leveled, key=lambda z: len(z.values)).codes
    idle = turn = 0
    while idle < len(smooth):
        ranks, counts = smooth[turn % len(smooth)].codes, np.bincount(strata)
        middle = np.bincount(strata, ranks) / counts  # exact sums: the rows' order plays no part
        upper = (ranks > middle.take(strata)) & (counts > 1.5 * size).take(strata)
        keys = 2 * strata.astype(np.int64) + upper
        strata = (np.cumsum(np.bincount(keys) > 0) - 1).take(keys)
        idle, turn = 0 if upper.any() else idle + 1, turn + 1
    return strata
