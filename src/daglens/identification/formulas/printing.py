"""Formulas as text and as LaTeX. A sum reaches to the end of its bracket."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from daglens._util.latex import latex_name
from daglens.identification.formulas.expressions import Factor, Probability, Product, Sum

_SHORT = 6  # probabilities. A longer sum that recurs is written out once, under a name.
_MISREAD = re.compile(r"[,|()\[\]{}/]|^\s|\s$")


@dataclass(frozen=True)
class Notation:
    name: Callable[[str], str]
    comma: str
    bar: str
    times: str
    sum: str
    bracket: str
    ratio: str
    do: str
    part: str
    where: str


TEXT = Notation(
    name=lambda name: name if name.isalnum() or not _MISREAD.search(name) else f'"{name}"',
    comma=",",
    bar="|",
    times=" ",
    sum="sum_{{{}}} {}",
    bracket="[{}]",
    ratio="{} / {}",
    do="do({})",
    part="Q{}({})",
    where=", where ",
)
LATEX = Notation(
    name=latex_name,
    comma=", ",
    bar=r" \mid ",
    times=r"\,",
    sum=r"\sum_{{{}}} {}",
    bracket=r"\left[{}\right]",
    ratio=r"\frac{{{}}}{{{}}}",
    do=r"\mathrm{{do}}({})",
    part="Q_{{{}}}({})",
    where=r", \quad\text{where } ",
)

Primes = Mapping[str, int]  # for each variable in scope, how many others of its name it hides


class Printer:
    def __init__(
        self, notation: Notation, rank: Mapping[str, int], selected: Iterable[str] = ()
    ) -> None:
        """Every probability is written as conditioned on the `selected` variables."""
        self._notation, self._rank = notation, rank
        self._selection = [f"{notation.name(name)}=1" for name in sorted(selected)]
        self._named: dict[Sum, int] = {}

    def query(self, of: Iterable[str], do: Iterable[str], given: Iterable[str]) -> str:
        held = self._notation.do.format(self._listed(do, {}))
        conditions = filter(None, [held, self._listed(given, {}), *self._selection])
        return (
            f"P({self._listed(of, {})}{self._notation.bar}{self._notation.comma.join(conditions)})"
        )

    def formula(self, product: Product, free: Iterable[str]) -> str:
        uses = Counter[Sum]()
        _count_sums(product, uses)
        recurring = (each for each, count in uses.items() if count > 1 and _is_long(each))
        self._named = {each: number for number, each in enumerate(recurring, 1)}
        parts = [self._product(product, dict.fromkeys(free, 0))]
        for each in self._named:
            scope = dict.fromkeys(each.variables, 0)
            parts.append(f"{self._factor(each, scope)} = {self._sum(each, scope)}")
        return self._notation.where.join(parts)

    def _listed(self, names: Iterable[str], primes: Primes) -> str:
        name = self._notation.name
        return self._notation.comma.join([name(n) + "'" * primes.get(n, 0) for n in sorted(names)])

    def _product(self, product: Product, primes: Primes) -> str:
        above = [factor for factor, power in product.items() for _ in range(power)]
        below = [factor for factor, power in product.items() for _ in range(-power)]
        if not below:
            return self._side(above, primes)
        sides = [self._side(side, primes) for side in (above, below)]
        if self._notation is TEXT:  # a fraction's line does the same in LaTeX
            for at, side in enumerate((above, below)):
                if side[1:] or any(map(self._is_open_ended, side)):
                    sides[at] = TEXT.bracket.format(sides[at])
        return self._notation.ratio.format(*sides)

    def _side(self, factors: list[Factor], primes: Primes) -> str:
        ordered: list[Factor] = [
            *self._chained(factors),
            *(f for f in factors if isinstance(f, Sum)),
        ]
        parts = [self._factor(factor, primes) for factor in ordered]
        for at, factor in enumerate(ordered[:-1]):
            if self._is_open_ended(factor):
                parts[at] = self._notation.bracket.format(parts[at])
        return self._notation.times.join(parts) or "1"

    def _chained(self, factors: list[Factor]) -> list[Probability]:
        """The probabilities, effects before their causes, and with P(b|a,c) P(a|c) as P(a,b|c)."""
        merged: list[Probability] = []
        probabilities = [factor for factor in factors if isinstance(factor, Probability)]
        for each in sorted(probabilities, key=lambda p: -max(map(self._rank.__getitem__, p.of))):
            if merged and merged[-1].given == each.variables and len(probabilities) > 2:
                each = Probability(merged.pop().of | each.of, each.given)
            merged.append(each)
        return merged

    def _is_open_ended(self, factor: Factor) -> bool:
        return isinstance(factor, Sum) and factor not in self._named

    def _factor(self, factor: Factor, primes: Primes) -> str:
        notation = self._notation
        if isinstance(factor, Probability):
            given = notation.comma.join(
                filter(None, [self._listed(factor.given, primes), *self._selection])
            )
            return f"P({self._listed(factor.of, primes)}{given and notation.bar}{given})"
        if factor in self._named:
            return notation.part.format(self._named[factor], self._listed(factor.variables, primes))
        return self._sum(factor, primes)

    def _sum(self, factor: Sum, outer: Primes) -> str:
        primes = dict(outer)
        for name in factor.over:
            count = primes.get(name, -1) + 1
            while count and name + "'" * count in self._rank:  # a variable is really called x'
                count += 1
            primes[name] = count
        over, terms = self._listed(factor.over, primes), self._product(factor.terms, primes)
        return self._notation.sum.format(over, terms)


def _count_sums(product: Product, uses: Counter[Sum]) -> None:
    for factor in product:
        if isinstance(factor, Sum):
            uses[factor] += 1
            if uses[factor] == 1:
                _count_sums(factor.terms, uses)


def _is_long(factor: Sum) -> bool:
    return len(factor.terms) > _SHORT or any(isinstance(term, Sum) for term in factor.terms)
