"""What to adjust for, or why no set will do. `effect` has the criterion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from daglens._util.names import Names, name_set
from daglens.errors import listed, require_choice
from daglens.graphs.classes.paths import in_symbols_of
from daglens.graphs.diagram import DAG, PDAG, Diagram, Edge
from daglens.graphs.separation.d_separation import checked_sets
from daglens.graphs.separation.paths import Path
from daglens.graphs.separation.separator_search import SeparatorSearch
from daglens.graphs.separation.separators import LazySets, why_unclosable
from daglens.identification.alternatives import Alternatives, alternatives
from daglens.identification.effect import DIRECT, TOTAL, Effect
from daglens.identification.recovery import REWEIGHTED, whose_effect
from daglens.identification.unsettled import why_unsettled

MOST_PATHS = 20


@dataclass(eq=False, repr=False)
class AdjustmentSets(LazySets):
    """Where no set exists this yields nothing, and `reason` says why."""

    effect: Effect
    kind: str
    include: frozenset[str]
    _search: SeparatorSearch
    _violators: list[str]  # what must be conditioned on, and yet may not be
    _is_settled: bool

    def _listing(self) -> Iterator[frozenset[str]]:
        if self._violators or not self._is_settled:
            return iter(())
        if self.kind == "optimal":
            return iter(
                [] if self._search.nearest() is None else [self._search.nearest_the_sinks()]
            )
        return self._search.minimal() if self.kind == "minimal" else self._search.every()

    @property
    def guaranteed(self) -> bool | None:
        """For the optimal set: whether it is proved to give the least variance of any valid set."""
        if self.kind != "optimal" or not self:
            return None
        effect, g = self.effect, self.effect.graph
        if (
            self.include
            or g.selected
            or effect.diagram.kind not in (DAG, PDAG)
            or not effect.outcome <= effect.causal
        ):
            return False
        parents = g.parents(effect.causal) - effect.forbidden - effect.exposure
        if parents.isdisjoint(effect.unmeasured) and not g.spouses(effect.causal):
            return True  # it is the optimum of the graph with nothing hidden
        single = len(effect.exposure) == len(effect.outcome) == 1
        return single and self._search.usable() <= self._search.ancestral_set()

    @property
    def unsettled(self) -> tuple[Edge, ...]:
        """In a class of diagrams, the edges whose direction would settle the effect."""
        return () if self._is_settled else why_unsettled(self.effect).edges

    @property
    def reason(self) -> str | None:
        if not self._is_settled:
            return why_unsettled(self.effect).reason
        if self._violators:
            return why_any_barred(self.effect, self._violators)
        if self:
            return None
        obstacle = in_symbols_of(self.effect.diagram, self._search.obstacle())
        return why_unclosable(self.effect.graph, obstacle, self.include, self.effect.why_barred)

    @cached_property
    def open_paths(self) -> tuple[Path, ...]:
        """The first of the non-causal paths that stay open whatever is adjusted for."""
        return tuple(in_symbols_of(self.effect.diagram, path) for path in self._unclosable)

    @cached_property
    def _unclosable(self) -> tuple[Path, ...]:
        is_barred = self._violators or not self._is_settled
        return () if is_barred else tuple(islice(self._search.unclosable(), MOST_PATHS))

    @property
    def remedies(self) -> frozenset[str]:
        """The variables of which any one, if it were measured, would give a valid set."""
        candidates = self.effect.unmeasured - self.effect.forbidden
        return (
            self._search.remedies(self._unclosable[0], candidates)
            if self._unclosable
            else frozenset()
        )

    def whose(self, given: Names) -> str | None:
        """Whose effect one of these sets gives; None if no variable is selected.

        "selected" is the selected rows' only. "reweighted" is the population's too, once the set's
        distribution there is known. "both" needs nothing from outside the sample.
        """
        return whose_effect(self.effect, name_set(given))

    def alternatives(self, limit: int = 20) -> Alternatives:
        """Instruments, front-door sets and any other formula for the same effect."""
        return alternatives(self.effect, limit)

    @property
    def notes(self) -> tuple[str, ...]:
        if not self._is_settled:
            return ()
        return notes_on(self.effect) + (population_note(self.effect, self.include) if self else ())


def adjustment_sets(
    g: Diagram,
    exposure: Names | None = None,
    outcome: Names | None = None,
    kind: str = "minimal",
    effect: str = TOTAL,
    include: Names = (),
    measured: Names | None = None,
    *,
    population: bool = False,
) -> AdjustmentSets:
    """The sets to adjust for. The graph's adjusted marks play no part.

    For each, P(y | do(x)) is the sum over z of P(y | x, z) P(z). With a selected variable that
    is the effect in the selected rows, and `whose` says if a set gives the population's too.

    Parameters
    ----------
    g
        The diagram; or a class of diagrams, for the sets that are valid in all of them.
    exposure
        One name or several; by default the graph's exposure marks.
    outcome
        Likewise; by default its outcome marks.
    kind
        "minimal", "all", or the "optimal" one, which gives the least variance.
    effect
        "total", or "direct", which assumes linear effects.
    include
        Variables that each set must have.
    measured
        The only variables that may be used; by default all that are not latent.
    population
        Ask for the whole population's effect, from the selected rows, and not for their own.

    Returns
    -------
    AdjustmentSets
        A lazy list of sets. Where none exists it is false, and has a `reason`.

    Raises
    ------
    UnknownNameError
        If a name is not in the graph.
    DaglensError
        If there is no exposure or no outcome, or they overlap.

    Examples
    --------
    >>> from daglens import Graph
    >>> graph = Graph([("age", "drug"), ("age", "stroke"), ("drug", "stroke"), ("gene", "stroke")])
    >>> [sorted(found) for found in adjustment_sets(graph, "drug", "stroke")]
    [['age']]
    >>> sorted(next(adjustment_sets(graph, "drug", "stroke", kind="optimal")))
    ['age', 'gene']

    References
    ----------
    Shpitser, VanderWeele and Robins (2010), On the validity of covariate adjustment for estimating
        causal effects.
    Henckel, Perković and Maathuis (2022), Graphical criteria for efficient total effect estimation
        via adjustment in causal linear models.
    Correa, Tian and Bareinboim (2018), Generalized adjustment under confounding and selection
        biases.
    Perković, Textor, Kalisch and Maathuis (2018), Complete graphical characterization and
        construction of adjustment sets in Markov equivalence classes of ancestral graphs.
    """
    require_choice("kind", kind, ["minimal", "all", "optimal"])
    asked = Effect.of(g, exposure, outcome, effect, measured, population)
    required = conditions_of(asked, include, "include") - g.selected
    violators = asked.forbidden_selection + sorted(required and required & asked.barred)
    search = asked.separator_search(required)
    return AdjustmentSets(asked, kind, required, search, violators, asked.is_settled)


def conditions_of(effect: Effect, names: Names, role: str) -> frozenset[str]:
    if not (names := name_set(names)):
        return names
    roles = ("exposure", "outcome", role)
    return checked_sets(effect.graph, effect.exposure, effect.outcome, names, roles)[2]


def why_any_barred(effect: Effect, names: Sequence[str]) -> str:
    selected = effect.graph.selected
    return " ".join(
        f"{f'The rows are selected on {name}, which' if name in selected else name} "
        f"{effect.why_barred(name)}."
        for name in names[:MOST_PATHS]
    )


def notes_on(effect: Effect) -> tuple[str, ...]:
    notes = []
    if effect.kind == DIRECT:
        notes.append(
            "This is the single-door criterion, which assumes that all effects are linear."
        )
    elif not effect.causal:
        notes.append(
            "No causal path leads from the exposure to the outcome: the diagram says that the "
            "effect is zero."
        )
    return tuple(notes)


def population_note(effect: Effect, include: frozenset[str]) -> tuple[str, ...]:
    """A set for the population's effect, or why there is none, where the rows are selected."""
    if not effect.graph.selected or effect.population or effect.kind == DIRECT:
        return ()
    search = replace(effect, population=True).separator_search(include)
    if (found := search.nearest()) is None:
        why = why_unclosable(effect.graph, search.obstacle(), include, effect.why_barred)
        return (f"No set gives the population's effect. {why}",)
    if not found:
        return ("The population's effect needs no adjustment.",)
    shares = (
        ", with shares from outside the sample" if whose_effect(effect, found) == REWEIGHTED else ""
    )
    return (
        f"For the population's effect, adjust for {listed(sorted(found))}{shares}. --population "
        "(population=True in Python) lists such sets.",
    )
