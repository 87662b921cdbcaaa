"""Fits the boxes to positions that a user saved, keeping the shape of their picture."""

from collections.abc import Callable, Mapping

import numpy as np

from daglens._util.arrays import Array
from daglens.views.drawing.layout.boxes import Box

_GAP = 30.0  # leaves room for an arrow between neighbours
_ROOM_PER_BOX, _ROOM_PER_EDGE = 4, 4_500  # area, in units of the box's own and in square pixels


def spread(
    positions: Mapping[str, tuple[float, float]], boxes: Mapping[str, Box], edges: int
) -> Callable[[Array], Array]:
    """Place the boxes, and return the map from saved coordinates to the picture's."""
    saved = np.array([positions[name] for name in boxes])
    sizes = np.array([(box.width, box.height) for box in boxes.values()])
    origin, extent = saved.min(axis=0), np.ptp(saved, axis=0)
    area = _ROOM_PER_BOX * sizes.prod(axis=1).sum() + _ROOM_PER_EDGE * edges
    # dagitty stretches each axis to its window, so the saved proportions mean little.
    unit = np.where(extent > 0, extent, 1.0)
    scale = np.sqrt(area * np.array([1.6, 1 / 1.6])) / unit
    if extent.min() < extent.max() / 4:
        scale[:] = scale[extent.argmax()]
    needed = (sizes[:, None] + sizes) / 2 + _GAP
    others = ~np.eye(len(saved), dtype=bool)
    distances = np.abs(saved[:, None] - saved)
    # The least stretch of the axes that nearly clears the boxes. Pushing does the rest.
    factors = (1, 1.15, 1.3, 1.5, 1.8, 2.2)
    stretches = [np.array([x, y]) for x in factors for y in factors]

    def cost(stretch: Array) -> float:
        overlap = np.maximum(needed - distances * scale * stretch, 0).min(axis=2)[others]
        return float(stretch.prod() + overlap.sum() / 120)

    scale *= min(stretches, key=cost) if len(saved) <= 300 else 1
    centres = (saved - origin) * scale
    push_apart(centres, needed)
    for box, (x, y) in zip(boxes.values(), centres.tolist(), strict=True):
        box.x, box.y = x, y
    return lambda point: (point - origin) * scale


def push_apart(centres: Array, needed: Array) -> None:
    for _ in range(200):
        if not push_once(centres, needed):
            return


def push_once(centres: Array, needed: Array, upright: bool = False) -> bool:
    """Part each pair that overlaps, the shorter way or up and down. Whether there was any."""
    overlaps = np.triu((np.abs(centres[:, None] - centres) < needed - 0.5).all(axis=2), 1)
    for first, second in np.argwhere(overlaps)[:2_000]:
        offset = centres[second] - centres[first]
        lack = needed[first, second] - np.abs(offset)
        if lack.min() > 0:
            axis = 1 if upright else lack.argmin()
            push = np.copysign(lack[axis] / 2, offset[axis])
            centres[first, axis] -= push
            centres[second, axis] += push
    return bool(overlaps.any())
