"""Which tables a query needs, and a good order in which to sum their variables out.

Variables are numbered with parents first. Table `v` is over `scopes[starts[v]:starts[v + 1]]`:
the parents of `v`, and then `v`.
"""

import math

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import any_int, kernel

# What a query does with a variable. The tables of SUMMED, ASKED and WEIGHED ones are always used.
FREE, SUMMED, ASKED, SEEN, WEIGHED, SET = range(6)
# What the greedy order keeps small: the new links, each counting once or by its ends' sizes.
WEIGHTED_FILL, FILL, TABLE_SIZE = range(3)
WIDEST = 48  # no table over more variables than this could be held


@kernel
def _root(groups: Array, member: int) -> int:
    while groups[member] != member:
        groups[member] = groups[groups[member]]
        member = groups[member]
    return member


@kernel
def needed_tables(starts: Array, scopes: Array, roles: Array) -> Array:
    """A mask. What has no asked or seen descendant sums to 1; what is cut off, to a constant."""
    count = len(roles)
    needed, groups = np.zeros(count, np.bool_), np.arange(count)
    for variable in range(count - 1, -1, -1):
        needed[variable] = roles[variable] != SET and (needed[variable] or roles[variable] != FREE)
        for at in range(starts[variable], starts[variable + 1] - 1 if needed[variable] else 0):
            if roles[scopes[at]] <= ASKED:
                needed[scopes[at]] = True
                groups[_root(groups, scopes[at])] = _root(groups, variable)
    wanted = np.zeros(count, np.bool_)
    for variable in range(count):
        if SUMMED <= roles[variable] <= ASKED or roles[variable] == WEIGHED:
            wanted[_root(groups, variable)] = True
    for variable in range(count):
        needed[variable] = needed[variable] and wanted[_root(groups, variable)]
    return needed


# The columns of `lists`, which places each variable's neighbours in one growing pool. Its last
# row holds how much of the pool is in use, and the last stamp given out.
_START, _LENGTH, _ROOM, _STAMP = range(4)


@kernel
def _connect(lists: Array, pool: Array, clique: Array, gone: int) -> Array:
    """Link all of `clique` to each other, and none of them to `gone`. Returns the pool."""
    for member in clique:
        lists[-1, _STAMP] += 1
        stamp, start, length = lists[-1, _STAMP], lists[member, _START], lists[member, _LENGTH]
        if length + len(clique) > lists[member, _ROOM]:
            lists[member, _ROOM] = 2 * (length + len(clique))
            lists[member, _START] = lists[-1, _START]
            lists[-1, _START] += lists[member, _ROOM]
            while lists[-1, _START] > len(pool):
                pool = np.concatenate((pool, pool))
        end = lists[member, _START]
        for at in range(start, start + length):
            if pool[at] != gone:
                lists[pool[at], _STAMP], pool[end] = stamp, pool[at]
                end += 1
        for other in clique:
            if other != member and lists[other, _STAMP] != stamp:
                pool[end] = other
                end += 1
        lists[member, _LENGTH] = end - lists[member, _START]
    return pool


@kernel
def _score(lists: Array, pool: Array, sizes: Array, variable: int, style: int) -> float:
    start, length = lists[variable, _START], lists[variable, _LENGTH]
    if length > WIDEST:
        return 1e300
    lists[-1, _STAMP] += 1
    stamp, cells, total = lists[-1, _STAMP], float(sizes[variable]), 0
    for at in range(start, start + length):
        lists[pool[at], _STAMP] = stamp
        cells *= sizes[pool[at]]
        total += sizes[pool[at]] if style == WEIGHTED_FILL else 1
    if style == TABLE_SIZE:
        return cells
    fill = 0.0
    for at in range(start, start + length if length > 1 else start):
        one = pool[at]
        weight = sizes[one] if style == WEIGHTED_FILL else 1
        unlinked = total - weight
        for place in range(lists[one, _START], lists[one, _START] + lists[one, _LENGTH]):
            if lists[pool[place], _STAMP] == stamp:
                unlinked -= sizes[pool[place]] if style == WEIGHTED_FILL else 1
        fill += weight * unlinked
    return fill + math.log(cells) / 100


@kernel
def _enter(scores: Array, winners: Array, variable: int, score: float) -> None:
    """Update a knockout tournament, whose entry 1 is the variable with the least score."""
    scores[variable] = score
    match = (len(scores) + variable) >> 1
    while match:
        one, other = winners[2 * match], winners[2 * match + 1]
        winners[match] = one if scores[one] <= scores[other] else other
        match >>= 1


@kernel
def greedy_order(
    starts: Array,
    scopes: Array,
    sizes: Array,
    roles: Array,
    needed: Array,
    style: int,
    handicaps: Array,
) -> Array:
    """The needed free variables, each the cheapest to sum out when its turn comes.

    Scores are multiplied by `handicaps`, so that repeated tries can find a better order.
    """
    count = len(roles)
    lists, pool = np.zeros((count + 1, 4), np.int64), np.empty(1024, np.int64)
    clique, shared = np.empty(count, np.int64), np.zeros(count, np.int64)
    for table in range(count):
        width = 0
        for at in range(starts[table], starts[table + 1] if needed[table] else 0):
            clique[width] = scopes[at]
            width += roles[scopes[at]] <= ASKED
        if width > 1:
            pool = _connect(lists, pool, clique[:width], any_int(-1))
    scores, winners = np.full(count, np.inf), np.arange(-count, count)
    for match in range(count - 1, 0, -1):
        winners[match] = winners[2 * match]
    order, waiting = np.empty(count, np.int64), 0
    for variable in range(count):
        if needed[variable] and roles[variable] < ASKED:
            score = _score(lists, pool, sizes, variable, style) * handicaps[variable]
            _enter(scores, winners, variable, score)
            waiting += 1
    for turn in range(waiting):
        order[turn] = chosen = winners[1]
        _enter(scores, winners, chosen, np.inf)
        width = lists[chosen, _LENGTH]
        if width > WIDEST:  # hopeless, and linking its neighbours could take long
            continue
        for at in range(width):
            clique[at] = pool[lists[chosen, _START] + at]
        pool = _connect(lists, pool, clique[:width], chosen)
        # A new link changes the score of its ends, and of whatever is next to both.
        changed = width
        for member in clique[:width]:
            shared[member] = 2 * turn + 2
        for member in clique[: width if width > 1 and style != TABLE_SIZE else 0]:
            for at in range(lists[member, _START], lists[member, _START] + lists[member, _LENGTH]):
                other = pool[at]
                if shared[other] == 2 * turn + 1:
                    clique[changed] = other
                    changed += 1
                shared[other] = 2 * turn + (1 if shared[other] <= 2 * turn else 2)
        for other in clique[:changed]:
            if scores[other] < np.inf:
                score = _score(lists, pool, sizes, other, style) * handicaps[other]
                _enter(scores, winners, other, score)
    return order[:waiting]
