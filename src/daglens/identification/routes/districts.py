"""The complete algorithm for P(y | do(x), z) (Tian and Pearl 2002; Shpitser and Pearl 2006).

A *district* is a set of variables that hidden causes tie together. Q[S] is the distribution of S
when all other variables are set. The effect is a sum over a product of Q[D], one for each district
D of the variables that still matter once x is set. Two steps lead from the observed distribution
towards a Q[D]:

- sum out the variables that are no ancestors of D
- of what is left, keep D's own district, as a product of each member given those before it

If neither step removes a variable before only D is left, what remains is a *hedge*, and two models
agree on all that is observed but not on the effect.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby, pairwise

from daglens.graphs.graph import Graph
from daglens.graphs.latent_projection import HiddenCause, LatentProjection, latent_projection
from daglens.identification.formulas.algebra import Algebra
from daglens.identification.formulas.estimand import GENERAL, Estimand, Question
from daglens.identification.formulas.expressions import Probability, Product, multiply

Narrowing = list[frozenset[str]]  # in turn a district and the ancestors within it, down to the last


@dataclass(eq=False, slots=True)
class Decomposition:
    graph: Graph
    projection: LatentProjection
    relevant: frozenset[str]  # the variables that still matter once the exposure is set
    narrowings: list[Narrowing]  # one for each of their districts, up to any that fails
    hedge: frozenset[str] | None

    @classmethod
    def of(
        cls,
        g: Graph,
        x: frozenset[str],
        y: frozenset[str],
        given: frozenset[str],
        projection: LatentProjection | None = None,
    ) -> "Decomposition":
        projection = projection or latent_projection(g)
        relevant = projection.ancestors(y | given, projection.rank.keys() - x)
        if given:
            relevant = _joined_to(y, relevant, given, projection)
        narrowings = []
        for district in projection.districts(relevant):
            narrowings.append(steps := narrowed(projection, district, projection.rank))
            if steps[-1] != district:
                return cls(g, projection, relevant, narrowings, steps[-1])
        return cls(g, projection, relevant, narrowings, None)

    def estimand(self, asked: Question) -> Estimand:
        algebra = Algebra(self.graph, self.projection.rank)
        parts = tuple((steps, self._formula(algebra, steps)) for steps in self.narrowings)
        joint: Product = {}
        for _, formula in parts:
            multiply(joint, formula)
        formula = algebra.marginal(joint, self.relevant - asked.outcome - asked.given)
        if asked.given & self.relevant:
            formula = algebra.conditional(formula, asked.outcome)
        return Estimand(asked, GENERAL, formula, districts=parts)

    def _formula(self, algebra: Algebra, steps: Narrowing) -> Product:
        formula = self._observed(steps[0])
        for at, (larger, smaller) in enumerate(pairwise(steps)):
            if at % 2 == 0:
                formula = algebra.marginal(formula, larger - smaller)
            else:
                formula = self._of_district(algebra, formula, larger, smaller)
        return formula

    def _observed(self, district: frozenset[str]) -> Product:
        """Of its past, a member depends only on its district there and that one's parents."""
        projection, formula = self.projection, Product()
        # For each hidden cause so far, the latest member of the district that it belongs to.
        latest: dict[HiddenCause, str] = {}
        causes: dict[str, list[HiddenCause]] = {}
        family: dict[str, frozenset[str]] = {}
        for name in projection.ordered(district):
            earlier = {latest[cause] for cause in projection.hidden_causes[name] if cause in latest}
            given = projection.parents[name].union(*(family.pop(other) for other in earlier))
            family[name] = given | {name}
            causes[name] = projection.hidden_causes[name] + [
                c for other in earlier for c in causes.pop(other)
            ]
            latest.update(dict.fromkeys(causes[name], name))
            formula[Probability(frozenset([name]), given)] = 1
        return formula

    def _of_district(
        self, algebra: Algebra, formula: Product, whole: frozenset[str], district: frozenset[str]
    ) -> Product:
        found: Product = {}
        latest_first = reversed(self.projection.ordered(whole))
        runs = [frozenset(run) for _, run in groupby(latest_first, district.__contains__)]
        while not runs[-1] <= district:
            runs.pop()
        for run in runs:
            if run <= district:
                multiply(found, algebra.conditional(formula, run))
            if run is not runs[-1]:
                formula = algebra.marginal(formula, run)
        return found


def narrowed(
    projection: LatentProjection, district: frozenset[str], within: Collection[str]
) -> Narrowing:
    """Ends in `district` itself if its distribution can be had, and otherwise in a hedge."""
    if projection.district(district, within) == district:
        return [district]
    steps = [projection.district(district, projection.ancestors(district, within))]
    while steps[-1] != district:
        step = projection.ancestors if len(steps) % 2 else projection.district
        if (smaller := step(district, steps[-1])) == steps[-1]:
            break
        steps.append(smaller)
    return steps


def _joined_to(
    y: frozenset[str], among: frozenset[str], given: frozenset[str], projection: LatentProjection
) -> frozenset[str]:
    """Those joined to `y` by any edges but the arrows out of `given`. The rest cancel."""
    joined = defaultdict[str, set[str]](set)
    for name in among:
        for parent in (projection.parents[name] & among) - given:
            joined[name].add(parent)
            joined[parent].add(name)
    found, fresh = set(), set(y)
    while fresh:
        found |= (fresh := set(projection.district(fresh, among)))
        fresh = set().union(*(joined[name] for name in fresh)) - found
    return frozenset(found)
