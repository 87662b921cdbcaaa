"""Why two variables are joined as they are, or not at all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from daglens._util.display import Displayable
from daglens.discovery import orientation as rules
from daglens.discovery.colliders import Triples
from daglens.discovery.orientation import Arrow, Justification, Orientation
from daglens.discovery.skeleton import Skeleton
from daglens.errors import listed
from daglens.graphs.classes import meek

ABSENT, DIRECTED, UNDIRECTED, CONFLICT = "absent", "directed", "undirected", "conflict"
HIDDEN_CAUSE = "A hidden common cause of the two could explain this, as could a test that erred."
_NO_COLLIDER = "{tail} is no collider between {0} and"
_WORDS = {
    rules.KNOWLEDGE: "what you specified leaves no other direction",
    meek.NO_NEW_COLLIDER: "{0} -> {tail}, and " + _NO_COLLIDER + " {head} (Meek's rule 1)",
    meek.NO_CYCLE: "{tail} -> {0} -> {head}, so the reverse would close a cycle (Meek's rule 2)",
    meek.TWO_ROUTES: "{0} -> {head} <- {1}, and " + _NO_COLLIDER + " {1} (Meek's rule 3)",
    meek.ROUTE_AROUND: "{0} -> {1} -> {head}, and " + _NO_COLLIDER + " {head} (Meek's rule 4)",
    rules.CYCLE: "the other direction would close a cycle, or run back in time",
}


@dataclass(frozen=True)
class Reason(Displayable):
    """`pair` is tail and head for an arrow. `given` and `method` are those of a separation."""

    pair: tuple[str, str]
    kind: str
    text: str
    p_value: float | None  # of the separation; for an edge, the largest that any set gave
    given: frozenset[str] | None = None
    method: str | None = None


@dataclass(frozen=True, eq=False)
class SearchRecord:
    """All that the search found, by the variables' numbers."""

    names: Sequence[str]
    skeleton: Skeleton
    triples: Triples
    orientation: Orientation
    methods: Sequence[str]  # of a test on columns like each one
    mixed_method: str  # of a test on columns whose methods differ

    def reason(self, a: int, b: int) -> Reason:
        a, b = min(a, b), max(a, b)
        pair, p = (self.names[a], self.names[b]), float(self.skeleton.p[a, b])
        if not self.skeleton.adjacent[a, b]:
            given = self.skeleton.given(a, b)
            methods = {self.methods[member] for member in (a, b, *given)}
            method = methods.pop() if len(methods) == 1 else self.mixed_method
            text = f"no dependence shows {self._given(given)} ({method}, p = {p:.2g})"
            return Reason(
                pair, ABSENT, text, p, frozenset(map(self.names.__getitem__, given)), method
            )
        largest = None if math.isnan(p) else p
        if b not in self.orientation.neighbours[a]:
            return Reason(
                pair, ABSENT, "no set separates them, but both arrows are forbidden", largest
            )
        arrow = next(
            (each for each in ((a, b), (b, a)) if each in self.orientation.justifications), None
        )
        ends = (self.names[arrow[0]], self.names[arrow[1]]) if arrow else pair
        if sides := self.orientation.conflicts.get((a, b)):
            claims = (
                f"{self.names[t]} -> {self.names[h]} is wanted, as {self._words((t, h), g)}"
                for (t, h), g in sides
            )
            return Reason(ends, CONFLICT, "; and ".join(claims), largest)
        if arrow:
            return Reason(
                ends, DIRECTED, self._words(arrow, self.orientation.justifications[arrow]), largest
            )
        text = "no set separates them" if largest is not None else "the pair could not be tested"
        return Reason(pair, UNDIRECTED, f"{text}, and nothing settles the direction", largest)

    def _given(self, given: Sequence[int]) -> str:
        return (
            f"given {listed(self.names[member] for member in given)}" if given else "between them"
        )

    def _words(self, arrow: Arrow, justification: Justification) -> str:
        tail, head, *others = (self.names[member] for member in (*arrow, *justification.others))
        if justification.rule != rules.COLLIDER:
            return _WORDS[justification.rule].format(*others, tail=tail, head=head)
        a, b = sorted((arrow[0], justification.others[0]))
        apart, joined = self.triples.colliders[a, arrow[1], b]
        given = self.skeleton.given(a, b)
        where = f" {self._given(given)}" if given else ""
        return (
            f"{tail} -> {head} <- {others[0]} is a collider: its ends show no dependence"
            f"{where} (p = {apart:.2g}) until {head} is given "
            f"(p = {joined:.2g})"
        )
