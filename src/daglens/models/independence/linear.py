"""Decides independence among variables that are linear in noise.

Once the finite variables have values, each variable is a form: a constant plus the sum of w[k] e[k]
over independent noise terms e[k]. Three facts then decide nearly every case.

1. cov(a, b) is the sum of a.w[k] b.w[k] var(e[k]). If that is not 0, a and b are dependent.
2. If it is 0, they are independent exactly when every term that they share is normal (Darmois and
   Skitovich).
3. A finite mixture of normals has just one list of components, so it is a product of its margins
   only if that list is the product of theirs (Yakowitz and Spragins).

A condition that is normal, or has one term, is projected out of every form exactly. Any other
*ties* its noise terms together, so 1 and 2 hold only for forms that have none of them.
Where no proof results, the answer is `NotExactError` and never a guess.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from daglens.errors import NotExactError, listed
from daglens.models.independence.result import ROUNDING_TOLERANCE, Contrast, contrast_text
from daglens.models.inference.conditions import ConditionedModel
from daglens.models.inference.mixture import Component, components, mixed_covariance
from daglens.models.linear_forms import (
    LinearForm,
    NoiseTerm,
    conditioned_on,
    covariance,
    mean_of,
    plus,
    weights_of,
)
from daglens.models.mechanism import Evaluation
from daglens.models.model import Model
from daglens.models.values import Number, Value, conditions_text, divided

Proof = tuple[str, Contrast]  # of a dependence; empty for an independence
_INDEPENDENT: Proof = ("", ())


class LinearIndependence:
    def __init__(self, model: Model, kept: Mapping[str, Value]) -> None:
        self.model, self._kept = model, dict(kept)

    def proof(self, x: Sequence[str], y: Sequence[str], given: Sequence[str]) -> Proof:
        names = [*x, *y, *given]
        with suppress(NotExactError):
            forms = self._all_linear or self._components(names, True)[0].values
            return _in_one_component(forms, x, y, given, self._kept)
        # Some finite draw matters, so there is a mixture in each stratum of the finite conditions.
        strata, finite = defaultdict(list), [name for name in given if name in self.model.states]
        for component in self._components(names, False):
            strata[tuple(component.values[name] for name in finite)].append(component)
        rest, doubt = [name for name in given if name not in finite], None
        for values, members in strata.items():
            stratum = dict(zip(finite, values, strict=True)) | self._kept
            try:
                if len(members) == 1:
                    found = _in_one_component(members[0].values, x, y, rest, stratum)
                elif rest:
                    raise NotExactError(
                        f"given {listed(rest)}, they are a mixture of distributions"
                    )
                else:
                    found = _in_a_mixture(members, x, y, stratum)
            except NotExactError as reason:
                doubt = reason
                continue
            if found[0]:
                return found
        if doubt:
            raise doubt
        return _INDEPENDENT

    @cached_property
    def _all_linear(self) -> dict[str, Any] | None:
        with suppress(NotExactError):
            return self._components(list(self.model.mechanisms), True)[0].values
        return None

    def _components(self, names: Sequence[str], linear: bool) -> list[Component]:
        selected = ConditionedModel(self.model, dict(self._kept), {})
        return components(selected, names, Evaluation(linear))


def _is_exact(values: Iterable[Any]) -> bool:
    """A weight that cancelled in floats is gone, but it leaves the mean a float."""
    return not any(
        isinstance(number, float)
        for value in values
        for number in (mean_of(value), *(w * s.variance for s, w in weights_of(value).items()))
    )


def _conditions_suffix(stratum: dict[str, Any], given: Sequence[str] = ()) -> str:
    after = ", ".join(filter(None, [conditions_text(stratum), *given]))
    return f" | {after}" if after else ""


def _in_one_component(
    values: dict[str, Any],
    x: Sequence[str],
    y: Sequence[str],
    given: Sequence[str],
    stratum: dict[str, Any],
) -> Proof:
    forms = {n: values[n] for n in (*x, *y, *given) if isinstance(values[n], LinearForm)}
    exact, waiting = _is_exact(values[n] for n in (*x, *y, *given)), list(given)
    # Whatever is normal, or has one noise term, can be taken out of all the others.
    while name := next((n for n in waiting if _can_be_conditioned_on(forms.get(n))), None):
        waiting.remove(name)
        if isinstance(seen := forms.get(name), LinearForm):
            forms = conditioned_on(forms, seen, seen.mean)
    forms = _reduced(forms, waiting)
    # For each condition that is left, the noise terms that it ties together.
    tied = [set(weights_of(forms[name])) for name in waiting]
    for a, b in itertools.product(x, y):
        one, other = forms.get(a, 0), forms.get(b, 0)
        if any(not ties.isdisjoint([*weights_of(one), *weights_of(other)]) for ties in tied):
            continue
        shared = covariance(one, other)
        if shared and (
            exact
            or shared**2 > ROUNDING_TOLERANCE**2 * covariance(one, one) * covariance(other, other)
        ):
            contrast = ((f"Cov[{a}, {b}{_conditions_suffix(stratum, given)}]", shared),)
            return contrast_text(contrast), contrast
        if exact and any(not s.normal for s in weights_of(one).keys() & weights_of(other).keys()):
            return f"{a} and {b} are uncorrelated, but share noise that is not normal", ()
    # No pair shows a dependence. There is none, unless ties link the noise of x to that of y.
    reach = [_linked({s for n in side for s in weights_of(forms.get(n))}, tied) for side in (x, y)]
    if any(ties & reach[0] & reach[1] for ties in tied):
        for a, b in itertools.product(x, y):
            if exact and _move_together(forms.get(a), forms.get(b)):
                return f"given {listed(given)}, each of {a} and {b} fixes the other", ()
        raise NotExactError(f"{listed(waiting)} mixes noise that is not normal")
    if not exact:
        raise NotExactError(
            "they are uncorrelated to nine digits, but the model's numbers are rounded"
        )
    return _INDEPENDENT


def _can_be_conditioned_on(form: Any) -> bool:
    return not isinstance(form, LinearForm) or form.can_be_conditioned_on


def _reduced(forms: dict[str, Any], given: Sequence[str]) -> dict[str, Any]:
    """Adding a multiple of what is given changes nothing: each takes one term from the rest.

    This is Gaussian elimination, after which no two conditions share their pivot.
    """
    for name in given:
        if weights := weights_of(seen := forms[name]):
            pivot, weight = next(iter(weights.items()))
            forms = {
                n: form
                if n == name
                else plus(form, seen, -divided(weights_of(form).get(pivot, 0), weight))
                for n, form in forms.items()
            }
    return forms


def _linked(terms: set[NoiseTerm], groups: list[set[NoiseTerm]]) -> set[NoiseTerm]:
    """`terms`, and all that a chain of overlapping groups joins to them."""
    while more := next((group for group in groups if group & terms and group - terms), None):
        terms |= more
    return terms


def _move_together(one: Any, other: Any) -> bool:
    """Whether two reduced forms are multiples of each other, and sure to vary."""
    if not (isinstance(one, LinearForm) and isinstance(other, LinearForm)):
        return False
    proportional = covariance(one, other) ** 2 == covariance(one, one) * covariance(other, other)
    return proportional and all(term.continuous for term in one.weights)


def _in_a_mixture(
    members: list[Component], x: Sequence[str], y: Sequence[str], stratum: dict[str, Any]
) -> Proof:
    total = sum(member.weight for member in members)
    members = [Component(divided(member.weight, total), member.values) for member in members]
    values = [member.values[name] for member in members for name in (*x, *y)]
    exact = _is_exact([total, *values])
    joint, left, right = (defaultdict[Any, Number](int) for _ in range(3))
    for member in members:
        laws = _law(member, x), _law(member, y)
        for table, key in ((joint, laws), (left, laws[0]), (right, laws[1])):
            table[key] += member.weight
    # By fact 3: the weight of each pair of laws must be the product of their own weights.
    is_product = all(weight == left[a] * right[b] for (a, b), weight in joint.items())
    if (
        exact
        and is_product
        and not any(_in_one_component(m.values, x, y, (), {})[0] for m in members)
    ):
        return _INDEPENDENT
    for a, b in [*itertools.product(x, y), *itertools.product(y, x)]:
        if contrast := _moments_differ(members, a, b, stratum, exact):
            return contrast_text(contrast), contrast
    if exact and all(value.normal for value in values if isinstance(value, LinearForm)):
        return "their joint mixture of normals is not the product of their own mixtures", ()
    raise NotExactError("their means and variances show no dependence, which does not rule one out")


def _law(member: Component, names: Sequence[str]) -> tuple[Any, ...]:
    """Equal for equal distributions; for normal ones, only for those."""
    values = [member.values[name] for name in names]
    forms = [value for value in values if isinstance(value, LinearForm)]
    others = dict.fromkeys(s for form in forms for s in form.weights if not s.normal)
    return (
        tuple((mean_of(value), isinstance(value, LinearForm)) for value in values),
        tuple(covariance(a, b) for a in forms for b in forms),
        tuple((s.law, s.parameters, *(form.weights.get(s, 0) for form in forms)) for s in others),
    )


def _moments_differ(
    members: list[Component], a: str, b: str, stratum: dict[str, Any], exact: bool
) -> Contrast:
    """The mean or variance of `b` at two values of `a`, or else their covariance."""
    if isinstance(members[0].values[b], str):
        return ()

    def moment(group: list[Component], first: str, second: str | None) -> Number:
        total = sum(member.weight for member in group)
        parts = [
            (divided(m.weight, total), m.values[first], m.values[second or first]) for m in group
        ]
        return mixed_covariance(parts) if second else sum(w * mean_of(v) for w, v, _ in parts)

    scale = moment(members, b, b)
    if any(isinstance(member.values[a], LinearForm) for member in members):
        shared = moment(members, a, b)
        clear = shared and (
            exact or shared**2 > ROUNDING_TOLERANCE**2 * scale * moment(members, a, a)
        )
        return ((f"Cov[{a}, {b}{_conditions_suffix(stratum)}]", shared),) if clear else ()
    groups = defaultdict(list)
    for member in members:
        groups[member.values[a]].append(member)
    for word, second, unit in (("E", None, scale**0.5), ("Var", b, scale)):
        found = {value: moment(group, b, second) for value, group in groups.items()}
        ends = min(found, key=found.__getitem__), max(found, key=found.__getitem__)
        if found[ends[1]] - found[ends[0]] > (0 if exact else ROUNDING_TOLERANCE * unit):
            return tuple(
                (f"{word}[{b}{_conditions_suffix({a: value} | stratum)}]", found[value])
                for value in ends
            )
    return ()
