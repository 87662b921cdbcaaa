"""Quantities that are linear in independent noise: the algebra of linear models."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from daglens.errors import NotExactError
from daglens.models.values import Condition, Number, divided, holds, log_of, tests_of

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

    @property
    def can_be_given(self) -> bool:
        """Whether `given_value` is exact for it."""
        return self.normal or len(self.weights) == 1

    def fits_floats(self) -> bool:
        """Whether its mean and variance can be given as floats."""
        try:
            spread = sum(float(w) ** 2 * float(s.variance) for s, w in self.weights.items())
            return math.isfinite(spread + float(self.mean) ** 2)
        except OverflowError:
            return False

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
    if (
        source.law == "categorical"
    ):  # the usual case, spared the second that scipy.stats takes to load
        return log_of(dict(enumerate(source.parameters)).get(draw, 0)), False  # type: ignore[call-overload]
    if source.continuous:
        return float(source.distribution.logpdf(draw)) - math.log(math.fabs(scale)), True
    return float(source.distribution.logpmf(draw)), False


def log_chance(form: Form, condition: Condition) -> float:
    """The bounds cut the line into points and intervals, each wholly in or out."""
    source, shift, scale = form.single_source()
    bounds = {
        b for test, bound in tests_of(condition) for b in (bound if test == "in" else [bound])
    }
    cuts = sorted((float(divided(bound - shift, scale)), bound) for bound in bounds)
    law, logs = source.distribution, [-math.inf]
    for (low, below), (high, above) in pairwise([(-math.inf, None), *cuts, (math.inf, None)]):
        if above is not None and holds(condition, above) and not source.continuous:
            logs.append(law.logpmf(high))
        if below is None or above is None:
            inside: Number = -math.inf * scale if below is None else math.inf * scale
        else:
            inside = divided(below + above, 2)
        if holds(condition, inside):
            last = high if source.continuous or above is None else math.ceil(high) - 1
            tail = low > source.mean
            more, less = law.logsf([low, last]) if tail else law.logcdf([last, low])
            if more > less:
                logs.append(more + math.log(-math.expm1(less - more)))
    return float(np.logaddexp.reduce(logs))
