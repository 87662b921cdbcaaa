import daglens as dl

import oracles


def test_textbook_roles():
    graph = dl.parse_graph(
        "z -> x -> m -> y <- p; x <- b <- c -> y; x -> k <- y; k -> j; m -> n; x -> r; y -> s; far;"
        "x <-> bias <-> y; {z other} -> b2 -> x"
    )
    assert {name: ", ".join(found) for name, found in dl.roles(graph, "x", "y").items()} == {
        "z": "instrument", "other": "instrument", "b2": "instrument", "m": "mediator",
        "p": "precision variable", "b": "confounder", "c": "confounder", "k": "collider",
        "bias": "collider", "j": "descendant of a collider", "n": "descendant of a mediator",
        "r": "descendant of the exposure", "s": "descendant of the outcome", "far": "",
    }  # fmt: skip


def test_a_confounder_is_a_collider_only_where_that_bears_on_the_effect():
    baseline = dl.parse_graph("{age sex} -> weight; {age sex weight} -> {x -> y}")
    assert dl.roles(baseline, "x", "y")["weight"] == ("confounder",)
    butterfly = dl.parse_graph("x <- a -> m <- b -> y; m -> {x -> y}")
    assert dl.roles(butterfly, "x", "y")["m"] == ("confounder", "collider")


def test_roles_cover_what_the_paths_show():
    for seed in range(150):
        graph = oracles.random_graph(seed, 7, selection=False)
        x, y = graph.nodes[2], graph.nodes[5]
        found = dl.roles(graph, x, y)
        having = {
            role: {n for n in found if role in found[n]}
            for role in ("mediator", "confounder", "collider")
        }
        mediators = set()
        for nodes, symbols in oracles.paths(graph, {x}, {y}):
            colliders = oracles.blockers(graph, (nodes, symbols), ())
            if oracles.is_directed((nodes, symbols)):
                mediators |= set(nodes[1:-1])
            elif not colliders:
                assert set(nodes[1:-1]) <= having["confounder"] | having["mediator"]
            elif len(colliders) == 1:
                needed = graph.parents(x) & graph.parents(y) - graph.latent
                if needed.isdisjoint(set(nodes[1:-1]) - set(colliders)):
                    assert colliders[0] in having["collider"]
        assert having["mediator"] == mediators
        plain = {
            one.variable for one in dl.instruments(graph.replace(latent=()), x, y) if not one.given
        }
        assert {n for n in found if "instrument" in found[n]} == {
            n for n in plain if x in oracles.descendants(graph, [n])
        }
