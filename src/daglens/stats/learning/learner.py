"""Learns the mean of a column given others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from daglens._util.arrays import Array
from daglens.stats.learning.cells import cell_means
from daglens.stats.learning.folds import CrossFitted, boosted_trees, users_learner
from daglens.stats.learning.predictors import Changes, Inputs, Predictor
from daglens.stats.learning.ridge import Ridge
from daglens.stats.learning.selection import select_terms
from daglens.stats.learning.terms import MADE, Shape, Term, plain_shapes
from daglens.stats.regression.anova import one_way

_FREE_WAVES, _COST_OF_CHOOSING = 3, 4


class Fit(Protocol):
    def predict(self, settings: Sequence[Changes]) -> Array:
        """A row for each setting, with a mean for each of the table's rows."""

    def balanced(self, parts: Sequence[tuple[Changes, Array]], guesses: Array) -> Array:
        """What each residual truly counts for in some averages: see `Ridge.balanced`."""


@dataclass(frozen=True, eq=False)
class Learnt:
    """A ridge, and any trees on top of it."""

    ridge: Ridge
    trees: CrossFitted | None
    centre: float
    spread: float

    def predict(self, settings: Sequence[Changes]) -> Array:
        links = self.ridge.links(settings)
        if self.trees:
            links += [self.trees.predict(changes) for changes in settings]
        return np.asarray(self.centre + self.spread * self.ridge.mean_and_slope(links)[0])

    def balanced(self, parts: Sequence[tuple[Changes, Array]], guesses: Array) -> Array:
        # Leaving a row out does not undo its say in which terms were chosen. Each such term counts
        # for a few more coefficients, as in Friedman (1991).
        chosen = _COST_OF_CHOOSING * sum(term.is_added for term in self.ridge.terms)
        return self.ridge.balanced(parts, guesses) / max(1 - chosen / self.ridge.weights.sum(), 0.7)

    def freed(self, exposure: str, expected: Array) -> "Learnt":
        """For a curve of the exposure whose band is honest: its slowest waves are not shrunk.

        Nor is `expected`, the exposure's mean given the rest, which carries the confounding.
        """
        inputs = self.ridge.inputs.plus(extra := Predictor.of_numbers(MADE, expected))
        ridge = replace(self.ridge, inputs=inputs, terms=list(self.ridge.terms))
        waves = Shape(exposure, "curve", inputs.predictors[exposure].curves[:_FREE_WAVES])
        ridge.add(
            [
                Term((shape,), is_penalised=False)
                for shape in (waves, *plain_shapes(extra))
                if Term((shape,)).width
            ]
        )
        ridge.fit()
        return replace(self, ridge=ridge)


@dataclass(frozen=True, eq=False)
class UsersFit:
    fitted: CrossFitted

    def predict(self, settings: Sequence[Changes]) -> Array:
        return np.array([self.fitted.predict(changes) for changes in settings])

    def balanced(self, parts: Sequence[tuple[Changes, Array]], guesses: Array) -> Array:
        return guesses


def learn(
    inputs: Inputs,
    target: Array,
    *,
    known: Array | None = None,
    exposure: str | None = None,
    like: Fit | None = None,
    learner: Any = None,
    with_trees: bool = True,
) -> Fit:
    """`known` masks the rows that have a target. `like` is a fit whose terms are likely to matter.

    A target of only 0 and 1 gets a logistic fit.
    """
    weights = inputs.weights if known is None else inputs.weights * known
    target = np.where(weights > 0, target, 0).astype(float)
    is_logistic = is_yes_or_no(target[weights > 0])
    if (
        learner is not None
        and inputs.predictors
        and (is_logistic or not hasattr(learner, "predict_proba"))
    ):
        return UsersFit(users_learner(learner, inputs, target, weights))
    if exact := cell_means(inputs, target, weights, exposure):
        return exact
    return learn_smooth(inputs, target, weights, is_logistic, exposure, like, with_trees)


def learn_smooth(
    inputs: Inputs,
    target: Array,
    weights: Array,
    is_logistic: bool,
    exposure: str | None,
    like: Fit | None = None,
    with_trees: bool = False,
) -> Learnt:
    centre, spread = 0.0, 1.0
    if not is_logistic:
        centre = float(np.average(target, weights=weights))
        spread = float(np.sqrt(np.average((target - centre) ** 2, weights=weights))) or 1.0
        target = (target - centre) / spread
    if isinstance(like, Learnt):
        inputs = inputs.plus(
            *(p for name, p in like.ridge.inputs.predictors.items() if name.startswith(MADE))
        )
    ridge = Ridge(inputs, target, _as_evidence(inputs, target, weights), is_logistic)
    link = select_terms(ridge, exposure, _terms_of(like, inputs))
    trees = None
    # An error in this fit does harm only beside one in the other, which trees would have shown.
    are_needless = isinstance(like, Learnt) and like.trees is None
    if with_trees and not (inputs.are_counts or are_needless):
        # A slope cannot be read from steps, so the trees do not see an exposure that is a number.
        names = [
            n for n, p in ridge.inputs.predictors.items() if not (n == exposure and p.is_numeric)
        ]

        trees = boosted_trees(ridge.inputs, names, target, ridge.weights, link, is_logistic)
    return Learnt(ridge, trees, centre, spread)


def is_yes_or_no(values: Array) -> bool:
    return bool((values == values**2).all() and 0 < values.sum() < len(values))


def _as_evidence(inputs: Inputs, target: Array, weights: Array) -> Array:
    """Weights that add up to the number of independent rows that they are worth."""
    if inputs.are_counts:
        return weights
    worth = weights.sum() / (weights @ weights)
    if inputs.groups is not None:
        rows = weights > 0
        _, groups, sizes = np.unique(inputs.groups[rows], return_inverse=True, return_counts=True)
        worth /= 1 + (sizes.mean() - 1) * one_way(target[rows], groups, sizes).correlation ** 2
    return np.asarray(weights * worth)


def _terms_of(fit: Fit | None, inputs: Inputs) -> list[Term] | None:
    if not isinstance(fit, Learnt):
        return None
    found = fit.ridge.fitted_terms()
    return [term for term in found if term.columns <= inputs.predictors.keys()]
