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
from daglens.stats.regression.glm import solved

_ALL = slice(None)
_MATTERS = 0.001  # the level at which a curve of the covariates must show in the outcome too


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
    """An instrument's mean given the covariates, if lines miss some that the outcome follows
    too.
    """
    if not inputs.predictors:
        return controls[:0]
    shares = inputs.weights / inputs.weights.sum()
    means = []
    for each in instruments[:5]:
        ridge = learn_smooth(inputs, each, inputs.weights, False, None).ridge
        means.append(
            np.hstack(ridge.by_chunk(lambda rows: ridge.coefficients @ ridge.design(rows)))
        )
    left = _residuals(np.vstack([outcome, means]), np.vstack([controls, instruments]), shares)
    products = left[0] * left[1:] * shares
    statistics = products.sum(axis=1) ** 2 / np.maximum(np.sum(products**2, axis=1), 1e-300)
    matters = (fdtrc(1, len(outcome), statistics) < _MATTERS) & (left[1:] ** 2 @ shares > 1e-9)
    return np.compress(matters, means, axis=0)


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
    matrix, df = covariance(scores, sample)
    values, left = np.array([score.value for score in scores]), max(df - count + 1, 1)
    critical = fdtri(count, left, LEVEL) * count * max(df, 1) / left

    def excess(angle: float) -> float:
        """Angles from -pi/2 to pi/2 stand for all effects, the endless ones too."""
        effect = value * math.cos(angle) + error * math.sin(angle)
        mix = np.kron([math.cos(angle), -effect], np.eye(count))
        return float((mix @ values) @ solved(mix @ matrix @ mix.T, mix @ values) - critical)

    angles = np.arctan(np.sinh(np.linspace(-12, 12, 241)))
    if not len(inside := np.flatnonzero([excess(angle) <= 0 for angle in angles])):
        return None
    if inside[0] == 0 or inside[-1] == len(angles) - 1:
        return -math.inf, math.inf
    low, high = (brentq(excess, *angles[at : at + 2]) for at in (inside[0] - 1, inside[-1]))
    return value + error * math.tan(low), value + error * math.tan(high)
