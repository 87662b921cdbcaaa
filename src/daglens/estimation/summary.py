"""Turns an estimator's scores into the result, with what must be said of it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import DaglensError, DataError, counted, listed, quoted
from daglens.estimation.analysis import Analysis
from daglens.estimation.diagnostics.robustness import Robustness
from daglens.estimation.diagnostics.sensitivity import partial_strengths, sensitivity
from daglens.estimation.methods.exposures import MOST_ARMS
from daglens.estimation.methods.findings import Findings
from daglens.estimation.methods.instrument import anderson_rubin, first_stage_f
from daglens.estimation.plan import INSTRUMENT, Plan
from daglens.estimation.result import Contrast, EffectEstimate, Subgroup
from daglens.estimation.sample import Sample
from daglens.estimation.scores import Quantity, p_value, quantity, ratio
from daglens.estimation.study import Study
from daglens.stats.independence.statements import Progress
from daglens.tables.table import Table

WEAK_INSTRUMENT = 10  # a first-stage F


def summarise(
    study: Study,
    plan: Plan,
    table: Table,
    analysis: Analysis,
    found: Findings,
    examine: Callable[[Quantity, Progress | None], Robustness],
) -> EffectEstimate:
    sample, score = analysis.sample, analysis.effect(found)
    effect, strength, interval, notices = quantity(score, sample), None, None, list[str]()
    assumptions = (
        *_about_gaps(found, study.among_exposed),
        *_about_missing_values(analysis, plan, found),
    )
    if plan.method == INSTRUMENT:
        strength = first_stage_f(found, sample)
        interval = anderson_rubin(found, sample, effect.value, effect.standard_error)
        notices += _about_instruments(strength, interval)
        effect = Quantity(effect.value, effect.standard_error, interval or effect.interval)
    levels = _levels(analysis)
    has_ratio = np.nanmin(analysis.outcome) >= 0 and not sample.columns[analysis.outcome_name].dates
    contrasts = tuple(
        Contrast(
            level,
            quantity(mean - found.means[0], sample),
            ratio(mean, found.means[0], sample) if has_ratio else None,
        )
        for level, mean in zip(levels[1:], found.means[1:], strict=False)
    )
    hidden = None
    if found.bias_scale is not None:
        (exposure,) = analysis.exposures
        values = np.where(sample.complete([exposure.name]), exposure.values(sample), np.nan)
        strengths = partial_strengths(sample, plan.adjusted_for, values, analysis.outcome)
        last = contrasts[-1] if contrasts else Contrast("", effect, None)
        # Through levels that are numbers, the bias is put on the slope's scale too.
        span = abs(float(levels[-1]) - float(levels[0])) if levels and analysis.is_per_unit else 1
        hidden = sensitivity(effect, last.ratio, found.bias_scale / span, strengths)
    subgroups, differ = (
        _subgroups(analysis, plan, min(study.asked.include)) if study.asked.include else ((), None)
    )
    return EffectEstimate(
        value=effect.value,
        standard_error=effect.standard_error,
        interval=effect.interval,
        p_value=p_value(found.reduced_form or [score], sample),
        exposure=tuple(each.name for each in analysis.exposures),
        outcome=analysis.outcome_name,
        event=analysis.event,
        levels=levels,
        per_unit=analysis.is_per_unit,
        effect=study.asked.effect,
        among="compliers"
        if plan.method == INSTRUMENT
        else "exposed"
        if study.among_exposed
        else "all",
        method=plan.method,
        reason=plan.reason,
        adjusted_for=plan.adjusted_for,
        through=plan.through,
        means={
            level: _within(quantity(mean, sample), analysis.event is not None)
            for level, mean in zip(levels, found.means, strict=False)
        },
        contrasts=contrasts,
        curve={dose: quantity(mean, sample) for dose, mean in found.curve},
        subgroups=subgroups,
        subgroups_p_value=differ,
        first_stage_f=strength,
        is_anderson_rubin=interval is not None,
        overlap=found.overlap,
        balance=found.balance,
        sensitivity=hidden,
        n=sample.whole.total if sample.whole else sample.observations(),
        design=table.design.columns,
        learner=None if study.learner is None else type(study.learner).__name__,
        assumptions=assumptions,
        notices=(*assumptions, *notices, *plan.notes, *sample.notices, *table.notices),
        graph=study.graph,
        _examine=partial(examine, effect),
    )


def _within(found: Quantity, is_a_chance: bool) -> Quantity:
    low, high = np.clip(found.interval, 0, 1).tolist()
    return replace(found, interval=(low, high)) if is_a_chance else found


def _levels(analysis: Analysis) -> tuple[str, ...]:
    """Of several exposures: all at their first level, and all at their last."""
    first, *others = analysis.exposures
    if not others:
        return first.levels
    return tuple(", ".join(each.levels[end] for each in analysis.exposures) for end in (0, -1))


def _about_gaps(found: Findings, among_exposed: bool) -> Iterator[str]:
    if found.overlap and found.overlap.gaps:
        whom = "all the exposed" if among_exposed else "all rows"
        gaps, count = " And ".join(found.overlap.gaps[:5]), found.overlap.left_out
        remedy = (
            f"The estimate leaves out those {count:,} rows, and says nothing of them."
            if count
            else "For those rows the estimate is extrapolated, and its interval does not allow for "
            "that."
        )
        yield f"The data cannot give the average over {whom}, for lack of overlap: {gaps} {remedy}"


def _about_instruments(strength: float, interval: tuple[float, float] | None) -> Iterator[str]:
    if interval is None:
        yield (
            "The instruments give effects that differ by more than chance: one is no instrument, "
            "or they move different people. The interval is the textbook one."
        )
    elif math.isinf(interval[0]):
        yield "The instrument is too weak to bound the effect at all, and the value means little."
    elif strength < WEAK_INSTRUMENT:
        yield (
            "The instrument is weak, so the value may lean towards the confounded one. The "
            "interval holds all the same."
        )


def _about_missing_values(analysis: Analysis, plan: Plan, found: Findings) -> Iterator[str]:
    if found.overlap:
        analysis = analysis.on(~np.isin(analysis.sample.origins, found.overlap.left_out_rows))
    sample, needed, y = analysis.sample, analysis.needed(plan), analysis.outcome_name
    if lacking := sample.observations(np.isnan(analysis.outcome)):
        yield (
            f"{y} is missing in {counted(lacking, 'row')}, for which like rows are weighted to "
            "stand. That assumes that it is missing at random given "
            f"{listed(sorted(needed | analysis.causes_of_outcome))}."
        )
    if incomplete := sorted(name for name in needed if not sample.complete([name]).all()):
        yield (
            f"{listed(incomplete, last='or')} is missing in "
            f"{counted(sample.observations(~sample.complete(needed)), 'row')}, for which like rows "
            "are weighted to stand. That assumes that it is missing at random given "
            f"{listed([*sorted(needed.difference(incomplete)), y])}."
        )


def _subgroups(
    analysis: Analysis, plan: Plan, by: str
) -> tuple[tuple[Subgroup, ...], float | None]:
    whole, known = analysis.sample, analysis.sample.complete([by])
    if not known.all():
        analysis = analysis.standing_for_all(known, plan)[1]
    sample, subgroups, scores = analysis.sample, [], []
    for label, rows in _groups(sample, by):
        try:
            found = analysis.on(rows).findings(plan)
        except DataError as error:
            subgroups.append(Subgroup(label, sample.observations(rows), None, str(error)))
            continue
        scores.append(score := analysis.effect(found).among(rows).among(known))
        gap = next(_about_gaps(found, analysis.among_exposed), None)
        subgroups.append(Subgroup(label, sample.observations(rows), quantity(score, whole), gap))
    differences = [each - scores[0] for each in scores[1:]]
    return tuple(subgroups), p_value(differences, whole) if differences else None


def _groups(sample: Sample, name: str) -> list[tuple[str, Array]]:
    values, levels = sample.values[name], sample.columns[name].levels
    seen = np.unique(values[~np.isnan(values)])
    if levels and len(seen) > MOST_ARMS:
        raise DaglensError(
            f"{quoted(name)} has {len(seen):,} levels, and the limit for by is {MOST_ARMS}."
        )
    if levels or len(seen) <= 5:
        return [
            (f"{name} = {levels[int(v)] if levels else f'{v:g}'}", values == v)
            for v in seen.tolist()
        ]
    thirds = np.searchsorted(np.nanquantile(values, [1 / 3, 2 / 3]), values)
    groups = (rows for third in range(3) if (rows := (thirds == third) & ~np.isnan(values)).any())
    return [
        (f"{name} from {values[rows].min():.4g} to {values[rows].max():.4g}", rows)
        for rows in groups
    ]
