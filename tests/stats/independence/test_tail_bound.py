import itertools
import math

import pytest
from scipy.special import xlogy

from daglens.stats.independence.categorical.shuffles import tail_bound


def tables(rows, columns):
    """Each with two rows and these margins: its G, and its chance under shuffling."""
    n = sum(rows)
    for top in itertools.product(*(range(total + 1) for total in columns)):
        if sum(top) == rows[0]:
            lines = top, [total - count for total, count in zip(columns, top, strict=True)]
            g = sum(
                2 * xlogy(count, count * n / (row * column))
                for row, line in zip(rows, lines, strict=True)
                for column, count in zip(columns, line, strict=True)
            )
            yield g, math.prod(map(math.comb, columns, top)) / math.comb(n, rows[0])


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        ((1, 1), (1, 1)),
        ((1, 99), (1, 99)),
        ((20, 20), (20, 20)),
        ((4, 4), (2, 2, 2, 2)),
        ((3, 40), (1, 2, 40)),
    ],
)
def test_the_bound_holds_for_every_table(rows, columns):
    every = list(tables(rows, columns))
    for g, _ in every:
        tail = sum(chance for other, chance in every if other >= g - 1e-9)
        assert tail <= tail_bound(g, len(columns) - 1, max(columns)) * (1 + 1e-9)
