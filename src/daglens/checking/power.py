"""How strong a missing arrow would have to be for a check to show it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, chndtrinc, fdtri, ncfdtrinc, ndtri

from daglens._util.display import Displayable
from daglens.statement import Statement
from daglens.stats.effect_size import as_correlation
from daglens.stats.independence.result import IndependenceResult, Sensitivity

CHANCE = 0.8


@dataclass(frozen=True, slots=True)
class Detectable:
    statement: Statement
    n: int
    effect: float  # on the scale of the report's effects: a partial correlation


@dataclass(frozen=True, repr=False)
class Power(Displayable):
    """For each testable statement, the dependence that this check finds with the stated chance."""

    chance: float
    statements: tuple[Detectable, ...]  # the hardest to test first

    @property
    def median(self) -> float | None:
        return float(np.median([s.effect for s in self.statements])) if self.statements else None


def power(tests: Sequence[IndependenceResult], alpha: float, tolerance: float) -> Power:
    """A dependence of information I shifts a test's statistic as a noncentrality of 2nI.

    Alone among true statements, it must pass Holm's strictest level, times the share of that which
    the test gives to its main part. n is what the test has left of the rows, in a design too.
    """
    tested = [test for test in tests if test.p_value is not None]
    found, least = [], 0.0
    for test in tested:
        df, share, rows, design_df = test.sensitivity or Sensitivity(test.df, 1, test.n)
        level = share * alpha / len(tested) / (len(test.statement.x) * len(test.statement.y))
        if tolerance:  # then the end of an interval must clear it
            margin = ndtri(1 - alpha / len(tested)) + ndtri(CHANCE)
            least = math.tanh(math.atanh(tolerance) + margin / math.sqrt(max(rows - 2, 1)))
        if math.isinf(design_df):
            shift = chndtrinc(chdtri(df, level), df, 1 - CHANCE)
        else:
            critical = fdtri(df, df * design_df, 1 - level)
            shift = ncfdtrinc(df, df * design_df, 1 - CHANCE, critical)
        effect = float(as_correlation(shift, np.array(rows - 2))) if np.isfinite(shift) else 1.0
        found.append(Detectable(test.statement, test.n, max(effect, least)))
    return Power(CHANCE, tuple(sorted(found, key=lambda each: -each.effect)))
