"""Probabilities, means and distributions in a model, given evidence and interventions."""

import itertools
import math
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from daglens._util.names import Names, name_set
from daglens.errors import DaglensError, quoted
from daglens.models.inference.conditions import NamedValues, condition_on, conditions
from daglens.models.inference.elimination import Elimination, require_listable
from daglens.models.inference.mixture import Mixture, no_exact_answer
from daglens.models.inference.solving import Solver, solver
from daglens.models.language.exact import TooManyValuesError
from daglens.models.model import Model
from daglens.models.values import Number, divided
from daglens.stats.covariance import partial_covariances


@dataclass(frozen=True)
class Moments:
    """Stands for the distribution of a variable whose values cannot be listed."""

    mean: float
    variance: float

    @property
    def sd(self) -> float:
        return math.sqrt(self.variance)


def probability(
    m: Model,
    event: NamedValues,
    given: NamedValues = None,
    do: NamedValues = None,
    *,
    samples: int | None = None,
    seed: int | None = None,
    population: bool = False,
) -> Any:
    """P(event | given, do).

    Parameters
    ----------
    m
        The model.
    event
        A dict, as for `given`.
    given
        The evidence, as a dict from names to values. A list of values means any of them.
    do
        The variables that are set, each with its value.
    samples
        Estimate from this many simulated rows, and not exactly. Each number then has a
        `.standard_error`.
    seed
        Makes the random numbers repeatable.
    population
        Ask about the whole population, and not only the rows that a selected variable keeps.

    Returns
    -------
    Fraction or float
        A `Fraction` for a finite model in the model language.

    Raises
    ------
    UnknownNameError
        If a variable or a state is not in the model.
    ImpossibleEvidenceError
        If the evidence has probability zero.
    NotExactError, LimitError
        If no exact answer is within reach.

    Examples
    --------
    >>> from daglens import parse_model
    >>> m = parse_model("A <- Bernoulli(1/2); X <- Bernoulli(1/4 + A/2)")
    >>> probability(m, {"A": 1}, given={"X": 1}), probability(m, {"A": 1}, do={"X": 1})
    (Fraction(3, 4), Fraction(1, 2))

    References
    ----------
    Koller and Friedman (2009), Probabilistic Graphical Models, chapter 9: variable elimination.
    """
    conditioned, asked = condition_on(m, given, do, population), conditions(m, event, "event")
    return _typed(m, solver(conditioned, asked, samples, seed).probability(asked))


def log_probability(
    m: Model,
    event: NamedValues,
    given: NamedValues = None,
    do: NamedValues = None,
    *,
    population: bool = False,
) -> float:
    """The natural logarithm of `probability`, also where that is too small for a float.

    Parameters
    ----------
    m
        The model.
    event
        A dict, as for `given`.
    given
        The evidence, as a dict from names to values. A list of values means any of them.
    do
        The variables that are set, each with its value.
    population
        Ask about the whole population, and not only the rows that a selected variable keeps.

    Returns
    -------
    float
        Minus infinity for an impossible event.

    Raises
    ------
    UnknownNameError
        If a variable or a state is not in the model.
    ImpossibleEvidenceError
        If the evidence has probability zero.
    NotExactError, LimitError
        If no exact answer is within reach.

    Examples
    --------
    >>> from daglens import parse_model
    >>> m = parse_model("A <- Bernoulli(1/2); Y <- A + Bernoulli(1/2)")
    >>> round(log_probability(m, {"Y": 2}), 4)
    -1.3863

    References
    ----------
    Koller and Friedman (2009), Probabilistic Graphical Models, chapter 9: variable elimination.
    """
    conditioned, asked = condition_on(m, given, do, population), conditions(m, event, "event")
    return solver(conditioned, asked).log_probability(asked)


