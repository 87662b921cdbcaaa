"""The shapes of a drawing, as SVG. Users' text is always escaped."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from daglens.errors import printable
from daglens.graphs.classes.ends import HEAD, TAIL, drawn_ends
from daglens.views.drawing.layout.boxes import (
    CAPTION_SIZE,
    FONT_SIZE,
    LINE_HEIGHT,
    Box,
    text_height,
)
from daglens.views.drawing.layout.layered import Point, Route

INK = "#222"


@dataclass(frozen=True)
class Stroke:
    colour: str = INK
    width: float = 1.1
    dashes: str = ""

    def __str__(self) -> str:
        dashes = f' stroke-dasharray="{self.dashes}"' if self.dashes else ""
        return f'stroke="{self.colour}" stroke-width="{self.width:g}"{dashes}'


def text(content: str, x: float, y: float, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(printable(content))}</text>'


def curve(route: Route, stroke: Stroke, symbol: str = "->") -> str:
    """`symbol` is the edge as it is written, from the start of the route to its end."""
    points, tips = list(route), []
    length = 6.5 + 1.6 * stroke.width
    for end, inner, shape in zip((0, -1), (1, -2), drawn_ends(symbol), strict=True):
        if shape == TAIL:
            continue
        (x, y), (from_x, from_y) = points[end], points[inner]
        distance = math.hypot(x - from_x, y - from_y) or 1.0
        dx, dy = (x - from_x) / distance * length, (y - from_y) / distance * length
        if shape == HEAD:
            corners = [(x, y), *((x - dx + side * dy, y - dy - side * dx) for side in (0.4, -0.4))]
            tips.append(f'<path d="M{_points(corners)}Z" fill="{stroke.colour}"/>')
        else:
            tips.append(
                f'<circle cx="{x - dx / 2:.1f}" cy="{y - dy / 2:.1f}" r="{0.43 * length:.1f}" '
                f'fill="#fff" {Stroke(stroke.colour, min(stroke.width, 1.7))}/>'
            )
        # The line stops under its tip, so that a thick one does not blunt an arrowhead.
        points[end] = x - 0.85 * dx, y - 0.85 * dy
        points[inner] = from_x - 0.5 * dx, from_y - 0.5 * dy
    return (
        f'<path d="M{_points(points[:1])}C{_points(points[1:])}" fill="none" {stroke}/>'
        + "".join(tips)
    )


def rectangle(box: Box, stroke: Stroke, fill: str, radius: float, inset: float = 0) -> str:
    width, height = box.width - 2 * inset, box.height - 2 * inset
    return (
        f'<rect x="{box.x - width / 2:.1f}" y="{box.y - height / 2:.1f}" width="{width:.1f}" '
        f'height="{height:.1f}" rx="{radius:g}" fill="{fill}" {stroke}/>'
    )


def label(box: Box, attributes: str = "") -> str:
    block = text_height(box.lines, box.caption)
    baseline = box.y - block / 2 + LINE_HEIGHT / 2 + 0.35 * FONT_SIZE
    lines = [
        text(line, box.x, baseline + LINE_HEIGHT * at, attributes)
        for at, line in enumerate(box.lines)
    ]
    if box.caption:
        lines.append(
            text(
                box.caption, box.x, box.y + block / 2 - 1, f'font-size="{CAPTION_SIZE}" fill="#444"'
            )
        )
    return "".join(lines)


def badge(x: float, y: float, colour: str) -> str:
    """A no-entry sign."""
    return (
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="7" fill="{colour}" stroke="#fff"/>'
        f'<path d="M{x - 4:.1f},{y:.1f}h8" stroke="#fff" stroke-width="2.2"/>'
    )


def numbered(x: float, y: float, number: int, colour: str) -> str:
    disc = f'<circle cx="{x:.1f}" cy="{y:.1f}" r="8.5" fill="#fff" {Stroke(colour, 1.5)}/>'
    return disc + text(str(number), x, y + 3.7, 'font-size="10.5" font-weight="bold"')


def document(shapes: Sequence[str], low: Point, high: Point, title: str) -> str:
    width, height = math.ceil(high[0] - low[0]), math.ceil(high[1] - low[1])
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="{low[0]:.0f} {low[1]:.0f} {width} {height}" role="img" fill="{INK}" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="{FONT_SIZE}" text-anchor="middle">'
    )
    paper = (
        f'<rect x="{low[0]:.0f}" y="{low[1]:.0f}" width="{width}" height="{height}" fill="#fff"/>'
    )
    return "\n".join([opening, f"<title>{escape(title)}</title>", paper, *shapes, "</svg>\n"])


def _points(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
