"""The textbook test of partial correlation, from cross-products that add up over partitions.

With r the partial correlation of x and y given k independent columns, atanh(r) sqrt(n - k - 3) is
standard normal. A categorical conditioning column enters as indicators.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, compress, repeat

import numpy as np
from scipy.special import ndtr

from daglens._util.arrays import Array, ranges
from daglens._util.threads import in_threads
from daglens.errors import DataError, listed
from daglens.stats.covariance import partial_covariances
from daglens.stats.effect_size import Z_95
from daglens.stats.hypotheses import Advance, Hypotheses
from daglens.stats.independence.protocol import IndependenceTest, Sets, completed
from daglens.stats.independence.result import Finding, Sensitivity
from daglens.tables.table import Table

MAX_INDICATORS = 300
STRAIGHT_LINES = "any curved effect, since partial correlation assumes straight lines"
_DETERMINED = 1e-11  # the share of a variance under which what is left is rounding
_PARTITION_CELLS, _MATRIX_CELLS = 1 << 20, 1 << 18


@dataclass(frozen=True)
class _Correlations:
    n: int
    first: dict[str, int]  # each column's first row in the matrix
    matrix: Array  # a constant column has 0 on the diagonal


class FisherZ(IndependenceTest):
    name = "Fisher z"
    sets, most_coded_levels = Sets.BY_PAIRS, 0
    _of_all_rows: _Correlations | None = None  # kept, since a search asks about it many times

    @classmethod
    def _in_a_design(cls) -> type[IndependenceTest]:
        from daglens.stats.independence.residual.residual_test import DesignCorrelation

        return DesignCorrelation

    @classmethod
    def _for_correlations(cls) -> type[IndependenceTest]:
        return cls

    def method(self, names: Sequence[str]) -> str:
        return self.name

    def cost(self, names: Sequence[str]) -> float:
        return 0.5 if self.table.incomplete.isdisjoint(names) else super().cost(names)

    def require_screening(self, names: Sequence[str]) -> None:
        if wide := [name for name in names if self.table.columns[name].width > 1]:
            raise DataError(
                f"fisherz has no correlation for {listed(wide)}, with more than two categories. "
                "Use the default test, or choose other columns: --columns (columns= in Python)."
            )

    def screen(self, hypotheses: Hypotheses, alpha: float) -> tuple[Array, Array]:
        _, r, residual_df, _ = self._partial_correlations(hypotheses)
        return _p_values(r, residual_df), np.nan_to_num(np.abs(r))

    def confirm(
        self, hypotheses: Hypotheses, findings: Sequence[Finding], threshold: float
    ) -> list[Finding]:
        return [
            finding._replace(caveat=STRAIGHT_LINES) if given else finding
            for (*_, given), finding in zip(hypotheses, findings, strict=True)
        ]

    def _run(self, hypotheses: Hypotheses, advance: Advance) -> list[Finding]:
        columns, unsupported = self.table.columns, {}
        wide = [columns[name].width > 1 for name in hypotheses.names]
        for number in np.flatnonzero(hypotheses.involving(wide)).tolist():
            *ends, given = hypotheses[number]
            if end := next((name for name in ends if columns[name].width > 1), None):
                reason = f"{end} has more than two categories, and so no correlation"
            elif sum(max(columns[name].width - 1, 0) for name in given) > MAX_INDICATORS:
                reason = f"the levels of {listed(given)} are too many for this test"
            else:
                continue
            unsupported[number] = Finding(self.name, reason=reason)
        findings = completed(unsupported, hypotheses, self._findings)
        advance(len(hypotheses))
        return findings

    def _findings(self, hypotheses: Hypotheses) -> list[Finding]:
        n, r, residual_df, x_varies = self._partial_correlations(hypotheses)
        z, root = np.arctanh(r), np.sqrt(residual_df.clip(1))
        low, high = np.tanh(z - Z_95 / root), np.tanh(z + Z_95 / root)
        findings = list(
            map(
                Finding,
                repeat(self.name),
                n.tolist(),
                (z * root).tolist(),
                repeat(1),
                _p_values(r, residual_df).tolist(),
                r.tolist(),
                zip(low.tolist(), high.tolist(), strict=True),
                (-n * np.log1p(-r * r) - 2).tolist(),
                map(Sensitivity, repeat(1), repeat(1), residual_df.tolist()),
            )
        )
        for at in np.flatnonzero(np.isnan(r)).tolist():
            x, y, given = hypotheses[at]
            fixed = y if x_varies[at] else x
            if residual_df[at] <= 0:
                reason = f"only {n[at]} complete rows are too few"
            elif residual_df[at] < n[at] - 3:
                reason = f"{fixed} is an exact linear function of {listed(given)}"
            else:
                reason = f"{fixed} is constant in the complete rows"
            findings[at] = Finding(self.name, int(n[at]), reason=reason)
        return findings

    def _partial_correlations(self, hypotheses: Hypotheses) -> tuple[Array, Array, Array, Array]:
        """The rows used; r, or NaN; the residual degrees of freedom; and whether x still varies."""
        size = len(hypotheses)
        n, residual_df = np.empty(size, np.int64), np.empty(size, np.int64)
        r, x_varies = np.empty(size), np.empty(size, bool)
        for incomplete, numbers in self._by_complete_rows(hypotheses):
            group = hypotheses.take(numbers)
            found = self._correlations(list(compress(group.names, group.used())), incomplete)
            n[numbers] = found.n
            parts = list(self._matrix_rows(group, found))
            swept = in_threads(partial(_sweep, found), [rows for _, rows in parts], size > 50_000)
            for (some, _), results in zip(parts, swept, strict=True):
                own = numbers[some]
                r[own], residual_df[own], x_varies[own] = results
        return n, r, residual_df, x_varies

    def _by_complete_rows(self, hypotheses: Hypotheses) -> Iterator[tuple[frozenset[str], Array]]:
        """The numbers of the hypotheses that have the same incomplete columns, and so rows."""
        incomplete, groups = self.table.incomplete, defaultdict(list)
        lose_rows = hypotheses.involving([name in incomplete for name in hypotheses.names])
        if not lose_rows.all():
            yield frozenset(), np.flatnonzero(~lose_rows)
        for number in np.flatnonzero(lose_rows).tolist():
            x, y, given = hypotheses[number]
            groups[incomplete.intersection([x, y, *given])].append(number)
        yield from ((names, np.array(numbers)) for names, numbers in groups.items())

    def _correlations(self, names: list[str], incomplete: frozenset[str]) -> _Correlations:
        if incomplete:
            return _correlations(self.table, sorted(names))
        if self._of_all_rows is None or not self._of_all_rows.first.keys() >= set(names):
            self._of_all_rows = _correlations(self.table, sorted(names))
        return self._of_all_rows

    def _matrix_rows(
        self, group: Hypotheses, found: _Correlations
    ) -> Iterator[tuple[Array, Array]]:
        """Some hypotheses of one size, and a column for each: its conditions, x and y."""
        first = np.array([found.first.get(name, 0) for name in group.names])
        widths = np.array([self.table.columns[name].width for name in group.names])
        members, starts = first[group.members], group.starts
        if (widths != 1).any():
            members = ranges(members, widths[group.members])
            starts = np.concatenate([[0], widths[group.members].cumsum()])[starts]
        sizes = np.diff(starts)[group.given]
        for size in np.flatnonzero(np.bincount(sizes)).tolist():
            same, step = np.flatnonzero(sizes == size), max(1, _MATRIX_CELLS // (size + 2) ** 2)
            for some in (same[at : at + step] for at in range(0, len(same), step)):
                given = members[starts[group.given[some]] + np.arange(size)[:, None]]
                yield some, np.vstack([given, first[group.x[some]], first[group.y[some]]])


def _correlations(table: Table, names: Sequence[str]) -> _Correlations:
    """On the rows that are complete in all of `names`."""
    *starts, size = accumulate((table.columns[name].width for name in names), initial=0)
    first_rows = table.summed(partial(_first_rows, names), lambda a, b: a if a.size else b)
    origin, unit = np.zeros((size, 1)), np.ones((size, 1))
    if first_rows.size:
        # Measured from a value of its own, a column keeps its digits, and a constant is 0.
        origin = np.sort(first_rows, axis=1)[:, first_rows.shape[1] // 2, None]
        unit = np.abs(first_rows - origin).max(axis=1, keepdims=True)
        unit = 1 / np.where(unit > 1e-300, unit, 1)
    n, sums, products = table.summed(partial(_cross_products, names, origin, unit))
    covariances = products - np.outer(sums, sums) / max(n, 1)
    spread = np.sqrt(np.maximum(covariances.diagonal(), 1e-300))
    first = dict(zip(names, starts, strict=True))
    return _Correlations(n, first, covariances / spread / spread[:, None])


def _first_rows(names: Sequence[str], table: Table) -> Array:
    blocks = (part.design_matrix(names).T[:, :99] for part in table.partitions(names, 1_024))
    return next((block for block in blocks if block.size), np.empty(0))


def _cross_products(
    names: Sequence[str], origin: Array, unit: Array, table: Table
) -> tuple[int, Array, Array]:
    size = len(origin)
    n, sums, products = 0, np.zeros(size), np.zeros((size, size))
    for part in table.partitions(names, max(_PARTITION_CELLS // size, 1_024)):
        block, counts = part.design_matrix(names).T, part.read_counts()
        block -= origin
        block *= unit
        counts = None if counts is None else counts[part.complete_rows(names)]
        weighted = block if counts is None else block * counts
        n += block.shape[1] if counts is None else int(counts.sum())
        sums += weighted.sum(axis=1)
        products += weighted @ block.T
    return n, sums, products


def _sweep(found: _Correlations, rows: Array) -> tuple[Array, Array, Array]:
    """Each cell of the triangle is an array, with an entry for each hypothesis."""
    flat, given = found.matrix.ravel(), len(rows) - 2
    triangle = [
        [flat.take(start + other) for other in rows[at:]]
        for at, start in enumerate(rows * len(found.matrix))
    ]
    (x_left, shared), (y_left,) = partial_covariances(
        triangle, given, lambda top, by: top / np.where(by > _DETERMINED, by, np.inf)
    )
    rank = sum((row[0] > _DETERMINED for row in triangle[:given]), np.zeros(len(shared), np.int64))
    residual_df = found.n - 3 - rank
    usable = (x_left > _DETERMINED) & (y_left > _DETERMINED) & (residual_df > 0)
    r = shared / np.sqrt(np.where(usable, x_left * y_left, np.nan))
    return r.clip(-1 + 1e-16, 1 - 1e-16), residual_df, x_left > _DETERMINED


def _p_values(r: Array, residual_df: Array) -> Array:
    return np.asarray(2 * ndtr(-np.arctanh(np.abs(r)) * np.sqrt(residual_df.clip(0))))