def expectation(
    m: Model,
    y: str,
    given: NamedValues = None,
    do: NamedValues = None,
    *,
    samples: int | None = None,
    seed: int | None = None,
    population: bool = False,
) -> Any:
    """The mean E[y | given, do].

    Parameters
    ----------
    m
        The model.
    y
        A variable whose values are numbers.
    given
        The evidence, as a dict from names to values. A list of values means any of them.
    do
        The variables that are set, each with its value.
    samples
        Estimate from this many simulated rows, and not exactly. Each number then has a
        `.standard_error`.
    seed
        Makes the random numbers repeatable.
    population
        Ask about the whole population, and not only the rows that a selected variable keeps.

    Returns
    -------
    Fraction or float
        A `Fraction` for a finite model in the model language.

    Raises
    ------
    UnknownNameError
        If a variable or a state is not in the model.
    ImpossibleEvidenceError
        If the evidence has probability zero.
    NotExactError, LimitError
        If no exact answer is within reach.
    DaglensError
        If the states of `y` are labels.

    Examples
    --------
    >>> from daglens import parse_model
    >>> m = parse_model("A <- Bernoulli(1/2); Y <- A + Bernoulli(1/2)")
    >>> expectation(m, "Y", do={"A": 1})
    Fraction(3, 2)

    References
    ----------
    Koller and Friedman (2009), Probabilistic Graphical Models, chapter 9: variable elimination.
    """
    conditioned = condition_on(m, given, do, population)
    m.require_variable(y)
    return _typed(m, solver(conditioned, [y], samples, seed).mean(y))


def covariance(
    m: Model,
    x: str,
    y: str,
    given: NamedValues = None,
    do: NamedValues = None,
    *,
    samples: int | None = None,
    seed: int | None = None,
    population: bool = False,
) -> Any:
    """Cov[x, y | given, do]. With the same name twice, the variance.

    Parameters
    ----------
    m
        The model.
    x
        A variable whose values are numbers.
    y
        Likewise.
    given
        The evidence, as a dict from names to values. A list of values means any of them.
    do
        The variables that are set, each with its value.
    samples
        Estimate from this many simulated rows, and not exactly. Each number then has a
        `.standard_error`.
    seed
        Makes the random numbers repeatable.
    population
        Ask about the whole population, and not only the rows that a selected variable keeps.

    Returns
    -------
    Fraction or float
        A `Fraction` for a finite model in the model language.

    Raises
    ------
    UnknownNameError
        If a variable or a state is not in the model.
    ImpossibleEvidenceError
        If the evidence has probability zero.
    NotExactError, LimitError
        If no exact answer is within reach.
    DaglensError
        If the states of either are labels.

    Examples
    --------
    >>> from daglens import parse_model
    >>> m = parse_model("A <- Bernoulli(1/2); Y <- A + Bernoulli(1/2)")
    >>> covariance(m, "A", "Y")
    Fraction(1, 4)

    References
    ----------
    Koller and Friedman (2009), Probabilistic Graphical Models, chapter 9: variable elimination.
    """
    conditioned = condition_on(m, given, do, population)
    m.require_variable(x)
    m.require_variable(y)
    return _typed(m, solver(conditioned, [x, y], samples, seed).covariance(x, y))


def posterior(
    m: Model,
    x: Names,
    given: NamedValues = None,
    do: NamedValues = None,
    *,
    samples: int | None = None,
    seed: int | None = None,
    population: bool = False,
) -> Any:
    """The probability of each state of `x`; for a list of names, of each tuple of states.

    A variable without finitely many states gives its `Moments`.

    Parameters
    ----------
    m
        The model.
    x
        A name, or a list of names.
    given
        The evidence, as a dict from names to values. A list of values means any of them.
    do
        The variables that are set, each with its value.
    samples
        Estimate from this many simulated rows, and not exactly. Each number then has a
        `.standard_error`.
    seed
        Makes the random numbers repeatable.
    population
        Ask about the whole population, and not only the rows that a selected variable keeps.

    Returns
    -------
    dict or Moments
        From each state, or tuple of states, to its probability.

    Raises
    ------
    UnknownNameError
        If a variable or a state is not in the model.
    ImpossibleEvidenceError
        If the evidence has probability zero.
    NotExactError, LimitError
        If no exact answer is within reach.

    Examples
    --------
    >>> from daglens import parse_model
    >>> m = parse_model("A <- Bernoulli(1/2); B <- Bernoulli(1/2); C <- A + B")
    >>> posterior(m, "C", given={"A": 1})
    {0: Fraction(0, 1), 1: Fraction(1, 2), 2: Fraction(1, 2)}

    References
    ----------
    Koller and Friedman (2009), Probabilistic Graphical Models, chapter 9: variable elimination.
    """
    conditioned = condition_on(m, given, do, population)
    if isinstance(x, str):
        m.require_variable(x)
        return _distribution(m, solver(conditioned, [x], samples, seed), x)
    names = in_order(m, x)
    chosen = solver(conditioned, names, samples, seed)
    states = [listed_states(chosen.model, name) for name in names]
    require_listable(map(len, states))
    return _table(m, itertools.product(*states), chosen.chances(names))


