"""Fits a variable as a linear or logistic regression on its parents."""

import math
from collections.abc import Mapping, Sequence

from daglens.errors import DataError, LimitError, listed, quoted
from daglens.models.fitting.summary import FittedVariable
from daglens.models.mechanism import States
from daglens.models.regression import Predictor, Regression
from daglens.stats.regression.glm import (
    StandardisedDesign,
    least_squares,
    logistic_regression,
)
from daglens.tables.table import Table

MAX_COEFFICIENTS = 2_000


def fit_regression(
    table: Table, name: str, parents: tuple[str, ...], states: Mapping[str, States]
) -> tuple[Regression, FittedVariable]:
    """A categorical parent enters through each of its states but the first."""
    terms: list[Predictor] = [
        (parent, state)
        for parent in parents
        for state in (states[parent][1:] if parent in states else [None])
    ]
    outputs = len(states[name]) - 1 if name in states else 1
    if outputs * (1 + len(terms)) > MAX_COEFFICIENTS:
        raise LimitError(
            f"The regression of {quoted(name)} would have more than the limit of "
            f"{MAX_COEFFICIENTS:,} coefficients."
        )
    design = StandardisedDesign(table, name, list(dict.fromkeys(parent for parent, _ in terms)))
    rank, notices = design.rank, []
    if rank <= len(terms):
        unseen = _unseen(design, terms, {p: states[p] for p in parents if p in states})
        notices.append(
            f"No row that has {name} has {listed(unseen)}, so its estimates there mean nothing."
            if unseen
            else f"The parents of {name} are collinear, so their effects cannot be told apart."
        )
    if name in states:
        coefficients, log_likelihood, settled = logistic_regression(design, outputs, 1 + len(terms))
        sd, parameters = 0.0, outputs * rank
        if not settled:
            notices.append(
                f"Some values of its parents rule out a state of {name}, so some of its "
                "coefficients have no finite estimate. Its probabilities still hold."
            )
    else:
        coefficients, sd = least_squares(design)
        if not sd:
            raise DataError(
                f"{quoted(name)} is "
                f"{'an exact linear function of its parents' if parents else 'constant'} in these "
                "rows, so no noise is left to fit."
            )
        parameters, log_likelihood = rank + 1, -design.n * (math.log(2 * math.pi * sd * sd) + 1) / 2
    kind, notice = "logistic" if name in states else "linear", " ".join(notices) or None
    return (
        Regression(parents, tuple(terms), design.in_own_units(coefficients), sd, states.get(name)),
        FittedVariable(name, kind, design.n, parameters, log_likelihood, (), notice),
    )


def _unseen(
    design: StandardisedDesign, terms: Sequence[Predictor], states: Mapping[str, States]
) -> list[str]:
    """The states of categorical parents that no complete row has."""
    shares = dict(zip(terms, design.centre[1:, 0].tolist(), strict=True))
    for parent, (first, *others) in states.items():
        shares[parent, first] = 1 - sum(shares[parent, state] for state in others)
    absent = (term for term, share in shares.items() if share * design.n < 0.5)
    return sorted(f"{parent}={state}" for parent, state in absent if state is not None)
