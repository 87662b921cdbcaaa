import math
import pickle
import random
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from scipy.optimize import linprog

import daglens as dl

import oracles

NAPKIN = "w -> z -> x -> y; w <-> x; w <-> y"


def random_question(seed, selection=False):
    chance = random.Random(seed)
    names = chance.sample("abcdefgh", chance.randint(4, 7))
    pairs = list(combinations(names, 2))
    edges = [pair for at, pair in enumerate(pairs) if chance.random() < 0.42]
    arcs = chance.sample(
        [p for p in pairs if p not in edges or chance.random() < 0.2] or pairs[:1], 1
    )
    arcs += chance.sample(pairs, chance.randint(0, 3))
    middle = chance.sample(names[:-1], len(names) - 1)
    x, y = {middle.pop()}, {names[-1]}
    selected = {middle.pop()} if selection else set()
    latent, given = set(), set()
    for name in middle:
        chance.choices([x, y, given, latent, set()], [2, 1, 1.5, 1, 8])[0].add(name)
    return dl.Graph(edges, names, arcs, latent, selected=selected), x, y, given


def random_joints(graph, seed):
    """A function from an intervention to the joint of all variables, in one random model."""
    parents = {name: [a for a, b in graph.edges if b == name] for name in graph.nodes}
    for number, pair in enumerate(graph.bidirected):
        parents[f"u{number}"] = []
        for end in pair:
            parents[end].append(f"u{number}")
    generator, names = np.random.default_rng(seed), list(parents)
    rows = np.array(list(product((0, 1), repeat=len(names))))
    columns = dict(zip(names, rows.T, strict=True))
    factors = {}
    for name, own in parents.items():
        ones = generator.uniform(0.05, 0.95, [2] * len(own))[tuple(columns[p] for p in own)]
        factors[name] = np.where(columns[name], ones, 1 - ones)

    def joint(do):
        return math.prod(columns[n] == do[n] if n in do else factors[n] for n in names)

    return columns, joint


def mass(columns, joint, values):
    return (joint * math.prod(columns[name] == value for name, value in values.items())).sum()


def observed_model(graph, columns, joint):
    """A model with that joint of the observed variables, and no causal meaning."""
    names, tables = sorted(graph.observed), {}
    joint = joint * math.prod(columns[name] for name in graph.selected)
    for at, name in enumerate(names):
        cells = np.zeros([2] * (at + 1))
        np.add.at(cells, tuple(columns[n] for n in names[: at + 1]), joint)
        rows = cells.reshape(-1, 2)
        tables[name] = dl.ProbabilityTable([0, 1], rows / rows.sum(1, keepdims=True), names[:at])
    return dl.Model(tables)


def assert_right_in_a_random_model(found, seed):
    graph, chance = found.graph, random.Random(seed)
    columns, joint = random_joints(graph, seed)
    do, event, given = (
        {name: chance.randint(0, 1) for name in sorted(names - graph.selected)}
        for names in (found.exposure, found.outcome, found.given)
    )
    among = given | dict.fromkeys(found.given & graph.selected, 1)
    truth = mass(columns, joint(do), event | among) / mass(columns, joint(do), among)
    value = found.evaluate(observed_model(graph, columns, joint({})), event, do, given)
    assert value == pytest.approx(truth, abs=1e-9)


def has_hedge(graph, x, y, given):
    """By the definition, over all pairs of sets, once rule 2 has moved what it can from `given`."""
    observed, x, given = set(graph.observed), set(x), set(given)

    def through_latents(starts):
        found = set(starts)
        while more := {b for a, b in graph.edges if a in found and a in graph.latent} - found:
            found |= more
        return found & observed

    arrows = {(a, c) for a, b in graph.edges if a in observed for c in through_latents([b])}
    causes = [*graph.bidirected, *([name] for name in graph.latent)]
    arcs = {
        (a, b) for cause in causes for a in through_latents(cause) for b in through_latents(cause)
    }

    def closure(starts, pairs, within):
        found = set(starts)
        while more := {a for a, b in pairs if b in found and a in within} - found:
            found |= more
        return found

    for name in sorted(given):
        cut = dl.Graph(
            [(a, b) for a, b in arrows if b not in x and a != name],
            observed,
            [(a, b) for a, b in arcs if a < b and not x & {a, b}],
        )
        if oracles.separated(cut, y, {name}, (x | given) - {name}):
            x, given = x | {name}, given - {name}
    relevant = closure(y | given, arrows, observed - x)
    tied = [s for s in oracles.subsets(observed) if s and closure([min(s)], arcs, s) == s]
    return any(
        inner < outer and outer & x and closure(inner, arrows, outer) == outer
        for inner in tied
        if inner <= relevant
        for outer in tied
    )


