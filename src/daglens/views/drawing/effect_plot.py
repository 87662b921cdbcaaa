"""The sizes of associations with their intervals, largest first."""

import math
from collections.abc import Sequence

from daglens.stats.independence.result import IndependenceResult
from daglens.views.drawing import svg
from daglens.views.drawing.diagram import ORANGE
from daglens.views.drawing.layout.boxes import text_width
from daglens.views.text.words import formula

_ROW, _PLOT_WIDTH, _LABEL_SIZE, _LONGEST = 20, 380, 11.5, 62


def effect_plot(tests: Sequence[IndependenceResult]) -> str:
    labels = [formula(test.statement).replace("_||_", "\N{UP TACK}") for test in tests]
    labels = [label if len(label) <= _LONGEST else label[: _LONGEST - 1] + "…" for label in labels]
    intervals = [test.interval or (0.0, 0.0) for test in tests]
    low, high = min(0, *(ends[0] for ends in intervals)), max(ends[1] for ends in intervals)
    step = next(
        size for size in (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5) if (high - low) / size <= 7
    )
    ticks = range(math.floor(low / step), max(math.ceil(high / step), 1) + 1)
    left = 1.12 * max(text_width(label, _LABEL_SIZE) for label in labels) + 14  # for a wide font
    bottom = _ROW * len(tests)

    def across(effect: float) -> float:
        return left + (effect / step - ticks[0]) / (len(ticks) - 1) * _PLOT_WIDTH

    shapes = []
    for tick in ticks:
        x = across(tick * step)
        shapes.append(f'<path d="M{x:.1f},0V{bottom}" stroke="{"#e3e3e3" if tick else "#777"}"/>')
        shapes.append(svg.text(f"{tick * step:.3g}", x, bottom + 15, 'font-size="11"'))
    for row, (test, label, (start, end)) in enumerate(zip(tests, labels, intervals, strict=True)):
        y, colour = _ROW * (row + 0.5), ORANGE if test.violated else "#555"
        shapes += [
            svg.text(label, left - 10, y + 4, f'font-size="{_LABEL_SIZE}" text-anchor="end"'),
            f'<path d="M{across(start):.1f},{y}H{across(end):.1f}" stroke="{colour}" '
            'stroke-width="1.6"/>',
            f'<circle cx="{across(test.effect):.1f}" cy="{y}" r="3.6" stroke="{colour}" '
            f'stroke-width="1.4" fill="{colour if test.violated else "#fff"}"/>',
        ]
    shapes.append(
        svg.text(
            "association, on the scale of a partial correlation",
            left + _PLOT_WIDTH / 2,
            bottom + 33,
            'font-size="11"',
        )
    )
    return svg.document(shapes, (0, -6), (left + _PLOT_WIDTH + 20, bottom + 42), "Associations")
