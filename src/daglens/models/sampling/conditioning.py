"""Draws the evidence and its ancestors from their exact conditional distribution."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import LimitError
from daglens.kernels.models import schedule as plan
from daglens.models.inference.conditions import ConditionedModel
from daglens.models.inference.elimination import Elimination
from daglens.models.inference.mixture import components
from daglens.models.inference.network import EliminationResult, Network
from daglens.models.linear_forms import NoiseTerm, mean_of, weights_of
from daglens.models.mechanism import Evaluation, ProbabilityTable
from daglens.models.sampling.simulator import SimulatedRows

EvidenceSampler = Callable[[SimulatedRows], None]
_MOST_PRODUCTS = 1e8


def finite_start(conditioned: ConditionedModel) -> EvidenceSampler:
    """An elimination, read backwards, is a network that has the evidence built in."""
    solver = Elimination(conditioned)
    run = solver.run((), weigh_all=True)
    if run.plan.products > _MOST_PRODUCTS:
        raise LimitError("The conditional tables are too large to hold.")
    tables = dict(_conditional_tables(solver.network, run))
    states = conditioned.model.states
    fixed = {name: states[name][code] for name, code in solver.seen.items() if name in states}

    def start(block: SimulatedRows) -> None:
        for name, value in fixed.items():
            block.fix(name, value)
        for name, table in tables.items():
            block.draw(name, table)

    return start


def _conditional_tables(
    network: Network, run: EliminationResult
) -> Iterator[tuple[str, ProbabilityTable]]:
    steps, work = run.plan.steps, run.work
    for left, right, _, _, first, end in steps[:0:-1].tolist():
        axes = run.plan.axes[first:end]
        summed = axes[:, plan.OUT_STRIDE] == 0
        if left < 0 or not summed.any():
            continue
        axes = axes[summed.argsort(kind="stable")]
        one, other = (
            work[steps[step, plan.PLACE] + _offsets(axes, side)]
            for step, side in ((left, plan.LEFT_STRIDE), (right, plan.RIGHT_STRIDE))
        )
        weights = one + other if run.logs else one * other
        if run.logs:
            inner = tuple(range(-summed.sum(), 0))
            weights = np.exp(weights - weights.max(axis=inner, keepdims=True).clip(-1e300))
        names, found = [network.names[v] for v in axes[:, plan.VARIABLE]], []
        for _ in range(summed.sum()):
            name, totals = names.pop(), weights.sum(axis=-1, keepdims=True)
            rows = (weights / np.where(totals > 0, totals, 1)).astype(float, copy=False)
            found.append((name, ProbabilityTable(network.tables[name].states, rows, names)))
            weights = totals[..., 0]
        yield from reversed(found)


def _offsets(axes: Array, side: int) -> Array:
    """Where each cell of a step's input is. An axis that the input lacks has length 1."""
    lengths = np.where(axes[:, side], axes[:, plan.SIZE], 1)
    grids = np.indices(lengths.tolist(), sparse=True)
    return np.asarray(sum(grid * stride for grid, stride in zip(grids, axes[:, side], strict=True)))


def linear_start(conditioned: ConditionedModel) -> EvidenceSampler:
    """Each row picks a component of the mixture, and fresh noise for its forms."""
    model = conditioned.model
    names = model.ancestors(conditioned.given)
    found = components(conditioned, names, Evaluation())
    bounds = np.cumsum([float(component.weight) for component in found])[:-1]

    def start(block: SimulatedRows) -> None:
        picks = np.searchsorted(bounds, block.random.random(block.size), side="right")
        columns = {name: np.empty(block.size) for name in names}
        for pick in np.unique(picks).tolist():
            rows, noise = np.flatnonzero(picks == pick), dict[NoiseTerm, Any]()
            for name in names:
                value = found[pick].values[name]
                total = model.codes[name][value] if name in model.states else float(mean_of(value))
                for term, weight in weights_of(value).items():
                    if term not in noise:
                        noise[term] = _centred_draws(term, len(rows), block.random)
                    total = total + float(weight) * noise[term]
                columns[name][rows] = total
        for name, column in columns.items():
            block.put(name, column)

    return start


def _centred_draws(term: NoiseTerm, size: int, random: np.random.Generator) -> Any:
    if term.normal:
        return random.standard_normal(size) * float(term.variance) ** 0.5
    return term.distribution.rvs(size=size, random_state=random) - float(term.mean)