@pytest.mark.parametrize("seed", [*range(400), 1_268, 3_263, 4_788])
def test_a_formula_is_right_and_is_found_unless_there_is_a_hedge(seed):
    graph, *question = random_question(seed)
    found = dl.identify(graph, *question)
    assert bool(found) != has_hedge(graph, *question)
    again = dl.identify(oracles.shuffled_graph(graph, seed), *question)
    assert (str(again), again.to_dict()) == (str(found), found.to_dict())
    if found:
        assert_right_in_a_random_model(found, seed)
        assert found.latex.count("{") == found.latex.count("}")
        return
    revealed = {name: graph.replace(latent=graph.latent - {name}) for name in graph.latent}
    for arc in graph.bidirected:
        revealed[" <-> ".join(arc)] = graph.replace(bidirected=set(graph.bidirected) - {arc})
    assert set(found.remedies) == {k for k, g in revealed.items() if not has_hedge(g, *question)}


def test_the_random_questions_reach_every_route():
    methods = Counter(dl.identify(*random_question(seed)).method for seed in range(400))
    assert set(methods) == {
        None,
        "no effect",
        "adjustment",
        "front door",
        "g-formula",
        "general formula",
    }


@pytest.mark.parametrize("seed", range(200))
def test_with_selection_every_formula_is_right(seed):
    graph, x, y, given = random_question(seed, selection=True)
    for conditions in (given, given | graph.selected):
        if found := dl.identify(graph, x, y, conditions):
            assert_right_in_a_random_model(found, seed)
        assert found.reason in " ".join(str(found).split())


def test_selected_rows_give_their_own_effect_and_not_always_the_populations():
    graph = dl.parse_graph("s [selected]; s <- z -> x -> y <- z")
    assert "put s among what is given" in dl.identify(graph, "x", "y").reason
    assert dl.identify(graph, "x", "y", "s").text == "sum_{z} P(y|x,z,s=1) P(z|s=1)"
    assert dl.identify(dl.parse_graph("s [selected]; s <- x -> y"), "x", "y").text == "P(y|x,s=1)"
    assert not dl.identify(dl.parse_graph("s [selected]; x -> y -> s"), "x", "y", "s")
    door = dl.parse_graph("s [selected]; s <- w -> x -> m -> y; x <-> y")
    assert dl.identify(door, "x", "y", "s").method == "front door"


@pytest.mark.parametrize(
    ("text", "exposure", "given", "formula"),
    [
        ("x <- z -> y", "x", (), "P(y)"),
        ("x -> y", "x", (), "P(y|x)"),
        ("z -> x -> y <- z", "x", (), "sum_{z} P(y|x,z) P(z)"),
        ("z -> x -> y <- z; w -> y", "x", "w", "sum_{z} P(y|w,x,z) P(z|w)"),
        ("x -> m -> y; x <-> y", "x", (), "sum_{m} P(m|x) sum_{x'} P(y|m,x') P(x')"),
        ("a -> l -> b -> y <- a; l <-> y", ["a", "b"], (), "sum_{l} P(y|a,b,l) P(l|a)"),
        (NAPKIN, "x", (), "[sum_{w} P(x,y|w,z) P(w)] / [sum_{w} P(x|w,z) P(w)]"),
    ],
)
def test_textbook_formulas(text, exposure, given, formula):
    assert dl.identify(dl.parse_graph(text), exposure, "y", given).text == formula


def test_names_stay_apart_from_the_notation():
    graph = dl.Graph([("x", "x'"), ("x'", "a,b_%")], bidirected=[("x", "a,b_%")])
    found = dl.identify(graph, "x", "a,b_%")
    assert found.text == """sum_{x'} P(x'|x) sum_{x''} P("a,b_%"|x'',x') P(x'')"""
    assert r"\text{a,b\_\%}" in found.latex


