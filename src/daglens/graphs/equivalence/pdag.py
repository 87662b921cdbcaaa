"""A class of DAGs, given as a partly directed graph. Formats and drawings take any such class."""

from dataclasses import dataclass

from daglens._util.display import Displayable
from daglens.graphs.graph import Graph, Pair


@dataclass(frozen=True, repr=False)
class PartlyDirectedGraph(Displayable):
    nodes: tuple[str, ...]
    directed: tuple[Pair, ...]
    undirected: tuple[Pair, ...]
    conflicts: tuple[Pair, ...]  # wanted both ways; undirected, unless knowledge settles them

    def member(self, force: bool = False) -> Graph:
        """One DAG of the class. With `force`, the nearest DAG where the class has no member."""
        raise NotImplementedError

    def as_drawn(self) -> tuple[Graph, set[Pair]]:
        """A DAG to lay out or write, and those of its arrows that stand for undirected edges."""
        graph = self.member(force=True)
        return graph, set(graph.edges).difference(self.directed)
