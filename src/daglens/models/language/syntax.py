"""The tree of an expression."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from daglens.models.values import Number

NUMBER, NAME, APPLY, DRAW, IF = range(5)


@dataclass(frozen=True, eq=False)
class Node:
    kind: int
    offset: int  # in the model's text
    name: str = ""  # of a variable, an operator or a family
    parts: tuple["Node", ...] = ()
    number: Number = 0
    depth: int = 0

    @cached_property
    def names_so_far(self) -> list[tuple[str, ...]]:
        """For each part, the variables in it and in those before it."""
        own = (tuple(n.name for n in part.walk() if n.kind == NAME) for part in self.parts)
        return list(accumulate(own, lambda before, more: tuple(dict.fromkeys(before + more))))

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.parts)


class ExpressionError(Exception):
    """An expression has no value. In a simulation, `row` is the first row where it has none."""

    def __init__(self, problem: str, offset: int | None = None, row: int = 0) -> None:
        self.problem, self.offset, self.row = problem, offset, row
