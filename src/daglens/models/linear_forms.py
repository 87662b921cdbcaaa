"""Quantities that are linear in independent noise: the algebra of linear models."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from daglens.errors import NotExactError
from daglens.models.values import Condition, Number, divided, holds, log_of, tests_of

_ROUNDING = 1e-12  # the share of a float's terms under which their sum is taken as 0


@dataclass(frozen=True, eq=False)
class NoiseTerm:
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


def standard_normal() -> NoiseTerm:
    return NoiseTerm("norm", (), 0, 1)


@dataclass(frozen=True, eq=False)
class LinearForm:
    """`mean` plus each noise term times its weight. No weight is 0."""

    mean: Number
    weights: dict[NoiseTerm, Number]

    @property
    def normal(self) -> bool:
        return all(term.normal for term in self.weights)

    @property
    def can_be_conditioned_on(self) -> bool:
        """Whether `conditioned_on` is exact for it."""
        return self.normal or len(self.weights) == 1

    def fits_floats(self) -> bool:
        """Whether its mean and variance can be given as floats."""
        try:
            spread = sum(float(w) ** 2 * float(s.variance) for s, w in self.weights.items())
            return math.isfinite(spread + float(self.mean) ** 2)
        except OverflowError:
            return False

    def single_term(self) -> tuple[NoiseTerm, Number, Number]:
        """The form as `shift + scale * draw`: the draw, the shift and the scale."""
        if self.normal:
            return standard_normal(), self.mean, math.sqrt(covariance(self, self))
        if len(self.weights) > 1:
            raise NotExactError("it is a sum of noise terms that are not all normal")
        ((term, scale),) = self.weights.items()
        return term, self.mean - scale * term.mean, scale


Linear = LinearForm | Number


def mean_of(quantity: Linear) -> Number:
    return quantity.mean if isinstance(quantity, LinearForm) else quantity


def weights_of(quantity: object) -> dict[NoiseTerm, Number]:
    return quantity.weights if isinstance(quantity, LinearForm) else {}


def plus(first: Linear, second: Linear, times: Number = 1) -> Linear:
    """`first + times * second`. What no noise is left in is a plain number."""
    weights = dict(weights_of(first))
    for term, weight in weights_of(second).items() if times else ():
        before = weights.pop(term, 0)
        total = before + times * weight
        if total and not (isinstance(total, float) and abs(total) < _ROUNDING * math.fabs(before)):
            weights[term] = total
    mean = mean_of(first) + times * mean_of(second)
    return LinearForm(mean, weights) if weights else mean


def covariance(first: Linear, second: Linear) -> Number:
    others = weights_of(second)
    return sum(w * others[s] * s.variance for s, w in weights_of(first).items() if s in others)


def conditioned_on(values: Mapping[str, Any], seen: LinearForm, value: Number) -> dict[str, Any]:
    """Each of `values` once `seen` is known to equal `value`. A form f becomes

        f - cov(f, seen) / var(seen) * (seen - value)

    which is exact if `seen` is normal or has one noise term: what is left is independent of it.
    """
    variance, surprise = covariance(seen, seen), plus(seen, -value)
    return {
        name: plus(form, surprise, -divided(shared, variance))
        if (shared := covariance(form, seen))
        else form
        for name, form in values.items()
    }


def likelihood(seen: LinearForm, value: Number) -> tuple[float, bool]:
    """The log of the chance that `seen` equals `value`, and whether that is a density."""
    term, shift, scale = seen.single_term()
    draw = float(divided(value - shift, scale))
    if term.normal:
        return -draw * draw / 2 - math.log(scale * math.sqrt(2 * math.pi)), True
    if (
        term.law == "categorical"
    ):  # the usual case, spared the second that scipy.stats takes to load
        return log_of(dict(enumerate(term.parameters)).get(draw, 0)), False  # type: ignore[call-overload]
    if term.continuous:
        return float(term.distribution.logpdf(draw)) - math.log(math.fabs(scale)), True
    return float(term.distribution.logpmf(draw)), False


def log_chance(form: LinearForm, condition: Condition) -> float:
    """The bounds cut the line into points and intervals, each wholly in or out."""
    term, shift, scale = form.single_term()
    bounds = {
        b for test, bound in tests_of(condition) for b in (bound if test == "in" else [bound])
    }
    cuts = sorted((float(divided(bound - shift, scale)), bound) for bound in bounds)
    law, logs = term.distribution, [-math.inf]
    for (low, below), (high, above) in pairwise([(-math.inf, None), *cuts, (math.inf, None)]):
        if above is not None and holds(condition, above) and not term.continuous:
            logs.append(law.logpmf(high))
        if below is None or above is None:
            inside: Number = -math.inf * scale if below is None else math.inf * scale
        else:
            inside = divided(below + above, 2)
        if holds(condition, inside):
            last = high if term.continuous or above is None else math.ceil(high) - 1
            tail = low > term.mean
            more, less = law.logsf([low, last]) if tail else law.logcdf([last, low])
            if more > less:
                logs.append(more + math.log(-math.expm1(less - more)))
    return float(np.logaddexp.reduce(logs))
