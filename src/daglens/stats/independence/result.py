"""The result of one test of independence."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from daglens._util.display import Displayable
from daglens.statement import Statement


@dataclass(frozen=True, slots=True)
class Driver:
    """A stratum that drives a violation, with the two levels that most exceed chance together."""

    stratum: tuple[tuple[str, str], ...]  # (variable, level) for each conditioning variable
    share: float  # of the G statistic
    n: int
    x_level: str
    y_level: str
    n_x: int
    n_y: int
    n_both: int


class Sensitivity(NamedTuple):
    """What a test's power follows from, for the kind of dependence that it most looks for."""

    df: float
    share: float  # of the test's level
    rows: float  # the independent rows that it in effect has left
    design_df: float = math.inf


@dataclass(frozen=True, slots=True)
class Allowance:
    """Something about the rows that the user did not name, and that a test has allowed for."""

    kind: str  # "clusters", "time" or "missingness"
    columns: tuple[str, ...]  # that group or order the rows, or that being complete depends on
    p_before: float


MISSINGNESS = "missingness"


class Finding(NamedTuple):
    """What a test finds about one hypothesis, before any correction for their number."""

    method: str
    n: int = 0
    statistic: float = 0.0
    df: int = 0
    p: float = math.nan  # NaN where there is no test; then `reason` says why
    effect: float = 0.0
    interval: tuple[float, float] | None = None
    gain: float = 0.0  # how much better this dependence fits, less 2 for each parameter (as in AIC)
    sensitivity: Sensitivity | None = None
    reason: str | None = None
    residual_df: int = 0  # of a regression
    pattern: str | None = None
    drivers: tuple[Driver, ...] = ()
    caveat: str | None = None  # what, beside a dependence, can make this test fail
    allowances: tuple[Allowance, ...] = ()
    misfit: bool = False  # whether a regression may have missed something that both ends follow


@dataclass(frozen=True, slots=True)
class IndependenceResult(Displayable):
    """`effect` runs from 0 to 1 on the scale of a partial correlation, whatever the test.

    For "fisherz" it is the partial correlation itself, with its sign.

    Where a statement cannot be tested, `p_value` is None and `reason` says why.
    """

    statement: Statement
    method: str
    n: int
    statistic: float
    df: int
    p_value: float | None
    p_adjusted: float | None
    effect: float
    interval: tuple[float, float] | None  # an approximate 95% interval for `effect`
    violated: bool
    reason: str | None = None
    pattern: str | None = None  # how a violation with numeric columns shows, in words
    focus: Statement | None = None  # for sets: the part of the statement that the numbers are of
    drivers: tuple[Driver, ...] = ()
    caveat: str | None = field(default=None, repr=False)  # what else can make this test fail
    allowances: tuple[Allowance, ...] = ()
    sensitivity: Sensitivity | None = field(default=None, repr=False)
    notices: tuple[str, ...] = ()  # from reading the table, for a test that stands alone

    @property
    def could_hide(self) -> float | None:
        """The largest association that the data leaves room for: the end of its interval."""
        return None if self.interval is None else max(map(abs, self.interval))
