"""Contingency tables as their non-empty cells: what the categorical tests and `fit` work from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from daglens._util.arrays import Array


@dataclass(frozen=True)
class Cells:
    """Some tables end to end, as `kernels.tables.contingency` reads them.

    A cell's key is `(stratum * x levels + x) * y levels + y`. Strata are numbered in mixed radix,
    and `renumbered` from 0 after any conditioning column at which that would overflow.
    """

    numbers: Array  # which of the hypotheses the tables are for
    keys: Array
    counts: Array
    bounds: Array  # table t has the cells from bounds[t] to bounds[t + 1]
    shapes: Array  # the levels of x and of y in each table
    renumbered: Mapping[int, Array] = field(default_factory=dict)

    def stratum_codes(self, stratum: int, levels: Sequence[int]) -> list[int]:
        """The value of each conditioning column in a stratum, given how many levels each has."""
        codes = []
        for position in reversed(range(len(levels))):
            if position in self.renumbered:
                stratum = int(self.renumbered[position][stratum])
            stratum, code = divmod(stratum, levels[position])
            codes.append(code)
        return codes[::-1]
