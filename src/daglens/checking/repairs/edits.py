"""Edits to a diagram, and which failed statements each would stop implying."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from daglens._util.arrays import Array
from daglens._util.display import Displayable
from daglens.graphs.graph import Graph
from daglens.graphs.knowledge import Knowledge
from daglens.graphs.separation.d_separation import d_separated_many
from daglens.kernels.graphs.search import DOWN, UP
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

    def applied_to(self, g: Graph) -> Graph:
        pair = self.tail, self.head
        if self.kind == CONFOUND:
            return g.replace(bidirected=[*g.bidirected, pair])
        return g.replace(edges=[*(edge for edge in g.edges if edge != pair[::-1]), pair])

    def is_possible(self, g: Graph, knowledge: Knowledge) -> bool:
        if self.kind == CONFOUND:
            return knowledge.allows(g, self.tail, "<->", self.head)
        tail, head = g.packed.mask([self.tail]), g.packed.mask([self.head])
        makes_cycle = (g.packed.without_arrows(head, tail).descendants(head) & tail).any()
        return not makes_cycle and knowledge.allows(g, self.tail, "->", self.head)

    def twins(self, g: Graph) -> Iterator["Edit"]:
        """Other edits of the same pair that imply the same independences."""
        if self.kind == REVERSE:
            return
        parents = {
            n: set(g.packed.neighbours(g.packed.index[n], UP)) for n in (self.tail, self.head)
        }
        alike = [
            Edit(ADD, tail, head)
            for tail, head in ((self.tail, self.head), (self.head, self.tail))
            if parents[tail] <= parents[head]
        ]
        alike += [Edit.confound(self.tail, self.head)] * bool(alike)
        yield from (edit for edit in alike if edit != self and self in alike)


def still_implied(g: Graph, statements: Sequence[Statement]) -> Array:
    return d_separated_many(g, [(s.x, s.y, s.given) for s in statements])


def opening_weights(
    g: Graph, statements: Sequence[Statement], weights: Array
) -> tuple[Array, Array]:
    """For every pair at once: the weight of the statements that `->`, and `<->`, would break.

    A new edge opens a path where a walk from one end of a statement may step onto it, and a walk
    from the other end may step onto it from its far side.
    """
    packed, named = g.packed, len(g.packed.names)
    exits = np.empty((2, 2, len(statements), named), np.float32)
    above_given = np.empty((len(statements), named), np.float32)
    for at, statement in enumerate(statements):
        given = packed.mask(statement.given)
        above_given[at] = packed.ancestors(given | packed.selected)[:named]
        for side, end in enumerate((statement.x, statement.y)):
            exits[side, :, at] = packed.exits(packed.mask(end), given)[:, :named]
    (x_up, y_up), (x_down, y_down) = exits[:, UP], exits[:, DOWN]
    scaled = weights[:, None].astype(np.float32)
    arrows = (x_down * scaled).T @ y_up + (y_down * scaled).T @ x_up
    # An arrow can also give a collider a conditioned descendant.
    arrows += (x_down * y_down * scaled).T @ above_given
    arcs = (x_up * scaled).T @ y_up
    return arrows, arcs + arcs.T
