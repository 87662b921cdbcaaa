"""From a table to the diagram that scores best under what is known."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np

from daglens._util.arrays import Array
from daglens.discovery.adjacencies import Arrow
from daglens.discovery.constraints import Constraints
from daglens.discovery.preparing import is_all_categorical
from daglens.discovery.scored.dag import ScoredDag
from daglens.discovery.scored.orders import OrderSearch
from daglens.discovery.testers import padded
from daglens.stats.hypotheses import Hypotheses, hypothesis
from daglens.stats.independence.choice import DefaultTest
from daglens.stats.independence.statements import Progress
from daglens.stats.scores.by_correlations import CorrelationScore
from daglens.stats.scores.by_counts import CountScore
from daglens.stats.scores.curves import with_curves
from daglens.stats.scores.features import Features
from daglens.stats.scores.score import Score, arrow_level
from daglens.tables.table import Table

_ROUNDS, _ROUNDS_OF_COUNTS, _ROUNDS_AFTER_A_CHANGE = 12, 10, 2
_ROUNDS_FOR_A_START = (
    3  # with hidden causes no DAG is right, and a better one was found to help little
)
_MOST_WIDENINGS, _CANDIDATES, _DRAWS, _MOST_CHECKS = 4, 5, 10, 5
_DOUBTED_SHARE, _DOUBTED_GAIN = 0.05, 300  # an arrow that gains more than both together is no trace
_INDEX = 0.3  # of a cost is let off, as a column is computed because it is thought to matter
_CLEARLY_BETTER = 0.02  # of all that the arrows gain
_REQUIRED = -1e7  # as the cost of an arrow


def best_dag(
    table: Table,
    features: Features,
    constraints: Constraints,
    alpha: float,
    progress: Progress,
    hidden: bool = False,
    whole: Table | None = None,
) -> ScoredDag:
    """With `hidden`, a forbidden arrow may stand for a hidden cause, and so joins its ends."""
    names, stages = (
        constraints.names,
        _Stages(table, whole or table, features, constraints, alpha, progress, hidden),
    )
    if is_all_categorical(table, names):
        search = stages.by_counts(CountScore(table, names, features, alpha))
        if not _lines_fit_better(search, CorrelationScore(table, names, features, alpha)):
            return stages.finished(search)
        features = with_curves(table, names, features)
    search = stages.started(linear := CorrelationScore(table, names, features, alpha))
    search.arrange()
    stages.restart(search, _ROUNDS_FOR_A_START if hidden else _ROUNDS)
    if linear.is_approximate and linear.straighten(stages.open_arrows(search)):
        search.use(stages.costs(linear, constraints))
        stages.restart(search, _ROUNDS_AFTER_A_CHANGE)
    return stages.finished(search)


def _lines_fit_better(search: OrderSearch, linear: Score) -> bool:
    """By Akaike's criterion. Items of a scale do; their tables would have room for few parents."""
    families = enumerate(search.parents)
    rows = padded(
        [(one, child, *own[:at]) for child, own in families for at, one in enumerate(own)]
    )
    tables, tables_df, _ = search.score.gains(rows)
    lines, lines_df, _ = linear.gains(rows)
    # Lines cannot truly gain more than a table, though their normal likelihood may say so.
    advantage = np.sum(np.minimum(lines, tables) - tables + 2 * (tables_df - lines_df))
    return bool(advantage > _CLEARLY_BETTER * tables.sum() + 1e-3)


