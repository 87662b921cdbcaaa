import pickle
import random
from itertools import combinations, permutations

import class_oracles
import pytest

import daglens as dl

import oracles


def small_hidden_graph(seed, selection=False, most_edges=6):
    """Five observed variables, with few enough edges to try every MAG."""
    chance = random.Random(seed)
    while True:
        names = chance.sample("abcdefg", 6 if selection else 5)
        pairs = list(combinations(names, 2))
        graph = dl.Graph(
            chance.sample(pairs, chance.randint(2, 6)),
            names,
            chance.sample(pairs, chance.randint(0, 3)),
            selected=chance.choice(names[2:]) if selection else (),
        )
        if len(dl.implications(graph).untestable) <= most_edges:
            return graph


def valid_in_all(dags, xs, ys):
    return set.intersection(*(oracles.adjustment_sets(dag, xs, ys) for dag in dags))


def assert_adjustment_agrees(found, dags, xs, ys):
    valid = valid_in_all(dags, xs, ys)
    assert set(dl.adjustment_sets(found, xs, ys, kind="all")) == valid
    minimal = dl.adjustment_sets(found, xs, ys)
    assert set(minimal) == oracles.minimal(valid)
    assert set(dl.adjustment_sets(found, xs, ys, kind="optimal")) <= valid
    assert bool(minimal.reason) != bool(valid)
    assert str(minimal)
    for given in oracles.subsets(set(found.nodes) - xs - ys):
        verdict = dl.check_adjustment(found, xs, ys, given)
        assert verdict.valid == (given in valid)
        assert verdict.reason.startswith("It closes") == verdict.valid
        assert verdict.valid != bool(verdict.unsettled or verdict.forbidden or verdict.open_paths)


def assert_paths_agree(found, dags, xs, ys, given):
    explained = dl.explain(found, xs, ys, given, limit=None)
    assert {oracles.separated(dag, xs, ys, given) for dag in dags} == {explained.separated}
    assert any(path.open for path in explained.paths) != explained.separated
    for dag in dags:
        by_nodes = {
            tuple(name for name in path[0] if name in found): path
            for path in oracles.paths(dag, xs, ys)
        }
        for path in explained.paths:
            blockers = oracles.blockers(dag, by_nodes[path.nodes], given)
            assert path.open != bool(blockers)
            assert set(path.blocked_at) <= set(blockers)


@pytest.mark.parametrize("seed", [*range(80), 424, 467])
def test_a_pdag_answers_as_all_its_members_do(seed):
    pdag, dags = class_oracles.random_pdag(seed)
    assert pdag.member() in dags
    always = set.intersection(*(set(dag.edges) for dag in dags))
    assert {(a, b) for a in pdag.ends for b in pdag.ends[a] if pdag.symbol(a, b) == "->"} == always
    for statement in dl.implications(pdag):
        assert all(oracles.separated(d, statement.x, statement.y, statement.given) for d in dags)
    for question in range(3):
        xs, ys, rest = oracles.random_question(pdag, 3 * seed + question)
        assert_paths_agree(pdag, dags, xs, ys, rest[:question])
        assert_adjustment_agrees(pdag, dags, xs, ys)
        for a, _, b in dl.adjustment_sets(pdag, xs, ys).unsettled:
            assert {(a, b) in dag.edges for dag in dags} == {True, False}


@pytest.mark.parametrize("seed", [*range(24), 261])
def test_a_mag_and_a_pag_answer_as_all_their_members_do(seed):
    graph = small_hidden_graph(seed)
    mag, pag, mags = dl.to_mag(graph), dl.to_pag(graph), class_oracles.equivalent_mags(graph)
    assert pag.marks == class_oracles.shared_marks(mags)
    assert dl.to_mag(pag.member()).marks in [class_oracles.shared_marks([each]) for each in mags]
    own = next(each for each in mags if class_oracles.shared_marks([each]) == mag.marks)
    behind_mag = [graph, *class_oracles.dags_behind(graph.nodes, own)]
    behind_pag = [dag for each in mags for dag in class_oracles.dags_behind(graph.nodes, each)]
    for question in range(4):
        xs, ys, rest = oracles.random_question(graph, 4 * seed + question)
        canonical = [class_oracles.dag_of_mag(graph.nodes, each) for each in mags]
        assert_paths_agree(pag, canonical, xs, ys, rest[:question])
        assert_adjustment_agrees(mag, behind_mag, xs, ys)
        assert_adjustment_agrees(pag, behind_pag, xs, ys)


@pytest.mark.parametrize("seed", range(25))
def test_selection_gives_the_marks_that_all_equivalent_mags_share(seed):
    graph = small_hidden_graph(seed, selection=True, most_edges=5)
    mags = class_oracles.equivalent_mags(graph, class_oracles.ENDS)
    pag = dl.to_pag(graph)
    assert pag.marks == class_oracles.shared_marks(mags)
    xs, ys, rest = oracles.random_question(pag, seed)
    assert_paths_agree(
        pag, [class_oracles.dag_of_mag(pag.nodes, m) for m in mags], xs, ys, rest[:1]
    )


