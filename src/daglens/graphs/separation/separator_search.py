"""Lists the sets that separate two sets of nodes: the engine of separators and adjustment sets.

Every listing is lazy, in a fixed order, and takes polynomial time from one set to the next.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.graphs.diagram import Diagram
from daglens.graphs.packed import Packed
from daglens.graphs.separation.paths import COLLIDER, Path, PathFinder
from daglens.kernels.engine import select
from daglens.kernels.graphs import cuts
from daglens.kernels.graphs.cuts import CUTTABLE, REMOVED, UNCUTTABLE

_Outcome = tuple[frozenset[str], Iterable[Any]] | None


def _depth_first(root: Any, expand: Callable[[Any], _Outcome]) -> Iterator[frozenset[str]]:
    """Each branch yields one result and its sub-branches, or None if it is empty."""
    stack: list[Iterator[Any]] = [iter([root])]
    while stack:
        for branch in stack[-1]:
            if outcome := expand(branch):
                yield outcome[0]
                stack.append(iter(outcome[1]))
                break
        else:
            stack.pop()


@dataclass(eq=False, slots=True)
class SeparatorSearch:
    """`roles` says which nodes a set may use (CUTTABLE), must use (REMOVED), or cannot use."""

    packed: Packed
    sources: Array
    sinks: Array
    roles: Array
    include: frozenset[str] = frozenset()

    @classmethod
    def between(
        cls,
        g: Diagram,
        x: Collection[str],
        y: Collection[str],
        include: frozenset[str] = frozenset(),
        exclude: frozenset[str] = frozenset(),
    ) -> SeparatorSearch:
        """For the sets that have all of `include`, and no latent variable or any of `exclude`."""
        packed = g.packed
        return cls(packed, packed.numbers(x), packed.numbers(y), packed.roles).narrowed(
            include, exclude - g.selected
        )

    def narrowed(self, include: frozenset[str], exclude: frozenset[str]) -> SeparatorSearch:
        if not (include or exclude):
            return self
        roles = self.roles.copy()
        roles[self.packed.mask(exclude)] = UNCUTTABLE
        roles[self.packed.mask(include)] = REMOVED
        return SeparatorSearch(self.packed, self.sources, self.sinks, roles, include)

    def towards(self, name: str) -> SeparatorSearch:
        """The same search, with one other variable as its second end."""
        return replace(self, sinks=self.packed.numbers([name]))

    def usable(self) -> frozenset[str]:
        """The variables that a set may have or leave."""
        return self.packed.named(self._optional)

    def ancestral_set(self) -> frozenset[str]:
        """The set that separates if any does: what is fixed, and its usable ancestors."""
        return self.packed.named(self._ancestral)

    def nearest(self) -> frozenset[str] | None:
        """The minimal separator nearest the first end, or None if there is no separator."""
        cut = self._nearest_cut()
        return None if cut is None else self.include | self.packed.named(cut)

    @property
    def _ends(self) -> tuple[Array, Array]:
        """The sources and the sinks, as masks."""
        sources, sinks = np.zeros((2, self.packed.size), bool)
        sources[self.sources] = sinks[self.sinks] = True
        return sources, sinks

    @property
    def _optional(self) -> Array:
        return np.asarray((self.roles == CUTTABLE) & ~np.logical_or(*self._ends))

    @property
    def _ancestral(self) -> Array:
        fixed = self.roles == REMOVED
        ancestors = self.packed.ancestors(np.logical_or(*self._ends) | fixed)
        return np.asarray(ancestors & self._optional | fixed)

    def nearest_the_sinks(self) -> frozenset[str]:
        """Where a separator exists: add to the ancestral set every usable variable that it makes
        independent of the sources, then keep the minimal separator nearest the sinks.
        """
        packed, (sources, sinks), given = self.packed, self._ends, self._ancestral
        given |= self._optional & ~packed.connected(sources, given) & ~packed.descendants(sinks)
        return self.include | packed.named(
            given & packed.connected(sinks, given) & ~packed.selected
        )

    def _nearest_cut(
        self, roles: Array | None = None, sources: Array | None = None
    ) -> Array | None:
        """The minimal cut nearest the sources, without the nodes that must be used."""
        links = self.packed.links
        exists, cut = select(cuts.minimal_cut, 3 * len(links))(
            links,
            self.roles if roles is None else roles,
            self.sources if sources is None else sources,
            self.sinks,
        )
        return cut if exists else None

    def minimal(self) -> Iterator[frozenset[str]]:
        """Takata's scheme: push the cut away from the sources, one of its nodes at a time."""
        names = self.packed.names

        def expand(branch: tuple[Array, list[int]]) -> _Outcome:
            sources, pinned = branch
            cut = self._nearest_cut(sources=sources)
            if cut is None or not set(members := cut.tolist()).issuperset(pinned):
                return None
            return self.include.union(map(names.__getitem__, members)), push(
                sources, pinned, members
            )

        def push(sources: Array, pinned: list[int], members: list[int]) -> Iterator[Any]:
            loose = sorted(set(members).difference(pinned), reverse=True)
            for at, node in enumerate(loose):
                yield np.append(sources, np.int32(node)), pinned + loose[at + 1 :]

        return _depth_first((self.sources, []), expand)

    def one_smallest(self) -> frozenset[str] | None:
        cut = self._smallest_cut(self.roles)
        return None if cut is None else self.include | self.packed.named(cut)

    def _smallest_cut(self, roles: Array) -> Array | None:
        links, ends = self.packed.links, (self.sources[None], self.sinks[None])
        sizes, cut = select(cuts.smallest_cuts, 5 * len(links))(links, roles, *ends)
        return None if sizes[0] < 0 else cut

    def smallest(self) -> Iterator[frozenset[str]]:
        least = None

        def expand(roles: Array) -> _Outcome:
            nonlocal least
            if (cut := self._smallest_cut(roles)) is None:
                return None
            found = self._with_fixed(roles, cut)
            least = len(found) if least is None else least
            return (found, _others(roles, cut, np.sort(cut))) if len(found) == least else None

        return _depth_first(self.roles, expand)

    def every(self) -> Iterator[frozenset[str]]:
        optional = self._optional

        def expand(roles: Array) -> _Outcome:
            if (cut := self._nearest_cut(roles)) is None:
                return None
            undecided = np.flatnonzero(optional & (roles == CUTTABLE))
            return self._with_fixed(roles, cut), _others(roles, cut, undecided[::-1])

        return _depth_first(self.roles, expand)

    def _with_fixed(self, roles: Array, cut: Array) -> frozenset[str]:
        fixed = (
            self.include
            if roles is self.roles
            else self.packed.named((roles == REMOVED) & ~self.packed.selected)
        )
        return self.include | fixed | self.packed.named(cut)

    def unclosable(self) -> Iterator[Path]:
        """The paths that stay open under the best that can be done; none if some set separates."""
        return PathFinder(self.packed, *self._ends, self._ancestral).open_paths()

    def obstacle(self) -> Path:
        """A path to blame where no set separates: if possible, one that is open under every set."""
        finder = PathFinder(self.packed, *self._ends, self.roles == REMOVED)
        return next(finder.open_paths(closable=self._optional), None) or next(self.unclosable())

    def remedies(self, path: Path, candidates: Collection[str]) -> frozenset[str]:
        """Those of `candidates` that would give a separator if they could be used.

        Any such variable must block `path`, one of the unclosable paths.
        """
        found = set()
        for name, role in zip(path.nodes[1:], path.roles, strict=False):
            if role != COLLIDER and name in candidates:
                roles = self.roles.copy()
                roles[self.packed.index[name]] = CUTTABLE
                if self._nearest_cut(roles) is not None:
                    found.add(name)
        return frozenset(found)


def _others(roles: Array, cut: Array, undecided: Array) -> Iterator[Array]:
    """Split the sets other than `cut` by the first undecided node on which they differ from it."""
    agreeing = np.full(len(roles), UNCUTTABLE, np.uint8)
    agreeing[cut] = REMOVED
    for at in reversed(range(len(undecided))):
        branch, node = roles.copy(), undecided[at]
        branch[undecided[:at]] = agreeing[undecided[:at]]
        branch[node] = UNCUTTABLE if agreeing[node] == REMOVED else REMOVED
        yield branch
