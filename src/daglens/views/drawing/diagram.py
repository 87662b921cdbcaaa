"""A diagram as a picture fit for a paper.

Nothing rests on colour alone: open paths are thick, blocked ones dotted and signed, and marks
differ in outline. The colours are from Okabe and Ito's palette for colour-blind readers.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

from daglens._util.files import PathLike, write_text
from daglens._util.names import Names, name_set
from daglens.errors import DaglensError, counted
from daglens.graphs.equivalence.pdag import PartlyDirectedGraph
from daglens.graphs.graph import Edge, Graph, Pair, require_graph
from daglens.graphs.separation.explain import explain
from daglens.graphs.separation.paths import Path
from daglens.statement import Statement
from daglens.views.drawing import svg
from daglens.views.drawing.layout.arrange import arrange
from daglens.views.drawing.layout.boxes import Box, text_width
from daglens.views.drawing.layout.curves import sample
from daglens.views.drawing.layout.layered import Route
from daglens.views.drawing.svg import INK, Stroke

ORANGE, BLUE = "#d55e00", "#0072b2"
_OPEN, _BLOCKED = Stroke(ORANGE, 2.8), Stroke(BLUE, 1.7, "2 3")
_FAILED = Stroke(ORANGE, 2.2, "3 3")
_FILLS = {"exposure": "#fce8b2", "outcome": "#c9e6f7"}
_MARGIN, _KEY_SIZE = 14, 11


@dataclass(frozen=True, repr=False)
class Drawing:
    svg: str

    def save(self, path: PathLike) -> None:
        write_text(path, self.svg)

    def __str__(self) -> str:
        return self.svg

    def _repr_svg_(self) -> str:
        return self.svg


@dataclass(frozen=True)
class _KeyEntry:
    """Words in the legend, beside a line, a marked box, the no-entry badge, or nothing."""

    text: str
    stroke: Stroke | None = None
    heads: tuple[int, ...] = ()
    mark: str = ""
    badge: bool = False


def draw(
    g: Graph | PartlyDirectedGraph,
    x: Names | None = None,
    y: Names | None = None,
    given: Names | None = None,
) -> Drawing:
    """Draw a graph, or what `discover` found. With `x` and `y`, their paths are highlighted.

    Parameters
    ----------
    g
        A diagram, or what `discover` found.
    x
        A name, or a collection of names.
    y
        Likewise, with none of `x`.
    given
        The variables to draw as conditioned on; by default those marked adjusted.

    Returns
    -------
    Drawing
        Its `svg` is the picture, which `save` writes and Jupyter shows.

    Raises
    ------
    UnknownNameError
        If a name is not in the graph.
    DaglensError
        If only one end of the paths is named.
    LimitError
        If it has more than 1,500 variables or 3,000 edges.

    Examples
    --------
    >>> "open path" in draw(Graph([("rain", "mud")]), "rain", "mud").svg
    True

    References
    ----------
    Sugiyama, Tagawa and Toda (1981), Methods for visual understanding of hierarchical system
        structures.
    """
    if isinstance(g, PartlyDirectedGraph):
        graph, undirected = g.as_drawn()
        conflicts = [(a, "->", b) for pair in g.conflicts for a, b in (pair, pair[::-1])]
        return _drawing(graph, (), (), False, (), undirected, conflicts)
    require_graph(g)
    if (x is None) != (y is None):
        raise DaglensError("To show paths, name both of their ends.")
    if x is None or y is None:
        conditioned = g.adjusted if given is None else name_set(given)
        g.require_variables(conditioned)
        return draw_paths(g, (), conditioned)
    found = explain(g, x, y, given, limit=2_000)
    return draw_paths(g, found.paths, found.given, found.truncated)


def draw_paths(
    g: Graph, paths: Sequence[Path], conditioned: Collection[str], truncated: bool = False
) -> Drawing:
    return _drawing(g, paths, conditioned, truncated, ())


def draw_violations(g: Graph, failed: Sequence[Statement]) -> Drawing:
    """The graph with a numbered line between the two ends of each failed statement."""
    return _drawing(g, (), g.adjusted, False, [(min(s.x), "--", min(s.y)) for s in failed])


def _drawing(
    g: Graph,
    paths: Sequence[Path],
    conditioned: Collection[str],
    truncated: bool,
    failed: Sequence[Edge],
    undirected: Collection[Pair] = (),
    conflicts: Collection[Edge] = (),
) -> Drawing:
    layout = arrange(g, failed)
    strokes = {edge: Stroke("#999") for edge in layout.routes} if paths or failed else {}
    strokes |= {edge: _BLOCKED for path in paths if not path.open for edge in _edges(path)}
    strokes |= {edge: _OPEN for path in paths if path.open for edge in _edges(path)}
    strokes |= dict.fromkeys(conflicts, _FAILED)
    blocks = {name for path in paths for name in path.blocked_at}
    shapes = []
    for edge in sorted(layout.routes, key=lambda edge: strokes.get(edge, Stroke()).width):
        stroke = strokes.get(edge, Stroke())
        if edge[1] == "<->" and not stroke.dashes:
            stroke = Stroke(stroke.colour, stroke.width, "7 4")
        heads = (0, -1) if edge[1] == "<->" else () if edge[::2] in undirected else (-1,)
        shapes.append(svg.curve(layout.routes[edge], stroke, heads))
    shapes += [svg.curve(route, _FAILED, ()) for route in layout.extras]
    shapes += [
        svg.numbered(*spot, number, ORANGE) for number, spot in enumerate(_spots(layout.extras), 1)
    ]
    for name, box in layout.boxes.items():
        marks = {
            mark
            for mark in ("exposure", "outcome", "latent", "selected")
            if name in getattr(g, mark)
        }
        node = _node(box, marks | ({"conditioned"} if name in conditioned else set()))
        corner = box.x + box.width / 2, box.y - box.height / 2
        sign = svg.badge(*corner, BLUE) if name in blocks else ""
        shapes.append(f"<g><title>{escape(name)}</title>{node}{sign}</g>")
    present = [
        (_KeyEntry("conditioned", mark="conditioned"), conditioned),
        (_KeyEntry("selected", mark="selected"), g.selected),
        (_KeyEntry("latent", mark="latent"), g.latent),
        (_KeyEntry("hidden common cause", Stroke(dashes="7 4"), heads=(0, -1)), g.bidirected),
        (_KeyEntry("open path", _OPEN), _OPEN in strokes.values()),
        (_KeyEntry("blocked path", _BLOCKED), _BLOCKED in strokes.values()),
        (_KeyEntry("blocks a path", badge=True), blocks),
        (_KeyEntry("violation", _FAILED), failed),
        (_KeyEntry("direction in conflict", _FAILED), conflicts),
        (_KeyEntry(f"first {len(paths):,} paths only"), truncated),
    ]
    low, high = _bounds(layout.boxes.values(), [*layout.routes.values(), *layout.extras])
    key, corner = _key([entry for entry, shown in present if shown], low[0], *high)
    title = (
        f"Causal diagram with {counted(len(g.nodes), 'variable')} and "
        f"{counted(len(layout.routes), 'edge')}"
    )
    low, high = (low[0] - _MARGIN, low[1] - _MARGIN), (corner[0] + _MARGIN, corner[1] + _MARGIN)
    return Drawing(svg.document(shapes + key, low, high, title))


def _spots(routes: Sequence[Route]) -> list[tuple[float, float]]:
    """A place for a number on each route: near its middle, and clear of the other numbers."""
    spots: list[tuple[float, float]] = []
    for route in routes:
        points = [(x, y) for x, y in sample(route)[[5, 4, 6, 3, 7, 2, 8]].tolist()]
        spots.append(
            next((p for p in points if all(math.dist(p, spot) > 20 for spot in spots)), points[0])
        )
    return spots


def _edges(path: Path) -> Iterable[Edge]:
    for first, symbol, second in zip(path.nodes, path.edges, path.nodes[1:], strict=False):
        flipped = symbol == "<-" or (symbol == "<->" and second < first)
        yield (
            (second, "->" if symbol == "<-" else symbol, first)
            if flipped
            else (first, symbol, second)
        )


def _node(box: Box, marks: Collection[str]) -> str:
    fill = next((colour for mark, colour in _FILLS.items() if mark in marks), "#fff")
    if "selected" in marks:
        outline = svg.rectangle(box, Stroke(), fill, 0) + svg.rectangle(box, Stroke(), "none", 0, 3)
    elif "conditioned" in marks:
        outline = svg.rectangle(box, Stroke(INK, 2.4), "#eee" if fill == "#fff" else fill, 0)
    else:
        stroke = Stroke("#555", 1.1, "4 3") if "latent" in marks else Stroke()
        outline = svg.rectangle(box, stroke, fill, min(8, box.height / 3))
    return outline + svg.label(box, 'font-style="italic" fill="#444"' if "latent" in marks else "")


def _bounds(
    boxes: Iterable[Box], routes: Iterable[Route]
) -> tuple[tuple[float, float], tuple[float, float]]:
    corners = [
        (b.x + side * b.width / 2, b.y + side * b.height / 2) for b in boxes for side in (-1, 1)
    ]
    points = np.vstack([corners or [(0, 0)], *(sample(route) for route in routes)])
    (left, top), (right, bottom) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return (left, top), (right, bottom)


def _key(
    entries: Sequence[_KeyEntry], left: float, right: float, bottom: float
) -> tuple[list[str], tuple[float, float]]:
    """The legend below the picture, and the picture's new far corner."""
    shapes, x, y, widest = [], left, bottom + 26, max(right, left + 300)
    for entry in entries:
        width = 40 + text_width(entry.text, _KEY_SIZE)
        if x > left and x + width > widest:
            x, y = left, y + 22
        if entry.stroke:
            ends = [(x, y), (x + 11, y), (x + 22, y), (x + 33, y)]
            shapes.append(svg.curve(ends, entry.stroke, entry.heads))
        elif entry.badge:
            shapes.append(svg.badge(x + 25, y, BLUE))
        elif entry.mark:
            shapes.append(_node(Box([], "", 28, 15, x + 18, y), {entry.mark}))
        shapes.append(
            svg.text(entry.text, x + 40, y + 4, f'font-size="{_KEY_SIZE}" text-anchor="start"')
        )
        right, bottom, x = max(right, x + width), y + 8, x + width + 14
    return shapes, (right, bottom)
