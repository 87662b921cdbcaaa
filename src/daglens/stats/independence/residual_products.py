"""Whether two variables' residual features are correlated, judged block by block."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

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
    plain: Array  # V0, its variance if spreads were constant
    nu: int
    height: int  # the features of x in it, and of y
    width: int
    p: float = 1.0
    statistic: float = 0.0
    information: float = 0.0  # on the scale of a likelihood ratio statistic


def blocks_of(x: Residuals, y: Residuals, modifiers: Array, nu: int) -> list[ScoreBlock]:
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
        plain = _kron(x.gram[i, i], y.gram[j, j]) / nu
        shape = sums[i, j].shape
        blocks.append(
            ScoreBlock(
                kind,
                _WEIGHTS.get(kind, 0),
                sums[i, j].ravel(),
                products @ products.T,
                plain,
                nu,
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
                    _kron(plain, np.eye(len(used))),
                    nu,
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


def compute_p_values(blocks: Sequence[ScoreBlock]) -> None:
    """Fill in each block's p-value; NaN where it has no degrees of freedom to spare."""
    by_size = defaultdict(list)
    for block in blocks:
        by_size[len(block.sums)].append(block)
    for same in by_size.values():
        sums, nu = np.array([b.sums for b in same]), np.array([b.nu for b in same])
        robust, _ = _quadratic(sums, np.array([b.robust for b in same]))
        plain, rank = _quadratic(sums, np.array([b.plain for b in same]))
        statistic, usable = np.minimum(robust, plain), (nu > rank) & (rank > 0)
        with np.errstate(all="ignore"):
            p = np.where(
                usable,
                betainc((nu - rank) / 2, rank / 2, np.maximum(1 - statistic / nu, 0)),
                np.nan,
            )
        room = nu * np.array([min(b.height, b.width) for b in same])
        information = -room * np.log1p(-np.minimum(plain / room, 1 - 1e-12))
        for block, *found in zip(
            same, p.tolist(), statistic.tolist(), information.tolist(), strict=True
        ):
            block.p, block.statistic, block.information = found


def _quadratic(sums: Array, variances: Array) -> tuple[Array, Array]:
    """S' V⁺ S for a stack of each, and the rank of V."""
    strengths, directions = np.linalg.eigh(variances.astype(float))
    kept = strengths > np.maximum(1e-6 * strengths[:, -1:], 1e-14)
    along = (sums[:, None] @ directions)[:, 0]
    return (along**2 * kept / np.where(kept, strengths, 1)).sum(axis=1), kept.sum(axis=1)
