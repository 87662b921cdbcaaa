"""Sums and ratios of formulas, kept short by the independences of a diagram.

A variable leaves a sum once all the factors that have it make up one conditional probability, as
P(a|w,c) P(w) does if w is independent of c: its sum over w is P(a|c) (Tikka and Karvanen 2017).
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from daglens.graphs.graph import Graph
from daglens.graphs.separation.d_separation import d_connected, d_separated
from daglens.identification.formulas.expressions import (
    NOTHING,
    Factor,
    Probability,
    Product,
    Sum,
    multiply,
    variables_of,
)

_FEW_CONDITIONS = 6  # up to here, a question about each is quicker than one search for all


@dataclass(frozen=True, eq=False)
class Algebra:
    graph: Graph
    rank: Mapping[str, int]  # causes before effects

    def marginal(self, product: Product, over: frozenset[str]) -> Product:
        """The sum of `product` over some of its variables."""
        if not over:
            return product
        result = {f: power for f, power in product.items() if over.isdisjoint(f.variables)}
        terms, over = _flattened(
            {f: power for f, power in product.items() if f not in result}, over
        )
        left = sorted(over, key=self.rank.__getitem__, reverse=True)
        while len(left) > len(left := [name for name in left if not self._sum_out(terms, name)]):
            pass
        for names, part in _independent_parts(terms, frozenset(left)):
            multiply(result, {Sum(names, part): 1} if names else part)
        return result

    def conditional(self, product: Product, of: frozenset[str]) -> Product:
        """`product`, divided by its sum over the variables `of`."""
        ratio = {f: power for f, power in product.items() if not of.isdisjoint(f.variables)}
        joint = self._joint(ratio)
        if joint and of <= joint.of:
            return {self.probability(of, joint.variables - of): 1}
        multiply(ratio, self.marginal(ratio, of), -1)
        return ratio

    def probability(self, of: frozenset[str], given: frozenset[str]) -> Probability:
        """Without the conditions that the others make irrelevant."""
        if len(given) > _FEW_CONDITIONS:
            return Probability(of, given & d_connected(self.graph, of, given))
        needless = [name for name in given if d_separated(self.graph, of, name, given - {name})]
        return Probability(of, given.difference(needless))

    def _sum_out(self, terms: Product, name: str) -> bool:
        """In place, if the factors that have `name` allow it."""
        having = {
            f: power
            for f, power in terms.items()
            if (name in f.variables if isinstance(f, Sum) else name in f.of or name in f.given)
        }
        joint = self._joint(having)
        if not joint or name not in joint.of:
            return False
        multiply(terms, having, -1)
        if rest := joint.of - {name}:
            multiply(terms, {self.probability(rest, joint.given): 1})
        return True

    def _joint(self, product: Product) -> Probability | None:
        """The one probability that a product comes to by the chain rule, if any."""
        factors = [f for f, power in product.items() if power == 1 and isinstance(f, Probability)]
        if len(factors) < len(product):
            return None
        if len(factors) == 1:
            return factors[0]
        of = NOTHING.union(*[factor.of for factor in factors])
        given = known = NOTHING.union(*[factor.given for factor in factors]) - of
        for factor in sorted(factors, key=lambda f: max(map(self.rank.__getitem__, f.of))):
            if not (factor.given <= known and known.isdisjoint(factor.of)):
                return None
            lacking = known - factor.given
            if lacking and not d_separated(self.graph, factor.of, lacking, factor.given):
                return None
            known |= factor.of
        return Probability(of, given)


def _flattened(terms: Product, over: frozenset[str]) -> tuple[Product, frozenset[str]]:
    """Merges each inner sum with the outer one, unless their variables would be mistaken."""
    flat: Product = {}
    taken = over | variables_of(terms)
    for factor, power in terms.items():
        if power == 1 and isinstance(factor, Sum) and taken.isdisjoint(factor.over):
            over, taken = over | factor.over, taken | factor.over
            multiply(flat, factor.terms)
        else:
            multiply(flat, {factor: power})
    return flat, over


def _independent_parts(
    terms: Product, over: frozenset[str]
) -> Iterator[tuple[frozenset[str], Product]]:
    """Groups of factors that share none of `over`, each with those of `over` that it has."""
    own = {factor: over & factor.variables for factor in terms}
    having = defaultdict[str, list[Factor]](list)
    for factor, variables in own.items():
        for name in variables:
            having[name].append(factor)
    position = {factor: at for at, factor in enumerate(terms)}
    for start in terms:
        if start not in own:
            continue
        group, names, waiting = [start], set(first := own.pop(start)), list(first)
        while waiting:
            for factor in having[waiting.pop()]:
                if factor in own:
                    group.append(factor)
                    waiting += (fresh := own.pop(factor) - names)
                    names |= fresh
        yield frozenset(names), {f: terms[f] for f in sorted(group, key=position.__getitem__)}
