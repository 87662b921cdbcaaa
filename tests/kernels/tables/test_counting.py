from collections import Counter

import numpy as np
import pytest

from daglens.kernels.engine import select
from daglens.kernels.tables import counting


@pytest.mark.parametrize("weighted", [False, True])
def test_small_and_large_tables_are_counted_as_by_hand(weighted, either_engine):
    random, levels = np.random.default_rng(0), np.array([2, 3, 4, 30])
    rows = counting.CHUNK + counting.ROW_MULTIPLE
    codes = random.integers(-1, levels[:, None], (4, rows)).astype(np.int8)
    counts = random.integers(4, size=rows) if weighted else np.zeros(0, np.int64)
    sets = [(), (2,), (2, 3)]
    asked = [(0, 1, 0), (3, 2, 0), (0, 1, 1), (1, 3, 1), (0, 3, 1), (0, 1, 2), (1, 0, 2)]
    plan, expected, offset = [], Counter(), 0
    for x, y, given in asked:
        columns = [*sets[given], x, y]
        plan.append([x, y, given, levels[columns[:-2]].prod(), offset])
        for row in np.flatnonzero((codes[columns] >= 0).all(axis=0)):
            cell = np.ravel_multi_index(codes[columns, row], levels[columns])
            expected[offset + cell] += counts[row] if weighted else 1
        offset += levels[columns].prod()
    cells, starts, members = np.zeros(offset, np.int64), np.array([0, 0, 1, 3]), np.array([2, 2, 3])
    select(counting.count_tables, 0)(codes, counts, levels, np.array(plan), starts, members, cells)
    assert cells.tolist() == [expected[cell] for cell in range(offset)]
