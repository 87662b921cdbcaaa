import itertools

import networkx as nx
import numpy as np

import daglens as dl
from daglens.kernels.engine import select
from daglens.kernels.graphs import search, subsets
from daglens.kernels.graphs.search import DOWN, UP

import oracles


def test_the_rules_allow_the_moves_of_d_separation():
    def moves(rule):
        return {
            pair for pair in itertools.product((UP, DOWN), repeat=2) if search.allows(rule, *pair)
        }

    assert moves(search.FREE) == {(UP, UP), (UP, DOWN), (DOWN, DOWN)}
    assert moves(search.CONDITIONED) == {(DOWN, UP)}
    assert (moves(search.CLIMB), moves(search.DESCEND)) == ({(UP, UP)}, {(DOWN, DOWN)})


def test_depths_are_the_longest_chains(either_engine):
    for seed in range(30):
        graph = oracles.random_graph(seed, 8, hidden=False)
        digraph = dl.to_networkx(graph)
        longest = [
            nx.dag_longest_path_length(digraph.subgraph({name, *nx.ancestors(digraph, name)}))
            for name in sorted(graph.nodes)
        ]
        assert select(search.depths, 0)(graph.packed.links).tolist() == longest


def test_a_faulty_query_leaves_no_trace_on_the_next(either_engine):
    packed = dl.parse_graph("a -> b -> c").packed
    given_b, overlapping, plain = [1, 1, 1, 0, 2, 1], [1, 1, 1, 0, 1, 1], [1, 1, 0, 0, 2]
    queries = np.array([*given_b, *overlapping, *plain, 0, 1, 0, 2, *given_b], np.int32)
    answers = np.empty(5, np.int8)
    select(search.separated_many, 0)(packed.links, packed.rules, queries, answers)
    assert answers.tolist() == [1, -1, 0, -1, 1]


def test_each_set_of_neighbours_is_listed_once(either_engine):
    adjacent = np.zeros((7, 7), bool)
    adjacent[0, [1, 2, 3, 4]] = adjacent[1, [3, 4, 5, 6]] = True
    adjacent |= adjacent.T
    starts = np.cumsum([0, *adjacent.sum(axis=1)])
    neighbours = np.nonzero(adjacent)[1].astype(np.int32)
    strengths = np.random.default_rng(0).random((7, 7), np.float32)
    edges, cursors = np.array([[0, 1]], np.int32), np.tile(np.arange(2), (1, 2, 1))
    tests, owners = np.empty((40, 4), np.int32), np.empty(40, np.int64)
    written = select(subsets.next_subsets, 0)(
        starts, neighbours, adjacent, strengths, edges, cursors, 20, tests, owners
    )
    expected = {*itertools.combinations([2, 3, 4], 2), *itertools.combinations([3, 4, 5, 6], 2)}
    assert sorted(map(tuple, tests[:written, 2:].tolist())) == sorted(expected)
