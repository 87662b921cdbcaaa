"""Why an independence holds although a path is open: determinism, or paths that cancel."""

import math
from dataclasses import dataclass
from itertools import islice, pairwise

from daglens.errors import DaglensError, listed
from daglens.graphs.separation.d_separation import d_separated
from daglens.graphs.separation.paths import Path, PathFinder
from daglens.models.inference.conditions import condition_on
from daglens.models.inference.elimination import Elimination
from daglens.models.inference.mixture import components
from daglens.models.inference.queries import partial_covariance
from daglens.models.linear_forms import (
    LinearForm,
    conditioned_on,
    standard_normal,
    weights_of,
)
from daglens.models.mechanism import Evaluation
from daglens.models.model import Model
from daglens.models.values import Number

DETERMINISM, CANCELLATION, NO_EFFECT = "determinism", "cancellation", "no effect"
_MOST_PATHS = 50


@dataclass(frozen=True)
class PathEffect:
    path: Path
    coefficients: tuple[Number, ...]
    product: Number
    source: str  # the variable that the path's arrows lead away from
    variance: Number  # of the source. Times the product, it is the path's share of the covariance


@dataclass(frozen=True)
class UnfaithfulnessCause:
    kind: str
    text: str
    paths: tuple[PathEffect, ...] = ()


class CauseFinder:
    def __init__(self, model: Model) -> None:
        self.model, self._selected_rows = model, condition_on(model, None, None)

    def of(self, x: str, y: str, given: frozenset[str]) -> UnfaithfulnessCause | None:
        for explanation in (self._determinism, self._cancellation):
            try:
                if cause := explanation(x, y, given):
                    return cause
            except DaglensError:  # it is not linear, or too large to look into
                continue
        return None

    def _determinism(self, x: str, y: str, given: frozenset[str]) -> UnfaithfulnessCause | None:
        def cause(names: list[str], more: str = "") -> UnfaithfulnessCause:
            verb = "is" if len(names) == 1 else "are"
            enough = given
            for candidate in sorted(given):
                if all(self._is_fixed(name, enough - {candidate}) for name in names):
                    enough -= {candidate}
            how = f"determined by {listed(sorted(enough))}" if enough else "constant"
            return UnfaithfulnessCause(DETERMINISM, f"{listed(names)} {verb} {how}{more}")

        if ends := [name for name in (x, y) if self._is_fixed(name, given)]:
            return cause(ends[:1])
        graph = self.model.graph_with_noise
        others = set(graph.nodes) - graph.selected - given - {x, y}
        fixed = [name for name in sorted(others) if self._is_fixed(name, given)]
        if not d_separated(graph, x, y, [*given, *fixed]):
            return None
        for name in list(fixed):
            if d_separated(graph, x, y, [*given, *(n for n in fixed if n != name)]):
                fixed.remove(name)
        return cause(fixed, ", which blocks every open path")

    def _is_fixed(self, name: str, given: frozenset[str]) -> bool:
        model, names = self.model, [*sorted(given), name]
        if model.finite.issuperset([*names, *model.graph.selected]):
            weights = Elimination(self._selected_rows).run(names).weights
            possible = (weights > 0).reshape(-1, len(model.states[name]))
            return bool(possible.sum(axis=1).max() == 1)
        (only,) = components(self._selected_rows, names, Evaluation(linear=True))
        forms = {n: only.values[n] for n in names}
        for condition in sorted(given):
            if isinstance(seen := forms[condition], LinearForm):
                forms = conditioned_on(forms, seen, seen.mean)
        return not isinstance(forms[name], LinearForm)

    def _cancellation(self, x: str, y: str, given: frozenset[str]) -> UnfaithfulnessCause | None:
        finder = PathFinder.between(self.model.graph_with_noise, [x], [y], given)
        paths = list(islice(finder.open_paths(), _MOST_PATHS + 1))
        if len(paths) > _MOST_PATHS or any(path.opened_by for path in paths):
            return None
        effects = tuple(self._effect(path, given) for path in paths)
        if not any(effect.product for effect in effects):
            return UnfaithfulnessCause(
                NO_EFFECT, "every open path has an arrow whose coefficient is 0", effects
            )
        if sum(effect.product * effect.variance for effect in effects) == 0:
            return UnfaithfulnessCause(CANCELLATION, "the open paths cancel", effects)
        return None

    def _effect(self, path: Path, given: frozenset[str]) -> PathEffect:
        steps = zip(pairwise(path.nodes), path.edges, strict=True)
        coefficients = tuple(
            self._coefficient(*(pair if edge == "->" else pair[::-1])) for pair, edge in steps
        )
        source = path.nodes[path.edges.count("<-")]
        return PathEffect(
            path,
            coefficients,
            math.prod(coefficients),
            source,
            partial_covariance(self.model, source, source, sorted(given)),
        )

    def _coefficient(self, parent: str, child: str) -> Number:
        """How far the child's mean moves with the parent, if it is linear in all of them."""
        mechanism = self.model.mechanisms[child]
        unknowns = {name: standard_normal() for name in mechanism.parents}
        values = {name: LinearForm(0, {source: 1}) for name, source in unknowns.items()}
        (form,) = mechanism.outcomes(values, Evaluation(linear=True, means_only=True))
        return weights_of(form).get(unknowns[parent], 0)
