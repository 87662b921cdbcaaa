"""`identify` beside y0, and adjustment in a class beside CIfly. Every answer is compared as well.

python benchmarks/identify_speed.py
"""

import random
import time

import ciflypy
from graph_speed import race
from y0.algorithm.identify import identify_outcomes
from y0.dsl import Variable
from y0.graph import NxMixedGraph

import daglens as dl

import common

# Each effect is that of x (or x1 and x2) on y (or y1 and y2), with the formula in its source.
TEXTBOOK = {
    "back door (Pearl 2009, section 3.3)": ("z -> x -> y <- z", "sum_z P(y|x,z) P(z)"),
    "back door, confounded (section 3.5)": ("z -> x -> y <- z; z <-> y", "sum_z P(y|x,z) P(z)"),
    "mediator (section 3.5)": ("x -> z -> y <- x; z <-> y", "P(y|x)"),
    "front door (section 3.3)": ("x -> z -> y; x <-> y", "sum_z P(z|x) sum_x' P(y|x',z) P(x')"),
    "two mediators (section 3.5)": (
        "x -> z1 -> z2 -> y; z1 -> y; x -> y; x <-> z2; z1 <-> y",
        "sum_{z1,z2} P(y|z1,z2,x) P(z1|x) sum_x' P(z2|z1,x') P(x')",
    ),
    "fumigants (section 3.1)": (
        "z0 [latent]; b [latent]; z0 -> {x z1 b}; b -> z3 -> y; z1 -> z2 -> {z3 y}; x -> {z2 y}",
        "sum_{z1,z2,z3} P(y|z2,z3,x) P(z2|z1,x) sum_x' P(z3|z1,z2,x') P(z1,x')",
    ),
    "plan (section 4.4)": (
        "x1 -> z -> x2 -> y; x1 -> {x2 y}; x1 <-> z; z <-> y",
        "sum_z P(y|z,x1,x2) P(z|x1)",
    ),
    "g-formula (Hernan and Robins 2020, ch. 21)": (
        "l1 -> x1 -> l2 -> x2 -> y; l1 -> {l2 x2 y}; x1 -> {x2 y}; l2 <-> y",
        "sum_{l1,l2} P(y|x1,x2,l1,l2) P(l2|x1,l1) P(l1)",
    ),
    "napkin (Pearl and Mackenzie 2018)": (
        "w -> z -> x -> y; w <-> x; w <-> y",
        "sum_w P(y,x|z,w) P(w) / sum_w P(x|z,w) P(w)",
    ),
    "two outcomes (Shpitser and Pearl 2006)": (
        "w1 -> x -> y1; w2 -> y2; w1 <-> y1; w1 <-> w2; w1 <-> y2; w2 <-> x",
        "sum_w2 P(y2|w2) P(w2) sum_w1 P(y1|x,w1) P(w1)",
    ),
}

_HEADING = "EDGES --> <--, ---\n"
RULES = {
    "loose start": "SETS X\nCOLORS init, yield\nSTART ... [init] AT X\nOUTPUT ... [yield]\n"
    "... [init] | --- [yield] | next not in X\n... [yield] | ---, --> [yield] | next not in X",
    "above": "SETS X, W\nSTART <-- AT X\nOUTPUT ...\n... | ---, <-- | next not in W",
    "below": "SETS X, W\nSTART --> AT X\nOUTPUT ...\n... | ---, --> | next not in W",
    "back door": "SETS X, W, C\nCOLORS init, yield\nSTART ... [init] AT X\nOUTPUT ... [yield]\n"
    "... [init] | ... [yield] | next not in X and next not in C\n"
    "--> [yield] | --- [yield] | false\n--- [yield] | <-- [yield] | false\n"
    "--> [yield] | <-- [yield] | next not in X and current in W\n"
    "... [yield] | ... [yield] | next not in X and current not in W",
}


def y0_graph(graph):
    return NxMixedGraph.from_str_edges(graph.nodes, graph.edges, graph.bidirected)


def y0_formula(theirs, x, y):
    return identify_outcomes(theirs, set(map(Variable, x)), set(map(Variable, y)))


def identify_cells(cases):
    """For (graph, x, y): the verdict alone, and with the formula as text."""
    peers = {id(graph): y0_graph(graph) for graph, _, _ in cases}

    def formulas(some):
        return [y0_formula(peers[id(graph)], x, y) for graph, x, y in some]

    yield race(
        lambda some: [bool(dl.identify(*case)) for case in some],
        lambda some: [found is not None for found in formulas(some)],
        cases,
    )
    yield race(
        lambda some: [bool(dl.identify(*case).text) for case in some],
        lambda some: [found is not None and bool(found.to_text()) for found in formulas(some)],
        cases,
    )


