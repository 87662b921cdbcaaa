"""Variable elimination on the finite part of a model, in floats or in exact fractions.

Every table entry is at most 1, so a product that underflows can be lost only from a total that is
itself tiny. Such a total is worked out again in logarithms.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens._util.threads import interruptibly
from daglens.errors import LimitError
from daglens.kernels.engine import select
from daglens.kernels.models import elimination
from daglens.kernels.models.ordering import ASKED, SEEN, SET, SUMMED, WEIGHED
from daglens.kernels.models.schedule import CELLS, LEFT, RIGHT
from daglens.models.inference.planning import Plan, Planner
from daglens.models.mechanism import Mechanism, ProbabilityTable

MAX_QUERY_BYTES = 4 << 30
MAX_PRODUCTS, MAX_EXACT_PRODUCTS = 2e11, 3e7
SAMPLING_ADVICE = (
    "An estimate by simulation, with its standard error, is there on request: "
    "--samples 100000 (samples= in Python)."
)
_TINY = 1e-150
_LONG = 3e7  # products, past which Ctrl-C would have to wait

Codes = Mapping[str, int]  # the number of each variable's state


@dataclass(slots=True)
class EliminationResult:
    """A plan, carried out."""

    plan: Plan
    work: Array
    logs: bool
    weights: Array  # over the asked variables: in proportion to their probabilities
    total: Any  # of the weights; 0 if the evidence is impossible
    log_scale: float  # the weights are the probabilities over exp(log_scale)

    @property
    def log_total(self) -> float:
        return math.log(self.total) + self.log_scale if self.total else -math.inf


class Network:
    """Exact tables are held as whole numbers, each table over its own denominator."""

    def __init__(
        self, mechanisms: Mapping[str, Mechanism], tables: Mapping[str, ProbabilityTable]
    ) -> None:
        self.mechanisms, self.tables, self.names = mechanisms, tables, list(mechanisms)
        sizes = [len(tables[name].states) if name in tables else 0 for name in mechanisms]
        self.planner = Planner(mechanisms, sizes)
        self.index = self.planner.index
        arrays = [
            tables[n].probabilities.ravel() if n in tables else np.zeros(0, int) for n in mechanisms
        ]
        self.exact = all(array.dtype != float for array in arrays)
        self._denominators = [1] * len(arrays)
        if self.exact:
            arrays, self._denominators = map(
                list, zip(*map(_over_denominator, arrays), strict=True)
            )
        self._first_value = np.cumsum([0, *map(len, arrays)])
        self._values = np.concatenate(
            arrays, dtype=object if self.exact else float, casting="unsafe"
        )
        self._has_zero: dict[str, list[bool]] = {}

    def run(
        self, asked: Sequence[str], seen: Codes, do: Codes, weigh_all: bool = False
    ) -> EliminationResult:
        """The joint distribution of `asked` and the evidence. No two arguments share a variable.

        Evidence that cannot change the answer is left out of the total, unless it might be
        impossible or `weigh_all` is set.
        """
        roles, states, numbers = self.roles(asked, seen, do, weigh_all)
        return self.carry_out(self.planner.plan(roles, numbers), states)

    def roles(
        self,
        asked: Sequence[str],
        seen: Codes,
        do: Codes,
        weigh_all: bool,
        summed: Sequence[str] = (),
    ) -> tuple[Array, Array, tuple[int, ...]]:
        index, roles = self.index, self.planner.no_roles.copy()
        states, numbers = np.zeros(len(roles), np.int64), []
        for name, state in seen.items():
            counts = weigh_all or self._may_be_impossible(name)[state]
            roles[index[name]], states[index[name]] = WEIGHED if counts else SEEN, state
        for name, state in do.items():
            roles[index[name]], states[index[name]] = SET, state
        for name in asked:
            if roles[index[name]] != SET:
                roles[index[name]] = ASKED
                numbers.append(index[name])
        if summed:
            roles[[index[name] for name in summed]] = SUMMED
        return roles, states, tuple(numbers)

    def _may_be_impossible(self, name: str) -> list[bool]:
        if name not in self._has_zero:
            cells = self.tables[name].probabilities
            self._has_zero[name] = (cells == 0).reshape(-1, cells.shape[-1]).any(axis=0).tolist()
        return self._has_zero[name]

    def possible(self, asked: Sequence[str]) -> Array:
        """A mask of the combinations that can occur."""
        return np.asarray(self.run(asked, {}, {}).weights > 0)

    def fits(self, plan: Plan) -> bool:
        most = MAX_EXACT_PRODUCTS if self.exact else MAX_PRODUCTS
        return plan.products <= most and 8 * plan.cells <= MAX_QUERY_BYTES

    def carry_out(self, plan: Plan, states: Array) -> EliminationResult:
        if not self.fits(plan):
            raise _too_large(plan, self.exact)
        last = -plan.steps.item(-1, CELLS)
        work = self._eliminated(plan, states, logs=False)
        weights = work[last:]
        total = sum(weights.tolist()) if len(weights) < 32 else weights.sum()
        if self.exact:
            return EliminationResult(
                plan, work, False, weights, total, -math.log(self.denominator(plan))
            )
        if total > _TINY:
            return EliminationResult(plan, work, False, weights, total, 0.0)
        del work, weights
        work = self._eliminated(plan, states, logs=True)
        scale = max(work[last:].max(), -1e300)
        weights = np.exp(work[last:] - scale)
        return EliminationResult(plan, work, True, weights, weights.sum(), scale)

    def denominator(self, plan: Plan) -> int:
        copied = plan.steps[plan.steps[:, LEFT] < 0, LEFT].tolist()
        return math.prod(self._denominators[~table] for table in copied)

    def chances(self, weights: Array, total: Any) -> list[Any]:
        if self.exact:
            return [Fraction(weight, total) for weight in weights.tolist()]
        return list((weights / total).tolist())

    def all_marginals(self, run: EliminationResult) -> dict[str, list[Any]]:
        """The distribution of each variable that `run` summed out. It uses `run` up."""
        plan, zero = run.plan, -math.inf if run.logs else 0 if self.exact else 0.0
        weights = np.full(self._first_state[-1], zero, run.work.dtype)
        cells = plan.steps[:, CELLS]
        scratch = np.empty(
            (cells[plan.steps[:, LEFT].clip(0)] + cells[plan.steps[:, RIGHT]]).max(), run.work.dtype
        )
        arguments = (
            plan.steps,
            plan.axes,
            run.work,
            scratch,
            self._first_state,
            weights,
            zero,
            run.logs,
        )
        self._call(elimination.all_marginals, plan, arguments)
        every = self.chances(np.exp(weights - run.log_scale) if run.logs else weights, run.total)
        ends = self._first_state.tolist()
        return {self.names[v]: every[ends[v] : ends[v + 1]] for v in plan.order.tolist()}

    @cached_property
    def _first_state(self) -> Array:
        return np.cumsum([0, *self.planner.sizes])

    @cached_property
    def _log_values(self) -> Array:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self._values))

    def _eliminated(self, plan: Plan, states: Array, logs: bool) -> Array:
        cells, planner = int(plan.cells), self.planner
        work = np.full(cells, -math.inf) if logs else np.zeros(cells, self._values.dtype)
        work[0] = 0 if logs else 1
        values = self._log_values if logs else self._values
        layout = planner.starts, planner.scopes, planner.sizes, self._first_value
        arguments = plan.steps, plan.axes, *layout, values, states, work, logs
        self._call(elimination.eliminate, plan, arguments)
        return work

    def _call(self, kernel: Any, plan: Plan, arguments: tuple[Any, ...]) -> None:
        if self.exact:
            kernel(*arguments)
        elif plan.products < _LONG:
            select(kernel, 50 * len(plan.steps) + plan.products / 4)(*arguments)
        else:
            interruptibly(partial(select(kernel, plan.products), *arguments))


def _over_denominator(chances: Array) -> tuple[Array, int]:
    filled = np.flatnonzero(chances)
    ratios = [chance.as_integer_ratio() for chance in chances[filled].tolist()]
    denominator = math.lcm(*{bottom for _, bottom in ratios})
    numerators = np.zeros(len(chances), object)
    numerators[filled] = [top * (denominator // bottom) for top, bottom in ratios]
    return numerators, denominator


def _too_large(plan: Plan, exact: bool) -> LimitError:
    if plan.cells == math.inf:
        size = f"a table of more than {plan.products:.0e} cells"
    else:
        size = f"{8 * plan.cells / 2**30:,.1f} GB and {plan.products:.1e} multiplications"
    most = f"{MAX_EXACT_PRODUCTS:.0e} in fractions" if exact else f"{MAX_PRODUCTS:.0e}"
    return LimitError(
        f"An exact answer would take {size}; the limits are {MAX_QUERY_BYTES >> 30} GB and "
        f"{most}. {SAMPLING_ADVICE}"
    )
