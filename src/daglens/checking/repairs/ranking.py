"""Ranks the single edits that would remove a check's violations.

One missing arrow breaks many statements, and the worst of them is often not that pair. So the
violations only nominate: each edit that would explain them is then scored by how much better the
edited diagram fits. No edit deletes an arrow, since a lack of evidence is no reason to.

    gain  = the likelihood ratio statistic of the edit, less 2 for each parameter
    score = gain * (the share of the violations' weight that the edit explains) ** (1 / 4)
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
from daglens.stats.hypotheses import Hypotheses, Hypothesis, hypothesis
from daglens.stats.independence.protocol import IndependenceTest
from daglens.stats.independence.result import Finding

# The fourth root only breaks near ties: explaining half as much costs 16% of the gain.
_EXPLAINED_POWER = 0.25
# Where gains only roughly add up, a reversal within a tenth of a new edge wins: it has fewer edges.
_REVERSAL_BONUS = 1.1
# An edit needs evidence of its own at the usual level. The check has already corrected for many.
_EVIDENCE = 0.05
# A runner-up with at least half the leader's gain overturns it only on stricter evidence.
_RIVAL_SHARE, _RIVAL_EVIDENCE, _MOST_RIVALS = 0.5, 0.01, 2


@dataclass(frozen=True, eq=False)
class Ranker:
    test: IndependenceTest
    knowledge: Knowledge
    adjustment: frozenset[str] | None
    _known: dict[Hypothesis, Finding] = field(default_factory=dict, init=False)

    def ranked(
        self, g: Graph, violations: dict[Statement, float], budget: int, most: int
    ) -> list[Repair]:
        statements, weights = list(violations), np.array(list(violations.values()))
        gains = self._gains(g, nominees(g, statements, weights, self.knowledge, budget))
        found: list[tuple[float, int, Repair]] = []
        covered = set[Edit]()
        by_gain = sorted(gains, key=lambda edit: (-round(gains[edit], 6), edit))
        # A choice can stand for three edits, and some explain nothing, so more are looked at.
        for edit in by_gain[: 4 * most + 20]:
            if len(found) >= most + _MOST_RIVALS:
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
                score = gains[edit] * (weights[explained].sum() / weights.sum()) ** _EXPLAINED_POWER
                if edit.kind == REVERSE and not self.test.gains_add_up:
                    score *= _REVERSAL_BONUS
                found.append((-round(score, 6), len(found), Repair(options, named, gains[edit])))
        return self._past_a_proxy(g, [repair for *_, repair in sorted(found)])[:most]

    def _past_a_proxy(self, g: Graph, ranked: list[Repair]) -> list[Repair]:
        """A stand-in with few levels can outscore the true parent, beside which it adds nothing."""
        parents, observed = g.families(), set(g.observed)
        for at, rival in enumerate(ranked[1 : 1 + _MOST_RIVALS], 1):
            leader, other = set(ranked[0].pair), set(rival.pair)
            if (
                len(shared := leader & other) == 1
                and rival.gain > _RIVAL_SHARE * ranked[0].gain
                and leader | other <= observed
            ):
                (end,), (first,), (second,) = shared, leader - shared, other - shared
                given = observed.intersection(parents[end]) - {first, second}
                asked = (
                    hypothesis(first, end, given | {second}),
                    hypothesis(second, end, given | {first}),
                )
                leader_adds, rival_adds = (f.p < _RIVAL_EVIDENCE for f in self._findings(asked))
                if rival_adds and not leader_adds:
                    return [rival, *ranked[:at], *ranked[at + 1 :]]
        return ranked

    def _findings(self, hypotheses: Sequence[Hypothesis]) -> list[Finding]:
        if fresh := sorted(set(hypotheses) - self._known.keys()):
            self._known.update(zip(fresh, self.test.run(Hypotheses.of(fresh)), strict=True))
        return [self._known[asked] for asked in hypotheses]

    def _option(self, edit: Edit, edited: Graph) -> Option:
        if self.adjustment is None:
            return Option(edit, edited, None, None)
        valid = check_adjustment(edited, given=self.adjustment).valid
        return Option(edit, edited, valid, None if valid else next(adjustment_sets(edited), None))

    def _gains(self, g: Graph, edits: Iterable[Edit]) -> dict[Edit, float]:
        """Only the edits for which the data gives evidence."""
        plans = dict(hypotheses_for(g, list(edits)))
        self._findings([asked for pair in plans.values() for asked in pair])
        gains = {}
        for edit, plan in plans.items():
            gained, *lost = self._findings(plan)
            # Giving up a dependence that the data does not show saves at least 1.
            gain = gained.gain - sum(f.gain if f.p <= _EVIDENCE else min(f.gain, -1) for f in lost)
            if gained.p <= _EVIDENCE and (gain > 0 or not lost):
                # Scores multiply, so gains under 1 are mapped into (0, 1) in the same order.
                gains[edit] = gain if gain > 1 else 1 / (2 - gain)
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
