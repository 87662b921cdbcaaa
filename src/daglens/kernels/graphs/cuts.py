"""Minimal and smallest separators, as cuts.

A set separates x from y exactly when it cuts them apart in the moral graph of their ancestors,
where each *family* (a node with its parents) is a clique. The cliques are never built: flow runs
from a variable into one of its families and on to another member, so a pass stays linear.

Each node has three *spots* in the flow network: its entry, its exit, and the family it heads.
One unit fits between the entry and exit of a CUTTABLE node; everything else is unlimited. A REMOVED
node is conditioned on already, and its ancestors count with those of the two ends.
"""

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import kernel
from daglens.kernels.graphs.search import (
    ANY_MOVE,
    CLIMB,
    CONDITIONED,
    DOWN,
    QUEUE_ROOM,
    UP,
    WALL,
    forget,
    node_count,
    search,
)

CUTTABLE, UNCUTTABLE, REMOVED, SINK = 0, 1, 2, 3
_ENTRY, _EXIT, _FAMILY = 0, 1, 2
_UNSEEN, _START, _NO_FLOW = -1, -2, -1


@kernel
def _visit(trail: Array, spots: Array, tail: int, spot: int, origin: int) -> int:
    if trail[spot] != _UNSEEN:
        return tail
    trail[spot] = origin
    spots[tail] = spot
    return tail + 1


@kernel
def _residual_search(
    links: Array,
    roles: Array,
    ancestral: Array,
    sources: Array,
    flow: Array,
    trail: Array,
    spots: Array,
) -> int:
    """Look for room for one more unit. Returns the spots visited, negated if the last is a sink.

    `flow[2 * node]` and `flow[2 * node + 1]` hold the families by which a unit enters and leaves.
    """
    tail = 0
    for source in sources:
        trail[4 * source + _EXIT] = _START
        spots[tail] = 4 * source + _EXIT
        tail += 1
    head = 0
    while head < tail:
        spot = int(spots[head])
        head += 1
        node, part = spot >> 2, spot & 3
        if part == _ENTRY:
            full = flow[2 * node] != _NO_FLOW
            onward = 4 * int(flow[2 * node]) + _FAMILY if full else spot + _EXIT
            tail = _visit(trail, spots, tail, onward, spot)
            continue
        way = DOWN if part == _EXIT else UP
        first = int(links[2 * node + way])
        for link in range(first - 1, links[2 * node + way + 1]):
            other = node if link < first else int(links[link]) >> 1
            if part == _EXIT:
                if ancestral[2 * other + UP]:
                    tail = _visit(trail, spots, tail, 4 * other + _FAMILY, spot)
            elif roles[other] != REMOVED:
                tail = _visit(trail, spots, tail, 4 * other + _ENTRY, spot)
                if roles[other] == SINK:
                    return -tail
                if flow[2 * other + 1] == node:
                    tail = _visit(trail, spots, tail, 4 * other + _EXIT, spot)
        if part == _EXIT and flow[2 * node] != _NO_FLOW:
            tail = _visit(trail, spots, tail, 4 * node + _ENTRY, spot)
    return tail


@kernel
def _push_unit(roles: Array, flow: Array, trail: Array, sink: int) -> bool:
    """Send a unit back along the trail from `sink`. False if nothing on the way can be cut."""
    limited = False
    spot = sink
    while trail[spot] != _START:
        origin = int(trail[spot])
        if spot & 3 != _FAMILY and roles[spot >> 2] == CUTTABLE:
            limited = True
            if spot & 3 == _ENTRY:
                flow[2 * (spot >> 2)] = origin >> 2 if origin & 3 == _FAMILY else _NO_FLOW
        if origin & 3 == _EXIT and roles[origin >> 2] == CUTTABLE:
            flow[2 * (origin >> 2) + 1] = spot >> 2 if spot & 3 == _FAMILY else _NO_FLOW
        spot = origin
    return limited


@kernel
def _seed(queue: Array, seeds: int, nodes: Array) -> int:
    for at in range(len(nodes)):
        queue[seeds + at] = 2 * (2 * nodes[at] + UP)
    return seeds + len(nodes)


