"""TikZ pictures, for LaTeX. Written only."""

from daglens._util.latex import escape_latex
from daglens.graphs.diagram import MARKS
from daglens.graphs.graph import Graph
from daglens.views.drawing.layout.arrange import arrange

_CENTIMETRES = 0.028  # for each unit of the layout, which keeps its boxes right for 10 pt text
_STYLES = [
    ">=stealth",
    r"dag node/.style={draw, rounded corners, align=center, inner sep=2pt, font=\small}",
    "exposure/.style={fill=orange!25}",
    "outcome/.style={fill=cyan!20}",
    "latent/.style={dashed}",
    "adjusted/.style={very thick, sharp corners}",
    "selected/.style={double, sharp corners}",
]


def write(graph: Graph) -> str:
    def point(x: float, y: float) -> str:
        return f"({x * _CENTIMETRES:.2f},{0 - y * _CENTIMETRES:.2f})"

    layout, lines = arrange(graph), []
    for name, box in layout.boxes.items():
        size = (
            f"minimum width={box.width * _CENTIMETRES:.2f}cm, minimum "
            f"height={box.height * _CENTIMETRES:.2f}cm"
        )
        options = ", ".join(["dag node", *(m for m in MARKS if name in getattr(graph, m)), size])
        label = r"\\".join(f"{{{escape_latex(line)}}}" for line in box.lines)
        lines.append(rf"\node[{options}] at {point(box.x, box.y)} {{{label}}};")
    for (_, symbol, _), route in layout.routes.items():
        points = [point(*place) for place in route]
        curves = (
            " .. controls {} and {} .. {}".format(*points[at : at + 3])
            for at in range(1, len(points), 3)
        )
        lines.append(
            rf"\draw[{'->' if symbol == '->' else '<->, dashed'}] {points[0]}{''.join(curves)};"
        )
    body = "".join(f"  {line}\n" for line in lines)
    return (
        "\\begin{tikzpicture}[\n  " + ",\n  ".join(_STYLES) + "]\n" + body + "\\end{tikzpicture}\n"
    )
