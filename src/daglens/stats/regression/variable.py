"""One column on the rows of a test, with the transforms that several tests share."""

from functools import cached_property

import numpy as np
from scipy.special import ndtri

from daglens._util.arrays import Array


class Variable:
    def __init__(
        self,
        name: str,
        data: Array,
        levels: tuple[str, ...],
        ordered: bool = False,
        dates: bool = False,
        clusters: Array | None = None,
    ) -> None:
        """`data` has no missing value. `levels` is empty for a numeric column."""
        self.name, self.data, self.levels = name, data, levels
        self.dates, self._clusters = dates, clusters
        if levels:
            counts = np.bincount(data)
            self.values = np.flatnonzero(counts)
            self.counts = counts[self.values]
            self.codes = (np.cumsum(counts > 0, dtype=np.int32) - 1).take(data)
        else:
            self.values, codes, self.counts = np.unique(
                data, return_inverse=True, return_counts=True
            )
            self.codes = codes.astype(np.int32)
        self.discrete = bool(levels) or len(self.values) <= 2
        self.ordered = ordered and len(self.values) > 2  # categories that may show a trend
        self.splines: dict[tuple[int, bool], tuple[Array, Array, int]] = {}

    @cached_property
    def cluster_count(self) -> int | None:
        """If it describes whole clusters, how many: they are all that a fit on it learns from."""
        if self._clusters is None or (count := len(np.unique(self._clusters))) > len(self.data) / 2:
            return None
        own = np.empty(self._clusters.max() + 1, np.int32)
        own[self._clusters] = self.codes
        return count if (own[self._clusters] == self.codes).all() else None

    @cached_property
    def is_whole(self) -> bool:
        return not (self.values % 1).any()

    @property
    def may_be_codes(self) -> bool:
        return not self.discrete and len(self.values) <= len(self.data) / 2 and self.is_whole

    @cached_property
    def standard(self) -> Array:
        scaled = self.data / np.abs(self.values[[0, -1]]).max()  # so that squares cannot overflow
        centred = scaled - scaled.mean()
        return np.asarray(centred / centred.std())

    @cached_property
    def typical_spread(self) -> float:
        """The spread of the bulk of the standardised values, which outliers cannot swell."""
        low, high = self.quantiles(np.array([0.1, 0.9]))
        return min(float(high - low), 1.0) or 1.0

    @cached_property
    def standard_values(self) -> Array:
        """The distinct values, standardised."""
        values = np.empty(len(self.values))
        values[self.codes] = self.standard
        return values

    def quantiles(self, shares: Array) -> Array:
        return np.asarray(
            self.standard_values[np.searchsorted(self.counts.cumsum(), shares * len(self.data))]
        )

    @cached_property
    def _midranks(self) -> Array:
        return np.asarray((self.counts.cumsum() - self.counts / 2) / len(self.data))

    def ranks(self, rows: slice = slice(None)) -> Array:
        """Scaled to [-1, 1]."""
        return np.asarray(2 * self._midranks.take(self.codes[rows]) - 1)

    @cached_property
    def scores(self) -> Array:
        """Normal scores, standardised."""
        scores = ndtri(self._midranks).take(self.codes)
        return np.asarray((scores - scores.mean()) / scores.std())

    @cached_property
    def commonest(self) -> Array:
        """The codes, most frequent first."""
        return np.argsort(-self.counts, kind="stable")

    def indicators(self, most: int, rows: slice = slice(None)) -> Array:
        """One for each of the commonest values, leaving at least one value out."""
        chosen = self.commonest[: min(most, len(self.values) - 1)]
        return np.asarray(self.codes[rows] == chosen.astype(np.int32)[:, None], float)

    def label(self, rank: int) -> str:
        """Of the value that is `rank` in frequency."""
        value = self.values[self.commonest[rank]]
        return self.levels[value] if self.levels else f"{value:g}"

    def is_cut_from(self, other: "Variable") -> bool:
        """Whether this is a monotone function of `other`, or categories that are ranges of it."""
        for rows in (slice(64), slice(None)):  # the first rows settle nearly every case
            order = np.lexsort((self.codes[rows], other.codes[rows]))
            steps = np.diff(self.codes[rows][order])
            if steps[np.diff(other.codes[rows][order]) == 0].any():
                return False
            in_runs = self.levels and np.count_nonzero(steps) < len(np.unique(self.codes[rows]))
            if not (in_runs or (steps >= 0).all() or (steps <= 0).all()):
                return False
        return True
