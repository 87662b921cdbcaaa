"""Two-stage least squares, with an interval that holds however weak the instruments are.

The interval has each effect b at which the outcome less b times the exposure is not shown to go
with the instruments (Anderson and Rubin 1949).
"""

import math
from collections.abc import Collection

import numpy as np
from scipy.special import fdtrc, fdtri

from daglens._util.arrays import Array
from daglens.errors import DataError, LimitError, listed
from daglens.estimation.methods.findings import Findings
from daglens.estimation.sample import Sample, plain_design
from daglens.estimation.scores import LEVEL, Score, moments
from daglens.stats.design.variance import totals
from daglens.stats.learning.learner import learn_smooth
from daglens.stats.learning.predictors import Inputs
from daglens.stats.learning.terms import MOST_INDICATORS, matrix
from daglens.stats.regression.glm import solved

_ALL = slice(None)
_MOST_CURVED, _WAVES, _SWEEPS = 5, 6, 50
_MOST_WITHOUT_JACKKNIFE = 10  # more would fit the exposure's noise, and its confounding with it
_MOST_CELLS = 100_000_000
_MATTERS = 0.001  # the level at which products of categories must show in the outcome


def by_instruments(
    sample: Sample,
    instruments: frozenset[str],
    covariates: frozenset[str],
    exposure: Array,
    outcome: Array,
) -> Findings:
    shares, vast = (
        sample.shares,
        {n for n in covariates if len(sample.columns[n].levels) > MOST_INDICATORS},
    )
    inputs = sample.inputs(covariates - vast)
    raw = np.vstack([_functions_of(sample, name) for name in sorted(instruments)])
    controls = np.vstack([np.ones(len(sample)), plain_design(inputs, _ALL)[0]])
    controls = np.vstack([controls, _curves_that_matter(inputs, controls, raw, outcome)])
    values, controls = (
        _within_levels(each, sample, vast)
        for each in (np.vstack([exposure, outcome, raw]), controls)
    )
    left = _residuals(values, controls, shares)
    used = len(controls) + sum(len(np.unique(sample.values[name])) - 1 for name in vast)
    strengths, directions = np.linalg.eigh((left[2:] * shares) @ left[2:].T)
    if not (kept := strengths > 1e-9).any():
        given = f" once {listed(sorted(covariates))} is known" if covariates else ""
        raise DataError(f"The instrument {listed(sorted(instruments))} does not vary{given}.")
    signs = np.sign(directions[np.abs(directions).argmax(axis=0), np.arange(len(strengths))])
    own = (directions * signs / np.sqrt(strengths.clip(1e-9))).T[kept] @ left[2:]
    if len(own) > _MOST_WITHOUT_JACKKNIFE:
        own = _residuals(
            _within_levels(_jackknifed(own, left[0], sample), sample, vast), controls, shares
        )
        own /= np.sqrt(own**2 @ shares)
    slopes = (left[:2] * shares) @ own.T
    errors = left[:2] - slopes @ own
    errors *= math.sqrt(sample.observations() / max(sample.observations() - used - len(own), 1))
    first, reduced = (
        [Score(float(s), z * error * shares) for s, z in zip(row, own, strict=True)]
        for row, error in zip(slopes, errors, strict=True)
    )
    return Findings(first_stage=first, reduced_form=reduced)


def _functions_of(sample: Sample, name: str) -> Array:
    """Whole numbers that were read as categories, such as quarters of birth, need have no trend."""
    if not (levels := sample.columns[name].levels):
        return plain_design(sample.inputs([name]), _ALL)[0]
    if len(levels) * len(sample) > _MOST_CELLS:
        raise LimitError(f"The instrument {name} has too many levels for so many rows.")
    return np.asarray(sample.codes(name) == np.arange(1, len(levels))[:, None], float)


def _within_levels(values: Array, sample: Sample, names: Collection[str]) -> Array:
    """Less their means in each level of some categories, which have too many for indicators."""
    for _ in range(1 if len(names) < 2 else _SWEEPS):
        for codes in map(sample.codes, sorted(names)):
            sizes = np.maximum(np.bincount(codes, sample.weights), 1e-300)
            values = values - (totals(values * sample.weights, codes) / sizes)[:, codes]
    return values


def _jackknifed(instruments: Array, exposure: Array, sample: Sample) -> Array:
    """One instrument from many: the first stage without each row (Angrist, Imbens and Krueger
    1999).
    """
    pulls = sample.shares / (1 if sample.counts is None else sample.counts)
    leverage = np.minimum(np.sum(instruments**2, axis=0) * pulls, 0.99)
    fitted = instruments @ (exposure * sample.shares) @ instruments
    return np.asarray((fitted - leverage * exposure) / (1 - leverage))[None]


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


def two_stage(found: Findings, sample: Sample) -> Score:
    """To first order around the whole table's values, of which `sample` may be only a part."""
    first, reduced = np.split(moments([*found.first_stage, *found.reduced_form], sample)[0], 2)
    if first @ first < 1e-24:
        raise DataError("The instrument is quite unrelated to the exposure in these rows.")
    value = float(first @ reduced / (first @ first))
    errors = [y - x * value for x, y in zip(found.first_stage, found.reduced_form, strict=True)]
    terms = (
        error * float(weight) for error, weight in zip(errors, first / (first @ first), strict=True)
    )
    return sum(terms, Score(value, np.zeros(len(sample))))


def first_stage_f(found: Findings, sample: Sample) -> float:
    """The effective F of Montiel Olea and Pflueger (2013); for one instrument, the robust F."""
    values, matrix, _ = moments(found.first_stage, sample)
    return float(values @ values / max(matrix.trace(), 1e-300))


def anderson_rubin(
    found: Findings, sample: Sample, value: float, error: float
) -> tuple[float, float] | None:
    """From the least such effect to the greatest; None if the instruments agree on none."""
    from scipy.optimize import brentq  # slow to load

    if error <= 1e-10 * abs(value) or not error:  # the rows have no noise
        return value, value
    count, scores = len(found.first_stage), [*found.reduced_form, *found.first_stage]
    values, variance, df = moments(scores, sample)
    left = max(df - count + 1, 1)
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
