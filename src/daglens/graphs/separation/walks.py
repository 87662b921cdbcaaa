"""Lists the simple paths that a set of rules allows, shortest first, with polynomial delay.

Each path found splits those that remain by where they first leave it (Lawler's scheme). A branch
waits in a heap under a lower bound on its length, and is searched only when its turn comes.
"""

import heapq
from collections.abc import Iterator
from functools import cache
from itertools import count

import numpy as np

from daglens._util.arrays import Array
from daglens.graphs.packed import Packed
from daglens.kernels.engine import select
from daglens.kernels.graphs.distances import UNREACHABLE, edges_to_go
from daglens.kernels.graphs.search import DOWN, UP, WALL

# An edge as it is written, and the state of `kernels.search` in which it arrives.
Step = tuple[str, int]
Walk = tuple[Step, ...]  # the first step has no edge: it places the walk on its source


def simple_paths(
    packed: Packed, rules: Array, sources: Array, targets: Array, only_down: bool = False
) -> Iterator[Walk]:
    """Paths from the masked `sources` to the masked `targets`, with no inner node in either.

    `only_down` makes the first edge an arrow out of the source. The rules must be such
    that a shortest walk never repeats a node.
    """
    named = len(packed.names)
    inner_rules = np.where(sources | targets, WALL, rules).astype(np.uint8)
    first_exits = 1 << DOWN | (not only_down) << UP
    target_nodes = np.flatnonzero(targets)

    def measure(walls: list[int]) -> Array:
        walled = inner_rules.copy()
        walled[walls] = WALL
        return select(edges_to_go, 2 * len(packed.links))(packed.links, walled, target_nodes, named)

    @cache
    def onward(state: int) -> list[Step]:
        node, steps = state >> 1, []
        exits = first_exits if sources[node] else int(inner_rules[node]) >> 2 * (state & 1)
        if exits >> DOWN & 1:
            steps += [("->", 2 * child + DOWN) for child in packed.neighbours(node, DOWN)]
        for parent in packed.neighbours(node, UP) if exits >> UP & 1 else ():
            if parent < named:
                steps.append(("<-", 2 * parent + UP))
            else:
                steps.append(("<->", 2 * (sum(packed.neighbours(parent, DOWN)) - node) + DOWN))
        return steps

    def finish(start: Walk, to_go: Array) -> Walk | None:
        """Follow `to_go` to a target, unless that runs into the path so far."""
        walk, used = list(start), {state >> 1 for _, state in start}
        while not targets[walk[-1][1] >> 1]:
            options = onward(walk[-1][1])
            nearest = min((to_go[state] for _, state in options), default=UNREACHABLE)
            fresh = (s for s in options if to_go[s[1]] == nearest and s[1] >> 1 not in used)
            if nearest == UNREACHABLE or (step := next(fresh, None)) is None:
                return None
            walk.append(step)
            used.add(step[1] >> 1)
        return tuple(walk)

    def branch(walk: Walk, first: int, last: int) -> None:
        """Queue every way of leaving `walk` after one of its steps `first` to `last`."""
        position = {state >> 1: at for at, (_, state) in enumerate(walk)}
        for at in range(first, last + 1):
            for step in onward(walk[at][1]):
                is_new = (
                    position.get(step[1] >> 1, len(walk)) > at and (step,) != walk[at + 1 : at + 2]
                )
                if is_new and to_go[step[1]] < UNREACHABLE:
                    heapq.heappush(
                        heap, (at + 1 + int(to_go[step[1]]), next(ticket), walk, at, step)
                    )

    # An entry branches off `walk` after step `at` by `step`; with no step, `walk` is finished.
    heap: list[tuple[int, int, Walk, int, Step | None]] = []
    to_go, ticket = measure([]), count()
    for source in np.flatnonzero(sources).tolist():
        branch((("", 2 * source),), 0, 0)
    while heap:
        bound, _, walk, at, step = heapq.heappop(heap)
        if step:
            start = (*walk[: at + 1], step)
            found = finish(start, to_go)
            if found is None or len(found) - 1 > bound:
                if found := finish(start, measure([state >> 1 for _, state in start])):
                    heapq.heappush(heap, (len(found) - 1, next(ticket), found, at, None))
                continue
            walk = found
        yield walk
        branch(walk, at + 1, len(walk) - 2)
