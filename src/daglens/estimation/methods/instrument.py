"""Two-stage least squares, with an interval that holds however weak the instruments are.

The interval has each effect b at which the outcome less b times the exposure is not shown to go
with the instruments (Anderson and Rubin 1949).
"""

import math

import numpy as np
from scipy.special import fdtrc, fdtri

from daglens._util.arrays import Array
from daglens.errors import DataError, listed
from daglens.estimation.methods.findings import Findings
from daglens.estimation.sample import Sample, plain_design
from daglens.estimation.scores import LEVEL, Score, covariance
from daglens.stats.learning.learner import learn_smooth
from daglens.stats.learning.predictors import Inputs
from daglens.stats.learning.terms import matrix
from daglens.stats.regression.glm import solved

_ALL = slice(None)
_MOST_CURVED, _WAVES = 5, 6
_MATTERS = 0.001  # the level at which products of categories must show in the outcome


def by_instruments(
    sample: Sample,
    instruments: frozenset[str],
    covariates: frozenset[str],
    exposure: Array,
    outcome: Array,
) -> Findings:
    inputs, shares = sample.inputs(covariates), sample.shares
    raw = plain_design(sample.inputs(instruments), _ALL)[0]
    controls = np.vstack([np.ones(len(sample)), plain_design(inputs, _ALL)[0]])
    controls = np.vstack([controls, _curves_that_matter(inputs, controls, raw, outcome)])
    left = _residuals(np.vstack([exposure, outcome, raw]), controls, shares)
    strengths, directions = np.linalg.eigh((left[2:] * shares) @ left[2:].T)
    if not (kept := strengths > 1e-9).any():
        given = f" once {listed(sorted(covariates))} is known" if covariates else ""
        raise DataError(f"The instrument {listed(sorted(instruments))} does not vary{given}.")
    signs = np.sign(directions[np.abs(directions).argmax(axis=0), np.arange(len(strengths))])
    own = (directions * signs / np.sqrt(strengths.clip(1e-9))).T[kept] @ left[2:]
    slopes = (left[:2] * shares) @ own.T
    errors = left[:2] - slopes @ own
    errors *= math.sqrt(
        sample.observations() / max(sample.observations() - len(controls) - len(own), 1)
    )
    first, reduced = (
        [Score(float(s), z * error * shares) for s, z in zip(row, own, strict=True)]
        for row, error in zip(slopes, errors, strict=True)
    )
    return Findings(first_stage=first, reduced_form=reduced)


def _residuals(values: Array, controls: Array, shares: Array) -> Array:
    weighted = controls * shares
    return np.asarray(values - solved(weighted @ controls.T, weighted @ values.T).T @ controls)


def _curves_that_matter(
    inputs: Inputs, controls: Array, instruments: Array, outcome: Array
) -> Array:
    """An instrument is valid only given the covariates' whole effect, of which lines may miss some.

    Among categories alone, the textbook's main effects stand unless the outcome shows otherwise.
    """
    if not inputs.predictors:
        return controls[:0]
    found = []
    for target in (*instruments[:_MOST_CURVED], outcome):
        ridge = learn_smooth(inputs, target, inputs.weights, is_logistic=False, exposure=None).ridge
        terms = [term.first(_WAVES) for term in ridge.terms if term.is_added]
        found.append(matrix(terms, ridge.inputs.part(_ALL), len(inputs)))
    curves = np.vstack(found)
    if any(each.is_numeric for each in inputs.predictors.values()) or not len(curves):
        return curves
    shares, plain = inputs.weights / inputs.weights.sum(), np.vstack([controls, instruments])
    before, after = (
        _residuals(outcome[None], each, shares)[0] ** 2 @ shares
        for each in (plain, np.vstack([plain, curves]))
    )
    statistic = (before - after) / max(after, 1e-300) * len(outcome) / len(curves)
    return curves if fdtrc(len(curves), len(outcome), max(statistic, 0)) < _MATTERS else curves[:0]


def two_stage(found: Findings) -> Score:
    first, reduced = (
        np.array([score.value for score in each])
        for each in (found.first_stage, found.reduced_form)
    )
    if first @ first < 1e-24:
        raise DataError("The instrument is quite unrelated to the exposure in these rows.")
    value = float(first @ reduced / (first @ first))
    moments = [y - x * value for x, y in zip(found.first_stage, found.reduced_form, strict=True)]
    return Score(value, first @ np.array([moment.parts for moment in moments]) / (first @ first))


def first_stage_f(found: Findings, sample: Sample) -> float:
    """The effective F of Montiel Olea and Pflueger (2013); for one instrument, the robust F."""
    noise = covariance(found.first_stage, sample).matrix.trace()
    return float(sum(score.value**2 for score in found.first_stage) / max(noise, 1e-300))


def anderson_rubin(
    found: Findings, sample: Sample, value: float, error: float
) -> tuple[float, float] | None:
    """From the least such effect to the greatest; None if the instruments agree on none."""
    from scipy.optimize import brentq  # slow to load

    count, scores = len(found.first_stage), [*found.reduced_form, *found.first_stage]
    variance, df = covariance(scores, sample)
    values, left = np.array([score.value for score in scores]), max(df - count + 1, 1)
    critical = fdtri(count, left, LEVEL) * count * max(df, 1) / left

    def excess(angle: float) -> float:
        """Angles from -pi/2 to pi/2 stand for all effects, the endless ones too."""
        effect = value * math.cos(angle) + error * math.sin(angle)
        mix = np.kron([math.cos(angle), -effect], np.eye(count))
        return float((mix @ values) @ solved(mix @ variance @ mix.T, mix @ values) - critical)

    angles = np.arctan(np.sinh(np.linspace(-12, 12, 241)))
    if not len(inside := np.flatnonzero([excess(angle) <= 0 for angle in angles])):
        return None
    if inside[0] == 0 or inside[-1] == len(angles) - 1:
        return -math.inf, math.inf
    low, high = (brentq(excess, *angles[at : at + 2]) for at in (inside[0] - 1, inside[-1]))
    return value + error * math.tan(low), value + error * math.tan(high)