@dataclass(eq=False)
class _Stages:
    table: Table
    whole: Table  # for the tests, if `table` is only a sample
    features: Features
    constraints: Constraints
    alpha: float
    progress: Progress
    hidden: bool
    done: int = 0

    def costs(self, score: Score, constraints: Constraints) -> Array:
        permitted = constraints.permitted
        if self.hidden:
            permitted = constraints.without_users().permitted & ~constraints.comes_first.T
        costs = np.where(permitted.T & self.features.comparable, score.costs, np.inf)
        for name, function in constraints.functions.items():
            # A product with a flag can stand in for the flag, and must not be the cheaper of them.
            if all(len(self.table.columns[each].levels) != 2 for each in function.inputs):
                costs[:, score.names.index(name)] -= _INDEX * score.costs.min()
        costs[constraints.required.T] = _REQUIRED
        return costs

    def started(self, score: Score) -> OrderSearch:
        return OrderSearch(score, self.costs(score, self.constraints), _precedes(self.constraints))

    def restart(self, search: OrderSearch, rounds: int) -> None:
        search.descend()
        for left in range(rounds, 0, -1):
            self.progress(self.done, self.done + left + 1)
            search.restart()
            self.done += 1
        search.descend()

    def by_counts(self, score: CountScore) -> OrderSearch:
        """Counting is slow, so each variable has a few candidates, which grow with the diagram
        (Friedman, Nachman and Pe'er 1999).
        """
        search = self.started(score)
        costs = search.costs
        search.use(np.where(costs < 0, costs, np.inf))
        _widen(search, costs)
        search.arrange()
        search.descend()
        for _ in range(_DRAWS if score.has_holes else 0):
            score.fill(search.parents)
            _widen(search, costs)
            self.restart(search, 1)
        for turn in range(_MOST_WIDENINGS):
            if not _widen(search, costs) and turn:
                break
            self.restart(search, 0 if turn else _ROUNDS_OF_COUNTS)
        return search

    def finished(self, search: OrderSearch) -> ScoredDag:
        refuted = self._refute(search) if search.score.is_approximate else []
        found = self._dag(search)
        if self.constraints.has_users and not self.hidden:
            free = self.constraints.without_users()
            search.precedes = _precedes(free)
            search.use(_without(self.costs(search.score, free), refuted))
            self.restart(search, _ROUNDS_AFTER_A_CHANGE)
            found.free = self._dag(search)
        return found

    def open_arrows(self, search: OrderSearch) -> list[tuple[int, ...]]:
        """Those that are not required: each tail and head, and then the head's other parents."""
        return [row for row in self._dag(search).rows if search.costs[row[1], row[0]] > 0]

    def _dag(self, search: OrderSearch) -> ScoredDag:
        permitted = self.constraints.permitted
        return ScoredDag(
            search, self.table, self.alpha, ~self.features.comparable & (permitted | permitted.T)
        )

    def _refute(self, search: OrderSearch) -> list[Arrow]:
        """A curve or a link that the score lacks can leave a trace that passes for an arrow. So the
        test of a check is asked of weak ones, and the search goes on without those that it refutes.
        """
        test, names = DefaultTest.on(self.whole), search.score.names
        doubted = _DOUBTED_SHARE + _DOUBTED_GAIN / search.score.n
        level = math.sqrt(self.alpha * arrow_level(self.alpha, search.score.n, len(names)))
        asked, refuted = set[tuple[int, ...]](), list[Arrow]()
        for _ in range(_MOST_CHECKS):
            self.progress(self.done, self.done + 1)
            asked.update(rows := [row for row in self.open_arrows(search) if row not in asked])
            rows = list(compress(rows, search.score(padded(rows))[1] < doubted))
            # To a test of a series, any trend might be a slow wander.
            rows = [row for row in rows if names[row[0]] != self.constraints.stamp]
            listed = [
                hypothesis(names[a], names[b], (names[at] for at in rest)) for a, b, *rest in rows
            ]
            p = np.array([each.p for each in test.run(Hypotheses.of(listed))] if rows else [])
            # Of two parents that stand in for each other, only one is needless.
            order = np.argsort(p.round(9), kind="stable").tolist()
            if not (weakest := {rows[at][1]: rows[at][0] for at in order if p[at] > level}):
                break
            refuted += weakest.items()
            search.use(_without(search.costs, refuted))
            self.restart(search, _ROUNDS_AFTER_A_CHANGE)
        return refuted


def _without(costs: Array, pairs: Iterable[Arrow]) -> Array:
    costs = costs.copy()
    for a, b in pairs:
        costs[a, b] = costs[b, a] = np.inf
    return costs


def _precedes(constraints: Constraints) -> Array:
    first = constraints.comes_first.astype(np.int8)
    return np.ascontiguousarray(first - first.T)


def _widen(search: OrderSearch, costs: Array) -> bool:
    """Adds the best further parents, and pairs that share a child. Returns whether any of the
    first kind is new.
    """
    ranks, known = search.further_parents(costs), np.isfinite(search.costs)
    best = np.argsort(-np.where(known, 0, ranks), axis=1, kind="stable")[:, :_CANDIDATES]
    new = np.zeros(known.shape, bool)
    np.put_along_axis(new, best, True, axis=1)
    new &= (ranks > 0) & ~known
    wanted = known | new
    for own in search.parents:
        if len(own) > 1:
            wanted[np.ix_(own, own)] = True
    search.use(np.where(wanted | wanted.T, costs, np.inf))
    return bool(new.any())
