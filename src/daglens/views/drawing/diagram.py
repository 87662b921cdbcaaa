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
from daglens.graphs.classes.ends import reversed_symbol
from daglens.graphs.classes.graph_class import GraphClass
from daglens.graphs.diagram import DAG, MAG, PAG, PDAG, Diagram, Edge, require_diagram
from daglens.graphs.separation.explain import explain
from daglens.graphs.separation.paths import Path
from daglens.identification.identify import Identification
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
_UNDIRECTED_MEANS = {DAG: "", PDAG: "points either way"} | dict.fromkeys([MAG, PAG], "selection")
# An edge, whichever way it is read: its two variables, and whether it is a hidden common cause.
_Link = tuple[frozenset[str], bool]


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
    symbol: str = "--"
    mark: str = ""
    badge: bool = False


def draw(
    g: Diagram | Identification,
    x: Names | None = None,
    y: Names | None = None,
    given: Names | None = None,
) -> Drawing:
    """Draw a graph, or a class of them. With `x` and `y`, their paths are highlighted.

    Parameters
    ----------
    g
        A diagram, or a class of diagrams. What `identify` found is drawn with any hedge picked out.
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
    >>> from daglens import Graph
    >>> "open path" in draw(Graph([("rain", "mud")]), "rain", "mud").svg
    True

    References
    ----------
    Sugiyama, Tagawa and Toda (1981), Methods for visual understanding of hierarchical system
        structures.
    """
    if isinstance(g, Identification):
        hedge = set(map(_link, g.hedge.edges if g.hedge else ()))
        adjusted = g.estimand.adjusted_for if g.estimand else frozenset()
        marked = g.graph.replace(exposure=g.exposure, outcome=g.outcome)
        return _drawing(marked, (), (adjusted | g.given) - marked.selected, False, (), hedge)
    require_diagram(g)
    if (x is None) != (y is None):
        raise DaglensError("To show paths, name both of their ends.")
    if x is None or y is None:
        conditioned = g.adjusted if given is None else name_set(given)
        g.require_variables(conditioned)
        return draw_paths(g, (), conditioned)
    found = explain(g, x, y, given, limit=2_000)
    return draw_paths(g, found.paths, found.given, found.truncated)


def draw_paths(
    g: Diagram, paths: Sequence[Path], conditioned: Collection[str], truncated: bool = False
) -> Drawing:
    return _drawing(g, paths, conditioned, truncated, ())


def draw_violations(g: Diagram, failed: Sequence[Statement]) -> Drawing:
    """The graph with a numbered line between the two ends of each failed statement."""
    return _drawing(g, (), g.adjusted, False, [(min(s.x), "--", min(s.y)) for s in failed])


def _drawing(
    g: Diagram,
    paths: Sequence[Path],
    conditioned: Collection[str],
    truncated: bool,
    failed: Sequence[Edge],
    hedge: Collection[_Link] = (),
) -> Drawing:
    layout = arrange(g.outline() if isinstance(g, GraphClass) else g.representative, failed)
    written = {_link(edge): edge for edge in g.all_edges}
    conflicts = [(a, "--", b) for a, b in getattr(g, "conflicts", ())]  # from `discover`
    strokes = dict.fromkeys(written, Stroke("#999") if paths or failed or hedge else Stroke())
    strokes |= dict.fromkeys(map(_link, conflicts), _FAILED)
    strokes |= {link: _BLOCKED for path in paths if not path.open for link in _links(path)}
    strokes |= {link: _OPEN for path in paths if path.open for link in _links(path)}
    strokes |= dict.fromkeys(hedge, _OPEN)
    blocks = {name for path in paths for name in path.blocked_at}
    shapes = []
    for edge in sorted(layout.routes, key=lambda edge: strokes[_link(edge)].width):
        stroke, (first, symbol, _) = strokes[_link(edge)], written[_link(edge)]
        if symbol == "<->" and not stroke.dashes:
            stroke = Stroke(stroke.colour, stroke.width, "7 4")
        along_route = symbol if first == edge[0] else reversed_symbol(symbol)
        shapes.append(svg.curve(layout.routes[edge], stroke, along_route))
    shapes += [svg.curve(route, _FAILED, "--") for route in layout.extras]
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
    symbols = {symbol for _, symbol, _ in written.values()}
    present = [
        (_KeyEntry("conditioned", mark="conditioned"), conditioned),
        (_KeyEntry("selected", mark="selected"), g.selected),
        (_KeyEntry("latent", mark="latent"), g.latent),
        (_KeyEntry("hidden common cause", Stroke(dashes="7 4"), "<->"), "<->" in symbols),
        (_KeyEntry(_UNDIRECTED_MEANS[g.kind], Stroke()), "--" in symbols),
        (
            _KeyEntry("tail or arrowhead: cannot tell", Stroke(), "--o"),
            any("o" in s for s in symbols),
        ),
        (_KeyEntry("hides the effect", _OPEN), hedge),
        (_KeyEntry("open path", _OPEN), any(path.open for path in paths)),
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


def _link(edge: Edge) -> _Link:
    return frozenset(edge[::2]), edge[1] == "<->"


def _links(path: Path) -> Iterable[_Link]:
    return map(_link, zip(path.nodes, path.edges, path.nodes[1:], strict=False))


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
            shapes.append(svg.curve(ends, entry.stroke, entry.symbol))
        elif entry.badge:
            shapes.append(svg.badge(x + 25, y, BLUE))
        elif entry.mark:
            shapes.append(_node(Box([], "", 28, 15, x + 18, y), {entry.mark}))
        shapes.append(
            svg.text(entry.text, x + 40, y + 4, f'font-size="{_KEY_SIZE}" text-anchor="start"')
        )
        right, bottom, x = max(right, x + width), y + 8, x + width + 14
    return shapes, (right, bottom)
