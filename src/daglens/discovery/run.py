"""One search, on a table or on a known diagram: the pairs that are joined, and then their marks."""

from dataclasses import dataclass

from daglens.discovery.adjacencies import Adjacencies, TrueAdjacencies
from daglens.discovery.constraints import Constraints
from daglens.discovery.directed import DirectedRecord
from daglens.discovery.hidden.marking import MarkedRecord
from daglens.discovery.hidden.thinning import thinned_dag, thinned_skeleton
from daglens.discovery.pc.tested import TestedAdjacencies
from daglens.discovery.preparing import features_of, is_all_categorical
from daglens.discovery.reasons import Record
from daglens.discovery.scored.search import best_dag
from daglens.discovery.testers import Oracle, TableTester, Tester
from daglens.graphs.graph import Graph
from daglens.kernels.engine import expect
from daglens.stats.independence.protocol import IndependenceTest
from daglens.stats.independence.statements import Progress
from daglens.stats.scores.features import Features
from daglens.stats.scores.whole_table import over_all_rows
from daglens.tables.table import Table

ORDER, PC = "order", "pc"


@dataclass(frozen=True)
class Search:
    method: str
    hidden: bool
    constraints: Constraints
    alpha: float
    max_given: int | None
    test: type[IndependenceTest]

    def on_graph(self, graph: Graph, progress: Progress) -> Record:
        names = self.constraints.names
        if self.method == PC:
            return self._by_pc(Oracle(graph, names), progress)
        return self._marked(TrueAdjacencies(graph, names, self.constraints.knowledge.required))

    def on_table(
        self,
        table: Table,
        features: Features | None,
        progress: Progress,
        whole: Table | None = None,
    ) -> Record:
        """`whole` is a table on a cluster to take the sums from, of which `table` is a sample."""
        names, constraints = self.constraints.names, self.constraints
        if self.method == PC:
            return self._by_pc(
                TableTester(self.test.on(whole or table), names, self.alpha), progress
            )
        features = features or features_of(table, names, Features.lines(table, names))
        if whole:
            features = over_all_rows(features, table, whole, names)
        dag = best_dag(table, features, constraints, self.alpha, progress, self.hidden, whole)
        if not self.hidden:
            return DirectedRecord.of(dag, constraints, dag.free)
        thinned = thinned_dag(dag, constraints.required, self.alpha)
        return self._marked(thinned, is_sure=not (thinned.removed or dag.untested()))

    def can_sum(self, table: Table) -> bool:
        """Whether sums from a cluster serve. Holes and categories' tables need the rows."""
        names = self.constraints.names
        is_plain = table.design.is_simple and table.incomplete.isdisjoint(names)
        return self.method == PC or (is_plain and not is_all_categorical(table, names))

    def _by_pc(self, tester: Tester, progress: Progress) -> Record:
        names, required = self.constraints.names, self.constraints.required
        expect(30 * len(names) ** 2)
        found: Adjacencies = TestedAdjacencies(
            names, tester, required, self.alpha, self.max_given, progress
        )
        if self.hidden:
            found = thinned_skeleton(found, tester, required, self.alpha, self.max_given)
        return self._marked(found, is_sure=False)

    def _marked(self, adjacencies: Adjacencies, is_sure: bool = True) -> Record:
        """`is_sure` says that some diagram has just these adjacencies and separating sets."""
        if not self.hidden:
            return DirectedRecord.of(adjacencies, self.constraints)
        return MarkedRecord.of(
            adjacencies, self.constraints, is_sure and not self.constraints.has_any
        )
