import itertools
from fractions import Fraction

import numpy as np
import pytest

import daglens as dl

import oracles
from cases import G11, MODELS, error_from, random_structural_model

COINS = "A <- Bernoulli(1/2); B <- Bernoulli(1/2); "


def test_decisions_agree_with_the_joint_and_separation_implies_independence():
    proofs = set()
    for seed in range(40):
        text, functions = random_structural_model(seed)
        model, joint = dl.parse_model(text), oracles.joint_of_noise(functions)
        for question in range(6):
            x, y, given = oracles.random_question(model.graph, 10 * seed + question)
            found = dl.independent(model, x, y, given)
            assert bool(found) == oracles.independent_in(joint, x, y, given)
            assert (found.proof == "by d-separation") == dl.d_separated(model.graph, x, y, given)
            proofs.add(found.proof[:4].rstrip("0123456789"))
            for text, chance in found.contrast:
                assert dl.query(model, text).value == chance
            assert len({chance for _, chance in found.contrast}) == (0 if found else 2)
        markov = dl.markov_properties(model)
        assert markov.complete
        assert all(check.holds is True for check in markov.local + markov.pairs)
    assert proofs == {"by d", "by c", "P(v"}


def test_unfaithful_finds_each_pairs_smallest_sets():
    for seed in range(15):
        text, functions = random_structural_model(seed)
        model, joint, expected = dl.parse_model(text), oracles.joint_of_noise(functions), set()
        for x, y in itertools.combinations(sorted(functions), 2):
            sets = [
                frozenset(given)
                for given in oracles.subsets(set(functions) - {x, y})
                if oracles.independent_in(joint, [x], [y], given)
                and not oracles.separated(model.graph, {x}, {y}, set(given))
            ]
            expected |= {(x, y, given) for given in sets if len(given) == min(map(len, sets))}
        assert {(*s.x, *s.y, s.given) for s in dl.unfaithful(model)} == expected


@pytest.mark.parametrize(
    "noise", ["Normal(0, 1)", "Bernoulli(1/2)", "Uniform(0, 1)", "Poisson(2)", "Normal(0, sqrt(2))"]
)
def test_paths_cancel_whatever_the_noise(noise):
    model = dl.parse_model(MODELS["M7"].replace("Normal(0, 1)", noise))
    assert dl.independent(model, "X1", "X4").proof == "by computation"
    assert not dl.independent(model, "X1", "X2")
    first = dl.unfaithful(model)[0]
    assert (first.x, first.y, first.given) == ({"X1"}, {"X4"}, set())
    products = {effect.path.text: effect.product for effect in first.cause.paths}
    assert products == {"X1 -> X2 -> X4": -1, "X1 -> X3 -> X4": 1}


def test_causes_and_the_depth_of_the_search():
    copies = dl.unfaithful(dl.parse_model(MODELS["M3"]))
    assert [s.cause.text for s in copies] == ["A is determined by Y", "X is determined by A"]
    blocked = dl.parse_model(
        "X <- Bernoulli(1/2); W <- X; A <- Bernoulli(1/4 + X/2); Y <- Bernoulli(1/4 + X/2)"
    )
    causes = {(*s.x, *s.y, *s.given): s.cause.text for s in dl.unfaithful(blocked)}
    assert causes["A", "Y", "W"] == "X is determined by W, which blocks every open path"
    chances = "A <- Bernoulli(1/2); M <- Bernoulli(1/4 + A/2); Y <- Bernoulli(1/2 + M/2 - A/4)"
    (found,) = dl.unfaithful(dl.parse_model(chances))
    assert [effect.product for effect in found.cause.paths] == [Fraction(-1, 4), Fraction(1, 4)]
    shallow = dl.unfaithful(dl.parse_model(MODELS["M3"]), max_given=0)
    assert (len(shallow), shallow.complete) == (0, False)
    assert "up to 0 variables only" in str(shallow)
    assert not dl.unfaithful(dl.parse_model(MODELS["M2"]))


