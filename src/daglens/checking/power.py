"""How strong a missing arrow would have to be for a check to show it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, chndtrinc

from daglens._util.display import Displayable
from daglens.statement import Statement
from daglens.stats.independence.result import IndependenceResult
from daglens.tables.table import Column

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


def power(tests: Sequence[IndependenceResult], columns: Sequence[Column], alpha: float) -> Power:
    """A dependence of information I shifts a test's statistic as a noncentrality of 2nI.

    Alone among true statements, it must pass Holm's strictest level.
    """
    tested = [test for test in tests if test.p_value is not None]
    width = {column.name: max(len(column.levels) - 1, 1) for column in columns}
    numeric = {column.name for column in columns if not column.categorical}
    found = []
    for test in tested:
        part = test.focus or test.statement
        is_regression = not numeric.isdisjoint(part.x | part.y | part.given)
        df = np.prod([width[name] for name in part.x | part.y]) if is_regression else test.df
        level = alpha / len(tested) / (len(test.statement.x) * len(test.statement.y))
        shift = chndtrinc(chdtri(df, level), df, 1 - CHANCE)
        residual_df = max(test.n - sum(width[name] for name in part.given) - 3, 1)
        found.append(
            Detectable(test.statement, test.n, float(np.sqrt(-np.expm1(-shift / residual_df))))
        )
    return Power(CHANCE, tuple(sorted(found, key=lambda each: -each.effect)))
