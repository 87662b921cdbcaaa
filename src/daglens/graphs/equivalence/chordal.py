"""Counts and lists the ways to orient undirected edges with no cycle and no new collider.

The undirected part of an equivalence class is chordal, and each of its components is oriented on
its own. Counting follows Clique-Picking (Wienöbst, Bannach and Liśkiewicz 2021): put one maximal
clique first, count what is then left undirected, and take care to count no orientation twice.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

Component = frozenset[int]
Neighbours = Mapping[int, set[int]]
Arrow = tuple[int, int]


def components(neighbours: Neighbours, nodes: Iterable[int]) -> list[Component]:
    left, found = set(nodes), []
    for node in sorted(left):
        if node in left:
            found.append(_take_component(neighbours, left, node))
    return found


def _take_component(neighbours: Neighbours, pool: set[int], start: int) -> Component:
    """Remove from `pool` all that is connected to `start` within it."""
    pool.remove(start)
    members = [start]
    for node in members:
        fresh = neighbours[node] & pool
        pool -= fresh
        members += fresh
    return frozenset(members)


def _sweep(
    neighbours: Neighbours, component: Component, first: Sequence[int]
) -> tuple[list[int], list[Component]]:
    """Maximum cardinality search from a clique: its order, and the parts that stay undirected."""
    label = dict.fromkeys(component, 0)  # visited neighbours, for each node still to visit
    buckets: list[dict[int, None]] = [dict.fromkeys(sorted(component, reverse=True))]
    unplaced = [set(component) - set(first)]  # by label: nodes that are in no part yet
    order, parts = [], []
    for step in range(len(component)):
        while not buckets[-1]:
            del buckets[-1], unplaced[-1]
        node = first[step] if step < len(first) else next(reversed(buckets[-1]))
        if node in unplaced[label[node]]:
            part = _take_component(neighbours, unplaced[label[node]], node)
            if len(part) > 1:
                parts.append(part)
        order.append(node)
        del buckets[label.pop(node)][node]
        for other in sorted(neighbours[node] & component):
            if (old := label.get(other)) is not None:
                if old + 1 == len(buckets):
                    buckets.append({})
                    unplaced.append(set())
                label[other] = old + 1
                buckets[old + 1][other] = buckets[old].pop(other)
                if other in unplaced[old]:
                    unplaced[old].remove(other)
                    unplaced[old + 1].add(other)
    return order, parts


def is_chordal(neighbours: Neighbours) -> bool:
    """Whether the edges can be oriented with no cycle and no collider of unjoined parents."""
    for component in components(neighbours, neighbours):
        rank: dict[int, int] = {}
        for node in _sweep(neighbours, component, [])[0]:
            if earlier := {other for other in neighbours[node] if other in rank}:
                latest = max(earlier, key=rank.__getitem__)
                if not earlier - {latest} <= neighbours[latest]:
                    return False
            rank[node] = len(rank)
    return True


def _clique_tree(
    neighbours: Neighbours, component: Component
) -> list[tuple[set[int], int, set[int]]]:
    """Each maximal clique, with the index of its parent and what the two share."""
    cliques: list[tuple[set[int], int, set[int]]] = []
    clique_of: dict[int, int] = {}
    for node in _sweep(neighbours, component, [])[0]:
        earlier = {other for other in neighbours[node] if other in clique_of}
        if not cliques or earlier != cliques[-1][0]:
            parent = max((clique_of[other] for other in earlier), default=-1)
            cliques.append((set(earlier), parent, earlier))
        cliques[-1][0].add(node)
        clique_of[node] = len(cliques) - 1
    return cliques


def _orders_without_prefixes(size: int, prefixes: Sequence[int]) -> int:
    """Orders of `size` things that start with none of some nested sets, given by rising size."""
    counts: list[int] = []
    for length in (*prefixes, size):
        barred = sum(math.factorial(length - p) * n for p, n in zip(prefixes, counts, strict=False))
        counts.append(math.factorial(length) - barred)
    return counts[-1]


def count_orientations(neighbours: Neighbours) -> int:
    @cache
    def count(component: Component) -> int:
        if sum(len(neighbours[node] & component) for node in component) == 2 * len(component) - 2:
            return len(component)  # a tree is fixed by its root
        cliques, total = _clique_tree(neighbours, component), 0
        for clique, parent, shared in cliques:
            prefixes = set()
            while parent >= 0 and not shared.isdisjoint(clique):
                if shared <= clique:
                    prefixes.add(len(shared))
                _, parent, shared = cliques[parent]
            rest = math.prod(map(count, _sweep(neighbours, component, sorted(clique))[1]))
            total += _orders_without_prefixes(len(clique), sorted(prefixes)) * rest
        return total

    return math.prod(map(count, components(neighbours, neighbours)))


def orientations(neighbours: Neighbours) -> Iterator[list[Arrow]]:
    """Each orientation has one source in each component; choosing it leaves smaller components."""
    todo = components(neighbours, neighbours)
    # For each choice made: the component, its sources still to try, its parts and its arrows.
    choices: list[tuple[Component, list[int], int, list[Arrow]]] = []

    def choose(component: Component, sources: list[int]) -> None:
        order, parts = _sweep(neighbours, component, [sources.pop()])
        rank = {node: at for at, node in enumerate(order)}
        part_of = {node: part for part in parts for node in part}
        arrows = [
            (node, other)
            for node in order
            for other in neighbours[node] & component
            if rank[node] < rank[other] and other not in part_of.get(node, ())
        ]
        todo.extend(parts)
        choices.append((component, sources, len(parts), arrows))

    while True:
        while todo:
            component = todo.pop()
            choose(component, sorted(component, reverse=True))
        yield [arrow for *_, arrows in choices for arrow in arrows]
        while choices:
            component, sources, part_count, _ = choices.pop()
            del todo[len(todo) - part_count :]
            if sources:
                choose(component, sources)
                break
            todo.append(component)
        else:
            return
