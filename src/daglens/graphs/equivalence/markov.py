"""Markov equivalence: diagrams that no test of independence can tell apart.

Two DAGs imply the same independences exactly when they have the same edges, ignoring direction,
and the same colliders with unjoined parents. Latents and `<->` count here as explicit nodes, as if
they could be measured. With selection, the same holds of what `selected_rows` leaves of each DAG.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from daglens._util.display import Displayable
from daglens.errors import DaglensError, listed, quoted
from daglens.graphs.classes.graph_class import GraphClass, pdag_edges
from daglens.graphs.diagram import MAG, PAG, PDAG, Diagram, Pair, one_dag_needed, require_diagram
from daglens.graphs.equivalence import chordal
from daglens.graphs.equivalence.observed import observed_difference
from daglens.graphs.equivalence.selected_rows import among_selected
from daglens.graphs.explicit import explicit
from daglens.graphs.graph import Graph
from daglens.graphs.separation.separators import separators
from daglens.kernels.graphs.search import UP
from daglens.statement import Statement


@dataclass(frozen=True, eq=False, repr=False)
class EquivalenceClass(GraphClass):
    """A PDAG that iterates lazily over its DAGs. `directed` has the arrows that they all share.

    With selection, they are the DAGs in which no edge meets a selected variable, and which imply
    what the diagram implies among its selected rows. There may be none.
    """

    hidden: tuple[str, ...]
    graph: Graph  # the diagram, with its hidden nodes drawn
    selection: tuple[str, ...] = ()  # the variables that the diagram marks selected
    population: bool = False  # whether the selection was set aside

    @cached_property
    def _neighbours(self) -> dict[int, set[int]]:
        index, neighbours = self.graph.packed.index, defaultdict(set)
        for first, second in self.undirected:
            neighbours[index[first]].add(index[second])
            neighbours[index[second]].add(index[first])
        return dict(neighbours)

    @cached_property
    def _has_members(self) -> bool:
        return not self.graph.selected or chordal.is_chordal(self._neighbours)

    @cached_property
    def size(self) -> int:
        """The number of DAGs, found in polynomial time without listing them."""
        return chordal.count_orientations(self._neighbours) if self._has_members else 0

    def __iter__(self) -> Iterator[Graph]:
        names = self.graph.packed.names
        for arrows in chordal.orientations(self._neighbours) if self._has_members else ():
            chosen = [(names[tail], names[head]) for tail, head in arrows]
            yield self.graph.replace(edges=sorted([*self.directed, *chosen]))


@dataclass(frozen=True, repr=False)
class Equivalence(Displayable):
    """True if two graphs are equivalent. If not, `statement` holds in just one of them."""

    equivalent: bool
    statement: Statement | None
    holds_in: str | None  # "first" or "second"
    hidden: tuple[str, ...]
    selected: tuple[str, ...] = ()  # in either graph
    population: bool = False  # whether the selection was set aside
    observed: bool = False  # whether only the observed variables were compared

    def __bool__(self) -> bool:
        return self.equivalent


def equivalence_class(g: Diagram, *, population: bool = False) -> EquivalenceClass:
    """The DAGs that imply the same independences as `g`, among its selected rows.

    Parameters
    ----------
    g
        The diagram, or a PDAG.
    population
        Speak of the whole population, in which a selected variable is one like any other.

    Returns
    -------
    EquivalenceClass
        The arrows that all share, the edges that vary, and lazily the DAGs.

    Raises
    ------
    DaglensError
        If `g` is a MAG or a PAG, whose class `to_pag` gives.

    Examples
    --------
    >>> found = equivalence_class(Graph([("a", "b"), ("b", "c"), ("d", "c")]))
    >>> found.directed, found.undirected, found.size
    ((('b', 'c'), ('d', 'c')), (('a', 'b'),), 2)

    References
    ----------
    Chickering (1995), A transformational characterization of equivalent Bayesian network
        structures.
    Wienöbst, Bannach and Liśkiewicz (2021), Polynomial-time algorithms for counting and sampling
        Markov equivalent DAGs.
    """
    require_diagram(g)
    if g.kind in (MAG, PAG):
        raise one_dag_needed("A PDAG, or a list of equivalent DAGs,", g.kind)
    whole = explicit(_asked(g, population))
    arrows, ties = among_selected(whole)
    packed, names = arrows.packed, arrows.packed.names
    parents = [set(packed.neighbours(node, UP)) for node in range(packed.size)]
    rank = {node: at for at, node in enumerate(packed.order)}
    compelled: dict[int, set[int]] = {}
    # Chickering (1995): the arrows into a node are settled by its latest parent.
    for node in packed.order:
        compelled[node] = parents[node]
        if parents[node]:
            latest = max(parents[node], key=rank.__getitem__)
            if compelled[latest] <= parents[node] <= parents[latest] | {latest}:
                compelled[node] = compelled[latest]
            elif ties and ties.issuperset(combinations(sorted(names[p] for p in parents[node]), 2)):
                compelled[node] = set()  # its parents are all joined, so it is no collider
    directed = [(names[p], names[node]) for node, fixed in compelled.items() for p in fixed]
    undirected = [
        (names[min(p, node)], names[max(p, node)])
        for node in compelled
        for p in parents[node] - compelled[node]
    ]
    return EquivalenceClass(
        PDAG,
        whole,
        pdag_edges(sorted(directed), sorted([*undirected, *ties])),
        tuple(sorted(whole.latent)),
        whole,
        tuple(sorted(g.selected)),
        population,
    )


def _asked(g: Diagram, population: bool) -> Graph:
    dag = g.representative
    return dag.replace(selected=()) if population and g.selected else dag


def equivalent(
    first: Diagram, second: Diagram, *, observed: bool = False, population: bool = False
) -> Equivalence:
    """Whether two graphs imply the same independences, with one that tells them apart if not.

    Each graph speaks of its own selected rows, in which a selected variable is constant.

    Parameters
    ----------
    first
        A diagram, or a class of diagrams.
    second
        Another, on the same variables.
    observed
        Compare only the independences among the observed variables, which are all that data can
        test. A MAG or a PAG is always compared so. Otherwise hidden variables count as measured.
    population
        Speak of the whole population, in which a selected variable is one like any other.

    Returns
    -------
    Equivalence
        True if they do. If not, its `statement` holds in just one of them.

    Raises
    ------
    DaglensError
        If an observed variable is in only one of them.

    Examples
    --------
    >>> found = equivalent(Graph([("a", "b"), ("b", "c")]), Graph([("a", "b"), ("c", "b")]))
    >>> bool(found), str(found.statement), found.holds_in
    (False, 'a _||_ c | b', 'first')

    References
    ----------
    Verma and Pearl (1990), Equivalence and synthesis of causal models.
    """
    require_diagram(first)
    require_diagram(second)
    dags = _asked(first, population), _asked(second, population)
    selected = tuple(sorted(first.selected | second.selected))
    if observed or {first.kind, second.kind} & {MAG, PAG}:
        if odd := sorted(set(dags[0].observed) ^ set(dags[1].observed)):
            raise DaglensError(f"Only one of the two graphs observes {listed(map(quoted, odd))}.")
        statement, side = observed_difference(*dags) or (None, 0)
        holds_in = ("first", "second")[side] if statement else None
        return Equivalence(not statement, statement, holds_in, (), selected, population, True)
    wholes = list(map(explicit, dags))
    hidden = wholes[0].latent | wholes[1].latent
    unmeasured = hidden | wholes[0].selected | wholes[1].selected
    if odd := sorted(set(first.nodes).symmetric_difference(second.nodes) - unmeasured):
        raise DaglensError(f"Only one of the two graphs has {listed(map(quoted, odd))}.")
    nodes = {*wholes[0].nodes, *wholes[1].nodes}
    graphs = [Graph(whole.edges, nodes, selected=whole.selected) for whole in wholes]
    arrows, ties = zip(*map(among_selected, graphs), strict=True)
    skeletons = [
        tied | {(min(pair), max(pair)) for pair in graph.edges}
        for graph, tied in zip(arrows, ties, strict=True)
    ]
    context = tuple(sorted(hidden)), selected, population
    if differing := skeletons[0] ^ skeletons[1]:
        pair = min(differing, key=lambda pair: (not unmeasured.isdisjoint(pair), pair))
        side = int(pair in skeletons[0])
    elif differing := _collider_ends(arrows[0], arrows[1], skeletons[0]):
        pair, side = min(differing), 0
    else:
        return Equivalence(True, None, None, *context)
    # Any separator will do: the other graph joins the pair, or treats their middle the other way.
    is_constant = not graphs[side].selected.isdisjoint(pair)
    given = (
        frozenset()
        if is_constant
        else next(separators(graphs[side], pair[0], pair[1], kind="smallest"))
    )
    statement = Statement(frozenset(pair[:1]), frozenset(pair[1:]), given)
    return Equivalence(False, statement, ("first", "second")[side], *context)


def _collider_ends(first: Graph, second: Graph, skeleton: set[Pair]) -> set[Pair]:
    """The unjoined pairs that have a common child in one graph that they lack in the other."""
    ends = set()
    for node in range(first.packed.size):
        parents = [graph.packed.neighbours(node, UP) for graph in (first, second)]
        if parents[0] != parents[1]:
            one, other = (set(combinations(some, 2)) for some in parents)
            ends |= {(first.packed.names[a], first.packed.names[b]) for a, b in one ^ other}
    return ends - skeleton
