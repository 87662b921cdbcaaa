"""Whether two variables' residual features are correlated, judged block by block.

A block is the sums S of the products of some features of x with some of y. Each row's products are
its *scores*, and their spread gives the variance of S.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, fdtrc

from daglens._util.arrays import Array, outer
from daglens.stats.design.variance import Variance, variances
from daglens.stats.regression.features import MOST_LEVELS
from daglens.stats.regression.projection import Projection
from daglens.stats.regression.variable import Variable
from daglens.stats.whitening import whitener
from daglens.tables.design import SampleDesign

# What a block of products can show.
LEVELS, TREND, X_SPREAD, Y_SPREAD, SPREADS, FLIP = range(6)
# Shares of the test's level. LEVELS has the rest, and gives most of that to TREND if there is one.
_WEIGHTS = {X_SPREAD: 0.03, Y_SPREAD: 0.03, SPREADS: 0.01, FLIP: 0.02}
TREND_SHARE = 0.85
_MOST_PRODUCTS, _MOST_FLIP_PRODUCTS = 100, 24
_FEW_PRODUCTS = 3  # with so few, an order that no one declared has too little to add


@dataclass(frozen=True)
class End:
    """What the features of x, or of y, stand for."""

    name: str
    labels: tuple[str, ...]  # of a category: the level that each of its first features indicates
    levels: int  # how many features tell its level
    has_trend: bool  # whether the one after those is its score
    has_spread: bool  # or else whether it is its spread
    declared_order: bool

    @property
    def form(self) -> tuple[int, bool, bool, bool]:
        """All that its blocks depend on."""
        return self.levels, self.has_trend, self.has_spread, self.declared_order


@dataclass(frozen=True)
class Residuals:
    """A variable's features, ready to be multiplied."""

    end: End
    features: Array
    weighted: Array  # scaled so that products of two carry 1 / sqrt(1 - leverage)
    gram: Array
    misfits: frozenset[str]  # conditioning columns whose values it still differs by

    @classmethod
    def of(
        cls,
        features: Array,
        variable: Variable,
        projection: Projection,
        scale: Array,
        ordinal: bool,
        misfits: frozenset[str],
    ) -> "Residuals":
        levels = min(len(variable.values) - 1, MOST_LEVELS) if variable.discrete else 1
        labels = tuple(map(variable.label, range(levels))) if variable.discrete else ()
        has_more, ordered = len(features) > levels, variable.ordered
        end = End(
            variable.name, labels, levels, has_more and ordered, has_more and not ordered, ordinal
        )
        gram = projection.weighted(features) @ features.T
        return cls(end, features, features * scale, gram, misfits)


class BlockLayout(NamedTuple):
    kind: int
    weight: float  # its share of the test's level
    x: slice  # of the features
    y: slice
    modifiers: int  # how many a block for flips has; 0 for any other


@dataclass(slots=True)
class ScoreBlock:
    kind: int
    weight: float
    sums: Array  # S
    robust: Array  # its variance as independent rows show it
    classical: Array  # its variance if spreads were constant too, and all weights equal
    residual_df: int
    height: int  # the features of x in it, and of y
    width: int
    by_design: list[Variance] = field(default_factory=list)
    sampling_error: float = 0  # variance from a correction made on a sample, over the classical


class BlockResult(NamedTuple):
    p: float  # NaN where no residual degrees of freedom are left
    statistic: float
    information: float  # on the scale of a likelihood ratio statistic
    design_effect: float = 1.0  # how many of these rows are worth one independent row
    design_df: float = np.inf


def blocks_of(
    x: Residuals, y: Residuals, modifiers: Array, projection: Projection, design: SampleDesign
) -> list[ScoreBlock]:
    """`modifiers` are orthonormal functions of the conditioning columns, for effects that flip."""
    residual_df, blocks = projection.n - projection.rank, []
    sums = projection.weighted(x.features) @ y.features.T
    for kind, weight, i, j, used in layouts(x.end, y.end, len(modifiers)):
        total, scores = sums[i, j], outer(x.weighted[i], y.weighted[j])
        classical = kron(x.gram[i, i], y.gram[j, j]) / residual_df
        if used:
            total = projection.weighted(outer(x.features[i], y.features[j])) @ modifiers[:used].T
            scores, classical = outer(scores, modifiers[:used]), kron(classical, np.eye(used))
        scores, (height, width) = projection.weighted(scores), sums[i, j].shape
        block = ScoreBlock(
            kind, weight, total.ravel(), scores @ scores.T, classical, residual_df, height, width
        )
        if not design.is_simple:
            unequal = 1 if projection.weights is None else float(np.mean(projection.weights**2))
            found = variances(scores.astype(float), design)
            block.by_design = corrected(block, found, unequal, projection.basis.cluster_level_width)
        blocks.append(block)
    return blocks


