"""What a diagram with hidden variables looks like from its observed ones: its MAG and its PAG."""

from itertools import combinations
from typing import Any

from daglens.graphs.classes.ends import CIRCLE, HEAD, TAIL, Ends, canonical, edges_of, symbol_of
from daglens.graphs.classes.graph_class import GraphClass
from daglens.graphs.classes.zhang import close_by_zhang
from daglens.graphs.diagram import MAG, PAG, Diagram, require_diagram
from daglens.graphs.graph import require_graph
from daglens.graphs.separation.implications import inseparable_pairs


def to_mag(g: Diagram) -> GraphClass:
    """The maximal ancestral graph of `g`: its independences and causes, without hidden variables.

    Two observed variables are joined if no observed set separates them. An end is a tail if its
    variable causes the other, or the selection, and otherwise an arrowhead.

    Parameters
    ----------
    g
        The diagram, with any latents, `<->` and selection.

    Returns
    -------
    GraphClass
        Of the kind "mag", on the observed variables.

    Raises
    ------
    DaglensError
        If `g` is a PDAG or a PAG.

    Examples
    --------
    >>> from daglens import parse_graph
    >>> to_mag(parse_graph("z -> x -> y; x <- u -> y; u [latent]")).edges
    (('x', '->', 'y'), ('z', '->', 'x'), ('z', '->', 'y'))

    References
    ----------
    Richardson and Spirtes (2002), Ancestral graph Markov models.
    """
    if isinstance(g, GraphClass) and g.kind == MAG:
        return g
    dag = require_graph(g, "A MAG")
    causes = {name: dag.ancestors({name, *dag.selected}) for name in dag.observed}

    def end(at: str, other: str) -> str:
        return TAIL if at in causes[other] else HEAD

    edges = (canonical(a, symbol_of(end(a, b), end(b, a)), b) for a, b in inseparable_pairs(dag))
    return GraphClass.of(MAG, sorted(edges), **_observed_part(dag))


def to_pag(g: Diagram) -> GraphClass:
    """The partial ancestral graph of `g`: all that its observed variables' independences tell.

    An end keeps its tail or arrowhead if every equivalent MAG has it, and is otherwise a circle.

    Parameters
    ----------
    g
        The diagram, with any latents, `<->` and selection; or a class of diagrams.

    Returns
    -------
    GraphClass
        Of the kind "pag", on the observed variables.

    Raises
    ------
    DaglensError
        If `g` is a class that has no member.

    Examples
    --------
    >>> from daglens import parse_graph
    >>> to_pag(parse_graph("a -> c <- b; c -> d")).marks
    {('a', 'c'): 'o->', ('b', 'c'): 'o->', ('c', 'd'): '-->'}

    References
    ----------
    Zhang (2008), On the completeness of orientation rules for causal discovery in the presence of
        latent confounders and selection bias.
    """
    require_diagram(g)
    mag = to_mag(g.representative).ends
    ends: Ends = {name: dict.fromkeys(around, CIRCLE) for name, around in mag.items()}
    for node, around in mag.items():
        for a, b in combinations([other for other in around if mag[other][node] == HEAD], 2):
            if b not in mag[a]:
                ends[a][node] = ends[b][node] = HEAD
    close_by_zhang(ends, lambda path: mag[path[-1]][path[-2]] == HEAD)
    return GraphClass.of(PAG, sorted(edges_of(ends, PAG)), **_observed_part(g))


def _observed_part(g: Diagram) -> dict[str, Any]:
    kept = set(g.observed)
    return {
        "nodes": g.observed,
        "positions": {name: at for name, at in g.positions.items() if name in kept},
        "node_attributes": {name: own for name, own in g.node_attributes.items() if name in kept},
        **{mark: getattr(g, mark) & kept for mark in ("exposure", "outcome", "adjusted")},
    }
