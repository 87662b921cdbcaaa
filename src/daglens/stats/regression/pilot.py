"""Fits some variables on a sample, so that their features can be worked out for any other rows.

The features are those of `features.py`. A fit need only be good enough to centre them: the sums
over all rows take out what it leaves. They are laid out as each number's clipped error, then the
categories' indicators and scores, and then the size of each number's error.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
from scipy.special import chdtri

from daglens._util.arrays import Array
from daglens.stats.regression.coding import INDICATORS, LINE, SCORES, CodedRows
from daglens.stats.regression.features import CLIP, error_scale, values_fit_better
from daglens.stats.regression.portable_basis import PortableBasis
from daglens.stats.regression.sampled_fits import RIDGE, SampledFits, Targets

_DETERMINED = 1e-5  # a share of a variance
_EVIDENCE = 0.002  # the p-value from which one target keeps a term
_POWERS = 3
_LARGEST = 6  # of a feature
_BULK = 2.5  # the range of the middle 80% of a number's values, in its coding's spreads

_Form = tuple[str, int]  # a column and its shape


@dataclass(frozen=True)
class _Means:
    """A fit for each target.

    An outcome is often a curve of a weighted sum of its causes, as a logistic one is. So those that
    are `curved` also have a cubic in their index: the tanh of that sum.
    """

    slopes: Array  # on the basis, or on its constant: for each target, and then for each index
    curved: tuple[int, ...] = ()
    cubics: Array = field(default_factory=lambda: np.empty((0, _POWERS)))
    by_stratum: Array | None = None

    def take_from(self, targets: Array, basis: Array, strata: Array) -> None:
        fits = self.slopes if self.slopes.shape[1] == 1 else np.dot(self.slopes, basis)
        targets -= fits[: len(targets)]
        if self.by_stratum is not None:
            targets -= self.by_stratum.take(strata, axis=1)
        for at, index, (first, second, third) in zip(
            self.curved, np.tanh(fits[len(targets) :]), self.cubics, strict=True
        ):
            targets[at] -= ((third * index + second) * index + first) * index


@dataclass(frozen=True)
class Pilot:
    basis: PortableBasis
    forms: tuple[_Form, ...]  # the numbers first
    owners: tuple[str, ...]  # of each feature
    of_forms: _Means
    scales: Array  # of the numbers' errors
    of_errors: tuple[_Means, _Means]  # clipped, and their sizes
    determined: frozenset[str]  # numbers of which the basis leaves next to nothing

    @classmethod
    def fit(
        cls,
        basis: PortableBasis,
        ends: Sequence[str],
        rows: CodedRows,
        weights: Array,
        is_thorough: bool,
    ) -> "Pilot":
        """`weights` are 0 for the rows that lack a conditioning column.

        Unless it is thorough, it keeps only the terms that some target shows to be needed.
        """
        numbers = [name for name in ends if not rows.codings[name].column.categorical]
        fits, count = SampledFits(basis, rows, weights), len(numbers)
        forms, targets, shares_left = _best_forms(fits, rows, numbers, ends)
        if not (is_thorough or basis.is_exact) and (needed := _needed(fits, targets)) is not basis:
            fits, targets = fits.narrowed(needed, targets)
        # Among two columns, a curve of their sum would have shown in their products.
        may_be_curved = (
            is_thorough or len(basis.given) > 2 or any(len(term) > 1 for term in fits.basis.terms)
        )
        indices = _indices(fits, targets) if may_be_curved else None
        of_forms, errors = _means(fits, targets, indices), targets.values.copy()
        of_forms.take_from(errors, fits.functions, fits.strata)
        common_shares = np.array([rows.codings[name].share_at_centre for name in numbers])
        sizes = error_scale(fits.means(np.abs(errors[:count]), numbers), common_shares)
        scales = sizes.clip(1e-20)[:, None].astype(rows.precision)
        clipped = (errors[:count] / scales).clip(-CLIP, CLIP)
        of_clipped, of_sizes = (
            _means(fits, fits.targets(own, numbers), None if indices is None else indices[:count])
            if is_thorough
            else _Means(fits.means(own, numbers)[:, None].astype(rows.precision))
            for own in (clipped, np.abs(clipped))
        )
        owners, determined = (
            (*targets.owners, *numbers),
            compress(numbers, shares_left < _DETERMINED),
        )
        return cls(
            fits.basis,
            forms,
            owners,
            of_forms,
            scales,
            (of_clipped, of_sizes),
            frozenset(determined),
        )

    def evaluated(self, rows: CodedRows, spare: int = 0) -> tuple[Array, Array]:
        """The basis; under it the features, which are 0 where missing, and then some `spare` rows
        of zeros. Also the strata.
        """
        width, count, end = self.basis.width, len(self.scales), self.basis.width + len(self.owners)
        found = np.empty((end + spare, rows.table.rows), rows.precision)
        basis, features, found[end:] = found[:width], found[width:end], 0
        self.basis.fill(rows, basis)
        strata, errors = self.basis.strata_of(rows), features[: len(features) - count]
        np.concatenate([rows.functions(*form) for form in self.forms], out=errors)
        self.of_forms.take_from(errors, basis, strata)
        clipped, sizes = errors[:count], features[len(errors) :]
        clipped *= 1 / self.scales
        np.abs(clipped.clip(-CLIP, CLIP, out=clipped), out=sizes)
        for means, own in zip(self.of_errors, (clipped, sizes), strict=True):
            means.take_from(own, basis, strata)
        if not self.basis.is_exact:  # for a row far outside the sample, a fit can be anything
            features.clip(-_LARGEST, _LARGEST, out=features)
        rows.blank(features, self.owners)
        return found, strata


def _best_forms(
    fits: SampledFits, rows: CodedRows, numbers: Sequence[str], ends: Sequence[str]
) -> tuple[tuple[_Form, ...], Targets, Array]:
    """A number is taken as it is or in normal scores, whichever leaves the lesser share."""
    lines = [(name, LINE) for name in numbers]
    scores = [(name, SCORES) for name in numbers if not rows.codings[name].is_near_normal]
    every, count = [*lines, *scores], len(lines) + len(scores)
    for name in (name for name in ends if name not in numbers):
        every += [(name, INDICATORS), (name, LINE)][: 1 + rows.codings[name].is_scale]
    blocks = [rows.functions(*form) for form in every]
    owners = [name for (name, _), block in zip(every, blocks, strict=True) for _ in block]
    targets = fits.targets(np.concatenate(blocks), owners)
    spreads = fits.sizes(owners[:count]) * [rows.variance(*form) for form in every[:count]]
    left, chosen = fits.unexplained(targets)[:count] / spreads.clip(1e-30), list(range(len(lines)))
    for at, (name, _) in enumerate(scores, len(lines)):
        own, bulk = numbers.index(name), _BULK / np.sqrt(max(rows.variance(name, LINE), _BULK**2))
        if not values_fit_better(left[own] + 1e-4, left[at], bulk):
            chosen[own] = at
    forms = (*(every[at] for at in chosen), *every[count:])
    return forms, targets.take([*chosen, *range(count, len(owners))]), left[chosen]


def _noise(fits: SampledFits, targets: Targets) -> Array:
    return np.asarray(fits.unexplained(targets) / fits.sizes(targets.owners)).clip(1e-12)


def _straight(fits: SampledFits, targets: Targets) -> tuple[Array, Array]:
    """A fit by lines alone, as slopes on the basis; and how much more the whole basis explains."""
    lines = np.vstack([np.eye(1, fits.basis.width), fits.basis.lines])
    slopes = fits.slopes(targets.shared, targets.owners)
    gram = lines @ fits.gram @ lines.T
    shared = slopes @ fits.gram @ lines.T  # as if no target had holes
    own = np.linalg.solve(gram + np.diag(RIDGE * (1 + gram.diagonal())), shared.T).T
    return own @ lines, np.vecdot(slopes @ fits.gram, slopes) - np.vecdot(own, shared)


def _needed(fits: SampledFits, targets: Targets) -> PortableBasis:
    """What a sample of many times the root of the rows cannot see is too faint to leak."""
    basis, noise = fits.basis, _noise(fits, targets)
    root = np.linalg.cholesky(fits.gram + np.diag(10 * RIDGE * (1 + fits.gram.diagonal())))
    in_turn = np.square(fits.slopes(targets.shared, targets.owners) @ root) / noise[:, None]
    gains = np.add.reduceat(in_turn, np.cumsum([0, 1, *basis.widths])[:-1], axis=1)[:, 1:]
    shows = (gains > chdtri(basis.widths, _EVIDENCE)).any(axis=0)
    is_product = np.array([len(term) > 1 for term in basis.terms], bool)
    bends = _straight(fits, targets)[1] / noise
    is_bent = (bends > chdtri(max(basis.width - 1 - len(basis.lines), 1), _EVIDENCE)).any()
    if not (is_bent or (shows & is_product).any()):
        return basis.straightened()
    return basis.keeping(shows | ~is_product)


def _indices(fits: SampledFits, targets: Targets) -> Array | None:
    """Each target's fit, scaled for tanh. One by lines is less noisy, if curves add little."""
    if fits.basis.is_exact or len(fits.basis.given) - len(fits.basis.strata) < 2:
        return None
    curved, (straight, bends) = (
        fits.slopes(targets.shared, targets.owners),
        _straight(fits, targets),
    )
    by_chance = 2 * fits.basis.width * _noise(fits, targets)
    means = fits.functions @ fits.weights / fits.total
    slopes = np.array([curved, straight])
    slopes[..., 0] -= slopes @ means
    spreads = np.vecdot(slopes @ fits.gram, slopes).clip(1e-9)
    slopes /= 1.5 * np.sqrt(spreads / fits.total)[..., None]
    return np.asarray(np.where((bends > by_chance + 0.1 * spreads[1])[:, None], *slopes))


