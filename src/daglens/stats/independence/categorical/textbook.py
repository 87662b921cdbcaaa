"""The G test and Pearson's chi-square as textbooks have them, to reproduce published numbers."""

from typing import ClassVar

import numpy as np
from scipy.special import chdtrc

from daglens._util.arrays import Array
from daglens.kernels.tables import contingency as k
from daglens.stats.hypotheses import Advance, Hypotheses
from daglens.stats.independence.categorical.contingency import (
    ContingencyTest,
    Strata,
    require_categories,
)
from daglens.stats.independence.categorical.rao_scott import RaoScott
from daglens.stats.independence.protocol import IndependenceTest, Sets
from daglens.stats.independence.result import Finding
from daglens.tables.table import MAX_LEVELS


class _TextbookTest(ContingencyTest):
    keyword: ClassVar[str]
    sets, most_coded_levels = Sets.JOINTLY, MAX_LEVELS

    @classmethod
    def _in_a_design(cls) -> type[IndependenceTest]:
        return RaoScott

    def _confirmed(self, finding: Finding, strata: Strata, threshold: float) -> Finding:
        if (least := strata.summary[k.LEAST_EXPECTED]) >= 5:
            return finding
        caveat = (
            f"sparse strata, which this textbook test misjudges: a cell expects {least:.2g} rows"
        )
        return finding._replace(caveat=caveat)

    def _p_values(self, summaries: Array) -> Array:
        statistic, df = summaries[:, self.statistic], summaries[:, k.DF]
        return np.where(df > 0, chdtrc(np.maximum(df, 1), statistic), np.nan)

    def _summaries(self, hypotheses: Hypotheses, wanted: int, advance: Advance) -> Array:
        require_categories(self.table, hypotheses, self.keyword)
        return super()._summaries(hypotheses, wanted, advance)


class GTest(_TextbookTest):
    name, keyword = "G", "g2"


class ChiSquare(_TextbookTest):
    name, keyword = "chi-square", "chi2"
    statistic, wanted = k.CHI2, k.WITH_CHI2
