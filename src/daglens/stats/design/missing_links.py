"""How closely each column's being missing goes with the values of each other column."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from daglens._util.arrays import Array
from daglens.kernels.tables import contingency as k
from daglens.stats.counting.count import count_cells
from daglens.stats.counting.summaries import summaries_of
from daglens.stats.effect_size import as_correlation
from daglens.stats.hypotheses import Hypotheses
from daglens.tables.options import CATEGORICAL
from daglens.tables.table import MISSING, Column, Table

_EVIDENCE = 0.05  # over all the columns that one could go with
_CUTS = (0.1, 0.35, 0.65, 0.9)


def missing_links(table: Table, incomplete: Sequence[str], other: Table) -> Array:
    """A correlation for each of `incomplete` and each column of `other`; 0 if within chance.

    The two tables have the same rows. All pairs are counted at once, with numbers in five bands.
    """
    usable = [at for at, c in enumerate(other.columns.values()) if not c.flaw(as_condition=False)]
    links = np.zeros((len(incomplete), len(other.columns)))
    if not (usable and incomplete):
        return links
    names = list(other.columns)
    arrays = [table.complete_rows([name]).view(np.int8) for name in incomplete]
    arrays += [_codes(other, names[at]) for at in usable]
    coded = {str(at): array for at, array in enumerate(arrays)}
    columns = {
        name: Column(name, name, CATEGORICAL, ("",) * (int(codes.max()) + 1), 1e-9, False, False)
        for name, codes in coded.items()
    }
    both = replace(table, columns=columns).holding(coded, table.read_counts())
    pairs = np.indices((len(incomplete), len(usable))).reshape(2, -1).T
    hypotheses = Hypotheses.from_rows(list(coded), pairs + np.array([0, len(incomplete)]))
    summaries = np.empty((len(pairs), k.SUMMARY_WIDTH))
    for numbers, found in count_cells(both, hypotheses, lambda c: (c.numbers, summaries_of(c, 0))):
        summaries[numbers] = found
    n, g, df = summaries.T[[k.ROWS, k.G, k.DF]]
    shown = chdtrc(np.maximum(df, 1), g) < _EVIDENCE / len(usable)
    links[:, usable] = (shown * as_correlation(g - df, n)).reshape(len(incomplete), -1)
    return links


def _codes(table: Table, name: str) -> Array:
    values = table.read(name)
    if table.columns[name].categorical:
        return values
    absent = np.isnan(values)
    cuts = np.quantile(values[~absent], _CUTS, method="lower")
    return np.where(absent, MISSING, np.searchsorted(cuts, values)).astype(np.int8)
