"""The independences that a diagram implies among its observed variables."""

from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from daglens._util.arrays import Array
from daglens._util.display import Displayable
from daglens._util.lazy import LazySearch
from daglens._util.threads import in_threads
from daglens.errors import LimitError, require_choice
from daglens.graphs.diagram import MAG, PAG, Diagram, Pair, one_dag_needed, require_diagram
from daglens.graphs.explicit import explicit
from daglens.graphs.graph import Graph
from daglens.graphs.packed import Packed
from daglens.graphs.separation.separator_search import SeparatorSearch
from daglens.graphs.separation.tetrads import vanishing_tetrads
from daglens.kernels.engine import select
from daglens.kernels.graphs import cuts
from daglens.kernels.graphs.search import UP
from daglens.statement import Statement

MAX_PAIRWISE_VARIABLES = 5_000
_PAIRS_PER_TASK = 4_096


@dataclass(frozen=True, repr=False)
class Implications(Displayable):
    """Iterates over the statements. `untestable` holds the pairs that no observed set separates."""

    graph: Diagram
    kind: str
    statements: Iterable[Statement]
    untestable: tuple[Pair, ...]
    hidden: tuple[str, ...] = ()  # the hidden nodes that local statements may mention

    @property
    def inseparable(self) -> tuple[Pair, ...]:
        """The untestable pairs that have no edge: hidden or selected variables tie them."""
        joined = {(min(a, b), max(a, b)) for a, _, b in self.graph.all_edges}
        return tuple(pair for pair in self.untestable if pair not in joined)

    def __iter__(self) -> Iterator[Statement]:
        return iter(self.statements)

    def __len__(self) -> int:
        if not isinstance(self.statements, Sized):
            raise TypeError("These statements are listed lazily, as they can be very many.")
        return len(self.statements)

    def __bool__(self) -> bool:
        return any(True for _ in self)


def implications(g: Diagram, kind: str = "pairwise") -> Implications:
    """The independences that `g` implies.

    "pairwise" gives one statement for each pair of observed variables that some observed set
    separates, with a smallest separator. Among those it takes the one nearest the variable that is
    further downstream, which leaves the other the most variation, and so a test the most power.

    "minimal" gives every minimal separator of every such pair, lazily. "local" gives the local
    Markov statements, with latents and `<->` as explicit hidden nodes. "tetrads" gives the
    equations that a linear model puts on the covariances of the latents' observed children.

    Parameters
    ----------
    g
        The diagram, or a class of diagrams.
    kind
        "pairwise", "minimal", "local" or "tetrads", as above.

    Returns
    -------
    Implications
        Iterates over the statements, and lists the pairs that none can cover.

    Raises
    ------
    DaglensError
        If "local" statements are asked of a MAG or a PAG.
    LimitError
        If it has more than 5,000 observed variables.

    Examples
    --------
    >>> for statement in implications(Graph([("a", "b"), ("b", "c"), ("c", "d")])):
    ...     print(statement)
    a _||_ c | b
    a _||_ d | c
    b _||_ d | c

    References
    ----------
    Textor et al. (2016), Robust causal inference using directed acyclic graphs: the R package
        'dagitty'.
    """
    require_choice("kind", kind, ["pairwise", "local", "minimal", "tetrads"])
    require_diagram(g)
    packed, dag = g.packed, g.representative
    if kind == "local" and g.kind in (MAG, PAG):
        raise one_dag_needed("A list of local statements", g.kind)
    if kind == "pairwise":
        return Implications(g, kind, *_pairwise(packed))
    if kind == "tetrads":
        return Implications(g, kind, vanishing_tetrads(dag), ())
    _require_listable(len(g.observed))
    untestable = inseparable_pairs(dag)
    if kind == "minimal":
        return Implications(g, kind, LazySearch(lambda: _minimal(dag, set(untestable))), untestable)
    whole = explicit(dag)
    return Implications(
        g, kind, tuple(_local(whole.packed)), untestable, tuple(sorted(whole.latent))
    )


def pairwise_statements(g: Graph, pairs: Sequence[Pair]) -> tuple[Statement, ...]:
    """The pairwise implications for these pairs of observed variables, where they have one."""
    return _statements(g.packed, *_numbered(g, pairs))[0]


def _numbered(g: Graph, pairs: Sequence[Pair]) -> Array:
    """Two rows: the earlier node of each pair, and the later."""
    nodes = np.array([sorted(g.packed.index[name] for name in pair) for pair in pairs], np.int32)
    return nodes.reshape(-1, 2).T


