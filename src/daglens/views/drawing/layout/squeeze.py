"""Narrows a user's own arrangement to the page. It grows taller, and keeps its shape."""

from collections.abc import Callable, Mapping

import numpy as np

from daglens._util.arrays import Array
from daglens.views.drawing.layout.boxes import Box
from daglens.views.drawing.layout.clutter import Clutter
from daglens.views.drawing.layout.page import (
    BOXES_HEIGHT,
    BOXES_WIDTH,
    GAP,
    centres_and_sizes,
    move,
    onto_page,
    push_down,
)
from daglens.views.drawing.layout.saved import push_once

_STEPS = np.array([(x, y) for x in (0, -8, 8, -24, 24) for y in (0, -8, 8, -24, 24)])
_SWEEPS, _STRAY = 6, 24.0  # straying this far from the saved place costs as much as a crossing
_HEIGHT_PER_EDGE = 13.0
_LEVEL = 6.0  # boxes closer than this along an axis are in no order along it


def squeeze(boxes: Mapping[str, Box], clutter: Clutter) -> Callable[[Array], Array]:
    """Move the boxes, and return the map from the old picture to the new."""
    before, sizes = centres_and_sizes(boxes.values())
    low, extent = before.min(axis=0), np.maximum(np.ptp(before, axis=0), 1)
    left, right = sizes[[before[:, 0].argmin(), before[:, 0].argmax()], 0] / 2
    across = min((BOXES_WIDTH - left - right) / extent[0], 1)
    down = max(max(across, 0.4) ** -0.7, min(_HEIGHT_PER_EDGE * clutter.edges / extent[1], 1.6))
    scale = np.array([across, min(down, 0.92 * BOXES_HEIGHT / extent[1])])

    def to_page(points: Array) -> Array:
        return np.asarray((points - low) * scale + (left, 0))

    wanted = to_page(before)
    wanted[:, 0] = onto_page(wanted[:, 0], sizes[:, 0])
    centres = wanted.copy()
    _part(centres, sizes)
    settle(centres, wanted, clutter, is_on_a_page=True)
    push_down(centres, sizes)
    move(boxes.values(), centres)
    return to_page


def settle(centres: Array, wanted: Array, clutter: Clutter, is_on_a_page: bool = False) -> None:
    """Small steps that clear the edges, keeping near the `wanted` places and to their order."""
    for box in list(range(len(centres))) * _SWEEPS:
        places = centres[box] + _STEPS
        if is_on_a_page:
            places[:, 0] = onto_page(places[:, 0], clutter.sizes[box, 0])
        order = wanted[box] - wanted
        swaps = ((places[:, None] - centres) * order < 0) & (np.abs(order) > _LEVEL)
        strays = (((places - wanted[box]) / _STRAY) ** 2).sum(axis=1)
        prices = clutter.prices(box, places, centres) + strays + 3 * swaps.sum(axis=(1, 2))
        centres[box] = places[prices.argmin()]


def _part(centres: Array, sizes: Array) -> None:
    """Push overlapping boxes apart: the shorter way at first, and up and down if that fails."""
    needed = (sizes[:, None] + sizes) / 2 + GAP + 1
    for attempt in range(120):
        push_once(centres, needed, upright=attempt >= 60)
        centres[:, 0] = onto_page(centres[:, 0], sizes[:, 0])
