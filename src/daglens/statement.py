"""A statement of conditional independence: what graphs imply and tests examine."""

from dataclasses import dataclass

from daglens._util.display import Displayable


@dataclass(frozen=True, slots=True)
class Statement(Displayable):
    """`x` is independent of `y` among rows that agree on `given`."""

    x: frozenset[str]
    y: frozenset[str]
    given: frozenset[str] = frozenset()
