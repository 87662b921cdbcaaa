import daglens as dl

import oracles


def confounded(seed):
    graph = oracles.random_graph(seed, 7, selection=False)
    x, y = graph.nodes[2], graph.nodes[-1]
    edges = [edge for edge in graph.edges if edge != (x, y) or seed % 2]
    return graph.replace(edges=edges, bidirected=[*graph.bidirected, (x, y)]), x, y


def test_instruments_meet_the_definition_and_one_is_found_if_any_exists():
    conditional = 0
    for seed in range(200):
        graph, x, y = confounded(seed)
        causal = [path for path in oracles.paths(graph, {x}, {y}) if oracles.is_directed(path)]
        cut = graph.replace(edges=set(graph.edges) - {nodes[:2] for nodes, _ in causal})
        usable = (
            set(graph.observed)
            - {x, y}
            - oracles.descendants(graph, [n for p in causal for n in p[0][1:]])
        )
        every = {
            (z, given)
            for z in usable
            for given in oracles.separators(cut, {z}, {y}) - oracles.separators(graph, {z}, {x})
            if given <= usable
        }
        found = {(one.variable, one.given) for one in dl.instruments(graph, x, y)}
        assert found <= every
        assert bool(found) == bool(every)
        assert {one for one in every if not one[1]} <= found
        conditional += any(given for _, given in found)
    assert conditional > 20


def test_front_door_sets_agree_with_trying_every_subset():
    total = 0
    for seed in range(400):
        graph, x, y = confounded(2 * seed)
        causal = [path[0] for path in oracles.paths(graph, {x}, {y}) if oracles.is_directed(path)]

        def only_into(nodes, graph=graph):
            return graph.replace(edges=[edge for edge in graph.edges if edge[0] not in nodes])

        every = {
            m
            for m in oracles.subsets(set(graph.observed) - {x, y})
            if causal
            and all(m.intersection(nodes) for nodes in causal)
            and oracles.separated(only_into({x}), {x}, m, ())
            and oracles.separated(only_into(m), m, {y}, {x})
        }
        assert sorted(map(sorted, dl.front_door_sets(graph, x, y))) == sorted(
            map(sorted, oracles.minimal(every))
        )
        total += len(every)
    assert total > 20


def test_both_are_offered_where_no_set_exists():
    text = str(dl.adjustment_sets(dl.parse_graph("y <- w -> z -> x -> m -> y <-> x"), "x", "y"))
    assert "z, given w" in text
    assert "{m}" in text
