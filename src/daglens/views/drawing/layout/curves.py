"""Routes an edge between two placed boxes: straight if it can be, else bent round the others."""

from collections.abc import Mapping

import numpy as np

from daglens._util.arrays import Array
from daglens.graphs.diagram import Edge
from daglens.views.drawing.layout.boxes import Box
from daglens.views.drawing.layout.layered import Route

_T = np.linspace(0, 1, 81)[:, None]
_BERNSTEIN = np.hstack([(1 - _T) ** 3, 3 * _T * (1 - _T) ** 2, 3 * _T**2 * (1 - _T), _T**3])
# How far each of the two control points moves sideways, as a share of the edge's length.
_SIDEWAYS = np.array([0, 0.06, 0.12, 0.19, 0.27, 0.36, 0.48, 0.62, 0.8])
_BENDS = np.array(
    [(a, b) for a in (*_SIDEWAYS, *-_SIDEWAYS[1:]) for b in (*_SIDEWAYS, *-_SIDEWAYS[1:])]
)
_CLEARANCE, _TIP_GAP = 6.0, 1.5
_HIT = 4.0  # the price of running over a box


class Router:
    def __init__(self, boxes: Mapping[str, Box]) -> None:
        self._number = {name: at for at, name in enumerate(boxes)}
        self._centres = np.array([(box.x, box.y) for box in boxes.values()])
        self._halves = np.array([(box.width, box.height) for box in boxes.values()]) / 2
        self._tips: dict[int, list[Array]] = {at: [] for at in range(len(boxes))}
        self._corner = (self._centres - self._halves).min(axis=0) - 300
        extent = (self._centres + self._halves).max(axis=0) + 300 - self._corner
        self._cell = max(_CLEARANCE, float(np.sqrt(extent.prod())) / 4_000)
        self._inked = np.zeros((extent / self._cell).astype(int) + 1, bool)

    def _cells(self, points: Array) -> tuple[Array, Array]:
        cells = np.clip(
            (points - self._corner) / self._cell, 0, np.array(self._inked.shape) - 1
        ).astype(int)
        return cells[..., 0], cells[..., 1]

    def route(self, edge: Edge, through: Array | None, detour: Route | None) -> Route:
        """`through` is the control point that the user saved for this edge, if any.

        `detour` is taken if no single curve clears the boxes.
        """
        tail, head = self._number[edge[0]], self._number[edge[2]]
        start, end = self._centres[tail], self._centres[head]
        line = end - start
        normal = np.array([line[1], -line[0]]) * max(1, 110 / max(np.hypot(*line), 1))
        controls = np.array([start, start + line / 3, end - line / 3, end])
        if through is not None:
            controls[1:3] = (controls[[0, 3]] + 2 * through) / 3
        liked = 0.27 if edge[1] != "->" and through is None else 0.0
        options = np.repeat(controls[None], len(_BENDS), axis=0)
        options[:, 1:3] += _BENDS[:, :, None] * normal
        costs = np.abs(np.abs(_BENDS) - liked).sum(axis=1) + np.abs(np.diff(_BENDS)).ravel() / 2
        first = int(costs.argmin())
        if self._faults(options[first : first + 1], tail, head)[0] > 0 or liked:
            faults = self._faults(options, tail, head)
            # An edge that must bend anyway keeps off the ones already drawn.
            on_edges = self._inked[self._cells(_BERNSTEIN @ options)].mean(axis=1)
            first = int((costs + faults + 2.5 * on_edges).argmin())
            if detour and faults[first] >= _HIT:
                return detour
        trimmed = self._trimmed(options[first], tail, head)
        self._inked[self._cells(_BERNSTEIN @ trimmed)] = True
        self._tips[tail].append(trimmed[0])
        self._tips[head].append(trimmed[3])
        return [(x, y) for x, y in trimmed.tolist()]

    def _faults(self, options: Array, tail: int, head: int) -> Array:
        """A price for running over other boxes, and for ending on top of another edge's end."""
        points = _BERNSTEIN @ options
        low, high = points.min(axis=(0, 1)), points.max(axis=(0, 1))
        reach = self._halves + _CLEARANCE
        near = ((self._centres + reach > low) & (self._centres - reach < high)).all(axis=1)
        near[[tail, head]] = False
        price = np.zeros(len(options))
        for box in np.flatnonzero(near).tolist():
            outside = self._outside(points, box).min(axis=1)
            price += (
                1.0 * (outside < _CLEARANCE) + _HIT * (outside < 0) + np.maximum(-outside, 0) / 10
            )
        for box, from_box in ((tail, points), (head, points[:, ::-1])):
            if self._tips[box]:
                outside = self._outside(from_box, box)
                rows, at = np.arange(len(options)), np.maximum((outside > 0).argmax(axis=1), 1)
                share = (outside[rows, at] / (outside[rows, at] - outside[rows, at - 1] + 1e-9))[
                    :, None
                ]
                tips = share * from_box[rows, at - 1] + (1 - share) * from_box[rows, at]
                nearest = np.hypot(*(tips[:, None] - np.array(self._tips[box])).T).min(axis=0)
                price += np.maximum(1 - nearest / 9, 0) * (0.5 if box == head else 0.2)
        return price

    def _outside(self, points: Array, box: int) -> Array:
        """How far each point is outside a box; negative inside it."""
        x, y = (
            np.abs(points[..., axis] - self._centres[box, axis]) - self._halves[box, axis]
            for axis in (0, 1)
        )
        return np.asarray(np.maximum(x, y))

    def _trimmed(self, controls: Array, tail: int, head: int) -> Array:
        """The part of a curve between the borders of its two boxes."""
        for box in (tail, head):
            outside = self._outside(_BERNSTEIN @ controls, box) - _TIP_GAP
            at = max(int((outside > 0).argmax()), 1)
            t = np.interp(0, outside[at - 1 : at + 1], _T[at - 1 : at + 1, 0])
            rest = [controls[3]]
            while len(controls) > 1:  # de Casteljau
                controls = (1 - t) * controls[:-1] + t * controls[1:]
                rest.append(controls[-1])
            controls = np.array(rest)  # reversed, so that the other end comes next
        return controls


def sample(route: Route) -> Array:
    """Points along a route."""
    return np.vstack([_BERNSTEIN[::8] @ route[at : at + 4] for at in range(0, len(route) - 1, 3)])