@pytest.mark.parametrize(
    ("text", "given", "proof"),
    [
        (COINS + "Y <- A * (2*B - 1)", "", "P(Y="),
        (COINS + "Y <- Normal(0, 1 + A)", "", "Var[Y | A=0] = 1, but Var[Y | A=1] = 4"),
        (COINS + "Y <- Normal(0, 1) * (2*A - 1)", "", "by computation"),
        (COINS + "Y <- (A xor B) + Normal(0, 1)", "", "by computation"),
        (COINS + "Y <- (A xor B) + Normal(0, 1)", "B", "E[Y | A=0, B=0] = 0"),
        ("U <- Normal(0, 1); V <- Normal(0, 1); A <- U + V; Y <- U - V", "", "by computation"),
        ("U <- Uniform(0, 1); V <- Uniform(0, 1); A <- U + V; Y <- U - V", "", "not normal"),
        ("A <- Uniform(0, 1); Y <- Uniform(0, 1); C <- A + Y", "C", "fixes the other"),
        ("A <- Normal(0, 1); Y <- Normal(0, 1); C <- A + Y + Normal(0, 1)", "C", "-1/3"),
        ("A <- Bernoulli(1/2); Y <- Bernoulli(logistic(A))", "", "0.7311"),
    ],
)
def test_a_constant_mean_is_not_independence(text, given, proof):
    found = dl.independent(dl.parse_model(text), "A", "Y", list(given))
    assert proof in found.proof
    assert bool(found) == (proof == "by computation")


@pytest.mark.parametrize(
    "text",
    [
        "A <- Normal(0, 1); Y <- A^2",
        "A <- Normal(0, 1); Y <- A * Normal(0, 1)",
        "A <- Bernoulli(logistic(1)); B <- Bernoulli(1/2); Y <- A xor B",
        "A <- Normal(0, 1); M <- exp(1)*A + Normal(0, 1); Y <- M - exp(1)*A",
    ],
)
def test_what_cannot_be_decided_is_said(text):
    model = dl.parse_model(text)
    assert "cannot be decided exactly" in error_from(dl.independent, model, "A", "Y")
    assert dl.Statement(frozenset("A"), frozenset("Y")) in dl.unfaithful(model).undecided


def test_tables_of_floats_are_read_as_the_decimals_that_they_show():
    def chain(second_row):
        first = dl.ProbabilityTable([0, 1], [1 / 3, 2 / 3])
        return dl.Model(
            {"a": first, "b": dl.ProbabilityTable([0, 1], [[0.3, 0.7], second_row], "a")}
        )

    assert dl.independent(chain([0.1 + 0.2, 0.7]), "a", "b").proof == "by computation"
    assert not dl.independent(chain([0.30000000001, 0.69999999999]), "a", "b")


def test_every_open_query_gets_a_witness_and_no_other():
    counts = [0, 0]
    for seed in range(500):
        graph = oracles.random_graph(seed, size=5 + seed % 4)
        x, y, given = oracles.random_question(graph, seed)
        counts[separated := dl.d_separated(graph, x, y, given)] += 1
        if separated:
            assert "No such model exists" in error_from(dl.witness, graph, x, y, given)
            continue
        model = dl.parse_model(str(dl.witness(graph, x, y, given)))
        assert set(model.graph.nodes) == set(graph.nodes)
        assert set(model.graph.all_edges) <= set(graph.all_edges)
        assert {type(state) for states in model.states.values() for state in states} == {int}
        joint = oracles.joint_of_tables(model)
        kept = [(row, p) for row, p in joint if all(row[name] == 1 for name in graph.selected)]
        assert not oracles.independent_in(kept, x, y, given)
    assert min(counts) > 50