def confounded_graph(size, seed, arcs):
    graph, chance = common.random_graph(size, seed, parents=2, reach=30), random.Random(seed)
    order = graph.topological_order()
    starts = (chance.randrange(size - 1) for _ in range(round(arcs * size)))
    pairs = [(order[at], chance.choice(order[at + 1 : at + 30])) for at in starts]
    return graph.replace(bidirected=pairs)


def causal_question(graph, seed, exposures=1):
    """An outcome late in the graph, and some of its causes."""
    chance, order = random.Random(seed), graph.topological_order()
    y = chance.choice(order[-max(len(order) // 5, 1) :])
    causes = sorted(graph.ancestors(y) - {y}) or [name for name in order if name != y]
    return chance.sample(causes, min(exposures, len(causes))), [y]


def textbook():
    cases = []
    for name, (text, formula) in TEXTBOOK.items():
        graph = dl.parse_graph(text)
        x, y = ([n for n in graph.nodes if n[0] == letter] for letter in "xy")
        print(f"{name}\n  book:    {formula}\n  daglens: {dl.identify(graph, x, y).text}")
        cases += [(graph, x, y)] * (not graph.latent)
    return cases


def slowest(size):
    """The slowest of many questions, from a graph that has answered none, to the printed answer."""
    seconds = []
    for seed in range(60):
        graph = confounded_graph(size, seed, arcs=(0.1, 0.3, 0.6)[seed % 3])
        question = causal_question(graph, seed, exposures=(1, 3, 10, 30)[seed % 4])
        start = time.perf_counter()
        str(dl.identify(graph, *question))
        seconds.append(time.perf_counter() - start)
    return max(seconds)


def class_cells(size):
    pdag = dl.equivalence_class(common.random_graph(size, 1, parents=2))
    index = {name: number for number, name in enumerate(pdag.nodes)}
    edges = {
        symbol: [(index[a], index[b]) for a, b in pairs]
        for symbol, pairs in (("-->", pdag.directed), ("---", pdag.undirected))
    }
    tables = {
        name: ciflypy.Ruletable(_HEADING + rules, table_as_string=True)
        for name, rules in RULES.items()
    }
    graphs = {name: ciflypy.Graph(edges, table) for name, table in tables.items()}

    def reach(name, **sets):
        return ciflypy.reach(graphs[name], sets, tables[name])

    def forbidden_and_causal(x, y):
        if y in reach("loose start", X=x):
            return None, None
        causal = list(set(reach("above", X=y, W=x)).intersection(reach("below", X=x, W=[])))
        return set(reach("below", X=causal, W=[])), causal

    def is_valid(x, y, z):
        forbidden, causal = forbidden_and_causal(x, y)
        return (
            forbidden is not None
            and forbidden.isdisjoint(z)
            and y not in reach("back door", X=x, W=z, C=causal)
        )

    def has_a_set(x, y):
        """By the canonical set, which is valid if any is."""
        forbidden, causal = forbidden_and_causal(x, y)
        if forbidden is None:
            return False
        z = set(reach("above", X=[x, y], W=[])) - forbidden - {x, y}
        return y not in reach("back door", X=x, W=list(z), C=causal)

    chance, cases = random.Random(size), []
    for seed in range(200):
        (x,), (y,) = causal_question(pdag.graph, seed)
        others = chance.sample(sorted(set(pdag.nodes) - {x, y}), 2)
        cases.append((x, y, sorted({*pdag.graph.parents(x), *others[: seed % 3]} - {y})))
    numbered = [(index[x], index[y], [index[name] for name in z]) for x, y, z in cases]
    yield race(
        lambda some: [dl.check_adjustment(pdag, *case).valid for case in some],
        lambda _: [is_valid(*case) for case in numbered],
        cases,
    )
    yield race(
        lambda some: [next(dl.adjustment_sets(pdag, x, y), None) is not None for x, y, _ in some],
        lambda _: [has_a_set(x, y) for x, y, _ in numbered],
        cases,
    )


def main():
    cases = textbook()
    for seed in range(5):  # so that the kernels are compiled
        graph = confounded_graph(1_000, seed, 0.3)
        str(dl.identify(graph, *causal_question(graph, seed, 3)))
    print()
    common.print_heading("diagrams", "verdict (y0)", "with the formula as text (y0)")
    common.print_row("textbook", *identify_cells(cases))
    for size, count in ((10, 60), (30, 20), (100, 6), (1_000, 3)):
        graphs = [confounded_graph(size, seed, arcs=0.3) for seed in range(count)]
        cases = [(g, *causal_question(g, seed, 1 + seed % 2)) for seed, g in enumerate(graphs)]
        common.print_row(f"{size:,} variables", *identify_cells(cases))
    print(f"\nThe slowest of 60 printed answers on 1,000 variables: {slowest(1_000):.2f} s\n")
    common.print_heading("variables in the PDAG", "judge a set (CIfly)", "find a set (CIfly)")
    for size in (20, 100, 1_000, 10_000):
        common.print_row(f"{size:,}", *class_cells(size))


if __name__ == "__main__":
    main()
