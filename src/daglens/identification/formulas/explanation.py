"""Why an estimand holds, and how it comes about, in words."""

from collections.abc import Iterable
from itertools import pairwise

from daglens.errors import listed
from daglens.identification.formulas.estimand import (
    ADJUSTMENT,
    FRONT_DOOR,
    G_FORMULA,
    NO_EFFECT,
    Estimand,
)
from daglens.identification.formulas.expressions import NOTHING
from daglens.identification.formulas.printing import TEXT


def reason_for(found: Estimand) -> str:
    x, y = map(_named, found.question[:2])
    if found.method == NO_EFFECT:
        return f"Setting {x} changes nothing: no causal path leads from it to {y}."
    if found.method == ADJUSTMENT:
        conditions = _named(found.adjusted_for | found.question.given)
        return (
            f"Adjusting for {conditions} closes every non-causal path."
            if conditions
            else "No non-causal path is open, so the association is the effect."
        )
    if found.method == FRONT_DOOR:
        return (
            "No set closes the back door, but the whole effect passes through "
            f"{_named(found.mediators)}: a front door."
        )
    if found.method == G_FORMULA:
        return (
            "No one set serves all the treatments, but each is unconfounded given what came "
            "before it."
        )
    return (
        "No one set can be adjusted for, but the effect can be put together from parts that "
        "each follow from the data."
    )


def steps_of(found: Estimand) -> tuple[str, ...]:
    """How the formula comes about, in words."""
    x, y = _named(found.moving or found.question.exposure), _named(found.question.outcome)
    if found.method == NO_EFFECT:
        return (f"Take the distribution of {y} as it is observed.",)
    if found.method == ADJUSTMENT and not found.adjusted_for:
        return (f"Take the distribution of {y} in the rows that have the value set for {x}.",)
    if found.method == ADJUSTMENT:
        z = _named(found.adjusted_for)
        return (
            f"Within each stratum of {z}, nothing confounds {x}. Take the distribution "
            f"of {y} there, in the rows that have the value that is set.",
            "Average over the strata, each weighted by its share of all the rows.",
        )
    if found.method == FRONT_DOOR:
        m = _named(found.mediators)
        return (
            f"Nothing confounds the effect of {x} on {m}, so take it as observed.",
            f"Adjusting for {x} closes every back door from {m} to {y}, which gives that effect.",
            f"Every causal path passes through {m}, so chain the two effects and sum over {m}.",
        )
    return _stage_steps(found) if found.method == G_FORMULA else _district_steps(found)


def _stage_steps(found: Estimand) -> tuple[str, ...]:
    steps, past = [], list[str]()
    for treatment, covariates in found.stages:
        past += sorted(covariates)
        given = f" given {listed(past)}" if past else ""
        steps.append(f"{treatment} is as good as randomised{given}.")
        past.append(treatment)
    return (
        *steps,
        f"Take the distribution of {_named(found.question.outcome)} given this whole history. "
        f"Average over {_named(found.adjusted_for)}, each drawn given its own past, with the "
        "treatments at the values that are set.",
    )


def _district_steps(found: Estimand) -> tuple[str, ...]:
    x, y, given = found.question[:3]
    relevant = NOTHING.union(*(sets[-1] for sets, _ in found.districts))
    steps = [
        f"Once {_named(x)} is set, only {_named(relevant)} can matter. Group those that hidden "
        "causes tie together. Each group then has a distribution of its own, given that its "
        "causes are set."
    ]
    for sets, formula in found.districts:
        moves = [
            f"{'divide out the factors of' if at % 2 else 'sum out'} {_named(larger - smaller)}"
            for at, (larger, smaller) in enumerate(pairwise(sets))
        ]
        way = (
            f"start from the wider group of {_named(sets[0])}, each given its past; then "
            f"{', then '.join(moves)}"
            if moves
            else f"take {'each' if len(sets[0]) > 1 else 'it'} given its past"
        )
        steps.append(f"For {_named(sets[-1])}, {way}: {found.written(TEXT, formula)}.")
    last = ["multiply these"] if len(found.districts) > 1 else []
    if over := relevant - y - given:
        last.append(f"sum over {_named(over)}")
    if given & relevant:
        last.append(f"condition on {_named(given)}")
    if last:
        steps.append(f"Last, {listed(last)}. Independences shorten the result where they can.")
    return tuple(steps)


def _named(names: Iterable[str]) -> str:
    return listed(sorted(names))
