"""A variable as a regression on its parents."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import NotExactError
from daglens.models import noise
from daglens.models.linear_forms import Linear, LinearForm, plus, standard_normal
from daglens.models.mechanism import Evaluation, Mechanism, Outcomes, Rows, States
from daglens.models.noise import NORMAL
from daglens.models.values import Value
from daglens.stats.regression.glm import natural_spline, softmax

Predictor = tuple[str, Value | None]  # a numeric parent, or one state of a categorical parent


class Curve(NamedTuple):
    """A natural cubic spline in a numeric parent. It has two columns fewer than knots."""

    parent: str
    knots: tuple[float, ...]


class Product(NamedTuple):
    """One term times another. With `knots`, times each column of a curve in the other."""

    first: Predictor
    second: Predictor
    knots: tuple[float, ...] = ()


def shape_columns(
    shapes: Sequence[Curve | Product], term: Callable[[Predictor], Array]
) -> list[Array]:
    """`term` gives a number's values, or a state's indicator."""
    columns: list[Array] = []
    for shape in shapes:
        if isinstance(shape, Curve):
            columns.extend(natural_spline(term((shape.parent, None)), shape.knots))
        else:
            second = term(shape.second)
            own = natural_spline(second, shape.knots) if shape.knots else second[None]
            columns.extend(term(shape.first) * own)
    return columns


@dataclass(frozen=True)
class Regression(Mechanism):
    """Each row of `coefficients` is an intercept, a slope for each of `terms`, and then one for
    each column of the `shapes`.

    A variable with `states` has a row for each after the first: its log odds against the first. A
    number has one row: its mean if the noise is normal, and else the logarithm of its mean.
    """

    parents: tuple[str, ...]
    terms: tuple[Predictor, ...]
    coefficients: tuple[tuple[float, ...], ...]
    sd: float = 0.0  # of normal noise; of any other, the root of its dispersion
    states: States | None = None
    shapes: tuple[Curve | Product, ...] = ()
    noise: str = NORMAL
    whole: bool = False  # whether its draws are rounded

    @property
    def is_linear_normal(self) -> bool:
        return self.states is None and self.noise == NORMAL and not self.shapes

    def outcomes(self, values: Mapping[str, Any], evaluation: Evaluation) -> Outcomes:
        forms = {name: value for name, value in values.items() if isinstance(value, LinearForm)}
        if self.noise != NORMAL:
            raise NotExactError(f"it is fitted as {self.noise}")
        if self.states is not None and not forms.keys().isdisjoint(self.parents):
            raise NotExactError("it is logistic in a continuous variable")
        if not self._curved.isdisjoint(forms):
            raise NotExactError("it is not linear in a continuous variable")

        def term(predictor: Predictor) -> Array:
            parent, state = predictor
            value = 0 if parent in forms else values[parent]
            return np.array([value if state is None else value == state], float)

        sums = self._sums(term, lambda parent, slopes: slopes.get(values[parent], 0), 1)[:, 0]
        if self.states is not None:
            evaluation.rounded = True
            return dict(zip(self.states, softmax(sums).tolist(), strict=True))
        total: Linear = plus(float(sums[0]), LinearForm(0, {standard_normal(): 1}), self.sd)
        for parent in self.parents:
            if parent in forms:
                total = plus(total, forms[parent], self._slopes[parent][None].item())
        return {total: 1}

    def draw(self, rows: Rows, random: np.random.Generator) -> Array:
        if self.states is None:
            drawn = noise.draw(self.noise, self._predicted(rows)[0], self.sd, random)
            return np.rint(drawn) if self.whole else drawn
        bounds = softmax(self._predicted(rows)).cumsum(axis=0)[:-1]
        return np.asarray((random.random(rows.size) >= bounds).sum(axis=0))

    def log_density(self, rows: Rows, random: np.random.Generator, value: float) -> Array | None:
        if self.states is not None or not self.sd:
            return None
        if self.noise != NORMAL:
            return noise.log_density(self.noise, self._predicted(rows)[0], self.sd, value)
        distance = (value - self._predicted(rows)[0]) / self.sd
        return np.asarray(-(distance**2) / 2 - math.log(self.sd))

    @cached_property
    def _matrix(self) -> Array:
        """A column for each row of coefficients."""
        return (
            np.array(self.coefficients).T
            if self.coefficients
            else np.zeros((1 + len(self.terms), 0))
        )

    @cached_property
    def _slopes(self) -> dict[str, dict[Value | None, Array]]:
        slopes = defaultdict[str, dict[Value | None, Array]](dict)
        for (parent, state), own in zip(self.terms, self._matrix[1:, :, None], strict=False):
            slopes[parent][state] = own
        return dict(slopes)

    @cached_property
    def _curved(self) -> set[str]:
        ends = (
            [s.parent] if isinstance(s, Curve) else [s.first[0], s.second[0]] for s in self.shapes
        )
        return {parent for some in ends for parent in some}

    def _sums(
        self,
        term: Callable[[Predictor], Array],
        effect: Callable[[str, dict[Any, Array]], Array | float],
        size: int,
    ) -> Array:
        """`effect` looks up a categorical parent's slopes, which may be thousands."""
        total = self._matrix[0, :, None].repeat(size, axis=1)
        for parent, slopes in self._slopes.items():
            total += (
                slopes[None] * term((parent, None)) if None in slopes else effect(parent, slopes)
            )
        if self.shapes:
            total += self._matrix[1 + len(self.terms) :].T @ shape_columns(self.shapes, term)
        return np.asarray(total)

    def _predicted(self, rows: Rows) -> Array:
        def term(predictor: Predictor) -> Array:
            parent, state = predictor
            if state is None:
                return np.asarray(rows.numbers(parent), float)
            return np.asarray(rows.columns[parent] == rows.states[parent].index(state), float)

        def effect(parent: str, slopes: dict[Any, Array]) -> Array:
            none = np.zeros((self._matrix.shape[1], 1))
            by_code = np.hstack([slopes.get(state, none) for state in rows.states[parent]])
            return by_code.take(rows.columns[parent], axis=1)

        return self._sums(term, effect, rows.size)
