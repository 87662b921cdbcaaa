"""A graph as the integer arrays that the kernels read."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike

from daglens._util.arrays import Array
from daglens.errors import CycleError, unknown_name
from daglens.kernels.engine import select
from daglens.kernels.graphs import cuts, search

_NO_NODES = np.zeros(0, bool)


def pack_arrows(size: int, arrows: ArrayLike) -> Array:
    """The `links` array of `kernels.search`, from rows of (parent, child)."""
    parents, children = np.asarray(arrows, np.int64).reshape(-1, 2).T
    leaving = np.concatenate([2 * children + search.UP, 2 * parents + search.DOWN])
    arriving = np.concatenate([2 * parents + search.UP, 2 * children + search.DOWN])
    starts = np.cumsum(np.bincount(leaving + 1, minlength=2 * size + 1)) + 2 * size + 1
    return np.concatenate([starts, np.sort(leaving << 32 | arriving) & 0xFFFFFFFF]).astype(np.int32)


@dataclass(eq=False)
class Packed:
    """Nodes are numbered in the order of their names, so no answer depends on the input's order.

    Each `a <-> b` becomes a nameless hidden parent of both, numbered after the named nodes. From
    here on every graph is a plain DAG.
    """

    names: Sequence[str]
    index: dict[str, int]
    links: Array
    hidden: Array  # a mask of the nodes that cannot be measured
    selected: Array  # a mask of the nodes that are always conditioned on
    roles: Array  # what a separator may do with each node, as `kernels.cuts` names it

    @classmethod
    def build(
        cls,
        nodes: Iterable[str],
        edges: Iterable[tuple[str, str]],
        bidirected: Iterable[tuple[str, str]],
        latent: Iterable[str],
        selected: Iterable[str],
    ) -> "Packed":
        names = sorted(nodes)
        index = {name: number for number, name in enumerate(names)}

        def numbered(some: Iterable[str]) -> Array:
            return np.fromiter(map(index.__getitem__, some), np.int32)

        confounded = numbered(chain.from_iterable(sorted(map(sorted, bidirected))))
        size = len(names) + len(confounded) // 2
        causes = np.arange(len(names), size, dtype=np.int32).repeat(2)
        arrows = np.concatenate(
            [numbered(chain.from_iterable(edges)).reshape(-1, 2), np.stack([causes, confounded], 1)]
        )
        hidden, is_selected = np.arange(size) >= len(names), np.zeros(size, bool)
        hidden[numbered(latent)] = True
        is_selected[numbered(selected)] = True
        roles = np.where(hidden, cuts.UNCUTTABLE, cuts.CUTTABLE).astype(np.uint8)
        roles[is_selected] = cuts.REMOVED
        return cls(
            names, index, pack_arrows(size, arrows), hidden & ~is_selected, is_selected, roles
        )

    @property
    def size(self) -> int:
        return len(self.hidden)

    @cached_property
    def observed(self) -> Array:
        """A mask of the nodes that have a column and can be put in a set."""
        return ~(self.hidden | self.selected)

    @cached_property
    def has_selection(self) -> bool:
        return bool(self.selected.any())

    @cached_property
    def rules(self) -> Array:
        """The search's rules when nothing but the selection is conditioned on."""
        return np.where(self.selected, search.CONDITIONED, search.FREE).astype(np.uint8)

    @cached_property
    def depth(self) -> Array:
        return select(search.depths, len(self.links))(self.links)

    @cached_property
    def order(self) -> list[int]:
        """Parents before children, and otherwise by name."""
        return list(np.argsort(self.depth, kind="stable").tolist())

    @cached_property
    def codes(self) -> dict[str, bytes]:
        """Each name's number as the bytes of an int32."""
        numbers = np.arange(len(self.names), dtype=np.int32).view("V4").tolist()
        return dict(zip(self.names, numbers, strict=True))

    @cached_property
    def for_queries(self) -> tuple[dict[str, bytes], Array, Array]:
        """All that `d_separated` needs, in one lookup."""
        return self.codes, self.links, self.rules

    def mask(self, names: Collection[str]) -> Array:
        mask = np.zeros(self.size, bool)
        for node in self._numbers(names):  # quicker than indexing by a list, for the usual few
            mask[node] = True
        return mask

    def named(self, nodes: Array) -> frozenset[str]:
        """The names of some nodes, given as numbers or as a mask."""
        numbers = nodes[: len(self.names)].nonzero()[0] if nodes.dtype == bool else nodes
        return frozenset(map(self.names.__getitem__, numbers.tolist()))

    def reach(self, rules: Array, starts: Array) -> Array:
        """A mask of the nodes that `rules` let a walk from the masked `starts` arrive at."""
        seen = self._states(rules, starts)
        return np.asarray(seen[:, search.UP] | seen[:, search.DOWN])

    def _states(self, rules: Array, starts: Array) -> Array:
        run = select(search.reach, len(self.links))
        return run(self.links, rules.astype(np.uint8), starts, search.UP)

    def connected(self, nodes: Array, given: Array | bool = False) -> Array:
        """A mask of the nodes that an open path joins to `nodes`."""
        return self.reach(np.where(given, search.CONDITIONED, self.rules), nodes)

    def exits(self, nodes: Array, given: Array) -> Array:
        """Two masks: where an open walk from `nodes` could go on UP a new edge, and DOWN one."""
        rules = np.where(given, search.CONDITIONED, self.rules)
        seen = self._states(rules, nodes)
        moves = rules * seen[:, search.UP] | (rules >> 2) * seen[:, search.DOWN]
        return np.array([moves >> search.UP & 1, moves >> search.DOWN & 1], bool)

    def lineage(self, nodes: Array, way: int, avoiding: Array = _NO_NODES) -> Array:
        """A mask of `nodes` and their ancestors (UP) or descendants (DOWN)."""
        return select(search.lineage, len(self.links))(self.links, nodes, avoiding, way)

    def ancestors(self, nodes: Array) -> Array:
        return self.lineage(nodes, search.UP)

    def descendants(self, nodes: Array) -> Array:
        return self.lineage(nodes, search.DOWN)

    def without_arrows(self, tails: Array, heads: Array) -> "Packed":
        """This graph less every arrow from one of the masked `tails` to one of `heads`."""
        links = select(search.without_arrows, len(self.links))(self.links, tails, heads)
        return Packed(self.names, self.index, links, self.hidden, self.selected, self.roles)

    def numbers(self, names: Collection[str]) -> Array:
        return np.array(sorted(self._numbers(names)), np.int32)

    def _numbers(self, names: Collection[str]) -> list[int]:
        try:
            return list(map(self.index.__getitem__, names))
        except KeyError:
            unknown = min(name for name in names if name not in self.index)
            raise unknown_name(unknown, self.names, "variable", "The graph") from None

    def neighbours(self, node: int, way: int) -> list[int]:
        """The parents (UP) or children (DOWN) of a node."""
        start, end = self.links[2 * node + way : 2 * node + way + 2]
        return list((self.links[start:end] >> 1).tolist())

    def require_acyclic(self) -> None:
        stuck = self.depth < 0
        if not stuck.any():
            return
        # Every stuck node has a stuck parent, so climbing must come round.
        node, climbed = int(stuck.argmax()), dict[int, int]()
        while node not in climbed:
            climbed[node] = len(climbed)
            node = next(parent for parent in self.neighbours(node, search.UP) if stuck[parent])
        loop = list(climbed)[climbed[node] :][::-1]
        first = loop.index(min(loop))
        cycle = tuple(self.names[member] for member in [*loop[first:], *loop[: first + 1]])
        shown = cycle if len(cycle) <= 60 else (*cycle[:30], "...", *cycle[-30:])
        error = CycleError(
            f"The graph is not a DAG: it has the cycle {' -> '.join(shown)}. Remove or reverse one "
            "of these arrows. For feedback, give a variable one node for each point in time."
        )
        error.cycle = cycle
        raise error
