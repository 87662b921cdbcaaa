"""What each variable is to an exposure and an outcome."""

from daglens._util.names import Names
from daglens.graphs.explicit import explicit
from daglens.graphs.graph import Graph, require_graph
from daglens.graphs.separation.d_separation import d_connected
from daglens.graphs.separation.openings import colliders_between
from daglens.identification.effect import Effect

CONFOUNDER, MEDIATOR, COLLIDER = "confounder", "mediator", "collider"
INSTRUMENT, PRECISION_VARIABLE = "instrument", "precision variable"
MAIN_ROLES = (CONFOUNDER, MEDIATOR, COLLIDER, INSTRUMENT, PRECISION_VARIABLE)


def roles(
    g: Graph, exposure: Names | None = None, outcome: Names | None = None
) -> dict[str, tuple[str, ...]]:
    """The roles of each other variable. It can have several, or none.

    - confounder: causes both, each by a chain that avoids the other; or lies on such a chain
    - mediator: lies on a causal path
    - collider: two arrows meet at it, one from the exposure's side and one from the outcome's
      (beside another role, only where the direct causes of both leave that path open)
    - instrument: causes the exposure, and is related to the outcome only through it
    - precision variable: causes the outcome, and is unrelated to the exposure

    A variable with none of these may be a descendant of a collider, the outcome, a mediator or the
    exposure; the first that applies is given.

    Parameters
    ----------
    g
        The diagram.
    exposure
        One name or several; by default the graph's exposure marks.
    outcome
        Likewise; by default its outcome marks.

    Returns
    -------
    dict
        From each other variable, in sorted order, to a tuple of its roles.

    Raises
    ------
    UnknownNameError
        If a name is not in the graph.
    DaglensError
        If there is no exposure or no outcome, or they overlap.

    Examples
    --------
    >>> roles(Graph([("z", "x"), ("x", "m"), ("m", "y"), ("p", "y")]), "x", "y")
    {'m': ('mediator',), 'p': ('precision variable',), 'z': ('instrument',)}

    References
    ----------
    Cinelli, Forney and Pearl (2024), A crash course in good and bad controls.
    """
    effect = Effect.of(require_graph(g, "A variable's role"), exposure, outcome)
    x, y = effect.exposure, effect.outcome
    whole, ends = explicit(g), x | y  # the hidden cause behind a `<->` can make a confounder
    above_x, above_y = whole.ancestors(x, avoiding=y) - ends, whole.ancestors(y, avoiding=x) - ends
    below_x, mediators = g.descendants(x), effect.causal - ends
    below_common_cause = whole.descendants(above_x & above_y, avoiding=ends)
    colliders = colliders_between(g, x, y)
    confounders = (above_x | (above_y - below_x)) & below_common_cause
    # Every valid set has the direct causes of both, so a path through one of them bears on nothing.
    always_adjusted = (g.parents(x) & g.parents(y)) - ends - g.latent
    harmless = colliders - colliders_between(g.without_arrows(always_adjusted), x, y)
    main = {
        CONFOUNDER: confounders,
        MEDIATOR: mediators,
        COLLIDER: colliders - (harmless & (confounders | mediators)),
        INSTRUMENT: above_x - g.selected - d_connected(effect.backdoor_graph, y),
        PRECISION_VARIABLE: above_y - g.selected - d_connected(g, x),
    }
    lesser = {
        "descendant of a collider": g.descendants(colliders - above_x - above_y),
        "descendant of the outcome": g.descendants(y),
        "descendant of a mediator": g.descendants(mediators),
        "descendant of the exposure": below_x,
    }
    return {
        name: tuple(role for role, members in main.items() if name in members)
        or tuple(role for role, members in lesser.items() if name in members)[:1]
        for name in sorted(set(g.nodes) - ends)
    }
