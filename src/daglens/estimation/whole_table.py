"""Carries estimates from a sample to all the rows of a table on a cluster.

An estimate's error is the mean of a score for each row. The workers sum some functions of their
rows, the guides, and the score is regressed on those. How far the sample's guides are from the
table's then says how far its estimate is off: the regression estimator of survey sampling
(Sarndal, Swensson and Wretman 1992). Only what the guides cannot foretell keeps the sample's error.
"""

from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from daglens._util.arrays import Array
from daglens._util.sums import added
from daglens.estimation.guides import Guides
from daglens.stats.design.variance import totals_by_group, variances_by_group
from daglens.stats.whitening import scaled_whitener
from daglens.tables.table import Table

_ROWS_AT_ONCE = 4_096
_DEPENDENT = 1e-7
_FARTHEST = 8  # standard errors, between a guide's mean in the sample and in the table


@dataclass(frozen=True, eq=False)
class WholeTable:
    """Arrays have an entry for each row of the sample's table."""

    total: int
    guides: Array  # orthonormal, under the shares
    shares: Array
    chances: Array  # of being sampled
    leverage: Array
    shift: Array  # the guides' means in the table, less those in the sample
    by_design: list[tuple[Array, float]]  # the variance of those means, for clusters and for time

    @classmethod
    def of(cls, table: Table, sample: Table, chances: Array, guides: Guides) -> "WholeTable":
        weights = np.ones(sample.rows) if sample.design.weights is None else sample.design.weights
        shares, names = weights / weights.sum(), list(guides.codings)
        parts = sample.partitions(names, _ROWS_AT_ONCE)
        own = np.hstack([guides.on(part).astype(np.float32) for part in parts])
        chunks = [slice(at, at + _ROWS_AT_ONCE) for at in range(0, sample.rows, _ROWS_AT_ONCE)]
        weight, sums, by_role = table.summed(partial(_sums, guides))
        means = sums / weight
        gaps = means - sum(own[:, rows] @ shares[rows] for rows in chunks)
        gram = sum((rooted := own[:, rows] * np.sqrt(shares[rows])) @ rooted.T for rows in chunks)
        # A guide that the sample's rows do not cover would carry an estimate anywhere.
        reach = _FARTHEST * np.sqrt(shares @ shares)
        squares = np.diagonal(gram) * (np.abs(gaps) <= reach * np.sqrt(np.diagonal(gram)))
        whitener = scaled_whitener(np.asarray(gram), squares, _DEPENDENT)
        whitener = whitener[np.abs(whitener @ gaps) <= reach]
        white = np.hstack([(whitener @ own[:, rows]).astype(np.float32) for rows in chunks])
        by_role = {
            role: (sizes, whitener @ (totals - means[:, None] * sizes) / weight)
            for role, (sizes, totals) in by_role.items()
        }

        leverage = np.einsum("ij,ij->j", white, white) * shares
        by_design = [(matrix, df) for matrix, df in variances_by_group(by_role, table.design)]
        return cls(table.total, white, shares, chances, leverage, whitener @ gaps, by_design)

    def carried(self, parts: Array, rows: Array) -> tuple[Array, Array, Array, float]:
        """For scores with these parts, on these rows of the sample: the change in their values; the
        parts that are left; and the variance that the whole table has besides, with its df.
        """
        every = np.zeros((len(parts), len(self.shares)))
        every[:, rows] = parts
        slopes = every.astype(np.float32) @ self.guides.T
        foretold = slopes @ self.guides * self.shares
        left = (every - foretold) / (1 - self.leverage.clip(max=0.9))
        options = [(slopes @ matrix @ slopes.T, df) for matrix, df in self.by_design]
        independent = (foretold * self.chances) @ foretold.T, np.inf
        variance, df = max(options or [independent], key=lambda each: each[0].trace())
        return slopes @ self.shift, left[:, rows], variance, df


def _sums(guides: Guides, table: Table) -> tuple[float, Array, dict[str, tuple[Array, Array]]]:
    def of_part(part: Table) -> tuple[float, Array, dict[str, tuple[Array, Array]]]:
        weights, functions = np.ones(part.rows), guides.on(part)
        for factor in (part.read_counts(), part.design.weights):
            weights = weights if factor is None else weights * factor
        is_grouped = part.design.clusters is not None or part.design.times is not None
        by_role = totals_by_group(functions * weights, weights, part.design) if is_grouped else {}
        return float(weights.sum()), functions @ weights, by_role

    return reduce(added, map(of_part, table.partitions(list(guides.codings), _ROWS_AT_ONCE)))