@kernel
def minimal_cut(links: Array, roles: Array, sources: Array, sinks: Array) -> tuple[bool, Array]:
    """Whether there is a cut, and the minimal one that lies nearest the sources.

    Among the ancestors every collider may be passed, which makes the search one of the moral graph.
    """
    nodes = len(roles)
    rules = np.full(nodes, CLIMB, np.uint8)
    seen, queue = np.zeros(2 * nodes, np.uint8), np.empty(QUEUE_ROOM * nodes, np.int32)
    seeds = _seed(queue, _seed(queue, 0, sources), sinks)
    entries = search(
        links, rules, seen, queue, _seed(queue, seeds, np.flatnonzero(roles == REMOVED))
    )
    rules[:] = WALL
    for entry in queue[:entries]:
        rules[entry >> 2] = ANY_MOVE if roles[entry >> 2] == UNCUTTABLE else CONDITIONED
    for ends in (sources, sinks):
        for node in ends:
            rules[node] = ANY_MOVE
    # Keep the candidates that the sources touch, and of those the ones that the sinks touch.
    kept = 0
    for ends, other_ends in ((sources, sinks), (sinks, sources)):
        forget(seen, queue, entries)
        entries = search(links, rules, seen, queue, _seed(queue, 0, ends))
        for node in other_ends:
            if seen[2 * node + UP] or seen[2 * node + DOWN]:
                return False, queue[:0]
        for node in range(nodes):
            touched = seen[2 * node + UP] or seen[2 * node + DOWN]
            if rules[node] == CONDITIONED and roles[node] == CUTTABLE and not touched:
                rules[node] = ANY_MOVE
    for node in range(nodes):
        if rules[node] == CONDITIONED and roles[node] == CUTTABLE:
            queue[kept] = node
            kept += 1
    return True, queue[:kept].copy()


@kernel
def smallest_cuts(
    links: Array, base_roles: Array, sources: Array, sinks: Array
) -> tuple[Array, Array]:
    """For each row of `sources` and of `sinks`, the smallest cut that lies nearest the sources.

    Returns each cut's size (-1 where there is none), and all their nodes end to end.
    """
    nodes = node_count(links)
    roles, roots = base_roles.copy(), np.flatnonzero(base_roles == REMOVED)
    climb = np.full(nodes, CLIMB, np.uint8)
    ancestral = np.zeros(2 * nodes, np.uint8)
    ancestors = np.empty(QUEUE_ROOM * nodes, np.int32)
    flow = np.full(2 * nodes, _NO_FLOW, np.int32)
    trail = np.full(4 * nodes, _UNSEEN, np.int32)
    spots = np.empty(3 * nodes, np.int32)
    sizes = np.full(len(sources), -1, np.int32)
    members = [np.int32(0) for _ in range(0)]
    for row in range(len(sources)):
        seeds = _seed(
            ancestors, _seed(ancestors, _seed(ancestors, 0, roots), sources[row]), sinks[row]
        )
        for node in sources[row]:
            roles[node] = REMOVED
        for node in sinks[row]:
            roles[node] = SINK
        ancestor_count = search(links, climb, ancestral, ancestors, seeds)
        units, growing = 0, True
        while growing:
            visited = _residual_search(links, roles, ancestral, sources[row], flow, trail, spots)
            growing = visited < 0 and _push_unit(roles, flow, trail, int(spots[-visited - 1]))
            if visited > 0:
                sizes[row] = units
                for spot in spots[:visited]:
                    if spot & 3 == _ENTRY and trail[spot + _EXIT] == _UNSEEN:
                        members.append(np.int32(spot >> 2))
            for spot in spots[: abs(visited)]:
                trail[spot] = _UNSEEN
            units += 1
        for entry in ancestors[:ancestor_count]:
            node = entry >> 2
            flow[2 * node] = flow[2 * node + 1] = _NO_FLOW
            roles[node] = base_roles[node]
        forget(ancestral, ancestors, ancestor_count)
    return sizes, np.array(members, np.int32)
