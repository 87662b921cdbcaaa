"""A number without parents, drawn as it is spread in a table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import NotExactError
from daglens.models.mechanism import Evaluation, Mechanism, Outcomes, Rows


@dataclass(frozen=True)
class Histogram(Mechanism):
    """Uniform between each two `edges`. Two equal edges hold a value that many rows share."""

    edges: tuple[float, ...]
    shares: tuple[float, ...]  # of each bin
    whole: bool = False  # whether its draws are rounded
    parents, states = (), None

    def outcomes(self, values: Mapping[str, Any], evaluation: Evaluation) -> Outcomes:
        raise NotExactError("it is fitted as a histogram")

    def draw(self, rows: Rows, random: np.random.Generator) -> Array:
        totals = np.cumsum([0, *self.shares])
        drawn = np.interp(random.random(rows.size) * totals[-1], totals, self.edges)
        return np.asarray(np.floor(drawn + 0.5) if self.whole else drawn)

    def log_density(self, rows: Rows, random: np.random.Generator, value: float) -> Array | None:
        """It is the same in every row, so only whether the value can occur matters."""
        return np.full(rows.size, 0 if self.edges[0] <= value <= self.edges[-1] else -np.inf)
