"""Plans an elimination: its order, its steps, and what they will cost."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import select
from daglens.kernels.models import ordering
from daglens.kernels.models.schedule import CELLS, PLACE, schedule
from daglens.models.mechanism import Mechanism

_PRODUCTS_IN_A_TRY = 3_000  # for each table: about what one try at an order takes
_MOST_TRIES = 60
_KEPT_STEPS = 200_000


@dataclass(frozen=True, slots=True)
class Plan:
    order: Array
    steps: Array
    axes: Array
    products: float
    cells: float  # of the work array; infinite where planning gave up


class Planner:
    """Plans are kept, since they depend on which variables are seen and not on their values."""

    def __init__(self, mechanisms: Mapping[str, Mechanism], sizes: Sequence[int]) -> None:
        self.index = {name: number for number, name in enumerate(mechanisms)}
        scopes = [[*m.parents, name] for name, m in mechanisms.items()]
        self.starts = np.cumsum([0, *map(len, scopes)])
        self.scopes = np.array([self.index[name] for scope in scopes for name in scope], np.int64)
        self.sizes = np.array(sizes, np.int64)
        # A variable with one state is as good as set.
        self.no_roles = np.where(self.sizes == 1, ordering.SET, ordering.FREE).astype(np.uint8)
        self._even = np.ones(len(sizes))
        self._plans: dict[tuple[bytes, tuple[int, ...]], Plan] = {}
        self._steps_kept = 0

    def needed(self, roles: Array) -> Array:
        return select(ordering.needed_tables, len(self.scopes))(self.starts, self.scopes, roles)

    def plan(self, roles: Array, asked: tuple[int, ...], quick: bool = False) -> Plan:
        key = roles.tobytes(), asked
        if (plan := self._plans.get(key)) is None:
            needed = self.needed(roles)
            plan = self._scheduled(roles, needed, self._greedy(roles, needed, 0), asked)
            if quick:
                return plan
            if plan.products > 4 * _PRODUCTS_IN_A_TRY * len(plan.order):
                plan = self._improved(plan, roles, needed, asked)
            self._steps_kept += len(plan.steps) + len(roles) // 100 + 10
            if self._steps_kept > _KEPT_STEPS:
                self._plans, self._steps_kept = {}, 0
            self._plans[key] = plan
        return plan

    def _improved(self, best: Plan, roles: Array, needed: Array, asked: tuple[int, ...]) -> Plan:
        """Try further orders for as long as that is cheap beside carrying out the best."""
        a_try = _PRODUCTS_IN_A_TRY * max(len(best.order), 1)
        for tries, order in enumerate(self._orders(roles, needed), 2):
            plan = self._scheduled(roles, needed, order, asked)
            best = min(best, plan, key=lambda plan: (plan.cells == math.inf, plan.products))
            if best.products < 4 * tries * a_try or (best.cells == math.inf and tries > 3):
                break
        return best

    def _orders(self, roles: Array, needed: Array) -> Iterator[Array]:
        if 2 * np.count_nonzero(needed) > len(needed):
            whole = self._whole_order
            yield whole[needed[whole] & (roles[whole] < ordering.ASKED)]
        for attempt in range(1, _MOST_TRIES):
            yield self._greedy(roles, needed, attempt)

    @cached_property
    def _whole_order(self) -> Array:
        """The best order found for the whole model, which serves any large query on it."""
        needed, best = self.sizes > 1, None
        for attempt in range(_MOST_TRIES):
            order = self._greedy(self.no_roles, needed, attempt)
            plan = self._scheduled(self.no_roles, needed, order, ())
            best = plan if best is None or plan.products < best.products else best
            if best.cells == math.inf or best.products < attempt * _PRODUCTS_IN_A_TRY * len(order):
                break
        return best.order  # type: ignore[union-attr]

    def _greedy(self, roles: Array, needed: Array, attempt: int) -> Array:
        noisy = attempt >= 3
        handicaps = 1 + np.random.default_rng(attempt).random(len(roles)) if noisy else self._even
        run = select(ordering.greedy_order, 20 * len(self.scopes))
        return run(
            self.starts, self.scopes, self.sizes, roles, needed, attempt % (3 - noisy), handicaps
        )

    def _scheduled(self, roles: Array, needed: Array, order: Array, asked: tuple[int, ...]) -> Plan:
        whole = np.concatenate((order, asked)) if asked else order
        run = select(schedule, 20 * len(self.scopes))
        steps, axes, products = run(self.starts, self.scopes, self.sizes, roles, needed, whole)
        cells = steps.item(-1, PLACE) + steps.item(-1, CELLS) if len(steps) else math.inf
        return Plan(order, steps, axes, products, cells)
