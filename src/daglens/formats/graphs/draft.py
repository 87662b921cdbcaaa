"""A graph under construction, which every reader fills in."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from daglens.errors import CycleError, DaglensError, LimitError, ParseError, quoted
from daglens.formats.graphs.attributes import MARK_WORDS, OBSERVED, is_true, misspelt_mark
from daglens.graphs.classes.graph_class import AnyGraph, GraphClass
from daglens.graphs.diagram import DAG, MAG, MARKS, PAG, PDAG, Attributes, Diagram, Edge, Pair
from daglens.graphs.graph import Graph

MAX_EDGES = 5_000_000

_SYMBOLS = {
    "\N{RIGHTWARDS ARROW}": "->",
    "\N{LEFTWARDS ARROW}": "<-",
    "\N{LEFT RIGHT ARROW}": "<->",
    "---": "--",
    "-->": "->",
    "<--": "<-",
}
_CIRCLED = ("o->", "<-o", "o-o", "o--", "--o")
_HELD = {DAG: (), PDAG: ("--",), MAG: ("--",), PAG: ("--", *_CIRCLED), None: ("--", *_CIRCLED)}
KIND_ATTRIBUTE = "graph_class"  # where a format has no heading for it


class Draft:
    def __init__(self, text: str = "") -> None:
        self.text = text
        self.kind: str | None = DAG  # None leaves it to the edges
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
        """Join each of `lefts` to each of `rights`, or refuse an edge of another kind."""
        written, symbol = symbol, _SYMBOLS.get(symbol, symbol.replace("@", "o"))
        if symbol == "<-":
            lefts, symbol, rights = rights, "->", lefts
        tails, heads = list(map(self.add_node, lefts)), list(map(self.add_node, rights))
        if not (tails and heads):
            raise self.error(offset, "one end of this edge names no variable.")
        if symbol not in ("->", "<->", *_HELD[self.kind]):
            raise self.error(offset, self._refusal(f"{tails[0]} {written} {heads[0]}", symbol))
        self._require_room(symbol, len(tails) * len(heads))
        pairs = [(tail, head) for tail in tails for head in heads]
        self.edges[symbol] += pairs
        if attributes:
            for tail, head in pairs:
                self.edge_attributes.setdefault((tail, symbol, head), {}).update(attributes)

    def add_arrows(self, pairs: Collection[Pair]) -> None:
        """Between nodes that it has."""
        self._require_room("->", len(pairs))
        self.edges["->"] += [(self.nodes[tail], self.nodes[head]) for tail, head in pairs]

    def _require_room(self, symbol: str, more: int) -> None:
        if len(self.edges.setdefault(symbol, [])) + more > MAX_EDGES:
            raise LimitError(f"The graph has more than the limit of {MAX_EDGES:,} edges.")

    def _refusal(self, edge: str, symbol: str) -> str:
        what, kind = (
            ("an undirected edge", PDAG) if symbol == "--" else ("a partly directed edge", PAG)
        )
        advice = (
            f" For a class of diagrams, write {kind} {{ ... }} in dagitty's text."
            if symbol in _HELD[kind]
            else ""
        )
        return (
            f"{edge} is {what}{' of a PAG' * (symbol in _CIRCLED)}, which a "
            f"{str(self.kind).upper()} cannot hold. Make it ->, <- or <-> (a hidden common "
            f"cause).{advice}"
        )

    def finish(self) -> Graph:
        with self._kept_for_mending():
            return Graph(self.edges["->"], bidirected=self.edges["<->"], **self._besides_edges())

    def finish_any(self) -> AnyGraph:
        """A PDAG with no undirected edge has one member, and is read as that."""
        kind = (
            self.kind
            or self.attributes.pop(KIND_ATTRIBUTE, "").lower()
            or kind_shown_by(self.edges)
        )
        if kind in (DAG, PDAG) and kind_shown_by(self.edges) == DAG:
            return self.finish()
        with self._kept_for_mending():
            return GraphClass.of(kind, self.all_edges, **self._besides_edges())

    @property
    def all_edges(self) -> list[Edge]:
        return [(a, symbol, b) for symbol, pairs in self.edges.items() for a, b in pairs]

    def variables(self) -> Graph:
        """With no edges, and so with no cycle."""
        parts = self._besides_edges()
        del parts["edge_attributes"]
        return Graph(**parts)

    @contextmanager
    def _kept_for_mending(self) -> Iterator[None]:
        try:
            yield
        except CycleError as error:
            error.draft = self
            raise

    def _besides_edges(self) -> dict[str, Any]:
        if not self.nodes:
            raise DaglensError('The graph is empty. Write arrows such as "a -> b".')
        parts = ("nodes", "positions", "attributes", "node_attributes", "edge_attributes")
        return {part: getattr(self, part) for part in parts} | self.marks


def kind_shown_by(symbols: Collection[str]) -> str:
    return (
        PAG if any(symbol in _CIRCLED for symbol in symbols) else PDAG if "--" in symbols else DAG
    )


def kind_attribute(graph: Diagram) -> dict[str, str]:
    """Says what kind a graph is, if its edges would be read as another's."""
    shown = kind_shown_by({symbol for _, symbol, _ in graph.all_edges})
    return {} if graph.kind in (shown, PDAG) else {KIND_ATTRIBUTE: graph.kind}


def refuse(graph_part: str, format_name: str) -> DaglensError:
    return DaglensError(f"{format_name} cannot hold {graph_part}. dagitty's format and DOT can.")


def lines_with_offsets(text: str) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, stripped, with where it starts."""
    return ((match.start(), match[0].rstrip()) for match in re.finditer(r"[^\s\ufeff].*", text))
