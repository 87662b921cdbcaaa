"""Ranks the single edits that would remove a check's violations.

One missing arrow breaks many statements, and the worst of them is often not that pair. So the
violations only nominate: each edit that would explain them is then scored by how much better the
edited diagram fits. No edit deletes an arrow, since a lack of evidence is no reason to.

    gain  = the likelihood ratio statistic of the edit, less 2 for each parameter
    score = gain * (the share of the violations' weight that the edit explains) ** (1 / 4)

A pair ranks by its best score. Of its edits that serve, the drawing chooses.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from daglens.checking.repairs.candidates import hypotheses_for, nominees
from daglens.checking.repairs.drawing import FROM_THE_OUTCOME, OUTCOME_CAUSES_A_COVARIATE, Drawing
from daglens.checking.repairs.edits import REVERSE, Edit, still_implied
from daglens.checking.repairs.result import Option, Repair
from daglens.graphs.graph import Graph
from daglens.graphs.knowledge import Knowledge
from daglens.graphs.separation.implications import pairwise_statements
from daglens.statement import Statement
from daglens.stats.hypotheses import Hypotheses, Hypothesis, hypothesis
from daglens.stats.independence.protocol import IndependenceTest
from daglens.stats.independence.result import Finding
from daglens.stats.independence.statements import beyond

# The fourth root only breaks near ties: explaining half as much costs 16% of the gain.
_EXPLAINED_POWER = 0.25
# Where gains only roughly add up, a reversal within a tenth of a new edge wins: it has fewer edges.
_REVERSAL_BONUS = 1.1
# An edit needs evidence of its own at the usual level. The check has already corrected for many.
_EVIDENCE = 0.05
# A runner-up with at least half the leader's gain overturns it only on stricter evidence.
_RIVAL_SHARE, _RIVAL_EVIDENCE, _MOST_RIVALS = 0.5, 0.01, 2
# Another edit of a pair serves if it explains this much of what the best one does. Less will do
# to keep the outcome from becoming a cause.
_SERVES, _SERVES_FOR_THE_OUTCOME, _AS_MUCH = 0.85, 0.6, 0.95


@dataclass(frozen=True)
class _Way:
    """Edits of one pair that imply the same, with the least objectionable first."""

    edits: list[Edit]
    graphs: list[Graph]
    objection: int
    explains: tuple[Statement, ...]
    share: float  # of the violations' weight

    @property
    def least_to_serve(self) -> float:
        is_from_outcome = self.objection >= FROM_THE_OUTCOME
        return self.share * (_SERVES_FOR_THE_OUTCOME if is_from_outcome else _SERVES)


@dataclass(frozen=True, eq=False)
class Ranker:
    test: IndependenceTest
    knowledge: Knowledge
    drawing: Drawing
    threshold: float  # the check's strictest level
    tolerance: float
    with_allowances: bool  # whether the check found a grouping, an order or telling holes
    _known: dict[Hypothesis, Finding] = field(default_factory=dict, init=False)

    def ranked(
        self, g: Graph, violations: dict[Statement, float], budget: int, most: int
    ) -> list[Repair]:
        """One repair for each pair."""
        weights = np.array(list(violations.values()))
        gains = self._gains(g, nominees(g, list(violations), weights, self.knowledge, budget))
        leaders: dict[frozenset[str], Edit] = {}
        for edit in sorted(gains, key=lambda edit: (-round(gains[edit], 6), edit)):
            leaders.setdefault(edit.pair, edit)
        found: list[tuple[bool, float, int, Repair]] = []
        # Some pairs explain nothing, so more are looked at.
        for leader in list(leaders.values())[: 2 * most + 10]:
            if sum(not is_last for is_last, *_ in found) >= most + _MOST_RIVALS:
                break
            ways = self._ways(g, leader, violations)
            scores = [self._score(way, gains) for way in ways]
            if any(scores):
                best = ways[scores.index(max(scores))]
                serving = [way for way in ways if way.share >= best.least_to_serve]
                chosen = min(serving, key=lambda way: (way.objection, way is not best))
                is_last = chosen.objection == OUTCOME_CAUSES_A_COVARIATE
                repair = self._repair(chosen, serving, gains)
                found.append((is_last, -round(max(scores), 6), len(found), repair))
        ranked = [repair for *_, repair in sorted(found)]
        sensible = sum(not is_last for is_last, *_ in found)
        return [*self._past_a_proxy(g, ranked[:sensible]), *ranked[sensible:]][:most]

    def _ways(self, g: Graph, leader: Edit, violations: dict[Statement, float]) -> list[_Way]:
        """The ways to edit the leader's pair that explain something."""
        others = (e for e in leader.of_the_same_pair(g) if e.is_possible(g, self.knowledge))
        graphs = {edit: edit.applied_to(g) for edit in dict.fromkeys([leader, *others])}
        objections = {e: self.drawing.objection(e, g, after) for e, after in graphs.items()}
        ways, whole = list[_Way](), sum(violations.values())
        while graphs:
            first = next(iter(graphs))
            edits = [first, *(twin for twin in first.twins(g) if twin in graphs)]
            edits.sort(key=lambda e: (objections[e], e.kind, g.depth(e.tail), e))
            edited = [graphs.pop(edit) for edit in edits]
            opened = list(compress(violations, ~still_implied(edited[0], list(violations))))
            enough = whole * max((way.least_to_serve for way in ways), default=0)
            if sum(map(violations.__getitem__, opened)) >= enough and (
                gone := self._gone(edited[0], opened)
            ):
                share = sum(map(violations.__getitem__, gone)) / whole
                ways.append(_Way(edits, edited, objections[edits[0]], gone, share))
        return ways

    def _gone(self, edited: Graph, opened: Sequence[Statement]) -> tuple[Statement, ...]:
        """An edit may only move a violation: the pair is still separated, by another set."""
        pairs = [(min(s.x), min(s.y)) for s in opened if len(s.x) == 1 == len(s.y)]
        anew = pairwise_statements(edited, pairs)
        findings = self._findings([hypothesis(min(s.x), min(s.y), s.given) for s in anew])
        failing = {
            statement.x | statement.y
            for statement, finding in zip(anew, beyond(self.tolerance, findings), strict=True)
            if finding.p <= self.threshold
        }
        return tuple(s for s in opened if s.x | s.y not in failing)

    def _score(self, way: _Way, gains: dict[Edit, float]) -> float:
        is_favoured = way.edits[0].kind == REVERSE and not self.test.gains_add_up
        bonus = _REVERSAL_BONUS if is_favoured else 1
        return float(bonus * max(gains.get(e, 0) for e in way.edits) * way.share**_EXPLAINED_POWER)

    def _repair(self, chosen: _Way, serving: Sequence[_Way], gains: dict[Edit, float]) -> Repair:
        def options(way: _Way) -> tuple[Option, ...]:
            return tuple(map(self.drawing.option, way.edits, way.graphs))

        as_good = [w for w in serving if w is not chosen and w.share >= _AS_MUCH * chosen.share]
        return Repair(
            options(chosen),
            chosen.explains,
            max(gains.get(edit, 0) for way in serving for edit in way.edits),
            alternatives=tuple(option for way in as_good for option in options(way)),
        )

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
            findings = self.test.run(asked := Hypotheses.of(fresh))
            if self.with_allowances:
                small = np.flatnonzero([finding.p <= _EVIDENCE for finding in findings])
                findings = self.test.allow(asked, findings, small)
            self._known.update(zip(fresh, findings, strict=True))
        return [self._known[each] for each in hypotheses]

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
