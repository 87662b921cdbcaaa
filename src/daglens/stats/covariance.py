"""Partial covariances, in exact fractions or in arrays of floats alike."""

from collections.abc import Callable
from typing import TypeVar

Cell = TypeVar("Cell")


def partial_covariances(
    triangle: list[list[Cell]], given: int, divide: Callable[[Cell, Cell], Cell]
) -> list[list[Cell]]:
    """Take the first `given` variables out of the others, one at a time and in place:

        cov(a, b | z) = cov(a, b) - cov(a, z) cov(z, b) / var(z)

    `triangle[i][k]` is the covariance of variables i and i + k. Afterwards `triangle[i][0]` is the
    variance of i given those before it, and `triangle[given:]` is returned. `divide` must give 0
    for a variance of 0.

    >>> partial_covariances([[4, 2, 2], [3, 2], [5]], 1, lambda top, bottom: top / bottom)
    [[2.0, 1.0], [4.0]]
    """
    for at, (variance, *shared) in enumerate(triangle[:given]):
        for offset, row in enumerate(triangle[at + 1 :]):
            slope = divide(shared[offset], variance)
            for place, other in enumerate(shared[offset:]):
                row[place] -= slope * other  # type: ignore[operator]
    return triangle[given:]
