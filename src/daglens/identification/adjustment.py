"""What to adjust for, and why a set will or will not do. `effect` has the criterion."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from daglens._util.display import Displayable
from daglens._util.names import Names, name_set
from daglens.errors import listed, require_choice
from daglens.graphs.graph import Graph
from daglens.graphs.separation.d_separation import checked_sets, d_connected, d_separated
from daglens.graphs.separation.paths import COLLIDER, Path, PathFinder
from daglens.graphs.separation.separator_search import SeparatorSearch
from daglens.graphs.separation.separators import LazySets, why_unclosable
from daglens.identification.alternatives import Alternatives, alternatives
from daglens.identification.effect import DIRECT, TOTAL, Effect
from daglens.identification.recovery import MEANINGS, REWEIGHTED, SELECTED, whose_effect

_MOST_PATHS = 20


@dataclass(frozen=True, eq=False, repr=False)
class AdjustmentSets(LazySets):
    """Where no set exists this yields nothing, and `reason` says why."""

    effect: Effect
    kind: str
    include: frozenset[str]
    _search: SeparatorSearch
    _violators: list[str]  # what must be conditioned on, and yet may not be

    def _listing(self) -> Iterator[frozenset[str]]:
        if self._violators:
            return iter(())
        if self.kind == "optimal":
            return iter([] if self._search.nearest() is None else [self._optimal])
        return self._search.minimal() if self.kind == "minimal" else self._search.every()

    @cached_property
    def _optimal(self) -> frozenset[str]:
        """Add every usable variable that is independent of the exposure given the ancestral set,
        then keep the minimal separator nearest the outcome.
        """
        backdoor, sources, outcome = self.effect.separation
        given = self._search.ancestral_set()
        related = d_connected(backdoor, sources, given)
        given |= self._search.usable() - related - backdoor.descendants(outcome)
        nearest = given & d_connected(backdoor, outcome, given)
        return self.include | (nearest - backdoor.selected)

    @property
    def guaranteed(self) -> bool | None:
        """For the optimal set: whether it is proved to give the least variance of any valid set."""
        if self.kind != "optimal" or not self:
            return None
        effect, g = self.effect, self.effect.graph
        if self.include or g.selected or not effect.outcome <= effect.causal:
            return False
        parents = g.parents(effect.causal) - effect.forbidden - effect.exposure
        if parents.isdisjoint(effect.unmeasured) and not g.spouses(effect.causal):
            return True  # it is the optimum of the graph with nothing hidden
        single = len(effect.exposure) == len(effect.outcome) == 1
        return single and self._search.usable() <= self._search.ancestral_set()

    @property
    def reason(self) -> str | None:
        if self._violators:
            return _why_barred(self.effect, self._violators)
        if self:
            return None
        return why_unclosable(
            self.effect.graph, self._search.obstacle(), self.include, self.effect.why_barred
        )

    @cached_property
    def open_paths(self) -> tuple[Path, ...]:
        """The first of the non-causal paths that stay open whatever is adjusted for."""
        return () if self._violators else tuple(islice(self._search.unclosable(), _MOST_PATHS))

    @property
    def remedies(self) -> frozenset[str]:
        """The variables of which any one, if it were measured, would give a valid set."""
        candidates = self.effect.unmeasured - self.effect.forbidden
        return (
            self._search.remedies(self.open_paths[0], candidates)
            if self.open_paths
            else frozenset()
        )

    def whose(self, given: Names) -> str | None:
        """Whose effect one of these sets gives; None if no variable is selected.

        "selected" is the selected rows' only. "reweighted" is the population's too, once the set's
        distribution there is known. "both" needs nothing from outside the sample.
        """
        return whose_effect(self.effect, name_set(given))

    def alternatives(self, limit: int = 20) -> Alternatives:
        """Instruments and front-door sets for the same effect."""
        return alternatives(self.effect, limit)

    @property
    def notes(self) -> tuple[str, ...]:
        return _notes(self.effect) + (_population_note(self.effect, self.include) if self else ())


@dataclass(frozen=True, repr=False)
class AdjustmentCheck(Displayable):
    """True if the set is valid."""

    exposure: frozenset[str]
    outcome: frozenset[str]
    given: frozenset[str]
    effect: str
    valid: bool
    reason: str
    forbidden: tuple[
        str, ...
    ]  # the members, or selected variables, that must not be conditioned on
    open_paths: tuple[Path, ...]  # the first of the non-causal paths left open
    remedies: frozenset[str]  # adding any one of these makes the set valid
    notes: tuple[str, ...]
    graph: Graph
    whose: str | None = None  # for a valid set, as `AdjustmentSets.whose`
    population: bool = False  # whether the population's effect was asked for

    def __bool__(self) -> bool:
        return self.valid


def adjustment_sets(
    g: Graph,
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
        The diagram.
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
    """
    require_choice("kind", kind, ["minimal", "all", "optimal"])
    asked = Effect.of(g, exposure, outcome, effect, measured, population)
    required = _conditions(asked, include, "include") - g.selected
    violators = asked.forbidden_selection + sorted(required & asked.barred)
    return AdjustmentSets(asked, kind, required, asked.separator_search(required), violators)


