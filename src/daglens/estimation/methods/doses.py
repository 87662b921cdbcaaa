"""Adjustment, for an exposure that is a number: the average slope, and the dose-response curve.

With mu(x, z) the outcome's mean and R = X - E[X | Z], the average slope is

    the average of  d mu(X, Z) / dx  +  R (Y - mu(X, Z)) / E[R^2]

It is right if mu is. If only E[X | Z] is, it is still an average of true slopes (Robinson 1988).
"""

from dataclasses import dataclass

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import DataError, listed
from daglens.estimation.diagnostics import overlap
from daglens.estimation.methods.exposures import Exposure
from daglens.estimation.methods.findings import Findings
from daglens.estimation.sample import Sample
from daglens.estimation.scores import Score
from daglens.stats.learning.learner import Fit, Learnt, is_yes_or_no, learn, learn_smooth
from daglens.stats.learning.predictors import LEARNING_ROWS, Inputs

_STEP = 0.15  # standard deviations to each side, for a slope
_DOSES = 15
_LEAST_LEFT = 1e-3  # of the exposure's variance


@dataclass(frozen=True, eq=False)
class DoseFits:
    inputs: Inputs
    fit: Fit
    expected: Array  # the exposure's mean, given the covariates
    slope: Score
    weights: Array  # what each row's outcome counts for in the slope
    bias_scale: float

    @classmethod
    def of(
        cls, sample: Sample, exposure: Exposure, covariates: frozenset[str], outcome: Array
    ) -> "DoseFits":
        name, doses, shares = exposure.name, exposure.values(sample), sample.shares
        inputs = sample.inputs(covariates, doses)
        fit = learn(
            inputs.plus(exposure.predictor(sample)), outcome, exposure=name, learner=sample.learner
        )
        expected = learn(inputs, doses, like=fit, learner=sample.learner).predict([{}])[0]
        left = doses - expected - (doses - expected) @ shares
        spread = float(np.sqrt((doses - doses @ shares) ** 2 @ shares))
        if left**2 @ shares <= _LEAST_LEFT * spread**2:
            raise DataError(
                f"{name} does not vary once {listed(sorted(covariates)) or 'nothing'} is known, so "
                "its own effect cannot be seen."
            )
        seen = np.unique(doses)
        below = seen[(np.searchsorted(seen, doses - _STEP * spread, "right") - 1).clip(0)]
        above = seen[np.searchsorted(seen, doses + _STEP * spread).clip(0, len(seen) - 1)]
        own, lower, higher = fit.predict([{}, {name: below}, {name: above}])
        slopes, residuals, guess = (
            (higher - lower) / (above - below),
            outcome - own,
            left / (left**2 @ shares),
        )
        per_unit = 1 / (above - below)[None]
        (weights,) = fit.balanced(
            [({name: above}, per_unit), ({name: below}, -per_unit)], guess[None]
        )
        slope = Score(
            float((slopes + guess * residuals) @ shares),
            Score.mean(slopes + weights * residuals, shares).parts,
        )
        return cls(
            inputs,
            fit,
            expected,
            slope,
            weights,
            float(np.sqrt((residuals**2 @ shares) / (left**2 @ shares))),
        )


def by_adjustment(
    sample: Sample, exposure: Exposure, covariates: frozenset[str], outcome: Array, with_curve: bool
) -> Findings:
    fits, doses = DoseFits.of(sample, exposure, covariates, outcome), exposure.values(sample)
    return Findings(
        slope=fits.slope,
        curve=_curve(sample, exposure, covariates, outcome, fits) if with_curve else [],
        overlap=overlap.summary_of_doses(sample, doses, fits.expected),
        balance=overlap.balance_of_doses(fits.inputs, doses, fits.expected),
        bias_scale=fits.bias_scale,
    )


def _curve(
    sample: Sample, exposure: Exposure, covariates: frozenset[str], outcome: Array, fits: DoseFits
) -> list[tuple[float, Score]]:
    """The mean outcome if all rows had each dose, over the middle 95% of the doses."""
    rows = np.arange(len(sample)) < LEARNING_ROWS
    part, fit, name, outcome = sample.take(rows), fits.fit, exposure.name, outcome[rows]
    if not (rows.all() and isinstance(fit, Learnt)):
        inputs = part.inputs(covariates, exposure.values(part)).plus(exposure.predictor(part))
        fit = learn_smooth(inputs, outcome, part.weights, is_yes_or_no(outcome), name)
    doses, expected = exposure.values(part), fits.expected[rows]
    # A fit that leaves each row out, and finds nothing, only mirrors that row's own dose.
    is_foretold = (
        np.cov(doses, expected)[0, 1] > 2 * doses.std() * expected.std() / len(part) ** 0.5
    )
    fit = fit.freed(name, expected if is_foretold else np.zeros(len(part)))
    low, high = np.quantile(doses, [0.025, 0.975], method="nearest")
    seen = np.unique(doses[(doses >= low) & (doses <= high)] if low < high else doses)
    chosen = np.unique(
        seen[np.searchsorted(seen, np.linspace(seen[0], seen[-1], _DOSES)).clip(0, len(seen) - 1)]
    )
    settings = [{name: dose} for dose in chosen]
    own, *means = fit.predict([{}, *settings])
    picks = np.broadcast_to(np.eye(len(chosen))[:, :, None], (len(chosen), len(chosen), len(part)))
    weights = fit.balanced(list(zip(settings, picks, strict=True)), np.zeros(picks.shape[1:]))
    return [
        (
            dose,
            Score(
                float(mean @ part.shares),
                Score.mean(mean + each * (outcome - own), part.shares).parts,
            ).among(rows),
        )
        for dose, mean, each in zip(chosen.tolist(), means, weights, strict=True)
    ]
