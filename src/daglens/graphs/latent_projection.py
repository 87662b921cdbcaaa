"""A diagram among its observed variables: who causes whom, and who shares a hidden cause."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from daglens.graphs.graph import Graph
from daglens.graphs.packed import Packed
from daglens.kernels.graphs.search import DOWN


@dataclass(frozen=True, eq=False)
class HiddenCause:
    ends: tuple[str, ...]  # a latent variable, or the two ends of a `<->`
    effects: frozenset[str]  # the observed variables that it reaches through latents alone

    @property
    def text(self) -> str:
        return " <-> ".join(self.ends)


@dataclass(frozen=True, eq=False)
class LatentProjection:
    """A chain through latents counts as an arrow (Verma and Pearl 1990). Selection is set aside."""

    rank: Mapping[str, int]  # causes before effects
    parents: Mapping[str, frozenset[str]]
    hidden_causes: Mapping[str, list[HiddenCause]]  # those that each variable shares with another

    def without(self, cause: HiddenCause) -> "LatentProjection":
        rest = {
            name: [c for c in self.hidden_causes[name] if c is not cause] for name in cause.effects
        }
        return LatentProjection(self.rank, self.parents, {**self.hidden_causes, **rest})

    def ordered(self, names: Iterable[str]) -> list[str]:
        return sorted(names, key=self.rank.__getitem__)

    def ancestors(self, names: Collection[str], within: Collection[str]) -> frozenset[str]:
        """`names`, and all with a chain of arrows into one of them that stays `within` a set."""
        found, waiting = set(names), list(names)
        while waiting:
            for parent in self.parents[waiting.pop()]:
                if parent not in found and parent in within:
                    found.add(parent)
                    waiting.append(parent)
        return frozenset(found)

    def district(self, names: Collection[str], within: Collection[str]) -> frozenset[str]:
        """`names`, and all that hidden causes tie to them, step by step `within` a set."""
        found, waiting, used = set(names), list(names), set()
        while waiting:
            for cause in self.hidden_causes[waiting.pop()]:
                if cause not in used:
                    used.add(cause)
                    fresh = [name for name in cause.effects if name not in found and name in within]
                    found.update(fresh)
                    waiting += fresh
        return frozenset(found)

    def districts(self, names: Collection[str]) -> Iterator[frozenset[str]]:
        """The districts into which a set falls, by their earliest members."""
        placed: set[str] = set()
        for name in self.ordered(names):
            if name not in placed:
                placed |= (found := self.district([name], names))
                yield found


_projections: "WeakKeyDictionary[Packed, LatentProjection]" = WeakKeyDictionary()


def latent_projection(g: Graph) -> LatentProjection:
    found = _projections.get(g.packed)
    return found or _projections.setdefault(g.packed, _project(g.packed))


def _project(packed: Packed) -> LatentProjection:
    names, hidden = packed.names, packed.hidden.tolist()
    observed = [names[node] for node in packed.order if not hidden[node]]
    parents: dict[str, set[str]] = {name: set() for name in observed}
    causes: dict[str, list[HiddenCause]] = {name: [] for name in observed}
    reached: dict[int, frozenset[str]] = {}
    for node in reversed(packed.order):
        children = packed.neighbours(node, DOWN)
        effects = frozenset[str]().union(
            *(reached[c] if hidden[c] else [names[c]] for c in children)
        )
        if not hidden[node]:
            for effect in effects:
                parents[effect].add(names[node])
            continue
        reached[node] = effects
        ends = [node] if node < len(names) else children
        cause = HiddenCause(tuple(names[end] for end in ends), effects)
        for effect in effects if len(effects) > 1 else ():
            causes[effect].append(cause)
    rank = {name: at for at, name in enumerate(observed)}
    return LatentProjection(rank, {n: frozenset(own) for n, own in parents.items()}, causes)
