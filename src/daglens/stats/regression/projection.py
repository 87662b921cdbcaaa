"""Least-squares residuals on a basis, for many features at once."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from daglens._util.arrays import Array
from daglens.stats.regression.basis import Basis
from daglens.stats.whitening import scaled_whitener

_CHUNK_CELLS = 1 << 18
_KEPT_CELLS = 10_000_000  # past this the basis is computed again on each pass, a chunk at a time
_DEPENDENT = 1e-11
_ROWS_PER_COLUMN = 150  # with this many, each row's leverage can be taken as the mean


class Projection:
    def __init__(self, basis: Basis, n: int, weights: Array | None = None) -> None:
        """Any `weights` are above 0, and have a mean of 1."""
        self.basis, self.n, self.strata, self.weights = basis, n, basis.strata, weights
        self.width = sum(term.width for term in basis.terms)
        self.sizes = np.array([n]) if self.strata is None else np.bincount(self.strata, weights)
        absorbed = 0 if self.strata is None and self.width else len(self.sizes)
        self.leverage: Array | float = 0.0
        if absorbed:
            self.leverage = 1 / n if self.strata is None else (1 / self.sizes).take(self.strata)
        self.rank = absorbed
        self._kept = list(self._compute()) if self.width * n <= _KEPT_CELLS else None
        if self.width:
            self._solve()
        if weights is not None:
            self.leverage = self.leverage * weights

    def weighted(self, features: Array, rows: slice = slice(None)) -> Array:
        if self.weights is None:
            return features
        return np.asarray(features * self.weights[rows].astype(features.dtype))

    def _compute(self) -> Iterator[tuple[slice, Array]]:
        step = max(_CHUNK_CELLS // max(self.width, 1), 4_096)
        for start in range(0, self.n if self.width else 0, step):
            rows = slice(start, start + step)
            yield rows, np.concatenate([term.on(rows) for term in self.basis.terms])

    def _chunks(self) -> Iterable[tuple[slice, Array]]:
        return self._compute() if self._kept is None else self._kept

    def _solve(self) -> None:
        gram, sums = np.zeros((self.width, self.width)), np.zeros((self.width, len(self.sizes)))
        for rows, chunk in self._chunks():
            gram += (weighted := self.weighted(chunk, rows)) @ chunk.T
            if self.strata is not None:
                sums += self._sums(weighted, self.strata[rows])
        means = sums / self.sizes
        self._whitener = scaled_whitener(gram - means @ sums.T, gram.diagonal(), _DEPENDENT)
        self.rank += len(self._whitener)
        if self.n >= _ROWS_PER_COLUMN * len(self._whitener):
            self.leverage = self.leverage + len(self._whitener) / self.n
            return
        leverage = np.empty(self.n)
        for rows, chunk in self._chunks():
            centred = chunk if self.strata is None else chunk - means[:, self.strata[rows]]
            white = self._whitener @ centred
            leverage[rows] = np.einsum("ij,ij->j", white, white)
        self.leverage = self.leverage + leverage

    def _sums(self, features: Array, strata: Array) -> Array:
        return np.array([np.bincount(strata, feature, len(self.sizes)) for feature in features])

    def _centre(self, features: Array) -> Array:
        assert self.strata is not None
        means = self._sums(self.weighted(features), self.strata) / self.sizes
        return np.asarray(features - means.astype(features.dtype).take(self.strata, axis=1))

    def residuals(self, features: Array) -> Array:
        if self.strata is not None:
            features = self._centre(features)
        elif not self.width:
            return np.asarray(features - self.weighted(features).mean(axis=1, keepdims=True))
        if not self.width:
            return features
        chunks = self._single if features.dtype == np.float32 else self._kept
        weighted = self.weighted(features)
        products = sum(weighted[:, rows] @ chunk.T for rows, chunk in chunks or self._compute())
        coefficients = (products @ self._whitener.T @ self._whitener).astype(features.dtype)
        left = np.empty_like(features)
        for rows, chunk in chunks or self._compute():
            np.subtract(features[:, rows], coefficients @ chunk, out=left[:, rows])
        return left if self.strata is None else self._centre(left)

    @cached_property
    def _single(self) -> list[tuple[slice, Array]]:
        return [(rows, chunk.astype(np.float32)) for rows, chunk in self._kept or ()]
