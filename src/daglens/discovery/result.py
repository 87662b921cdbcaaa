"""The class of diagrams that a search found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from daglens.discovery.comparison import Comparison, compare
from daglens.discovery.reasons import Reason, SearchRecord
from daglens.errors import DaglensError, unknown_name
from daglens.graphs.classes.graph_class import GraphClass
from daglens.graphs.classes.members import no_member
from daglens.graphs.diagram import Pair
from daglens.graphs.equivalence.extension import completed
from daglens.graphs.graph import Graph


@dataclass(frozen=True, slots=True)
class Stability:
    """Shares of the resamples: with the pair joined at all, and with an arrow each way."""

    joined: float
    forwards: float
    backwards: float


@dataclass(frozen=True, repr=False)
class Discovery(GraphClass):
    """Every pair is in sorted order, except that `directed` has tails first."""

    conflicts: tuple[Pair, ...]  # wanted both ways; undirected, unless knowledge settles them
    untested: tuple[Pair, ...]  # joined only because no test of them was possible
    alpha: float
    test: str
    n: int
    max_given: int  # the largest conditioning sets that were tried
    limit_reached: bool  # whether larger ones were left untried
    notices: tuple[str, ...]
    stability: Mapping[Pair, Stability] | None
    tests: int = field(compare=False)
    _record: SearchRecord = field(compare=False)
    _order_in_time: tuple[Pair, ...] = field(compare=False)

    def why(self, a: str, b: str) -> Reason:
        """What separates two variables, or what directs the edge between them."""
        for name in (a, b):
            if name not in self._numbers:
                raise unknown_name(name, self.nodes, "variable", "The result")
        if a == b:
            raise DaglensError("Name two different variables.")
        return self._record.reason(self._numbers[a], self._numbers[b])

    def member(self, force: bool = False) -> Graph:
        """One DAG of the class, for repairs and `fit`. Its choice among the others means nothing.

        With `force`, a class that has no member gives a DAG with few colliders beyond its own.
        """
        arrows, forced = completed(self.directed, self.undirected, self._order_in_time)
        faults = [*set(self.conflicts).intersection(self.undirected), *forced]
        if faults and not force:
            raise no_member(faults, "Settle them with tiers or required arrows")
        return Graph(sorted([*self.directed, *arrows]), self.nodes)

    def outline(self) -> Graph:
        """The nearest member, whose arrows keep to the tiers."""
        return self.member(force=True)

    def compare(self, g: Graph) -> Comparison:
        """Against the class of `g`: a direction that no data could tell is no disagreement."""
        return compare(self.nodes, self.directed, self.undirected, g)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.nodes)}

    def __repr__(self) -> str:
        sizes = len(self.directed), len(self.undirected), len(self.conflicts)
        return "<Discovery: {} directed, {} undirected, {} in conflict>".format(*sizes)
