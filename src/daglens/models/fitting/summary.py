"""How well a fitted model fits its table."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class FittedVariable:
    name: str
    kind: str  # "table", "linear", "logistic", "log-linear" or "histogram"
    n: int  # the observations that are complete in it and its parents
    parameters: int
    log_likelihood: float
    unseen_rows: tuple[int, ...] = ()  # of its table: those that no observation fell in
    notice: str | None = None


@dataclass(frozen=True)
class Fit:
    n: int
    prior: float
    variables: tuple[FittedVariable, ...]
    notices: tuple[str, ...]  # from reading the table

    @property
    def log_likelihood(self) -> float:
        return math.fsum(variable.log_likelihood for variable in self.variables)

    @property
    def parameters(self) -> int:
        return sum(variable.parameters for variable in self.variables)

    @property
    def bic(self) -> float:
        """-2 log-likelihood + parameters x log n. Lower is better."""
        penalty = math.fsum(v.parameters * math.log(v.n) for v in self.variables)
        return penalty - 2 * self.log_likelihood
