"""One plan, carried out on one sample: missing values, the estimator, and the effect's score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import DaglensError, DataError, listed, quoted
from daglens.estimation.diagnostics import overlap
from daglens.estimation.diagnostics.few_rows import require_enough_rows, with_small_arms
from daglens.estimation.methods import arms, doses
from daglens.estimation.methods.exposures import Exposure
from daglens.estimation.methods.findings import Findings
from daglens.estimation.methods.formula import by_formula
from daglens.estimation.methods.front_door import by_front_door
from daglens.estimation.methods.instrument import by_instruments, two_stage
from daglens.estimation.missing import CompleteRows, filled
from daglens.estimation.plan import INSTRUMENT, Plan
from daglens.estimation.sample import Sample, is_coded
from daglens.estimation.scores import Score
from daglens.identification.formulas.estimand import ADJUSTMENT, FRONT_DOOR, GENERAL
from daglens.stats.learning.predictors import Predictor
from daglens.tables.table import Table


@dataclass(frozen=True, eq=False)
class Analysis:
    table: Table  # with its rows at hand
    sample: Sample
    exposures: Sequence[Exposure]
    outcome_name: str
    outcome: Array
    among_exposed: bool = False
    extrapolates: bool = False
    causes_of_outcome: frozenset[str] = frozenset()  # further columns that tell of a missing one
    event: str | None = None  # the level that an outcome of two levels counts

    def on(self, rows: Array) -> "Analysis":
        return replace(self, sample=self.sample.take(rows), outcome=self.outcome[rows])

    def needed(self, plan: Plan) -> frozenset[str]:
        return plan.variables.union(each.name for each in self.exposures)

    def findings(self, plan: Plan, with_curve: bool = False) -> Findings:
        first, *others = self.exposures
        if self.among_exposed and (plan.method != ADJUSTMENT or others or len(first.levels) != 2):
            raise DaglensError(
                "The effect among the exposed is for one exposure of two levels, and a valid "
                "adjustment set."
            )
        usable = self.sample.complete(self.needed(plan)) & ~np.isnan(self.outcome)
        require_enough_rows(self.sample, usable, plan, self.exposures, self.outcome_name)
        gaps, fatal = self._gaps(plan, usable)
        if fatal and not self.extrapolates:
            raise DataError(f"The data cannot give this effect: {fatal[0].text}")
        if gaps and not self.extrapolates:
            kept = overlap.rows_left(self.sample, gaps)
            found = (
                self.on(kept)
                ._with_missing_values(plan, with_curve)
                .each(lambda score: score.among(kept))
            )
        else:
            kept, found = np.ones(len(usable), bool), self._with_missing_values(plan, with_curve)
        means = with_small_arms(
            found.means, self.sample, usable & kept, self.exposures, self.outcome
        )
        return replace(
            found,
            means=means,
            overlap=overlap.with_gaps(found.overlap, self.sample, kept, gaps + fatal),
        )

    def _gaps(self, plan: Plan, usable: Array) -> tuple[list[overlap.Gap], list[overlap.Gap]]:
        """Rows can be left out for what they were before the exposure, but not for what came after.

        Returns the gaps of each kind.
        """
        first, *others = self.exposures
        before = plan.adjusted_for if plan.method == ADJUSTMENT else frozenset()
        after = (plan.variables | self.causes_of_outcome) - before
        gaps = self._never_complete(before, usable)
        if not (first.levels or others):
            gaps += overlap.gaps_of_a_dose(self.sample, first.name, self._always_present(before))
        return gaps, self._never_complete(after, usable)

    def _always_present(self, names: frozenset[str]) -> list[str]:
        return [name for name in names if self.sample.complete([name]).all()]

    def _never_complete(self, names: frozenset[str], usable: Array) -> list[overlap.Gap]:
        """The kinds of row that no like row can stand for, as none has all its values."""
        sample, first = self.sample, self.exposures[0]
        if usable.all():
            return []
        columns = self._always_present(names - {each.name for each in self.exposures})
        arms = {
            f" and {first.name} = {level}": sample.values[first.name] == code
            for level, code in zip(first.levels, first.codes, strict=True)
        }
        return [
            overlap.Gap(rows, f"no row with {kind}{arm} has all its values.")
            for arm, among in (arms or {"": np.ones(len(sample), bool)}).items()
            for rows, kind in overlap.kinds_without(sample, usable & among, columns, among)
        ]

    def _with_missing_values(self, plan: Plan, with_curve: bool) -> Findings:
        sample, needed = self.sample, self.needed(plan)
        if (rows := sample.complete(needed)).all():
            return self._of_complete_rows(plan, with_curve)
        complete, part = self.standing_for_all(rows, plan)
        found = part._of_complete_rows(plan, with_curve)
        return found.each(complete.augmented, of_curve=lambda score: score.among(rows))

    def standing_for_all(self, rows: Array, plan: Plan) -> tuple[CompleteRows, "Analysis"]:
        """The masked rows, weighted so as to stand for the others too."""
        always = self._always_present(self.needed(plan) | self.causes_of_outcome)
        inputs = self.sample.inputs(always).plus(
            Predictor.of_numbers(self.outcome_name, self.outcome)
        )
        complete, part = CompleteRows.of(inputs, rows), self.on(rows)
        return complete, replace(part, sample=replace(part.sample, weights=complete.weights))

    def _of_complete_rows(self, plan: Plan, with_curve: bool) -> Findings:
        sample, outcome, first = self.sample, self.outcome, self.exposures[0]
        if np.isnan(outcome).any():
            inputs = sample.inputs(self.needed(plan) | self.causes_of_outcome).plus(
                first.predictor(sample)
            )
            outcome = filled(inputs, outcome, first.name, sample.learner)
        if plan.method == INSTRUMENT:
            return by_instruments(
                sample, plan.through, plan.adjusted_for, self._as_a_number(), outcome
            )
        if plan.method == FRONT_DOOR:
            return by_front_door(sample, first, plan.through, outcome, self.extrapolates)
        if plan.method == ADJUSTMENT and len(self.exposures) == 1:
            if first.levels:
                return arms.by_adjustment(
                    sample, first, plan.adjusted_for, outcome, self.among_exposed, self.extrapolates
                )
            return doses.by_adjustment(sample, first, plan.adjusted_for, outcome, with_curve)
        if numbers := [each.name for each in self.exposures if not each.levels]:
            raise DaglensError(
                "For this effect each exposure must have levels, and "
                f"{listed(map(quoted, numbers))} is a number. Cut it into bands."
            )
        if plan.method == GENERAL:
            assert plan.estimand is not None
            return by_formula(sample, plan.estimand, self.exposures, outcome)
        named = {each.name: each for each in self.exposures}
        return arms.in_sequence(
            sample, [(named[name], before) for name, before in plan.stages], outcome
        )

    def _as_a_number(self) -> Array:
        (exposure,) = self.exposures
        if len(exposure.levels) <= 2:
            return exposure.values(self.sample)
        if not is_coded(self.sample.columns[exposure.name]):
            raise DaglensError(
                "An instrument needs an exposure that is a number or has two levels, and "
                f"{quoted(exposure.name)} has {len(exposure.levels)}."
            )
        return self.sample.numbers(exposure.name)

    @property
    def is_per_unit(self) -> bool:
        """Whether the effect is a slope: along a number, or through levels that are whole
        numbers.
        """
        first, *others = self.exposures
        is_scale = len(first.levels) > 2 and is_coded(self.sample.columns[first.name])
        return not others and (is_scale or not first.levels)

    def effect(self, found: Findings) -> Score:
        if found.first_stage:
            return two_stage(found, self.sample)
        if found.slope:
            return found.slope
        if not self.is_per_unit:
            return found.means[-1] - found.means[0]
        (exposure,) = self.exposures
        sample, places = self.sample, np.array(list(map(float, exposure.levels)))
        shares = np.bincount(
            exposure.arms(sample), sample.weights * sample.complete([exposure.name]), len(places)
        )
        centred = places - np.average(places, weights=shares)
        factors = shares * centred / (shares @ centred**2)
        first, *rest = (
            mean * float(factor) for mean, factor in zip(found.means, factors, strict=True)
        )
        return sum(rest, first)
