import gzip
import random

import pytest

import daglens as dl

import oracles
from cases import error_from


def test_headerless_chain_and_names():
    graph = dl.parse_graph('"Größe (cm)" -> bmi.z <- "体重" <- "a, b"')
    assert graph.nodes == ("Größe (cm)", "bmi.z", "体重", "a, b")
    assert graph.edges == (("Größe (cm)", "bmi.z"), ("体重", "bmi.z"), ("a, b", "体重"))


@pytest.mark.parametrize(
    "text",
    [
        "a->b a->c b<->c",
        "dag{a -> {b c}; c <-> b}",
        "DAG study {\r\n {b, c} <- a # why\r\n /* also */ b <-> c // end\r\n}",
        "a -> {b <-> c}",
        "g <- dagitty('dag{ a -> {b <-> c} }')",
        'dag { graph [bb="0,0,1,1"] b \u2190 \u201ca\u201d \u2192 c \u2194 b }',
    ],
)
def test_spellings_of_one_graph(text):
    assert dl.parse_graph(text) == dl.Graph([["a", "b"], ["a", "c"]], bidirected=[("b", "c")])


def test_names_that_look_like_keywords():
    assert dl.parse_graph("dag -> magnesium -> {graph 2nd वजन}").nodes == (
        "dag",
        "magnesium",
        "graph",
        "2nd",
        "वजन",
    )


def test_marks_positions_and_attributes():
    graph = dl.parse_graph(
        'dag { bb="0,0,1,1" x [exposure,pos="-1.5,2"] y [o] {u v} [Latent] z [adjusted; label="Z"]'
        " s [selected] x -> y [beta=-0.2] y <-> x [beta=.1] }"
    )
    marks = [graph.exposure, graph.outcome, graph.latent, graph.adjusted, graph.selected]
    assert marks == [{"x"}, {"y"}, {"u", "v"}, {"z"}, {"s"}]
    assert graph.positions == {"x": (-1.5, 2)}
    assert graph.node_attributes == {"z": {"label": "Z"}}
    assert graph.edge_attributes == {
        ("x", "->", "y"): {"beta": "-0.2"},
        ("x", "<->", "y"): {"beta": ".1"},
    }
    again = dl.parse_graph(dl.format_graph(graph))
    assert again == graph
    for part in ("positions", "attributes", "node_attributes", "edge_attributes"):
        assert getattr(again, part) == getattr(graph, part)


def test_write_then_read():
    awkward = dl.Graph(
        nodes=['say "hi"', "back\\", "a\\\\b", "a\\b", "x-ray", " pad ", "{", "#1", "é"]
    )
    for graph in [awkward, *map(oracles.random_graph, range(30))]:
        assert dl.parse_graph(str(graph)) == graph


@pytest.mark.parametrize(
    ("text", "line", "column", "message"),
    [
        ("dag { age -> x-ray }", 1, 15, 'double quotes: "x-ray"'),
        ("a -> b\nb -> -> c", 2, 6, "b -> -> c\n       ^"),
        ("dag {\n a -> b\n", 2, 8, "closing } is missing"),
        ("a ->", 1, 5, "name is missing"),
        ('a -> "b\nc -> d', 1, 6, "never closed"),
        ("a -> b, c", 1, 7, "{b c}"),
        ("a -- b", 1, 3, "a -- b is an undirected edge"),
        ("a @-> b", 1, 3, "partly directed"),
        ("u [latnet]", 1, 4, "Did you mean latent"),
        ("x -> y [outcome]", 1, 9, "y [outcome]"),
        ("age -> blood pressure -> stroke", 1, 8, "if blood pressure is one name"),
        ("a -> {}", 1, 3, "names no variable"),
    ],
)
def test_syntax_errors_show_the_place(text, line, column, message):
    with pytest.raises(dl.ParseError) as raised:
        dl.parse_graph(text)
    assert (raised.value.line, raised.value.column) == (line, column)
    assert message in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_in_any_encoding(encoding, tmp_path):
    content = 'dag {\r\n"Décès" <- Größe\r\n}'.encode(encoding)
    for name, saved in [("plain.txt", content), ("packed.gz", gzip.compress(content))]:
        (tmp_path / name).write_bytes(saved)
        assert dl.read_graph(tmp_path / name).edges == (("Größe", "Décès"),)


def test_unreadable_files(tmp_path):
    assert "No such file" in error_from(dl.read_graph, tmp_path / "absent")
    (tmp_path / "empty").touch()
    assert "empty" in error_from(dl.read_graph, tmp_path / "empty")
    (tmp_path / "picture").write_bytes(b"\x89PNG\0\0\x81\x8d")
    assert "not text" in error_from(dl.read_graph, tmp_path / "picture")


def test_any_text_gives_a_graph_or_a_clear_error():
    chance, outcomes = random.Random(0), set()
    tokens = ["a", "b", "dag", *'{}[]";,=\\\n#', "->", "<-", "<->", "--", "pos", "latent", "1", " "]
    for _ in range(4_000):
        try:
            outcomes.add(
                type(dl.parse_graph(" ".join(chance.choices(tokens, k=chance.randint(0, 7)))))
            )
        except dl.DaglensError as error:
            outcomes.add(type(error))
    assert {dl.Graph, dl.ParseError} <= outcomes


def test_words_side_by_side_keep_dagittys_meaning_inside_its_braces(caplog):
    assert len(dl.parse_graph("dag { rain -> mud pipe -> mud }").edges) == 2
    assert "mud pipe" in caplog.text


@pytest.mark.parametrize("seed", range(30))
def test_long_runs_of_plain_lines_read_as_they_do_one_at_a_time(seed):
    draw = random.Random(seed)
    others = [
        "{a} [latent]",
        "{a} <- z",
        '"{a} " -> {b}',
        "{a}\n-> {b}",
        "w -> {{\n{a}\n{b}\n}}",
        "# {a}",
    ]
    lines = []
    for _ in range(80):
        a, b = (f"v{number}" for number in sorted(draw.sample(range(40), 2)))
        forms = others if draw.random() < 0.08 else ["{a} -> {b}", "{a}", " {a}->{b};\r"]
        lines.append(draw.choice(forms).format(a=a, b=b))
    at_once, singly = (
        dl.parse_graph("dag {\n" + end.join(lines) + "\n}") for end in ("\n", " #\n")
    )
    assert (at_once.nodes, at_once.edges, at_once.latent) == (
        singly.nodes,
        singly.edges,
        singly.latent,
    )