@pytest.mark.parametrize("seed", range(100))
def test_a_mag_and_a_pag_keep_the_observed_independences(seed):
    graph = oracles.random_graph(seed, 7)
    wanted = class_oracles.observed_independences(graph)
    for found in (dl.to_mag(graph), dl.to_pag(graph)):
        assert class_oracles.observed_independences(found.member()) == wanted
        assert dl.equivalent(found, graph)
        for format in ("dagitty", "dot", "tetrad"):
            assert dl.parse_graph(dl.format_graph(found, format)) == found
        assert pickle.loads(pickle.dumps(found)) == found
        assert dl.draw(found).svg.count("<circle") >= "".join(e[1] for e in found.edges).count("o")


@pytest.mark.parametrize("seed", range(150))
def test_observed_equivalence_is_having_the_same_observed_independences(seed):
    chance, first = random.Random(seed), oracles.random_graph(seed, 6)
    pair = tuple(chance.sample(first.nodes, 2))
    second = first.replace(
        edges=[edge for edge in first.edges if set(edge) != set(pair) or chance.random() < 0.3],
        bidirected=[*first.bidirected, pair],
    )
    one, other = map(class_oracles.observed_independences, (first, second))
    found = dl.equivalent(first, second, observed=True)
    assert bool(found) == (one == other)
    if s := found.statement:
        own, rest = (one, other) if found.holds_in == "first" else (other, one)
        assert (*sorted(s.x | s.y), s.given) in own - rest


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        # A discriminating path, with and without a collider at its end.
        ("a -> b <-> c; b -> d; c -> d", {("b", "d"): "-->", ("c", "d"): "-->"}),
        ("a -> b <-> c <-> d; b -> d", {("b", "c"): "<->", ("c", "d"): "<->"}),
        ("a -> b -> d; a -> c -> d", {("b", "d"): "-->", ("a", "b"): "o-o"}),
        ("s [selected]; t [selected]; a -> b -> s <- c <- a; c -> t", {("a", "b"): "o-o"}),
    ],
)
def test_known_pags(text, marks):
    assert marks.items() <= dl.to_pag(dl.parse_graph(text)).marks.items()


def test_a_cycle_of_selection_has_tails():
    ring = dl.parse_graph("mag { a -- b -- c -- d -- a; a -> e }")
    assert set(dl.to_pag(ring).marks.values()) == {"---", "--o"}
    assert dl.d_separated(ring, "a", "c", ["b", "d"])
    assert [path.text for path in dl.explain(ring, "e", "c", "b").paths] == [
        "e <- a -- d -- c",
        "e <- a -- b -- c",
    ]
    with pytest.raises(dl.DaglensError, match="stand for selection"):
        dl.adjustment_sets(ring, "a", "e")


def test_adjusting_in_a_class_whose_loose_edge_is_far_away():
    found = dl.parse_graph(
        "pdag { age -- income; age -> drug; clinic -> drug; drug -> cure; age -> cure }"
    )
    assert list(dl.adjustment_sets(found, "drug", "cure")) == [{"age"}]


def test_the_edge_that_would_settle_an_effect_is_named():
    found = dl.adjustment_sets(dl.parse_graph("pdag { x -- w; w -> y <- z; x -> y }"), "x", "y")
    assert found.unsettled == (("x", "--", "w"),)
    assert "If x -> w, adjust for nothing.\n  If w -> x, adjust for w." in str(found)
    assert (
        "may hide a common cause"
        in dl.adjustment_sets(dl.parse_graph("mag { x -> y }"), "x", "y").reason
    )
    assert dl.check_adjustment(dl.parse_graph("mag { z -> x -> y }"), "x", "y", [])


def test_knowledge_can_rule_out_a_chain_of_undirected_edges():
    found = dl.parse_graph("pdag { x -- w -- y; y -> x }")
    assert not dl.adjustment_sets(found, "x", "y").unsettled


def test_a_hidden_cause_in_a_pdag_is_one():
    found = dl.parse_graph("pdag { x <-> y; x -> y; z -- x; a -- b }")
    assert found.symbol("x", "z") == "->"
    assert [path.text for path in dl.adjustment_sets(found, "x", "y").open_paths] == ["x <-> y"]


