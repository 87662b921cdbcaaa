"""Mends a diagram edit by edit, checking again after each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

from daglens.checking.repairs.drawing import Drawing
from daglens.checking.repairs.edits import REVERSE, still_implied
from daglens.checking.repairs.indicators import shared_causes, still_failing
from daglens.checking.repairs.ranking import Ranker
from daglens.checking.repairs.result import Repair, Repairs
from daglens.checking.statements import EditedStatements
from daglens.graphs.equivalence.markov import equivalent
from daglens.graphs.graph import Graph
from daglens.graphs.knowledge import Knowledge
from daglens.statement import Statement
from daglens.stats.independence.protocol import IndependenceTest
from daglens.stats.independence.result import IndependenceResult
from daglens.stats.independence.statements import run_tests

MOST_REPAIRS, MOST_STEPS = 10, 5
_MOST_REVERSALS = 2  # each costs a part of a check


@dataclass(frozen=True, eq=False)
class RepairSearch:
    graph: Graph
    test: IndependenceTest | None  # it holds the rows, so it is kept only if there is a violation
    kind: str
    alpha: float
    tolerance: float
    tests: Sequence[IndependenceResult]
    failed_tetrads: Sequence[IndependenceResult]
    knowledge: Knowledge

    @cached_property
    def _statements(self) -> EditedStatements:
        return EditedStatements(self.graph, [test.statement for test in self.tests], self.kind)

    def repairs(self) -> Repairs:
        drawing, left = Drawing(self.graph), _weighed(self.tests)
        if self.test is None:
            return Repairs((), (), 0, 0, drawing.adjustment, self.graph)
        results = {result.statement: result for result in self.tests}
        tested = max(sum(result.p_value is not None for result in self.tests), 1)
        allowed = any(result.allowances for result in self.tests)
        ranker = Ranker(
            self.test, self.knowledge, drawing, self.alpha / tested, self.tolerance, allowed
        )
        budget, total = max(len(self.tests) // 2, 60), len(left) + len(self.failed_tetrads)
        ranked = ranker.ranked(self.graph, left, budget, MOST_REPAIRS) if left else []
        choices = best = self._with_reversals_tried(ranked, results)
        steps: list[Repair] = []
        while best:
            steps.append(best[0])
            left = _weighed(self._recheck(best[0].graph, results))
            goes_on = left and len(steps) < MOST_STEPS
            best = ranker.ranked(best[0].graph, left, budget // 6, 1) if goes_on else []
        steps, remaining = self._without_needless(steps, len(left), drawing, results)
        graph = steps[-1].graph if steps else self.graph
        failed = still_failing(graph, self.failed_tetrads)
        while len(steps) < MOST_STEPS and (
            best := shared_causes(graph, failed, drawing, self.knowledge, 1)
        ):
            steps.append(best[0])
            failed = still_failing(graph := best[0].graph, failed)
        listed = {frozenset(repair.pair) for repair in choices}
        more = shared_causes(self.graph, self.failed_tetrads, drawing, self.knowledge, MOST_REPAIRS)
        choices = _in_order(choices, [each for each in more if frozenset(each.pair) not in listed])
        return Repairs(
            tuple(choices[:MOST_REPAIRS]),
            tuple(steps),
            total,
            remaining + len(failed),
            drawing.adjustment,
            graph,
            drawing.instruments,
        )

    def _without_needless(
        self,
        steps: list[Repair],
        remaining: int,
        drawing: Drawing,
        results: dict[Statement, IndependenceResult],
    ) -> tuple[list[Repair], int]:
        """A step goes if the others leave no more violations without it."""
        for step in steps[:-1]:
            at = [each.pair for each in steps].index(step.pair)
            start = steps[at - 1].graph if at else self.graph
            if later := self._replayed(start, steps[at + 1 :], drawing):
                left = len(_weighed(self._recheck(later[-1].graph, results)))
                if left <= remaining:
                    steps, remaining = steps[:at] + later, left
        return steps, remaining

    def _replayed(self, g: Graph, steps: Sequence[Repair], drawing: Drawing) -> list[Repair]:
        """Nothing, if one of them cannot be made on `g`."""
        made = []
        for step in steps:
            edit = step.options[0].edit
            is_there = edit.kind != REVERSE or edit.head in g.parents(edit.tail)
            if not (is_there and edit.is_possible(g, self.knowledge)):
                return []
            g = edit.applied_to(g)
            made.append(replace(step, options=(drawing.option(edit, g),), alternatives=()))
        return made

    def _with_reversals_tried(
        self, ranked: list[Repair], results: dict[Statement, IndependenceResult]
    ) -> list[Repair]:
        """Unlike a new edge, a reversal implies new independences, and two can be equivalent."""
        choices: list[Repair] = []
        reversals: list[int] = []
        for repair in ranked:
            if repair.kind != REVERSE:
                choices.append(repair)
            elif twins := [at for at in reversals if equivalent(choices[at].graph, repair.graph)]:
                choices[twins[0]] = replace(
                    choices[twins[0]], options=choices[twins[0]].options + repair.options
                )
            elif len(reversals) < _MOST_REVERSALS:
                failed = list(_weighed(self._recheck(repair.graph, results)))
                breaks = tuple(compress(failed, ~still_implied(self.graph, failed)))
                reversals.append(len(choices))
                choices.append(replace(repair, breaks=breaks))
        return sorted(choices, key=lambda repair: len(repair.breaks) >= len(repair.explains))

    def _recheck(
        self, g: Graph, results: dict[Statement, IndependenceResult]
    ) -> list[IndependenceResult]:
        """Only the statements that are new get tested, on their share of the level."""
        assert self.test is not None
        statements = self._statements.of(g)
        if fresh := [statement for statement in statements if statement not in results]:
            level = self.alpha * len(fresh) / len(statements)
            results.update(
                zip(fresh, run_tests(self.test, fresh, level, self.tolerance), strict=True)
            )
        return [results[statement] for statement in statements]


def _in_order(for_independences: list[Repair], for_tetrads: list[Repair]) -> list[Repair]:
    """The best of each kind comes before the runners-up of either."""
    return [*for_independences[:1], *for_tetrads[:1], *for_independences[1:], *for_tetrads[1:]]


def _weighed(results: Iterable[IndependenceResult]) -> dict[Statement, float]:
    """The violations with the weight of their evidence, heaviest first."""
    weights = {t.focus or t.statement: 1 + t.n * t.effect**2 for t in results if t.violated}
    return dict(sorted(weights.items(), key=lambda item: -round(item[1], 6)))
