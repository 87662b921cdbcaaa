"""Classes of diagrams by brute force: every member, found by trying every mark on every edge."""

import random
from itertools import combinations, product

import daglens as dl

import oracles

ENDS = {"->": "->", "<-": ">-", "<->": ">>", "--": "--"}


def observed_independences(graph):
    pairs = combinations(sorted(graph.observed), 2)
    return {(x, y, z) for x, y in pairs for z in oracles.separators(graph, {x}, {y})}


def random_pdag(seed, size=6):
    """A DAG's class, less the members that go against a few known arrows; and its members."""
    chance, dag = random.Random(seed), oracles.random_graph(seed, size, hidden=False)
    known = {edge for edge in dag.edges if chance.random() < chance.choice([0, 0, 0.4])}
    members = oracles.equivalent_dags(dag)
    fixed = known | frozenset.intersection(*members)
    edges = [(a, "->" if (a, b) in fixed else "--", b) for a, b in dag.edges]
    latent = dag.nodes[: chance.random() < 0.2]
    dags = [dl.Graph(sorted(each), dag.nodes, latent=latent) for each in members if known <= each]
    return dl.GraphClass.of("pdag", edges, dag.nodes, latent=latent), dags


def dag_of_mag(nodes, edges):
    """With a selected effect for each undirected edge; None unless the edges are ancestral."""
    arrows = [(a, b) if s == "->" else (b, a) for a, s, b in edges if s in ("->", "<-")]
    arcs, lines = ([(a, b) for a, s, b in edges if s == symbol] for symbol in ("<->", "--"))
    into = {b for _, b in arrows}.union(*arcs)
    selection = [(end, a + b) for a, b in lines for end in (a, b)]
    try:
        dag = dl.Graph(arrows + selection, nodes, arcs, selected=[s for _, s in selection])
    except dl.CycleError:
        return None
    is_below = any(
        b in oracles.descendants(dag, [a]) for pair in arcs for a, b in (pair, pair[::-1])
    )
    return None if is_below or any(into.intersection(pair) for pair in lines) else dag


def equivalent_mags(graph, symbols=("->", "<-", "<->")):
    """Each as its edges, with the names of each in order."""
    wanted, nodes = observed_independences(graph), sorted(graph.observed)
    pairs = sorted(set(combinations(nodes, 2)) - {(x, y) for x, y, _ in wanted})
    some = list({(x, y): z for x, y, z in wanted}.items())
    found = []
    for marks in product(symbols, repeat=len(pairs)):
        dag = dag_of_mag(
            nodes, edges := [(a, s, b) for (a, b), s in zip(pairs, marks, strict=True)]
        )
        is_likely = dag and all(oracles.separated(dag, {x}, {y}, z) for (x, y), z in some)
        if is_likely and observed_independences(dag) == wanted:
            found.append(edges)
    return found


def shared_marks(mags):
    marks = {}
    for versions in zip(*mags, strict=True):
        ends = [{ENDS[symbol][side] for _, symbol, _ in versions} for side in (0, 1)]
        near, far = (each.pop() if len(each) == 1 else "o" for each in ends)
        marks[versions[0][::2]] = f"{near.replace('>', '<')}-{far}"
    return marks


def dags_behind(nodes, edges):
    """A MAG's own DAG, and each with one more hidden cause, beside an arrow, that keeps its MAG."""
    dag = dag_of_mag(nodes, edges)
    wanted = observed_independences(dag)
    more = (dag.replace(bidirected=[*dag.bidirected, arrow]) for arrow in dag.edges)
    return [dag, *(each for each in more if observed_independences(each) == wanted)]