def test_the_hash_seed_changes_no_formula():
    code = (
        "import daglens as dl, test_identify as t;"
        "print([str(dl.identify(*t.random_question(s))) for s in range(150)])"
    )
    path = ":".join(sys.path)
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code],
            env={"PYTHONHASHSEED": seed, "PYTHONPATH": f"{path}:{__file__.rpartition('/')[0]}"},
        )
        for seed in "12"
    }
    assert len(outputs) == 1


def test_the_napkin_on_a_sample():
    generator, n = np.random.default_rng(1), 200_000
    u1, u2 = generator.binomial(1, 0.5, (2, n))
    w = generator.binomial(1, 0.05 + 0.45 * u1 + 0.45 * u2)
    z = generator.binomial(1, 0.1 + 0.8 * w)
    x = generator.binomial(1, 0.05 + 0.6 * z + 0.3 * u1)
    y = generator.binomial(1, 0.05 + 0.2 * x + 0.7 * u2)
    found, data = dl.identify(dl.parse_graph(NAPKIN), "x", "y"), {"w": w, "z": z, "x": x, "y": y}
    values = [found.evaluate(data, {"y": 1}, {"x": level}) for level in (0, 1)]
    assert values == pytest.approx([0.4, 0.6], abs=0.006)
    assert "any value of z" in str(found)
    assert pickle.loads(pickle.dumps(found)).text == found.text


def test_a_written_model_gives_fractions():
    model = dl.parse_model(
        "u <- Bernoulli(1/3); x <- Bernoulli(1/4 + u/2); m <- Bernoulli(1/5 + x/2); y <- "
        "Bernoulli(m/3 + u/2)"
    )
    found = dl.identify(model.graph.replace(latent="u"), "x", "y")
    value = found.evaluate(model, {"y": 1}, {"x": 1})
    assert (type(value), value) == (Fraction, dl.probability(model, {"y": 1}, do={"x": 1}))
    assert found.evaluate(model, {"y": [0, 1]}, {"x": 1}) == 1


def test_a_combination_without_rows_is_named_only_where_it_is_needed():
    found = dl.identify(
        dl.parse_graph("age -> drug -> cure <- age; sex -> {drug cure}"), "drug", "cure"
    )
    data = {
        "age": ["young", "young", "old"],
        "sex": ["f", "f", "m"],
        "drug": ["yes", "no", "no"],
        "cure": [1, 0, 1],
        "n": [3, 1, 4],
    }
    assert found.evaluate(data, {"cure": 1}, {"drug": "no"}, counts="n") == 0.5
    with pytest.raises(dl.DataError, match="age = old, drug = yes and sex = m, and there are none"):
        found.evaluate(data, {"cure": 1}, {"drug": "yes"}, counts="n")


def test_a_wide_adjustment_set_needs_no_vast_table():
    names = [f"z{number}" for number in range(40)]
    graph = dl.Graph([("x", "y"), *((z, end) for z in names for end in "xy")])
    data = {"x": [0, 1, 0, 1], "y": [0, 1, 0, 0]} | {z: [0, 0, 1, 1] for z in names}
    assert dl.identify(graph, "x", "y").evaluate(data, {"y": 1}, {"x": 1}) == 0.5


@pytest.mark.parametrize(
    ("event", "do", "given", "message"),
    [
        ({"y": 1}, {}, {}, 'a value of "x" in do'),
        ({"z": 1}, {"x": 1}, {}, 'a value of "y" in event'),
        ({"y": 1}, {"x": 1}, {"z": 1}, "call identify again"),
        ({"y": 7}, {"x": 1}, {}, 'no value "7"'),
        ({"y": 1}, {"x": [0, 1]}, {}, "one value"),
        ("y", {"x": 1}, {}, "must be a dict"),
    ],
)
def test_values_that_do_not_fit_the_question(event, do, given, message):
    found = dl.identify(dl.parse_graph("z -> x -> y"), "x", "y")
    with pytest.raises(dl.DaglensError, match=message):
        found.evaluate({"x": [0, 1], "y": [0, 1]}, event, do, given)


