"""Where paths would open: at which colliders, and along which new edges."""

from collections.abc import Collection, Sequence

import numpy as np

from daglens._util.arrays import Array
from daglens.graphs.graph import Graph
from daglens.kernels.graphs.search import DOWN, FREE, UP, WALL
from daglens.statement import Statement


def colliders_between(g: Graph, first: Collection[str], second: Collection[str]) -> frozenset[str]:
    """The variables with two parents, each joined to one end by a path without colliders."""
    packed = g.packed
    x, y = packed.mask(first), packed.mask(second)

    def sides(avoiding: list[int]) -> list[Array]:
        """What each end reaches, with no collider, short of the other end."""
        found = []
        for end, other in ((x, y), (y, x)):
            rules = np.where(other, WALL, FREE)
            rules[avoiding] = WALL
            found.append(packed.reach(rules, end) & ~other)
        return found

    shared = sides([])
    # A walk can come back up from an ancestor of an end, so each of those needs its own search.
    ancestors = packed.ancestors(x | y)
    parent_counts = np.diff(packed.links[: 2 * packed.size + 1])[UP::2]
    colliders = np.zeros(packed.size, bool)
    for node in np.flatnonzero((parent_counts > 1) & shared[0] & shared[1] & ~x & ~y).tolist():
        parents = packed.neighbours(node, UP)
        from_x, from_y = (side[parents] for side in (sides([node]) if ancestors[node] else shared))
        colliders[node] = from_x.any() and from_y.any() and (from_x | from_y).sum() > 1
    return packed.named(colliders)


def opening_weights(
    g: Graph, statements: Sequence[Statement], weights: Array
) -> tuple[Array, Array]:
    """For every pair at once: the weight of the statements that `->`, and `<->`, would break.

    A new edge opens a path where a walk from one end of a statement may step onto it, and a walk
    from the other end may step onto it from its far side. Rows are tails and columns
    heads, each in the order of the sorted names.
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
