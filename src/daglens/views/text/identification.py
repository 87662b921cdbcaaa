"""Answers about adjustment, as text."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from daglens.errors import listed
from daglens.graphs.classes.graph_class import GraphClass
from daglens.graphs.diagram import DAG, PDAG, Diagram
from daglens.graphs.separation.paths import Path
from daglens.identification.adjustment import AdjustmentSets, adjustment_sets
from daglens.identification.adjustment_check import AdjustmentCheck
from daglens.identification.alternatives import FRONT_DOOR_SET, INSTRUMENT
from daglens.identification.recovery import MEANINGS
from daglens.identification.roles import MAIN_ROLES
from daglens.views.text.describe import text_view
from daglens.views.text.formulas import formula_lines, instrument
from daglens.views.text.graphs import SETS_SHOWN, in_selected_rows, more_line, set_line
from daglens.views.text.words import braces, commas, headed, paragraph, sections, shown

_PATHS_SHOWN = 5


def _effect(kind: str, exposure: frozenset[str], outcome: frozenset[str]) -> str:
    return (
        f"the {kind} effect of {listed(map(shown, sorted(exposure)))} on "
        f"{listed(map(shown, sorted(outcome)))}"
    )


def _among(graph: Diagram, population: bool) -> str:
    if graph.kind != DAG:
        return f", in every diagram of the class{in_selected_rows(graph.selected)}"
    return ", in the whole population" if population else in_selected_rows(graph.selected)


def _set_lines(found: AdjustmentSets, limit: int) -> list[str]:
    """With selection, the sets are grouped by whose effect they give."""
    sets, more = found.first(limit)
    groups = defaultdict(list)
    for one in sets:
        groups[found.whose(one)].append(set_line(one, "adjust for nothing"))
    lines = []
    for whose, members in groups.items():
        lines += members
        if whose:
            subject = "Each of these gives" if members[1:] else "This gives"
            lines.append(paragraph(f"{subject} {MEANINGS[whose]}.", "    "))
    return lines + more_line(more)


def _open_paths(heading: str, paths: Sequence[Path]) -> list[str]:
    lines = [paragraph(path.text, "    ", "  ") for path in paths[:_PATHS_SHOWN]]
    if len(paths) > _PATHS_SHOWN:
        lines.append("  ... and more")
    return [heading, *lines] if len(paths) > 1 else []


def _remedy(action: str, names: frozenset[str], result: str) -> list[str]:
    choice = listed(map(shown, sorted(names)), last="or")
    any_one = f"any one of {choice}" if len(names) > 1 else choice
    return [paragraph(f"{action} {any_one} would {result}.")] if names else []


def _alternatives(found: AdjustmentSets, limit: int) -> list[list[str]]:
    routes = found.alternatives(limit)
    instruments = [f"  {instrument(one)}" for one in routes.instruments]
    instruments += more_line(routes.more_instruments)
    doors = [f"  {braces(one)}" for one in routes.front_door_sets]
    doors += more_line(routes.more_front_door_sets)
    lines = {INSTRUMENT: instruments, FRONT_DOOR_SET: doors}
    lacking = [route for route in routes.searched if not lines[route]]
    return [
        headed("Instruments (these need linear or monotone effects):", instruments),
        headed("Front-door sets:", doors),
        [f"There is no {' and no '.join(lacking)}."] if lacking else [],
        headed(
            "The effect does follow from the data (`daglens identify` has the steps):",
            formula_lines(routes.formula),
        ),
    ]


def _by_direction(found: AdjustmentSets) -> list[str]:
    """What each direction of the first unsettled edge would give."""
    g, effect, lines = found.effect.diagram, found.effect, []
    if not (isinstance(g, GraphClass) and g.kind == PDAG and found.unsettled):
        return []
    first, _, second = found.unsettled[0]
    for tail, head in ((first, second), (second, first)):
        measured = set(g.nodes) - effect.unmeasured
        sets = adjustment_sets(
            g.directing(tail, head),
            effect.exposure,
            effect.outcome,
            include=found.include,
            measured=measured,
        )
        if sets.unsettled:
            answer = f"it still turns on {listed(map(' '.join, sets.unsettled))}"
        elif not sets.effect.causal:
            answer = "there is no effect"
        else:
            answer = f"adjust for {commas(next(sets)) or 'nothing'}" if sets else "no set is valid"
        lines.append(paragraph(f"If {tail} -> {head}, {answer}.", "    ", "  "))
    return lines


@text_view.register(AdjustmentSets)
def adjustment_sets_text(found: AdjustmentSets, limit: int = SETS_SHOWN) -> str:
    effect = _effect(found.effect.kind, found.effect.exposure, found.effect.outcome)
    effect += _among(found.effect.diagram, found.effect.population)
    effect += f", including {commas(found.include)}" if found.include else ""
    notes = [[paragraph(note)] for note in found.notes]
    if found.reason:
        one = "" if found.effect.diagram.kind == DAG else "one "
        return sections(
            [
                paragraph(f"No {one}adjustment set gives {effect}."),
                paragraph(found.reason),
                *_by_direction(found),
            ],
            _open_paths(
                "With the best adjustment there is, these paths stay open:", found.open_paths
            ),
            _remedy("Measuring", found.remedies, "give a valid set"),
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
        [paragraph(f"{heading} for {effect}:"), *_set_lines(found, limit)],
        [] if found.guaranteed is None else [paragraph(promise[found.guaranteed])],
        *notes,
    )


@text_view.register(AdjustmentCheck)
def adjustment_check(found: AdjustmentCheck, notes_elsewhere: Collection[str] = ()) -> str:
    action = f"adjusting for {commas(found.given) or 'nothing'}"
    effect = _effect(found.effect, found.exposure, found.outcome)
    effect += _among(found.graph, found.population)
    verdict = (
        f"VALID: {action} gives {effect}."
        if found.valid
        else f"NOT VALID: {action} does not give {effect}."
    )
    return sections(
        [paragraph(verdict), paragraph(found.reason)],
        _open_paths("These paths stay open:", found.open_paths),
        _remedy("Adding", found.remedies, "make it valid"),
        *([paragraph(note)] for note in found.notes if note not in notes_elsewhere),
    )


def roles_text(roles: Mapping[str, Sequence[str]]) -> str:
    having = defaultdict(list)
    for name, found in roles.items():
        for role in found or ["none of these"]:
            having[role].append(shown(name))
    order = [role for role in MAIN_ROLES if role in having] + sorted(having.keys() - MAIN_ROLES)
    lines = [paragraph(f"{role}: {listed(having[role], 30)}", "    ", "  ") for role in order]
    return "\n".join(headed("Roles:", lines))
