"""The G test and Pearson's chi-square as textbooks have them, to reproduce published numbers."""

from typing import ClassVar

import numpy as np
from scipy.special import chdtrc

from daglens._util.arrays import Array
from daglens.errors import DataError, quoted
from daglens.kernels.tables import contingency as k
from daglens.stats.hypotheses import Advance, Hypotheses
from daglens.stats.independence.contingency import ContingencyTest
from daglens.stats.independence.protocol import Sets
from daglens.tables.table import MAX_LEVELS


class _TextbookTest(ContingencyTest):
    keyword: ClassVar[str]
    sets, most_coded_levels = Sets.JOINTLY, MAX_LEVELS
    caveat = "sparse strata, which this textbook test misjudges"

    def _p_values(self, summaries: Array) -> Array:
        statistic, df = summaries[:, self.statistic], summaries[:, k.DF]
        return np.where(df > 0, chdtrc(np.maximum(df, 1), statistic), np.nan)

    def _summaries(self, hypotheses: Hypotheses, wanted: int, advance: Advance) -> Array:
        columns = self.table.columns
        mixed = hypotheses.involving([not columns[name].categorical for name in hypotheses.names])
        if mixed.any():
            x, y, given = hypotheses[int(mixed.argmax())]
            column = next(columns[name] for name in (x, y, *given) if not columns[name].categorical)
            raise DataError(
                f"Column {quoted(column.source)} is numeric, and {self.keyword} takes categories. "
                "Use the default test, or if its values are codes, say so: "
                f'--types "{column.name}=categorical" (types= in Python).'
            )
        return super()._summaries(hypotheses, wanted, advance)


class GTest(_TextbookTest):
    name, keyword = "G", "g2"


class ChiSquare(_TextbookTest):
    name, keyword = "chi-square", "chi2"
    statistic, wanted = k.CHI2, k.WITH_CHI2
