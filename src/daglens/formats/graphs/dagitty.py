"""dagitty's text format: `dag { a [exposure] a -> {b c} <- d  b <-> c }`."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from lark import Lark, Token, Tree

from daglens._util.parsing import SPACE, WORD, in_quotes, unquote
from daglens.errors import ParseError
from daglens.formats.graphs.attributes import (
    DAGITTY_MARK_WORDS,
    FLAG,
    warn_of_clashes,
    written_attributes,
)
from daglens.formats.graphs.draft import Draft
from daglens.formats.graphs.grammar import Reader
from daglens.formats.graphs.split_names import find_split_name
from daglens.formats.notices import unlike, warn, warn_of_names
from daglens.graphs.classes.graph_class import AnyGraph
from daglens.graphs.diagram import MARKS, PAG, Attributes, Diagram, Edge

_PLAIN_NAME = re.compile(r"[A-Za-z0-9_.]+")
_WRAPPED = re.compile(rf"(?i)(?>{SPACE})*+(strict\s+)?(p?dag|digraph|graph|mag|pag)\b[^{{;<>]*\{{")
_CLASS_HEADER = re.compile(
    rf'(?i)(?>{SPACE})*+(?:strict\s+)?(?P<kind>pdag|mag|pag)(\s+({WORD}|"[^"\n]*"))?\s*\{{'
)
# A quoted text, or an edge with an "o" that has a name on either side.
_CIRCLE_EDGE = re.compile(
    r'("(?:\\.|[^"\\\n])*")|(?<=[\w"}])[ \t]+(?:o->|<-o|o-o|o--|--o)(?=[ \t]+[\w"{])'
)
_GRAMMAR = rf"""
start: HEADER _body "}}" ";"? | _body
_body: (statement | setting | ";")*
setting: name "=" value
statement: end (EDGE end)* attributes?
end: name | "{{" (statement | ";" | ",")* "}}"
attributes: "[" (attribute | ";" | ",")* "]"
attribute: name ("=" value)?
?name: WORD | STRING
?value: VALUE | STRING