def test_no_answer_depends_on_the_order_of_the_edges():
    edges = [("a", "--", "b"), ("b", "--", "c"), ("a", "--", "c"), ("c", "--", "d")]
    classes = [dl.GraphClass.of("pdag", order) for order in permutations(edges)]
    assert (
        len({(c.member(), str(dl.implications(c)), str(dl.explain(c, "a", "d"))) for c in classes})
        == 1
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pdag { a -- b -- c -- d -- a }", "No DAG has just these colliders"),
        ("pdag { a -> b -- c <- d }", "b -- c"),
        ("mag { a -> b -> d; a <-> d }", "a is no cause of d, but it is"),
        ("mag { a -> b -- d }", "b has both an arrowhead and an undirected edge"),
        ("mag { a <-> b <-> c <-> d; b -> d; c -> a }", "need the edge a <-> d"),
        ("pag { a @-> b @-@ c <-@ d }", "not the PAG of any diagram"),
        ("pag { a @-> b <-@ c; b -> d; c @-> d }", "can have no circle there"),
    ],
)
def test_a_class_with_no_member_is_drawn_but_answers_nothing(text, message):
    found = dl.parse_graph(text)
    assert dl.draw(found).svg
    with pytest.raises(dl.DaglensError, match=message):
        dl.d_separated(found, "a", "d")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pdag { a -> b -> c -> a; c -- d }", "cycle"),
        ("pdag { a -- b; a -> b }", "has both"),
        ("mag { a -> b; a <-> b }", "has both"),
        ("mag { a @-> b }", "partly directed edge of a PAG"),
        ("pag { a -- a }", "itself"),
        ("pag { a [latent]; a @-> b }", "only observed"),
        ("dag { a -- b }", "write pdag"),
    ],
)
def test_text_that_is_no_class(text, message):
    with pytest.raises(dl.DaglensError, match=message):
        dl.parse_graph(text)


def test_each_spelling_of_a_pag():
    wanted = dl.GraphClass.of(
        "pag", [("a", "o->", "c"), ("c", "<-o", "b"), ("c", "->", "o"), ("a", "o-o", "e")]
    )
    texts = [
        "pag { a @-> c <-@ b; c -> o; e @-@ a }",
        "# found\nPAG { a o-> c <-o b\n c -> o\n e o-o a }",
        "Graph Nodes:\na;b;c;o;e\n\nGraph Edges:\n1. a o-> c\n2. b o-> c\n3. c --> o dd nl\n4. e "
        "o-o a\n",
        "digraph { edge [dir=both, arrowtail=odot]; a -> c; b -> c; a -> e [arrowhead=odot]; c -> "
        "o [arrowtail=none] }",
        'g <- dagitty("pag { a @-> c <-@ b; c -> o; e @-@ a }")',
    ]
    assert [dl.parse_graph(text) for text in texts] == [wanted] * len(texts)


def test_marks_and_positions_of_a_class_survive_a_file():
    found = dl.parse_graph(
        'pdag { a [exposure, pos="1,2"]; b [outcome, pos="3,4"]; b -- a [beta=2] }'
    )
    for format in ("dagitty", "dot"):
        again = dl.parse_graph(dl.format_graph(found, format))
        assert (again, again.positions) == (found, {"a": (1, 2), "b": (3, 4)})
        assert again.edge_attributes == {("a", "--", "b"): {"beta": "2"}}
    assert dl.parse_graph("pdag { a -> b <- c }") == dl.parse_graph("a -> b <- c")


def test_what_discover_and_equivalence_class_give_are_classes():
    graph = dl.parse_graph("a -> b -> c <- d; c -> e")
    for found in (dl.discover(graph), dl.equivalence_class(graph)):
        assert dl.parse_graph(dl.format_graph(found)) == found
        assert list(dl.adjustment_sets(found, "c", "e")) == [set()]
        assert not dl.adjustment_sets(found, "a", "e")


def test_a_class_is_checked_against_a_table():
    model = dl.parse_model(
        "a <- Bernoulli(1/2); b <- Bernoulli(1/4 + a/2); c <- Bernoulli(1/4 + b/2)"
    )
    data = dl.sample(model, 2_000, seed=1)
    for kind, line in (("pdag", "--"), ("mag", "--"), ("pag", "@-@")):
        assert (
            dl.check(dl.parse_graph(f"{kind} {{ a {line} b {line} c }}"), data).verdict
            == "not contradicted"
        )
        report = dl.check(dl.parse_graph(f"{kind} {{ a {line} c {line} b }}"), data)
        assert report.verdict == "contradicted"
        for view in (str(report), report.to_html(), str(pickle.loads(pickle.dumps(report)))):
            assert "--as member" in " ".join(view.split())
        assert report.to_dict()["repairs"] is None


@pytest.mark.parametrize(
    "call",
    [
        dl.factorize,
        dl.random_model,
        dl.to_networkx,
        dl.to_mag,
        lambda g: dl.fit(g, {"a": [0, 1], "b": [0, 1]}),
        lambda g: dl.repairs(g, {"a": [0, 1], "b": [0, 1]}),
        lambda g: dl.format_graph(g, "bnlearn"),
        lambda g: dl.adjustment_sets(g, "a", "b", effect="direct"),
        *(
            lambda g, ask=ask: ask(g, "a", "b")
            for ask in (dl.identify, dl.instruments, dl.front_door_sets, dl.roles, dl.witness)
        ),
    ],
)
@pytest.mark.parametrize("text", ["pdag { a -- b }", "pag { a @-@ b }"])
def test_what_needs_one_dag_says_how_to_get_one(call, text):
    with pytest.raises(dl.DaglensError, match=rf"(?s){text[:4].strip().upper()}.*--as member"):
        call(dl.parse_graph(text))
