"""XMLBIF 0.3: BIF as XML."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape
from typing import NoReturn
from xml.parsers import expat

from daglens.errors import quoted
from daglens.formats.models.draft import NetworkDraft, number_rows, written_tables
from daglens.models.model import Model

_ELEMENTS = ("VARIABLE", "DEFINITION", "PROBABILITY")


@dataclass
class _Element:
    tag: str
    offset: int
    kind: str
    parts: dict[str, list[tuple[list[str], int]]] = field(default_factory=dict)  # text, and where

    def texts(self, *tags: str) -> list[str]:
        return ["".join(pieces).strip() for tag in tags for pieces, _ in self.parts.get(tag, ())]


def recognises(text: str) -> bool:
    return text.lstrip("\ufeff \t\r\n").startswith("<")


def read(text: str) -> Model:
    draft = NetworkDraft(text := text.lstrip("\ufeff \t\r\n"))
    elements = _elements(draft)
    for element in elements:
        if element.tag == "VARIABLE":
            name = _only(draft, element, "NAME")
            if element.kind.lower() in ("decision", "utility"):
                problem = f"{quoted(name)} is a {element.kind} node. Only chance nodes can be read."
                raise draft.error(element.offset, problem)
            draft.declare(name, element.texts("OUTCOME", "VALUE"), element.offset)
            draft.note_position(name, " ".join(element.texts("PROPERTY")))
    for element in elements:
        if element.tag != "VARIABLE":
            name, _ = _only(draft, element, "FOR"), _only(draft, element, "TABLE")
            pieces, at = element.parts["TABLE"][0]
            start = text.find(">", at) + 1
            draft.define_in_order(
                name, element.texts("GIVEN"), element.offset, "".join(pieces), start
            )
    return draft.finish()


def _only(draft: NetworkDraft, element: _Element, tag: str) -> str:
    if len(found := element.texts(tag)) != 1:
        owner = "".join(f" of {quoted(name)}" for name in element.texts("NAME", "FOR")[:1])
        raise draft.error(element.offset, f"the {element.tag}{owner} needs exactly one {tag}.")
    return found[0]


def _elements(draft: NetworkDraft) -> list[_Element]:
    parser, elements, open_tags = expat.ParserCreate(), list[_Element](), list[str]()
    pieces: list[str] = []
    line_starts = [0, *(found.end() for found in re.finditer("\n", draft.text))]

    def offset(line: int, column: int) -> int:
        return min(line_starts[min(line, len(line_starts)) - 1] + column, len(draft.text))

    def here() -> int:
        return offset(parser.CurrentLineNumber, parser.CurrentColumnNumber)

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal pieces
        tag, pieces = tag.upper(), []
        if tag in _ELEMENTS:
            elements.append(_Element(tag, here(), attributes.get("TYPE", "")))
        elif open_tags and open_tags[-1] in _ELEMENTS:
            elements[-1].parts.setdefault(tag, []).append((pieces, here()))
        open_tags.append(tag)

    def end(_tag: str) -> None:
        nonlocal pieces
        open_tags.pop()
        pieces = []

    def refuse_entity(name: str, *_details: object) -> NoReturn:
        raise draft.error(here(), f"the XML entity {quoted(name)} is not expanded, for safety.")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda text: pieces.append(text)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(draft.text.encode(errors="replace").decode(), True)
    except expat.ExpatError as error:
        inside = elements[-1].texts("NAME", "FOR")[:1] if set(open_tags) & set(_ELEMENTS) else []
        where = "".join(f" in the part for {quoted(name)}" for name in inside)
        cut = "" if draft.text.rstrip().upper().endswith("</BIF>") else " Is the file cut off?"
        problem = f"the XML is broken{where}: {expat.ErrorString(error.code)}.{cut}"
        raise draft.error(offset(error.lineno, error.offset), problem) from None
    return elements


def write(m: Model) -> str:
    def tags(tag: str, texts: Iterable[str]) -> str:
        return "".join(f"  <{tag}>{escape(text, quote=False)}</{tag}>\n" for text in texts)

    variables, tables = [], []
    for name, states, table in written_tables(m, "XMLBIF"):
        at = [f"position = ({x!r}, {y!r})" for x, y in filter(None, [m.graph.positions.get(name)])]
        inner = tags("NAME", [name]) + tags("OUTCOME", states) + tags("PROPERTY", at)
        variables.append(f'<VARIABLE TYPE="nature">\n{inner}</VARIABLE>\n')
        rows = "".join(f"    {row}\n" for row in number_rows(table, " "))
        inner = tags("FOR", [name]) + tags("GIVEN", table.parents) + tags("TABLE", [f"\n{rows}  "])
        tables.append(f"<DEFINITION>\n{inner}</DEFINITION>\n")
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<BIF VERSION="0.3">\n<NETWORK>\n'
        f"<NAME>unknown</NAME>\n{''.join(variables + tables)}</NETWORK>\n</BIF>\n"
    )
