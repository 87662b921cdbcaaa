"""Ranks the single edits that would remove a check's violations.

One missing arrow breaks many statements, and the worst of them is often not that pair. So the
violations only nominate: each edit that would explain them is then scored by how much better the
edited diagram fits. No edit deletes an arrow, since a lack of evidence is no reason to.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from daglens.checking.repairs.candidates import hypotheses_for, nominees
from daglens.checking.repairs.edits import REVERSE, Edit, still_implied
from daglens.checking.repairs.result import Option, Repair
from daglens.graphs.graph import Graph
from daglens.graphs.knowledge import Knowledge
from daglens.identification.adjustment import adjustment_sets, check_adjustment
from daglens.statement import Statement
from daglens.stats.independence import engine
from daglens.stats.independence.findings import Hypothesis, hypothesis
from daglens.tables.table import Table


@dataclass(frozen=True, eq=False)
class Ranker:
    table: Table
    test: str
    knowledge: Knowledge
    adjustment: frozenset[str] | None
    # The gain and p-value of each question asked so far.
    _known: dict[Hypothesis, tuple[float, float]] = field(default_factory=dict, init=False)

    @property
    def _reversal_bonus(self) -> float:
        """The residual test's gains only roughly add up, so a near tie goes to fewer edges."""
        columns = self.table.columns.values()
        return 1.0 if self.test != "auto" or all(c.categorical for c in columns) else 1.1

    def ranked(
        self, g: Graph, violations: dict[Statement, float], budget: int, most: int
    ) -> list[Repair]:
        statements, weights = list(violations), np.array(list(violations.values()))
        gains = self._gains(g, nominees(g, statements, weights, self.knowledge, budget))
        found: list[tuple[float, int, Repair]] = []
        covered = set[Edit]()
        for edit in sorted(gains, key=lambda edit: (-round(gains[edit], 6), edit))[: 4 * most + 20]:
            if len(found) >= most + 2:
                break
            if edit in covered:
                continue
            edits = sorted(
                [edit, *(twin for twin in edit.twins(g) if twin.is_possible(g, self.knowledge))],
                key=lambda e: (e.kind, g.depth(e.tail), e),
            )
            covered.update(edits)
            options = tuple(self._option(one, one.applied_to(g)) for one in edits)
            explained = ~still_implied(options[0].graph, statements)
            if explained.any():
                named = tuple(compress(statements, explained))
                # Near ties in fit go to the edit that explains more.
                score = gains[edit] * (weights[explained].sum() / weights.sum()) ** 0.25
                score *= self._reversal_bonus if edit.kind == REVERSE else 1
                found.append((-round(score, 6), len(found), Repair(options, named, gains[edit])))
        return self._past_a_proxy(g, [repair for *_, repair in sorted(found)])[:most]

    def _past_a_proxy(self, g: Graph, ranked: list[Repair]) -> list[Repair]:
        """A stand-in with few levels can outscore the true parent, beside which it adds nothing."""
        parents, observed = g.families(), set(g.observed)
        for at, rival in enumerate(ranked[1:3], 1):
            leader, other = set(ranked[0].pair), set(rival.pair)
            if (
                len(shared := leader & other) == 1
                and rival.gain > ranked[0].gain / 2
                and leader | other <= observed
            ):
                (end,), (first,), (second,) = shared, leader - shared, other - shared
                given = observed.intersection(parents[end]) - {first, second}
                asked = (
                    hypothesis(first, end, given | {second}),
                    hypothesis(second, end, given | {first}),
                )
                (_, leader_p), (_, rival_p) = self._measured(asked)
                if rival_p < 0.01 and not leader_p < 0.01:
                    return [rival, *ranked[:at], *ranked[at + 1 :]]
        return ranked

    def _measured(self, hypotheses: Sequence[Hypothesis]) -> list[tuple[float, float]]:
        fresh = sorted(set(hypotheses) - self._known.keys())
        findings = engine.measure(self.table, fresh, self.test)
        self._known.update(
            zip(fresh, zip(findings.gain.tolist(), findings.p.tolist(), strict=True), strict=True)
        )
        return [self._known[asked] for asked in hypotheses]

    def _option(self, edit: Edit, edited: Graph) -> Option:
        if self.adjustment is None:
            return Option(edit, edited, None, None)
        valid = check_adjustment(edited, given=self.adjustment).valid
        return Option(edit, edited, valid, None if valid else next(adjustment_sets(edited), None))

    def _gains(self, g: Graph, edits: Iterable[Edit]) -> dict[Edit, float]:
        """Only the edits for which the data gives evidence."""
        plans = dict(hypotheses_for(g, list(edits)))
        self._measured([asked for pair in plans.values() for asked in pair])
        gains = {}
        for edit, (gained, *lost) in plans.items():
            gain, p = self._known[gained]
            for cost, cost_p in map(self._known.__getitem__, lost):
                # Giving up a dependence that the data does not show is a saving.
                gain -= cost if cost_p <= 0.05 else min(cost, -1)
            if p <= 0.05 and (gain > 0 or not lost):
                gains[edit] = (
                    gain if gain > 1 else 1 / (2 - gain)
                )  # positive, and in the same order
        return gains


def adjustment_in_use(g: Graph) -> frozenset[str] | None:
    """The adjusted marks, or else a minimal set; None without an effect to estimate."""
    if (
        not (g.exposure and g.outcome)
        or g.exposure & g.outcome
        or g.selected & (g.exposure | g.outcome)
    ):
        return None
    return g.adjusted - g.exposure - g.outcome or next(adjustment_sets(g), None)
