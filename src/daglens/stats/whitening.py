"""Combinations of some functions that are uncorrelated, and have mean square 1."""

import numpy as np

from daglens._util.arrays import Array


def whitener(gram: Array, floor: float, share: float = 0) -> Array:
    """One combination in each row, the strongest first, from the functions' cross-products.

    A direction is left out if its strength is under `floor`, or under `share` of the greatest.

    >>> np.abs(whitener(np.diag([4.0, 0.0, 25.0]), 1e-9)).tolist()
    [[0.0, 0.0, 0.2], [0.5, 0.0, 0.0]]
    """
    strengths, directions = np.linalg.eigh(gram)
    kept = np.flatnonzero(strengths > max(floor, share * strengths.max(initial=0)))[::-1]
    return np.asarray((directions[:, kept] / np.sqrt(strengths[kept])).T)


def scaled_whitener(gram: Array, squares: Array, floor: float) -> Array:
    """`whitener`, where the floor is judged as if each function's sum of `squares` were 1."""
    scale = (squares > 0) / np.sqrt(np.where(squares > 0, squares, 1))
    return np.asarray(whitener(gram * scale * scale[:, None], floor) * scale)
