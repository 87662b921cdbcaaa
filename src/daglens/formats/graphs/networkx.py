"""Graphs to and from networkx, which need not be installed for anything else."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from daglens.errors import DaglensError
from daglens.formats.graphs.attributes import (
    END_KEYS,
    MARK_WORDS,
    OBSERVED,
    drawn_symbol,
    is_plain,
    is_true,
)
from daglens.formats.graphs.draft import Draft
from daglens.graphs.diagram import MARKS
from daglens.graphs.explicit import explicit
from daglens.graphs.graph import Graph, require_graph

Nodes = Mapping[str, Mapping[str, Any]]  # each with its attributes
Edges = Sequence[tuple[str, str, Mapping[str, Any]]]


def to_networkx(g: Graph) -> Any:
    """A DiGraph with marks and `pos` as node attributes.

    Each `a <-> b` becomes a latent parent of both with `bidirected=True`, so that networkx's own
    algorithms take account of it. A latent variable also has DoWhy's `observed="no"`.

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

    nodes, edges = to_parts(g)
    converted = networkx.DiGraph()
    converted.add_nodes_from(nodes.items())
    converted.add_edges_from(edges)
    return converted


def to_parts(g: Graph) -> tuple[Nodes, Edges]:
    whole, nodes = explicit(require_graph(g, "networkx")), {}
    for name in whole.nodes:
        own = g.node_attributes.get(name, {})
        attributes: dict[str, Any] = {k: v for k, v in own.items() if is_plain(k, v)}
        attributes |= {mark: True for mark in MARKS if name in getattr(whole, mark)}
        attributes |= {OBSERVED: "no"} if name in whole.latent else {}
        attributes |= {"pos": g.positions[name]} if name in g.positions else {}
        nodes[name] = attributes | ({} if name in g else {"bidirected": True})
    return nodes, [(a, b, dict(g.edge_attributes.get((a, "->", b), {}))) for a, b in whole.edges]


def from_networkx(graph: Any) -> Graph:
    """The inverse of `to_networkx`. Nodes are named by `str`.

    pgmpy's `latents`, and nodes with DoWhy's `observed="no"`, are latent.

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
    latents = getattr(graph, "latents", ())
    nodes = {
        str(node): {**data, "latent": True} if node in latents else data
        for node, data in graph.nodes(data=True)
    }
    edges = [(str(tail), str(head), data) for tail, head, data in graph.edges(data=True)]
    return from_parts(nodes, edges, "->" if graph.is_directed() else "--")


def from_parts(nodes: Nodes, edges: Edges, symbol: str = "->") -> Graph:
    draft = Draft()
    outward, inward = Counter(edge[0] for edge in edges), Counter(edge[1] for edge in edges)
    arcs: dict[str, list[str]] = {}
    for name, data in nodes.items():
        written = _as_text(data)
        if is_true(written.get("bidirected", "")) and (outward[name], inward[name]) == (2, 0):
            arcs[name] = []
            continue
        kept = [key for key in ("label", "pos", OBSERVED) if key in written]
        kept += [key for key in MARK_WORDS if is_true(written.get(key, ""))]
        draft.describe_node(name, {key: written[key] for key in kept})
    for tail, head, data in edges:
        if tail in arcs:
            arcs[tail].append(head)
            continue
        written = _as_text(data)
        own = {key: value for key, value in written.items() if key not in END_KEYS}
        draft.connect([tail], drawn_symbol(symbol, written), [head], own)
    for first, second in arcs.values():
        draft.connect([first], "<->", [second])
    return draft.finish()


def _as_text(data: Mapping[str, Any]) -> dict[str, str]:
    def text(key: str, value: Any) -> str:
        if key == "pos" and not isinstance(value, str) and hasattr(value, "__iter__"):
            return ",".join(map(str, value))
        return re.sub(r'^"([^"]*)"$', r"\1", str(value))  # pydot leaves DOT's quotes on

    return {str(key): text(key, value) for key, value in data.items() if value is not None}
