"""The causal diagram itself."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from itertools import chain
from typing import Any, NoReturn, cast

import numpy as np

from daglens._util.names import Names, name_set
from daglens.errors import DaglensError, quoted
from daglens.graphs.diagram import (
    DAG,
    MARKS,
    Attributes,
    Diagram,
    Edge,
    Pair,
    one_dag_needed,
    require_diagram,
)
from daglens.graphs.packed import Packed
from daglens.kernels.graphs.search import DOWN, UP

_UNWRITABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


class _FrozenDict(dict[Any, Any]):
    def _refuse(self, *_arguments: Any, **_keywords: Any) -> NoReturn:
        raise TypeError("A Graph cannot be changed. Graph.replace returns an edited copy.")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return _FrozenDict, (dict(self),)


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Graph(Diagram):
    """An immutable causal diagram: arrows, hidden common causes (`<->`), marks and positions.

    >>> graph = Graph([("smoking", "tar"), ("tar", "cancer")], bidirected=[("smoking", "cancer")])
    >>> graph.nodes
    ('smoking', 'tar', 'cancer')
    >>> graph.replace(latent="tar").latent
    frozenset({'tar'})
    """

    kind = DAG
    edges: tuple[Pair, ...]
    nodes: tuple[str, ...]
    bidirected: tuple[Pair, ...]
    latent: frozenset[str]
    exposure: frozenset[str]
    outcome: frozenset[str]
    adjusted: frozenset[str]
    selected: frozenset[str]
    positions: Mapping[str, tuple[float, float]]
    attributes: Attributes
    node_attributes: Mapping[str, Attributes]
    edge_attributes: Mapping[Edge, Attributes]
    packed: Packed

    def __init__(
        self,
        edges: Iterable[Iterable[str]] = (),
        nodes: Names = (),
        bidirected: Iterable[Iterable[str]] = (),
        latent: Names = (),
        *,
        exposure: Names = (),
        outcome: Names = (),
        adjusted: Names = (),
        selected: Names = (),
        positions: Mapping[str, tuple[float, float]] | None = None,
        attributes: Attributes | None = None,
        node_attributes: Mapping[str, Attributes] | None = None,
        edge_attributes: Mapping[Edge, Attributes] | None = None,
    ) -> None:
        arrows, arcs = as_pairs(edges, "edges"), as_pairs(bidirected, "bidirected")
        declared = [nodes] if isinstance(nodes, str) else nodes
        names = _names(chain(declared, chain.from_iterable(arrows), chain.from_iterable(arcs)))
        arcs = tuple(dict.fromkeys((min(pair), max(pair)) for pair in arcs))
        for first, second in arcs:
            if first == second:
                raise DaglensError(f"{quoted(first)} <-> {quoted(first)} joins a node to itself.")
        marked = map(name_set, (exposure, outcome, latent, adjusted, selected))
        marks = dict(zip(MARKS, marked, strict=True))
        known = [marks[mark].intersection(names) for mark in ("latent", "selected")]
        packed = Packed.build(names, arrows, arcs, *known)
        packed.numbers([*chain(*marks.values(), positions or (), node_attributes or ())])
        packed.require_acyclic()
        vars(self).update(
            marks,
            edges=arrows,
            nodes=names,
            bidirected=arcs,
            positions=_FrozenDict(
                {name: _point(name, at) for name, at in (positions or {}).items()}
            ),
            attributes=_FrozenDict(attributes or {}),
            node_attributes=_nested(node_attributes or {}),
            edge_attributes=_nested(_on_present_edges(edge_attributes or {}, arrows, arcs)),
            packed=packed,
        )

    def replace(self, **changes: Any) -> "Graph":
        """A new graph, with the given arguments of `Graph` changed."""
        return Graph(**self._arguments() | changes)

    @property
    def representative(self) -> "Graph":
        """The graph itself. A class of diagrams gives one of its members."""
        return self

    @property
    def all_edges(self) -> list[Edge]:
        """Every `->` and then every `<->`, each as (name, symbol, name)."""
        return [(a, "->", b) for a, b in self.edges] + [(a, "<->", b) for a, b in self.bidirected]

    def parents(self, names: Names) -> frozenset[str]:
        """The variables with an arrow into any of `names`.

        >>> sorted(Graph([("flu", "ward"), ("sprain", "ward")]).parents("ward"))
        ['flu', 'sprain']
        """
        return self._named(self._neighbours(names, UP))

    def children(self, names: Names) -> frozenset[str]:
        """The variables with an arrow from any of `names`."""
        return self._named(self._neighbours(names, DOWN))

    def spouses(self, names: Names) -> frozenset[str]:
        """The variables that a `<->` joins to any of `names`."""
        packed = self.packed
        return self._named(
            other
            for node in packed.numbers(name_set(names)).tolist()
            for cause in packed.neighbours(node, UP)
            if cause >= len(packed.names)
            for other in packed.neighbours(cause, DOWN)
            if other != node
        )

    def ancestors(self, names: Names, avoiding: Names = ()) -> frozenset[str]:
        """`names` themselves, and all that have a chain of arrows into one of them.

        A chain may start at a variable of `avoiding`, but does not pass through one.

        >>> chain = Graph([("a", "b"), ("b", "c"), ("c", "d")])
        >>> sorted(chain.ancestors("c")), sorted(chain.ancestors("d", avoiding="c"))
        (['a', 'b', 'c'], ['c', 'd'])
        """
        return self._lineage(names, avoiding, UP)

    def descendants(self, names: Names, avoiding: Names = ()) -> frozenset[str]:
        """`names` themselves, and all that a chain of arrows from one of them reaches.

        A chain may end at a variable of `avoiding`, but does not pass through one.
        """
        return self._lineage(names, avoiding, DOWN)

    def depth(self, name: str) -> int:
        """The arrows in the longest chain into a variable. A `<->` is one, from a hidden cause."""
        return int(self.packed.depth[self.packed.numbers([name])[0]])

    def topological_order(self) -> list[str]:
        """The variables, parents before children and otherwise by name."""
        names = self.packed.names
        return [names[node] for node in self.packed.order if node < len(names)]

    def families(self) -> dict[str, tuple[str, ...]]:
        """Each variable's parents, with parents listed before their children."""
        packed, names = self.packed, self.packed.names
        return {
            names[node]: tuple(names[p] for p in packed.neighbours(node, UP) if p < len(names))
            for node in packed.order
            if node < len(names)
        }

    def subgraph(self, names: Names) -> "Graph":
        """These variables, with their marks and positions and the edges among them.

        >>> Graph([("a", "b"), ("b", "c")]).subgraph(["a", "b"]).edges
        (('a', 'b'),)
        """
        self.require_variables(kept := name_set(names))
        return self.replace(
            nodes=[name for name in self.nodes if name in kept],
            edges=filter(kept.issuperset, self.edges),
            bidirected=filter(kept.issuperset, self.bidirected),
            positions={n: at for n, at in self.positions.items() if n in kept},
            node_attributes={n: own for n, own in self.node_attributes.items() if n in kept},
            **{mark: getattr(self, mark) & kept for mark in MARKS},
        )

    def without_arrows(self, tails: Names, heads: Names | None = None) -> "Graph":
        """This graph less every arrow out of `tails`, or only those that end in `heads`.

        >>> Graph([("a", "b"), ("b", "c")]).without_arrows("b").edges
        (('a', 'b'),)
        """
        tails = name_set(tails)
        ends = self.packed.index if heads is None else name_set(heads)
        into = np.ones(self.packed.size, bool) if heads is None else self.packed.mask(ends)
        packed = self.packed.without_arrows(self.packed.mask(tails), into)
        edges = tuple([e for e in self.edges if not (e[0] in tails and e[1] in ends)])
        attributes = _nested(_on_present_edges(self.edge_attributes, edges, self.bidirected))
        # Fewer arrows need no checking again, which would take most of a small question's time.
        smaller = object.__new__(Graph)
        vars(smaller).update(vars(self), edges=edges, edge_attributes=attributes, packed=packed)
        return smaller

    def _neighbours(self, names: Names, way: int) -> Iterable[int]:
        nodes = self.packed.numbers(name_set(names)).tolist()
        return (other for node in nodes for other in self.packed.neighbours(node, way))

    def _named(self, nodes: Iterable[int]) -> frozenset[str]:
        names = self.packed.names
        return frozenset(names[node] for node in nodes if node < len(names))

    def _lineage(self, names: Names, avoiding: Names, way: int) -> frozenset[str]:
        packed = self.packed
        starts, avoided = packed.mask(name_set(names)), packed.mask(name_set(avoiding))
        return packed.named(packed.lineage(starts, way, avoided))

    def _arguments(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "packed"}

    def _structure(self) -> tuple[frozenset[Any], ...]:
        parts = ("nodes", "edges", "bidirected", *MARKS)
        return tuple(frozenset(getattr(self, part)) for part in parts)

    def __eq__(self, other: object) -> bool:
        """Equal graphs have the same nodes, edges and marks, in any order and any layout."""
        return isinstance(other, Graph) and self._structure() == other._structure()

    def __hash__(self) -> int:
        return hash(self._structure())

    def __getstate__(self) -> dict[str, Any]:
        return self._arguments()

    def __setstate__(self, state: dict[str, Any]) -> None:
        Graph.__init__(self, **state)

    def __repr__(self) -> str:
        return f"<Graph: {len(self.nodes)} nodes, {len(self.edges) + len(self.bidirected)} edges>"


