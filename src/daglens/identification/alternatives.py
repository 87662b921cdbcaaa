"""Routes to an effect that no adjustment reaches: instruments, front-door sets and any formula."""

from dataclasses import dataclass
from itertools import islice

from daglens.graphs.diagram import DAG
from daglens.identification.effect import TOTAL, Effect
from daglens.identification.front_door import search_front_doors
from daglens.identification.identify import identify
from daglens.identification.instruments import Instrument, search_instruments

INSTRUMENT, FRONT_DOOR_SET = "instrument", "front-door set"
_BRANCHES_PER_SET = 50  # bounds the search behind a display, which can be exponential


@dataclass(frozen=True)
class Alternatives:
    """The first few of each, and whether the search stopped short."""

    instruments: tuple[Instrument, ...]
    more_instruments: bool
    front_door_sets: tuple[frozenset[str], ...]
    more_front_door_sets: bool
    searched: tuple[str, ...]  # which of the two apply to this effect
    formula: str | None = None  # as `identify` gives it, with its left side


def alternatives(effect: Effect, limit: int) -> Alternatives:
    if effect.diagram.kind != DAG:
        return Alternatives((), False, (), False, ())
    applies = {
        INSTRUMENT: len(effect.exposure) == len(effect.outcome) == 1 and not effect.population,
        FRONT_DOOR_SET: effect.kind == TOTAL and not effect.graph.selected,
    }
    instruments = search_instruments(effect) if applies[INSTRUMENT] else iter(())
    branches = search_front_doors(effect) if applies[FRONT_DOOR_SET] else iter(())
    doors = tuple(islice(filter(None, islice(branches, _BRANCHES_PER_SET * max(limit, 20))), limit))
    return Alternatives(
        tuple(islice(instruments, limit)),
        any(instruments),
        doors,
        any(True for _ in branches),
        tuple(name for name, does in applies.items() if does),
        _formula(effect),
    )


def _formula(effect: Effect) -> str | None:
    g, x, y = effect.graph, effect.exposure, effect.outcome
    if effect.kind != TOTAL or g.selected or effect.unmeasured & (x | y):
        return None
    found = identify(g.replace(latent=effect.unmeasured), x, y)
    return f"{found.query} = {found.text}" if found else None
