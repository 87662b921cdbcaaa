"""Instrumental variables, conditional ones too."""

from collections.abc import Iterator
from dataclasses import dataclass

from daglens._util.display import Displayable
from daglens._util.lazy import LazyList, LazySearch
from daglens._util.names import Names
from daglens.errors import DaglensError
from daglens.graphs.graph import Graph, require_graph
from daglens.graphs.separation.d_separation import d_separated
from daglens.graphs.separation.separator_search import SeparatorSearch
from daglens.identification.effect import TOTAL, Effect


@dataclass(frozen=True, slots=True)
class Instrument(Displayable):
    """Given `given`, it is related to the exposure, and to the outcome only through that."""

    variable: str
    given: frozenset[str]


def instruments(
    g: Graph,
    exposure: Names | None = None,
    outcome: Names | None = None,
    effect: str = TOTAL,
    measured: Names | None = None,
) -> LazyList[Instrument]:
    """Each variable that is an instrument alone, or given some ancestors of it or of the outcome.

    If any variable is an instrument given any set, one is found. Using one needs more than the
    graph, such as linear or monotone effects.

    Parameters
    ----------
    g
        The diagram.
    exposure
        One name or several; by default the graph's exposure marks.
    outcome
        Likewise; by default its outcome marks.
    effect
        "total", or "direct", which assumes linear effects.
    measured
        The only variables that may be used; by default all that are not latent.

    Returns
    -------
    lazy list of Instrument
        Each has its `variable`, and the set that must be `given`.

    Raises
    ------
    UnknownNameError
        If a name is not in the graph.
    DaglensError
        Unless there is one exposure and one outcome.

    Examples
    --------
    >>> graph = Graph([("lottery", "army"), ("army", "wage")], bidirected=[("army", "wage")])
    >>> [found.variable for found in instruments(graph, "army", "wage")]
    ['lottery']

    References
    ----------
    van der Zander, Textor and Liśkiewicz (2015), Efficiently finding conditional instruments for
        causal inference.
    """
    asked = Effect.of(require_graph(g, "An instrument"), exposure, outcome, effect, measured)
    if len(asked.exposure) > 1 or len(asked.outcome) > 1:
        raise DaglensError("Instruments are found for one exposure and one outcome at a time.")
    return LazySearch(lambda: search_instruments(asked))


def search_instruments(effect: Effect) -> Iterator[Instrument]:
    g = effect.graph
    if effect.forbidden_selection:
        return
    barred = effect.barred | effect.exposure | effect.outcome
    search = SeparatorSearch.between(effect.backdoor_graph, effect.outcome, (), exclude=barred)
    for name in sorted(set(g.nodes) - barred - g.selected):
        given = search.towards(name).nearest()
        if given is not None and not d_separated(g, effect.exposure, name, given):
            yield Instrument(name, given)
