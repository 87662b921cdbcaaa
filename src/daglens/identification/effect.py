"""The effect that a user is after, and what the diagram says about its causal paths.

The complete adjustment criterion (Shpitser, VanderWeele and Robins 2010): a set is valid if it has
no *forbidden* variable, meaning a mediator or a descendant of one or of the outcome, and it blocks
every non-causal path. The second half is plain separation, once the first arrow of each causal
path is removed. The single-door criterion for direct effects has the same shape.

A class of diagrams must first settle how its causal paths start: see `graphs.classes.amenability`.
A set is then valid in all its members if it is valid in the one that represents it.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from daglens._util.names import Names, name_set
from daglens.errors import DaglensError, require_choice
from daglens.graphs.classes.graph_class import GraphClass
from daglens.graphs.diagram import DAG, PDAG, Diagram, one_dag_needed, require_diagram
from daglens.graphs.graph import Graph
from daglens.graphs.separation.back_door import BackDoor
from daglens.graphs.separation.d_separation import checked_sets
from daglens.graphs.separation.paths import PathFinder, path_text
from daglens.graphs.separation.separator_search import SeparatorSearch

TOTAL, DIRECT = "total", "direct"


@dataclass(eq=False)
class Effect:
    diagram: Diagram  # as it was given
    graph: Graph  # the diagram, or the member that represents a class
    exposure: frozenset[str]
    outcome: frozenset[str]
    kind: str
    unmeasured: frozenset[str]
    _back_door: BackDoor
    population: bool = False  # whether the population's effect is wanted, from the selected rows

    @classmethod
    def of(
        cls,
        g: Diagram,
        exposure: Names | None,
        outcome: Names | None,
        kind: str = TOTAL,
        measured: Names | None = None,
        population: bool = False,
    ) -> "Effect":
        require_diagram(g)
        require_choice("effect", kind, [TOTAL, DIRECT])
        ends = marked_ends(g, exposure, outcome)
        x, y, _ = checked_sets(g, *ends, (), ("exposure", "outcome", "given"))
        unmeasured = g.latent
        if measured is not None:
            g.require_variables(measured := name_set(measured))
            unmeasured |= frozenset(g.nodes) - measured
        dag = g.representative
        if g.kind != DAG and kind == DIRECT:
            raise one_dag_needed("A direct effect", g.kind)
        if g.kind not in (DAG, PDAG) and dag.selected:
            raise one_dag_needed(
                "Its undirected edges stand for selection. Adjusting for that", g.kind
            )
        back_door = BackDoor.of(dag, x, y, kind == DIRECT)
        return cls(
            g, dag, x, y, kind, unmeasured - g.selected, back_door, population and bool(g.selected)
        )

    @classmethod
    def checked(cls, g: Graph, x: frozenset[str], y: frozenset[str]) -> "Effect":
        """The total effect, for two sets that are known to make a question."""
        return cls(g, g, x, y, TOTAL, g.latent - g.selected, BackDoor.of(g, x, y, False))

    @cached_property
    def causal(self) -> frozenset[str]:
        """The variables after the exposure on the paths whose effect is wanted."""
        return self._back_door.causal

    @cached_property
    def forbidden(self) -> frozenset[str]:
        return self._back_door.forbidden

    @cached_property
    def backdoor_graph(self) -> Graph:
        """In it, only the paths that must be closed join the two ends."""
        return self.graph.without_arrows(self.exposure, self.causal)

    @property
    def is_settled(self) -> bool:
        """False for a class whose members differ on how the causal paths start."""
        g = self.diagram
        return not isinstance(g, GraphClass) or g.first_edges.settle(self.exposure, self.outcome)

    @cached_property
    def backdoor_graph_of_population(self) -> Graph:
        return self.backdoor_graph.replace(selected=())

    @property
    def separation(self) -> tuple[Graph, frozenset[str], frozenset[str]]:
        """A graph, and the two sets that an adjustment set must separate in it.

        The population's effect needs the outcome separated from the selection too: see `recovery`.
        """
        if self.population and self.kind == TOTAL:
            sources = self.exposure | self.graph.selected
            return self.backdoor_graph_of_population, sources, self.outcome
        return self.backdoor_graph, self.exposure, self.outcome

    @property
    def barred(self) -> frozenset[str]:
        """The variables that no adjustment set may have."""
        return self.forbidden | self.unmeasured

    @property
    def forbidden_selection(self) -> list[str]:
        """The selected variables that are forbidden, and so leave no valid set."""
        return sorted(self.graph.selected & self.forbidden) if self.graph.selected else []

    def separator_search(self, include: frozenset[str] = frozenset()) -> SeparatorSearch:
        """Its separators are the adjustment sets."""
        if self.population:
            return SeparatorSearch.between(*self.separation, include, self.barred)
        return self._back_door.search.narrowed(include, self.unmeasured - self.graph.latent)

    def why_barred(self, name: str) -> str:
        """Completes a sentence on why a variable cannot be adjusted for."""
        g, itself = self.graph, frozenset([name])
        if name in self.causal:
            before = _chain(g, self.exposure, itself)
            after = _chain(g.without_arrows(self.exposure), itself, self.outcome)
            return self._worded("lies on the causal path {}", before + after[1:])
        if name in self.forbidden:
            origin, what = self.causal & self.outcome, "the outcome"
            if name not in g.descendants(origin):
                origin, what = self.causal, "a mediator"
            return self._worded(f"is a descendant of {what} ({{}})", _chain(g, origin, itself))
        return "is latent" if name in g.latent else "is not measured"

    def _worded(self, phrase: str, chain: tuple[str, ...]) -> str:
        g = self.diagram
        symbols = [
            g.symbol(*step) if isinstance(g, GraphClass) else "->" for step in pairwise(chain)
        ]
        some = "" if set(symbols) <= {"->"} else ", in some diagrams of the class"
        return phrase.format(path_text(chain, symbols)) + some


def marked_ends(g: Diagram, exposure: Names | None, outcome: Names | None) -> tuple[Names, Names]:
    """The graph's marks stand in for an exposure or outcome of None."""
    if exposure is not None and outcome is not None:
        return exposure, outcome
    for mark, asked in (("exposure", exposure), ("outcome", outcome)):
        if asked is None and not getattr(g, mark):
            raise DaglensError(f"Name the {mark}, or mark it in the graph: name [{mark}]")
    return g.exposure if exposure is None else exposure, g.outcome if outcome is None else outcome


def _chain(g: Graph, sources: frozenset[str], targets: frozenset[str]) -> tuple[str, ...]:
    """The variables on a shortest directed path."""
    return next(PathFinder.between(g, sources, targets).directed_paths()).nodes
