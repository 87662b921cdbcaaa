"""Draws a variable's state for many rows, from its probability table."""

from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import compiled_as, kernel

SCALE = 1 << 31  # a draw is a whole number below this
_CHUNK = 2_048  # rows whose keys stay in the processor's cache


_STEP = np.uint64(0x9E3779B97F4A7C15)
_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@kernel
def _random_word(key: np.uint64, position: Any) -> Any:
    """SplitMix64 (Steele, Lea and Flood 2014), whose words can be made many at a time."""
    word = key + position * _STEP
    word = (word ^ word >> np.uint64(30)) * _MIXERS[0]
    word = (word ^ word >> np.uint64(27)) * _MIXERS[1]
    return word ^ word >> np.uint64(31)


def _fill_loop(words: Array, key: np.uint64, first: int) -> None:
    for at in range(len(words)):
        words[at] = _random_word(key, np.uint64(first + at))


@compiled_as(_fill_loop)
def _fill(words: Array, key: np.uint64, first: int) -> None:
    words[:] = _random_word(key, np.arange(first, first + len(words), dtype=np.uint64))


@kernel
def draw_states(
    codes: Array,
    parents: Array,
    sizes: Array,
    bounds: Array,
    width: int,
    key: np.uint64,
    out: Array,
) -> None:
    """`codes` has a row for each variable. `key` picks a stream of random numbers.

    For each combination of the parents, `bounds` has `width` running totals of probability, times
    SCALE. `width` is a power of two, so a binary search takes the same steps for every row.
    """
    room, words = np.empty(_CHUNK, np.uint32), np.empty(_CHUNK // 2, np.uint64)
    bits = words.view(np.uint32)
    for start in range(0, len(out), _CHUNK):
        drawn = out[start : start + _CHUNK]
        _fill(words, key, start // 2)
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
