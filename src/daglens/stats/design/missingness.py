"""Weights that let a test's complete rows stand for all the rows (Tu et al. 2019).

Complete rows are selected rows. If being complete depends on a common effect of x and y, the two
are related among them even where they are independent in the whole table. Weighting each complete
row by the inverse of its chance of being complete undoes that.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import chdtrc, expit

from daglens._util.arrays import Array
from daglens.stats.design.groupings import without
from daglens.stats.regression.features import orthonormal
from daglens.stats.regression.glm import logistic_regression
from daglens.stats.regression.variable import Variable
from daglens.tables.table import Table

_MOST_CAUSES, _MOST_LEVELS = 6, 12
_EVIDENCE = 0.02  # for a cause of missingness, over all the columns that could be one
_NO_CHANCE, _MOST_WITHOUT_CHANCE = 0.02, 0.1


@dataclass(frozen=True, eq=False)
class Completeness:
    causes: tuple[str, ...]
    usable: Array  # a mask of the complete rows that have the causes too
    log_odds: Array  # of being complete; 0 where a cause is missing
    is_positive: bool  # whether nearly every kind of row has some chance of being complete

    @property
    def weights(self) -> Array:
        return np.asarray(self.usable / np.maximum(expit(self.log_odds), _NO_CHANCE / 4))

    def selects_on_both(self, rows: Array, a: Array, b: Array) -> bool:
        """Whether the odds go with each residual beside the other, as a collider's would."""
        kept = self.usable[rows]
        odds, a, b = (each - each.mean() for each in (self.log_odds[rows][kept], a[kept], b[kept]))
        for own, other in ((a, b), (b, a)):
            products = without(own, other) * without(odds, other)
            if products.sum() ** 2 <= 4 * products @ products:
                return False
        return True


def completeness(
    columns: Mapping[str, Table], complete: Array, counts: Array | None
) -> Completeness | None:
    """A logistic regression on those of `columns` that `complete` depends on; None if on none."""
    times = np.ones(len(complete)) if counts is None else counts.astype(float)
    candidates: dict[tuple[str, bool], tuple[Array, Array]] = {}  # by name, and whether curved
    for name, table in sorted(columns.items()):
        present, *shapes = _functions(table, name)
        if _may_cause(present, np.concatenate(shapes), complete):
            candidates |= {(name, bool(at)): (present, f) for at, f in enumerate(shapes) if len(f)}
    rows, design, causes = times > 0, np.ones((1, len(times))), set[str]()
    slopes = _refitted(np.zeros(0), design, complete, times, rows)
    while candidates and len(causes) < _MOST_CAUSES:
        chance = expit(slopes @ design)
        tests = {
            key: _score_test(design, functions, complete, chance, times * (rows & present))
            for key, (present, functions) in candidates.items()
        }
        best = min(tests, key=tests.__getitem__)
        if tests[best][0] > _EVIDENCE / len(candidates):
            break
        present, functions = candidates.pop(best)
        rows, design = rows & present, np.concatenate([design, functions])
        causes.add(best[0])
        slopes = _refitted(slopes, design, complete, times, rows)
    if not causes:
        return None
    fitted = slopes @ design
    without_chance = times[rows] @ (expit(fitted[rows]) < _NO_CHANCE) / times[rows].sum()
    return Completeness(
        tuple(sorted(causes)), rows & complete, fitted * rows, without_chance < _MOST_WITHOUT_CHANCE
    )


def _functions(table: Table, name: str) -> tuple[Array, Array, Array]:
    """The rows that have a column; its plain functions; and curves. Both are 0 on other rows."""
    column, present = table.columns[name], table.complete_rows([name])
    variable = Variable(name, table.read(name)[present], column.levels, column.ordered)
    if variable.discrete and not variable.ordered:
        plain = orthonormal(variable.indicators(_MOST_LEVELS))
        curves = plain[:0]
    else:
        plain = orthonormal(variable.standard.clip(-5, 5)[None])
        curves = (
            variable.indicators(_MOST_LEVELS)
            if variable.discrete
            else legvander(variable.ranks(), 3).T[1:]
        )
        curves = orthonormal(curves - curves @ plain.T @ plain / present.sum())
    functions = np.zeros((len(plain) + len(curves), table.rows))
    functions[:, present] = np.concatenate([plain, curves])
    return present, functions[: len(plain)], functions[len(plain) :]


def _may_cause(present: Array, functions: Array, complete: Array) -> bool:
    """Not a column that is mostly missing too, nor a flag that only records what is missing."""
    if not len(functions) or min(present[complete].mean(), present[~complete].mean()) < 0.5:
        return False
    centred = complete[present] - complete[present].mean()
    explained = np.sum((functions[:, present] @ centred) ** 2) / present.sum()
    return bool(explained < 0.98 * centred @ centred)


def _refitted(slopes: Array, design: Array, complete: Array, times: Array, rows: Array) -> Array:
    """`slopes` are those of the first functions in `design`, fitted without the rest."""
    data = design[:, rows], complete[rows].astype(np.int64), times[rows]
    near = np.pad(slopes, (0, len(design) - len(slopes)))[None]
    return np.asarray(logistic_regression([data], 1, len(design), near=near)[0][0])


def _score_test(
    design: Array, functions: Array, complete: Array, chance: Array, times: Array
) -> tuple[float, float]:
    """Rao's test of adding `functions`: its p-value, and to break ties its statistic, negated."""
    information = times * chance * (1 - chance)
    slopes = np.linalg.lstsq(
        (design * information) @ design.T, (design * information) @ functions.T
    )
    new = functions - slopes[0].T @ design
    score, variance = new @ (times * (complete - chance)), (new * information) @ new.T
    statistic = float(score @ np.linalg.pinv(variance + 1e-6 * np.eye(len(new))) @ score)
    return float(chdtrc(len(new), statistic)), -statistic
