"""Requests about the diagram itself: its text, its layout and its files."""

from pathlib import Path
from typing import Any

from daglens.errors import CycleError
from daglens.formats.graph_or_model import read_graph_or_model
from daglens.formats.graphs.files import FORMATS, format_graph, parse_graph
from daglens.formats.notices import collected_warnings
from daglens.graphs.diagram import Diagram
from daglens.graphs.graph import Graph, require_graph
from daglens.lab import snippets
from daglens.lab.documents import Document, document_of, graph_of, text_of
from daglens.views.drawing.diagram import draw


def describe(document: Document) -> dict[str, Any]:
    try:
        graph = graph_of(document)
    except CycleError as error:
        return {"text": text_of(document), "cycle": error.cycle}
    code = snippets.about_graph(graph, "dl.draw(g)", "draw", "-o", "diagram.svg")
    return {"text": text_of(document), "cycle": None, "code": code}


def parse(text: str, places: dict[str, tuple[float, float]]) -> dict[str, Any]:
    with collected_warnings() as warnings:
        graph = require_graph(parse_graph(text), "The lab") if text.strip() else Graph()
    return {"document": document_of(graph, places), "note": _note(warnings)}


def tidy(document: Document) -> dict[str, Any]:
    return {"document": document_of(graph_of(document).replace(positions={}))}


def export(document: Document, format: str) -> dict[str, Any]:
    graph = graph_of(document)
    if format == "svg":
        return {"text": draw(graph).svg, "name": "diagram.svg"}
    with collected_warnings() as warnings:
        text = format_graph(graph, format)
    name = f"diagram{(*FORMATS[format].suffixes, '.txt')[0]}"
    return {"text": text, "name": name, "note": _note(warnings)}


def _note(warnings: list[str]) -> str | None:
    return "\n".join(warnings) or None


def opened(found: Any) -> dict[str, Any]:
    """A graph, or a model with its text."""
    if isinstance(found, Diagram):
        return {"document": document_of(require_graph(found, "The lab"))}
    return {"document": document_of(found.graph), "model": found.text}


def open_file(path: Path) -> dict[str, Any]:
    with collected_warnings() as warnings:
        found = read_graph_or_model(path)
    return opened(found) | {"note": _note(warnings)}