def test_witnesses_through_many_colliders_and_odd_names():
    edges = [(f"u {k + side}", f"c{k}") for k in range(40) for side in (0, 1)]
    graph = dl.Graph(edges + [(f"c{k}", f"if {k}") for k in range(40)], ["noise", 'a"b', "2x"])
    given = [f"if {k}" for k in range(40)]
    model = dl.witness(graph, "u 0", "u 40", given)
    assert [chance for _, chance in dl.independent(model, "u 0", "u 40", given).contrast] in (
        [0, 1],
        [1, 0],
    )
    assert dl.parse_model(str(model)) == model
    assert "A -> D <- Y is blocked at D" in error_from(
        dl.witness, dl.parse_graph(G11), "A", "Y", ["B", "C"]
    )


def test_betas_are_standardised_coefficients():
    graph = dl.parse_graph(
        "u -> p [beta=0.6]; u -> q [beta=0.6]; p -> y [beta=0.5]; q -> y [beta=0.4]"
    )
    model = dl.random_model(graph)
    for name, parents, noise in [("u", "", 1), ("p", "u", 0.64), ("y", "pq", 0.446)]:
        assert dl.covariance(model, name, name) == 1
        assert dl.covariance(model, name, name, do=dict.fromkeys(parents, 0)) == noise
    assert dl.covariance(model, "p", "y") == 0.644
    assert np.corrcoef(dl.sample(graph, 50_000, 0).select("p", "y").to_numpy().T)[0, 1] == (
        pytest.approx(0.644, abs=0.01)
    )
    arc = dl.random_model(dl.parse_graph("a <-> b [beta=-0.3]"))
    assert dl.covariance(arc, "a", "b") == pytest.approx(-0.3)
    too_much = dl.parse_graph("a -> c [beta=0.8]; b -> c [beta=0.8]")
    assert "128%" in error_from(dl.random_model, too_much)


@pytest.mark.parametrize("kind", ["linear", "binary", "categorical", "mixed"])
def test_random_models_follow_their_graph_with_effects_that_show(kind, compiled):
    rejected = 0
    for seed in range(12):
        graph = oracles.random_graph(seed)
        model = dl.random_model(graph, kind, seed)
        assert model.graph == graph
        assert model == dl.random_model(graph, kind, seed)
        rows = dl.sample(model, 4_000, seed)
        assert rows.columns == list(graph.observed)
        rejected += dl.check(graph, rows).verdict == "contradicted"
    assert rejected <= 2
    graph = dl.parse_graph(G11)
    rows = dl.sample(dl.random_model(graph, kind, 1), 4_000, 1)
    for child, parents in graph.families().items():
        for parent in parents:
            others = set(parents) - {parent}
            assert dl.independence_test(rows, parent, child, others).p_value < 1e-6


@pytest.mark.parametrize("discrete", [False, True])
def test_an_arrow_of_the_stated_strength_is_found_as_often_as_stated(discrete, compiled):
    def model(strength):
        if discrete:
            return (
                f"a <- Bernoulli(1/2); b <- Bernoulli(1/2 + {strength:.4f}*(a - 1/2));"
                + "c <- Bernoulli(1/2)"
            )
        return (
            f"a <- Normal(0, 1); b <- Normal({strength:.4f}*a, sqrt({1 - strength**2:.4f})); c <- "
            "Normal(0, 1)"
        )

    graph = dl.Graph(nodes=["a", "b", "c"])
    needed = dl.check(graph, dl.sample(dl.parse_model(model(0)), 1_000, 0)).power.median
    planted = dl.parse_model(model(needed))
    found = [dl.check(graph, dl.sample(planted, 1_000, s)).verdict for s in range(200)]
    assert found.count("contradicted") / 200 == pytest.approx(0.8, abs=0.09)
    assert needed == pytest.approx(0.102, abs=0.005)


@pytest.mark.parametrize("kind", ["linear", "binary"])
def test_markov_properties_with_hidden_and_selected_variables(kind):
    graph = dl.parse_graph(
        "a -> b <-> c; u [latent]; d <- u -> c" + "; s [selected]; a -> s <- d" * (kind == "binary")
    )
    found = dl.markov_properties(dl.random_model(graph, kind, 0))
    assert {check.holds for check in found.local + found.pairs} == {True}
