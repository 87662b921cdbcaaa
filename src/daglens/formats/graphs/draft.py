"""A graph under construction, which every reader fills in."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from daglens.errors import DaglensError, LimitError, ParseError, quoted
from daglens.formats.graphs.attributes import MARK_WORDS, OBSERVED, is_true, misspelt_mark
from daglens.graphs.graph import MARKS, Attributes, Edge, Graph, Pair

MAX_EDGES = 5_000_000

_SYMBOLS = {
    "\N{RIGHTWARDS ARROW}": "->",
    "\N{LEFTWARDS ARROW}": "<-",
    "\N{LEFT RIGHT ARROW}": "<->",
}


class Draft:
    def __init__(self, text: str = "") -> None:
        self.text = text
        self.mark_words: Mapping[str, str] = MARK_WORDS
        self.nodes: dict[str, str] = {}
        self.edges: dict[str, list[Pair]] = {"->": [], "<->": []}
        self.marks: dict[str, set[str]] = {mark: set() for mark in MARKS}
        self.positions: dict[str, Any] = {}
        self.attributes: dict[str, str] = {}
        self.node_attributes: dict[str, dict[str, str]] = {}
        self.edge_attributes: dict[Edge, dict[str, str]] = {}

    def error(self, offset: int | None, problem: str) -> DaglensError:
        return (
            DaglensError(problem) if offset is None else ParseError.at(self.text, offset, problem)
        )

    def add_node(self, name: str) -> str:
        """Returns the first copy of the name, so that a large graph holds each only once."""
        return self.nodes.setdefault(name, name)

    def describe_node(self, name: str, attributes: Attributes, offset: int | None = None) -> None:
        """Sort a node's attributes into marks, its position and the rest."""
        self.add_node(name)
        for key, value in attributes.items():
            if mark := self.mark_words.get(key.lower()):
                self._set_mark(name, mark, is_true(value))
            elif key.lower() == OBSERVED:
                self._set_mark(name, "latent", bool(value) and not is_true(value))
            elif key == "pos":
                self.positions[name] = value.removesuffix("!").split(",")
            elif meant := misspelt_mark(key, value):
                raise self.error(offset, f"{quoted(key)} is not a mark. Did you mean {meant}?")
            else:
                self.node_attributes.setdefault(name, {})[key] = value

    def _set_mark(self, name: str, mark: str, is_set: bool) -> None:
        (self.marks[mark].add if is_set else self.marks[mark].discard)(name)

    def connect(
        self,
        lefts: Iterable[str],
        symbol: str,
        rights: Iterable[str],
        attributes: Attributes | None = None,
        offset: int | None = None,
    ) -> None:
        """Join each of `lefts` to each of `rights`, or refuse an edge that no DAG has."""
        symbol = _SYMBOLS.get(symbol, symbol)
        if symbol == "<-":
            lefts, symbol, rights = rights, "->", lefts
        tails, heads = list(map(self.add_node, lefts)), list(map(self.add_node, rights))
        if not (tails and heads):
            raise self.error(offset, "one end of this edge names no variable.")
        if symbol not in self.edges:
            kind = "an undirected edge" if set(symbol) == {"-"} else "a partly directed edge"
            kind += " of a PAG" if "o" in symbol or "@" in symbol else ""
            raise self.error(
                offset,
                f"{tails[0]} {symbol} {heads[0]} is {kind}, "
                "which a DAG cannot hold. Make it ->, <- or <-> (a hidden common cause).",
            )
        if len(self.edges[symbol]) + len(tails) * len(heads) > MAX_EDGES:
            raise LimitError(f"The graph has more than the limit of {MAX_EDGES:,} edges.")
        pairs = [(tail, head) for tail in tails for head in heads]
        self.edges[symbol] += pairs
        if attributes:
            for tail, head in pairs:
                self.edge_attributes.setdefault((tail, symbol, head), {}).update(attributes)

    def finish(self) -> Graph:
        if not self.nodes:
            raise DaglensError('The graph is empty. Write arrows such as "a -> b".')
        return Graph(
            self.edges["->"],
            self.nodes,
            self.edges["<->"],
            positions=self.positions,
            attributes=self.attributes,
            node_attributes=self.node_attributes,
            edge_attributes=self.edge_attributes,
            **self.marks,
        )


def refuse(graph_part: str, format_name: str) -> DaglensError:
    return DaglensError(f"{format_name} cannot hold {graph_part}. dagitty's format and DOT can.")


def lines_with_offsets(text: str) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, stripped, with where it starts."""
    return ((match.start(), match[0].rstrip()) for match in re.finditer(r"[^\s\ufeff].*", text))
