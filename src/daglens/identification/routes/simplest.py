"""The simplest formula for an effect that is identified."""

from daglens.identification.effect import Effect
from daglens.identification.formulas.estimand import Estimand, Question
from daglens.identification.front_door import first_front_door
from daglens.identification.routes.districts import Decomposition
from daglens.identification.routes.sequence import g_formula


def simplest_estimand(parts: Decomposition, asked: Question) -> Estimand:
    g, projection = parts.graph, parts.projection
    causes = frozenset[str]().union(*[projection.parents[name] for name in parts.relevant])
    # An exposure that is no parent of what matters changes nothing.
    exposure = asked.exposure & causes
    if not exposure and not asked.given:
        return Estimand.no_effect(asked)
    if exposure:
        effect = Effect.checked(g, exposure, asked.outcome)
        found = by_adjustment(effect, asked)
        is_direct = any(exposure & projection.parents[name] for name in asked.outcome)
        if not (found or asked.given or is_direct) and (mediators := first_front_door(effect)):
            found = Estimand.by_front_door(asked, exposure, mediators)
        if not (found or asked.given) and len(exposure) > 1:
            found = g_formula(g, asked, exposure)
        if found:
            return found
    return parts.estimand(asked)


def by_adjustment(effect: Effect, asked: Question) -> Estimand | None:
    """With a smallest set. What is given must be part of it, and not moved by the exposure."""
    g, given = effect.graph, asked.given
    if effect.forbidden_selection or (
        given and not given.isdisjoint(g.descendants(asked.exposure))
    ):
        return None
    found = effect.separator_search(given).one_smallest()
    return None if found is None else Estimand.by_adjustment(asked, effect.exposure, found - given)
