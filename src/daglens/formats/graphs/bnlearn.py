"""bnlearn's model strings: `[A][B|A][C|A:B]`."""

import re

from daglens._util.names import given_text
from daglens.errors import quoted
from daglens.formats.graphs.draft import Draft, refuse
from daglens.graphs.graph import Graph

_OPENING = re.compile(r'[\s\ufeff]*(\[1\] (?="))?"?')  # R prints a string as [1] "..."
_FAMILY = re.compile(r"\s*\[([^\[\]|:]+)(?:\|([^\[\]|]+))?\]")


def recognises(text: str) -> bool:
    return bool(re.match(r'[\s\ufeff]*"?\[', text))


def read(text: str) -> Graph:
    draft, at = Draft(text), next(_OPENING.finditer(text)).end()
    families = {}
    while match := _FAMILY.match(text, at):
        if (name := match[1].strip()) in families:
            raise draft.error(match.start(1), f"{quoted(name)} is listed twice.")
        families[draft.add_node(name)], at = match, match.end()
    if rest := text[at:].strip('" \t\r\n'):
        raise draft.error(text.index(rest, at), "expected a family such as [C|A:B].")
    for name, family in families.items():
        for parent in map(str.strip, family[2].split(":") if family[2] else ()):
            if parent not in families:
                raise draft.error(
                    family.start(2), f"the parent {quoted(parent)} has no brackets of its own."
                )
            draft.connect([parent], "->", [name])
    return draft.finish()


def write(graph: Graph) -> str:
    for first, second in graph.bidirected[:1]:
        raise refuse(f"{first} <-> {second}", "A bnlearn model string")
    for name in graph.nodes:
        if re.search(r"[\[\]|:]|^\s|\s$", name):
            raise refuse(f"the name {quoted(name)}", "A bnlearn model string")
    families = graph.families().items()
    return (
        "".join(f"[{given_text(name, ':'.join(parents), '|')}]" for name, parents in families)
        + "\n"
    )
