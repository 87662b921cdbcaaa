"""Lays out a graph: from its saved positions if every node has one, and otherwise in layers."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from daglens.errors import LimitError
from daglens.graphs.diagram import Edge
from daglens.graphs.graph import Graph
from daglens.views.drawing.layout.boxes import Box, box_for
from daglens.views.drawing.layout.curves import Router
from daglens.views.drawing.layout.layered import Route, layered
from daglens.views.drawing.layout.saved import spread

MAX_DRAWN_NODES, MAX_DRAWN_EDGES = 1_500, 3_000


@dataclass(frozen=True)
class Layout:
    boxes: dict[str, Box]
    routes: dict[Edge, Route]
    extras: list[Route]


def placed_boxes(graph: Graph) -> tuple[dict[str, Box], dict[Edge, Any], dict[Edge, Any]]:
    """The boxes in their places, with the detours and the saved bends of some edges."""
    edges = graph.all_edges
    if len(graph.nodes) > MAX_DRAWN_NODES or len(edges) > MAX_DRAWN_EDGES:
        raise LimitError(
            f"The limit for a drawing is {MAX_DRAWN_NODES:,} variables and {MAX_DRAWN_EDGES:,} "
            "edges."
        )
    boxes = {name: box_for(graph, name) for name in sorted(graph.nodes)}
    detours, controls = {}, {}
    if len(graph.positions) == len(boxes) and len(set(graph.positions.values())) > 1:
        to_picture = spread(graph.positions, boxes, len(edges))
        for edge, attributes in graph.edge_attributes.items():
            with suppress(ValueError):
                point = np.array(attributes.get("pos", "").split(","), float).reshape(2)
                if np.abs(control := to_picture(point)).max() < 1e5:
                    controls[edge] = control
    else:
        detours = layered(graph, boxes)
    return boxes, detours, controls


def arrange(graph: Graph, extras: Sequence[Edge] = ()) -> Layout:
    """`extras` are further lines to route, which move no box."""
    boxes, detours, controls = placed_boxes(graph)
    edges = sorted(graph.all_edges, key=lambda edge: (edge[1] == "<->", edge))
    router = Router(boxes)

    def length(edge: Edge) -> float:
        first, second = boxes[edge[0]], boxes[edge[2]]
        return math.hypot(first.x - second.x, first.y - second.y)

    # Short edges first, so that it is the long ones that bend.
    edges.sort(key=length)
    routes = {edge: router.route(edge, controls.get(edge), detours.get(edge)) for edge in edges}
    return Layout(boxes, routes, [router.route(edge, None, None) for edge in extras])
