"""Functions of a row from which its part in an estimate's error can be foretold.

That part is mostly a weight times the outcome's residual, and the weight goes with the exposure
and its chance. So the guides are products of three things: the exposure, curves of the fitted
chances and means, and 1 or the residual. A poor guide only widens an interval.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import expit, ndtr

from daglens._util.arrays import Array, outer
from daglens.stats.learning.learner import is_yes_or_no
from daglens.stats.regression.coding import INDICATORS, LINE, CodedRows, Coding
from daglens.stats.regression.glm import cross_products, logistic_regression, solved
from daglens.stats.regression.portable_basis import PortableBasis
from daglens.tables.table import Table

_BASIS_WIDTH, _MOST_RAMPS, _MOST_GUIDES = 100, 8, 600
_MOST_CELLS, _MOST_NUMBERS, _MOST_CHANCES = 24, 2, 3
_FITTED_ROWS = 30_000
_KNOT_SHARES = ndtr(np.linspace(-2.5, 2.5, 9))


@dataclass(frozen=True)
class _Fit:
    slopes: Array
    is_logistic: bool
    knots: Array  # of its index

    @classmethod
    def of(cls, functions: Array, target: Array, weights: Array) -> "_Fit":
        rows = slice(None, None, len(target) // _FITTED_ROWS + 1)
        x, y, w = functions[:, rows], target[rows], weights[rows] / weights[rows].mean()
        if is_logistic := is_yes_or_no(y):
            ridge = np.full(len(x), 0.01)
            slopes = logistic_regression([(x, y.astype(np.int64), w)], 1, len(x), ridge)[0][0]
        else:
            slopes = solved(cross_products(x, w), x @ (w * y))
        return cls(slopes, is_logistic, np.quantile(slopes @ x, _KNOT_SHARES))

    def on(self, functions: Array) -> tuple[Array, Array]:
        """The fitted means, and some curves of them."""
        index, knots = self.slopes @ functions, self.knots[:, None]
        spread = max(float(np.ptp(self.knots)), 1e-9)
        curves = np.vstack([index - knots[0], np.maximum(index - knots, 0)]) / spread
        return expit(index) if self.is_logistic else index, curves


@dataclass(frozen=True)
class Guides:
    codings: Mapping[str, Coding]
    basis: PortableBasis
    cells: tuple[str, ...]  # the categories among the exposures, instruments and mediators
    forms: tuple[tuple[str, int, int], ...]  # the functions of those that are fitted
    of_forms: tuple[_Fit, ...]
    outcome: str
    outcome_values: Array | None  # of its levels
    of_outcome: _Fit | None

    @classmethod
    def learn(
        cls, sample: Table, moving: Sequence[str], outcome: str, outcome_values: Array | None
    ) -> "Guides":
        """`moving` are the columns that the estimate sets or follows. The rest are covariates."""
        covariates = [
            n
            for n, c in sample.columns.items()
            if n not in (*moving, outcome) and not c.flaw(False)
        ]
        ramps = max(min(_BASIS_WIDTH // max(len(covariates), 1), _MOST_RAMPS), 2)
        names = (*covariates, *moving, outcome)
        codings = {n: Coding.of(sample.columns[n], sample.read(n), ramps) for n in names}
        basis = PortableBasis.choose({n: codings[n] for n in covariates}, sample.rows, ramps)
        wide = tuple(((name, INDICATORS),) for name in basis.strata)
        basis = replace(basis, terms=(*wide, *basis.terms), strata=())
        cells, span = [], 1
        for name in moving:
            if 0 < (levels := len(sample.columns[name].levels)) * span <= _MOST_CELLS:
                cells.append(name)
                span *= levels
        numbers = [(n, LINE, 0) for n in moving if n not in cells and codings[n].is_scale]
        chances = [(n, INDICATORS, at) for n in cells for at in range(codings[n].width(INDICATORS))]
        forms = (*numbers[:_MOST_NUMBERS], *chances[:_MOST_CHANCES])
        found = cls(codings, basis, tuple(cells), forms, (), outcome, outcome_values, None)
        rows = CodedRows(sample, codings, np.float64)
        functions = found._basis_in(rows)
        weights = np.ones(sample.rows) if sample.design.weights is None else sample.design.weights
        fits = (_Fit.of(functions, rows.functions(n, shape)[at], weights) for n, shape, at in forms)
        found = replace(found, of_forms=tuple(fits))
        values, present = found._outcome_in(rows)
        inputs = found._outcome_inputs(functions, found._exposures_in(rows, functions)[0])
        return replace(
            found, of_outcome=_Fit.of(inputs[:, present], values[present], weights[present])
        )

    def on(self, table: Table) -> Array:
        assert self.of_outcome is not None
        rows = CodedRows(table, self.codings, np.float64)
        functions = self._basis_in(rows)
        exposures, curves = self._exposures_in(rows, functions)
        values, present = self._outcome_in(rows)
        expected, of_outcome = self.of_outcome.on(self._outcome_inputs(functions, exposures))
        both = np.array([np.ones(table.rows), (values - expected) * present])
        if table.incomplete:  # rows that lack a value have another part
            both = np.vstack(
                [both[:1], both * table.complete_rows(table.incomplete.intersection(self.codings))]
            )
        by_exposure = outer(exposures, both)
        wanted = np.vstack([functions[:1], *curves, of_outcome, functions[1:]])
        most = max(_MOST_GUIDES // len(by_exposure), 1)
        return outer(wanted[:most], by_exposure)

    def _basis_in(self, rows: CodedRows) -> Array:
        self.basis.fill(rows, functions := np.empty((self.basis.width, rows.table.rows)))
        return functions

    def _exposures_in(self, rows: CodedRows, functions: Array) -> tuple[Array, list[Array]]:
        """Each cell, alone and times the numbers' residuals; and the curves of all their fits."""
        cells, residuals, curves = np.ones((1, rows.table.rows)), [], []
        for name in self.cells:
            levels = np.arange(len(self.codings[name].column.levels))[:, None]
            cells = outer(cells, rows.table.read(name).clip(0) == levels)
        for (name, shape, at), fit in zip(self.forms, self.of_forms, strict=True):
            expected, own = fit.on(functions)
            curves.append(own)
            residuals += [rows.functions(name, shape)[at] - expected] * (shape == LINE)
        products = [one * other for one, other in combinations(residuals, 2)]
        return outer(np.array([functions[0], *residuals, *products]), cells), curves

    def _outcome_in(self, rows: CodedRows) -> tuple[Array, Array]:
        present = np.ones(rows.table.rows, bool)
        present[rows.absent(self.outcome)] = False
        if self.outcome_values is None:
            return rows.functions(self.outcome, LINE)[0], present
        return self.outcome_values.take(rows.table.read(self.outcome)), present

    def _outcome_inputs(self, functions: Array, exposures: Array) -> Array:
        return np.vstack([functions, exposures[1:]])
