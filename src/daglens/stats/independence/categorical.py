"""Tests on categorical columns: the calibrated G test, and the textbook G and chi-square.

The textbook compares G with a chi-square whose degrees of freedom count cells. On sparse strata
that is far off, in either direction. The calibrated test compares G with its own distribution when
x and y are shuffled within each stratum.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import chdtrc, gammaincc

from daglens._util.arrays import Array
from daglens._util.threads import in_threads
from daglens.errors import listed
from daglens.kernels.engine import select, worth_compiling
from daglens.kernels.tables import contingency as k
from daglens.stats.counting.cells import Cells, Job, count_cells
from daglens.stats.independence.findings import Findings, Hypothesis
from daglens.stats.independence.result import Driver
from daglens.stats.independence.shuffles import shuffled_tail
from daglens.tables.table import Table

METHODS = {"auto": "calibrated G", "g2": "G", "chi2": "chi-square"}
_SMALL_EXPECTED = 20  # an empty cell's chance is misjudged, at the levels Holm asks for, up to here
_STEPS_PER_CELL = 40
_MOST_DRIVERS = 3


def run(
    table: Table,
    hypotheses: Sequence[Hypothesis],
    numbers: Array,
    test: str,
    findings: Findings,
    advance: Callable[[float], None],
) -> None:
    """Fill in `findings` for the questions with these numbers."""
    asked = [hypotheses[number] for number in numbers.tolist()]
    summaries = summaries_of(table, asked, advance)
    n, g, chi2, df, mean, variance, greatest = summaries[:, : k.GREATEST_G + 1].T
    findings.n[numbers], findings.df[numbers] = n, df
    findings.statistic[numbers] = chi2 if test == "chi2" else g
    findings.method[numbers], findings.p[numbers] = METHODS[test], p_values(summaries, test)
    testable = ~np.isnan(findings.p[numbers])
    findings.set_effects(*(column[testable] for column in (numbers, g, mean, variance, greatest)))
    for at in np.flatnonzero(~testable).tolist():
        findings.give_up(int(numbers[at]), _why_untestable(asked[at], summaries[at].tolist()))


def summaries_of(
    table: Table, hypotheses: Sequence[Hypothesis], advance: Callable[[float], None]
) -> Array:
    summaries = np.empty((len(hypotheses), k.SUMMARY_WIDTH))

    def summarise(job: Job) -> None:
        cells = job()
        summaries[cells.hypotheses] = _summaries(cells)

    for jobs in count_cells(table, hypotheses, advance):
        list(in_threads(summarise, jobs, worth_compiling(0)))
    return summaries


def p_values(summaries: Array, test: str) -> Array:
    """NaN where a table allows no test."""
    _, g, chi2, df, mean, variance = summaries[:, : k.VARIANCE + 1].T
    p = np.full(len(summaries), np.nan)
    if test == "auto":
        testable = variance > 1e-7 * np.maximum(mean, 1)
        p[testable] = calibrated_p(g[testable], mean[testable], variance[testable])
    else:
        p[df > 0] = chdtrc(df[df > 0], (chi2 if test == "chi2" else g)[df > 0])
    return p


def calibrated_p(g: Array, mean: Array, variance: Array) -> Array:
    """The tail at `g` of a curve with this mean and variance: a shifted chi-square, or a gamma."""
    shifted = chdtrc(variance / 2, np.maximum(g - mean + variance / 2, 0))
    gamma = gammaincc(mean**2 / variance, g * mean / variance)
    return np.asarray(np.where(variance < 2 * mean, shifted, gamma))


def examine(
    table: Table,
    hypotheses: Sequence[Hypothesis],
    numbers: Array,
    test: str,
    findings: Findings,
    threshold: float,
) -> None:
    """Look closely at would-be violations: find the strata behind each, and confirm the sparse.

    A p-value under `threshold` is sure to be a violation. Confirming can only raise a p-value.
    """

    def look(job: Job) -> None:
        cells = job()
        for at, number in enumerate(numbers[cells.hypotheses].tolist()):
            summary, records, margins = _strata(cells, at)
            findings.drivers[number] = _drivers(table, hypotheses[number], cells, at, records)
            if test == "auto" and summary[k.LEAST_EXPECTED] < _SMALL_EXPECTED:
                shapes = np.ascontiguousarray(records[:, k.HEIGHT :])
                moments = summary[k.G], summary[k.MEAN], summary[k.VARIANCE]
                tail = shuffled_tail(margins, shapes, *moments, threshold)
                findings.p[number] = max(findings.p[number], tail)
                findings.method[number] = f"{METHODS[test]} with shuffles"

    asked = [hypotheses[number] for number in numbers.tolist()]
    for jobs in count_cells(table, asked, lambda _: None):
        list(in_threads(look, jobs, worth_compiling(0)))


def _summaries(cells: Cells) -> Array:
    summaries = np.empty((len(cells.shapes), k.SUMMARY_WIDTH))
    no_records, no_margins = np.empty((0, k.RECORD_WIDTH)), np.empty(0)
    select(k.summarise_tables, _STEPS_PER_CELL * len(cells.keys))(
        cells.keys, cells.counts, cells.bounds, cells.shapes, summaries, no_records, no_margins
    )
    return summaries


def _strata(cells: Cells, at: int) -> tuple[list[float], Array, Array]:
    """One table's summary, with the record and the margins of each stratum that counts."""
    bounds = cells.bounds[at : at + 2]
    size = int(bounds[1] - bounds[0])
    summary = np.empty((1, k.SUMMARY_WIDTH))
    records, margins = np.zeros((size // 2, k.RECORD_WIDTH)), np.zeros(2 * size)
    select(k.summarise_tables, _STEPS_PER_CELL * size)(
        cells.keys, cells.counts, bounds, cells.shapes[at : at + 1], summary, records, margins
    )
    records = records[: np.count_nonzero(records[:, k.SIZE])]
    return summary[0].tolist(), records, margins[: np.count_nonzero(margins)]


def _drivers(
    table: Table, hypothesis: Hypothesis, cells: Cells, at: int, records: Array
) -> tuple[Driver, ...]:
    x, y, given = hypothesis
    excess = records[:, k.EXCESS]
    x_levels, y_levels = table.columns[x].levels, table.columns[y].levels
    total, explained, drivers = float(records[:, k.OWN_G].sum()), 0.0, []
    for record in records[np.argsort(-excess, kind="stable")[:_MOST_DRIVERS]].tolist():
        if record[k.EXCESS] <= excess.max() / 5 or explained > 0.7:
            break
        key = int(cells.keys[cells.bounds[at] + int(record[k.STRATUM])])
        codes = cells.strata[at].codes(key // (len(x_levels) * len(y_levels)))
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
