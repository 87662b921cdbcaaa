"""Arrows that need not form a DAG: which lie on cycles, and how to complete them to one."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable
from graphlib import CycleError, TopologicalSorter

from daglens.graphs.diagram import Pair


def arrows_on_cycles(arrows: Collection[tuple[int, int]]) -> set[tuple[int, int]]:
    parents = defaultdict(list)
    for tail, head in arrows:
        parents[head].append(tail)
    try:
        TopologicalSorter(parents).prepare()
    except CycleError:
        from scipy.sparse import coo_array, csgraph  # slow to load, and seldom needed

        size, ends = 1 + max(map(max, arrows)), tuple(zip(*arrows, strict=True))
        matrix = coo_array(([1] * len(arrows), ends), (size, size))
        part = csgraph.connected_components(matrix, connection="strong")[1].tolist()
        return {(tail, head) for tail, head in arrows if part[tail] == part[head]}
    return set()


def completed(
    directed: Iterable[Pair], undirected: Iterable[Pair], order: Iterable[Pair] = ()
) -> tuple[list[Pair], list[Pair]]:
    """Directions for `undirected` that close no cycle, and those among them that add a collider.

    A node with no arrow out, whose undirected neighbours are joined to all its others, can come
    last (Dor and Tarsi 1992). Where there is none, the node that adds the fewest colliders does.
    `order` has further pairs whose first must come before their second.
    """
    joined, free, later, earlier = (defaultdict[str, set[str]](set) for _ in range(4))
    for pairs, forwards, backwards in ((directed, later, earlier), (undirected, free, free)):
        for a, b in pairs:
            for table, one, other in (
                (joined, a, b),
                (joined, b, a),
                (forwards, a, b),
                (backwards, b, a),
            ):
                table[one].add(other)
    for a, b in order:
        later[a].add(b)
        earlier[b].add(a)

    def clashing(node: str) -> list[str]:
        return [other for other in free[node] if not joined[node] - {other} <= joined[other]]

    left = {*joined, *later, *earlier}
    queue = sorted((len(clashing(node)), node) for node in left if not later[node])
    arrows, forced = [], []
    while queue:
        if (node := heapq.heappop(queue)[1]) not in left:
            continue
        left.remove(node)
        arrows += [(other, node) for other in free[node]]
        forced += [(other, node) for other in clashing(node)]
        around = joined[node] | earlier[node]
        for other in around:
            for table in (joined, free, later):
                table[other].discard(node)
        for other in around:
            if not later[other]:
                heapq.heappush(queue, (len(clashing(other)), other))
    return sorted(arrows), sorted(forced)
