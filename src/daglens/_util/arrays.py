"""The type of an array, and two operations that numpy lacks."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]


def ranges(starts: Array, lengths: Array) -> Array:
    """Several ranges, end to end.

    >>> ranges(np.array([10, 3]), np.array([2, 3])).tolist()
    [10, 11, 3, 4, 5]
    """
    before = lengths.cumsum() - lengths
    return np.asarray(np.arange(lengths.sum()) + np.repeat(starts - before, lengths))


def outer(first: Array, second: Array) -> Array:
    """Each row of `first` times each row of `second`."""
    return np.asarray(first[:, None] * second).reshape(-1, first.shape[1])
