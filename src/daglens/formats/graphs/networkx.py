"""Graphs to and from networkx, which need not be installed for anything else."""

from typing import Any

from daglens.errors import DaglensError
from daglens.formats.graphs.draft import Draft
from daglens.graphs.explicit import explicit
from daglens.graphs.graph import MARKS, Graph


def to_networkx(g: Graph) -> Any:
    """A DiGraph with marks and `pos` as node attributes.

    Each `a <-> b` becomes a latent parent of both with `bidirected=True`, so that networkx's own
    algorithms take account of it.

    Parameters
    ----------
    g
        The diagram.

    Returns
    -------
    networkx.DiGraph
        A plain DAG.

    Raises
    ------
    DaglensError
        If `g` is not a `Graph`.
    ImportError
        If networkx is not installed.

    Examples
    --------
    >>> sorted(to_networkx(Graph(bidirected=[("a", "b")])).edges)
    [('U(a,b)', 'a'), ('U(a,b)', 'b')]

    References
    ----------
    docs/formats.md, for what each format holds.
    """
    import networkx

    whole, converted = explicit(g), networkx.DiGraph()
    for name in whole.nodes:
        attributes: dict[str, Any] = {mark: True for mark in MARKS if name in getattr(whole, mark)}
        attributes |= {"pos": g.positions[name]} if name in g.positions else {}
        attributes |= {} if name in g else {"bidirected": True}
        converted.add_nodes_from([(name, {**g.node_attributes.get(name, {}), **attributes})])
    converted.add_edges_from(
        (a, b, dict(g.edge_attributes.get((a, "->", b), {}))) for a, b in whole.edges
    )
    return converted


def from_networkx(graph: Any) -> Graph:
    """The inverse of `to_networkx`. Nodes are named by `str`; pgmpy's `latents` are kept.

    Parameters
    ----------
    graph
        A networkx DiGraph, or a pgmpy DAG.

    Returns
    -------
    Graph
        With the marks and positions that the nodes' attributes give.

    Raises
    ------
    DaglensError
        If it is no networkx graph, or has an undirected edge.
    CycleError
        If the arrows close a loop.

    Examples
    --------
    >>> import networkx
    >>> from_networkx(networkx.DiGraph([(1, 2)])).edges
    (('1', '2'),)

    References
    ----------
    docs/formats.md, for what each format holds.
    """
    if not hasattr(graph, "is_directed"):
        raise DaglensError(f"Expected a networkx graph, not a {type(graph).__name__}.")
    if len(set(map(str, graph))) < len(graph):
        raise DaglensError("Two nodes of this graph have the same name once written as text.")
    draft = Draft()
    arcs = {
        node
        for node, is_arc in graph.nodes(data="bidirected")
        if is_arc and graph.degree(node) == graph.out_degree(node) == 2
    }
    for node, data in graph.nodes(data=True):
        if node in arcs:
            first, second = map(str, graph.successors(node))
            draft.connect([first], "<->", [second])
            continue
        attributes = {mark: "1" for mark in MARKS if data.get(mark)}
        attributes |= {"latent": "1"} if node in getattr(graph, "latents", ()) else {}
        attributes |= {"label": str(data["label"])} if "label" in data else {}
        if (place := data.get("pos")) is not None:
            attributes["pos"] = place if isinstance(place, str) else ",".join(map(str, place))
        draft.describe_node(str(node), attributes)
    for tail, head, data in graph.edges(data=True):
        if tail not in arcs:
            written = {str(key): str(value) for key, value in data.items() if value is not None}
            symbol = (
                "<->" if written.pop("dir", "") == "both" else "->" if graph.is_directed() else "--"
            )
            draft.connect([str(tail)], symbol, [str(head)], written)
    return draft.finish()
