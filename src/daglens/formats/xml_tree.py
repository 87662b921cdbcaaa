"""XML as a tree whose elements know where they stand. Entities are refused, never expanded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from daglens.errors import ParseError, quoted


@dataclass
class Element:
    """Tags and the names of attributes are in lower case."""

    tag: str
    attributes: dict[str, str]
    offset: int
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def named(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def texts(self, *tags: str) -> list[str]:
        return [child.text.strip() for child in self.named(*tags)]

    def everywhere(self, *tags: str) -> Iterator["Element"]:
        """Those at any depth, in the order of the file."""
        waiting = [self]
        while waiting:
            if (element := waiting.pop()).tag in tags:
                yield element
            waiting += reversed(element.children)


def parse_xml(text: str) -> Element:
    """The outermost element. Offsets are into `text`, which starts with its first `<`."""
    parser, document = expat.ParserCreate(), Element("", {}, 0)
    open_elements = [document]
    line_starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def offset(line: int, column: int) -> int:
        return min(line_starts[min(line, len(line_starts)) - 1] + column, len(text))

    def here() -> int:
        return offset(parser.CurrentLineNumber, parser.CurrentColumnNumber)

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag.lower(), {k.lower(): v for k, v in attributes.items()}, here())
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def refuse_entity(name: str, *_details: object) -> NoReturn:
        problem = f"the XML entity {quoted(name)} is not expanded, for safety."
        raise ParseError.at(text, here(), problem)

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _tag: open_elements.pop()
    parser.CharacterDataHandler = lambda piece: open_elements[-1].pieces.append(piece)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(text.encode(errors="replace").decode(), True)
    except expat.ExpatError as error:
        problem = (
            f"the XML is broken{_whereabouts(open_elements)}: {expat.ErrorString(error.code)}."
        )
        if open_elements[1:] and not text.rstrip().lower().endswith(f"</{open_elements[1].tag}>"):
            problem += " Is the file cut off?"
        raise ParseError.at(text, offset(error.lineno, error.offset), problem) from None
    return document.children[0]


def _whereabouts(open_elements: list[Element]) -> str:
    for element in reversed(open_elements[3:]):  # the outer ones name the network
        for name in filter(None, [element.attributes.get("id"), *element.texts("name", "for")]):
            return f" in the part for {quoted(name)}"
    return ""
