"""Mends a diagram edit by edit, checking again after each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from daglens.checking.repairs.edits import REVERSE, still_implied
from daglens.checking.repairs.ranking import Ranker, adjustment_in_use
from daglens.checking.repairs.result import Repair, Repairs
from daglens.checking.statements import statements_to_test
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
    knowledge: Knowledge

    def repairs(self) -> Repairs:
        graph, left, steps = self.graph, _weighed(self.tests), list[Repair]()
        results = {result.statement: result for result in self.tests}
        budget, total = max(len(self.tests) // 2, 60), len(left)
        adjustment = adjustment_in_use(graph)
        if self.test is None:
            return Repairs((), (), 0, 0, adjustment, graph)
        ranker = Ranker(self.test, self.knowledge, adjustment)
        ranked = ranker.ranked(graph, left, budget, MOST_REPAIRS)
        choices = best = self._with_reversals_tried(ranked, results)
        while best:
            steps.append(best[0])
            graph = best[0].graph
            left = _weighed(self._recheck(graph, results))
            best = (
                ranker.ranked(graph, left, budget // 6, 1)
                if left and len(steps) < MOST_STEPS
                else []
            )
        return Repairs(tuple(choices), tuple(steps), total, len(left), adjustment, graph)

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
        statements = statements_to_test(g, self.kind)[0]
        if fresh := [statement for statement in statements if statement not in results]:
            level = self.alpha * len(fresh) / len(statements)
            results.update(
                zip(fresh, run_tests(self.test, fresh, level, self.tolerance), strict=True)
            )
        return [results[statement] for statement in statements]


def _weighed(results: Iterable[IndependenceResult]) -> dict[Statement, float]:
    """The violations with the weight of their evidence, heaviest first."""
    weights = {t.focus or t.statement: 1 + t.n * t.effect**2 for t in results if t.violated}
    return dict(sorted(weights.items(), key=lambda item: -round(item[1], 6)))
