"""dagitty's older format: a line for each variable, a blank line, and a line of children for each.

An arrow listed in both directions is a `<->`. Names are percent-encoded.
"""

import re
from urllib.parse import quote, unquote

from daglens.errors import quoted
from daglens.formats.graphs.draft import Draft, lines_with_offsets, refuse
from daglens.graphs.diagram import Pair
from daglens.graphs.graph import Graph

_LETTERS = {"E": "exposure", "O": "outcome", "A": "adjusted", "U": "latent"}
_VARIABLE = re.compile(r"(\S+)[ \t]+([\dEOAU]+)(?:[ \t]+@(\S+))?")
_BLANK_LINE = re.compile(r"(?<=\S)[ \t\r]*\n\s*\n|\Z")


def _split(text: str) -> int:
    return next(_BLANK_LINE.finditer(text)).start()


def recognises(text: str) -> bool:
    lines = lines_with_offsets(text[: _split(text)])
    has_body = "\n" in text.lstrip()
    return (
        has_body
        and all(_VARIABLE.fullmatch(line) for _, line in lines)
        and "," not in text.split(None, 1)[0]
    )


def read(text: str) -> Graph:
    draft, split = Draft(text), _split(text)
    listed: dict[Pair, dict[str, str]] = {}
    rows = [(offset, line) for offset, line in lines_with_offsets(text) if offset >= split]
    for offset, line in lines_with_offsets(text[:split]):
        if not (match := _VARIABLE.fullmatch(line)):
            raise draft.error(offset, "expected a name, then 1, E, O, A or U, then perhaps @x,y.")
        marks = {mark: "1" for letter, mark in _LETTERS.items() if letter in match[2]}
        draft.describe_node(unquote(match[1]), marks | ({"pos": match[3]} if match[3] else {}))
    names = list(draft.nodes)
    cells = [cell for _, line in rows for cell in line.split()]
    if len(cells) == len(names) ** 2 and set(cells) <= {"0", "1"} - set(names):
        pairs = ((parent, child) for parent in names for child in names)
        listed, rows = (
            {pair: {} for pair, cell in zip(pairs, cells, strict=True) if cell == "1"},
            [],
        )
    for offset, line in rows:
        parent, latest = None, {}
        for word in re.finditer(r"\S+", line):
            if word[0].startswith("@"):
                latest["pos"] = word[0][1:]
            elif (name := unquote(word[0])) not in draft.nodes:
                raise draft.error(
                    offset + word.start(), f"{quoted(name)} is not in the list of variables."
                )
            elif parent is None:
                parent = name
            else:
                latest = listed.setdefault((parent, name), {})
    for (parent, child), attributes in listed.items():
        symbol = "<->" if (child, parent) in listed and child != parent else "->"
        draft.connect([parent], symbol, [child], attributes)
    return draft.finish()


def write(graph: Graph) -> str:
    children: dict[str, list[str]] = {name: [] for name in graph.nodes}
    for parent, child in graph.edges:
        children[parent].append(child)
    for first, second in graph.bidirected:
        if second in children[first] or first in children[second]:
            raise refuse(
                f"{first} <-> {second} beside an arrow between them", "dagitty's older format"
            )
        children[first].append(second)
        children[second].append(first)
    lines = []
    for name in graph.nodes:
        letters = "".join(
            letter for letter, mark in _LETTERS.items() if name in getattr(graph, mark)
        )
        place = " @{!r},{!r}".format(*graph.positions[name]) if name in graph.positions else ""
        lines.append(f"{quote(name, '')} {letters or 1}{place}")
    lines.append("")
    lines += [
        " ".join(quote(n, "") for n in (name, *some)) for name, some in children.items() if some
    ]
    return "\n".join([*lines, ""])
