"""Slow, plain answers straight from the definitions. Nothing here calls daglens's algorithms."""

import itertools
import math
import random
from collections import Counter, defaultdict
from itertools import chain, combinations, permutations

import daglens as dl

REVERSED = {"->": "<-", "<-": "->", "<->": "<->"}


def random_graph(seed, size=6, hidden=True, selection=True):
    chance = random.Random(seed)
    names = chance.sample("abcdefghijklmnop", size)
    density = chance.uniform(0.2, 0.6)
    edges = [pair for pair in combinations(names, 2) if chance.random() < density]
    if not hidden:
        return dl.Graph(edges, names)
    bidirected = [pair for pair in combinations(names, 2) if chance.random() < 0.08]
    special = chance.sample(names, 3)
    latent = special[: chance.choice([0, 0, 1, 2])]
    selected = special[2:] if selection and chance.random() < 0.3 else ()
    return dl.Graph(edges, names, bidirected, latent, selected=selected)


def shuffled_graph(graph, seed):
    chance = random.Random(seed)
    parts = {part: list(getattr(graph, part)) for part in ("nodes", "edges", "bidirected")}
    for items in parts.values():
        chance.shuffle(items)
    parts["bidirected"] = [pair[::-1] for pair in parts["bidirected"]]
    return graph.replace(**parts)


def subsets(items):
    items = sorted(items)
    sizes = range(len(items) + 1)
    return map(frozenset, chain.from_iterable(combinations(items, size) for size in sizes))


def minimal(sets):
    return {one for one in sets if not any(other < one for other in sets)}


def descendants(graph, nodes):
    found = set(nodes)
    while more := {child for parent, child in graph.edges if parent in found} - found:
        found |= more
    return found


def paths(graph, xs, ys):
    """Every simple path from xs to ys with no inner node in either, as (nodes, edge symbols)."""
    steps = defaultdict(list)
    for a, symbol, b in graph.all_edges:
        steps[a].append((symbol, b))
        steps[b].append((REVERSED[symbol], a))

    def extend(nodes, symbols):
        for symbol, node in steps[nodes[-1]]:
            if node in ys:
                yield (*nodes, node), (*symbols, symbol)
            elif node not in nodes and node not in xs:
                yield from extend((*nodes, node), (*symbols, symbol))

    return [path for x in xs for path in extend((x,), ())]


def blockers(graph, path, given):
    nodes, symbols = path
    given = set(given) | graph.selected
    found = []
    for before, node, after in zip(symbols, nodes[1:], symbols[1:], strict=False):
        collider = before.endswith(">") and after.startswith("<")
        if not descendants(graph, [node]) & given if collider else node in given:
            found.append(node)
    return found


def separated(graph, xs, ys, given):
    return all(blockers(graph, path, given) for path in paths(graph, xs, ys))


def separators(graph, xs, ys):
    every = paths(graph, xs, ys)
    candidates = subsets(set(graph.observed) - set(xs) - set(ys))
    return {z for z in candidates if all(blockers(graph, path, z) for path in every)}


def g_statistic(xs, ys):
    n, rows, columns = len(xs), Counter(xs), Counter(ys)
    cells = Counter(zip(xs, ys, strict=True))
    return 2 * sum(k * math.log(k * n / (rows[x] * columns[y])) for (x, y), k in cells.items())


def shuffled_g(strata):
    """The exact distribution of G, as {value: probability}, for small strata of (xs, ys)."""
    total = {0.0: 1.0}
    for xs, ys in strata:
        orders = set(permutations(ys))
        own = Counter(round(g_statistic(xs, order), 9) for order in orders)
        merged = defaultdict(float)
        for before, chance in total.items():
            for value, count in own.items():
                merged[round(before + value, 7)] += chance * count / len(orders)
        total = merged
    return total


def is_directed(path):
    return set(path[1]) == {"->"}


def adjustment_sets(graph, xs, ys, effect="total"):
    """Every valid set, by the adjustment criterion or the single-door one, path by path."""
    if effect == "direct":
        graph = graph.replace(edges=[e for e in graph.edges if not (e[0] in xs and e[1] in ys)])
        forbidden, biasing = descendants(graph, ys), paths(graph, xs, ys)
    else:
        # A causal path may pass through one outcome on its way to another.
        every = [p for y in ys for p in paths(graph, xs, {y})]
        forbidden = descendants(graph, [n for p in every if is_directed(p) for n in p[0][1:]])
        biasing = [path for path in every if not is_directed(path)]
    if forbidden & graph.selected:
        return set()
    candidates = subsets(set(graph.observed) - set(xs) - set(ys) - forbidden)
    return {z for z in candidates if all(blockers(graph, path, z) for path in biasing)}


def independences(graph):
    return {
        (x, y, z)
        for x, y in combinations(sorted(graph.nodes), 2)
        for z in separators(graph, {x}, {y})
    }


def equivalent_dags(graph):
    """The edge sets of all orientations of the skeleton that have the same unshielded colliders."""
    skeleton = set(map(frozenset, graph.edges))

    def colliders(edges):
        return {
            (frozenset([a, b]), c)
            for (a, c), (b, d) in combinations(edges, 2)
            if c == d and frozenset([a, b]) not in skeleton
        }

    orientations = {
        frozenset(tuple(sorted(edge, key=order.index)) for edge in skeleton)
        for order in permutations(graph.nodes)
    }
    wanted = colliders(graph.edges)
    return {edges for edges in orientations if colliders(edges) == wanted}


def random_question(graph, seed):
    """Two small sets and the other variables, none of them selected."""
    chance = random.Random(seed)
    names = chance.sample(
        sorted(set(graph.nodes) - graph.selected), len(graph.nodes) - len(graph.selected)
    )
    a, b = chance.choice([(1, 2), (1, 2), (1, 2), (1, 3), (2, 3)])
    return set(names[:a]), set(names[a:b]), names[b:]


def joint_of_tables(model, do=None):
    """Every full assignment that can occur, with the product of its table entries."""
    names, do, found = list(model.tables), do or {}, []
    for values in itertools.product(*(model.states[name] for name in names)):
        row, chance = dict(zip(names, values, strict=True)), 1
        for name, table in model.tables.items():
            cell = tuple(model.states[n].index(row[n]) for n in (*table.parents, name))
            chance *= (row[name] == do[name]) if name in do else table.probabilities[cell]
        found += [(row, chance)] * bool(chance)
    return found


def joint_of_noise(functions, do=None):
    """The same for `cases.random_structural_model`, by running it on every value of its noise."""
    found = []
    for noise in itertools.product((0, 1), repeat=len(functions)):
        row, chance = {}, 1
        for (name, (function, a, b, p)), e in zip(functions.items(), noise, strict=True):
            row[name] = (do or {}).get(name, function(row.get(a), row.get(b), e))
            chance *= p if e else 1 - p
        found.append((row, chance))
    return found


def mass(joint, values):
    def meets(value, wanted):
        return value in wanted if isinstance(wanted, list) else value == wanted

    return sum(p for row, p in joint if all(meets(row[n], v) for n, v in values.items()))


def independent_in(joint, xs, ys, given):
    totals = [Counter() for _ in range(4)]
    for row, chance in joint:
        x, y, z = (tuple(row[name] for name in sorted(side)) for side in (xs, ys, given))
        for total, key in zip(totals, [(x, y, z), (x, z), (y, z), z], strict=True):
            total[key] += chance
    xyz, xz, yz, zs = totals
    return all(xyz[x, y, z] * zs[z] == xz[x, z] * yz[y, z] for x, z in xz for y, w in yz if w == z)
