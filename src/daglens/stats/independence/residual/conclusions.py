"""From the blocks of each hypothesis to its finding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from daglens._util.threads import one_blas_thread
from daglens.errors import listed
from daglens.stats.effect_size import Z_95, as_correlation, effect_sizes
from daglens.stats.hypotheses import Advance, Hypothesis
from daglens.stats.independence.residual import blocks
from daglens.stats.independence.residual.blocks import BlockResult, End, ScoreBlock
from daglens.stats.independence.residual.shared_basis import (
    Fit,
    Pair,
    map_pairs,
    too_few,
)
from daglens.stats.independence.result import Finding, Sensitivity
from daglens.tables.table import Table

_WORTH_DESCRIBING = 0.2  # a p-value
_FROM_USUAL = "is from its usual value: a curve, or a change of spread"


@dataclass(frozen=True)
class Scores:
    n: int
    blocks: list[ScoreBlock]
    x: End
    y: End
    misfit: bool


def residual_findings(
    table: Table,
    hypotheses: Sequence[Hypothesis],
    fit: Fit,
    method: str,
    advance: Advance = lambda _: None,
) -> list[Finding]:
    """From fits on all the rows at once."""
    scored = map_pairs(table, hypotheses, fit, _scores, advance)
    return findings_from(scored, hypotheses, method, signed=fit is Fit.TEXTBOOK)


def findings_from(
    scored: Sequence[Scores | Finding],
    hypotheses: Sequence[Hypothesis],
    method: str,
    signed: bool = False,
) -> list[Finding]:
    """Each hypothesis is represented by its block with the least p-value for its weight."""
    every = [block for each in scored if isinstance(each, Scores) for block in each.blocks]
    with one_blas_thread():
        results = iter(blocks.block_results(every))
    findings, chosen = [], {}
    for number, (each, hypothesis) in enumerate(zip(scored, hypotheses, strict=True)):
        if isinstance(each, Scores):
            own = [(block, next(results)) for block in each.blocks]
            if np.isnan(own[0][1].p):
                each = _untestable(each)
            else:
                usable = (pair for pair in own if pair[1].p >= 0)
                chosen[number] = min(
                    usable, key=lambda b: (b[1].p / b[0].weight, -b[1].information)
                )
                each = _finding(each, hypothesis, own[0], chosen[number])
        findings.append(each._replace(method=method))
    return _with_effects(findings, chosen, signed)


def _scores(hypothesis: Hypothesis, pair: Pair) -> Scores:
    basis = pair.basis
    found = blocks.blocks_of(pair.x, pair.y, basis.modifiers, basis.projection, basis.design)
    misfit = bool(pair.x.misfits & pair.y.misfits)
    return Scores(basis.projection.n, found, pair.x.end, pair.y.end, misfit)


def _untestable(scores: Scores) -> Finding:
    if any(variance.df < 2 for variance in scores.blocks[0].by_design):
        return Finding("", scores.n, reason="its complete rows are in too few clusters")
    return too_few(scores.n)


def _finding(
    scores: Scores,
    hypothesis: Hypothesis,
    main: tuple[ScoreBlock, BlockResult],
    best: tuple[ScoreBlock, BlockResult],
) -> Finding:
    block, result = best
    rows = main[0].residual_df / main[1].design_effect
    p, pattern = min(result.p / block.weight, 1.0), None
    if p < _WORTH_DESCRIBING and (shape := _pattern(block.kind, hypothesis)):
        size = float(as_correlation(np.array(result.information), np.array(scores.n)))
        pattern = f"{shape} (correlation {size:.2f})"
    elif p < _WORTH_DESCRIBING:
        pattern = _link(scores, block)
    return Finding(
        "",
        scores.n,
        result.statistic,
        df=len(block.sums),
        p=p,
        gain=result.information / result.design_effect - 2 * len(block.sums),
        residual_df=block.residual_df,
        pattern=pattern,
        sensitivity=Sensitivity(len(main[0].sums), main[0].weight, rows, main[1].design_df),
        misfit=scores.misfit,
    )


def _with_effects(
    findings: list[Finding], chosen: dict[int, tuple[ScoreBlock, BlockResult]], signed: bool
) -> list[Finding]:
    """In a design the rows count for fewer, the more so as its variance is itself uncertain."""
    if not chosen:
        return findings
    n, df = np.array([(findings[number].n, findings[number].df) for number in chosen]).T
    _, _, information, design_effect, design_df = np.array([r for _, r in chosen.values()]).T
    worth = design_effect * (stdtrit(design_df.clip(max=1e9), 0.975) / Z_95) ** 2
    worth = np.where(np.isinf(design_df), design_effect, worth)
    effects, intervals = effect_sizes(n / worth, information / worth, df, 2 * df)
    for at, (number, (block, _)) in enumerate(chosen.items()):
        effect, interval = effects[at], intervals[at]
        if signed and len(block.sums) == 1:
            effect = float(block.sums[0] / np.sqrt(block.classical[0, 0] * block.residual_df))
            margin = Z_95 * (worth[at] / block.residual_df) ** 0.5
            low, high = np.tanh(
                np.arctanh(np.clip(effect, -0.999999, 0.999999)) + margin * np.array([-1, 1])
            )
            interval = float(low), float(high)
        findings[number] = findings[number]._replace(effect=effect, interval=interval)
    return findings


def _link(scores: Scores, block: ScoreBlock) -> str | None:
    """The strongest link in a block, with its size as a partial correlation."""
    strength = block.sums / np.sqrt(np.maximum(block.classical.diagonal(), 1e-30))
    if abs(strength[at := int(np.abs(strength).argmax())]) < 1.5:
        return None
    both = scores.x, scores.y
    by_level = [bool(v.labels) and not (v.has_trend and block.kind == blocks.TREND) for v in both]
    ends = [
        (v.name, f"{v.name} = {v.labels[rank]}" if is_level else None)
        for v, rank, is_level in zip(both, divmod(at, block.width), by_level, strict=True)
    ]
    (first, first_level), (second, second_level) = ends[::-1] if by_level == [False, True] else ends
    if second_level:
        result = second_level if strength[at] > 0 else f"{second_level} less often"
    else:
        result = f"{'higher' if strength[at] > 0 else 'lower'} {second}"
    size = min(abs(strength[at]) / block.residual_df**0.5, 1)
    return f"{first_level or f'higher {first}'} goes with {result} (partial correlation {size:.2f})"


def _pattern(kind: int, hypothesis: Hypothesis) -> str | None:
    x, y, given = hypothesis
    match kind:
        case blocks.X_SPREAD:
            return f"{y} goes with how far {x} {_FROM_USUAL}"
        case blocks.Y_SPREAD:
            return f"{x} goes with how far {y} {_FROM_USUAL}"
        case blocks.SPREADS:
            return f"{x} and {y} are far from their usual values together"
        case blocks.FLIP:
            return f"the link between them changes with {listed(given)}"
    return None
