"""How far each state is from the end of a path, so that paths can be listed shortest first."""

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import kernel
from daglens.kernels.graphs.search import DOWN, UP, allows

UNREACHABLE = 1 << 30


@kernel
def edges_to_go(links: Array, rules: Array, targets: Array, named: int) -> Array:
    """For each state of `kernels.search`, the fewest edges that a walk needs to reach a target.

    A nameless node, from `named` on, is the middle of a `<->`, which counts as one edge.
    """
    to_go = np.full(2 * len(rules), UNREACHABLE, np.int32)
    queue = np.empty(2 * len(rules), np.int32)
    tail = 0
    for target in targets:
        for way in (UP, DOWN):
            to_go[2 * target + way], queue[tail] = 0, 2 * target + way
            tail += 1
    head = 0
    while head < tail:
        state = int(queue[head])
        head += 1
        # Whoever arrives moving DOWN came from a parent, so look the other way.
        for link in range(links[state ^ 1], links[(state ^ 1) + 1]):
            origin, way_out = int(links[link]) >> 1, state & 1
            if origin >= named:
                pair = links[2 * origin + DOWN]
                origin, way_out = (links[pair] >> 1) + (links[pair + 1] >> 1) - (state >> 1), UP
            for way_in in (UP, DOWN):
                before = 2 * origin + way_in
                if allows(rules[origin], way_in, way_out) and to_go[before] == UNREACHABLE:
                    to_go[before], queue[tail] = to_go[state] + 1, before
                    tail += 1
    return to_go
