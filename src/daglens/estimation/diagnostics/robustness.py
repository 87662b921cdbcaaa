"""Would it matter? The estimate again, under the diagram's repairs and under other valid sets."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from daglens._util.display import Displayable
from daglens._util.threads import one_blas_thread
from daglens.checking.check import UNTESTABLE, Report, check
from daglens.checking.repairs.edits import Edit
from daglens.errors import DaglensError, counted
from daglens.estimation.analysis import Analysis
from daglens.estimation.methods.findings import Findings
from daglens.estimation.plan import Plan, adjusting
from daglens.estimation.scores import Quantity, Score, p_value, quantity
from daglens.estimation.study import Study
from daglens.graphs.diagram import Diagram
from daglens.graphs.graph import Graph
from daglens.identification.adjustment import adjustment_sets
from daglens.identification.adjustment_check import check_adjustment
from daglens.identification.formulas.estimand import ADJUSTMENT
from daglens.stats.independence.statements import Progress
from daglens.tables.design import SampleDesign
from daglens.tables.options import ReadOptions
from daglens.tables.table import Table

_REPAIRS, _OTHER_SETS = 3, 2
_ALPHA = 0.05


@dataclass(frozen=True)
class Variant:
    """The estimate after some edits to the diagram, or with none, by another valid set."""

    edits: tuple[Edit, ...]
    method: str | None  # None if it has no estimate
    adjusted_for: frozenset[str]
    estimate: Quantity | None
    change: float | None  # from the estimate as drawn, on the rows that both keep
    p_value: float | None  # for no change; None where the method and the set stay the same
    differs: bool  # by more than chance, allowing for the number of variants
    reason: str | None  # why it has no estimate


@dataclass(frozen=True, repr=False)
class Robustness(Displayable):
    """An estimate again, under the diagram's repairs and by other valid sets."""

    outcome: str
    estimate: Quantity  # by the diagram as drawn
    repairs: tuple[Variant, ...]
    other_sets: tuple[Variant, ...]
    unmeasured: tuple[str, ...]  # variables without a column, which the check took as latent
    check: Report = field(compare=False)

    @property
    def sentence(self) -> str:
        """Such as "3 independences fail; no repair moves the estimate by more than 0.1 in
        weight.".
        """
        return f"{self._about_the_check()}{self._about_repairs()}{self._about_other_sets()}."

    def _about_the_check(self) -> str:
        if failed := len(self.check.violations):
            noun = "implication" if any(t.violated for t in self.check.tetrads) else "independence"
            return f"{counted(failed, noun)} fail{'s' * (failed == 1)}"
        if self.check.verdict == UNTESTABLE:
            return "This table cannot test the diagram"
        return "The data does not contradict the diagram"

    def _about_repairs(self) -> str:
        if not self.repairs:
            is_a_class = self.check.violations and not isinstance(self.check.graph, Graph)
            return "; a class of diagrams has no repairs to try" if is_a_class else ""
        changes = [each.change for each in self.repairs if each.change is not None]
        clauses = []
        if moved := [each for each in self.repairs if each.differs]:
            values = sorted(each.estimate.value for each in moved if each.estimate)
            furthest = max(values, key=lambda value: abs(value - self.estimate.value))
            clauses.append(
                f"a repair moves the estimate from {self.estimate.value:.3g} to {furthest:.3g} in "
                f"{self.outcome}"
            )
        elif changes:
            clauses.append(
                f"no {'other ' * (len(changes) < len(self.repairs))}repair {self._moves(changes)}"
            )
        if lost := len(self.repairs) - len(changes):
            clauses.insert(0, f"{counted(lost, 'repair')} would leave no estimate")
        return f"; {', and '.join(clauses)}"

    def _about_other_sets(self) -> str:
        if any(each.differs for each in self.other_sets):
            return "; sets that should agree do not, which speaks against the diagram"
        changes = [each.change for each in self.other_sets if each.change is not None]
        return (
            f"; no other valid set {self._moves(changes)}" if changes and not self.repairs else ""
        )

    def _moves(self, changes: list[float]) -> str:
        if not (largest := max(map(abs, changes))):
            return "changes the estimate"
        unit = 10 ** math.floor(math.log10(largest))
        return (
            f"moves the estimate by more than {math.ceil(largest / unit) * unit:g} in "
            f"{self.outcome}"
        )


