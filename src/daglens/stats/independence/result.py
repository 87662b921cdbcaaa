"""The result of one test of independence."""

from dataclasses import dataclass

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
