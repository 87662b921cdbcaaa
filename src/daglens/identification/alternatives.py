"""Routes to an effect that no adjustment reaches: instruments and front-door sets."""

from dataclasses import dataclass
from itertools import islice

from daglens.identification.effect import TOTAL, Effect
from daglens.identification.front_door import search_front_doors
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


def alternatives(effect: Effect, limit: int) -> Alternatives:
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
    )
