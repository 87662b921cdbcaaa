"""Takes out of a long table's sums what a better fit, on a sample, shows to have leaked into them.

For each sampled row, d is its product of residuals less the product that the better fit leaves.
The mean of d is the leak, and its spread is what the correction costs: the difference estimator of
two-phase sampling (Sarndal, Swensson and Wretman 1992). Where the first fit was good, d is next to
nothing, and the test keeps the power of all the rows.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from daglens._util.arrays import Array, outer
from daglens.stats.hypotheses import Hypothesis
from daglens.stats.independence.residual.blocks import Residuals, ScoreBlock, layouts
from daglens.stats.independence.residual.conclusions import Scores
from daglens.stats.independence.residual.set_sums import modifiers_in
from daglens.stats.independence.residual.shared_basis import Fit, Pair, map_pairs
from daglens.stats.independence.residual.summed import SetFit
from daglens.stats.independence.result import Finding
from daglens.stats.regression.coding import CodedRows
from daglens.stats.regression.features import MOST_LEVELS
from daglens.stats.regression.glm import solved
from daglens.stats.regression.projection import Projection
from daglens.tables.table import Column, Table


def without_leaks(
    sample: Table, summed: Mapping[Hypothesis, tuple[Scores, SetFit]]
) -> list[Scores | Finding]:
    def correct(hypothesis: Hypothesis, pair: Pair) -> Scores:
        (scores, fit), projection = summed[hypothesis], pair.basis.projection
        plan, (x, y, given) = fit.plan, hypothesis
        arrays = {name: sample.read(name)[pair.basis.rows] for name in (*plan.ends, *given)}
        rows = CodedRows(sample.holding(arrays, None), fit.codings, np.float64)
        residuals = fit.residuals_in(rows.table)
        first = [residuals[plan.features_of[name]] for name in (x, y)]
        scale = (projection.n / (projection.n - projection.rank)) ** 0.5
        better = [
            scale * _refitted(own, side, projection, sample.columns[side.end.name])
            for own, side in zip(first, (pair.x, pair.y), strict=True)
        ]
        modifiers = plan.whitener[:, :1] + plan.whitener[:, 1:] @ modifiers_in(rows, plan.modifiers)
        blocks = []
        for block, (_, _, i, j, used) in zip(
            scores.blocks, layouts(scores.x, scores.y, len(modifiers)), strict=True
        ):
            before, after = (projection.weighted(outer(a[i], b[j])) for a, b in (first, better))
            spreads = np.square(before).sum() + 1e-300, np.square(after).sum()
            if used:
                before, after = outer(before, modifiers[:used]), outer(after, modifiers[:used])
                spreads = spreads[0] * used, np.square(after).sum()
            ratio = scores.n / projection.n
            blocks.append(_corrected(block, before - after, ratio, spreads[1] / spreads[0]))
        return replace(scores, blocks=blocks)

    return map_pairs(sample, list(summed), Fit.BEST, correct)


def _refitted(first: Array, side: Residuals, projection: Projection, column: Column) -> Array:
    """The better fit's features, combined so as to be on the scale of the first ones."""
    if len(column.levels) > MOST_LEVELS + 1:  # the two may stand for different levels
        return projection.residuals(first)
    shared = projection.weighted(side.features) @ first.T
    return np.asarray(solved(side.gram.astype(float), shared).T @ side.features)


def _corrected(block: ScoreBlock, leaks: Array, ratio: float, widening: float) -> ScoreBlock:
    """`ratio` is that of all the rows to the sampled ones, and `widening` that of the variances."""
    error = ratio * max(ratio - 1, 0) * np.square(leaks).sum(axis=1)
    variance = np.maximum(block.classical.diagonal(), block.robust.diagonal())
    return replace(
        block,
        sums=(block.sums - ratio * leaks.sum(axis=1)) * (variance > 0),
        robust=block.robust * max(widening, 1),
        sampling_error=float(np.max(error / np.where(variance > 0, variance, np.inf))),
    )
