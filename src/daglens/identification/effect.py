"""The effect that a user is after, and what the diagram says about its causal paths.

The complete adjustment criterion (Shpitser, VanderWeele and Robins 2010): a set is valid if it has
no *forbidden* variable, meaning a mediator or a descendant of one or of the outcome, and it blocks
every non-causal path. The second half is plain separation, once the first arrow of each causal
path is removed. The single-door criterion for direct effects has the same shape.
"""

from dataclasses import dataclass

import numpy as np

from daglens._util.arrays import Array
from daglens._util.names import Names, name_set
from daglens.errors import DaglensError, require_choice
from daglens.graphs.graph import Graph, packed_form
from daglens.graphs.packed import Packed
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
    x: Array  # the exposure and the outcome as masks, like the arrays below
    y: Array
    unmeasured: Array
    causal: Array  # the nodes after the exposure on the paths whose effect is wanted
    forbidden: Array
    noncausal: Packed  # the graph in which only the paths that must be closed join the two ends

    @classmethod
    def of(
        cls,
        g: Graph,
        exposure: Names | None,
        outcome: Names | None,
        kind: str = TOTAL,
        measured: Names | None = None,
    ) -> "Effect":
        """The graph's marks stand in for an exposure or outcome of None."""
        packed = packed_form(g)
        require_choice("effect", kind, [TOTAL, DIRECT])
        for mark, asked in (("exposure", exposure), ("outcome", outcome)):
            if asked is None and not getattr(g, mark):
                raise DaglensError(f"Name the {mark}, or mark it in the graph: name [{mark}]")
        ends = (
            g.exposure if exposure is None else exposure,
            g.outcome if outcome is None else outcome,
        )
        exposure, outcome, _ = checked_sets(g, *ends, (), ("exposure", "outcome", "given"))
        unmeasured = packed.hidden
        if measured is not None:
            unmeasured = unmeasured | ~packed.mask(name_set(measured)) & ~packed.selected
        x, y = packed.mask(exposure), packed.mask(outcome)
        causal = y if kind == DIRECT else packed.descendants(x) & packed.ancestors(y, x) & ~x
        forbidden, noncausal = packed.descendants(causal), packed.without_arrows(x, causal)
        return cls(g, exposure, outcome, kind, x, y, unmeasured, causal, forbidden, noncausal)

    @property
    def spoiling_selection(self) -> list[str]:
        """The selected variables that are forbidden, and so leave no valid set."""
        packed = self.graph.packed
        return sorted(packed.named(packed.selected & self.forbidden)) if self.graph.selected else []

    def search(self, include: frozenset[str] = frozenset()) -> SeparatorSearch:
        barred = self.forbidden | self.unmeasured
        return SeparatorSearch.between(self.noncausal, self.exposure, self.outcome, include, barred)

    def why_barred(self, name: str) -> str:
        """Completes a sentence on why a variable cannot be adjusted for."""
        packed, itself = self.graph.packed, self.graph.packed.mask([name])

        def chain(sources: Array, targets: Array, avoiding: Array) -> str:
            inside = packed.without_arrows(avoiding & ~sources)
            return next(
                PathFinder(inside, sources, targets, np.zeros_like(self.x)).directed_paths()
            ).text

        if (itself & self.causal).any():
            rest = chain(itself, self.y, self.x).removeprefix(name)
            return f"lies on the causal path {chain(self.x, itself, self.x)}{rest}"
        if (itself & self.forbidden).any():
            below_outcome = (itself & packed.descendants(self.causal & self.y)).any()
            origin, what = (
                (self.y & self.causal, "the outcome")
                if below_outcome
                else (self.causal, "a mediator")
            )
            return f"is a descendant of {what} ({chain(origin, itself, np.zeros_like(self.x))})"
        return "is latent" if name in self.graph.latent else "is not measured"
