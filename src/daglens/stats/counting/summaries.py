"""G, chi-square and their like, for each of some counted tables."""

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import select
from daglens.kernels.tables import contingency as k
from daglens.kernels.tables.by_arrays import steps_for, summarise_tables
from daglens.stats.counting.cells import Cells

EVERYTHING = k.WITH_MOMENTS | k.WITH_CHI2


def summaries_of(cells: Cells, wanted: int) -> Array:
    found = np.empty((len(cells.numbers), k.SUMMARY_WIDTH))
    no_strata = np.empty((0, k.RECORD_WIDTH)), np.empty(0)
    select(summarise_tables, steps_for(len(cells.keys)))(
        cells.keys, cells.counts, cells.bounds, cells.shapes, wanted, found, *no_strata
    )
    return found
