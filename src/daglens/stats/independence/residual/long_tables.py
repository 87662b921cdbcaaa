"""The residual test on a long table: sums over all its rows, and costly fits only on samples.

Every hypothesis gets one coarse pass. A would-be violation then has to stand under the best fit:
a strong one on a small sample, and a weak one on all the rows, through `second_phase`.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from daglens.stats.hypotheses import Advance, Hypothesis
from daglens.stats.independence.residual.conclusions import (
    Scores,
    findings_from,
    residual_findings,
)
from daglens.stats.independence.residual.planning import Detail
from daglens.stats.independence.residual.second_phase import without_leaks
from daglens.stats.independence.residual.shared_basis import Fit
from daglens.stats.independence.residual.summed import SetFit, summed_scores
from daglens.stats.independence.result import Finding
from daglens.tables.sampling import SAMPLE_ROWS, sample_of
from daglens.tables.table import Table

# With fewer rows, a fit on the rows is as quick. But holes keep hypotheses from sharing those fits.
_FEWEST_ROWS, _FEWEST_WITH_HOLES = 1_000, 300
# So many times the root of the rows keep a second phase's error at about a third of the sums' own.
_SECOND_PHASE_PER_ROOT = 70
_SMALL_SAMPLES, _AMPLE_STATISTIC = (2_000, 8_000), 50
_WORTH_A_SECOND_PHASE = 0.05  # a p-value
_ROWS_FOR_A_CODE = 10
_NOTABLE_ERROR = 0.5

_Summed = Mapping[Hypothesis, tuple[Scores, SetFit]]


def is_long(table: Table) -> bool:
    """A design's variance is best from the rows themselves, so with one they must be many."""
    if not table.design.is_simple:
        return table.total > SAMPLE_ROWS
    return table.total >= (_FEWEST_WITH_HOLES if len(table.incomplete) > 2 else _FEWEST_ROWS)


def summed_findings(
    table: Table,
    hypotheses: Sequence[Hypothesis],
    detail: Detail,
    method: str,
    advance: Advance = lambda _: None,
) -> list[Finding]:
    summed = summed_scores(table, hypotheses, detail, advance)
    asked = [hypotheses[number] for number in summed]
    found = findings_from([scores for scores, _ in summed.values()], asked, method)
    known = dict(zip(asked, found, strict=True))
    fit = Fit.STRATA if detail is Detail.STRATA else Fit.FLEXIBLE
    known |= on_rows(
        table, [each for each in hypotheses if each not in known], fit, method, advance
    )
    return [known[each] for each in hypotheses]


def on_rows(
    table: Table,
    hypotheses: Sequence[Hypothesis],
    fit: Fit,
    method: str,
    advance: Advance = lambda _: None,
) -> dict[Hypothesis, Finding]:
    """From fits on all of each one's complete rows, or on the largest sample of them."""
    groups, found = defaultdict(list), dict[Hypothesis, Finding]()
    for x, y, given in hypotheses:
        needed = table.incomplete.intersection((x, y, *given) if table.total > SAMPLE_ROWS else ())
        groups[needed].append((x, y, given))
    for needed, own in groups.items():
        sample = sample_of(table, complete_in=needed)
        found.update(zip(own, residual_findings(sample, own, fit, method, advance), strict=True))
    return found


def refitted(
    table: Table, first: Mapping[Hypothesis, Finding], threshold: float, method: str
) -> dict[Hypothesis, Finding]:
    """A p-value under `threshold` is sure to be a violation."""
    found = _plain_in_a_small_sample(table, first, threshold)
    size = min(round(_SECOND_PHASE_PER_ROOT * table.total**0.5), SAMPLE_ROWS)
    if 2 * size < table.total:
        rest = [each for each in first if each not in found]
        summed = {rest[at]: own for at, own in summed_scores(table, rest, Detail.FINE).items()}
        found |= _from_sums(table, summed, size, threshold, method)
    return found | on_rows(table, [each for each in first if each not in found], Fit.BEST, method)


def _plain_in_a_small_sample(
    table: Table, first: Mapping[Hypothesis, Finding], threshold: float
) -> dict[Hypothesis, Finding]:
    """Those that stand as they are: the best fit on a few rows finds them too, and as large."""
    by_size, found = defaultdict(list), {}
    for hypothesis, finding in first.items():
        needed = table.total * (_AMPLE_STATISTIC + 2 * finding.df) / max(finding.statistic, 1e-9)
        if not hypothesis[2] and table.total > 2 * _SMALL_SAMPLES[-1]:
            found[hypothesis] = finding  # nothing was fitted
        elif not finding.misfit and (
            sizes := [size for size in _SMALL_SAMPLES if needed <= size < table.total / 2]
        ):
            by_size[sizes[0]].append(hypothesis)
    for size, own in by_size.items():
        sample = sample_of(table, size)
        too_fine = set(filter(partial(_has_many_codes, sample), sample.columns))
        asked = [hypothesis for hypothesis in own if too_fine.isdisjoint(hypothesis[2])]
        looks = residual_findings(sample, asked, Fit.BEST, "")
        for hypothesis, look in zip(asked, looks, strict=True):
            finding = first[hypothesis]
            if look.p < threshold and look.interval and finding.effect <= look.interval[1]:
                found[hypothesis] = finding
    return found


def _has_many_codes(sample: Table, name: str) -> bool:
    """Whether its values may name groups, such as clinics, that a sample has too few rows of."""
    values = np.unique(sample.read(name)[sample.complete_rows([name])])
    return len(values) > sample.rows / _ROWS_FOR_A_CODE and not (values % 1).any()


def _is_too_rare(table: Table, name: str) -> bool:
    """Whether no sample shows it to vary. It then varies in too few rows for a leak to matter."""
    sample = sample_of(table)
    values = sample.read(name)[sample.complete_rows([name])]
    return len(values) > 0 and values.min() == values.max()


def _from_sums(
    table: Table, summed: _Summed, size: int, threshold: float, method: str
) -> dict[Hypothesis, Finding]:
    """It leaves out those that all the rows of a table no larger than a sample should decide."""
    fine = findings_from([scores for scores, _ in summed.values()], list(summed), method)
    found = dict(zip(summed, fine, strict=True))
    level = max(_WORTH_A_SECOND_PHASE, 20 * threshold)
    open_ones = {
        hypothesis: (scores, fit)
        for hypothesis, (scores, fit) in summed.items()
        if not fit.plan.pilot.basis.is_exact
        and (found[hypothesis].p < level or scores.misfit)
        and not any(_is_too_rare(table, name) for name in hypothesis[:2])
    }
    for rows in sorted({size, SAMPLE_ROWS}):
        if not open_ones or table.total <= rows:
            return {each: finding for each, finding in found.items() if each not in open_ones}
        scored = without_leaks(sample_of(table, rows), open_ones)
        found.update(zip(open_ones, findings_from(scored, list(open_ones), method), strict=True))
        open_ones = {
            hypothesis: own
            for (hypothesis, own), scores in zip(open_ones.items(), scored, strict=True)
            if isinstance(scores, Finding)
            or (
                scores.blocks[0].sampling_error > _NOTABLE_ERROR and found[hypothesis].p > threshold
            )
        }
    return {each: finding for each, finding in found.items() if not finding.reason}
