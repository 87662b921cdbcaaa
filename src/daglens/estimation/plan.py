"""The method that a diagram gives for an effect, and why."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import islice

from daglens.errors import DaglensError, NotIdentifiedError, listed, quoted
from daglens.graphs.diagram import Diagram
from daglens.graphs.graph import Graph
from daglens.identification.adjustment import adjustment_sets
from daglens.identification.adjustment_check import check_adjustment
from daglens.identification.effect import DIRECT, TOTAL
from daglens.identification.formulas.estimand import (
    ADJUSTMENT,
    FRONT_DOOR,
    GENERAL,
    NO_EFFECT,
    Estimand,
)
from daglens.identification.formulas.explanation import reason_for
from daglens.identification.identify import identify
from daglens.identification.instruments import instruments
from daglens.identification.recovery import MEANINGS

INSTRUMENT = "instrument"
_MOST_INSTRUMENTS = 10


@dataclass(frozen=True)
class Asked:
    exposure: frozenset[str]
    outcome: frozenset[str]
    effect: str = TOTAL
    given: frozenset[str] | None = None  # the user's own set
    include: frozenset[str] = frozenset()  # what any set must have


@dataclass(frozen=True)
class Plan:
    """Plans are equal if they give the same estimate."""

    method: str
    adjusted_for: frozenset[str] = frozenset()
    through: frozenset[str] = frozenset()  # the mediators, the instruments, or a formula's others
    stages: tuple[tuple[str, frozenset[str]], ...] = ()  # each exposure, and what comes before it
    reason: str = field(default="", compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False)
    estimand: Estimand | None = field(default=None, compare=False)

    @property
    def variables(self) -> frozenset[str]:
        return self.adjusted_for | self.through


def plan_for(
    g: Diagram, asked: Asked, avoiding: Collection[str] = (), numbers: Collection[str] = ()
) -> Plan:
    """`avoiding` has columns with missing values, and `numbers` those that are no categories."""
    if asked.given is not None:
        return adjusting(g, asked, asked.given | asked.include, "you chose")
    x, y = asked.exposure, asked.outcome
    sets = adjustment_sets(g, x, y, "optimal", asked.effect, asked.include)
    if (best := next(sets, None)) is not None:
        if lacking := best.intersection(avoiding):
            return _without_gaps(g, asked, best, lacking)
        return adjusting(g, asked, best, "is the diagram's optimal one")
    why = f"No adjustment set gives the effect. {sets.reason}"
    if asked.include:
        raise DaglensError(f"An effect by a covariate needs a valid set that has it. {why}")
    if not isinstance(g, Graph):
        raise NotIdentifiedError(why)
    found = identify(g, x, y, g.selected) if asked.effect == TOTAL else None
    estimand = found.estimand if found else None
    if estimand and not (estimand.method == GENERAL and estimand.variables & (set(numbers) - y)):
        return _by_formula(estimand, g)
    if plan := _by_instruments(g, asked):
        return plan
    if estimand:
        raise DaglensError(
            f"The effect is identified, by {estimand.text}. That formula needs categories, and "
            f"{listed(map(quoted, sorted(estimand.variables & (set(numbers) - y))))} has numbers. "
            "Cut them into bands."
        )
    if found is None or not found.hedge:
        raise NotIdentifiedError(f"{why} There is no instrument.")
    remedies = (
        f" Measuring, or ruling out, {listed(found.remedies, last='or')} would identify it."
        * bool(found.remedies)
    )
    raise NotIdentifiedError(
        f"The effect is not identified, and there is no instrument. {found.reason}{remedies}"
    )


def adjusting(g: Diagram, asked: Asked, names: frozenset[str], origin: str) -> Plan:
    verdict = check_adjustment(g, asked.exposure, asked.outcome, names, asked.effect)
    if not verdict:
        best = next(
            adjustment_sets(
                g, asked.exposure, asked.outcome, "optimal", asked.effect, asked.include
            ),
            None,
        )
        advice = "" if best is None else f" A valid set is {{{', '.join(sorted(best))}}}."
        raise DaglensError(
            f"Adjusting for {listed(sorted(names)) or 'nothing'} does not give the effect. "
            f"{verdict.reason}{advice}"
        )
    names -= g.selected
    paths = "other path" if asked.effect == DIRECT else "non-causal path"
    whose = "The set that you chose" if origin == "you chose" else f"This set {origin}, and"
    reason = f"{whose} closes every {paths}." if names else f"No {paths} is open."
    notes = [f"This is {MEANINGS[verdict.whose]}."] if verdict.whose else []
    order = [name for name in g.representative.topological_order() if name in asked.exposure]
    if not asked.outcome <= g.representative.descendants(asked.exposure):
        notes.append(
            "The diagram has no causal path here, so it says that the effect is zero. Any other "
            "estimate speaks against the diagram."
        )
    stages = tuple((name, frozenset() if at else names) for at, name in enumerate(order))
    return Plan(ADJUSTMENT, names, stages=stages, reason=reason, notes=tuple(notes))


def _without_gaps(g: Diagram, asked: Asked, best: frozenset[str], lacking: frozenset[str]) -> Plan:
    """A column with missing values costs rows and an assumption, so it is used only if needed."""
    chosen = best
    for name in sorted(lacking - asked.include):
        if check_adjustment(g, asked.exposure, asked.outcome, chosen - {name}, asked.effect):
            chosen -= {name}
    spared = listed(sorted(best - chosen))
    origin = (
        f"is the diagram's optimal one less {spared}, which would cost rows"
        if spared
        else "is the diagram's optimal one"
    )
    return adjusting(g, asked, chosen, origin)


def _by_formula(estimand: Estimand, g: Graph) -> Plan:
    x, y = estimand.question[:2]
    if estimand.method == NO_EFFECT:
        raise DaglensError(
            f"{reason_for(estimand)} By the diagram the effect is zero, and there is nothing to "
            "estimate."
        )
    notes = ("This is the effect in the selected rows; the population's may differ.",) * bool(
        g.selected
    )
    if estimand.method == ADJUSTMENT or estimand.stages:
        moving = [name for name in g.topological_order() if name in estimand.moving]
        stages = estimand.stages or tuple(
            (name, frozenset() if at else estimand.adjusted_for) for at, name in enumerate(moving)
        )
        return Plan(
            estimand.method,
            estimand.adjusted_for,
            frozenset(),
            stages,
            reason_for(estimand),
            notes,
            estimand,
        )
    method = FRONT_DOOR if estimand.method == FRONT_DOOR and len(x) == 1 else GENERAL
    return Plan(
        method, frozenset(), estimand.variables - x - y, (), reason_for(estimand), notes, estimand
    )


def _by_instruments(g: Graph, asked: Asked) -> Plan | None:
    """Instruments that need the same conditions are valid together."""
    if len(asked.exposure) > 1:
        return None
    found = list(
        islice(instruments(g, asked.exposure, asked.outcome, asked.effect), _MOST_INSTRUMENTS)
    )
    if not found:
        return None
    given = min((each.given for each in found), key=lambda names: (len(names), sorted(names)))
    names = frozenset(each.variable for each in found if each.given == given)
    (x,), (y,) = asked.exposure, asked.outcome
    condition = f"Given {listed(sorted(given))}, " if given else ""
    subject = f"{listed(sorted(names))} {'are' if len(names) > 1 else 'is'}"
    reason = f"No set closes the back door. {condition}{subject} related to {y} only through {x}."
    return Plan(INSTRUMENT, given, names, reason=reason)