def test_what_cannot_be_evaluated():
    data = {"x": [0, 1, 1], "y": [0.5, 1.25, 2.5]}
    with pytest.raises(dl.DataError, match='needs categories, and "y" has numbers'):
        dl.identify(dl.parse_graph("x -> y"), "x", "y").evaluate(data, {"y": 1}, {"x": 1})
    with pytest.raises(dl.DaglensError, match="is not identified"):
        dl.identify(dl.parse_graph("x -> y; x <-> y"), "x", "y").evaluate(data, {"y": 1}, {"x": 1})
    with pytest.raises(dl.DaglensError, match="marked latent"):
        dl.identify(dl.parse_graph("x -> y; y [latent]"), "x", "y")


def test_a_hedge_is_named_and_drawn():
    graph = dl.parse_graph("a -> x -> m -> y; x <- u -> y; u [latent]; m [latent]; a <-> x")
    found = dl.identify(graph, "x", "y")
    assert (found.hedge.variables, found.remedies) == ({"x", "y"}, ("m", "u"))
    assert "measuring m or u" in str(found)
    assert "hides the effect" in dl.draw(found).svg


def counts_table(cells):
    rows = [(*place, int(count)) for place, count in np.ndenumerate(cells)]
    return dict(zip("zxyn", map(list, zip(*rows, strict=True)), strict=True))


def test_the_bounds_for_vitamin_a():
    # Sommer and Zeger (1991), as Balke and Pearl (1997) give them.
    data = counts_table(np.array([[[74, 11_514], [0, 0]], [[34, 2_385], [12, 9_663]]]))
    found = dl.identify(dl.parse_graph("z -> x -> y; x <-> y"), "x", "y").bounds(data, "n")
    assert (found.method, round(found.lower, 4), round(found.upper, 4)) == (
        "Balke and Pearl",
        -0.1946,
        0.0054,
    )
    plain = dl.identify(dl.parse_graph("x -> y; x <-> y"), "x", "y").bounds(data, "n")
    assert (plain.method, plain.upper - plain.lower) == ("Manski", pytest.approx(1))
    assert plain.risks["1"] == pytest.approx((9_663 / 23_682, 1 - 12 / 23_682))


@pytest.mark.parametrize("seed", range(30))
def test_the_bounds_are_those_of_the_linear_programme(seed):
    generator, levels = np.random.default_rng(seed), 2 + seed % 2
    kinds = list(product(product((0, 1), repeat=levels), product((0, 1), repeat=2)))
    places = list(product(range(levels), (0, 1), (0, 1)))
    shows = np.array([[xs[z] == x and ys[x] == y for xs, ys in kinds] for z, x, y in places], int)
    people = generator.multinomial(1_000, generator.dirichlet([0.15] * len(kinds))) + 1
    data = counts_table((shows @ people).reshape(levels, 2, 2))
    found = dl.identify(dl.parse_graph("z -> x -> y; x <-> y"), "x", "y").bounds(data, "n")
    effect = np.array([ys[1] - ys[0] for _, ys in kinds])
    ends = [
        sign * linprog(sign * effect, A_eq=shows, b_eq=shows @ people / people.sum()).fun
        for sign in (1, -1)
    ]
    assert [found.lower, found.upper] == pytest.approx(ends)


@pytest.mark.parametrize("seed", range(20))
def test_bounds_with_a_conditional_instrument_hold_the_effect(seed):
    graph = dl.parse_graph("w -> z -> x -> y <- w; x <-> y")
    columns, joint = random_joints(graph, seed)
    found = dl.identify(graph, "x", "y").bounds(observed_model(graph, columns, joint({})))
    assert found.instrument == dl.Instrument("z", frozenset("w"))
    for level, (low, high) in found.risks.items():
        assert low <= mass(columns, joint({"x": level}), {"y": 1}) <= high


def test_an_instrument_that_the_counts_refute_is_not_used():
    data = counts_table(np.array([[[90, 0], [5, 5]], [[0, 90], [5, 5]]]))
    found = dl.identify(dl.parse_graph("z -> x -> y; x <-> y"), "x", "y").bounds(data, "n")
    assert found.method == "Manski"
    assert "No instrument could give these counts" in found.notices[0]
