"""Mermaid flowcharts, for Markdown pages. Written only."""

import re

from daglens.graphs.graph import Graph

_STYLES = {
    "exposure": "fill:#fce8b2,font-weight:bold",
    "outcome": "fill:#c9e6f7,font-weight:bold",
    "latent": "fill:none,stroke-dasharray:4 3",
    "adjusted": "stroke-width:3px",
    "selected": "stroke-width:3px,fill:#ddd",
}


def write(graph: Graph) -> str:
    handle = {name: f"n{number}" for number, name in enumerate(graph.nodes)}
    lines = [f'{handle[name]}["{_escaped(name)}"]' for name in graph.nodes]
    lines += [
        f"{handle[a]} {'-->' if symbol == '->' else '<-.->'} {handle[b]}"
        for a, symbol, b in graph.all_edges
    ]
    for mark, style in _STYLES.items():
        if marked := [handle[name] for name in sorted(getattr(graph, mark))]:
            lines += [f"classDef {mark} {style}", f"class {','.join(marked)} {mark}"]
    return "".join(["flowchart LR\n", *(f"  {line}\n" for line in lines)])


def _escaped(name: str) -> str:
    return re.sub(r"[^\w .,-]", lambda char: f"#{ord(char[0])};", name)
