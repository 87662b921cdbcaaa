"""A conditional mean as a formula, where it is linear in continuous variables.

Within one component c of the mixture, y and a normal x are linear forms, and

    E[y | x, c] = E[y | c] + cov(y, x | c) / var(x | c) * (x - E[x | c])

Several x are taken one after another. The components' lines are averaged with their weights, which
is right only if seeing x leaves the weights as they are: x must have the same mean and variance in
every component. The line is then read off at x = 0 and at each unit vector.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from daglens.errors import NotExactError, listed
from daglens.models.inference.conditions import ConditionedModel
from daglens.models.inference.mixture import Component, components
from daglens.models.inference.possibility import require_possible
from daglens.models.inference.solving import irrelevant_mechanisms
from daglens.models.linear_forms import (
    LinearForm,
    conditioned_on,
    covariance,
    mean_of,
    standard_normal,
)
from daglens.models.mechanism import Evaluation, Mechanism, Outcomes
from daglens.models.model import Model
from daglens.models.values import Number, Range


@dataclass(frozen=True)
class LinearMean:
    intercept: Number
    slopes: Mapping[str, Number]


class _AnyValue(Mechanism):
    """A variable that is set to an unknown value acts as noise of its own, later to be given."""

    parents, states = (), None

    def outcomes(self, values: Mapping[str, object], evaluation: Evaluation) -> Outcomes:
        return {LinearForm(0, {standard_normal(): 1}): 1}


def linear_mean(
    conditioned: ConditionedModel, y: str, names: Sequence[str], set_names: Sequence[str]
) -> LinearMean:
    """E[y] as a function of `names`, of which `set_names` are set and the rest are seen."""
    model, set_names = _with_inputs_set(conditioned, y, names, set_names)
    order = sorted(names, key=lambda name: name not in set_names)
    try:
        found = components(
            ConditionedModel(model, conditioned.given, {}), [y, *names], Evaluation()
        )
        intercept = _mean_at(found, y, dict.fromkeys(order, 0))
        at_one = {n: _mean_at(found, y, dict.fromkeys(order, 0) | {n: 1}) for n in names}
    except NotExactError:
        raise NotExactError(
            f"The mean of {y} is not known to be linear in {listed(names)}. Give each a value."
        ) from None
    return LinearMean(intercept, {name: mean - intercept for name, mean in at_one.items()})


def _with_inputs_set(
    conditioned: ConditionedModel, y: str, names: Sequence[str], set_names: Sequence[str]
) -> tuple[Model, list[str]]:
    """Seeing a variable is the same as setting it where its mechanism has no bearing on y."""
    model = conditioned.model.intervened(conditioned.do)
    model = model.replaced(dict.fromkeys(set_names, _AnyValue()))
    points = {n: value for n, value in conditioned.given.items() if not isinstance(value, Range)}
    as_if_set = irrelevant_mechanisms(model, [*names, *points], [y, *conditioned.given])
    settled = {name: value for name, value in points.items() if name in as_if_set}
    if settled:
        require_possible(model, settled, {})
    inputs = [name for name in names if name in as_if_set]
    return model.intervened(settled).replaced(dict.fromkeys(inputs, _AnyValue())), inputs


def _mean_at(mixture: Sequence[Component], y: str, point: Mapping[str, int]) -> Number:
    total: Number = 0
    moments: dict[str, tuple[Number, Number]] = {}
    for component in mixture:
        values = {name: component.values[name] for name in (y, *point)}
        for name, value in point.items():
            seen = values[name]
            if not (isinstance(seen, LinearForm) and seen.can_be_conditioned_on):
                raise NotExactError("it is not linear")
            own = seen.mean, covariance(seen, seen)
            if moments.setdefault(name, own) != own:
                raise NotExactError("seeing it would shift the weights of the components")
            values = conditioned_on(values, seen, value)
        total += component.weight * mean_of(values[y])
    return total
