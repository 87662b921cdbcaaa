"""Whatever daglens writes, it reads back the same; or writing refuses, or warns, by name."""

import itertools
import os
import random

import numpy as np
import pytest

import daglens as dl
from daglens.errors import quoted
from daglens.formats.graph_or_model import parse_graph_or_model
from daglens.formats.graphs.files import FORMATS
from daglens.formats.notices import collected_warnings
from daglens.graphs.diagram import MARKS

TRIES = 150 * int(os.environ.get("DAGLENS_FUZZ", "1"))
PIECES = [
    *"ab1 0.,;:|=~+-*/\\%#&@'\"`()[]{}<>_é体\u201c\u00a0",
    *("->", "--", "//", "/*", "&amp;", "%41", "[1,2]", "1e5", "NA", "if", "from", "to", "sep="),
    *("node", "graph", "dag", "net", "class", "table", "default", "property", "type", "data"),
    *("dagitty(", "Normal(", "position = (1, 2)", "e\u0301", "Graph Edges:"),
]
NODE_KEYS = ["label", "target", "s", "observed", "latent", "pos", "latnet", "node", "a b"]
EDGE_KEYS = ["beta", "dir", "style", "arrowhead", "outcome", "edge"]
VALUES = ["1", "no", "back", "invis", "odot", 'say "x"', "two\nlines", "\\"]


def awkward_names(chance, count):
    names = {}
    while len(names) < count:
        name = "".join(chance.choices(PIECES, k=chance.randint(1, 3)))
        if (name := name if chance.random() < 0.4 else f"v{chance.randrange(99)}").strip():
            names[name] = None
    return list(names)


def random_positions(chance, names):
    numbers = [0, 1.5, -2, 1e-7, 3e100]
    return {n: tuple(chance.choices(numbers, k=2)) for n in names if chance.random() < 0.3}


def random_graph(chance):
    def some(items, share):
        return [item for item in items if chance.random() < share]

    def attributes(keys):
        return {chance.choice(keys): chance.choice(VALUES)}

    names = awkward_names(chance, chance.randint(1, 4))
    pairs = list(itertools.combinations(names, 2))
    edges = some(pairs, 0.7)
    return dl.Graph(
        edges,
        names,
        some(pairs, 0.05),
        positions=random_positions(chance, names),
        node_attributes={name: attributes(NODE_KEYS) for name in some(names, 0.3)},
        edge_attributes={(a, "->", b): attributes(EDGE_KEYS) for a, b in some(edges, 0.3)},
        **{
            mark: some([name], 0.3)
            for mark, name in zip(chance.sample(MARKS, 4), names, strict=False)
        },
    )


def random_model(chance):
    tables, rng = {}, np.random.default_rng(chance.getrandbits(32))
    for name in awkward_names(chance, chance.randint(1, 3)):
        parents = [parent for parent in tables if chance.random() < 0.7]
        states = awkward_names(chance, chance.randint(1, 3))
        shape = [len(tables[parent].states) for parent in parents]
        tables[name] = dl.ProbabilityTable(states, rng.dirichlet([1] * len(states), shape), parents)
    graph = dl.Model(tables).graph.replace(
        positions=random_positions(chance, tables), exposure=list(tables)[: chance.randrange(2)]
    )
    return dl.Model(tables, graph)


def written(write, thing, format, names):
    """The text and the warnings; or no text, if a name was refused or is said to change."""
    with collected_warnings() as warnings:
        try:
            text, refusal = write(thing, format), ""
        except dl.DaglensError as error:
            text, refusal = None, str(error)
    if refusal:
        assert "cannot hold" in refusal
        assert "<->" in refusal or any(quoted(name) in refusal for name in names)
    said = " ".join(warnings)
    return None if any(f"{quoted(n)} will be read back" in said for n in names) else text, said


def assert_same_graph(found, graph, said):
    lost = {mark: () for mark in MARKS if f"the {mark} mark" in said}
    assert not lost.keys() & {"latent", "selected"}
    assert found == graph.replace(**lost)
    assert found.positions == ({} if "positions" in said else graph.positions)


@pytest.mark.parametrize("format", [name for name, kind in FORMATS.items() if kind.read])
def test_graphs(format):
    chance, compared = random.Random(0), 0
    for _ in range(TRIES):
        graph = random_graph(chance)
        text, said = written(dl.format_graph, graph, format, graph.nodes)
        if text is not None:
            assert_same_graph(parse_graph_or_model(text), graph, said)
            compared += 1
    assert compared > TRIES * (0.8 if format in ("dagitty", "dot", "gml") else 0.3)


@pytest.mark.parametrize("format", ["bif", "xmlbif", "net", "json"])
def test_models(format):
    chance, compared = random.Random(0), 0
    for _ in range(TRIES):
        model = random_model(chance)
        names = [*model.states, *itertools.chain(*model.states.values())]
        text, said = written(dl.format_model, model, format, names)
        if text is not None:
            found = parse_graph_or_model(text)
            assert found.tables == model.tables
            assert_same_graph(found.graph, model.graph, said)
            compared += 1
    assert compared > TRIES * 0.7
