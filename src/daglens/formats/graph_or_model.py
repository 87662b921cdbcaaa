"""Text or a file that may hold a graph or a model."""

import re
from typing import TYPE_CHECKING

from daglens._util.files import PathLike, read_text
from daglens.errors import located_in
from daglens.formats.graphs import bnlearn, csv_tables, r_script, tetrad
from daglens.formats.graphs.files import MAX_GRAPH_BYTES, format_by_name, parse_graph
from daglens.formats.networks import NoTablesError, is_network
from daglens.formats.notices import warn
from daglens.graphs.classes.graph_class import AnyGraph

if TYPE_CHECKING:
    from daglens.models.model import Model

_DISTRIBUTIONS = "Bernoulli|Categorical|Binomial|(?:Discrete)?Uniform|Poisson|Normal|Exponential"
_DRAW = re.compile(rf"(?i)\b(?:{_DISTRIBUTIONS})\s*\(")
_NOT_CODE = re.compile(r'"(?:\\.|[^"\\\n])*+"|(?:#|//).*')


def is_model(text: str) -> bool:
    """`a <- b` could be either, so the model language is known by its draws."""
    if is_network(text):
        return True
    code = _NOT_CODE.sub("", text) if _DRAW.search(text) else ""
    if not _DRAW.search(code) or "->" in code:
        return False
    # A script may fit a regression, and these formats leave any name unquoted.
    others = (r_script.recognises, tetrad.recognises, bnlearn.recognises, csv_tables.has_heading)
    if any(recognises(text) for recognises in others):
        return False
    return bool(re.search("<-|[=~\u2190]", code))


def parse_graph_or_model(text: str, graph_format: str | None = None) -> "Model | AnyGraph":
    if graph_format or not is_model(text):
        return parse_graph(text, graph_format)
    from daglens.formats.models.files import parse_model

    try:
        return parse_model(text)
    except NoTablesError as error:
        warn(f"Read as a graph: {error}")
        return error.graph


def read_graph_or_model(path: PathLike, graph_format: str | None = None) -> "Model | AnyGraph":
    text = read_text(path, MAX_GRAPH_BYTES)
    with located_in(path):
        return parse_graph_or_model(text, graph_format or format_by_name(path))
