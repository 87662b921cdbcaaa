"""Graphviz's DOT, with the single quotes of DiagrammeR.

`dir=both` is a hidden common cause, `dir=none` an undirected edge, and `odot` the circle of a PAG.
"""

import re
from typing import Any

from lark import Token

from daglens._util.parsing import SPACE, in_quotes, unquote
from daglens.formats.graphs.attributes import (
    END_KEYS,
    FLAG,
    MARK_WORDS,
    OBSERVED,
    drawn_symbol,
    warn_of_clashes,
    written_attributes,
)
from daglens.formats.graphs.draft import kind_attribute
from daglens.formats.graphs.grammar import Reader
from daglens.graphs.classes.graph_class import AnyGraph
from daglens.graphs.diagram import MARKS, Attributes, Diagram

_GRAMMAR = rf"""
start: HEADER open _body "}}" ";"?
_body: (statement | setting | defaults | ";")*
setting: name "=" value
defaults: DEFAULTS attributes
statement: end (EDGE end)* attributes?
?end: nodes | subgraph
nodes: node ("," node)*
node: name (":" name)*
subgraph: (_SUBGRAPH name?)? open _body "}}"
open: "{{"
attributes: ("[" (attribute | ";" | ",")* "]")+
attribute: name ("=" value)?
?name: WORD | STRING
?value: name | HTML

HEADER.3: /(strict\s+)?(digraph|graph)\b\s*(\w+|"[^"\n]*"|'[^'\n]*')?/i
DEFAULTS.2: /(node|edge|graph)(?=\s*\[)/i
_SUBGRAPH.2: /subgraph\b/i
EDGE.2: /<->|->|<-|--/
WORD: /-?[\w.\u0300-\uffff]+/
STRING: /"(\\[\s\S]|[^"\\])*"|'(\\.|[^'\\])*'/
HTML: /<([^<>]|<[^<>]*>)*>/
%ignore /{SPACE}/
"""
_LOOKS = {
    "<->": {"dir": "both", "style": "dashed"},
    "--": {"dir": "none"},
    "o->": {"dir": "both", "arrowtail": "odot", "arrowhead": "normal"},
    "o-o": {"dir": "both", "arrowtail": "odot", "arrowhead": "odot"},
    "o--": {"dir": "both", "arrowtail": "odot", "arrowhead": "none"},
}
_KEYWORDS = ("node", "edge", "graph", "digraph", "subgraph", "strict")


class _DotReader(Reader):
    grammar = _GRAMMAR

    def begin(self) -> None:
        self.draft.kind = None
        self.is_undirected = not re.match(rf"(?i)(?>{SPACE})*+(strict\s+)?digraph", self.draft.text)
        self.scopes: list[dict[str, dict[str, str]]] = [{"node": {}, "edge": {}}]

    def open(self, _parts: list[Any]) -> None:
        self.scopes.append({kind: dict(values) for kind, values in self.scopes[-1].items()})

    def subgraph(self, parts: list[Any]) -> list[str]:
        self.scopes.pop()
        return list(
            dict.fromkeys(name for part in parts if isinstance(part, list) for name in part)
        )

    def setting(self, parts: list[Token]) -> None:
        if len(self.scopes) == 2:
            self.draft.attributes[unquote(parts[0])] = unquote(parts[1])

    def defaults(self, parts: list[Any]) -> None:
        kind = parts[0].lower()
        if kind != "graph":
            self.scopes[-1][kind] |= parts[1]
        elif len(self.scopes) == 2:
            self.draft.attributes |= parts[1]

    def attribute(self, parts: list[Token]) -> tuple[str, str]:
        return unquote(parts[0]), " ".join(unquote(parts[1]).split("\n")) if parts[1:] else FLAG

    def attributes(self, parts: list[tuple[str, str]]) -> dict[str, str]:
        return dict(parts)

    def node(self, parts: list[Token]) -> str:
        name = unquote(parts[0]).replace("\n", " ")  # anything after a colon is a port
        if name not in self.draft.nodes:
            self.draft.describe_node(name, self.scopes[-1]["node"])
        return name

    def nodes(self, parts: list[str]) -> list[str]:
        return parts

    def statement(self, parts: list[Any]) -> list[str]:
        written = parts.pop() if isinstance(parts[-1], dict) else {}
        for name in parts[0] if len(parts) == 1 else ():
            self.draft.describe_node(name, written)
        for at in range(1, len(parts), 2):
            left, edge, right = parts[at - 1 : at + 2]
            attributes = self.scopes[-1]["edge"] | written
            if "invis" in attributes.get("style", ""):
                continue  # it steers the layout, and is no part of the picture
            own = {k: v for k, v in attributes.items() if k not in (*END_KEYS, "pos")}
            if edge == "--" and self.is_undirected and attributes.keys().isdisjoint(END_KEYS):
                raise self.draft.error(
                    edge.start_pos,
                    f"{' -- '.join([*left[:1], *right[:1]])} is an undirected edge, in a graph "
                    "that says nothing of causes. For a class of diagrams, write digraph, and "
                    "[dir=none] on the edge.",
                )
            self.draft.connect(left, drawn_symbol(edge, attributes), right, own, edge.start_pos)
        return [name for end in parts[::2] for name in end]


def recognises(text: str) -> bool:
    header = r"(strict\s+)?(di)?graph\b(?![\w.]*\s*=)[^{\n<>\[;]*\s*\{"
    return bool(re.match(rf"(?i)(?>{SPACE})*+{header}", text))


def read(text: str) -> AnyGraph:
    graph = _DotReader.read(text).finish_any()
    return graph.replace(positions=_flipped(graph)) if graph.positions else graph


def write(graph: AnyGraph) -> str:
    graph = graph.replace(positions=_flipped(graph))
    lines = [
        f"{_word(key)}={in_quotes(value)}"
        for key, value in {**graph.attributes, **kind_attribute(graph)}.items()
        if key != "bb"
    ]
    for name in graph.nodes:
        look = {"style": "dashed", OBSERVED: "no"} if name in graph.latent else {}
        lines.append(in_quotes(name) + _bracket(look | written_attributes(graph, name)))
    for edge in graph.all_edges:
        attributes = {
            key: value
            for key, value in graph.edge_attributes.get(edge, {}).items()
            if key not in (*END_KEYS, "pos") and not (key == "style" and "invis" in value)
        }
        look = _LOOKS.get(edge[1], {})
        lines.append(f"{in_quotes(edge[0])} -> {in_quotes(edge[2])}{_bracket(attributes | look)}")
    return "".join(["digraph {\n", *(f"  {line};\n" for line in lines), "}\n"])


def warn_of_losses(graph: Diagram) -> None:
    warn_of_clashes(graph, MARK_WORDS, END_KEYS, "DOT")


def _flipped(graph: Diagram) -> dict[str, tuple[float, float]]:
    """In DOT, y grows upwards."""
    return {name: (x, 0.0 - y) for name, (x, y) in graph.positions.items()}


def _word(key: str) -> str:
    return key if key.isidentifier() and key.lower() not in _KEYWORDS else in_quotes(key)


def _bracket(attributes: Attributes) -> str:
    items = [
        f"{_word(key)}={'true' if key in MARKS and value == FLAG else in_quotes(value)}"
        for key, value in attributes.items()
    ]
    return f" [{', '.join(items)}]" if items else ""
