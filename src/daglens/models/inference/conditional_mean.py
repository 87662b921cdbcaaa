"""A conditional mean as a formula, where it is linear in continuous variables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from daglens.errors import NotExactError, listed
from daglens.models.inference.conditions import ConditionedModel
from daglens.models.inference.elimination import Elimination
from daglens.models.inference.mixture import components
from daglens.models.inference.solving import irrelevant_mechanisms
from daglens.models.linear_forms import (
    LinearForm,
    conditional_form,
    covariance,
    mean_of,
    standard_normal,
)
from daglens.models.mechanism import Evaluation, Mechanism, Outcomes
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
    model = conditioned.model.intervened(conditioned.do).replaced(
        dict.fromkeys(set_names, _AnyValue())
    )
    points = {n: value for n, value in conditioned.given.items() if not isinstance(value, Range)}
    idle = irrelevant_mechanisms(model, [*names, *points], [y, *conditioned.given])
    set_names = [name for name in names if name in idle]
    settled = {name: value for name, value in points.items() if name in idle}
    if finite := {name: value for name, value in settled.items() if name in model.finite}:
        Elimination(ConditionedModel(model, dict(finite), {})).run(())  # it must be possible
    model = model.intervened(settled).replaced(dict.fromkeys(set_names, _AnyValue()))
    refusal = NotExactError(
        f"The mean of {y} is not known to be linear in {listed(names)}. Give each a value."
    )
    try:
        found = components(
            ConditionedModel(model, conditioned.given, {}), [y, *names], Evaluation()
        )
    except NotExactError:
        raise refusal from None

    def mean_at(point: Mapping[str, int]) -> Number:
        total: Number = 0
        for component in found:
            values = {name: component.values[name] for name in (y, *names)}
            for name in sorted(names, key=lambda name: name not in set_names):
                seen = values[name]
                if not (isinstance(seen, LinearForm) and seen.can_be_conditioned_on):
                    raise refusal
                if (
                    laws.setdefault((name, *point), law := (seen.mean, covariance(seen, seen)))
                    != law
                ):
                    raise refusal  # seeing it would shift the weights of the components
                at = point.get(name, 0)
                values = {
                    other: conditional_form(v, seen, at, law[1]) for other, v in values.items()
                }
            total += component.weight * mean_of(values[y])
        return total

    laws: dict[tuple[str, ...], tuple[Number, Number]] = {}
    intercept = mean_at({})
    return LinearMean(intercept, {name: mean_at({name: 1}) - intercept for name in names})
