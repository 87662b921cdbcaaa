"""Sends each question to the test that fits its columns."""

from collections.abc import Callable, Sequence

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import DataError, quoted
from daglens.stats.independence import categorical
from daglens.stats.independence import fisher_z as fisherz
from daglens.stats.independence.findings import Findings, Hypothesis
from daglens.tables.table import Table

TESTS = ("auto", "chi2", "g2", "fisherz")


def measure(
    table: Table,
    hypotheses: Sequence[Hypothesis],
    test: str,
    advance: Callable[[float], None] = lambda _: None,
) -> Findings:
    """Each question's statistic, p-value and effect, or the reason that it has none."""
    findings = Findings(len(hypotheses))
    numbers = _usable(table, hypotheses, findings)
    advance(len(hypotheses) - len(numbers))
    if test == "fisherz":
        fisherz.run(table, hypotheses, numbers, findings, advance)
        return findings
    counted, mixed = _by_type(table, hypotheses, numbers)
    if len(mixed) and test != "auto":
        x, y, given = hypotheses[mixed[0]]
        column = next(c for c in map(table.columns.get, (x, y, *given)) if c and not c.categorical)
        raise DataError(
            f"Column {quoted(column.source)} is numeric, and {test} takes categories. Use the "
            "default test, or if "
            f'its values are codes, say so: --types "{column.name}=categorical" (types= in Python).'
        )
    categorical.run(table, hypotheses, counted, test, findings, advance)
    if len(mixed):
        from daglens.stats.independence import residual as regression

        regression.run(table, hypotheses, mixed, findings, advance)
    return findings


def examine(
    table: Table,
    hypotheses: Sequence[Hypothesis],
    numbers: Array,
    test: str,
    findings: Findings,
    threshold: float,
) -> None:
    """Take a second look at would-be violations. A p-value under `threshold` is sure to be one."""
    if test == "fisherz":
        return
    counted, mixed = _by_type(table, hypotheses, numbers)
    categorical.examine(table, hypotheses, counted, test, findings, threshold)
    if len(mixed):
        from daglens.stats.independence import residual as regression

        regression.examine(table, hypotheses, mixed, findings)


def _by_type(table: Table, hypotheses: Sequence[Hypothesis], numbers: Array) -> tuple[Array, Array]:
    """The questions whose columns are all categorical, and the others."""
    numeric = {name for name, column in table.columns.items() if not column.categorical}
    is_mixed = np.zeros(len(numbers), bool)
    if numeric:
        asked = map(hypotheses.__getitem__, numbers.tolist())
        is_mixed[:] = [not numeric.isdisjoint((x, y, *given)) for x, y, given in asked]
    return numbers[~is_mixed], numbers[is_mixed]


def _usable(table: Table, hypotheses: Sequence[Hypothesis], findings: Findings) -> Array:
    """The numbers of the questions whose columns allow a test. The others get their reason."""
    at_an_end, anywhere = (
        {
            name: flaw
            for name, column in table.columns.items()
            if (flaw := column.flaw(as_condition))
        }
        for as_condition in (False, True)
    )
    usable = np.ones(len(hypotheses), bool)
    for number, (x, y, given) in enumerate(hypotheses if at_an_end else ()):
        reason = at_an_end.get(x) or at_an_end.get(y)
        if reason := reason or next((anywhere[z] for z in given if z in anywhere), None):
            findings.give_up(number, reason)
            usable[number] = False
    return np.flatnonzero(usable)
