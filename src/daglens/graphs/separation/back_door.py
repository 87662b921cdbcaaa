"""A graph with the first arrow of each causal path removed, so that only biasing paths are left."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from daglens._util.arrays import Array
from daglens.graphs.diagram import Diagram
from daglens.graphs.graph import Graph
from daglens.graphs.packed import Packed
from daglens.graphs.separation.d_separation import encode_query
from daglens.graphs.separation.separator_search import SeparatorSearch
from daglens.kernels.engine import select, select_unchecked, unchecked
from daglens.kernels.graphs.back_door import FAULTY, VALID, back_door_graph, judge_set


@dataclass(eq=False, slots=True)
class BackDoor:
    """Names are looked up only on request: in a large graph they cost more than the search."""

    search: SeparatorSearch  # for the sets that are valid
    _causal: Array
    _forbidden: Array

    @classmethod
    def of(cls, g: Graph, x: Collection[str], y: Collection[str], direct: bool) -> "BackDoor":
        packed = g.packed
        ends = packed.numbers(x), packed.numbers(y)
        links, roles, causal, forbidden = select(back_door_graph, 3 * len(packed.links))(
            packed.links, packed.roles, *ends, direct
        )
        pruned = Packed(packed.names, packed.index, links, packed.hidden, packed.selected, roles)
        return cls(SeparatorSearch(pruned, *ends, roles), causal, forbidden)

    @property
    def causal(self) -> frozenset[str]:
        return self.search.packed.named(self._causal)

    @property
    def forbidden(self) -> frozenset[str]:
        return self.search.packed.named(self._forbidden)


def closes_back_doors(g: Diagram, x: Any, y: Any, given: Any) -> bool | None:
    """Whether a set is valid for a total effect in `g.representative`, with no reason given.

    The arguments are as the user gave them. None leaves an unusual question to the longer way.
    """
    try:
        packed = g.packed
        arguments = packed.links, packed.roles, encode_query(packed.codes, x, y, given)
    except (AttributeError, LookupError, TypeError):
        return None
    if packed.has_selection:
        return None
    judge = unchecked.get(judge_set) or select_unchecked(judge_set, len(packed.links), *arguments)
    verdict = judge(*arguments)
    return None if verdict == FAULTY else bool(verdict == VALID)
