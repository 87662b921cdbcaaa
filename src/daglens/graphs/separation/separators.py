"""The sets that separate two variables, or the reason that none does."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from daglens._util.display import Displayable
from daglens._util.lazy import LazyList
from daglens._util.names import Names, name_set, require_disjoint
from daglens.errors import listed, require_choice
from daglens.graphs.classes.paths import in_symbols_of
from daglens.graphs.diagram import Diagram
from daglens.graphs.separation.d_separation import checked_sets
from daglens.graphs.separation.paths import Path
from daglens.graphs.separation.separator_search import SeparatorSearch

_LISTINGS = {
    "minimal": SeparatorSearch.minimal,
    "all": SeparatorSearch.every,
    "smallest": SeparatorSearch.smallest,
}


class LazySets(Displayable, LazyList[frozenset[str]]):
    """Sets, found as they are read. Printing them, a loop or `first` uses none of them up."""

    def first(self, limit: int | None) -> tuple[list[frozenset[str]], bool]:
        """The first sets, smaller ones in front, and whether there are more."""
        listing = self._listing()
        sets = sorted(islice(listing, limit), key=lambda found: (len(found), sorted(found)))
        return sets, next(listing, None) is not None


@dataclass(frozen=True, eq=False, repr=False)
class Separators(LazySets):
    """Where no set exists this yields nothing, and `reason` and `path` say why."""

    graph: Diagram
    x: frozenset[str]
    y: frozenset[str]
    kind: str
    _search: SeparatorSearch

    def _listing(self) -> Iterator[frozenset[str]]:
        return _LISTINGS[self.kind](self._search)

    @cached_property
    def path(self) -> Path | None:
        """A path that cannot be closed."""
        return None if self else in_symbols_of(self.graph, self._search.obstacle())

    @property
    def reason(self) -> str | None:
        if self.path is None:
            return None
        latent = self.graph.latent
        return why_unclosable(
            self.graph,
            self.path,
            self._search.include,
            lambda n: "is latent" if n in latent else "is excluded",
        )


def separators(
    g: Diagram, x: Names, y: Names, kind: str = "minimal", include: Names = (), exclude: Names = ()
) -> Separators:
    """The sets of observed variables that separate `x` from `y`.

    Parameters
    ----------
    g
        The diagram, or a class of diagrams.
    x
        A name, or a collection of names.
    y
        Likewise, with none of `x`.
    kind
        "minimal" (no member can be left out), "smallest" or "all".
    include
        Variables that each set must have.
    exclude
        Variables that no set may have.

    Returns
    -------
    Separators
        A lazy list of sets. Where none exists it is false, and has a `reason`.

    Raises
    ------
    UnknownNameError
        If a name is not in the graph.
    DaglensError
        If the sets overlap, or an end is empty or marked selected.

    Examples
    --------
    >>> from daglens import Graph
    >>> graph = Graph([("a", "b"), ("b", "c"), ("c", "d")])
    >>> [sorted(found) for found in separators(graph, "a", "d")]
    [['b'], ['c']]
    >>> separators(graph, "a", "b").reason
    'The path a -> b cannot be closed: it is a single edge.'

    References
    ----------
    van der Zander, Liśkiewicz and Textor (2019), Separators and adjustment sets in causal graphs.
    """
    require_choice("kind", kind, _LISTINGS)
    x, y, include = checked_sets(g, x, y, include, ("x", "y", "include"))
    if excluded := name_set(exclude):
        require_disjoint({"x": x, "y": y} | {"include": include, "exclude": excluded - x - y})
    search = SeparatorSearch.between(g, x, y, include - g.selected, excluded)
    return Separators(g, x, y, kind, search)


def why_unclosable(
    g: Diagram, path: Path, include: frozenset[str], why_barred: Callable[[str], str]
) -> str:
    """`why_barred` completes a sentence about a variable that may not be conditioned on."""

    colliders = {descent[0] for descent in path.openings}
    causes = [f"{name} {why_barred(name)}" for name in path.nodes[1:-1] if name not in colliders]
    for descent in path.openings:
        collider, opener = descent[0], descent[-1]
        by = "" if opener == collider else f"opened by its descendant {opener}, which is "
        if opener in g.selected:
            causes.append(f"the collider {collider} is {by}selected")
        elif opener in include:
            causes.append(f"the collider {collider} is {by}to be included")
        else:
            causes.append(f"the collider {collider} is {by}needed to close another path")
    lone = "it is a hidden common cause" if path.edges == ("<->",) else "it is a single edge"
    return f"The path {path.text} cannot be closed: {listed(causes) or lone}."
