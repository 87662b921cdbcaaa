"""Whether a class settles how the causal paths from an exposure start.

It is *amenable* if each path that could be causal starts with an arrow out of the exposure, and in
a MAG or a PAG with a *visible* one, which can hide no common cause (Perković, Textor, Kalisch and
Maathuis 2018). Otherwise its members disagree, and no set is right for all of them.
"""

from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from daglens._util.arrays import Array
from daglens.graphs.classes.ends import HEAD, Ends, is_arrow, may_be_arrow
from daglens.graphs.diagram import PDAG, Pair
from daglens.graphs.equivalence.extension import arrows_on_cycles
from daglens.graphs.packed import Packed, pack_arrows
from daglens.graphs.separation.d_separation import encode_query
from daglens.kernels.engine import select_unchecked, unchecked
from daglens.kernels.graphs.back_door import has_chain


@dataclass(eq=False)
class FirstEdges:
    kind: str
    ends: Ends
    packed: Packed

    @cached_property
    def doubtful(self) -> dict[str, list[str]]:
        """For each variable, the neighbours that it may cause, but not by a plain arrow."""
        ends = self.ends
        return {
            a: [b for b in ends[a] if may_be_arrow(ends, a, b) and not self._is_plain_arrow(a, b)]
            for a in ends
        }

    def settle(self, x: Collection[str], y: Collection[str]) -> bool:
        """Whether the class is amenable for the effect of `x` on `y`."""
        starts = [other for name in x for other in self.doubtful[name] if other not in x]
        if not starts:
            return True
        links = self._possible_links
        arguments = links, encode_query(self.packed.codes, set(starts), y, x)
        run = unchecked.get(has_chain) or select_unchecked(has_chain, len(links), *arguments)
        if not run(*arguments):
            return True
        return not (self._chains_are_possible or any(self.unsettled_paths(x, y)))

    def _is_plain_arrow(self, tail: str, head: str) -> bool:
        return is_arrow(self.ends, tail, head) and (
            self.kind == PDAG or self._is_visible(tail, head)
        )

    def _is_visible(self, tail: str, head: str) -> bool:
        """Whether a variable apart from `head` points into `tail`, or into a chain of `<->` to it
        among the parents of `head`. A common cause would join that variable to `head`.
        """
        ends, seen, waiting = self.ends, {tail}, [tail]
        while waiting:
            node = waiting.pop()
            for other, end in ends[node].items():
                if ends[other][node] != HEAD or other in seen or other == head:
                    continue
                if head not in ends[other]:
                    return True
                if end == HEAD and is_arrow(ends, other, head):
                    seen.add(other)
                    waiting.append(other)
        return False

    @cached_property
    def _possible_arrows(self) -> list[tuple[int, int]]:
        ends, index = self.ends, self.packed.index
        return [(index[a], index[b]) for a in ends for b in ends[a] if may_be_arrow(ends, a, b)]

    @cached_property
    def _possible_links(self) -> Array:
        """The kernels' links, with an edge that may point either way as two arrows."""
        return pack_arrows(self.packed.size, self._possible_arrows)

    @cached_property
    def _chains_are_possible(self) -> bool:
        """Whether edges that may each be an arrow may all be so at once.

        That fails only where knowledge has directed an edge among undirected ones: in a -- b -- c
        with c -> a, no member has a -> b -> c.
        """
        arrows = set(self._possible_arrows)
        return self.kind != PDAG or all(pair[::-1] in arrows for pair in arrows_on_cycles(arrows))

    def unsettled_paths(self, x: Collection[str], y: Collection[str]) -> Iterator[tuple[str, ...]]:
        """For each doubtful edge out of `x`, a shortest path on to `y` that could be causal."""
        for name in sorted(x):
            causes = [a for a in self.ends[name] if is_arrow(self.ends, a, name)]
            for other in self.doubtful[name]:
                if other not in x and (path := self._onward(other, y, {*x, *causes})):
                    yield name, *path

    def _onward(self, start: str, y: Collection[str], avoided: set[str]) -> list[str]:
        """No step may be cut short by an edge, so a member can direct them all one way."""
        ends, first = self.ends, ("", start)
        came_from: dict[Pair, Pair] = {}
        waiting = deque([first])
        while waiting:
            before, node = step = waiting.popleft()
            if node in y:
                path = [node]
                while step != first:
                    path.append((step := came_from[step])[1])
                return path[::-1]
            for after in ends[node]:
                is_cut_short = after == before or (self.kind == PDAG and before in ends[after])
                is_open = after not in avoided and may_be_arrow(ends, node, after)
                if is_open and not is_cut_short and (node, after) not in came_from:
                    came_from[node, after] = step
                    waiting.append((node, after))
        return []
