"""A formula for an effect, in what is observed. Every route to an effect gives one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from daglens.errors import listed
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
    def any_value_of(self) -> frozenset[str]:
        """The variables that the formula has, though it gives the same for each of their values."""
        return variables_of(self.formula).difference(*self.question[:3])

    @property
    def text(self) -> str:
        return self._written(TEXT, self.formula)

    @property
    def latex(self) -> str:
        return self._written(LATEX, self.formula)

    def _written(self, notation: Notation, formula: Product) -> str:
        asked = self.question
        free = variables_of(formula).union(*asked[:3])
        return Printer(notation, asked.rank, asked.selected).formula(formula, free)

    @property
    def reason(self) -> str:
        x, y = map(_named, self.question[:2])
        if self.method == NO_EFFECT:
            return f"Setting {x} changes nothing: no causal path leads from it to {y}."
        if self.method == ADJUSTMENT:
            conditions = _named(self.adjusted_for | self.question.given)
            return (
                f"Adjusting for {conditions} closes every non-causal path."
                if conditions
                else "No non-causal path is open, so the association is the effect."
            )
        if self.method == FRONT_DOOR:
            return (
                "No set closes the back door, but the whole effect passes through "
                f"{_named(self.mediators)}: a front door."
            )
        if self.method == G_FORMULA:
            return (
                "No one set serves all the treatments, but each is unconfounded given what came "
                "before it."
            )
        return (
            "No one set can be adjusted for, but the effect can be put together from parts that "
            "each follow from the data."
        )

    @property
    def steps(self) -> tuple[str, ...]:
        """How the formula comes about, in words."""
        x, y = map(_named, self.question[:2])
        if self.method == NO_EFFECT:
            return (f"Take the distribution of {y} as it is observed.",)
        if self.method == ADJUSTMENT and not self.adjusted_for:
            return (f"Take the distribution of {y} in the rows that have the value set for {x}.",)
        if self.method == ADJUSTMENT:
            z = _named(self.adjusted_for)
            return (
                f"Within each stratum of {z}, {x} is as good as randomised. Take the distribution "
                f"of {y} there, in the rows that have the value that is set.",
                "Average over the strata, each weighted by its share of all the rows.",
            )
        if self.method == FRONT_DOOR:
            m = _named(self.mediators)
            return (
                f"Nothing confounds the effect of {x} on {m}, so take it as observed.",
                f"Adjusting for {x} closes every back door from {m} to {y}, which gives that "
                "effect.",
                f"Every causal path passes through {m}, so chain the two effects and sum over {m}.",
            )
        return self._stage_steps() if self.method == G_FORMULA else self._district_steps()

    def _stage_steps(self) -> tuple[str, ...]:
        steps, past = [], list[str]()
        for treatment, covariates in self.stages:
            past += sorted(covariates)
            given = f" given {listed(past)}" if past else ""
            steps.append(f"{treatment} is as good as randomised{given}.")
            past.append(treatment)
        return (
            *steps,
            f"Take the distribution of {_named(self.question.outcome)} given this whole history. "
            f"Average over {_named(self.adjusted_for)}, each drawn given its own past, with the "
            "treatments at the values that are set.",
        )

    def _district_steps(self) -> tuple[str, ...]:
        x, y, given = self.question[:3]
        relevant = NOTHING.union(*(sets[-1] for sets, _ in self.districts))
        steps = [
            f"Once {_named(x)} is set, only {_named(relevant)} can matter. Group those that hidden "
            "causes tie together. Each group then has a distribution of its own, given that its "
            "causes are set."
        ]
        for sets, formula in self.districts:
            moves = [
                f"{'divide out the factors of' if at % 2 else 'sum out'} {_named(larger - smaller)}"
                for at, (larger, smaller) in enumerate(pairwise(sets))
            ]
            way = (
                f"start from the wider group of {_named(sets[0])}, each given its past; then "
                f"{', then '.join(moves)}"
                if moves
                else f"take {'each' if len(sets[0]) > 1 else 'it'} given its past"
            )
            steps.append(f"For {_named(sets[-1])}, {way}: {self._written(TEXT, formula)}.")
        over = _named(relevant - y - given)
        last = ["Multiply these"] * (len(self.districts) > 1)
        last += [f"sum over {over}"] * bool(over) + [f"condition on {_named(given)}"] * bool(
            given & relevant
        )
        if last:
            steps.append(
                f"{(text := listed(last))[0].upper()}{text[1:]}. Independences shorten the result "
                "where they can."
            )
        return tuple(steps)

    def __repr__(self) -> str:
        return f"<Estimand: {self.method}>"


def _named(names: Iterable[str]) -> str:
    return listed(sorted(names))