def examine(
    study: Study, plan: Plan, design: SampleDesign, drawn: Quantity, progress: Progress | None
) -> Robustness:
    """`design` is the one that the estimate used, which the user may not have named."""
    asked, options = study.asked, study.options
    unmeasured = frozenset(study.graph.observed) - study.available
    g = study.graph
    if unmeasured and not isinstance(g, Graph):
        g = g.representative
    if isinstance(g, Graph):
        g = g.replace(
            exposure=asked.exposure,
            outcome=asked.outcome,
            adjusted=plan.adjusted_for if plan.method == ADJUSTMENT else (),
            latent=g.latent | unmeasured,
        )
    reading = {name: getattr(options, name) for name in ReadOptions.__annotations__}
    report = check(
        g,
        study.data,
        counts=options.counts,
        types=options.types,
        tiers=study.tiers,
        progress=progress,
        **vars(options.design),
        **reading,
    )
    table = study.table(g.observed)
    plans = [
        *_after_repairs(study, report, plan, table),
        *(((), each) for each in _other_sets(study, g, plan)),
    ]
    distinct = list(
        dict.fromkeys(each for _, each in plans if isinstance(each, Plan) and each != plan)
    )
    found: dict[Plan | str, Variant] = {
        plan: Variant((), plan.method, plan.adjusted_for, drawn, 0.0, None, False, None)
    }
    if distinct:
        with one_blas_thread():
            found |= _estimates(
                study,
                table if table.remote else replace(table, design=design),
                plan,
                distinct,
                progress,
            )
    variants = [
        replace(found.get(each) or _without_estimate(str(each)), edits=edits)
        for edits, each in plans
    ]
    return Robustness(
        min(asked.outcome),
        drawn,
        tuple(each for each in variants if each.edits),
        tuple(each for each in variants if not each.edits),
        tuple(sorted(unmeasured)),
        report,
    )


def _estimates(
    study: Study,
    table: Table,
    plan: Plan,
    others: list[Plan],
    progress: Progress | None,
) -> dict[Plan | str, Variant]:
    """On the same rows as the first plan, so that a difference has a standard error of its own."""
    analysis = study.analysis(table, plan)
    first, found = analysis.findings(plan), dict[Plan | str, Variant]()
    for done, other in enumerate(others):
        if progress:
            progress(done, len(others))
        try:
            own = analysis.findings(other)
            change = _change(analysis, (plan, other), (first, own))
        except DaglensError as error:
            found[other] = _without_estimate(str(error))
            continue
        p = p_value([change], analysis.sample)
        found[other] = Variant(
            (),
            other.method,
            other.adjusted_for,
            quantity(analysis.effect(own), analysis.sample),
            quantity(change, analysis.sample).value,
            p,
            p < _ALPHA / len(others),
            None,
        )
    return found


def _change(analysis: Analysis, plans: Sequence[Plan], findings: Sequence[Findings]) -> Score:
    """Two plans may leave out different rows, and are compared on those that both keep."""
    left_out = [each.overlap.left_out_rows if each.overlap else () for each in findings]
    if left_out[0] == left_out[1]:
        return analysis.effect(findings[1]) - analysis.effect(findings[0])
    kept = ~np.isin(analysis.sample.origins, left_out[0] + left_out[1])
    shared = replace(analysis.on(kept), extrapolates=True)
    first, second = (shared.effect(shared.findings(plan)) for plan in plans)
    return (second - first).among(kept)


def _without_estimate(reason: str) -> Variant:
    return Variant((), None, frozenset(), None, None, None, False, reason)


def _after_repairs(
    study: Study, report: Report, plan: Plan, table: Table
) -> Iterator[tuple[tuple[Edit, ...], Plan | str]]:
    """Each leading repair, in each form that no data could tell apart; and then all that it
    takes.
    """
    if not (report.violations and isinstance(report.graph, Graph)):
        return
    repairs, asked = report.repairs, study.asked
    edited: list[tuple[tuple[Edit, ...], Graph]] = [
        ((option.edit,), option.graph) for repair in repairs[:_REPAIRS] for option in repair.options
    ]
    if len(repairs.steps) > 1:
        edited.append((tuple(step.options[0].edit for step in repairs.steps), repairs.graph))
    for edits, g in edited:
        if plan.method == ADJUSTMENT and check_adjustment(
            g, asked.exposure, asked.outcome, plan.adjusted_for, asked.effect
        ):
            yield edits, plan
            continue
        try:
            yield edits, study.plan_on(g, replace(asked, given=None), table)
        except DaglensError as error:
            yield edits, str(error)


def _other_sets(study: Study, g: Diagram, plan: Plan) -> list[Plan]:
    if plan.method != ADJUSTMENT:
        return []
    asked = study.asked
    kinds = (
        adjustment_sets(g, asked.exposure, asked.outcome, kind, asked.effect, asked.include)
        for kind in ("optimal", "minimal")
    )
    sets = dict.fromkeys(names for found in kinds for names in islice(found, _OTHER_SETS + 1))
    others = [names for names in sets if names != plan.adjusted_for][:_OTHER_SETS]
    return [adjusting(g, asked, names, "is another valid one") for names in others]
