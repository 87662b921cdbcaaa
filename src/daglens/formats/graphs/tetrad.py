"""Tetrad's text: a line of nodes, such as `a;(latent);[selected]`, then numbered edges."""

import re

from daglens.errors import quoted
from daglens.formats.graphs.draft import (
    KIND_ATTRIBUTE,
    Draft,
    kind_attribute,
    lines_with_offsets,
    refuse,
)
from daglens.graphs.classes.graph_class import AnyGraph
from daglens.graphs.diagram import Diagram

_EDGE = re.compile(r"(?:\d+\.\s+)?(\S+)\s+([<o-]-[>o-])\s+(\S+)(\s.*)?")
_SYMBOLS = {"->": "-->", "--": "---"}
_MARKS = {"()": "latent", "[]": "selected"}


def recognises(text: str) -> bool:
    return bool(re.match(r"[\s\ufeff]*Graph Nodes:", text))


def read(text: str) -> AnyGraph:
    draft, section = Draft(text), ""
    draft.kind = None
    for offset, line in lines_with_offsets(text):
        if line.endswith(":") or re.match(r"(Ambiguous|Underline|Dotted).* triples", line):
            section = line
        elif section == "Graph Nodes:":
            for entry in filter(None, map(str.strip, re.split("[;,]", line))):
                mark = _MARKS.get(entry[0] + entry[-1])
                draft.describe_node(entry[1:-1] if mark else entry, {mark: "1"} if mark else {})
        elif section == "Graph Edges:":
            if not (match := _EDGE.fullmatch(line)):
                raise draft.error(offset, "expected an edge such as: 1. a --> b")
            for end in (1, 3):
                if match[end] not in draft.nodes:
                    raise draft.error(
                        offset + match.start(end), f"{quoted(match[end])} is not among the nodes."
                    )
            draft.connect([match[1]], match[2], [match[3]], offset=offset + match.start(2))
        elif line.startswith(f"{KIND_ATTRIBUTE}:"):
            draft.attributes[KIND_ATTRIBUTE] = line.partition(":")[2].strip()
        elif "--" in line or "<->" in line:
            raise draft.error(offset, 'this edge is not under "Graph Edges:".')
    return draft.finish_any()


def write(graph: Diagram) -> str:
    for name in graph.nodes:
        if re.search(r"[\s;,]|^\(.*\)$|^\[.*\]$|:$", name):
            raise refuse(f"the name {quoted(name)}", "Tetrad's format")
    for name in sorted(graph.latent & graph.selected):
        raise refuse(f"both marks of {quoted(name)}, latent and selected", "Tetrad's format")
    entries = {name: f"({name})" for name in graph.latent}
    entries |= {name: f"[{name}]" for name in graph.selected}
    nodes = ";".join(entries.get(name, name) for name in graph.nodes)
    edges = [
        f"{number}. {first} {_SYMBOLS.get(symbol, symbol)} {second}\n"
        for number, (first, symbol, second) in enumerate(graph.all_edges, 1)
    ]
    kind = [
        f"\nGraph Attributes:\n{key}: {value}\n" for key, value in kind_attribute(graph).items()
    ]
    return f"Graph Nodes:\n{nodes}\n\nGraph Edges:\n{''.join(edges + kind)}"