def marginals(
    m: Model,
    given: NamedValues = None,
    do: NamedValues = None,
    *,
    samples: int | None = None,
    seed: int | None = None,
    population: bool = False,
) -> dict[str, Any]:
    """The `posterior` of every variable, at far less than the cost of asking for each.

    Parameters
    ----------
    m
        The model.
    given
        The evidence, as a dict from names to values. A list of values means any of them.
    do
        The variables that are set, each with its value.
    samples
        Estimate from this many simulated rows, and not exactly. Each number then has a
        `.standard_error`.
    seed
        Makes the random numbers repeatable.
    population
        Ask about the whole population, and not only the rows that a selected variable keeps.

    Returns
    -------
    dict
        From each variable to its `posterior`.

    Raises
    ------
    UnknownNameError
        If a variable or a state is not in the model.
    ImpossibleEvidenceError
        If the evidence has probability zero.
    NotExactError, LimitError
        If no exact answer is within reach.

    Examples
    --------
    >>> from daglens import parse_model
    >>> m = parse_model("A <- Bernoulli(1/2); Y <- A + Bernoulli(1/2)")
    >>> marginals(m, given={"Y": 2})["A"]
    {0: Fraction(0, 1), 1: Fraction(1, 1)}

    References
    ----------
    Darwiche (2003), A differential approach to inference in Bayesian networks.
    """
    conditioned, names = condition_on(m, given, do, population), m.graph.nodes
    if samples is None and not conditioned.model.finite.issuperset(names):
        return {name: _distribution(m, solver(conditioned, [name]), name) for name in names}
    chosen = solver(conditioned, names, samples, seed)
    if not isinstance(chosen, Elimination):
        return {name: _distribution(m, chosen, name) for name in names}
    found, states = chosen.marginals(names), chosen.model.states
    return {name: _table(m, states[name], found[name]) for name in names}


def partial_covariance(m: Model, x: str, y: str, given: Sequence[str]) -> Number:
    """What is left of the covariance when the parts that are linear in `given` are taken out."""
    names = [*given, x, y]
    exact = solver(condition_on(m, None, None), names)
    triangle = [[exact.covariance(a, b) for b in names[at:]] for at, a in enumerate(names)]
    left = partial_covariances(triangle, len(given), lambda top, by: divided(top, by) if by else 0)
    return left[0][1]


def in_order(m: Model, names: Names) -> list[str]:
    """Names in the order given, or for a set in the model's."""
    if isinstance(names, Iterable) and not isinstance(names, str | Set):
        names = list(names)
    for name in sorted(chosen := name_set(names)):
        m.require_variable(name)
    if not chosen or (isinstance(names, list) and len(names) > len(chosen)):
        raise DaglensError("Name at least one variable, and each only once.")
    return names if isinstance(names, list) else [n for n in m.graph.nodes if n in chosen]


def listed_states(model: Model, name: str) -> Sequence[Any]:
    if name in model.too_large and name not in model.states:
        raise no_exact_answer(name, TooManyValuesError(model.too_large[name]))
    if name not in model.states:
        raise DaglensError(
            f"The values of {quoted(name)} cannot be listed. Give it a value or a range, "
            f"or ask for its mean, E[{name}]."
        )
    return model.states[name]


def _distribution(m: Model, chosen: Solver, name: str) -> Any:
    if name in chosen.model.states and (name in m.states or _became_finite(chosen, name)):
        return _table(m, chosen.model.states[name], chosen.chances([name]))
    if name in m.too_large and isinstance(chosen, Elimination | Mixture):
        listed_states(m, name)
    return Moments(_typed(m, chosen.mean(name)), _typed(m, chosen.covariance(name, name)))


def _became_finite(chosen: Solver, name: str) -> bool:
    """Through its ancestors being fixed. A continuous variable that is itself fixed has not."""
    return isinstance(chosen, Elimination) and name not in chosen.conditioned.do


def _table(m: Model, keys: Iterable[Any], chances: list[Any]) -> dict[Any, Any]:
    if type(chances[0]) is not float or m.text:
        chances = [_typed(m, chance) for chance in chances]
    return dict(zip(keys, chances, strict=False))


def _typed(m: Model, number: Number) -> Any:
    return number if isinstance(number, float) else Fraction(number) if m.exact else float(number)
