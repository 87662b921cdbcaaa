"""A statement of conditional independence: what graphs imply and tests examine."""

from dataclasses import dataclass

from daglens._util.display import Displayable


@dataclass(frozen=True, slots=True)
class Statement(Displayable):
    """`x` is independent of `y` among rows that agree on `given`."""

    x: frozenset[str]
    y: frozenset[str]
    given: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Tetrad(Statement):
    """With x = {a, b} and y = {c, d}: cov(a, c) cov(b, d) = cov(a, d) cov(b, c).

    It holds in a linear model if all that links the two pairs passes through one variable.
    """

    @property
    def names(self) -> list[str]:
        """a, b, c and d."""
        return [*sorted(self.x), *sorted(self.y)]
