"""A left-to-right layout. The library ranks and orders; the spacing here fits the labels."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
from fast_sugiyama import from_edges

from daglens.graphs.diagram import Edge
from daglens.graphs.equivalence.chordal import components
from daglens.graphs.graph import Graph
from daglens.views.drawing.layout.boxes import Box

Point = tuple[float, float]
Route = list[Point]  # a start, then three points for each cubic Bézier curve

_NODE_GAP, _LANE, _PORT, _COLUMN_GAP, _COMPONENT_GAP = 30.0, 26.0, 6.0, 56.0, 36.0
_SWEEPS, _CENTRING = 60, 0.93


def layered(graph: Graph, boxes: Mapping[str, Box]) -> dict[Edge, Route]:
    """Place the boxes. Returns, for the edges that shaped the layout, a route that meets no box."""
    names = list(graph.families())
    number = {name: at for at, name in enumerate(names)}
    edge_of: dict[tuple[int, int], Edge] = {}
    on_arrows = {name for edge in graph.edges for name in edge}
    for edge in graph.all_edges:
        # A <-> says nothing of order, and counts only to keep a node near its partner.
        if edge[1] == "->" or not on_arrows.issuperset(edge[::2]):
            ends = number[edge[0]], number[edge[2]]
            edge_of[min(ends), max(ends)] = edge
    numbered = [boxes[name] for name in names]
    routes, top, right = {}, 0.0, 500.0
    for columns, links in _components(sorted(edge_of)):
        real = [node for column in columns for node in column if node < len(names)]
        spots = {
            node: numbered[node] if node < len(names) else Box([], "", 0, 0)
            for c in columns
            for node in c
        }
        widths = _place(columns, links, spots, top)
        for (tail, head), route in _routes(links, spots, widths, len(names)):
            edge = edge_of[tail, head]
            routes[edge] = route if edge[0] == names[tail] else route[::-1]
        top = max(spot.y + spot.height / 2 for spot in spots.values()) + _COMPONENT_GAP
        right = max(right, *(numbered[node].x for node in real))
    left, joined, bottom = 0.0, {node for pair in edge_of for node in pair}, top
    for box in (box for node, box in enumerate(numbered) if node not in joined):
        if left > right:
            left, top = 0.0, bottom + _NODE_GAP
        box.x, box.y = left + box.width / 2, top + box.height / 2
        left, bottom = left + box.width + _NODE_GAP, max(bottom, top + box.height)
    return routes


def _components(
    pairs: list[tuple[int, int]],
) -> Iterator[tuple[list[list[int]], list[tuple[int, int]]]]:
    """Each component's columns and links. An edge has a dummy node in each column it passes."""
    joined = defaultdict[int, set[int]](set)
    for a, b in pairs:
        joined[a].add(b)
        joined[b].add(a)
    # The library's numbers for dummies are sure to be new only in a graph that is in one piece.
    for piece in sorted(map(sorted, components(joined, list(joined))), key=lambda p: (-len(p), p)):
        dense = {node: at for at, node in enumerate(piece)}
        own = [(dense[a], dense[b]) for a in piece for b in sorted(joined[a]) if a < b]
        ((positions, _, _, links),) = from_edges(own, dummy_vertices=True)
        name = {
            node: piece[int(node)] if int(node) < len(piece) else int(node) + (1 << 40)
            for node, _ in positions
        }
        columns = defaultdict(list)
        for node, (_, depth) in sorted(positions, key=lambda item: item[1]):
            columns[depth].append(name[node])
        ordered = [columns[depth] for depth in sorted(columns, reverse=True)]
        yield ordered, sorted((name[a], name[b]) for a, b in links or ())


def _place(
    columns: list[list[int]], links: Sequence[tuple[int, int]], spots: Mapping[int, Box], top: float
) -> dict[int, float]:
    """Returns the width of each node's column."""
    nodes = [node for column in columns for node in column]
    at = {node: position for position, node in enumerate(nodes)}
    tails, heads = np.array([(at[a], at[b]) for a, b in links]).T
    is_real = np.array([bool(spots[node].lines) for node in nodes])
    ports = np.maximum(*(np.bincount(ends, minlength=len(nodes)) for ends in (tails, heads)))
    heights = np.maximum([spots[node].height for node in nodes], is_real * _PORT * (ports - 1))
    room = heights + np.where(is_real, _NODE_GAP, _LANE)
    parts = [slice(a, b) for a, b in pairwise(np.cumsum([0, *map(len, columns)]))]
    packed = np.concatenate([np.cumsum(room[p]) - room[p] / 2 - room[p].sum() / 2 for p in parts])
    ends, others = np.concatenate([tails, heads]), np.concatenate([heads, tails])
    pull = np.where(is_real[ends] | is_real[others], 1.0, 4.0)  # long edges keep straightest
    y = packed.copy()
    for _ in range(_SWEEPS):
        neighbours = np.bincount(ends, pull * y[others]) / np.bincount(ends, pull)
        wanted = _CENTRING * (y + neighbours) / 2 - packed
        for p in parts:  # the mean of pushing down and pushing up keeps the order and the gaps
            down, up = (
                np.maximum.accumulate(wanted[p]),
                np.minimum.accumulate(wanted[p][::-1])[::-1],
            )
            y[p] = packed[p] + (down + up) / 2
    y += top - (y - heights / 2).min()
    left, widths = 0.0, {}
    for column, p in zip(columns, parts, strict=True):
        width = max(spots[node].width for node in column)
        for node in column:
            spot, widths[node] = spots[node], width
            spot.x, spot.y, spot.height = (
                left + width / 2,
                float(y[at[node]]),
                float(heights[at[node]]),
            )
        leaving = (tails >= p.start) & (tails < p.stop)
        steepest = np.abs(y[tails] - y[heads])[leaving].max(initial=0)
        left += width + max(_COLUMN_GAP, min(0.6 * float(steepest), 320))
    return widths


def _routes(
    links: Sequence[tuple[int, int]],
    spots: Mapping[int, Box],
    widths: Mapping[int, float],
    real: int,
) -> Iterator[tuple[tuple[int, int], Route]]:
    after, before = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
    for tail, head in links:
        after[tail].append(head)
        before[head].append(tail)

    def port(node: int, other: int, side: int) -> Point:
        """Edges meet a box's side in the order of where they come from."""
        peers = sorted((after if side > 0 else before)[node], key=lambda peer: spots[peer].y)
        spot = spots[node]
        pitch = min(_PORT, spot.height / (len(peers) + 1)) if len(peers) > 1 else 0
        return spot.x + side * widths[node] / 2, spot.y + pitch * (
            peers.index(other) - (len(peers) - 1) / 2
        )

    for start, first in links:
        if start >= real:
            continue
        chain = [start, first]
        while chain[-1] >= real:
            chain.append(after[chain[-1]][0])
        ports = [(port(tail, head, 1), port(head, tail, -1)) for tail, head in pairwise(chain)]
        route = [(spots[start].x + spots[start].width / 2, ports[0][0][1])]
        for (x0, y0), (x1, y1) in ports:
            route += _straight(route[-1], (x0, y0))
            route += [(0.6 * x0 + 0.4 * x1, y0), (0.4 * x0 + 0.6 * x1, y1), (x1, y1)]
        last = spots[chain[-1]]
        yield (
            (start, chain[-1]),
            route + _straight(route[-1], (last.x - last.width / 2, route[-1][1])),
        )


def _straight(start: Point, end: Point) -> Route:
    middle = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
    return [middle, middle, end] if abs(end[0] - start[0]) > 1e-6 else []
