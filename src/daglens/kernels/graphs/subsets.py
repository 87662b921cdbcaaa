"""Lists the conditioning sets to try for each edge, the likeliest to separate its ends first.

The sets come from the neighbours of one end and of the other in turn. Each side's are in
colexicographic order, which tries all sets of the best candidates before it takes a worse one.
"""

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import kernel

_RANKED = 10


@kernel
def _best_candidates(
    neighbours: Array, strengths: Array, own: int, other: int, best: Array, scores: Array
) -> int:
    """Fill `best` with neighbours, and return how many it holds.

    The few that go most with both ends come first, and the others in their own order.
    """
    found, ranked = 0, min(len(best), _RANKED)
    for candidate in neighbours:
        score = strengths[own, candidate] * strengths[other, candidate]
        if candidate == other or (found == ranked and score <= scores[found - 1]):
            continue
        found = min(found + 1, ranked)
        place = found - 1
        while place and scores[place - 1] < score:
            best[place], scores[place] = best[place - 1], scores[place - 1]
            place -= 1
        best[place], scores[place] = candidate, score
    for candidate in neighbours[: len(neighbours) if found == _RANKED else 0]:
        score, least = strengths[own, candidate] * strengths[other, candidate], scores[ranked - 1]
        after = score < least or (score == least and candidate > best[ranked - 1])
        if after and candidate != other and found < len(best):
            best[found] = candidate
            found += 1
    return found


@kernel
def _advance(cursors: Array, edge: int, side: int) -> None:
    at = 0
    while at + 1 < cursors.shape[2] and cursors[edge, side, at] + 1 == cursors[edge, side, at + 1]:
        cursors[edge, side, at] = at
        at += 1
    cursors[edge, side, at] += 1


@kernel
def next_subsets(
    starts: Array,
    neighbours: Array,
    adjacent: Array,
    strengths: Array,
    edges: Array,
    cursors: Array,
    rounds: int,
    tests: Array,
    owners: Array,
) -> int:
    """Write up to 2 x `rounds` further tests for each edge, and return how many there are.

    `cursors[edge, side]` holds the ranks of that side's next set, and is moved on.
    """
    size, written = cursors.shape[2], 0
    best, scores = np.empty((2, len(starts)), np.int32), np.empty(len(starts), np.float32)
    available = np.zeros(2, np.int64)
    for edge in range(len(edges)):
        for side in range(2):
            own, other = edges[edge, side], edges[edge, 1 - side]
            wanted = cursors[edge, side, size - 1] + (
                rounds if size == 1 else 2 + int(1.5 * rounds**0.5)
            )
            available[side] = _best_candidates(
                neighbours[starts[own] : starts[own + 1]],
                strengths,
                own,
                other,
                best[side, :wanted],
                scores,
            )
        for turn in range(2 * rounds):
            side = turn & 1
            if cursors[edge, side, size - 1] >= available[side]:
                if cursors[edge, 1 - side, size - 1] >= available[1 - side]:
                    break
                continue
            repeated = side == 1  # a set of neighbours of both ends is the first side's to try
            for at in range(size):
                member = best[side, cursors[edge, side, at]]
                repeated = repeated and adjacent[edges[edge, 0], member]
                place = at
                while place and tests[written, place + 1] > member:
                    tests[written, place + 2] = tests[written, place + 1]
                    place -= 1
                tests[written, place + 2] = member
            tests[written, 0], tests[written, 1], owners[written] = (
                edges[edge, 0],
                edges[edge, 1],
                edge,
            )
            written += not repeated
            _advance(cursors, edge, side)
    return written
