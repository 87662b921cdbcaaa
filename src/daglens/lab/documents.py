"""A diagram as the page holds it: JSON with a place in pixels for each variable."""

import math
from collections.abc import Mapping
from typing import Any

from daglens.errors import LimitError
from daglens.formats.graphs.dagitty import written_lines
from daglens.graphs.diagram import MARKS
from daglens.graphs.graph import Graph
from daglens.views.drawing.layout.arrange import MAX_DRAWN_NODES, placed_boxes

Document = dict[str, Any]
_ROOM = 1.15  # the page's boxes and type are larger than a drawing's


def graph_of(document: Document, arrows: bool = True) -> Graph:
    """Without `arrows` there can be no cycle."""
    nodes, edges = document["nodes"], document["edges"]
    return Graph(
        [(e["from"], e["to"]) for e in edges if e["kind"] == "->" and arrows],
        [node["name"] for node in nodes],
        [(e["from"], e["to"]) for e in edges if e["kind"] == "<->"],
        positions={node["name"]: (round(node["x"]), round(node["y"])) for node in nodes},
        attributes=document.get("attributes"),
        node_attributes={node["name"]: node.get("attributes", {}) for node in nodes},
        edge_attributes={(e["from"], e["kind"], e["to"]): e.get("attributes", {}) for e in edges},
        **{mark: [node["name"] for node in nodes if mark in node["marks"]] for mark in MARKS},
    )


def text_of(document: Document) -> str:
    """dagitty's text, without the places. It is there even while the arrows have a cycle."""
    edges = {(e["from"], e["kind"], e["to"]): e.get("attributes", {}) for e in document["edges"]}
    return "\n".join(
        written_lines(graph_of(document, arrows=False).replace(positions={}), edges, brief=True)
    )


def document_of(graph: Graph, kept: Mapping[str, tuple[float, float]] | None = None) -> Document:
    """Variables in `kept` stay where they are, unless most are new."""
    if len(graph.nodes) > MAX_DRAWN_NODES:
        raise LimitError(f"The limit for the page is {MAX_DRAWN_NODES:,} variables.")
    places: dict[str, tuple[float, ...]] = {
        name: tuple(at) for name, at in (kept or {}).items() if name in graph
    }
    if graph.positions or 2 * len(places) <= len(graph.nodes):
        places = _laid_out(graph)
    for name in graph.nodes:
        if name not in places:
            places[name] = _free_place(graph, name, places)
    return {
        "nodes": [
            {
                "name": name,
                "x": round(places[name][0]),
                "y": round(places[name][1]),
                "marks": [mark for mark in MARKS if name in getattr(graph, mark)],
                "attributes": graph.node_attributes.get(name, {}),
            }
            for name in graph.nodes
        ],
        "edges": [
            {
                "from": a,
                "kind": kind,
                "to": b,
                # A bend is in the file's own coordinates, which the page does not keep.
                "attributes": {
                    k: v
                    for k, v in graph.edge_attributes.get((a, kind, b), {}).items()
                    if k != "pos"
                },
            }
            for a, kind, b in graph.all_edges
        ],
        "attributes": {key: value for key, value in graph.attributes.items() if key != "bb"},
    }


def _laid_out(graph: Graph) -> dict[str, tuple[float, ...]]:
    """A flat layout of daglens's own is stretched towards the shape of a screen."""
    boxes = placed_boxes(graph)[0]
    xs, ys = [box.x for box in boxes.values()] or [0], [box.y for box in boxes.values()] or [0]
    flatness = (max(xs) - min(xs)) / (max(ys) - min(ys) + 40)
    stretch = 1 if graph.positions else min(max(flatness / 1.6, 1.15), 3)
    return {name: (_ROOM * box.x, _ROOM * stretch * box.y) for name, box in boxes.items()}


def _free_place(
    graph: Graph, name: str, places: Mapping[str, tuple[float, ...]]
) -> tuple[float, ...]:
    """On a spiral out from its neighbours."""
    near = [n for a, _, b in graph.all_edges if name in (a, b) for n in (a, b) if n in places]
    x, y = (
        sum(axis) / len(axis) for axis in zip(*map(places.__getitem__, near or places), strict=True)
    )
    for turn in range(10_000):
        spot = (
            x + (70 + 9 * turn) * math.sin(turn * 0.9),
            y + (70 + 9 * turn) * math.cos(turn * 0.9),
        )
        if all(abs(spot[0] - px) > 130 or abs(spot[1] - py) > 65 for px, py in places.values()):
            break
    return spot
