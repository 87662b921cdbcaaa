"""Paths between variables, each with the reason that it is open or blocked."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from daglens._util.arrays import Array
from daglens._util.display import Displayable
from daglens.graphs.classes.ends import Link, link_of
from daglens.graphs.diagram import Diagram
from daglens.graphs.packed import Packed
from daglens.graphs.separation.walks import Walk, simple_paths
from daglens.kernels.graphs.search import ANY_MOVE, CONDITIONED, DESCEND, FREE, UP

CHAIN, FORK, COLLIDER = "chain", "fork", "collider"


@dataclass(frozen=True, slots=True)
class Path(Displayable):
    """One path between two variables, with what opens or blocks it."""

    nodes: tuple[str, ...]
    edges: tuple[str, ...]  # between each node and the next: "->", "<-", "<->", or a class's
    roles: tuple[str, ...]  # "chain", "fork" or "collider", for each inner node
    open: bool
    blocked_at: tuple[str, ...]
    opened_by: tuple[str, ...]  # the conditioned variables that open its colliders
    openings: tuple[tuple[str, ...], ...]  # for each, the arrows down to it from the collider

    @property
    def causal(self) -> bool:
        """Whether every edge points, or in a class may point, away from its first variable."""
        return all(edge in ("->", "--", "o->", "o-o") for edge in self.edges)

    @property
    def links(self) -> list[Link]:
        """Its edges, whichever way a diagram writes them."""
        return list(map(link_of, zip(self.nodes, self.edges, self.nodes[1:], strict=False)))

    @property
    def text(self) -> str:
        """Such as "a -> b <- c"."""
        return path_text(self.nodes, self.edges)


def path_text(nodes: Sequence[str], edges: Sequence[str]) -> str:
    steps = (f" {edge} {node}" for edge, node in zip(edges, nodes[1:], strict=True))
    return nodes[0] + "".join(steps)


@dataclass(frozen=True, eq=False)
class PathFinder:
    """The paths between two sets, given a third. All three are masks."""

    packed: Packed
    sources: Array
    targets: Array
    given: Array

    @classmethod
    def between(
        cls, g: Diagram, x: Collection[str], y: Collection[str], given: Collection[str] = ()
    ) -> "PathFinder":
        return cls(g.packed, *map(g.packed.mask, (x, y, given)))

    @cached_property
    def conditioned(self) -> Array:
        return np.asarray(self.given | self.packed.selected)

    def open_paths(self, closable: Array | bool = False) -> Iterator[Path]:
        """Shortest first, without passing over any blocked path.

        No path returned has one of `closable` as a chain or fork.
        """
        rules = np.where(self.conditioned | closable, 0, FREE)
        return self._paths(rules | self.packed.ancestors(self.conditioned) * CONDITIONED)

    def blocked_paths(self) -> Iterator[Path]:
        return (path for path in self._paths(np.full(self.packed.size, ANY_MOVE)) if not path.open)

    def directed_paths(self) -> Iterator[Path]:
        rules = np.full(self.packed.size, DESCEND)
        walks = simple_paths(self.packed, rules, self.sources, self.targets, only_down=True)
        return map(self._judged, walks)

    def _paths(self, rules: Array) -> Iterator[Path]:
        return map(self._judged, simple_paths(self.packed, rules, self.sources, self.targets))

    @cached_property
    def _towards_conditioned(self) -> dict[int, int]:
        """For each ancestor of a conditioned node, its child on a shortest way down to one."""
        towards = {node: node for node in np.flatnonzero(self.conditioned).tolist()}
        queue = deque(towards)
        while queue:
            node = queue.popleft()
            for parent in self.packed.neighbours(node, UP):
                if parent not in towards:
                    towards[parent] = node
                    queue.append(parent)
        return towards

    def _judged(self, walk: Walk) -> Path:
        names = self.packed.names
        edges, nodes = tuple(edge for edge, _ in walk[1:]), [state >> 1 for _, state in walk]
        roles, blocked_at, openings = [], [], []
        for before, node, after in zip(edges, nodes[1:], edges[1:], strict=False):
            arrowheads = (before != "<-") + (after != "->")
            roles.append((FORK, CHAIN, COLLIDER)[arrowheads])
            if arrowheads == 2 and node in self._towards_conditioned:
                descent = [node]
                while not self.conditioned[descent[-1]]:
                    descent.append(self._towards_conditioned[descent[-1]])
                openings.append(tuple(names[member] for member in descent))
            elif arrowheads == 2 or self.conditioned[node]:
                blocked_at.append(names[node])
        opened_by = tuple(dict.fromkeys(descent[-1] for descent in openings))
        named = tuple(names[node] for node in nodes)
        return Path(
            named,
            edges,
            tuple(roles),
            not blocked_at,
            tuple(blocked_at),
            opened_by,
            tuple(openings),
        )
