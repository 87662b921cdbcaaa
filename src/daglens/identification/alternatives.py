"""Routes to an effect that no adjustment reaches: instruments and front-door sets."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from daglens._util.arrays import Array
from daglens._util.display import Displayable
from daglens._util.names import Names
from daglens.errors import DaglensError
from daglens.graphs.graph import Graph
from daglens.graphs.separation.separator_search import SeparatorSearch
from daglens.identification.effect import TOTAL, Effect

_BRANCHES_PER_SET = 50  # bounds the search behind a display, which can be exponential


@dataclass(frozen=True, slots=True)
class Instrument(Displayable):
    """Given `given`, it is related to the exposure, and to the outcome only through that."""

    variable: str
    given: frozenset[str]


@dataclass(frozen=True)
class Alternatives:
    """The first few of each, and whether the search stopped short."""

    instruments: tuple[Instrument, ...]
    more_instruments: bool
    front_door_sets: tuple[frozenset[str], ...]
    more_front_door_sets: bool
    searched: tuple[str, ...]  # which of "instrument" and "front-door set" apply to this effect


def alternatives(effect: Effect, limit: int) -> Alternatives:
    applies = {
        "instrument": len(effect.exposure) == len(effect.outcome) == 1,
        "front-door set": effect.kind == TOTAL and not effect.graph.selected,
    }
    levers = _instruments(effect) if applies["instrument"] else iter(())
    branches = _front_door_search(effect) if applies["front-door set"] else iter(())
    doors = tuple(islice(filter(None, islice(branches, _BRANCHES_PER_SET * max(limit, 20))), limit))
    return Alternatives(
        tuple(islice(levers, limit)),
        any(levers),
        doors,
        any(True for _ in branches),
        tuple(name for name, does in applies.items() if does),
    )


def instruments(
    g: Graph,
    exposure: Names | None = None,
    outcome: Names | None = None,
    effect: str = TOTAL,
    measured: Names | None = None,
) -> Iterator[Instrument]:
    """Each variable that is an instrument alone, or given some ancestors of it or of the outcome.

    If any variable is an instrument given any set, one is found (van der Zander, Textor and
    Liśkiewicz 2015). Using one needs more than the graph, such as linear or monotone effects.

    >>> graph = Graph([("lottery", "army"), ("army", "wage")], bidirected=[("army", "wage")])
    >>> [found.variable for found in instruments(graph, "army", "wage")]
    ['lottery']
    """
    asked = Effect.of(g, exposure, outcome, effect, measured)
    if len(asked.exposure) > 1 or len(asked.outcome) > 1:
        raise DaglensError("Instruments are found for one exposure and one outcome at a time.")
    return _instruments(asked)


def _instruments(effect: Effect) -> Iterator[Instrument]:
    packed = effect.graph.packed
    if effect.spoiling_selection:
        return
    barred = effect.forbidden | effect.unmeasured | effect.x | effect.y
    for name in sorted(packed.named(~barred & ~packed.selected)):
        cut = SeparatorSearch.between(
            effect.noncausal, effect.outcome, [name], barred=barred
        ).nearest()
        if cut is not None:
            given = packed.named(cut)
            if packed.connected(effect.x, packed.mask(given))[packed.index[name]]:
                yield Instrument(name, given)


def front_door_sets(
    g: Graph,
    exposure: Names | None = None,
    outcome: Names | None = None,
    measured: Names | None = None,
) -> Iterator[frozenset[str]]:
    """The minimal sets of mediators that meet Pearl's front-door criterion, lazily.

    Such a set lies on every causal path, has no open back-door path from the exposure, and none to
    the outcome once the exposure is conditioned on.

    >>> graph = Graph([("smoke", "tar"), ("tar", "cancer")], bidirected=[("smoke", "cancer")])
    >>> list(front_door_sets(graph, "smoke", "cancer"))
    [frozenset({'tar'})]
    """
    return filter(None, _front_door_search(Effect.of(g, exposure, outcome, TOTAL, measured)))


def _front_door_search(effect: Effect) -> Iterator[frozenset[str] | None]:
    """Yields each minimal set, and None for each branch that has no new one.

    Another minimal set must leave out a member of each set found, which gives the branches.
    """
    packed = effect.graph.packed
    if effect.graph.selected or not effect.causal.any():
        return
    confounded = packed.without_arrows(effect.x).connected(effect.x)
    usable = packed.ancestors(effect.y) & ~(confounded | effect.unmeasured | effect.y)
    found: list[Array] = []
    queue, tried = deque([usable]), set()
    while queue:
        allowed = queue.popleft()
        chosen = next((known for known in found if not (known & ~allowed).any()), None)
        is_new = chosen is None
        if chosen is None and (chosen := _largest_front_door(effect, allowed)) is not None:
            for node in np.flatnonzero(chosen).tolist():
                smaller = (
                    _largest_front_door(effect, _without(chosen, node)) if chosen[node] else None
                )
                chosen = chosen if smaller is None else smaller
            found.append(chosen)
        yield packed.named(chosen) if is_new and chosen is not None else None
        for node in () if chosen is None else np.flatnonzero(chosen).tolist():
            if (key := np.packbits(branch := _without(allowed, node)).tobytes()) not in tried:
                tried.add(key)
                queue.append(branch)


def _without(mask: Array, node: int) -> Array:
    smaller = mask.copy()
    smaller[node] = False
    return smaller


def _largest_front_door(effect: Effect, members: Array) -> Array | None:
    """Drop members with an open back door to the outcome until none has; None if too few remain."""
    packed = effect.graph.packed
    while not (packed.descendants(effect.x, avoiding=members) & effect.y).any():
        backwards = packed.without_arrows(members)
        leaking = members & backwards.connected(effect.y, effect.x)
        if not leaking.any():
            return members
        members = members & ~leaking
    return None
