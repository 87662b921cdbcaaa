"""Any text gives a result or a DaglensError. DAGLENS_FUZZ multiplies the number of tries."""

import os
import random

import pytest

import daglens as dl
from daglens.formats.graph_or_model import parse_graph_or_model
from daglens.formats.graphs.files import FORMATS

from cases import BERKELEY, FLOOD, G11, MODELS
from formats.texts import BINNED, HUGIN_CLASS, R_SCRIPT, XDSL

TRIES = 300 * int(os.environ.get("DAGLENS_FUZZ", "1"))
PIECES = [
    *"(){}[]<>-|,;:=\"'`\\\n\t #%/*.0e^~+",
    "->",
    "<->",
    "1e999",
    "nan",
    "\0",
    "é",
    "\ud800",
    "\u2028",
    " if ",
    "noise ",
    "9" * 30,
]


def outcomes(texts, read):
    """How many of the mangled texts were read, and how many refused."""
    rng, counts = random.Random(0), [0, 0]
    for _ in range(TRIES):
        text = rng.choice(texts)
        for _ in range(rng.randint(1, 3)):
            at, source = rng.randrange(len(text) + 1), rng.randrange(len(text) + 1)
            piece = rng.choice([rng.choice(PIECES), text[source : source + rng.randrange(12)]])
            text = text[:at] + piece + text[at + rng.choice([0, 0, 1, 2, 9]) :]
        try:
            read(text)
            counts[0] += 1
        except dl.DaglensError:
            counts[1] += 1
        except Exception as error:
            raise AssertionError(repr(text)) from error
    return counts


@pytest.mark.parametrize("format", [name for name, kind in FORMATS.items() if kind.read])
def test_graphs(format):
    graph = dl.parse_graph(G11).replace(
        exposure="A", positions={n: (k, k % 3) for k, n in enumerate("ABCDEFY")}
    )
    assert (
        min(
            outcomes([dl.format_graph(graph, format)], lambda text: str(parse_graph_or_model(text)))
        )
        > 0
    )


@pytest.mark.parametrize("format", ["bif", "xmlbif", "net", "json"])
def test_networks(format):
    texts = [dl.format_model(dl.parse_model(FLOOD), format)]
    if format == "json":
        truth = dl.parse_model("x <- Normal(0, 1); a <- x + Normal(0, 1) > 0; b <- a; c <- a and b")
        texts.append(dl.format_model(dl.fit(truth.graph, dl.sample(truth, 50, 0))))

    def use(text):
        model = dl.parse_model(text)
        return str(model), model.to_dict(), dl.sample(model, 2, 0), dl.marginals(model)

    assert min(outcomes(texts, use)) > 0


@pytest.mark.parametrize("text", [XDSL, HUGIN_CLASS, BINNED, R_SCRIPT], ids=range(4))
def test_what_is_only_read(text):
    assert min(outcomes([text], lambda text: str(parse_graph_or_model(text)))) > 0


def test_the_model_language():
    def use(text):
        model = dl.parse_model(text)
        return str(model), dl.sample(model, 3, 0), dl.marginals(model)

    assert min(outcomes(list(MODELS.values()), use)) > 0


@pytest.mark.parametrize(
    "text",
    [MODELS["M9"], "O <- Poisson(1); V <- Normal(O, 1); I <- V - O"],
    ids=["finite", "linear"],
)
def test_queries(text):
    model, queries = (
        dl.parse_model(text),
        ["P(I=1 | V in {0, 1}, do(O=0))", "E[I | V]", "Cov[I, V | O>0]", "P(0 < I <= 1)"],
    )
    assert min(outcomes(queries, lambda query: str(dl.query(model, query)))) > 0


def test_tables(tmp_path):
    def use(text):
        (tmp_path / "table.csv").write_bytes(text.encode(errors="surrogatepass"))
        return dl.independence_test(tmp_path / "table.csv", "Admit", "Dept", counts="Freq")

    assert min(outcomes([BERKELEY.read_text()[:200]], use)) > 0