HEADER.2: /(strict\s+)?(dag|pdag|digraph|graph|mag|pag)(\s+({WORD}|"[^"\n]*"))?\s*\{{/i
EDGE: /<->|<-@|@->|@-@|@--|--@|->|<-|--|[\u2190\u2192\u2194]/
WORD: /{WORD}/
VALUE: /[\w.+-]+/
STRING: /"(\\.|[^"\\\n])*"|\u201c[^\u201d\n]*\u201d/
%ignore /{SPACE}/
"""


# Many lines that are each a name or one arrow are a single token, which reads ten times as fast.
_LINES = r"""
%extend statement: LINES -> lines
LINES.1: /([\w.]++([ \t]*+->[ \t]*+[\w.]++)?[ \t\r;]*+\n\s*+(?=[\w.])){8,10000}/
"""


class _DagittyReader(Reader):
    grammar = _GRAMMAR + _LINES

    def begin(self) -> None:
        self.draft.mark_words = DAGITTY_MARK_WORDS
        if header := _CLASS_HEADER.match(self.draft.text):
            self.draft.kind = header["kind"].lower()

    def setting(self, parts: list[Token]) -> None:
        self.draft.attributes[unquote(parts[0])] = unquote(parts[1])

    def attribute(self, parts: list[Token]) -> tuple[Token, str]:
        return parts[0], unquote(parts[1]) if len(parts) > 1 else FLAG

    def attributes(self, parts: list[tuple[Token, str]]) -> dict[Token, str]:
        return dict(parts)

    def end(self, parts: list[Any]) -> list[str]:
        if parts and isinstance(parts[0], Token):
            return [self.draft.add_node(unquote(parts[0]))]
        return list(dict.fromkeys(name for statement in parts for name in statement))

    def statement(self, parts: list[Any]) -> list[str]:
        """Records a chain or a node, and returns the names in it for an enclosing group."""
        written = parts.pop() if isinstance(parts[-1], dict) else {}
        attributes = {unquote(key): value for key, value in written.items()}
        for at in range(1, len(parts), 2):
            left, edge, right = parts[at - 1 : at + 2]
            self.draft.connect(left, str(edge), right, attributes, edge.start_pos)
        if len(parts) > 1 and (marks := [key for key in written if key in MARKS]):
            raise self.draft.error(
                marks[0].start_pos,
                f"this marks an edge. Mark a variable on its own: {parts[-1][0]} [{marks[0]}]",
            )
        if len(parts) == 1 and written:
            for name in parts[0]:
                self.draft.describe_node(name, attributes, next(iter(written)).start_pos)
        return [name for end in parts[::2] for name in end]

    def lines(self, parts: list[Token]) -> list[str]:
        names = list(map(self.draft.add_node, re.findall(r"[\w.]+", parts[0])))
        ends = re.findall(r"(?m)^\s*+([\w.]++)\s*->\s*([\w.]+)", parts[0])
        self.draft.add_arrows(ends)
        return names

    def hint(self, text: str, offset: int) -> str:
        word = re.search(r"[^\s;{}\[\]<>]*$", text[max(0, offset - 80) : offset])
        rest = re.match(r"(?:(?!->|<-)[^\s;{}\[\]])*", text[offset : offset + 80])
        if text[offset] == ",":
            return "Put ; between statements, and braces round a group: a -> {b c}."
        if text[offset] == "'":
            return "Names go in double quotes."
        if word and rest and word[0] and len(rest[0]) > 1 and text[offset] not in '"=>':
            return f"Put a name with punctuation in double quotes: {in_quotes(word[0] + rest[0])}."
        return "Edges are written ->, <- or <->, with a name on each side."


def draft_of(text: str) -> Draft:
    return _DagittyReader.read(_with_dagitty_circles(text))


def syntax_tree(text: str) -> Tree[Token]:
    """With the place of each part in the text, for an editor."""
    return _tree_parser().parse(_with_dagitty_circles(text))


@cache
def _tree_parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", propagate_positions=True)


def read(text: str) -> AnyGraph:
    draft = draft_of(text)
    _question_split_names(text)
    # dagitty also spells the graph's own attributes `graph [bb="..."]`.
    if "bb" in draft.node_attributes.get("graph", ()):
        draft.attributes |= draft.node_attributes.pop("graph")
        del draft.nodes["graph"]
    return draft.finish_any()


def _with_dagitty_circles(text: str) -> str:
    """Papers, and our own answers, write `a o-> b`. To dagitty that has a variable named o."""
    header = _CLASS_HEADER.match(text)
    if not header or header["kind"].lower() != PAG:
        return text
    return _CIRCLE_EDGE.sub(lambda found: found[1] or found[0].replace("o", "@"), text)


def _question_split_names(text: str) -> None:
    """`blood pressure -> stroke` is three variables to dagitty, and seldom meant so."""
    wrapped = _WRAPPED.match(text)
    if not (found := find_split_name(text, wrapped.end() if wrapped else 0)):
        return
    offset, words = found
    problem = f"if {words} is one name, put it in double quotes; if not, put ; between the names."
    doubt = ParseError.at(text, offset, problem)
    if not wrapped:
        raise doubt
    # Inside `dag { }` this is dagitty's own text, which must keep its meaning.
    warn(f"Read as separate variables: {doubt}")


def warn_of_losses(graph: Diagram) -> None:
    warn_of_clashes(graph, DAGITTY_MARK_WORDS, MARKS, "dagitty's text")
    # dagitty keeps two names for itself, R loses NA, and a backslash cannot be escaped.
    safe = r'(?!(node|graph|NA)\Z)([^\\]|\\(?![\\"]|\Z))*'
    warn_of_names(
        unlike(safe, graph.nodes), "dagitty", "Choose other names to open the graph there."
    )


def write(graph: Diagram) -> str:
    return "\n".join([f"{graph.kind} {{", *written_lines(graph), "}\n"])


def written_lines(
    graph: Diagram, edges: Mapping[Edge, Attributes] | None = None, brief: bool = False
) -> list[str]:
    """`edges` stand in for the graph's own. `brief` leaves out a node that only an edge needs."""
    if edges is None:
        edges = {edge: graph.edge_attributes.get(edge, {}) for edge in graph.all_edges}
    implied = {name for edge in edges for name in edge[::2]} if brief else ()
    nodes = ((name, node_line(graph, name)) for name in graph.nodes)
    return [
        *(f"{written_name(key)}={_value(value)}" for key, value in graph.attributes.items()),
        *(line for name, line in nodes if name not in implied or line != written_name(name)),
        *(edge_line(edge, own) for edge, own in edges.items()),
    ]


def node_line(graph: Diagram, name: str) -> str:
    return written_name(name) + _bracket(written_attributes(graph, name, DAGITTY_MARK_WORDS))


def edge_line(edge: Edge, attributes: Attributes) -> str:
    first, symbol, second = edge
    words = written_name(first), symbol.replace("o", "@"), written_name(second)
    return " ".join(words) + _bracket(_without_marks(attributes))


def written_name(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else in_quotes(name)


def _value(text: str) -> str:
    return in_quotes(text.replace("\n", " "))


def _without_marks(attributes: Attributes) -> Attributes:
    return {key: value for key, value in attributes.items() if key not in MARKS}


def _bracket(attributes: Attributes) -> str:
    items = [
        key if key in MARKS else f"{written_name(key)}={_value(value)}"
        for key, value in attributes.items()
    ]
    return f" [{','.join(items)}]" if items else ""
