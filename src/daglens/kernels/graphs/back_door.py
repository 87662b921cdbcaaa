"""The adjustment criterion, on the arrays of `search`.

A *first step* is a child of the exposure that has a chain of arrows on to the outcome, clear of the
exposure. A set is valid if it has no descendant of a first step, and separates the exposure from
the outcome once the arrows to the first steps are removed.
"""

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import kernel
from daglens.kernels.graphs.cuts import CUTTABLE, UNCUTTABLE
from daglens.kernels.graphs.search import (
    CLIMB,
    CONDITIONED,
    DESCEND,
    DOWN,
    FREE,
    QUEUE_ROOM,
    UP,
    WALL,
    forget,
    lineage,
    node_count,
    search,
    without_arrows,
)

FAULTY, INVALID, VALID = -1, 0, 1


@kernel
def _seed(queue: Array, seeds: int, nodes: Array, way: int, side: int) -> int:
    for node in nodes:
        queue[seeds] = 2 * (2 * node + way) + side
        seeds += 1
    return seeds


@kernel
def _three_sets(query: bytes) -> tuple[Array, Array, Array]:
    """From a query as `search.separated_many` reads it."""
    numbers = np.frombuffer(query, np.int32)
    second, third = 3 + numbers[0], 3 + numbers[0] + numbers[1]
    return numbers[3:second], numbers[second:third], numbers[third:]


@kernel
def _mark_chains_into(
    links: Array, x: Array, y: Array, rules: Array, seen: Array, queue: Array
) -> int:
    """Set `seen[2 * node + UP]` for each node with a chain into `y` that has no member of `x`."""
    rules[:] = CLIMB
    for node in x:
        rules[node] = WALL
    entries = search(links, rules, seen, queue, _seed(queue, 0, y, UP, 0))
    for node in x:
        seen[2 * node + UP] = 0
    return entries


@kernel
def _has_chain(
    links: Array, tails: Array, heads: Array, rules: Array, seen: Array, queue: Array
) -> bool:
    """Whether a chain of arrows leads from one of `tails` to one of `heads`, or they share one."""
    for tail in tails:
        for head in heads:
            if tail == head:
                return True
    if len(tails) == 0 or len(heads) == 0:
        return False
    seeds = _seed(queue, _seed(queue, 0, tails, DOWN, 0), heads, UP, 1)
    entries = search(links, rules, seen, queue, seeds)
    forget(seen, queue, entries)
    return entries < 0


@kernel
def has_chain(links: Array, query: bytes) -> bool:
    """For a query of tails, heads, and the nodes that the chain must avoid."""
    tails, heads, avoided = _three_sets(query)
    nodes = node_count(links)
    rules = np.full(nodes, CLIMB | DESCEND, np.uint8)
    for node in avoided:
        rules[node] = WALL
    seen, queue = np.zeros(2 * nodes, np.uint8), np.empty(QUEUE_ROOM * nodes, np.int32)
    return _has_chain(links, tails, heads, rules, seen, queue)


@kernel
def back_door_graph(
    links: Array, roles: Array, x: Array, y: Array, direct: bool
) -> tuple[Array, Array, Array, Array]:
    """The links without the first arrows, and the roles with the forbidden nodes uncuttable.

    Then masks of the nodes on causal paths, and of the forbidden ones. For a `direct` effect the
    outcome stands for the first steps.
    """
    nodes = len(roles)
    exposed, leading, first = (
        np.zeros(nodes, np.bool_),
        np.zeros(nodes, np.bool_),
        np.zeros(nodes, np.bool_),
    )
    for node in x:
        exposed[node] = True
    if direct:
        for node in y:
            leading[node] = first[node] = True
    else:
        seen, queue = np.zeros(2 * nodes, np.uint8), np.empty(QUEUE_ROOM * nodes, np.int32)
        for entry in queue[
            : _mark_chains_into(links, x, y, np.empty(nodes, np.uint8), seen, queue)
        ]:
            leading[entry >> 2] = not exposed[entry >> 2]
        for node in x:
            for state in links[links[2 * node + DOWN] : links[2 * node + DOWN + 1]]:
                first[state >> 1] = leading[state >> 1]
    forbidden = lineage(links, first, first[:0], DOWN)
    barred = roles.copy()
    for node in range(nodes):
        if forbidden[node] and roles[node] == CUTTABLE:
            barred[node] = UNCUTTABLE
    return without_arrows(links, exposed, first), barred, forbidden & leading, forbidden


@kernel
def judge_set(links: Array, roles: Array, query: bytes) -> int:
    """Whether the third set of a query is valid for the first's total effect on the second.

    It visits only what it must, and copies no links. FAULTY is for a query whose sets are empty,
    overlap, or have a node that is not CUTTABLE. No node may be REMOVED.
    """
    x, y, given = _three_sets(query)
    nodes = len(roles)
    room = np.empty((2 + QUEUE_ROOM) * nodes, np.int32)  # one allocation, as a query feels each
    first, queue, marks = room[:nodes], room[2 * nodes :], room[nodes : 2 * nodes].view(np.uint8)
    rules, seen = marks[:nodes], marks[nodes : 3 * nodes]
    marks[:] = 0
    for node in np.frombuffer(query, np.int32)[3:]:
        if rules[node] or roles[node] != CUTTABLE:
            return FAULTY
        rules[node] = 1
    if len(x) == 0 or len(y) == 0:
        return FAULTY

    entries, steps = _mark_chains_into(links, x, y, rules, seen, queue), 0
    is_first = marks[3 * nodes :]
    for node in x:
        for state in links[links[2 * node + DOWN] : links[2 * node + DOWN + 1]]:
            if seen[2 * (state >> 1) + UP] and not is_first[state >> 1]:
                is_first[state >> 1], first[steps] = 1, state >> 1
                steps += 1
    forget(seen, queue, entries)
    rules[:] = CLIMB | DESCEND
    if _has_chain(links, first[:steps], given, rules, seen, queue):
        return INVALID

    rules[:] = FREE
    for node in given:
        rules[node] = CONDITIONED
    seeds = _seed(queue, _seed(queue, 0, y, UP, 1), y, DOWN, 1)
    for node in y:
        seen[2 * node + UP] = seen[2 * node + DOWN] = 2
    # The walks start one edge away from x, on each edge but the first arrows.
    for node in x:
        rules[node] = WALL
        for way in range(UP, DOWN + 1):
            for state in links[links[2 * node + way] : links[2 * node + way + 1]]:
                if seen[state] == 1 or (way == DOWN and is_first[state >> 1]):
                    continue
                if seen[state] == 2:
                    return INVALID
                seen[state], queue[seeds] = 1, 2 * state
                seeds += 1
    return VALID if search(links, rules, seen, queue, seeds) > 0 else INVALID