def _means(fits: SampledFits, targets: Targets, indices: Array | None) -> _Means:
    shared, owners, precision = targets.shared, targets.owners, targets.values.dtype
    curved, cubics = np.empty(0, np.intp), np.empty((0, _POWERS))
    if indices is not None and owners:
        cubics, of_powers = _cubics(fits, targets, indices)
        shared = shared - np.einsum("tp,ptb->tb", cubics, of_powers)
        curved = np.flatnonzero(cubics.any(axis=1))
    slopes = fits.slopes(shared, owners)
    slopes = slopes if indices is None else np.concatenate([slopes, indices[curved]])
    means = _Means(
        slopes.astype(precision), tuple(curved.tolist()), cubics[curved].astype(precision)
    )
    if not fits.basis.strata:
        return means
    means.take_from(left := targets.values.copy(), fits.functions, fits.strata)
    return replace(means, by_stratum=fits.by_stratum(left, owners))


def _cubics(fits: SampledFits, targets: Targets, indices: Array) -> tuple[Array, Array]:
    """Their coefficients, 0 where they add nothing; and the powers' products with the basis."""
    count = len(indices)
    powers = np.empty((_POWERS, *targets.values.shape), targets.values.dtype)
    np.tanh(indices.astype(powers.dtype) @ fits.functions, out=powers[0])
    for degree in range(1, _POWERS):
        np.multiply(powers[degree - 1], powers[0], out=powers[degree])
    own = fits.targets(powers.reshape(_POWERS * count, -1), [*targets.owners] * _POWERS)
    prepared, shared = own.prepared.reshape(powers.shape), own.shared.reshape(_POWERS, count, -1)
    slopes = fits.slopes(shared, targets.owners)
    gram = np.vecdot(prepared[:, None], prepared) - np.vecdot(slopes[:, None], shared)
    with_target = (np.vecdot(prepared, targets.prepared) - np.vecdot(slopes, targets.shared)).T
    floor = 100 * RIDGE * fits.total * np.eye(_POWERS)
    cubics = np.linalg.solve(gram.T + floor, with_target[..., None])[..., 0]
    gains = np.vecdot(cubics, with_target) / _noise(fits, targets)
    return cubics * (gains > chdtri(_POWERS, 10 * _EVIDENCE))[:, None], shared
