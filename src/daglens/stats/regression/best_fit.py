"""Chooses a basis by what some variables show to be needed.

A term is added on the evidence of a variable's own residuals, and never for what it does to a test.
So few are added where few are needed, and they cost next to no power.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, fdtrc

from daglens._util.arrays import Array
from daglens.stats.regression.basis import (
    BasisTerm,
    choose_basis,
    fine_spline,
    linear_basis,
    smooth_basis,
    term_of,
)
from daglens.stats.regression.features import linear_functions, values_fit_better
from daglens.stats.regression.glm import logistic_regression
from daglens.stats.regression.missed_groups import possible_groups, with_groups
from daglens.stats.regression.missed_shapes import band_p_values, shows_curves, sigmoid, steps
from daglens.stats.regression.projection import Projection
from daglens.stats.regression.variable import Variable

_ROUNDS, _MOST_TARGETS, _LINK_INPUTS, _FEWEST_LEFT = 4, 3, 80, 10
_AFFORDABLE = 0.02  # a share of the rows that a basis may take with no evidence that it is needed
_CHEAP_STRATA = 0.05
# The most that the product of two variables' p-values may be, and the most that either may.
_LARGER_BASIS, _WAVE, _STILL_A_WAVE, _EITHER = 0.01, 1e-4, 0.03, 0.4


def best_projection(
    variables: Sequence[Variable], given: Sequence[Variable], weights: Array | None
) -> Projection:
    """The smallest of a linear, a flexible and a rich basis that the next does not improve on."""
    n = len(variables[0].data)
    flexible = Projection(choose_basis(given, n, False), n, weights)
    are_cheap = flexible.rank <= n * _CHEAP_STRATA or all(z.discrete for z in given)
    if not flexible.width and are_cheap:  # exact strata miss nothing
        return flexible
    targets = _Targets(variables, given, flexible)
    links, best = _links(variables, given), None
    if not flexible.width:
        best = targets.improved(Projection(smooth_basis(given, n, False).plus(links), n, weights))
        is_enough = best.rank < flexible.rank / 2 and not targets.prefer(flexible, best)
        return best if is_enough else flexible
    start = linear_basis(given, n)
    extra = flexible.rank - sum(term.width for term in start.terms)
    if extra > n * _AFFORDABLE and flexible.strata is None:
        best = targets.improved(Projection(start.plus(links), n, weights))
        larger = replace(flexible.basis, strata=best.strata).plus(
            best.basis.terms[len(start.terms) :]
        )
        if targets.are_curved(best) or targets.prefer(Projection(larger, n, weights), best):
            best = None
    if best is None:
        start = flexible.basis
        best = targets.improved(Projection(start.plus(links), n, weights) if links else flexible)
    rich = choose_basis(given, n, True).plus(best.basis.terms[len(start.terms) :])
    richer = Projection(rich, n, weights)
    return richer if targets.prefer(richer, best) else best


class _Targets:
    """A few functions of each variable, by whose residuals a basis is judged."""

    def __init__(
        self, variables: Sequence[Variable], given: Sequence[Variable], first: Projection
    ) -> None:
        forms = {variable.name: _forms(variable, first) for variable in variables}
        self.owners = [name for name, own in forms.items() for _ in own]
        self.values = np.concatenate(list(forms.values()))
        self.given = [z for z in given if z.discrete or not z.cluster_count]

    def improved(self, projection: Projection) -> Projection:
        """`projection`, with the groups and shapes that it has missed."""
        n, groups = projection.n, dict(possible_groups(self.given, projection.n))
        linear = linear_functions(self.given) if len(self.given) > 1 else None
        # A yes-or-no target has its sigmoid already, in its link.
        unlinked = [at for at, own in enumerate(self.values) if (own != own**2).any()]
        wavy = self._wavy(self.given, projection, _WAVE)
        for _ in range(_ROUNDS):
            left = self._residuals(projection)
            basis = with_groups(projection.basis, self.owners, left, groups)
            if basis is projection.basis:  # or else what is left beside the groups is not yet known
                found = [step for own in left for step in steps(own, self.given, projection)]
                for at in list(unlinked):
                    if linear is not None and (
                        curve := sigmoid(self.values[at], left[at], linear, projection)
                    ):
                        unlinked.remove(at)
                        found += curve
                basis = basis.plus([term_of(np.array(found))]) if found else basis
            if basis is projection.basis or sum(term.width for term in basis.terms) > n / 2:
                break
            projection = Projection(basis, n, projection.weights)
        waves = [fine_spline(z) for z in self._wavy(wavy, projection, _STILL_A_WAVE)]
        if waves and projection.rank + sum(term.width for term in waves) < n / 2:
            return Projection(projection.basis.plus(waves), n, projection.weights)
        return projection

    def _wavy(
        self, some: Sequence[Variable], projection: Projection, level: float
    ) -> list[Variable]:
        left = self._residuals(projection)
        return [z for z in some if self._two_show(band_p_values(left, z), level)]

    def are_curved(self, projection: Projection) -> bool:
        """Where one curve shows, others are likely to be there unseen."""
        return shows_curves(self._residuals(projection), self.given, projection)

    def prefer(self, large: Projection, small: Projection) -> bool:
        """Whether the large basis fits better, by F tests."""
        spent, left = large.rank - small.rank, large.n - large.rank
        if left < _FEWEST_LEFT:
            return False
        before, after = (p.weighted(p.residuals(self.values) ** 2) for p in (small, large))
        drop = before.sum(axis=1) - after.sum(axis=1)
        if spent <= 0:
            return bool((drop > 0).all())
        # Where spreads differ, chance alone takes most from the rows that gain most leverage, and
        # the sums rest on fewer rows.
        variances = after / np.maximum(1 - large.leverage, 0.05) + 1e-100
        variances = np.where(large.leverage > 0.95, before, variances)  # alone in its stratum
        gained = np.maximum(large.leverage - small.leverage, 0)
        by_chance = np.maximum(np.sum(variances * gained, axis=1), 1e-100)
        even = np.minimum(3 * variances.mean(axis=1) ** 2 / np.mean(variances**2, axis=1), 1)
        p = fdtrc(spent * even, left * even, np.maximum(drop, 0) / by_chance)
        return self._two_show(p.tolist(), _LARGER_BASIS)

    def _two_show(self, p_values: Sequence[float], level: float) -> bool:
        """Only what two variables both follow can leak into a test."""
        least = dict.fromkeys(self.owners, 1.0)
        for owner, p in zip(self.owners, p_values, strict=True):
            least[owner] = min(least[owner], p * self.owners.count(owner))
        first, second = sorted([*least.values(), 1.0])[:2]
        return first * second < level and second < _EITHER

    def _residuals(self, projection: Projection) -> Array:
        """Clipped, so that a few outliers do not pass for a step."""
        left = projection.residuals(self.values)
        bound = 4 * left.std(axis=1, keepdims=True)
        return np.asarray(left.clip(-bound, bound))


def _forms(variable: Variable, projection: Projection) -> Array:
    if variable.discrete and not variable.ordered:
        return variable.indicators(_MOST_TARGETS)
    forms = np.array([variable.scores, variable.standard])
    squares = np.mean(projection.residuals(forms) ** 2, axis=1)
    chosen = values_fit_better(squares[1], squares[0], variable.typical_spread)
    return np.asarray(forms[[int(chosen)]].clip(-5, 5))


def _links(variables: Sequence[Variable], given: Sequence[Variable]) -> list[BasisTerm]:
    """The chances that a logistic regression gives to a category's commonest levels."""
    categories = [v for v in variables if v.discrete and not v.ordered]
    if len(given) < 2 or not categories or len(linear := linear_functions(given)) > _LINK_INPUTS:
        return []
    inputs = np.concatenate([np.ones((1, n := linear.shape[1])), linear])
    chances = []
    for target in np.concatenate([v.indicators(_MOST_TARGETS) for v in categories]):
        rows = inputs, target.astype(np.int64), np.ones(n)
        chances.append(expit(logistic_regression([rows], 1, len(inputs))[0][0] @ inputs))
    return [term_of(np.array(chances))]
