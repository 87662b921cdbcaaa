"""A member's paths, as the whole class has them.

On a path of a class, a variable may be a collider in some members and not in others. Such a path
never decides a separation: if it is open in any member, a shorter one is open in all (Zhang 2008).
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from daglens.graphs.classes.ends import CIRCLE, HEAD, TAIL, drawn_ends, is_arrow, possible_ancestors
from daglens.graphs.classes.graph_class import GraphClass
from daglens.graphs.diagram import PDAG, Diagram
from daglens.graphs.graph import Graph
from daglens.graphs.separation.paths import CHAIN, COLLIDER, FORK, Path, PathFinder

NON_COLLIDER, UNDECIDED = "non-collider", "collider in some members"


def in_symbols_of(g: Diagram, path: Path) -> Path:
    """A path of `g.representative`, with the edges and the roles that the class gives it."""
    if not isinstance(g, GraphClass):
        return path
    # A member has a selected variable of its own inside each undirected edge of a MAG or a PAG.
    kept = [at for at, name in enumerate(path.nodes) if name in g]
    nodes = tuple(path.nodes[at] for at in kept)
    edges = tuple(
        "<->" if path.edges[at] == "<->" else g.symbol(first, second)
        for at, first, second in zip(kept, nodes, nodes[1:], strict=False)
    )
    roles = tuple(_role(g, nodes[at : at + 3], edges[at : at + 2]) for at in range(len(nodes) - 2))
    return replace(
        path,
        nodes=nodes,
        edges=edges,
        roles=roles,
        opened_by=tuple(name for name in path.opened_by if name in g),
        openings=tuple(descent for descent in path.openings if descent[0] in g),
    )


def _role(g: GraphClass, nodes: tuple[str, ...], edges: tuple[str, ...]) -> str:
    drawn = ["o-o" if g.kind == PDAG and edge == "--" else edge for edge in edges]
    ends = {drawn_ends(drawn[0])[1], drawn_ends(drawn[1])[0]}
    if ends == {HEAD}:
        return COLLIDER
    if edges in (("->", "->"), ("<-", "<-"), ("<->", "->"), ("<-", "<->")):
        return CHAIN
    if edges == ("<-", "->"):
        return FORK
    are_apart = nodes[2] not in g.ends[nodes[0]]
    return NON_COLLIDER if TAIL in ends or (ends == {CIRCLE} and are_apart) else UNDECIDED


@dataclass(frozen=True, eq=False)
class SharedPaths:
    """Picks out the paths that are open in every member, or blocked in every one."""

    graph: GraphClass
    conditioned: Collection[str]

    def among(self, paths: Iterable[Path]) -> Iterator[Path]:
        """`paths` are the representative's."""
        for path in (in_symbols_of(self.graph, path) for path in paths):
            if blocked_at := self._blockers(path):
                yield replace(path, blocked_at=blocked_at)
            elif (
                path.open
                and UNDECIDED not in path.roles
                and all(descents := [self._descent(each[0]) for each in path.openings])
            ):
                openers = dict.fromkeys(descent[-1] for descent in descents)
                yield replace(path, openings=tuple(descents), opened_by=tuple(openers))

    def _descent(self, collider: str) -> tuple[str, ...]:
        """Arrows that every member has, from a collider down to a conditioned variable."""
        if collider in self.conditioned:
            return (collider,)
        chains = PathFinder.between(
            self._shared_arrows, [collider], self.conditioned
        ).directed_paths()
        return next((chain.nodes for chain in chains), ())

    @cached_property
    def _shared_arrows(self) -> Graph:
        ends = self.graph.ends
        return Graph([(a, b) for a in ends for b in ends[a] if is_arrow(ends, a, b)], ends)

    def _blockers(self, path: Path) -> tuple[str, ...]:
        return tuple(
            name
            for name, role in zip(path.nodes[1:], path.roles, strict=False)
            if role != UNDECIDED
            and (name not in self._may_open if role == COLLIDER else name in self.conditioned)
        )

    @cached_property
    def _may_open(self) -> set[str]:
        return possible_ancestors(self.graph.ends, self.conditioned)
