"""Answers about adjustment, as text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from daglens.errors import listed
from daglens.views.text.graphs import MORE, SETS_SHOWN, set_lines
from daglens.views.text.words import View, braces, commas, paragraph, sections, shown

if TYPE_CHECKING:
    from daglens.graphs.separation.paths import Path
    from daglens.identification.adjustment import AdjustmentCheck, AdjustmentSets
    from daglens.identification.instruments import Instrument

_PATHS_SHOWN = 5


def _effect(kind: str, exposure: frozenset[str], outcome: frozenset[str]) -> str:
    return (
        f"the {kind} effect of {listed(map(shown, sorted(exposure)))} on "
        f"{listed(map(shown, sorted(outcome)))}"
    )


def _open_paths(heading: str, paths: Sequence[Path]) -> list[str]:
    lines = [paragraph(path.text, "    ", "  ") for path in paths[:_PATHS_SHOWN]]
    return (
        [heading, *lines, *["  ... and more"] * (len(paths) > _PATHS_SHOWN)]
        if len(paths) > 1
        else []
    )


def _any_one(names: frozenset[str]) -> str:
    return f"{'any one of ' * (len(names) > 1)}{listed(map(shown, sorted(names)), last='or')}"


def instrument(found: Instrument) -> str:
    return shown(found.variable) + (f", given {commas(found.given)}" if found.given else "")


def _alternatives(found: AdjustmentSets, limit: int) -> list[list[str]]:
    routes = found.alternatives(limit)
    instruments = [f"  {instrument(one)}" for one in routes.instruments] + [
        MORE
    ] * routes.more_instruments
    doors = [f"  {braces(one)}" for one in routes.front_door_sets] + [
        MORE
    ] * routes.more_front_door_sets
    lacking = [
        name
        for name, lines in (("instrument", instruments), ("front-door set", doors))
        if not lines and name in routes.searched
    ]
    return [
        ["Instruments (these need linear or monotone effects):", *instruments]
        if instruments
        else [],
        ["Front-door sets:", *doors] if doors else [],
        [f"There is no {' and no '.join(lacking)}."] if lacking else [],
    ]


def adjustment_sets(found: AdjustmentSets, limit: int = SETS_SHOWN) -> str:
    effect = _effect(found.effect.kind, found.effect.exposure, found.effect.outcome)
    effect += f", including {commas(found.include)}" if found.include else ""
    notes = [[paragraph(note)] for note in found.notes]
    if found.reason:
        remedies = found.remedies
        return sections(
            [paragraph(f"No adjustment set gives {effect}."), paragraph(found.reason)],
            _open_paths(
                "With the best adjustment there is, these paths stay open:", found.open_paths
            ),
            [paragraph(f"Measuring {_any_one(remedies)} would give a valid set.")] * bool(remedies),
            *_alternatives(found, limit),
            *notes,
        )
    heading = (
        "Optimal adjustment set"
        if found.kind == "optimal"
        else f"{found.kind.capitalize()} adjustment sets"
    )
    promise = {
        True: "No valid set gives a smaller variance, in large samples from a linear model.",
        False: (
            "It is valid, but not guaranteed to give the least variance: with hidden, selected or "
            "required variables, or no causal path, the best set can depend on the strengths of "
            "the effects."
        ),
    }
    return sections(
        [paragraph(f"{heading} for {effect}:"), *set_lines(found, limit, "adjust for nothing")],
        [] if found.guaranteed is None else [paragraph(promise[found.guaranteed])],
        *notes,
    )


def adjustment_check(found: AdjustmentCheck) -> str:
    action = f"adjusting for {commas(found.given) or 'nothing'}"
    effect = _effect(found.effect, found.exposure, found.outcome)
    verdict = (
        f"VALID: {action} gives {effect}."
        if found.valid
        else f"NOT VALID: {action} does not give {effect}."
    )
    return sections(
        [paragraph(verdict), paragraph(found.reason)],
        _open_paths("These paths stay open:", found.open_paths),
        [paragraph(f"Adding {_any_one(found.remedies)} would make it valid.")]
        * bool(found.remedies),
        *([paragraph(note)] for note in found.notes),
    )


def roles_text(roles: Mapping[str, Sequence[str]]) -> str:
    having = defaultdict(list)
    for name, found in roles.items():
        for role in found or ["none of these"]:
            having[role].append(shown(name))
    main = ["confounder", "mediator", "collider", "instrument", "precision variable"]
    order = sorted(having, key=lambda role: (main.index(role) if role in main else len(main), role))
    lines = [paragraph(f"{role}: {listed(having[role], 30)}", "    ", "  ") for role in order]
    return "\n".join(["Roles:", *lines]) if lines else ""


VIEWS: dict[str, View] = {
    "AdjustmentSets": adjustment_sets,
    "AdjustmentCheck": adjustment_check,
    "Instrument": instrument,
}
