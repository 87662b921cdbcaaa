"""Arrays with a named axis for each variable.

No true value is negative, so a negative cell stands for one that has no value: a division by zero,
whose number says which. It spreads through sums and products, but nothing times it is nothing.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import LimitError

MAX_CELLS = 1 << 24


@dataclass(frozen=True, eq=False)
class Grid:
    names: tuple[str, ...]
    values: Array

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.names, self.values.shape, strict=True))

    def along(self, names: Sequence[str]) -> Array:
        """With these axes in this order; one that it lacks has length 1."""
        order = [self.names.index(name) for name in names if name in self.names]
        sizes = self.sizes
        return self.values.transpose(order).reshape([sizes.get(name, 1) for name in names])

    def times(self, other: "Grid") -> "Grid":
        sizes = self.sizes | other.sizes
        require_cells(sizes.values())
        a, b = self.along(list(sizes)), other.along(list(sizes))
        product = np.asarray(a * b)
        if a.min() < 0 or b.min() < 0:
            product = np.where(((a < 0) | (b < 0)) & (product != 0), np.minimum(a, b), product)
        return Grid(tuple(sizes), product)

    def summed(self, over: Collection[str]) -> "Grid":
        axes = tuple(at for at, name in enumerate(self.names) if name in over)
        least, total = self.values.min(axis=axes), self.values.sum(axis=axes)
        kept = tuple(name for name in self.names if name not in over)
        return Grid(kept, np.where(np.asarray(least) < 0, least, total).astype(self.values.dtype))


def require_cells(sizes: Iterable[int]) -> None:
    if math.prod(sizes) > MAX_CELLS:
        raise LimitError(
            f"The formula needs a table of more than {MAX_CELLS:,} combinations, the limit."
        )


def sum_of_product(grids: list[Grid], over: Collection[str]) -> Grid:
    """Sums out one variable at a time, each time the one that needs the smallest table."""
    left = sorted({name for grid in grids for name in grid.names if name in over})

    def cells(name: str) -> int:
        sizes = {n: size for grid in grids if name in grid.names for n, size in grid.sizes.items()}
        return math.prod(sizes.values())

    while left:
        left.remove(name := min(left, key=cells))
        product = reduce(Grid.times, [grid for grid in grids if name in grid.names])
        grids = [*(grid for grid in grids if name not in grid.names), product.summed([name])]
    return reduce(Grid.times, grids)
