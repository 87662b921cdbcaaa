import random

import daglens as dl

import oracles


def test_every_edge_on_an_open_path_is_known_without_the_paths():
    biased = 0
    for seed in range(300):
        graph, rng = oracles.random_graph(seed, size=7 + seed % 4), random.Random(seed)
        if len(graph.observed) < 4:
            continue
        x, y, *rest = rng.sample(sorted(graph.observed), len(graph.observed))
        xs, given = [x, *rest[:1] * (seed % 5 == 0)], rest[1 : 1 + seed % 3]
        every, none = (dl.explain(graph, xs, y, given, limit) for limit in (None, 0))
        opened = [path for path in every.paths if path.open]
        assert none.causal_edges == every.edges_on(path for path in opened if path.causal)
        assert none.biasing_edges == every.edges_on(opened) - none.causal_edges
        biased += bool(none.biasing_edges)
    assert biased > 100
