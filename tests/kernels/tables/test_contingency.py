import numpy as np
import pytest
from scipy import stats

from daglens.kernels.tables import contingency


@pytest.mark.parametrize(
    ("row", "column", "n"),
    [
        (1, 1, 2),
        (3, 40, 100),
        (97, 95, 100),
        (2, 5, 10**6),
        (300, 700, 5_000),
        (9_990, 9_000, 10**4),
    ],
)
def test_cell_moments_match_the_hypergeometric(row, column, n):
    k = np.arange(min(row, column) + 1)
    chance, expected = stats.hypergeom.pmf(k, n, row, column), row * column / n
    term = 2 * (k * np.log(np.maximum(k, 1) / expected) - (k - expected))
    slope = chance @ (term * (k - expected)) / (chance @ (k - expected) ** 2)
    found = contingency.cell_moments(row, column, n)
    assert found[0] == pytest.approx(chance @ term, rel=1e-3)
    assert found[1] == pytest.approx(slope, rel=1e-3, abs=1e-3)