def layouts(x: End, y: End, modifiers: int) -> list[BlockLayout]:
    """The blocks of a hypothesis. That with most weight comes first."""
    a, b = x.levels, y.levels
    if a * b > _MOST_PRODUCTS:  # the commonest levels of each
        a = min(a, max(10, _MOST_PRODUCTS // b))
        b = min(b, _MOST_PRODUCTS // a)
    x_main, y_main, last, products = slice(a), slice(b), slice(-1, None), a * b
    declared = x.declared_order or y.declared_order
    if has_trend := (x.has_trend or y.has_trend) and (a * b > _FEW_PRODUCTS or declared):
        x_main, y_main = last if x.has_trend else x_main, last if y.has_trend else y_main
        products = (1 if x.has_trend else a) * (1 if y.has_trend else b)
    used = min(modifiers, _MOST_FLIP_PRODUCTS // products)
    minor = [
        BlockLayout(kind, _WEIGHTS[kind], i, j, used if kind == FLIP else 0)
        for kind, i, j, is_there in (
            (FLIP, x_main, y_main, used),
            (X_SPREAD, last, y_main, x.has_spread),
            (Y_SPREAD, x_main, last, y.has_spread),
            (SPREADS, last, last, x.has_spread and y.has_spread),
        )
        if is_there
    ]
    rest = 1 - sum(each.weight for each in minor)
    if not has_trend:
        return [BlockLayout(LEVELS, rest, x_main, y_main, 0), *minor]
    trend = BlockLayout(TREND, TREND_SHARE * rest, x_main, y_main, 0)
    return [trend, BlockLayout(LEVELS, (1 - TREND_SHARE) * rest, slice(a), slice(b), 0), *minor]


def corrected(
    block: ScoreBlock, by_design: Sequence[Variance], unequal: float, cluster_level_width: int
) -> list[Variance]:
    """Two corrections, each only upwards. `unequal` is the mean square of the weights.

    Rare combinations that happen not to occur make the scores' spread too small, by as much as the
    robust variance falls short of the classical one. And each function of whole clusters in the
    basis has used up one of them.
    """
    inverse = np.linalg.pinv(block.classical.astype(float), rtol=1e-6, hermitian=True)
    rank = np.trace(inverse @ block.classical)
    shortfall = max(1, rank * unequal**0.5 / max(np.trace(inverse @ block.robust), 1e-300))
    found = []
    for matrix, df in by_design:
        left = df - cluster_level_width
        found.append(Variance(matrix * shortfall * df / max(left, 1), min(left, block.residual_df)))
    return found


def kron(first: Array, second: Array) -> Array:
    """Of two square matrices, or two stacks of them."""
    size, found = (
        first.shape[-1] * second.shape[-1],
        first[..., :, None, :, None] * second[..., None, :, None, :],
    )
    return np.asarray(found).reshape(*found.shape[:-4], size, size)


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
        # Under a real association, the products' mean is no part of their spread.
        robust /= np.maximum(1 - robust / residual_df, 0.5)
        classical, rank = _quadratic(sums, np.array([b.classical for b in same]))
        design_effect = 1 + np.array([b.sampling_error for b in same])
        statistic = np.minimum(robust, classical) / design_effect
        usable = (residual_df > rank) & (rank > 0)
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
        found = map(
            BlockResult,
            p.tolist(),
            statistic.tolist(),
            information.tolist(),
            design_effect.tolist(),
        )
        results.update(zip(numbers, found, strict=True))
    return [
        _by_design(block, results[at]) if block.by_design else results[at]
        for at, block in enumerate(blocks)
    ]


def _by_design(block: ScoreBlock, independent: BlockResult) -> BlockResult:
    """Rao and Scott's (1984) second-order correction of the classical statistic X.

    With D the design's variance over the classical one, X / tr(D) is F on d = tr(D)^2 / tr(D^2) and
    d times the design's degrees of freedom. Of clusters and time, the larger p-value stands.
    """
    white = whitener(block.classical.astype(float), 1e-14, share=1e-6)
    classical, results = float(np.sum((white @ block.sums) ** 2)), []
    for matrix, df in block.by_design:
        effects = white @ matrix @ white.T + block.sampling_error * np.eye(len(white))
        if np.isnan(independent.p) or df < 2 or not (trace := float(np.trace(effects))) > 1e-9:
            return independent._replace(p=np.nan)
        d = trace**2 / float(np.sum(effects**2))
        p, design_effect = float(fdtrc(d, d * df, classical / trace)), trace / len(effects)
        statistic = classical / design_effect
        results.append(BlockResult(p, statistic, independent.information, design_effect, df))
    return max(results)


def _quadratic(sums: Array, variances: Array) -> tuple[Array, Array]:
    """S' V⁺ S for a stack of each, and the rank of V."""
    strengths, directions = np.linalg.eigh(variances.astype(float))
    kept = strengths > np.maximum(1e-6 * strengths[:, -1:], 1e-14)
    along = (sums[:, None] @ directions)[:, 0]
    return (along**2 * kept / np.where(kept, strengths, 1)).sum(axis=1), kept.sum(axis=1)
