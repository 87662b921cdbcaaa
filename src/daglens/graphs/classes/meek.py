"""Meek's (1995) four rules: the arrows that follow from others, with no cycle or new collider."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from daglens.graphs.classes.ends import CIRCLE, HEAD, TAIL, Ends

NO_NEW_COLLIDER, NO_CYCLE, TWO_ROUTES, ROUTE_AROUND = range(1, 5)
NodeSets = Sequence[set[int]]


def meek_rules(
    tail: int,
    head: int,
    neighbours: NodeSets,
    parents: NodeSets,
    is_chain_or_fork: Callable[[int, int], bool],
) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Each rule that makes the undirected edge tail -> head, with the other nodes it rests on.

    `is_chain_or_fork` says of two neighbours of `tail` that they are apart, and do not collide.
    """
    for parent in parents[tail]:
        if is_chain_or_fork(parent, head):
            yield NO_NEW_COLLIDER, (parent,)
    shared = sorted(parents[head] & neighbours[tail])
    for between in shared:
        if tail in parents[between]:
            yield NO_CYCLE, (between,)
    for one, other in combinations(shared, 2):
        if is_chain_or_fork(one, other):
            yield TWO_ROUTES, (one, other)
    for between in shared:
        for start in parents[between] & neighbours[tail]:
            if is_chain_or_fork(start, head):
                yield ROUTE_AROUND, (start, between)


def close_by_meek(ends: Ends) -> None:
    """Direct every edge of a PDAG that all its members direct alike. It must have a member."""
    names = list(ends)
    number = {name: at for at, name in enumerate(names)}
    neighbours = [{number[other] for other in ends[name]} for name in names]
    parents = [{number[o] for o, end in ends[name].items() if end == TAIL} for name in names]

    def is_chain_or_fork(one: int, other: int) -> bool:
        return other not in neighbours[one] and not {one, other} <= parents[tail]

    waiting = set(range(len(names)))
    while waiting:
        tail = waiting.pop()
        for head in neighbours[tail]:
            is_free = ends[names[tail]][names[head]] == CIRCLE
            if is_free and any(meek_rules(tail, head, neighbours, parents, is_chain_or_fork)):
                ends[names[head]][names[tail]], ends[names[tail]][names[head]] = TAIL, HEAD
                parents[head].add(tail)
                waiting |= {head, *neighbours[head]}
