"""A formula is a product of powers of factors. A factor is a probability, or a sum of a product.

A sum's variables are its own: inside it, they hide any others of the same names.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

NOTHING = frozenset[str]()


class Probability(NamedTuple):
    of: frozenset[str]
    given: frozenset[str] = NOTHING

    @property
    def variables(self) -> frozenset[str]:
        return self.of | self.given


@dataclass(slots=True)
class Sum:
    over: frozenset[str]
    terms: "Product"
    variables: frozenset[str] = field(init=False, compare=False)  # those that it is a function of

    def __post_init__(self) -> None:
        self.variables = variables_of(self.terms) - self.over

    def __hash__(self) -> int:
        return hash((self.over, self.variables))


Factor = Probability | Sum
Product = dict[Factor, int]  # from each factor to its power, which is negative below the line


def variables_of(factors: Iterable[Factor]) -> frozenset[str]:
    return NOTHING.union(*[factor.variables for factor in factors])


def summed(over: frozenset[str], *factors: Factor) -> Product:
    """The sum of a product just as it is given. A probability of nothing is 1."""
    terms = {factor: 1 for factor in factors if isinstance(factor, Sum) or factor.of}
    return {Sum(over, terms): 1} if over else terms


def multiply(product: Product, by: Product, power: int = 1) -> None:
    """In place. A factor that is both above and below the line cancels."""
    for factor, own in by.items():
        if total := product.get(factor, 0) + own * power:
            product[factor] = total
        else:
            del product[factor]
