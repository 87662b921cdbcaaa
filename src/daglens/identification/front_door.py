"""Sets of mediators that meet the front-door criterion."""

from collections import deque
from collections.abc import Iterator

from daglens._util.lazy import LazyList, LazySearch
from daglens._util.names import Names
from daglens.graphs.graph import Graph, require_graph
from daglens.graphs.separation.d_separation import d_connected
from daglens.identification.effect import TOTAL, Effect


def front_door_sets(
    g: Graph,
    exposure: Names | None = None,
    outcome: Names | None = None,
    measured: Names | None = None,
) -> LazyList[frozenset[str]]:
    """The minimal sets of mediators that meet Pearl's front-door criterion, lazily.

    Such a set lies on every causal path, has no open back-door path from the exposure, and none to
    the outcome once the exposure is conditioned on.

    Parameters
    ----------
    g
        The diagram.
    exposure
        One name or several; by default the graph's exposure marks.
    outcome
        Likewise; by default its outcome marks.
    measured
        The only variables that may be used; by default all that are not latent.

    Returns
    -------
    lazy list of frozenset
        Empty if the graph has a selected variable.

    Raises
    ------
    UnknownNameError
        If a name is not in the graph.
    DaglensError
        If there is no exposure or no outcome, or they overlap.

    Examples
    --------
    >>> graph = Graph([("smoke", "tar"), ("tar", "cancer")], bidirected=[("smoke", "cancer")])
    >>> list(front_door_sets(graph, "smoke", "cancer"))
    [frozenset({'tar'})]

    References
    ----------
    Pearl (2009), Causality, 2nd edition, section 3.3.2.
    """
    asked = Effect.of(require_graph(g, "A front-door set"), exposure, outcome, TOTAL, measured)
    return LazySearch(lambda: filter(None, search_front_doors(asked)))


def search_front_doors(effect: Effect) -> Iterator[frozenset[str] | None]:
    """Yields each minimal set, and None for each branch that has no new one.

    Another minimal set must leave out a member of each set found, which gives the branches.
    """
    usable = _usable(effect)
    found: list[frozenset[str]] = []
    queue, tried = deque([frozenset[str]()]), set()
    while queue:
        left_out = queue.popleft()
        if chosen := next(filter(left_out.isdisjoint, found), None):
            yield None
        else:
            if chosen := _minimal_front_door(effect, usable - left_out):
                found.append(chosen)
            yield chosen
        for name in sorted(chosen or ()):
            if (branch := left_out | {name}) not in tried:
                tried.add(branch)
                queue.append(branch)


def first_front_door(effect: Effect) -> frozenset[str] | None:
    return _minimal_front_door(effect, _usable(effect))


def _usable(effect: Effect) -> frozenset[str]:
    """The measured causes of the outcome that have no open back door from the exposure."""
    g, x, y = effect.graph, effect.exposure, effect.outcome
    if g.selected or not effect.causal:
        return frozenset()
    return g.ancestors(y) - d_connected(g.without_arrows(x), x) - effect.unmeasured - y


def _minimal_front_door(effect: Effect, allowed: frozenset[str]) -> frozenset[str] | None:
    chosen = _largest_front_door(effect, allowed)
    for name in sorted(chosen or ()):
        if chosen and name in chosen:
            chosen = _largest_front_door(effect, chosen - {name}) or chosen
    return chosen


def _largest_front_door(effect: Effect, members: frozenset[str]) -> frozenset[str] | None:
    """Drop members with an open back door to the outcome until none has; None if too few remain."""
    g, x, y = effect.graph, effect.exposure, effect.outcome
    while members and y.isdisjoint(g.descendants(x, avoiding=members)):
        if not (leaking := members & d_connected(g.without_arrows(members), y, x)):
            return members
        members -= leaking
    return None
