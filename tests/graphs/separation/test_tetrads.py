from fractions import Fraction
from itertools import combinations

import numpy as np

import daglens as dl
from daglens.graphs.explicit import explicit
from daglens.graphs.separation.tetrads import indicators


def exact_covariance(graph, random):
    """By the trek rule's recursion, in fractions."""
    whole, covariance, done = explicit(graph), {}, []
    for name, parents in whole.families().items():
        slopes = {parent: Fraction(int(random.integers(1, 10**6))) for parent in parents}
        for other in done:
            link = sum(slope * covariance[parent, other] for parent, slope in slopes.items())
            covariance[name, other] = covariance[other, name] = link
        inherited = sum(slope * covariance[parent, name] for parent, slope in slopes.items())
        covariance[name, name] = inherited + int(random.integers(1, 10**6))
        done.append(name)
    return covariance


def measurement_model(random):
    latents, items = ["A", "B", "C"], [f"i{number}" for number in range(8)]
    edges = {(str(random.choice(latents)), item) for item in items}
    edges |= {pair for pair in combinations(latents, 2) if random.random() < 0.7}
    edges |= {(str(random.choice(latents)), str(random.choice(items)))}
    extra = [pair for pair in combinations(items, 2) if random.random() < 0.05]
    return dl.Graph([*edges, *extra[::2]], latents, bidirected=extra[1::2], latent=latents)


def test_tetrads_are_those_that_vanish_in_exact_arithmetic():
    listed = 0
    for seed in range(25):
        random = np.random.default_rng(seed)
        graph = measurement_model(random)
        s, expected = exact_covariance(graph, random), set()
        for four in combinations(sorted(graph.observed), 4):
            for order in ((0, 1, 2, 3), (0, 2, 1, 3), (0, 3, 1, 2)):
                a, b, c, d = (four[at] for at in order)
                restated = any(
                    all(s[i, j] * s[z, z] == s[i, z] * s[j, z] for i in (a, b) for j in (c, d))
                    for z in graph.observed
                )
                if 0 != s[a, c] * s[b, d] == s[a, d] * s[b, c] and not restated:
                    expected.add((a, b, c, d))
        assert {tuple(t.names) for t in dl.implications(graph, "tetrads")} == expected
        listed += len(expected)
    assert listed > 500


def test_one_factor_in_words():
    found = dl.implications(dl.parse_graph("F [latent] F -> {a b c d}"), "tetrads")
    assert str(next(iter(found))) == "r(a, c) r(b, d) = r(a, d) r(b, c)"
    assert len(found) == 3
    assert "linear" in str(found)


def test_selection_on_a_sum_of_items_takes_their_tetrads_away():
    graph = dl.parse_graph("F [latent] S [selected] F -> {a b c d} {a b} -> S")
    assert [tetrad.names for tetrad in dl.implications(graph, "tetrads")] == [list("abcd")]


def test_a_long_questionnaire_has_every_item_in_some_tetrad():
    traits = [f"T{number}" for number in range(10)]
    edges = [(trait, f"{trait}_{item}") for trait in traits for item in range(10)]
    graph = dl.Graph([*edges, *combinations(traits, 2)], latent=traits)
    tetrads = list(dl.implications(graph, "tetrads"))
    assert {name for tetrad in tetrads for name in tetrad.names} == set(indicators(graph))
    assert len(set(tetrads)) == len(tetrads) < 40_000
