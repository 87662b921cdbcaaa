"""Least squares on a portable basis, for many targets, each on the rows that have its column."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from daglens._util.arrays import Array
from daglens.stats.design.variance import totals
from daglens.stats.regression.coding import CodedRows
from daglens.stats.regression.portable_basis import PortableBasis

RIDGE = 1e-6  # about the rounding of single precision


@dataclass(frozen=True)
class Targets:
    owners: Sequence[str]  # the column of each
    values: Array
    # Less the means of any strata, times the roots of the weights, and 0 where missing.
    prepared: Array
    shared: Array  # the products of those with the basis

    def take(self, which: Sequence[int]) -> "Targets":
        arrays = (each.take(which, axis=0) for each in (self.values, self.prepared, self.shared))
        return Targets([self.owners[at] for at in which], *arrays)


class SampledFits:
    def __init__(self, basis: PortableBasis, rows: CodedRows, weights: Array) -> None:
        self.basis, self._rows, self.weights = basis, rows, weights.astype(rows.precision)
        self._roots = None if (weights == 1).all() else np.sqrt(self.weights)
        self.total = float(weights.sum())
        self.functions = np.empty((basis.width, rows.table.rows), rows.precision)
        basis.fill(rows, self.functions)
        self.strata = basis.strata_of(rows)
        self._prepared = self._prepare(self.functions, ())
        self._use((self._prepared @ self._prepared.T).astype(float))

    def narrowed(self, basis: PortableBasis, targets: Targets) -> tuple["SampledFits", Targets]:
        """On a basis that this one spans, with no new pass over the rows for their products."""
        fits, sums = copy(self), self.basis.as_sums(basis)
        fits.basis, fits.functions = basis, np.empty_like(self.functions[: basis.width])
        basis.fill(self._rows, fits.functions)
        fits._prepared = fits._prepare(fits.functions, ())
        fits._use(sums @ self.gram @ sums.T)
        return fits, replace(targets, shared=targets.shared @ sums.T)

    def _use(self, gram: Array) -> None:
        self.gram = gram
        self._ridge = np.diag(RIDGE * (1 + self.gram.diagonal()))
        self._inverses = {"": np.linalg.inv(self.gram + self._ridge)}

    def targets(self, values: Array, owners: Sequence[str]) -> Targets:
        prepared = self._prepare(values, owners)
        return Targets(owners, values, prepared, (prepared @ self._prepared.T).astype(float))

    def sizes(self, owners: Sequence[str]) -> Array:
        """The weight of the rows that have each."""
        if self._rows.table.incomplete.isdisjoint(owners):
            return np.full(len(owners), self.total)
        absent = [self.weights[self._rows.absent(name)].sum() for name in owners]
        return np.asarray(self.total - np.array(absent, float))

    def means(self, values: Array, owners: Sequence[str]) -> Array:
        return np.asarray(self._present(values, owners) @ self.weights / self.sizes(owners))

    def slopes(self, shared: Array, owners: Sequence[str]) -> Array:
        """`shared` may have further axes in front of those for the targets and the basis."""
        slopes = shared @ self._inverses[""]
        for at, name in enumerate(owners):
            if len(absent := self._rows.absent(name)):
                if name not in self._inverses:
                    lacking = self._prepared.take(absent, axis=1)
                    gram = self.gram - lacking @ lacking.T
                    self._inverses[name] = np.linalg.inv(gram + self._ridge)
                slopes[..., at, :] = shared[..., at, :] @ self._inverses[name]
        return np.asarray(slopes)

    def unexplained(self, targets: Targets) -> Array:
        """The sum of squares that each one's fit leaves."""
        explained = np.vecdot(self.slopes(targets.shared, targets.owners), targets.shared)
        return np.asarray(np.vecdot(targets.prepared, targets.prepared) - explained)

    def by_stratum(self, values: Array, owners: Sequence[str]) -> Array:
        """Each one's means. A stratum that the sample lacks gets the mean of all."""
        weights = self._present(np.broadcast_to(self.weights, values.shape), owners)
        sums, sizes = (
            totals(each, self.strata, self.basis.stratum_count).reshape(
                -1, self.basis.stratum_count
            )
            for each in (values * weights, weights)
        )
        overall = sums.sum(axis=1, keepdims=True) / sizes.sum(axis=1, keepdims=True)
        return np.asarray(np.where(sizes > 0, sums / sizes.clip(1e-30), overall), values.dtype)

    def _prepare(self, values: Array, owners: Sequence[str]) -> Array:
        if self.basis.strata:
            values = values - self.by_stratum(values, owners).take(self.strata, axis=1)
        return self._present(values if self._roots is None else values * self._roots, owners)

    def _present(self, values: Array, owners: Sequence[str]) -> Array:
        if self._rows.table.incomplete.isdisjoint(owners):
            return values
        self._rows.blank(values := values.copy(), owners)
        return values
