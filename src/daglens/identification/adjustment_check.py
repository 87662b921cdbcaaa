"""Whether one set will do for adjustment, and why. `effect` has the criterion."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from daglens._util.display import Displayable
from daglens._util.names import Names, name_set
from daglens.errors import listed
from daglens.graphs.classes.graph_class import GraphClass
from daglens.graphs.classes.paths import in_symbols_of
from daglens.graphs.diagram import Diagram, Edge
from daglens.graphs.separation.back_door import closes_back_doors
from daglens.graphs.separation.d_separation import d_separated
from daglens.graphs.separation.paths import COLLIDER, Path, PathFinder
from daglens.identification.adjustment import (
    MOST_PATHS,
    conditions_of,
    notes_on,
    population_note,
    why_any_barred,
)
from daglens.identification.effect import DIRECT, TOTAL, Effect
from daglens.identification.recovery import MEANINGS, SELECTED, whose_effect
from daglens.identification.unsettled import why_unsettled


@dataclass(repr=False, unsafe_hash=True)  # not frozen, which would take as long as the verdict
class AdjustmentCheck(Displayable):
    """True if the set is valid. The reasons are worked out when first asked for."""

    graph: Diagram
    exposure: frozenset[str]
    outcome: frozenset[str]
    given: frozenset[str]
    effect: str = TOTAL
    population: bool = False  # whether the population's effect was asked for
    _known_valid: bool | None = field(default=None, compare=False)

    @property
    def valid(self) -> bool:
        return not self._faults if self._known_valid is None else self._known_valid

    def __bool__(self) -> bool:
        return self.valid

    @cached_property
    def _asked(self) -> Effect:
        return Effect.of(
            self.graph, self.exposure, self.outcome, self.effect, None, self.population
        )

    @property
    def _chosen(self) -> frozenset[str]:
        return self.given - self.graph.selected

    @cached_property
    def unsettled(self) -> tuple[Edge, ...]:
        """In a class of diagrams, the edges whose direction would settle the effect."""
        return () if self._asked.is_settled else why_unsettled(self._asked).edges

    @property
    def forbidden(self) -> tuple[str, ...]:
        """The members, or selected variables, that must not be conditioned on."""
        if self.unsettled:
            return ()
        return (*self._asked.forbidden_selection, *sorted(self._chosen & self._asked.barred))

    @cached_property
    def _left_open(self) -> tuple[Path, ...]:
        finder = PathFinder.between(*self._asked.separation, self._chosen)
        return () if self.unsettled else tuple(islice(finder.open_paths(), MOST_PATHS))

    @cached_property
    def open_paths(self) -> tuple[Path, ...]:
        """The first of the non-causal paths left open."""
        return tuple(in_symbols_of(self.graph, path) for path in self._left_open)

    @cached_property
    def _faults(self) -> list[str]:
        if self.unsettled:
            return [why_unsettled(self._asked).reason]
        faults = [why_any_barred(self._asked, self.forbidden)] if self.forbidden else []
        for path in self.open_paths[:1]:
            opened = f", since it conditions on {listed(path.opened_by)}" if path.opened_by else ""
            faults.append(f"It leaves the path {path.text} open{opened}.")
        return faults

    @property
    def reason(self) -> str:
        if not self.valid:
            return " ".join(self._faults)
        merits = (
            "It closes every other path, and has no descendant of the outcome."
            if self.effect == DIRECT
            else "It closes every non-causal path, and has no mediator or descendant of one."
        )
        return f"{merits} It gives {MEANINGS[self.whose]}." if self.whose else merits

    @property
    def whose(self) -> str | None:
        """For a valid set, as `AdjustmentSets.whose`."""
        return whose_effect(self._asked, self.given) if self.valid else None

    @property
    def remedies(self) -> frozenset[str]:
        """Adding any one of these makes the set valid. It must block the first open path."""
        if self.forbidden or not self._left_open:
            return frozenset()
        path, asked = self._left_open[0], self._asked
        inner = zip(path.nodes[1:], path.roles, strict=False)
        blockers = {name for name, role in inner if role != COLLIDER} - asked.barred
        return frozenset(n for n in blockers if d_separated(*asked.separation, self._chosen | {n}))

    @property
    def notes(self) -> tuple[str, ...]:
        if self.unsettled:
            return ()
        notes = notes_on(self._asked)
        late = sorted(self.given & self._asked.graph.descendants(self.exposure))
        if late and self.valid and self.effect == TOTAL:
            notes += (
                f"The older back-door criterion would refuse {listed(late)}, as a descendant of "
                "the exposure. The complete adjustment criterion, used here, shows that to be "
                "harmless.",
            )
        return notes + (population_note(self._asked, frozenset()) if self.whose == SELECTED else ())


def check_adjustment(
    g: Diagram,
    exposure: Names | None = None,
    outcome: Names | None = None,
    given: Names | None = None,
    effect: str = TOTAL,
    *,
    population: bool = False,
) -> AdjustmentCheck:
    """Whether adjusting for a set gives the effect.

    Parameters
    ----------
    g
        The diagram; or a class of diagrams, in all of which the set must be valid.
    exposure
        One name or several; by default the graph's exposure marks.
    outcome
        Likewise; by default its outcome marks.
    given
        The set; by default the variables marked adjusted.
    effect
        "total", or "direct", which assumes linear effects.
    population
        Ask for the whole population's effect, from the selected rows, and not for their own.

    Returns
    -------
    AdjustmentCheck
        True if it does, with the reason, any open paths, and what adding would mend. With a
        selected variable, `whose` says whose effect it gives.

    Raises
    ------
    UnknownNameError
        If a name is not in the graph.
    DaglensError
        If there is no exposure or no outcome, or they overlap.

    Examples
    --------
    >>> from daglens import Graph
    >>> graph = Graph([("drug", "bp"), ("bp", "stroke")])
    >>> check_adjustment(graph, "drug", "stroke", given="bp").reason
    'bp lies on the causal path drug -> bp -> stroke.'

    References
    ----------
    Shpitser, VanderWeele and Robins (2010), On the validity of covariate adjustment for estimating
        causal effects.
    """
    # The usual question takes less time to answer than to validate, so it is tried first.
    valid = closes_back_doors(g, exposure, outcome, given) if effect == TOTAL else None
    if valid is not None:
        x, y = name_set(exposure), name_set(outcome)
        if valid and isinstance(g, GraphClass):
            valid = g.first_edges.settle(x, y)
        return AdjustmentCheck(g, x, y, name_set(given), TOTAL, False, valid)
    asked = Effect.of(g, exposure, outcome, effect, population=population)
    marked = g.adjusted - asked.exposure - asked.outcome
    conditions = conditions_of(asked, marked if given is None else given, "given")
    return AdjustmentCheck(g, asked.exposure, asked.outcome, conditions, effect, asked.population)
