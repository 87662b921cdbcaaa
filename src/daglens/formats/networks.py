"""Knows the file of a network by its start, so that reading a graph loads no reader of models."""

import re

from daglens.errors import ParseError
from daglens.graphs.graph import Graph

_COMMENTS = r"(?:[\s\ufeff]++|(?://|[%#]).*+|/\*[\s\S]*?\*/)*+"
_NETWORK = re.compile(
    rf'(?i){_COMMENTS}(<[?!]|<(BIF|smile|graphml)\b|\{{\s*"format"'
    r"|(network\b(?![\w.]*\s*=)[^{\n<>;\[]*|net\s*|class\s+\w+\s*)\{"
    r"|(variable|(discrete\s+)?node) [^{\n<>-]*\s*\{\s*(type|states|label))"
)


class NoTablesError(ParseError):
    """A network whose probabilities cannot be read, although its `graph` can."""

    graph: Graph


def is_network(text: str) -> bool:
    return bool(_NETWORK.match(text))


def graph_of_network(text: str) -> Graph:
    from daglens.formats.models.files import parse_model

    try:
        return parse_model(text).graph
    except NoTablesError as error:
        return error.graph
