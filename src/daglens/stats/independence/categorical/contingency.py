"""What the tests on categorical columns share: counting, effects, and the strata behind one."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import ClassVar

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import DataError, listed, quoted
from daglens.kernels.engine import select
from daglens.kernels.tables import contingency as k
from daglens.kernels.tables.by_arrays import steps_for, summarise_tables
from daglens.stats.counting.cells import Cells
from daglens.stats.counting.count import count_cells
from daglens.stats.counting.summaries import EVERYTHING, summaries_of
from daglens.stats.effect_size import as_correlation, effect_sizes
from daglens.stats.hypotheses import Advance, Hypotheses, Hypothesis
from daglens.stats.independence.protocol import IndependenceTest
from daglens.stats.independence.result import Driver, Finding, Sensitivity
from daglens.tables.table import Table

_MOST_DRIVERS = 3


@dataclass(frozen=True)
class Strata:
    """One table in detail, with the columns that `kernels.tables.contingency` names."""

    summary: list[float]
    records: Array  # a row for each stratum that is at least 2 x 2
    margins: Array  # the row totals and then the column totals of each of those


class ContingencyTest(IndependenceTest):
    """A statistic summed over the strata of a table of counts."""

    name: ClassVar[str]
    statistic: ClassVar[int] = k.G  # its column in a summary
    null_mean: ClassVar[int] = k.DF  # the column that G is compared with, in `screen`
    wanted: ClassVar[int] = 0  # what `_p_values` needs of a summary beside G

    @abstractmethod
    def _p_values(self, summaries: Array) -> Array:
        """NaN where a table allows no test."""

    def _confirmed(self, finding: Finding, strata: Strata, threshold: float) -> Finding:
        return finding

    def method(self, names: Sequence[str]) -> str:
        return self.name

    def cost(self, names: Sequence[str]) -> float:
        return 10 + self.table.rows / 1_000

    def _run(self, hypotheses: Hypotheses, advance: Advance) -> list[Finding]:
        return self._findings(hypotheses, self._summaries(hypotheses, EVERYTHING, advance))

    def _findings(self, hypotheses: Hypotheses, summaries: Array) -> list[Finding]:
        n, g, mean, variance = summaries.T[[k.ROWS, k.G, k.MEAN, k.VARIANCE]]
        p = self._p_values(summaries)
        findings = list(
            map(
                Finding,
                repeat(self.name),
                n.astype(np.int64).tolist(),
                summaries[:, self.statistic].tolist(),
                summaries[:, k.DF].astype(np.int64).tolist(),
                p.tolist(),
                *effect_sizes(n, g, mean, variance, summaries[:, k.GREATEST_G]),
                (g - 2 * mean).tolist(),
                map(
                    Sensitivity,
                    summaries[:, k.DF].tolist(),
                    repeat(1),
                    (n - summaries[:, k.STRATA]).tolist(),
                ),
            )
        )
        for at in np.flatnonzero(np.isnan(p)).tolist():
            reason = _why_untestable(hypotheses[at], summaries[at].tolist())
            findings[at] = findings[at]._replace(effect=0.0, interval=None, gain=0.0, reason=reason)
        return findings

    def screen(self, hypotheses: Hypotheses, alpha: float) -> tuple[Array, Array]:
        summaries = self._summaries(hypotheses, self.wanted, lambda _: None)
        excess = summaries[:, k.G] - summaries[:, self.null_mean]
        return self._p_values(summaries), as_correlation(excess, summaries[:, k.ROWS])

    def confirm(
        self, hypotheses: Hypotheses, findings: Sequence[Finding], threshold: float
    ) -> list[Finding]:
        def examine(cells: Cells) -> dict[int, Finding]:
            examined = {}
            for at, number in enumerate(cells.numbers.tolist()):
                strata = _strata(cells, at)
                drivers = _drivers(self.table, hypotheses[number], cells, at, strata.records)
                finding = findings[number]._replace(drivers=drivers)
                examined[number] = self._confirmed(finding, strata, threshold)
            return examined

        parts = count_cells(self.table, hypotheses, examine)
        confirmed = {number: finding for part in parts for number, finding in part.items()}
        return [confirmed[number] for number in range(len(findings))]

    def _summaries(self, hypotheses: Hypotheses, wanted: int, advance: Advance) -> Array:
        def summarise(cells: Cells) -> tuple[Array, Array]:
            return cells.numbers, summaries_of(cells, wanted)

        summaries = np.empty((len(hypotheses), k.SUMMARY_WIDTH))
        for numbers, found in count_cells(self.table, hypotheses, summarise, advance):
            summaries[numbers] = found
        return summaries


def _strata(cells: Cells, at: int) -> Strata:
    bounds, shape = cells.bounds[at : at + 2], cells.shapes[at : at + 1]
    size = int(bounds[1] - bounds[0])
    summary = np.empty((1, k.SUMMARY_WIDTH))
    records, margins = np.zeros((size // 2, k.RECORD_WIDTH)), np.zeros(2 * size)
    select(summarise_tables, steps_for(size))(
        cells.keys, cells.counts, bounds, shape, EVERYTHING, summary, records, margins
    )
    records = records[: np.count_nonzero(records[:, k.SIZE])]
    return Strata(summary[0].tolist(), records, margins[: np.count_nonzero(margins)])


def _drivers(
    table: Table, hypothesis: Hypothesis, cells: Cells, at: int, records: Array
) -> tuple[Driver, ...]:
    x, y, given = hypothesis
    sizes = [len(table.columns[name].levels) for name in given]
    excess = records[:, k.EXCESS]
    x_levels, y_levels = table.columns[x].levels, table.columns[y].levels
    total, explained, drivers = float(records[:, k.OWN_G].sum()), 0.0, []
    for record in records[np.argsort(-excess, kind="stable")[:_MOST_DRIVERS]].tolist():
        if record[k.EXCESS] <= excess.max() / 5 or explained > 0.7:
            break
        key = int(cells.keys[cells.bounds[at] + int(record[k.STRATUM])])
        codes = cells.stratum_codes(key // (len(x_levels) * len(y_levels)), sizes)
        levels = [table.columns[name].levels[code] for name, code in zip(given, codes, strict=True)]
        explained += (share := record[k.OWN_G] / total)
        drivers.append(
            Driver(
                stratum=tuple(zip(given, levels, strict=True)),
                share=share,
                n=int(record[k.SIZE]),
                x_level=x_levels[int(record[k.PEAK_X])],
                y_level=y_levels[int(record[k.PEAK_Y])],
                n_x=int(record[k.PEAK_ROW]),
                n_y=int(record[k.PEAK_COLUMN]),
                n_both=int(record[k.PEAK_COUNT]),
            )
        )
    return tuple(drivers)


def _why_untestable(hypothesis: Hypothesis, summary: Sequence[float]) -> str:
    x, y, given = hypothesis
    if summary[k.ROWS] == 0:
        return f"no row has all of {listed([x, y, *given])}"
    where = (
        f"within a stratum of {listed(given)}"
        if given
        else f"in the rows that have both {x} and {y}"
    )
    for name, varies in ((x, summary[k.X_VARIES]), (y, summary[k.Y_VARIES])):
        if not varies:
            return f"{name} never varies {where}"
    if summary[k.DF] == 0:
        return f"{x} and {y} never both vary {where}"
    return "the rows are too few: every shuffle of them gives the same statistic"


def require_categories(table: Table, hypotheses: Hypotheses, keyword: str) -> None:
    columns = table.columns
    mixed = hypotheses.involving([not columns[name].categorical for name in hypotheses.names])
    if mixed.any():
        x, y, given = hypotheses[int(mixed.argmax())]
        column = next(columns[name] for name in (x, y, *given) if not columns[name].categorical)
        raise DataError(
            f"Column {quoted(column.source)} is numeric, and {keyword} takes categories. Use the "
            "default test, or if its values are codes, say so: "
            f'--types "{column.name}=categorical" (types= in Python).'
        )
