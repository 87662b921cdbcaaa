"""Draws a variable's state for many rows, from its probability table."""

import numpy as np

from daglens.kernels.runtime import Array, kernel

SCALE = 1 << 31  # a draw is a whole number below this
_CHUNK = 2_048  # rows whose keys stay in the processor's cache


@kernel
def draw_states(
    codes: Array, parents: Array, sizes: Array, bounds: Array, width: int, noise: Array, out: Array
) -> None:
    """`codes` has a row for each variable, and `noise` has 32 random bits for each column of it.

    For each combination of the parents, `bounds` has `width` running totals of probability, times
    SCALE. `width` is a power of two, so a binary search takes the same steps for every row.
    """
    room = np.empty(_CHUNK, np.uint32)
    for start in range(0, len(out), _CHUNK):
        drawn, bits = out[start : start + _CHUNK], noise[start : start + _CHUNK]
        keys = room[: len(drawn)]
        keys[:] = 0
        for position in range(len(parents)):
            parent = codes[parents[position]][start : start + _CHUNK]
            size, spacing = np.uint32(sizes[position]), np.uint32(width)
            for row in range(len(keys)):
                keys[row] = keys[row] * size + np.uint32(parent[row]) * spacing
        jump = width >> 1
        while jump:
            ahead, step = bounds[jump - 1 :], np.uint32(jump)
            for row in range(len(keys)):
                keys[row] += step if bits[row] >> np.uint32(1) >= ahead[keys[row]] else np.uint32(0)
            jump >>= 1
        for row in range(len(keys)):
            drawn[row] = keys[row] & np.uint32(width - 1)
