"""The one reachability search behind every question about a graph.

A walk is in a *state*: at a node, having moved UP (from a child) or DOWN (from a parent). Which
ways it may go on is set by that node's *rule*, so that other rules turn the same search into
d-connection, ancestors or descendants. Each state is visited once, which takes linear time.

    state = 2 * node + way                   node = state >> 1, way = state & 1
    entry = 2 * state + side                 a queued state, reached from x (0) or from y (1)
    rule  = sum of 1 << (2 * way_in + way_out), over the moves that a node allows

A graph is one int32 array, `links`. `links[links[s]:links[s + 1]]` lists the states reached by
leaving node `s >> 1` in the way `s & 1`: its parents for UP, its children for DOWN.
"""

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import kernel

UP, DOWN = 0, 1

# The bits, from the left: in DOWN out DOWN, in DOWN out UP, in UP out DOWN, in UP out UP.
WALL = 0b0000
CLIMB = 0b0001
DESCEND = 0b1000
FREE = 0b1011  # not conditioned on: chains and forks pass
CONDITIONED = 0b0100  # only colliders pass
ANY_MOVE = 0b1111

QUEUE_ROOM = 8  # two states and two sides, each with a link to the entry below it


@kernel
def node_count(links: Array) -> int:
    return int(links[0]) // 2


@kernel
def allows(rule: int, way_in: int, way_out: int) -> int:
    """1 if a walk that came to a node moving `way_in` may leave it moving `way_out`, else 0."""
    return int(rule) >> (2 * way_in + way_out) & 1


@kernel
def _visited(seen: Array, node: int, way: int, side: int) -> int:
    return int(seen[2 * node + way]) >> side & 1


@kernel
def _sides_meet(seen: Array, rule: int, node: int, way: int, side: int) -> int:
    """1 if a walk that just came to `node` may leave by an edge on which the other side came.

    The other side came UP from a child, to which this walk would go DOWN; or the reverse.
    """
    by_child = _visited(seen, node, UP, 1 - side) & allows(rule, way, DOWN)
    by_parent = _visited(seen, node, DOWN, 1 - side) & allows(rule, way, UP)
    return by_child | by_parent


@kernel
def search(links: Array, rules: Array, seen: Array, queue: Array, seeds: int) -> int:
    """Spread from the `seeds` entries at the front of `queue`, which has QUEUE_ROOM for each node.

    `seen[state]` has bit `side` set exactly when that entry is in the queue. With seeds on both
    sides, they take turns until they meet or one has nowhere left to go. Each goes depth first and
    climbs first, which soon brings it to any common ancestor.
    Returns the number of entries queued, negated if the sides met.
    """
    # Each side has a stack of entries: `top` is a place in the queue, and `queue[below + top]` is
    # the place of the entry under it.
    below, top, other_top = len(queue) // 2, -1, -1
    for at in range(seeds):
        entry = int(queue[at])
        seen[entry >> 1] |= 1 << (entry & 1)
        if entry & 1:
            queue[below + at], other_top = other_top, at
        else:
            queue[below + at], top = top, at
    two_sided, tail = other_top >= 0, seeds
    while top >= 0:
        entry, top = int(queue[top]), int(queue[below + top])
        node, way_in, side = entry >> 2, entry >> 1 & 1, entry & 1
        rule = rules[node]
        for way in range(DOWN, UP - 1, -1):
            if not allows(rule, way_in, way):
                continue
            for link in range(links[2 * node + way], links[2 * node + way + 1]):
                state = int(links[link])
                if seen[state] >> side & 1:
                    continue
                seen[state] |= 1 << side
                queue[tail], queue[below + tail], top = 2 * state + side, top, tail
                tail += 1
                if _sides_meet(seen, rules[state >> 1], state >> 1, way, side):
                    return -tail
        if two_sided and top >= 0:
            top, other_top = other_top, top
    return tail


@kernel
def forget(seen: Array, queue: Array, entries: int) -> None:
    """Clear what a search marked, in time proportional to what it visited."""
    for entry in queue[: abs(entries)]:
        seen[entry >> 1] = 0


@kernel
def reach(links: Array, rules: Array, starts: Array, way: int) -> Array:
    """The states reached from the masked `starts`, entered by `way`: a row (UP, DOWN) a node."""
    seen, queue = np.zeros(2 * len(rules), np.uint8), np.empty(QUEUE_ROOM * len(rules), np.int32)
    seeds = 0
    for node in np.flatnonzero(starts):
        queue[seeds] = 2 * (2 * node + way)
        seeds += 1
    search(links, rules, seen, queue, seeds)
    return seen.view(np.bool_).reshape(-1, 2)


