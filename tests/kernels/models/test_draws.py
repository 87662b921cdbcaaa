import numpy as np
import pytest

from daglens.kernels.engine import select
from daglens.kernels.models import draws


def test_each_row_is_drawn_from_its_parents_row_of_the_table(either_engine):
    table = np.array([[0.2, 0.0, 0.8, 0.0], [0.5, 0.25, 0.25, 0.0]])
    bounds = (table.cumsum(axis=1) * draws.SCALE).astype(np.uint32).ravel()
    codes = np.zeros((2, 20_001), np.uint8)
    codes[0, ::2] = 1
    parents, sizes = np.array([0]), np.array([2])
    select(draws.draw_states, 0)(codes, parents, sizes, bounds, 4, np.uint64(7), codes[1])
    for parent, chances in enumerate(table):
        drawn = codes[1, codes[0] == parent]
        shares = np.bincount(drawn, minlength=4) / len(drawn)
        assert shares == pytest.approx(chances, abs=0.015)
        assert not shares[chances == 0].any()
