"""A formula for an effect, in what is observed. Every route to an effect gives one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from daglens.identification.formulas.expressions import (
    NOTHING,
    Probability,
    Product,
    Sum,
    summed,
    variables_of,
)
from daglens.identification.formulas.printing import LATEX, TEXT, Notation, Printer

NO_EFFECT, ADJUSTMENT, FRONT_DOOR = "no effect", "adjustment", "front door"
G_FORMULA, GENERAL = "g-formula", "general formula"


class Question(NamedTuple):
    """P(outcome | do(exposure), given), to be had from rows that are selected on `selected`."""

    exposure: frozenset[str]
    outcome: frozenset[str]
    given: frozenset[str]
    rank: Mapping[str, int]  # of the observed variables, causes before effects
    selected: frozenset[str] = NOTHING


@dataclass(eq=False, repr=False, slots=True)
class Estimand:
    """A formula that gives an effect from the observed variables, and the method behind it."""

    question: Question
    method: str
    formula: Product
    adjusted_for: frozenset[str] = NOTHING
    mediators: frozenset[str] = NOTHING
    stages: tuple[tuple[str, frozenset[str]], ...] = ()  # each treatment, and what comes before it
    # For each district: the ever smaller sets that lead to it, and its own formula.
    districts: tuple[tuple[list[frozenset[str]], Product], ...] = ()

    @classmethod
    def no_effect(cls, asked: Question) -> "Estimand":
        return cls(asked, NO_EFFECT, {Probability(asked.outcome): 1})

    @classmethod
    def by_adjustment(cls, asked: Question, x: frozenset[str], z: frozenset[str]) -> "Estimand":
        """The sum over z of P(y | x, z) P(z), all within the strata of `asked.given`."""
        y, given = asked.outcome, asked.given
        formula = summed(z, Probability(y, x | z | given), Probability(z, given))
        return cls(asked, ADJUSTMENT, formula, adjusted_for=z)

    @classmethod
    def by_front_door(cls, asked: Question, x: frozenset[str], m: frozenset[str]) -> "Estimand":
        """The sum over m of P(m | x) times the sum over x' of P(y | x', m) P(x')."""
        onward = Sum(x, {Probability(asked.outcome, x | m): 1, Probability(x): 1})
        return cls(asked, FRONT_DOOR, summed(m, Probability(m, x), onward), mediators=m)

    @property
    def variables(self) -> frozenset[str]:
        """Every variable that the formula uses."""
        found, waiting, seen = set(self.question.outcome), [self.formula], set[Sum]()
        while waiting:
            found |= variables_of(terms := waiting.pop())
            fresh = {factor for factor in terms if isinstance(factor, Sum)} - seen
            waiting += [factor.terms for factor in fresh]
            seen |= fresh
        return frozenset(found)

    @property
    def moving(self) -> frozenset[str]:
        """The exposures that the formula depends on."""
        return variables_of(self.formula) & self.question.exposure

    @property
    def any_value_of(self) -> frozenset[str]:
        """The variables that the formula has, though it gives the same for each of their values."""
        return variables_of(self.formula).difference(*self.question[:3])

    @property
    def text(self) -> str:
        return self.written(TEXT, self.formula)

    @property
    def latex(self) -> str:
        return self.written(LATEX, self.formula)

    def written(self, notation: Notation, formula: Product) -> str:
        asked = self.question
        free = variables_of(formula).union(*asked[:3])
        return Printer(notation, asked.rank, asked.selected).formula(formula, free)

    def __repr__(self) -> str:
        return f"<Estimand: {self.method}>"
