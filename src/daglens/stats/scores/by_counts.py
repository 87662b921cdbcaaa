"""The score of categories: the likelihood of their contingency tables, with any interaction."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtri

from daglens._util.arrays import Array
from daglens.kernels.orders.counts import BITSET_CELLS, Counts
from daglens.kernels.orders.families import Sums, Tables
from daglens.stats.scores.features import Features
from daglens.stats.scores.filling import filled
from daglens.stats.scores.inflation import by_design
from daglens.stats.scores.score import Parents, Score, arrow_level, row_weights
from daglens.tables.table import Table

_MOST_LEVELS, _MOST_CELLS, _MOST_KNOWN = 255, 1 << 20, 1 << 22
_REPEATS = 8  # where rows occur this often on average, each distinct one is counted once
# A free parameter costs about what it gains by chance, twice over (Akaike 1974). An empty cell
# gains less, so most of the cost is put on those that are filled.
_CELL_COST, _FILLED_COST = 1.0, 1.5


class CountScore(Score):
    name = "G test"

    def __init__(
        self, table: Table, names: Sequence[str], features: Features, alpha: float
    ) -> None:
        self.names, (weights, self.n) = names, row_weights(table)
        self._seen = np.array([_codes(table, name) for name in names])
        self._levels = self._seen.max(axis=1).clip(0).astype(np.int64) + 1
        self.has_holes = bool(self._seen.min() < 0)
        self._seen, self._weights = _distinct(self._seen, weights, self.has_holes)
        self.slowness = 0.3 + self._seen.shape[1] / 6_000
        self.is_approximate = not table.design.is_simple
        self.inflation = np.ones((len(names),) * 2)
        if self.is_approximate:
            self.inflation = by_design(table, names, features)
        level = arrow_level(alpha, self.n, len(names))
        self.costs = np.full(self.inflation.shape, chdtri(1, level))
        if self.is_approximate:
            df = np.outer(self._levels - 1, self._levels - 1).clip(1)
            self.costs += (self.inflation - 1) * chdtri(df, level)

        self._random = np.random.default_rng(0)
        self._signatures = self._random.integers(1, 2**63, len(names))
        self._codes = self._seen
        self.fill([()] * len(names))

    def fill(self, parents: Parents) -> None:
        """Draw each missing value anew, from the diagram that has these parents."""
        if self.has_holes:
            self._codes = filled(
                self._codes, self._seen < 0, self._levels, self._weights, parents, self._random
            )
        self._kept: Counts | None = None

    def for_kernels(self, costs: Array) -> tuple[Sums, Tables]:
        self._kept = self._kept or self._counts()
        return None, self._kept._replace(costs=costs)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_kept": None}

    def _counts(self) -> Counts:
        codes, levels = self._codes.astype(np.uint8, order="C"), self._levels
        size, rows = codes.shape
        masks = np.empty(
            (2 * BITSET_CELLS + size + 64, 0 if self._weights is not None else -(-rows // 64)),
            np.uint64,
        )
        bits = masks[:0]
        if self._weights is None:
            masks[0] = _bitsets(np.ones((1, rows), bool))
            bits = np.concatenate(
                [
                    _bitsets(own == np.arange(count, dtype=np.uint8)[:, None])
                    for own, count in zip(codes, levels, strict=True)
                ]
            )
        known = min(1 << (size**2 * 256).bit_length(), _MOST_KNOWN)
        return Counts(
            codes,
            levels,
            np.empty(0) if self._weights is None else self._weights,
            bits,
            levels.cumsum() - levels,
            self.n,
            self.costs,
            _CELL_COST,
            _FILLED_COST,
            self._signatures,
            np.zeros(known, np.int64),
            np.empty(known),
            masks,
            np.empty(len(masks)),
            np.empty(rows, np.uint32),
            np.zeros(_MOST_CELLS),
            np.empty(size + 1, np.int64),
        )


def _codes(table: Table, name: str) -> Array:
    """From 0 for the commonest level, so that no name of a level matters; -1 is missing."""
    codes, counts = table.read(name), table.read_counts()
    sizes = np.bincount(codes.astype(np.intp) + 1, counts, 2)[1:]
    ranks = np.argsort(np.argsort(-sizes, kind="stable")).clip(0, _MOST_LEVELS - 1)
    return np.append(np.where(sizes > 0, ranks, 0), -1).astype(np.int16).take(codes)


def _distinct(codes: Array, weights: Array | None, has_holes: bool) -> tuple[Array, Array | None]:
    """Fewer rows with weights, where that is quicker. Rows with holes are drawn for one by one, so
    they are instead put in an order that the table's has no say in.
    """
    keys = np.zeros(codes.shape[1], np.int64)
    for own, factor in zip(
        codes, np.random.default_rng(1).integers(1, 2**63, len(codes)), strict=True
    ):
        keys += own * factor
    if has_holes:
        rows = np.lexsort([keys] if weights is None else [weights, keys])
        if weights is not None and not (weights % 1).any() and weights.sum() <= 1 << 22:
            return codes[:, rows.repeat(weights[rows].astype(int))], None
        return codes[:, rows], None if weights is None else weights[rows]
    if weights is None and np.count_nonzero(np.diff(np.sort(keys))) * _REPEATS > len(keys):
        return codes, None
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    return codes[:, firsts], np.bincount(groups, weights).astype(float)


def _bitsets(flags: Array) -> Array:
    packed = np.zeros((len(flags), -(-flags.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-flags.shape[1] // 8)] = np.packbits(flags, axis=1)
    return packed.view(np.uint64)