def check_adjustment(
    g: Graph,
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
        The diagram.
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
    >>> graph = Graph([("drug", "bp"), ("bp", "stroke")])
    >>> check_adjustment(graph, "drug", "stroke", given="bp").reason
    'bp lies on the causal path drug -> bp -> stroke.'

    References
    ----------
    Shpitser, VanderWeele and Robins (2010), On the validity of covariate adjustment for estimating
        causal effects.
    """
    asked = Effect.of(g, exposure, outcome, effect, population=population)
    marked = g.adjusted - asked.exposure - asked.outcome
    conditions = _conditions(asked, marked if given is None else given, "given")
    violators = asked.forbidden_selection + sorted((conditions - g.selected) & asked.barred)
    finder = PathFinder.between(*asked.separation, conditions - g.selected)
    paths = tuple(islice(finder.open_paths(), _MOST_PATHS))
    faults = [_why_barred(asked, violators)] if violators else []
    if paths:
        opened = (
            f", since it conditions on {listed(paths[0].opened_by)}" if paths[0].opened_by else ""
        )
        faults.append(f"It leaves the path {paths[0].text} open{opened}.")
    notes = _notes(asked)
    late = sorted(conditions & g.descendants(asked.exposure))
    if late and not faults and effect == TOTAL:
        notes += (
            f"The older back-door criterion would refuse {listed(late)}, as a descendant of the "
            "exposure. The complete adjustment criterion, used here, shows that to be harmless.",
        )
    harmless = (
        "no descendant of the outcome" if effect == DIRECT else "no mediator or descendant of one"
    )
    closed = "other" if effect == DIRECT else "non-causal"
    merits, whose = f"It closes every {closed} path, and has {harmless}.", None
    if not faults and (whose := whose_effect(asked, conditions)):
        merits += f" It gives {MEANINGS[whose]}."
    if whose == SELECTED:
        notes += _population_note(asked, frozenset())
    return AdjustmentCheck(
        asked.exposure,
        asked.outcome,
        conditions,
        effect,
        valid=not faults,
        reason=" ".join(faults) or merits,
        forbidden=tuple(violators),
        open_paths=paths,
        remedies=_additions(asked, conditions - g.selected, paths[0])
        if paths and not violators
        else frozenset(),
        notes=notes,
        graph=g,
        whose=whose,
        population=asked.population,
    )


def _conditions(effect: Effect, names: Names, role: str) -> frozenset[str]:
    if not (names := name_set(names)):
        return names
    roles = ("exposure", "outcome", role)
    return checked_sets(effect.graph, effect.exposure, effect.outcome, names, roles)[2]


def _why_barred(effect: Effect, names: list[str]) -> str:
    selected = effect.graph.selected
    return " ".join(
        f"{f'The rows are selected on {name}, which' if name in selected else name} "
        f"{effect.why_barred(name)}."
        for name in names[:_MOST_PATHS]
    )


def _additions(effect: Effect, given: frozenset[str], path: Path) -> frozenset[str]:
    """A variable that makes the set valid must block `path`, so only its nodes are tried."""
    inner = zip(path.nodes[1:], path.roles, strict=False)
    blockers = frozenset(name for name, role in inner if role != COLLIDER) - effect.barred
    return frozenset(name for name in blockers if d_separated(*effect.separation, given | {name}))


def _notes(effect: Effect) -> tuple[str, ...]:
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


def _population_note(effect: Effect, include: frozenset[str]) -> tuple[str, ...]:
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
