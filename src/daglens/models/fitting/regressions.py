"""Fits a variable as a regression on its parents."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.special import ndtr

from daglens._util.arrays import Array
from daglens.errors import DataError, LimitError, listed, quoted
from daglens.models.fitting.roots import are_whole
from daglens.models.fitting.shapes import Shapes, with_another
from daglens.models.fitting.summary import FittedVariable
from daglens.models.mechanism import States
from daglens.models.noise import (
    COUNT,
    LEAST_SD,
    LOG_NORMAL,
    NORMAL,
    NOT_NEGATIVE,
    POSITIVE,
    VARIANCE_POWERS,
    log_density,
)
from daglens.models.regression import Predictor, Regression, shape_columns
from daglens.stats.regression import glm
from daglens.stats.regression.glm import StandardisedDesign
from daglens.tables.sampling import sample_of
from daglens.tables.table import Table

MAX_COEFFICIENTS = 5_000
_LEARNING_ROWS, _MOST_ROUNDS, _FEWEST_ROWS = 20_000, 12, 30
_LEVEL_RIDGE = 0.25  # keeps the rare levels of a large category from infinite coefficients
_NEGLIGIBLE, _NEVER = 1e-3, 1e-8  # shares of negative values, from a normal fit to positive ones


@dataclass(frozen=True)
class _Form:
    """A regression, but for its coefficients."""

    name: str
    terms: tuple[Predictor, ...]
    states: Mapping[str, States]
    noise: str = NORMAL
    shapes: Shapes = ()
    guess: tuple[tuple[float, ...], ...] = field(default=(), compare=False)  # from a sample

    def term(self, table: Table, rows: Array, predictor: Predictor) -> Array:
        parent, state = predictor
        values = table.read(parent)[rows]
        return values if state is None else (values == self.states[parent].index(state)) * 1.0

    def design(self, table: Table) -> StandardisedDesign:
        def further(part: Table, rows: Array) -> list[Array]:
            return shape_columns(self.shapes, partial(self.term, part, rows))

        parents = list(dict.fromkeys(parent for parent, _ in self.terms))
        return StandardisedDesign(table, self.name, parents, further)

    def coefficients(self, design: StandardisedDesign) -> tuple[Array, float, bool]:
        """With the log-likelihood of a category, or the sd of normal noise; and if they settled."""
        ridge = _LEVEL_RIDGE * design.is_indicator
        near = design.standardised(self.guess) if self.guess else None
        if self.name in self.states:
            outputs = len(self.states[self.name]) - 1
            return glm.logistic_regression(design, outputs, len(ridge), ridge, near, is_rough=False)
        if self.noise == NORMAL:
            return *glm.least_squares(design), True
        return glm.log_linear_regression(design, VARIANCE_POWERS[self.noise], ridge, near), 0, True

    def derivatives(self, predicted: Array, y: Array) -> tuple[Array, Array]:
        if self.name in self.states:
            chances = glm.softmax(predicted)[1:]
            return (y == np.arange(1, len(chances) + 1)[:, None]) - chances, chances * (1 - chances)
        if self.noise == NORMAL:
            return y - predicted, np.ones_like(predicted)
        means, power = np.exp(predicted.clip(-700, 700)), VARIANCE_POWERS[self.noise]
        weights = (means / means.mean()) ** (2 - power)
        return (y / means - 1) * weights, weights


def fit_regression(
    table: Table, name: str, parents: tuple[str, ...], states: Mapping[str, States], linear: bool
) -> tuple[Regression, FittedVariable]:
    """A categorical parent enters through each of its states but the first."""
    terms: list[Predictor] = [
        (parent, state)
        for parent in parents
        for state in (states[parent][1:] if parent in states else [None])
    ]
    outputs = len(states[name]) - 1 if name in states else 1
    if outputs * (1 + len(terms)) > MAX_COEFFICIENTS:
        raise LimitError(
            f"The regression of {quoted(name)} would have more than the limit of "
            f"{MAX_COEFFICIENTS:,} coefficients."
        )
    form = _Form(name, tuple(terms), states)
    design = form.design(table)
    found, whole = form.coefficients(design), False
    notices = _rank_notices(name, design, terms, {p: states[p] for p in parents if p in states})
    if name not in states and not found[1]:
        raise DataError(
            f"{quoted(name)} is "
            f"{'an exact linear function of its parents' if parents else 'constant'} in these "
            "rows, so no noise is left to fit."
        )
    if not linear and outputs and found[2] and design.n >= _FEWEST_ROWS:
        plain = form
        if name not in states:
            whole = not design.total(lambda _, y, w: int(not are_whole(y)))
            form = replace(form, noise=_noise(design, *found[:2], whole))
        form = _with_shapes(form, table, design, found[0] if form == plain else None)
        if form != plain:
            found = form.coefficients(design := form.design(table))
    coefficients, measure, settled = found
    if not settled:
        notices.append(
            f"Some values of its parents rule out a state of {name}, so some of its "
            "coefficients have no finite estimate. Its probabilities still hold."
        )
    if name in states:
        kind, sd, log_likelihood = "logistic", 0.0, measure
    elif form.noise == NORMAL:
        sd = max(measure, 1e-150)
        kind, log_likelihood = "linear", -design.n * (math.log(2 * math.pi * sd * sd) + 1) / 2
    else:
        options = (POSITIVE, LOG_NORMAL) if form.noise == POSITIVE else (form.noise,)
        log_likelihood, sd, noise = max(_spread(design, coefficients, each) for each in options)
        kind, form = "log-linear", replace(form, noise=noise)
    own_units, parameters = design.in_own_units(coefficients), outputs * design.rank + (sd > 0)
    return (
        Regression(
            parents, form.terms, own_units, sd, states.get(name), form.shapes, form.noise, whole
        ),
        FittedVariable(
            name, kind, design.n, parameters, log_likelihood, (), " ".join(notices) or None
        ),
    )


def _noise(design: StandardisedDesign, coefficients: Array, sd: float, whole: bool) -> str:
    """Normal, unless no value is negative, and normal noise would wrongly make some so."""
    if design.total(lambda _, y, w: int((y < 0).sum())):
        return NORMAL

    def sums(x: Array, y: Array, w: Array) -> Array:
        means = coefficients[0] @ x
        return np.asarray([y == 0, ndtr(-means / sd), ((y - means) / sd) ** 3] @ w)

    zeros, negative, cubes = design.total(sums)
    is_skewed = cubes / math.sqrt(6 * design.n) > 4
    if negative / design.n < (_NEVER if is_skewed else _NEGLIGIBLE):
        return NORMAL
    return COUNT if whole else NOT_NEGATIVE if zeros else POSITIVE


def _with_shapes(
    form: _Form, table: Table, design: StandardisedDesign, coefficients: Array | None
) -> _Form:
    if not form.terms:
        return form
    names = [form.name, *dict.fromkeys(parent for parent, _ in form.terms)]
    if table.remote:
        table, coefficients = sample_of(table, complete_in=names), None
    rows = np.flatnonzero(table.complete_rows(names))
    if len(rows) > _LEARNING_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(rows, _LEARNING_ROWS, replace=False))
        coefficients = None
    counts = table.read_counts()
    sample = table.holding(
        {n: table.read(n)[rows] for n in names}, None if counts is None else counts[rows]
    )
    term = cache(partial(form.term, sample, np.ones(len(rows), bool)))
    for _ in range(_MOST_ROUNDS):
        if coefficients is None:
            coefficients, measure, settled = form.coefficients(design := form.design(sample))
            if not settled or (form.noise == NORMAL and not measure):
                break
        x, y, weights = design.whole()
        derivatives = form.derivatives(coefficients @ x, y)
        if not (shapes := with_another(form.shapes, form.terms, term, x, weights, *derivatives)):
            return replace(form, guess=design.in_own_units(coefficients))
        form, coefficients = replace(form, shapes=shapes), None
    return form


def _spread(
    design: StandardisedDesign, coefficients: Array, noise: str
) -> tuple[float, float, str]:
    """The log-likelihood with this noise, the root of its dispersion, and the noise."""

    def average(function: Callable[[Array, Array], Any]) -> Any:
        total = design.total(
            lambda x, y, w: np.asarray(function(y, np.exp(coefficients[0] @ x))) @ w
        )
        return (total / design.n).tolist()

    if noise == COUNT:
        excess, mean = average(lambda y, m: [(y - m) ** 2 / m - 1, m])
        dispersion = excess / mean
    elif noise == NOT_NEGATIVE:
        dispersion = average(lambda y, m: (y - m) ** 2 / m**1.5)
    elif noise == LOG_NORMAL:
        square, mean = average(lambda y, m: [np.log(y / m) ** 2, np.log(y / m)])
        dispersion = square - mean**2
    else:  # the gamma's maximum likelihood, to within 1.5% (Minka 2002)
        gap = average(lambda y, m: y / m - 1 - np.log(y / m))
        dispersion = 12 * gap / (3 - gap + math.sqrt((gap - 3) ** 2 + 24 * gap))
    sd = max(math.sqrt(max(dispersion, 0)), LEAST_SD if noise == COUNT else 1e-7)
    return design.n * average(lambda y, m: log_density(noise, np.log(m), sd, y)), sd, noise


def _rank_notices(
    name: str, design: StandardisedDesign, terms: Sequence[Predictor], states: Mapping[str, States]
) -> list[str]:
    if design.rank > len(terms):
        return []
    shares = dict(zip(terms, design.means[1:].tolist(), strict=True))
    for parent, (first, *others) in states.items():
        shares[parent, first] = 1 - sum(shares[parent, state] for state in others)
    absent = (term for term, share in shares.items() if share * design.n < 0.5)
    if unseen := sorted(f"{parent}={state}" for parent, state in absent if state is not None):
        return [
            f"No row that has {name} has {listed(unseen)}, so its estimates there mean nothing."
        ]
    return [f"The parents of {name} are collinear, so their effects cannot be told apart."]
