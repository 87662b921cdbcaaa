"""Edits to a diagram, and which failed statements each would stop implying."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from daglens._util.arrays import Array
from daglens._util.display import Displayable
from daglens.graphs.graph import Graph
from daglens.graphs.knowledge import Knowledge
from daglens.graphs.separation.d_separation import d_separated_many
from daglens.statement import Statement

ADD, CONFOUND, REVERSE = "add arrow", "add hidden common cause", "reverse arrow"


@dataclass(frozen=True, slots=True, order=True)
class Edit(Displayable):
    """`tail` and `head` are the ends of the edge as it will be."""

    kind: str
    tail: str
    head: str

    @classmethod
    def confound(cls, first: str, second: str) -> "Edit":
        return cls(CONFOUND, min(first, second), max(first, second))

    @property
    def pair(self) -> frozenset[str]:
        return frozenset([self.tail, self.head])

    def of_the_same_pair(self, g: Graph) -> list["Edit"]:
        arrows = [(self.tail, self.head), (self.head, self.tail)]
        if self.kind == REVERSE:
            return [self]
        arcs = [] if self.tail in g.spouses(self.head) else [Edit.confound(*arrows[0])]
        return [*(Edit(ADD, *arrow) for arrow in arrows), *arcs]

    def applied_to(self, g: Graph) -> Graph:
        pair = self.tail, self.head
        if self.kind == CONFOUND:
            return g.replace(bidirected=[*g.bidirected, pair])
        return g.replace(edges=[*(edge for edge in g.edges if edge != pair[::-1]), pair])

    def is_possible(self, g: Graph, knowledge: Knowledge) -> bool:
        if self.kind == CONFOUND:
            return knowledge.allows(g, self.tail, "<->", self.head)
        may_follow = g.depth(self.tail) > g.depth(self.head) + 1
        makes_cycle = may_follow and self.tail in g.descendants(g.children(self.head) - {self.tail})
        return not makes_cycle and knowledge.allows(g, self.tail, "->", self.head)

    def twins(self, g: Graph) -> Iterator["Edit"]:
        """Other edits of the same pair that imply the same independences."""
        if self.kind == REVERSE:
            return
        alike = [
            Edit(ADD, tail, head)
            for tail, head in ((self.tail, self.head), (self.head, self.tail))
            if g.parents(tail) <= g.parents(head) and g.spouses(tail) <= {head}
        ]
        if alike:
            alike.append(Edit.confound(self.tail, self.head))
        yield from (edit for edit in alike if edit != self and self in alike)


def still_implied(g: Graph, statements: Sequence[Statement]) -> Array:
    return d_separated_many(g, [(s.x, s.y, s.given) for s in statements])
