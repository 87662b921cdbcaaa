"""The score of numbers and mixed columns: their features are taken as jointly normal.

That is Andrews, Ramsey and Cooper's (2019) score for indicators, with curves that the data chooses.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtri

from daglens._util.arrays import Array
from daglens.kernels.orders.correlations import Correlations
from daglens.kernels.orders.families import Sums, Tables
from daglens.stats.scores.features import Features, is_a_scale
from daglens.stats.scores.holes import correlations_with_holes
from daglens.stats.scores.inflation import by_design
from daglens.stats.scores.score import Score, arrow_level
from daglens.tables.table import Table

_NOISE = 1e-9  # added to each variance, so that an exact sum gains much but not without end
_MOST_FEATURES, _ROWS_FOR_A_FEATURE = 400, 3  # in one family
# What a few curves leave out gains in proportion to the rows. So past these, the costs do too.
_ROWS_TO_TRUST = 30_000
_CURVE_LEVEL = 0.001


class CorrelationScore(Score):
    def __init__(
        self, table: Table, names: Sequence[str], features: Features, alpha: float
    ) -> None:
        products, self.n = features.of_all_rows or (features.products, features.n)
        self.names, self.inflation = names, by_design(table, names, features)
        # Bartlett's correction, for a family with a few parents: it matters in a small table.
        self.inflation *= self.n / max(self.n - 2.5 - min(self.n / 4, len(names) - 2, 4), 1)
        self._level, matrix = arrow_level(alpha, self.n, len(names)), products.copy()
        if features.absent is not None:
            matrix = correlations_with_holes(features)
            # A pair is seen in its complete rows, and about two parents must be there as well.
            self.inflation *= self.n / features.together.clip(1) / features.present.mean() ** 2
        np.fill_diagonal(matrix, 1 + _NOISE)
        columns = [table.columns[name] for name in names]
        self._has_categories = any(each.categorical for each in columns)
        self._is_scale = np.array(list(map(is_a_scale, columns)))
        self._use(matrix, features.owners)

    def _use(self, matrix: Array, owners: Array) -> None:
        self._matrix, self._owners = matrix, owners
        self._starts = np.searchsorted(owners, np.arange(len(self.names) + 1))
        self._is_curve = self._is_scale[owners] & (np.diff(owners, prepend=-1) == 0)
        self.is_approximate = self._has_categories or bool(self._is_curve.any())
        self.name = "correlation of curves" if self._is_curve.any() else "partial correlation"
        self._distrust = 1 + self.is_approximate * self.n / _ROWS_TO_TRUST
        widths, kinds = np.unique(np.diff(self._starts), return_inverse=True)
        costs = chdtri(np.outer(widths, widths), self._level) * self._distrust
        self.costs = costs[kinds[:, None], kinds] * self.inflation

    def straighten(self, rows: Sequence[Sequence[int]]) -> bool:
        """Keeps only the curves that some x has for its y, or y for its x, given the rest of a row.

        The others were for far relations, and only make arrows dearer. Returns whether any goes.
        """
        is_needless = self._is_curve.copy()
        for x, y, *given in rows if is_needless.any() else ():
            for one, other in ((x, y), (y, x)):
                if is_needless[own := self._owners == one].any() and self._bends(one, other, given):
                    is_needless[own] = False
        if is_needless.any():
            self._use(self._matrix[np.ix_(~is_needless, ~is_needless)], self._owners[~is_needless])
        return bool(is_needless.any())

    def _bends(self, one: int, other: int, given: Sequence[int]) -> bool:
        owners, is_curve = self._owners, self._is_curve
        curves, target = (owners == one) & is_curve, (owners == other) & ~is_curve
        rest = (owners == one) & ~is_curve | np.isin(owners, given)
        sets = rest | curves, rest | target, rest | curves | target, rest
        sizes = [np.linalg.slogdet(self._matrix[each][:, each])[1] for each in sets]
        least = chdtri(curves.sum() * target.sum(), _CURVE_LEVEL) * self._distrust
        return bool(self.n * np.dot(sizes, [1, 1, -1, -1]) > least * self.inflation[one, other])

    def for_kernels(self, costs: Array) -> tuple[Sums, Tables]:
        size, widest = len(self._matrix), int(np.diff(self._starts).max())
        room = int(min(size, max(min(_MOST_FEATURES, self.n / _ROWS_FOR_A_FEATURE), 2 * widest)))
        least = -np.expm1(-np.maximum(costs / self.n, -1)) + np.isinf(costs)
        space = np.empty((room, size)), np.empty((room, room)), np.empty(room, np.int64)
        more = np.empty(size), np.empty(size), np.empty((2, widest, widest))
        n = float(self.n)  # a whole number would be compiled for anew
        return Correlations(self._matrix, self._starts, n, costs, least, *space, *more), None
