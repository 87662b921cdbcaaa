"""The Python and the command that give what a panel shows."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from daglens.formats.graphs.dagitty import written_lines
from daglens.graphs.graph import Graph

_LONGEST_INLINE = 400


def graph_source(graph: Graph) -> tuple[str, str]:
    """A line of Python that makes `g`, and the command's argument for it."""
    text = "; ".join(written_lines(graph.replace(positions={}, attributes={}), brief=True))
    if len(text) > _LONGEST_INLINE:
        return 'g = dl.read_graph("diagram.dagitty")  # from Save', "diagram.dagitty"
    text = text if graph.all_edges else f"dag {{ {text} }}"
    return f"g = dl.parse_graph({text!r})", text


def call(function: str, *arguments: str, **keywords: Any) -> str:
    """Keywords that are empty are left out."""
    named = (f"{key}={value!r}" for key, value in keywords.items() if value)
    return f"dl.{function}({', '.join([*arguments, *named])})"


def options(**values: str | Iterable[str] | Mapping[str, str] | None) -> list[str]:
    words = []
    for option, value in values.items():
        items = [f"{k}={v}" for k, v in value.items()] if isinstance(value, Mapping) else value
        words += [
            f"--{option}={item}" for item in ([items] if isinstance(items, str) else items or ())
        ]
    return words


def snippet(python: Sequence[str], *commands: Sequence[str]) -> dict[str, str]:
    return {
        "python": "\n".join(["import daglens as dl", "", *python]),
        "command": "\n".join(shlex.join(["daglens", *words]) for words in commands),
    }


def about_graph(graph: Graph, python: str, command: str, *words: str) -> dict[str, str]:
    line, argument = graph_source(graph)
    return snippet([line, f"print({python})"], [command, argument, *words])
