"""Results in Jupyter: the picture where there is one, and then the text."""

from html import escape
from typing import Any

from daglens.graphs.graph import Graph
from daglens.graphs.separation.explain import Explanation
from daglens.graphs.separation.separators import Separators
from daglens.identification.adjustment import AdjustmentCheck, AdjustmentSets
from daglens.views.drawing.diagram import Drawing, draw, draw_paths

_MOST_NODES = 150  # past this a picture in a cell is too small to read


def notebook_html(result: Any) -> str:
    picture = _picture(result)
    figure = (
        picture.svg.replace("<svg ", '<svg style="max-width:100%;height:auto" ', 1)
        if picture
        else ""
    )
    if isinstance(result, Graph):
        return figure or f"<pre>{escape(repr(result))}</pre>"
    return f"<div>{figure}<pre>{escape(str(result))}</pre></div>"


def _picture(result: Any) -> Drawing | None:
    if hasattr(result, "as_drawn"):
        return draw(result) if len(result.nodes) <= _MOST_NODES else None
    graph = (
        result.effect.graph
        if isinstance(result, AdjustmentSets)
        else getattr(result, "graph", result)
    )
    if (
        not isinstance(graph, Graph)
        or len(graph.nodes) > _MOST_NODES
        or len(graph.all_edges) > 4 * _MOST_NODES
    ):
        return None
    match result:
        case Graph():
            return draw(graph)
        case Explanation():
            return draw_paths(graph, result.paths, result.given, result.truncated)
        case AdjustmentCheck():
            return draw_paths(graph, result.open_paths, result.given)
        case AdjustmentSets():
            return draw_paths(graph, result.open_paths, result.first(1)[0][0] if result else ())
        case Separators(path=path) if path:
            return draw_paths(graph, [path], path.opened_by)
    return None
