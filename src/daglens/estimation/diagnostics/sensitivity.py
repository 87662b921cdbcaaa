"""How strong a hidden common cause would have to be to explain an effect away.

If it explains the shares r_x and r_y of what is left of the exposure and the outcome, the bias is
at most  S sqrt(r_y r_x / (1 - r_x)),  where S depends only on what is observed (Cinelli and Hazlett
2020; Chernozhukov et al. 2022). The robustness value is the r_x = r_y at which that is the effect.
"""

import math
from dataclasses import dataclass

import numpy as np

from daglens._util.arrays import Array
from daglens.estimation.sample import Sample, first_of, plain_design
from daglens.estimation.scores import Quantity
from daglens.stats.learning.predictors import LEARNING_ROWS
from daglens.stats.regression.glm import solved


@dataclass(frozen=True)
class Benchmark:
    """A measured covariate's strength, in a linear model with the others."""

    variable: str
    of_exposure: float  # its partial R-squared
    of_outcome: float
    bias: float  # the most that a hidden cause of just this strength could add


@dataclass(frozen=True)
class Sensitivity:
    robustness_value: float
    robustness_value_of_interval: float  # to bring the interval to zero; 0 if it has zero already
    e_value: float | None  # for a ratio (VanderWeele and Ding 2017)
    e_value_of_interval: float | None
    benchmarks: tuple[Benchmark, ...]  # the strongest first


def sensitivity(
    effect: Quantity,
    ratio: Quantity | None,
    scale: float,
    strengths: list[tuple[str, float, float]],
) -> Sensitivity:
    def robustness_value(size: float) -> float:
        f = size**2 / max(scale**2, 1e-300)
        return 2 / (1 + math.sqrt(1 + 4 / f)) if f else 0.0

    benchmarks = (
        Benchmark(name, x, y, scale * math.sqrt(x * y / max(1 - x, 1e-9)))
        for name, x, y in strengths
    )
    return Sensitivity(
        robustness_value(effect.value),
        robustness_value(_nearest(0, effect.interval)),
        _e_value(ratio.value) if ratio else None,
        _e_value(_nearest(1, ratio.interval)) if ratio else None,
        tuple(sorted(benchmarks, key=lambda each: -each.bias)),
    )


def _nearest(point: float, interval: tuple[float, float]) -> float:
    return min(max(point, interval[0]), interval[1])


def _e_value(ratio: float) -> float:
    ratio = max(ratio, 1 / ratio)
    return ratio + math.sqrt(ratio * (ratio - 1))


def partial_strengths(
    sample: Sample, covariates: frozenset[str], exposure: Array, outcome: Array
) -> list[tuple[str, float, float]]:
    """Each covariate, with its partial R-squared for the exposure and for the outcome."""
    rows = first_of(~np.isnan(exposure + outcome) & sample.complete(covariates), LEARNING_ROWS)
    part = sample.take(rows)
    design, names = plain_design(part.inputs(covariates), slice(None))
    design = np.vstack([design, exposure[rows], outcome[rows]])
    design -= (design @ part.shares)[:, None]
    design /= np.sqrt(design**2 @ part.shares).clip(1e-300)[:, None]
    gram, owners = (design * part.shares) @ design.T, np.array(names)

    def explained(size: int) -> list[float]:
        """Of the last of the first `size` functions, by each covariate beside all the others."""
        precision = np.linalg.inv(gram[:size, :size] + 1e-9 * np.eye(size))
        blocks = [np.flatnonzero(owners == name) for name in dict.fromkeys(names)]
        return [
            float(
                precision[-1, own]
                @ solved(precision[np.ix_(own, own)], precision[own, -1])
                / precision[-1, -1]
            )
            for own in blocks
        ]

    return list(
        zip(dict.fromkeys(names), explained(len(gram) - 1), explained(len(gram)), strict=True)
    )
