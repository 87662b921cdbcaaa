"""Quantities that are linear in independent noise: the algebra of linear models."""

import math
from dataclasses import dataclass
from typing import Any

from daglens.errors import NotExactError
from daglens.models.values import Number, divided

_ROUNDING = 1e-12  # the share of a float's terms under which their sum is taken as 0


@dataclass(frozen=True, eq=False)
class Source:
    """One independent draw, measured from its mean."""

    law: str  # as scipy.stats names it
    parameters: tuple[Number, ...]
    mean: Number
    variance: Number

    @property
    def normal(self) -> bool:
        return self.law == "norm"

    @property
    def continuous(self) -> bool:
        return self.law in ("norm", "uniform", "expon")

    @property
    def distribution(self) -> Any:
        from scipy import stats

        numbers = list(map(float, self.parameters))
        if self.law == "categorical":
            return stats.rv_discrete(values=(range(len(numbers)), numbers))
        return getattr(stats, self.law)(*numbers)


def normal_source() -> Source:
    return Source("norm", (), 0, 1)


@dataclass(frozen=True, eq=False)
class Form:
    """`mean` plus each source times its weight. No weight is 0."""

    mean: Number
    weights: dict[Source, Number]

    @property
    def normal(self) -> bool:
        return all(source.normal for source in self.weights)

    def single_source(self) -> tuple[Source, Number, Number]:
        """The form as `shift + scale * draw`: the draw, the shift and the scale."""
        if self.normal:
            return normal_source(), self.mean, math.sqrt(covariance(self, self))
        if len(self.weights) > 1:
            raise NotExactError("it is a sum of noise terms that are not all normal")
        ((source, scale),) = self.weights.items()
        return source, self.mean - scale * source.mean, scale


Linear = Form | Number


def mean_of(quantity: Linear) -> Number:
    return quantity.mean if isinstance(quantity, Form) else quantity


def weights_of(quantity: object) -> dict[Source, Number]:
    return quantity.weights if isinstance(quantity, Form) else {}


def plus(first: Linear, second: Linear, times: Number = 1) -> Linear:
    """`first + times * second`. What no noise is left in is a plain number."""
    weights = dict(weights_of(first))
    for source, weight in weights_of(second).items() if times else ():
        before = weights.pop(source, 0)
        total = before + times * weight
        if total and not (isinstance(total, float) and abs(total) < _ROUNDING * math.fabs(before)):
            weights[source] = total
    mean = mean_of(first) + times * mean_of(second)
    return Form(mean, weights) if weights else mean


def covariance(first: Linear, second: Linear) -> Number:
    others = weights_of(second)
    return sum(w * others[s] * s.variance for s, w in weights_of(first).items() if s in others)


def given_value(quantity: Linear, seen: Form, value: Number, variance: Number) -> Linear:
    """`quantity` once `seen`, of that variance, is known to equal `value`.

    Exact if `seen` is normal or has one source: what is left is then independent of it.
    """
    shared = covariance(quantity, seen)
    return plus(quantity, plus(seen, -value), -divided(shared, variance)) if shared else quantity


def likelihood(seen: Form, value: Number) -> tuple[float, bool]:
    """The log of the chance that `seen` equals `value`, and whether that is a density."""
    source, shift, scale = seen.single_source()
    draw = float(divided(value - shift, scale))
    if source.normal:
        return -draw * draw / 2 - math.log(scale * math.sqrt(2 * math.pi)), True
    if source.continuous:
        return float(source.distribution.logpdf(draw)) - math.log(math.fabs(scale)), True
    return float(source.distribution.logpmf(draw)), False
