"""An outcome's risk by exposure: as observed, within strata, and under intervention."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from daglens._util.display import Displayable
from daglens._util.names import Names, name_set, require_disjoint
from daglens.errors import DaglensError, ImpossibleEvidenceError, LimitError, listed, quoted
from daglens.identification.adjustment import adjustment_sets
from daglens.models.inference.conditions import conditions
from daglens.models.inference.queries import expectation, in_order, listed_states, probability
from daglens.models.inference.unseen import unseen_shares
from daglens.models.model import Model, require_model
from daglens.models.sampling.likelihood_weighting import Estimate
from daglens.models.selection import POPULATION_ADVICE, Whose, whose
from daglens.models.values import Number, Value, condition_text, divided, yes_state

MAX_STRATA = 1_000
CRUDE, STRATUM, INTERVENTION = "crude", "stratum", "intervention"


@dataclass(frozen=True)
class RiskRow:
    """A risk is None where that exposure never occurs in the stratum."""

    kind: str
    stratum: Mapping[str, Value]
    exposed: Number | None
    unexposed: Number | None
    ratio: Number | None
    difference: Number | None


@dataclass(frozen=True, repr=False)
class RiskComparison(Displayable):
    """An outcome's risk by exposure: crude, in strata, and with the exposure set."""

    outcome: str  # such as "P(I=1)", or "E[Y]" for a number
    exposure: str
    exposed: Value
    unexposed: Value
    crude: RiskRow
    strata: tuple[RiskRow, ...]
    intervention: RiskRow
    whose: Whose | None = None
    unseen: Mapping[str, float] | None = None  # from a fitted model: see `unseen_shares`


def compare_risks(
    m: Model,
    exposure: str,
    outcome: str | Mapping[str, Any],
    strata: Names | None = None,
    *,
    exposed: Any = None,
    unexposed: Any = None,
    samples: int | None = None,
    seed: int | None = None,
    population: bool = False,
) -> RiskComparison:
    """The crude, stratum-specific and interventional risks, with their ratios and differences.

    Parameters
    ----------
    m
        The model.
    exposure
        A variable.
    outcome
        A yes-or-no variable, an event such as ``{"Y": "high"}``, or a number whose means are
        compared.
    strata
        The variables to stratify by; by default a minimal adjustment set.
    exposed
        The value that counts as exposed; by default 1 or "yes".
    unexposed
        The value to compare it with; by default the other one.
    samples
        Estimate from this many simulated rows, and not exactly. Each number then has a
        `.standard_error`.
    seed
        Makes the random numbers repeatable.
    population
        Ask about the whole population, and not only the rows that a selected variable keeps.

    Returns
    -------
    RiskComparison
        The two risks, their ratio and their difference in each of the three ways.

    Raises
    ------
    UnknownNameError
        If a variable or a state is not in the model.
    DaglensError
        If it is not clear which two values of the exposure to compare.
    NotExactError, LimitError
        If no exact answer is within reach.

    Examples
    --------
    >>> from daglens import parse_model
    >>> m = parse_model(
    ...     "old <- Bernoulli(1/2); drug <- Bernoulli(1/4 + old/2); dies <- Bernoulli(1/4 + old/2)"
    ... )
    >>> found = compare_risks(m, "drug", "dies")
    >>> found.crude.ratio, found.intervention.ratio
    (Fraction(5, 3), Fraction(1, 1))

    References
    ----------
    Hernán and Robins (2020), Causal Inference: What If, chapters 1 and 7.
    """
    require_model(m)
    m.require_variable(exposure)
    among = whose(m, population, do=[exposure])
    if population:
        m = m.without_selection
    arms = _arms(m, exposure, exposed, unexposed)
    if isinstance(outcome, str):
        m.require_variable(outcome)
        if (present := yes_state(m.states.get(outcome, ()))) is not None:
            outcome = {outcome: present}
    event = None if isinstance(outcome, str) else conditions(m, outcome, "outcome")
    ends, chosen = name_set(outcome), name_set(strata)
    if fixed := sorted(m.graph.selected & {exposure, *ends, *chosen}):
        raise DaglensError(
            f"{quoted(fixed[0])} is marked selected, so it does not vary in the selected rows. "
            f"{POPULATION_ADVICE}"
        )
    if strata is None:
        sets = adjustment_sets(m.graph, exposure, ends)
        chosen = next((s for s in itertools.islice(sets, 50) if m.states.keys() >= s), chosen)
    names = in_order(m, chosen) if chosen else []
    require_disjoint({"exposure": name_set(exposure), "outcome": ends, "strata": chosen})
    states = [listed_states(m, name) for name in names]
    if math.prod(map(len, states)) > MAX_STRATA:
        raise LimitError(f"{listed(names)} make more than {MAX_STRATA:,} strata. Name fewer.")

    seeds = itertools.repeat(None) if seed is None else itertools.count(seed * 10_000)

    def risk(given: dict[str, Value], do: dict[str, Value]) -> Any:
        how: dict[str, Any] = {"samples": samples, "seed": next(seeds)}
        try:
            if event is None:
                return expectation(m, str(outcome), given, do, **how)
            return probability(m, event, given, do, **how)
        except ImpossibleEvidenceError:
            return None

    def row(kind: str, stratum: dict[str, Value]) -> RiskRow:
        one, other = (
            risk({}, {exposure: arm})
            if kind == INTERVENTION
            else risk(stratum | {exposure: arm}, {})
            for arm in arms
        )
        return RiskRow(kind, stratum, one, other, *_contrasts(one, other))

    within = [
        row(STRATUM, dict(zip(names, v, strict=True))) for v in itertools.product(*states) if v
    ]
    label = (
        f"P({', '.join(condition_text(*i) for i in event.items())})" if event else f"E[{outcome}]"
    )
    occurring = tuple(r for r in within if (r.exposed, r.unexposed) != (None, None))
    unseen = unseen_shares(m, ends, [({}, {exposure: arm}) for arm in arms]) if m.fit else None
    return RiskComparison(
        label, exposure, *arms, row(CRUDE, {}), occurring, row(INTERVENTION, {}), among, unseen
    )


def _contrasts(one: Any, other: Any) -> tuple[Any, Any]:
    """The ratio and the difference. Simulated risks come from separate rows, so errors add."""
    if one is None or other is None:
        return None, None
    ratio, difference = divided(one, other) if other else None, one - other
    if not isinstance(one, Estimate):
        return ratio, difference
    errors = one.standard_error, other.standard_error
    if ratio is not None:
        ratio = Estimate(float(ratio), math.hypot(errors[0], ratio * errors[1]) / abs(other))
    return ratio, Estimate(difference, math.hypot(*errors))


def _arms(m: Model, exposure: str, exposed: Any, unexposed: Any) -> tuple[Any, Any]:
    if exposed is None and unexposed is None:
        exposed = yes_state(m.states.get(exposure, ()))
    arms = [
        a if a is None else conditions(m, {exposure: a}, "exposure")[exposure]
        for a in (exposed, unexposed)
    ]
    others = [state for state in m.states.get(exposure, ()) if state not in arms]
    if arms.count(None) == 1 == len(others):
        arms[arms.index(None)] = others[0]
    if None in arms or arms[0] == arms[1]:
        raise DaglensError(
            f"Say which two values of {quoted(exposure)} to compare: --exposed and --unexposed "
            "(exposed= and unexposed= in Python)."
        )
    return arms[0], arms[1]
