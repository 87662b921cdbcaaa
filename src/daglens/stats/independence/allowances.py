"""Tests hypotheses again, allowing for what the user did not say about the rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.special import chdtrc

from daglens._util.arrays import Array
from daglens.errors import listed
from daglens.stats.design.groupings import Grouping, possible_groupings, strongest
from daglens.stats.design.missing_links import missing_links
from daglens.stats.design.missingness import Completeness, completeness
from daglens.stats.hypotheses import Hypotheses, Hypothesis
from daglens.stats.independence.residual.residual_test import ResidualTest
from daglens.stats.independence.residual.shared_basis import Fit, Pair, map_pairs
from daglens.stats.independence.result import MISSINGNESS, Allowance, Finding
from daglens.tables.sampling import sample_of
from daglens.tables.table import Table

_FEWEST_INCOMPLETE, _MOST_CANDIDATES = 10, 10
_NOTABLE_BIAS = 0.7  # in standard errors
_Needs = tuple[Grouping | None, Completeness | None]


class Allowances:
    def __init__(self, table: Table) -> None:
        self._whole = table
        self._completeness: dict[frozenset[str], Completeness | None] = {}

    @cached_property
    def table(self) -> Table:
        """All that is found here is found in a sample, if the table is long."""
        return sample_of(self._whole)

    def may_be_biased(self, hypotheses: Hypotheses) -> Array:
        """A mask of those whose complete rows could hide an association, as well as make one.

        Selection shifts a correlation by about the product of its correlations with the two ends.
        That with a column's own unseen values is at most its strongest with any other.
        """
        bias = np.zeros(len(hypotheses))
        if self._whole.incomplete:
            for name, links in self._own_links.items():
                if links and name in hypotheses.names:
                    own = links | {name: max(links.values())}
                    each = np.array([own.get(other, 0) for other in hypotheses.names])
                    has_it = hypotheses.involving([other == name for other in hypotheses.names])
                    bias += has_it * each[hypotheses.x] * each[hypotheses.y]
        return np.asarray(bias * self._whole.total**0.5 > _NOTABLE_BIAS)

    def applied(
        self, hypotheses: Hypotheses, findings: Sequence[Finding], threshold: float
    ) -> list[Finding]:
        """Weights correct the association itself, so their result stands. A grouping only widens
        its variance, so it stands where its p-value is the larger.
        """
        confirmed = list(findings)
        if not (self._whole.incomplete or self._groupings):
            return confirmed
        asked = {at: hypotheses[at] for at, finding in enumerate(findings) if not finding.reason}
        asked = {at: each for at, each in asked.items() if self._selection(each) or self._groupings}
        alike = defaultdict[_Needs, list[int]](list)
        every = map_pairs(self.table, list(asked.values()), Fit.FLEXIBLE, self._needs)
        for at, found in zip(asked, every, strict=True):
            if isinstance(found, Finding) or not any(found[0]):
                continue
            needs, inflation = found
            # A sample tells nearly all that large groups can. Small ones need all the rows.
            if not needs[1] and 1 < self.table.thinning > inflation - 1:
                allowed = tuple(Allowance(*each, findings[at].p) for each in _described(*needs))
                confirmed[at] = _inflated(findings[at], inflation)._replace(allowances=allowed)
            else:
                alike[needs].append(at)
        for needs, numbers in alike.items():
            again = self._retested(hypotheses.take(np.array(numbers)), *needs, threshold)
            for at, retest in zip(numbers, again, strict=True):
                first = findings[at]
                if needs[1] or not retest.p <= first.p:
                    allowed = tuple(Allowance(*each, first.p) for each in _described(*needs))
                    drivers = () if needs[1] else first.drivers
                    confirmed[at] = retest._replace(allowances=allowed, drivers=drivers)
        return confirmed

    @cached_property
    def _groupings(self) -> list[Grouping]:
        whole = self._whole
        has_candidates = whole.unused or not all(c.categorical for c in whole.columns.values())
        if whole.design.columns.cluster is not None or not has_candidates:
            return []  # and the unused columns stay unread
        return possible_groupings(self.table, self.table.read_unused())

    @cached_property
    def _own_links(self) -> dict[str, dict[str, float]]:
        return self._links(self.table)

    @cached_property
    def _unused_links(self) -> dict[str, dict[str, float]]:
        unused = self.table.read_unused()
        return {} if unused is None else self._links(unused)

    def _links(self, other: Table) -> dict[str, dict[str, float]]:
        incomplete = sorted(self.table.incomplete)
        return {
            name: {column: link for column, link in zip(other.columns, row, strict=True) if link}
            for name, row in zip(
                incomplete, missing_links(self.table, incomplete, other), strict=True
            )
        }

    def _possible_causes(self, incomplete: frozenset[str]) -> dict[str, Table]:
        """The columns that go most with any of these being missing, and the table that has each."""
        unused = self.table.read_unused()
        linked = [
            (link, column, owner)
            for owner, links in ((self.table, self._own_links), (unused, self._unused_links))
            if owner is not None
            for name in incomplete
            for column, link in links[name].items()
            if column not in incomplete
        ]
        linked.sort(key=lambda each: (-round(each[0], 9), each[1]))
        return dict(
            islice({column: owner for _, column, owner in linked}.items(), _MOST_CANDIDATES)
        )

    def _selection(self, hypothesis: Hypothesis) -> Completeness | None:
        x, y, given = hypothesis
        table, incomplete = self.table, self.table.incomplete.intersection([x, y, *given])
        if incomplete and incomplete not in self._completeness:
            complete, found = table.complete_rows(incomplete), None
            if min(complete.sum(), (~complete).sum()) >= _FEWEST_INCOMPLETE:
                found = completeness(
                    self._possible_causes(incomplete), complete, table.read_counts()
                )
            self._completeness[incomplete] = found
        return self._completeness.get(incomplete)

    def _needs(self, hypothesis: Hypothesis, pair: Pair) -> tuple[_Needs, float]:
        """And by how much the grouping inflates the variance."""
        rows, pairs = np.arange(self.table.rows)[pair.basis.rows], _telling_features(pair)
        selection = self._selection(hypothesis)
        if selection and not any(selection.selects_on_both(rows, a, b) for a, b in pairs):
            selection = None
        grouping, inflation = strongest(self._groupings, rows, pairs, thinning=self.table.thinning)
        return (grouping, selection), inflation

    def _retested(
        self,
        hypotheses: Hypotheses,
        grouping: Grouping | None,
        selection: Completeness | None,
        threshold: float,
    ) -> list[Finding]:
        design = grouping.added_to(self.table.design) if grouping else self.table.design
        if selection and not selection.is_positive:
            reason = (
                f"rows with some values of {listed(selection.causes)} are never complete, which "
                "can relate the two by itself"
            )
            return [Finding(ResidualTest.name, int(selection.usable.sum()), reason=reason)] * len(
                hypotheses
            )
        if selection:
            own = 1 if design.weights is None else design.weights
            design = replace(design, weights=own * selection.weights)
        test = ResidualTest(replace(self.table, design=design))
        findings = test.run(hypotheses)
        suspects = np.flatnonzero([finding.p < 0.05 for finding in findings])
        return test.confirm_some(hypotheses, findings, suspects, threshold)


def _inflated(finding: Finding, inflation: float) -> Finding:
    """As if its rows were so many times fewer."""
    statistic = finding.statistic / inflation
    before, after = chdtrc(finding.df, [finding.statistic, statistic]).tolist()
    p = min(after * max(finding.p / before, 1), 1) if before else after
    low, high = (
        finding.effect + (end - finding.effect) * inflation**0.5
        for end in finding.interval or (0, 0)
    )
    sensitivity = finding.sensitivity and finding.sensitivity._replace(
        rows=finding.sensitivity.rows / inflation
    )
    interval = max(low, 0), min(high, 1)
    return finding._replace(statistic=statistic, p=p, interval=interval, sensitivity=sensitivity)


def _telling_features(pair: Pair) -> list[tuple[Array, Array]]:
    """The main feature of each side, and the two that go together most."""
    x, y = (side.features.astype(float) for side in (pair.x, pair.y))
    sizes = np.sqrt(np.outer(pair.x.gram.diagonal(), pair.y.gram.diagonal()).clip(1e-300))
    most = np.unravel_index((np.abs(x @ y.T) / sizes).round(9).argmax(), sizes.shape)
    main = tuple(len(side.features) - 1 if side.end.has_trend else 0 for side in (pair.x, pair.y))
    return [(x[i], y[j]) for i, j in dict.fromkeys([main, (int(most[0]), int(most[1]))])]


def _described(
    grouping: Grouping | None, selection: Completeness | None
) -> list[tuple[str, tuple[str, ...]]]:
    found: list[tuple[str, tuple[str, ...]]] = []
    if grouping:
        found.append((grouping.kind, grouping.columns))
    if selection:
        found.append((MISSINGNESS, selection.causes))
    return found
