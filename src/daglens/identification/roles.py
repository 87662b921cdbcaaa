"""What each variable is to an exposure and an outcome."""

import numpy as np

from daglens._util.arrays import Array
from daglens._util.names import Names
from daglens.graphs.graph import Graph
from daglens.identification.effect import Effect
from daglens.kernels.graphs.search import FREE, UP, WALL


def roles(
    g: Graph, exposure: Names | None = None, outcome: Names | None = None
) -> dict[str, tuple[str, ...]]:
    """The roles of each other variable. It can have several, or none.

    - confounder: causes both, each by a chain that avoids the other; or lies on such a chain
    - mediator: lies on a causal path
    - collider: two arrows meet at it, one from the exposure's side and one from the outcome's
    - instrument: causes the exposure, and is related to the outcome only through it
    - precision variable: causes the outcome, and is unrelated to the exposure

    A variable with none of these may be a descendant of a collider, the outcome, a mediator or the
    exposure; the first that applies is given.

    >>> roles(Graph([("z", "x"), ("x", "m"), ("m", "y"), ("p", "y")]), "x", "y")
    {'m': ('mediator',), 'p': ('precision variable',), 'z': ('instrument',)}
    """
    effect = Effect.of(g, exposure, outcome)
    packed, x, y = g.packed, effect.x, effect.y
    others = ~(x | y)
    above_x, above_y = packed.ancestors(x, y) & others, packed.ancestors(y, x) & others
    below_x, mediators = packed.descendants(x), effect.causal & others
    colliders = _colliders(effect)
    main = {
        "confounder": (above_x | above_y & ~below_x) & packed.descendants(above_x & above_y, x | y),
        "mediator": mediators,
        "collider": colliders,
        "instrument": above_x & ~packed.selected & ~effect.noncausal.connected(y),
        "precision variable": above_y & ~packed.selected & ~packed.connected(x),
    }
    lesser = {
        "descendant of a collider": packed.descendants(colliders & ~above_x & ~above_y),
        "descendant of the outcome": packed.descendants(y),
        "descendant of a mediator": packed.descendants(mediators),
        "descendant of the exposure": below_x,
    }
    return {
        name: tuple(role for role, mask in main.items() if mask[node])
        or tuple(role for role, mask in lesser.items() if mask[node])[:1]
        for node, name in enumerate(packed.names)
        if others[node]
    }


def _colliders(effect: Effect) -> Array:
    packed, x, y = effect.graph.packed, effect.x, effect.y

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
    return colliders
