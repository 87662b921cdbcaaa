"""What one DAG and a class of diagrams have in common."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from daglens._util.display import Displayable
from daglens._util.names import Names, name_set
from daglens.errors import DaglensError
from daglens.graphs.packed import Packed

if TYPE_CHECKING:
    from daglens.graphs.graph import Graph

Pair = tuple[str, str]
Edge = tuple[str, str, str]  # such as ("a", "->", "b"); a symmetric edge has its names in order
Attributes = Mapping[str, str]

MARKS = ("exposure", "outcome", "latent", "adjusted", "selected")
DAG, PDAG, MAG, PAG = "dag", "pdag", "mag", "pag"


class Diagram(Displayable):
    """A `Graph` or a `GraphClass`: variables with their marks, and edges between them."""

    kind: str
    nodes: tuple[str, ...]
    latent: frozenset[str]
    exposure: frozenset[str]
    outcome: frozenset[str]
    adjusted: frozenset[str]
    selected: frozenset[str]
    positions: Mapping[str, tuple[float, float]]
    attributes: Attributes
    node_attributes: Mapping[str, Attributes]
    edge_attributes: Mapping[Edge, Attributes]
    packed: Packed

    @property
    def all_edges(self) -> list[Edge]:
        """Every edge as (name, symbol, name)."""
        raise NotImplementedError

    @property
    def representative(self) -> "Graph":
        """A DAG with just this diagram's independences."""
        raise NotImplementedError

    @property
    def observed(self) -> tuple[str, ...]:
        """The variables that need a column: neither latent nor selected."""
        return tuple(n for n in self.nodes if n not in self.latent and n not in self.selected)

    def __contains__(self, name: object) -> bool:
        return name in self.packed.index

    def require_variables(self, names: Names) -> None:
        """Raise an `UnknownNameError`, with the likeliest meant name, unless it has them all."""
        self.packed.numbers(name_set(names))


def require_diagram(diagram: object) -> None:
    if not isinstance(diagram, Diagram):
        raise DaglensError(
            f"Expected a Graph, not a {type(diagram).__name__}. "
            "parse_graph(text) and read_graph(path) make one."
        )


def one_dag_needed(task: str, kind: str) -> DaglensError:
    return DaglensError(
        f"{task} needs one DAG, and this is a {kind.upper()}: a class of diagrams. Direct its "
        "edges as you know them to be, or take any one member: `daglens convert GRAPH --as member` "
        "(`.member()` in Python)."
    )