def require_graph(graph: object, task: str = "This") -> Graph:
    """`task` names what is asked, for the error that a class of diagrams gets."""
    if isinstance(graph, Graph):
        return graph
    require_diagram(graph)
    raise one_dag_needed(task, cast(Diagram, graph).kind)


def as_pairs(pairs: Iterable[Iterable[str]], argument: str) -> tuple[Pair, ...]:
    def as_pair(pair: Iterable[str]) -> Pair:
        if isinstance(pair, str):
            raise TypeError
        first, second = pair
        return first, second

    try:
        return tuple(dict.fromkeys(map(as_pair, pairs)))
    except (TypeError, ValueError):
        raise DaglensError(
            f'{argument} must be pairs of names, such as [("a", "b")]. parse_graph reads text.'
        ) from None


def _names(names: Iterable[str]) -> tuple[str, ...]:
    try:
        distinct = tuple(dict.fromkeys(names))
    except TypeError:
        raise DaglensError("nodes must be a collection of names.") from None
    for name in distinct:
        if not isinstance(name, str):
            raise DaglensError(f"A variable's name must be text, not {name!r}.")
        if not name.strip() or _UNWRITABLE.search(name):
            raise DaglensError(f"The name {quoted(name)} is blank or has a control character.")
    return distinct


def _point(name: str, position: Iterable[float]) -> tuple[float, float]:
    try:
        x, y = map(float, position)
        if math.isfinite(x) and math.isfinite(y):
            return x, y
    except (TypeError, ValueError):
        pass
    raise DaglensError(f"The position of {quoted(name)} must be two numbers, not {position!r}.")


def _nested(attributes: Mapping[Any, Attributes]) -> _FrozenDict:
    return _FrozenDict({key: _FrozenDict(value) for key, value in attributes.items() if value})


def _on_present_edges(
    attributes: Mapping[Edge, Attributes], arrows: Iterable[Pair], arcs: Iterable[Pair]
) -> Mapping[Edge, Attributes]:
    """An edit that removes an edge removes its attributes with it."""
    if not attributes:
        return {}
    present = {"->": set(arrows), "<->": set(arcs)}
    kept = {}
    for (first, symbol, second), values in attributes.items():
        pair = (second, first) if symbol == "<->" and second < first else (first, second)
        if pair in present.get(symbol, ()):
            kept[pair[0], symbol, pair[1]] = values
    return kept
