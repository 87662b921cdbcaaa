"""The distributions that a model can draw from."""

import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from daglens.models.language.operators import Rule
from daglens.models.linear_forms import NoiseTerm
from daglens.models.values import NearOne, Number, Traced, complement, divided

MAX_SUPPORT = 1_000_000


@dataclass(frozen=True)
class Family:
    parameters: tuple[str, ...]  # empty for any number of them
    rules: tuple[Rule, ...]
    term: Callable[..., NoiseTerm]
    draw: Callable[..., Any]  # takes a generator, a number of rows, and the parameters
    support: Callable[..., Number] | None = None  # how many values it has, if finitely many
    outcomes: Callable[..., Iterable[tuple[Number, Number]]] | None = None
    whole: bool = True


def _is_probability(*chances: Any) -> Any:
    return math.prod((p >= 0) & (p <= 1) for p in chances) > 0


def _sums_to_one(*chances: Any) -> Any:
    total = sum(chances)
    return total == 1 if isinstance(total, int | Fraction) else abs(total - 1) < 1e-9


def _categorical_noise(*chances: Number) -> NoiseTerm:
    mean = sum(k * p for k, p in enumerate(chances))
    return NoiseTerm(
        "categorical", chances, mean, sum((k - mean) ** 2 * p for k, p in enumerate(chances))
    )


def _draw_categorical(random: np.random.Generator, rows: int, *chances: Any) -> Any:
    uniform = random.random(rows)
    return sum((uniform >= bound for bound in itertools.accumulate(chances[:-1])), np.zeros(rows))


def _bits(number: Number) -> int:
    return number.as_integer_ratio()[1].bit_length()


def _binomial_outcomes(n: Number, p: Number) -> Iterable[tuple[Number, Number]]:
    trials, ways = int(n), 1
    chance = 1 - Fraction(p.complement) if isinstance(p, NearOne) else Fraction(p)
    for k in range(trials + 1):
        yield k, type(p + Fraction(0))(ways * chance**k * (1 - chance) ** (trials - k))
        ways = ways * (trials - k) // (k + 1)


def _square(sd: Number) -> Number:
    """`Normal(0, sqrt(2))` has a variance of exactly 2."""
    return sd.arguments[0] if isinstance(sd, Traced) and sd.operation == "sqrt" else sd * sd


def _draw_normal(random: np.random.Generator, rows: int, mean: Any, sd: Any) -> Any:
    noise = random.standard_normal(rows)
    if np.ndim(sd) or sd != 1:
        noise *= sd
    if np.ndim(mean) or mean:
        noise += mean
    return noise


_SUPPORT = f"this has more than the limit of {MAX_SUPPORT:,} values"
FAMILIES = {
    "Bernoulli": Family(
        ("p",),
        ((_is_probability, "the probability {0} is outside [0, 1]"),),
        lambda p: _categorical_noise(complement(p), p),
        lambda random, rows, p: random.random(rows) < p,
        lambda p: 2,
        lambda p: [(0, complement(p)), (1, p)],
    ),
    "Categorical": Family(
        (),
        (
            (_is_probability, "one of the probabilities {all} is outside [0, 1]"),
            (_sums_to_one, "the probabilities {all} do not sum to 1"),
        ),
        _categorical_noise,
        _draw_categorical,
        lambda *chances: len(chances),
        lambda *chances: enumerate(chances),
    ),
    "Binomial": Family(
        ("n", "p"),
        (
            (lambda n, p: (n >= 0) & (n % 1 == 0), "{0} is no number of trials"),
            (lambda n, p: n <= MAX_SUPPORT, _SUPPORT),
            (lambda n, p: _is_probability(p), "the probability {1} is outside [0, 1]"),
        ),
        lambda n, p: NoiseTerm("binom", (n, p), n * p, n * p * complement(p)),
        lambda random, rows, n, p: random.binomial(np.int64(n), p, rows),
        lambda n, p: (
            (n + 1) * max(1, n * max(_bits(p), _bits(complement(p))) // 2_000)
        ),  # its fractions grow with n
        _binomial_outcomes,
    ),
    "DiscreteUniform": Family(
        ("lowest", "highest"),
        (
            (lambda a, b: (a % 1 == 0) & (b % 1 == 0), "the ends {0} and {1} must be whole"),
            (lambda a, b: a <= b, "the lowest value, {0}, is above the highest, {1}"),
            (lambda a, b: b - a < MAX_SUPPORT, _SUPPORT),
        ),
        lambda a, b: NoiseTerm(
            "randint", (a, b + 1), divided(a + b, 2), divided((b - a + 1) ** 2 - 1, 12)
        ),
        lambda random, rows, a, b: a + random.integers(0, np.int64(b - a), rows, endpoint=True),
        lambda a, b: b - a + 1,
        lambda a, b: ((k, Fraction(1, int(b - a) + 1)) for k in range(int(a), int(b) + 1)),
    ),
    "Poisson": Family(
        ("mean",),
        ((lambda mean: (mean >= 0) & (mean <= 1e15), "the mean {0} is outside [0, 1e15]"),),
        lambda mean: NoiseTerm("poisson", (mean,), mean, mean),
        lambda random, rows, mean: random.poisson(mean, rows),
    ),
    "Normal": Family(
        ("mean", "standard deviation"),
        ((lambda mean, sd: sd >= 0, "the standard deviation {1} is negative"),),
        lambda mean, sd: NoiseTerm("norm", (mean, sd), mean, _square(sd)),
        _draw_normal,
        whole=False,
    ),
    "Uniform": Family(
        ("lowest", "highest"),
        ((lambda a, b: a <= b, "the lowest value, {0}, is above the highest, {1}"),),
        lambda a, b: NoiseTerm("uniform", (a, b - a), divided(a + b, 2), divided((b - a) ** 2, 12)),
        lambda random, rows, a, b: a + (b - a) * random.random(rows),
        whole=False,
    ),
    "Exponential": Family(
        ("rate",),
        ((lambda rate: rate > 0, "the rate {0} is not above 0"),),
        lambda rate: NoiseTerm(
            "expon", (0, divided(1, rate)), divided(1, rate), divided(1, rate**2)
        ),
        lambda random, rows, rate: random.standard_exponential(rows) / rate,
        whole=False,
    ),
}

# Each continuous draw as a function of a standard one, and its log density less a constant.
STANDARD_FORMS: dict[str, tuple[Callable[..., Any], Callable[[Any], Any]]] = {
    "Normal": (lambda z, mean, sd: mean + sd * z, lambda z: -z * z / 2),
    "Uniform": (
        lambda u, a, b: a + (b - a) * u,
        lambda u: np.where((u >= 0) & (u <= 1), 0, -np.inf),
    ),
    "Exponential": (lambda e, rate: e / rate, lambda e: np.where(e >= 0, -e, -np.inf)),
}
