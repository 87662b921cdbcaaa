"""What every test of independence offers. Nothing else needs to know which test it holds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import ClassVar

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import DaglensError
from daglens.stats.hypotheses import Advance, Hypotheses
from daglens.stats.independence.result import Finding
from daglens.tables.options import DesignColumns, ReadOptions, TableOptions, Types
from daglens.tables.table import Table


class Sets(Enum):
    """How a test takes a statement whose sides have several columns."""

    JOINTLY = auto()  # each side as one column, with a level for each combination
    BY_PAIRS = auto()  # a linear test gains nothing from conditioning on the other members
    BY_PARTS = auto()  # pairs, and pairs given other members: see `sets.py`


class IndependenceTest(ABC):
    """A test, bound to a table. Its methods return what they find, and change nothing."""

    sets: ClassVar[Sets] = Sets.BY_PARTS
    most_coded_levels: ClassVar[int] = 10  # whole numbers with so few values are read as categories

    @classmethod
    def table_options(
        cls,
        counts: str | None,
        types: Types,
        reading: ReadOptions,
        design: DesignColumns | None = None,
        selected: Iterable[str] = (),
    ) -> TableOptions:
        """A test that takes only one type of column settles how columns of numbers are read."""
        return TableOptions(
            counts,
            types,
            **reading,
            most_coded_levels=cls.most_coded_levels,
            design=design or DesignColumns(),
            selected=tuple(sorted(selected)),
            empty_levels=False,
            takes_weights=True,
        )

    @classmethod
    def on(cls, table: Table) -> "IndependenceTest":
        """This test, in the form that the table's design calls for."""
        if table.is_summary:
            return cls._for_correlations()(table)
        return (cls if table.design.is_simple else cls._in_a_design())(table)

    @classmethod
    def _in_a_design(cls) -> type["IndependenceTest"]:
        raise DaglensError("This test takes no clusters, strata, weights or time.")

    @classmethod
    def _for_correlations(cls) -> type["IndependenceTest"]:
        raise DaglensError("A correlation matrix can be tested only by partial correlation.")

    def __init__(self, table: Table) -> None:
        self.table = table

    @abstractmethod
    def method(self, names: Sequence[str]) -> str:
        """The name of the method that tests a hypothesis on these columns."""

    @abstractmethod
    def _run(self, hypotheses: Hypotheses, advance: Advance) -> list[Finding]:
        """`run`, for hypotheses none of whose columns has a flaw."""

    def run(self, hypotheses: Hypotheses, advance: Advance = lambda _: None) -> list[Finding]:
        """Each hypothesis's statistic, p-value and effect, or the reason that it has none."""
        columns = self.table.columns
        flawed = [bool(columns[name].flaw(as_condition=False)) for name in hypotheses.names]
        findings = {}
        for number in np.flatnonzero(hypotheses.involving(flawed)).tolist():
            x, y, given = hypotheses[number]
            flaws = (columns[name].flaw(as_condition=name in given) for name in (x, y, *given))
            if reason := next(filter(None, flaws), None):
                findings[number] = Finding("none", reason=reason)
        advance(len(findings))
        return completed(findings, hypotheses, lambda rest: self._run(rest, advance))

    def doubts(
        self, hypotheses: Hypotheses, findings: Sequence[Finding], threshold: float
    ) -> Array:
        """A mask of the findings that `confirm` might turn into violations."""
        return np.zeros(len(hypotheses), bool)

    def confirm(
        self, hypotheses: Hypotheses, findings: Sequence[Finding], threshold: float
    ) -> list[Finding]:
        """A closer look at would-be violations, and at findings that are in doubt.

        A p-value under `threshold` is sure to be a violation.
        """
        return list(findings)

    def confirm_some(
        self, hypotheses: Hypotheses, findings: Sequence[Finding], numbers: Array, threshold: float
    ) -> list[Finding]:
        """All of `findings`, with those that have these numbers confirmed."""
        confirmed = list(findings)
        if len(numbers):
            suspects = [findings[number] for number in numbers.tolist()]
            found = self.confirm(hypotheses.take(numbers), suspects, threshold)
            for number, finding in zip(numbers.tolist(), found, strict=True):
                confirmed[number] = finding
        return confirmed

    def allow(
        self, hypotheses: Hypotheses, findings: Sequence[Finding], numbers: Array
    ) -> list[Finding]:
        """All of `findings`. Those with these numbers allow for any design that no one named."""
        return list(findings)

    @abstractmethod
    def screen(self, hypotheses: Hypotheses, alpha: float) -> tuple[Array, Array]:
        """For a search, on columns with no flaw: each p-value, or NaN, and a strength from 0."""

    def require_screening(self, names: Sequence[str]) -> None:  # noqa: B027
        """Refuse columns for which `screen` could never give a p-value."""

    def cost(self, names: Sequence[str]) -> float:
        """About how many microseconds it takes to screen a hypothesis among these columns."""
        return 400 + self.table.rows / 10

    @property
    def gains_add_up(self) -> bool:
        """Whether gains are differences of one log-likelihood, and so can be compared closely."""
        return True


def completed(
    known: dict[int, Finding], hypotheses: Hypotheses, run: Callable[[Hypotheses], list[Finding]]
) -> list[Finding]:
    """A finding for each hypothesis: the `known` ones by their numbers, and the rest from `run`."""
    rest = np.delete(np.arange(len(hypotheses)), list(known))
    found = run(hypotheses.take(rest)) if len(rest) else []
    if not known:
        return found
    every = known | dict(zip(rest.tolist(), found, strict=True))
    return [every[number] for number in range(len(hypotheses))]