def _pairwise(packed: Packed) -> tuple[tuple[Statement, ...], tuple[Pair, ...]]:
    observed = np.flatnonzero(packed.observed).astype(np.int32)
    _require_listable(len(observed))
    return _statements(packed, *(observed[side] for side in np.triu_indices(len(observed), 1)))


def _statements(
    packed: Packed, firsts: Array, seconds: Array
) -> tuple[tuple[Statement, ...], tuple[Pair, ...]]:
    singletons = [frozenset([name]) for name in packed.names]
    shared: dict[tuple[int, ...], frozenset[str]] = {}
    statements, untestable = [], []
    for first, second, separator in _smallest_separators(packed, firsts, seconds):
        if separator is None:
            untestable.append((packed.names[first], packed.names[second]))
            continue
        if separator not in shared:
            shared[separator] = frozenset(packed.names[node] for node in separator)
        statements.append(Statement(singletons[first], singletons[second], shared[separator]))
    return tuple(statements), tuple(untestable)


def inseparable_pairs(g: Graph) -> tuple[Pair, ...]:
    """The pairs of observed variables that no observed set separates, with or without an edge."""
    if g.packed.observed.all():
        return tuple(sorted((a, b) if a < b else (b, a) for a, b in g.edges))
    return _statements(g.packed, *_numbered(g, dependent_given_the_rest(g)))[1]


def dependent_given_the_rest(g: Graph) -> list[Pair]:
    """The pairs of observed variables that all the others together do not separate."""
    packed, pairs = g.packed, []
    for node in np.flatnonzero(packed.observed).tolist():
        itself = np.arange(packed.size) == node
        reached = packed.connected(itself, packed.observed & ~itself) & packed.observed
        later = np.flatnonzero(reached[node + 1 :]) + node + 1
        pairs += [(packed.names[node], packed.names[other]) for other in later.tolist()]
    return pairs


def _minimal(g: Graph, untestable: set[Pair]) -> Iterator[Statement]:
    for x, y in combinations(sorted(g.observed), 2):
        if (x, y) not in untestable:
            ends = frozenset([x]), frozenset([y])
            for separator in SeparatorSearch.between(g, *ends).minimal():
                yield Statement(*ends, separator)


def _local(packed: Packed) -> Iterator[Statement]:
    """Given its parents, each node is independent of its other non-descendants."""
    for node in packed.order:
        if packed.selected[node]:
            continue
        itself, parents = np.zeros((2, packed.size), bool)
        itself[node] = parents[packed.neighbours(node, UP)] = True
        # Without selection, what stays connected is just the descendants.
        others = ~(packed.connected(itself, parents) | packed.descendants(itself) | packed.selected)
        if others.any():
            given = packed.named(parents & ~packed.selected)
            yield Statement(frozenset([packed.names[node]]), packed.named(others), given)


def _require_listable(variables: int) -> None:
    if variables > MAX_PAIRWISE_VARIABLES:
        raise LimitError(
            f"The graph has {variables:,} observed variables; the limit for listing its "
            f"implications is {MAX_PAIRWISE_VARIABLES:,}."
        )


def _smallest_separators(
    packed: Packed, firsts: Array, seconds: Array
) -> Iterator[tuple[int, int, tuple[int, ...] | None]]:
    first_is_later = packed.depth[firsts] > packed.depth[seconds]
    sources = np.where(first_is_later, firsts, seconds).reshape(-1, 1)
    sinks = np.where(first_is_later, seconds, firsts).reshape(-1, 1)
    cut = select(cuts.smallest_cuts, len(firsts) * (40 + len(packed.links) / 6))

    def solve(part: slice) -> tuple[Array, Array]:
        return cut(packed.links, packed.roles, sources[part], sinks[part])

    parts = [slice(at, at + _PAIRS_PER_TASK) for at in range(0, len(firsts), _PAIRS_PER_TASK)]
    solved = in_threads(solve, parts, worthwhile=cut is not cuts.smallest_cuts)
    for part, (sizes, packed_members) in zip(parts, solved, strict=True):
        members, end = tuple(packed_members.tolist()), 0
        rows = zip(firsts[part].tolist(), seconds[part].tolist(), sizes.tolist(), strict=True)
        for first, second, size in rows:
            start, end = end, end + max(size, 0)
            yield first, second, members[start:end] if size >= 0 else None