@kernel
def lineage(links: Array, starts: Array, avoided: Array, way: int) -> Array:
    """A mask of `starts` and their ancestors (UP) or descendants (DOWN)."""
    rules = np.full(len(starts), DESCEND if way == DOWN else CLIMB, np.uint8)
    for node in np.flatnonzero(avoided):
        if not starts[node]:
            rules[node] = WALL
    return reach(links, rules, starts, way)[:, way].copy()


@kernel
def without_arrows(links: Array, tails: Array, heads: Array) -> Array:
    """The links that remain once every arrow from `tails` to `heads`, two masks, is removed."""
    kept, end = np.empty_like(links), int(links[0])
    for state in range(2 * len(tails)):
        kept[state] = end
        node, down = state >> 1, state & 1 == DOWN
        for link in range(links[state], links[state + 1]):
            other = links[link] >> 1
            if not (tails[node if down else other] and heads[other if down else node]):
                kept[end] = links[link]
                end += 1
    kept[2 * len(tails)] = end
    return kept[:end]


@kernel
def separated_many(links: Array, base_rules: Array, queries: Array, answers: Array) -> None:
    """Answer d-separation queries: 1 for separated, 0 for connected, -1 for a faulty query.

    In `queries`, each is the sizes of x, y and given, and then the nodes of the three. A query is
    faulty if its sets overlap, or an end is empty or always conditioned on.
    """
    nodes = len(base_rules)
    # One allocation, since a single query feels each.
    room = np.empty((1 + QUEUE_ROOM) * nodes, np.int32)
    queue, marks = room[nodes:], room[:nodes].view(np.uint8)
    rules, seen = marks[:nodes], marks[nodes : 3 * nodes]
    for node in range(nodes):
        rules[node] = base_rules[node]
    seen[:] = 0
    end = 0
    for query in range(len(answers)):
        sizes, end = end, end + 3
        seeds, valid = 0, True
        for side in range(2):
            start, end = end, end + int(queries[sizes + side])
            valid &= start < end
            for at in range(start, end):
                node = int(queries[at])
                if not _visited(seen, node, UP, side):
                    valid &= seen[2 * node + UP] == 0 and rules[node] == FREE
                    seen[2 * node + UP] |= 1 << side
                    # Seeded both ways, an end is met whichever edge the other side comes by.
                    queue[seeds] = 2 * (2 * node + DOWN) + side
                    queue[seeds + 1] = 2 * (2 * node + UP) + side
                    seeds += 2
        start, end = end, end + int(queries[sizes + 2])
        for at in range(start, end):
            valid &= seen[2 * queries[at] + UP] == 0
            rules[queries[at]] = CONDITIONED
        entries = search(links, rules, seen, queue, seeds) if valid else seeds
        answers[query] = int(entries > 0) if valid else -1
        forget(seen, queue, entries)
        for at in range(start, end):
            rules[queries[at]] = base_rules[queries[at]]


@kernel
def separated_one(links: Array, base_rules: Array, query: bytes) -> int:
    """`separated_many` for one query. Bytes cost less to build and pass than an array does."""
    answer = np.empty(1, np.int8)
    separated_many(links, base_rules, np.frombuffer(query, np.int32), answer)
    return int(answer[0])


@kernel
def depths(links: Array) -> Array:
    """The length of the longest chain of arrows into each node; -1 on or below a cycle."""
    nodes = node_count(links)
    depth = np.full(nodes, -1, np.int32)
    parents_left = np.empty(nodes, np.int32)
    ready = np.empty(nodes, np.int32)
    tail = 0
    for node in range(nodes):
        parents_left[node] = links[2 * node + UP + 1] - links[2 * node + UP]
        if parents_left[node] == 0:
            depth[node] = 0
            ready[tail] = node
            tail += 1
    head = 0
    while head < tail:
        node = int(ready[head])
        head += 1
        for link in range(links[2 * node + DOWN], links[2 * node + DOWN + 1]):
            child = links[link] >> 1
            parents_left[child] -= 1
            if parents_left[child] == 0:
                # First in, first out: the last parent to finish is a deepest one.
                depth[child] = depth[node] + 1
                ready[tail] = child
                tail += 1
    return depth
