"""Whether two variables' residual features are correlated, judged block by block."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from daglens._util.arrays import Array

# What a block of products can show.
LEVELS, X_SPREAD, Y_SPREAD, SPREADS, FLIP = range(5)
_WEIGHTS = {X_SPREAD: 0.03, Y_SPREAD: 0.03, SPREADS: 0.01, FLIP: 0.02}  # LEVELS has the rest
_MOST_PRODUCTS, _MOST_FLIP_PRODUCTS = 100, 24


@dataclass(frozen=True)
class Residuals:
    """A variable's features, ready to be multiplied."""

    features: Array
    weighted: Array  # scaled so that products of two carry 1 / sqrt(1 - leverage)
    gram: Array
    levels: int  # how many features tell its level; any after them is its spread

    @classmethod
    def of(cls, features: Array, discrete: bool, weights: Array | float) -> "Residuals":
        return cls(
            features, features * weights, features @ features.T, len(features) if discrete else 1
        )


@dataclass(slots=True)
class ScoreBlock:
    kind: int
    weight: float
    sums: Array  # S, of the products of features
    robust: Array  # V1, its variance as the rows show it
    classical: Array  # V0, its variance if spreads were constant
    residual_df: int
    height: int  # the features of x in it, and of y
    width: int


class BlockResult(NamedTuple):
    p: float  # NaN where no residual degrees of freedom are left
    statistic: float
    information: float  # on the scale of a likelihood ratio statistic


def blocks_of(x: Residuals, y: Residuals, modifiers: Array, residual_df: int) -> list[ScoreBlock]:
    """`modifiers` are orthonormal functions of the conditioning columns, for effects that flip."""
    a, b = x.levels, y.levels
    if a * b > _MOST_PRODUCTS:  # the commonest levels of each
        a = min(a, max(10, _MOST_PRODUCTS // b))
        b = min(b, _MOST_PRODUCTS // a)
    parts = {LEVELS: (slice(a), slice(b))}
    x_spread, y_spread = len(x.features) > x.levels, len(y.features) > y.levels
    parts |= {X_SPREAD: (slice(1, 2), slice(b))} if x_spread else {}
    parts |= {Y_SPREAD: (slice(a), slice(1, 2))} if y_spread else {}
    parts |= {SPREADS: (slice(1, 2), slice(1, 2))} if x_spread and y_spread else {}
    sums, blocks = x.features @ y.features.T, []
    for kind, (i, j) in parts.items():
        products = _outer(x.weighted[i], y.weighted[j])
        classical = _kron(x.gram[i, i], y.gram[j, j]) / residual_df
        shape = sums[i, j].shape
        blocks.append(
            ScoreBlock(
                kind,
                _WEIGHTS.get(kind, 0),
                sums[i, j].ravel(),
                products @ products.T,
                classical,
                residual_df,
                *shape,
            )
        )
        if kind == LEVELS and len(used := modifiers[: _MOST_FLIP_PRODUCTS // len(products)]):
            varying = _outer(products, used)
            flips = (_outer(x.features[i], y.features[j]) @ used.T).ravel()
            blocks.append(
                ScoreBlock(
                    FLIP,
                    _WEIGHTS[FLIP],
                    flips,
                    varying @ varying.T,
                    _kron(classical, np.eye(len(used))),
                    residual_df,
                    *shape,
                )
            )
    blocks[0].weight = 1 - sum(block.weight for block in blocks)
    return blocks


def _outer(first: Array, second: Array) -> Array:
    return np.asarray(first[:, None] * second).reshape(-1, first.shape[1])


def _kron(first: Array, second: Array) -> Array:
    size = len(first) * len(second)
    return np.asarray(first[:, None, :, None] * second[None, :, None, :]).reshape(size, size)


def block_results(blocks: Sequence[ScoreBlock]) -> list[BlockResult]:
    """The statistic is S' V^-1 S, with the larger of the two variances.

    Over the residual degrees of freedom it is like an R squared, and so has a beta distribution.
    """
    by_size, results = defaultdict(list), dict[int, BlockResult]()
    for number, block in enumerate(blocks):
        by_size[len(block.sums)].append(number)
    for numbers in by_size.values():
        same = [blocks[number] for number in numbers]
        sums, residual_df = (
            np.array([b.sums for b in same]),
            np.array([b.residual_df for b in same]),
        )
        robust, _ = _quadratic(sums, np.array([b.robust for b in same]))
        classical, rank = _quadratic(sums, np.array([b.classical for b in same]))
        statistic, usable = np.minimum(robust, classical), (residual_df > rank) & (rank > 0)
        with np.errstate(all="ignore"):
            p = np.where(
                usable,
                betainc(
                    (residual_df - rank) / 2, rank / 2, np.maximum(1 - statistic / residual_df, 0)
                ),
                np.nan,
            )
        room = residual_df * np.array([min(b.height, b.width) for b in same])
        information = -room * np.log1p(-np.minimum(classical / room, 1 - 1e-12))
        found = map(BlockResult, p.tolist(), statistic.tolist(), information.tolist())
        results.update(zip(numbers, found, strict=True))
    return [results[number] for number in range(len(blocks))]


def _quadratic(sums: Array, variances: Array) -> tuple[Array, Array]:
    """S' V⁺ S for a stack of each, and the rank of V."""
    strengths, directions = np.linalg.eigh(variances.astype(float))
    kept = strengths > np.maximum(1e-6 * strengths[:, -1:], 1e-14)
    along = (sums[:, None] @ directions)[:, 0]
    return (along**2 * kept / np.where(kept, strengths, 1)).sum(axis=1), kept.sum(axis=1)
