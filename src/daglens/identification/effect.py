"""The effect that a user is after, and what the diagram says about its causal paths.

The complete adjustment criterion (Shpitser, VanderWeele and Robins 2010): a set is valid if it has
no *forbidden* variable, meaning a mediator or a descendant of one or of the outcome, and it blocks
every non-causal path. The second half is plain separation, once the first arrow of each causal
path is removed. The single-door criterion for direct effects has the same shape.
"""

from dataclasses import dataclass
from functools import cached_property

from daglens._util.names import Names, name_set
from daglens.errors import DaglensError, require_choice
from daglens.graphs.graph import Graph, require_graph
from daglens.graphs.separation.d_separation import checked_sets
from daglens.graphs.separation.paths import PathFinder
from daglens.graphs.separation.separator_search import SeparatorSearch

TOTAL, DIRECT = "total", "direct"


@dataclass(eq=False)
class Effect:
    graph: Graph
    exposure: frozenset[str]
    outcome: frozenset[str]
    kind: str
    unmeasured: frozenset[str]
    causal: frozenset[str]  # the variables after the exposure on the paths whose effect is wanted
    forbidden: frozenset[str]
    backdoor_graph: Graph  # in it, only the paths that must be closed join the two ends
    population: bool = False  # whether the population's effect is wanted, from the selected rows

    @classmethod
    def of(
        cls,
        g: Graph,
        exposure: Names | None,
        outcome: Names | None,
        kind: str = TOTAL,
        measured: Names | None = None,
        population: bool = False,
    ) -> "Effect":
        """The graph's marks stand in for an exposure or outcome of None."""
        require_graph(g)
        require_choice("effect", kind, [TOTAL, DIRECT])
        for mark, asked in (("exposure", exposure), ("outcome", outcome)):
            if asked is None and not getattr(g, mark):
                raise DaglensError(f"Name the {mark}, or mark it in the graph: name [{mark}]")
        ends = (
            g.exposure if exposure is None else exposure,
            g.outcome if outcome is None else outcome,
        )
        x, y, _ = checked_sets(g, *ends, (), ("exposure", "outcome", "given"))
        unmeasured = g.latent
        if measured is not None:
            g.require_variables(measured := name_set(measured))
            unmeasured |= frozenset(g.nodes) - measured
        causal = y if kind == DIRECT else (g.descendants(x) & g.ancestors(y, avoiding=x)) - x
        forbidden, backdoor_graph = g.descendants(causal), g.without_arrows(x, causal)
        unmeasured -= g.selected
        population = population and bool(g.selected)
        return cls(g, x, y, kind, unmeasured, causal, forbidden, backdoor_graph, population)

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
        return sorted(self.graph.selected & self.forbidden)

    def separator_search(self, include: frozenset[str] = frozenset()) -> SeparatorSearch:
        """Its separators are the adjustment sets."""
        return SeparatorSearch.between(*self.separation, include, self.barred)

    def why_barred(self, name: str) -> str:
        """Completes a sentence on why a variable cannot be adjusted for."""
        g, itself = self.graph, frozenset([name])
        if name in self.causal:
            before = _chain(g, self.exposure, itself)
            after = _chain(g.without_arrows(self.exposure), itself, self.outcome)
            return f"lies on the causal path {' -> '.join(before + after[1:])}"
        if name in self.forbidden:
            origin, what = self.causal & self.outcome, "the outcome"
            if name not in g.descendants(origin):
                origin, what = self.causal, "a mediator"
            return f"is a descendant of {what} ({' -> '.join(_chain(g, origin, itself))})"
        return "is latent" if name in g.latent else "is not measured"


def _chain(g: Graph, sources: frozenset[str], targets: frozenset[str]) -> tuple[str, ...]:
    """The variables on a shortest directed path."""
    return next(PathFinder.between(g, sources, targets).directed_paths()).nodes
