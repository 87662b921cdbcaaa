"""Text or a file that may hold a graph or a model."""

import re
from typing import TYPE_CHECKING

from daglens._util.files import PathLike, read_text
from daglens.errors import located_in
from daglens.formats.graphs.files import MAX_GRAPH_BYTES, format_by_name, parse_graph
from daglens.graphs.graph import Graph

if TYPE_CHECKING:
    from daglens.models.model import Model

_COMMENTS = r"(?:[\s\ufeff]++|(?://|[%#]).*+|/\*[\s\S]*?\*/)*+"
_DISTRIBUTIONS = "Bernoulli|Categorical|Binomial|(?:Discrete)?Uniform|Poisson|Normal|Exponential"
# Kept apart from the readers of models, so that reading a graph does not load them.
_NETWORK = re.compile(
    rf'(?i){_COMMENTS}(<[?!]|<BIF|\{{\s*"format"|(network\b[^{{\n<>;\[]*|net\s*)\{{'
    r"|(variable|node) [^{\n<>-]*\s*\{\s*(type|states|label))"
)
_DRAW = re.compile(rf"(?i)\b(?:{_DISTRIBUTIONS})\s*\(")
_NOT_CODE = re.compile(r'"(?:\\.|[^"\\\n])*+"|(?:#|//).*')


def is_model(text: str) -> bool:
    """`a <- b` could be either, so the model language is known by its draws."""
    if _NETWORK.match(text):
        return True
    code = _NOT_CODE.sub("", text) if _DRAW.search(text) else ""
    return bool(_DRAW.search(code)) and "->" not in code and bool(re.search("<-|[=~\u2190]", code))


def parse_graph_or_model(text: str, graph_format: str | None = None) -> "Model | Graph":
    if graph_format or not is_model(text):
        return parse_graph(text, graph_format)
    from daglens.formats.models.files import parse_model

    return parse_model(text)


def read_graph_or_model(path: PathLike, graph_format: str | None = None) -> "Model | Graph":
    text = read_text(path, MAX_GRAPH_BYTES)
    with located_in(path):
        return parse_graph_or_model(text, graph_format or format_by_name(path))
