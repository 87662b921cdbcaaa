"""Dummies of one category are searched as that category, and then share its edges.

Taken one by one, they seem to cause each other, and what they affect seems to cause them.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, groupby, product

import numpy as np

from daglens._util.arrays import Array
from daglens.discovery.result import Discovery, Stability
from daglens.errors import listed
from daglens.graphs.classes.ends import canonical
from daglens.graphs.diagram import PAG, Pair
from daglens.graphs.graph import Graph
from daglens.graphs.knowledge import Knowledge
from daglens.stats.scores.functions import is_fixed_by
from daglens.tables.joint_columns import with_joint_columns
from daglens.tables.table import Table

_LEVEL = re.compile(r"(?<=.)(\d|[_.=\[][^_]*)$")  # the end of a name such as reg3 or race_other
_FEWEST_EXPECTED = 10  # rows with two of them, were they independent


@dataclass(frozen=True)
class Dummies:
    categories: Mapping[str, tuple[str, ...]]

    @classmethod
    def among(cls, table: Table, names: Sequence[str], knowledge: Knowledge) -> "Dummies":
        """Not those of a category that is in the table too, or that the user treats differently."""
        singled_out = {name for pair in knowledge.required | knowledge.forbidden for name in pair}
        flags = [n for n in names if len(table.columns[n].levels) == 2 and n not in singled_out]
        wide = [name for name in names if len(table.columns[name].levels) > 2]
        return cls(
            {
                f"{own[0]}..{own[-1]}": own
                for own in _exclusive_sets(table, flags)
                if len({knowledge.tier.get(name) for name in own}) == 1
                and not any(is_fixed_by(table, own[0], [other]) for other in wide)
                and len(own) < len(names)
            }
        )

    def merged(
        self, table: Table, names: Sequence[str], knowledge: Knowledge
    ) -> tuple[Table, list[str], Knowledge]:
        """Each with the categories in place of their dummies."""
        place = {each: name for name, own in self.categories.items() for each in own}
        table = with_joint_columns(table, self.categories)
        columns = {name: column for name, column in table.columns.items() if name not in place}
        tier = {place.get(name, name): at for name, at in knowledge.tier.items()}
        return (
            replace(table, columns=columns),
            sorted({place.get(name, name) for name in names}),
            replace(knowledge, tier=tier),
        )

    def spread(self, found: Discovery, knowledge: Knowledge) -> Discovery:
        """From the categories back to the table's own columns."""
        if not self.categories:
            return found
        within = [pair for own in self.categories.values() for pair in combinations(own, 2)]
        edges = [(a, "o-o" if found.kind == PAG else "--", b) for a, b in within]
        for one, symbol, other in found.edges:
            edges += [canonical(a, symbol, b) for a, b in self._pairs(one, other)]
        stability = None if found.stability is None else dict.fromkeys(within, Stability(1, 0, 0))
        for pair, shares in (found.stability or {}).items():
            assert stability is not None
            turned = Stability(shares.joined, shares.backwards, shares.forwards)
            for a, b in self._pairs(*pair):
                stability[min(a, b), max(a, b)] = shares if a < b else turned
        notices = (
            f"{listed(own)} are dummies of one category, {name}, so they share their edges."
            for name, own in self.categories.items()
        )
        return replace(
            found,
            variables=Graph(nodes=sorted(self._columns(found.nodes))),
            edges=tuple(sorted(edges, key=lambda edge: (edge[1] == "--", edge))),
            conflicts=self._sorted_pairs(found.conflicts),
            overruled=self._sorted_pairs(found.overruled),
            untested=self._sorted_pairs(found.untested),
            notices=(*found.notices, *notices),
            stability=stability and dict(sorted(stability.items())),
            functions={
                each: self._columns(inputs)
                for name, inputs in found.functions.items()
                for each in self._columns([name])
            },
            _order_in_time=knowledge.order_in_time(),
            _categories=self.categories,
        )

    def _columns(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(each for name in names for each in self.categories.get(name, [name]))

    def _pairs(self, one: str, other: str) -> Iterator[Pair]:
        return product(self._columns([one]), self._columns([other]))

    def _sorted_pairs(self, pairs: Iterable[Pair]) -> tuple[Pair, ...]:
        return tuple(sorted((min(own), max(own)) for pair in pairs for own in self._pairs(*pair)))


def _exclusive_sets(table: Table, flags: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Flags of which no row has two. They must be named alike, or every row must have one: being
    male and being pregnant are no category.
    """
    if len(flags) < 2 or table.is_summary:
        return
    ones = np.array([table.read(name) == 1 for name in flags], np.float32)
    shared, number = ones @ ones.T, {name: at for at, name in enumerate(flags)}
    if shared.all():
        return
    sizes, left = shared.diagonal().astype(float), list(flags)

    def stem(name: str) -> str:
        return _LEVEL.sub("", name).rstrip("0123456789")

    def exclusive_with(first: str, others: Iterable[str]) -> Array:
        members = [number[first]]
        for at in map(number.__getitem__, others):
            members += [at] * (not shared[at, members].any())
        return np.array(sorted(members))

    alike = [list(own) for _, own in groupby(sorted(flags, key=stem), stem)]
    for pool in (*alike, flags):
        for first in pool:
            if first not in left:
                continue
            members = exclusive_with(first, (name for name in pool if name in left))
            total = sizes[members].sum()
            expected = (total**2 - sizes[members] @ sizes[members]) / 2 / table.rows
            own = tuple(flags[at] for at in members)
            is_complete = len(own) > 2 and total >= table.complete_rows(own).sum()
            if expected >= _FEWEST_EXPECTED and (is_complete or pool is not flags):
                left = [name for name in left if name not in own]
                yield own
