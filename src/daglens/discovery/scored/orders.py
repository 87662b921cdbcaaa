"""Finds the order of the variables, and the parents in it, that score best."""

from collections.abc import Callable
from functools import cache

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import expect, select
from daglens.kernels.orders.families import Families, look_up
from daglens.kernels.orders.moves import Order, arrange, improve
from daglens.stats.scores.score import Score

MOST_PARENTS = 60

_MOST_REVERSED = 3  # arrows, in one restart
_PATIENCE = 15  # in costs of an arrow
_FAMILIES_FOR_A_VARIABLE, _MOST_BYTES = 2_000, 200 << 20
_STEPS_FOR_A_PAIR = 8_000  # in the interpreter, for a whole search
_NO_RESTARTS = np.empty((0, 0))


@cache
def _signatures() -> Array:
    return np.random.default_rng(0).integers(1, 2**63, (2, 4_096))


class OrderSearch:
    """`costs` is [child, parent], and `precedes` is as in `Order`. Either may change between
    runs.
    """

    def __init__(self, score: Score, costs: Array, precedes: Array) -> None:
        size = self.size = len(costs)
        self.score, self.precedes, self.families_scored, self.total = score, precedes, 0, 0.0
        self.order = np.arange(size, dtype=np.int32)
        self._sizes = np.zeros(size, np.int16)
        self._parents = np.zeros((size, min(MOST_PARENTS, size - 1)), np.int16)
        self._room = min(size * min(_FAMILIES_FOR_A_VARIABLE, 2**size), _MOST_BYTES // (size + 150))
        self._random = np.random.default_rng(0)
        expect(_STEPS_FOR_A_PAIR * size**2 * score.slowness, look_up, arrange, improve)
        self.use(costs)

    @property
    def parents(self) -> list[list[int]]:
        rows = zip(self._parents, self._sizes.tolist(), strict=True)
        return [row[:size].tolist() for row, size in rows]

    def use(self, costs: Array) -> None:
        """Also after the score has changed. A parent that now costs too much is dropped."""
        self._patience = _PATIENCE * float(self.score.costs.mean())
        self.costs, self._arguments = costs, self.score.for_kernels(costs)
        for child, own in enumerate(self.parents if self._sizes.any() else ()):
            kept = [parent for parent in own if costs[child, parent] < np.inf]
            self._parents[child, : len(kept)], self._sizes[child] = kept, len(kept)
        self._forget()

    def arrange(self) -> None:
        self._step(arrange)

    def descend(self) -> None:
        self._step(improve, _NO_RESTARTS)

    def restart(self) -> None:
        """As many times as there are variables."""
        self._step(improve, self._random.random((self.size, 2 + _MOST_REVERSED)))

    def further_parents(self, costs: Array) -> Array:
        """[child, other]: above 0 if it would raise the score at these costs, in any order."""
        own, found = self.costs, np.empty(self.size, np.int32)
        self.use(costs)
        self._kernel(look_up)(self._known, *self._arguments, self._parents, self._sizes, found)
        ranks = self._known.ranks[found]
        self.use(own)
        return np.asarray(ranks)

    def _kernel(self, function: Callable[..., None]) -> Callable[..., None]:
        return select(function, 0, type(self.score).__name__)

    def _forget(self) -> None:
        room, size = self._room, self.size
        self._known = Families(
            signatures=_signatures(),
            slots=np.zeros(2 << (room - 1).bit_length(), np.int32),
            used=np.zeros(1, np.int64),
            asked=np.empty(size + 1, np.int16),
            keys=np.empty(room, np.int64),
            scores=np.empty(room),
            parents=np.empty((room, self._parents.shape[1]), np.int16),
            sizes=np.empty(room, np.int16),
            weakest=np.empty(room, np.int16),
            ranks=np.empty((room, size), np.int8),
        )

    def _working_copy(self) -> Order:
        size = self.size
        return Order(
            variables=self.order.copy(),
            places=2 * np.argsort(self.order).astype(np.int32),
            families=np.empty(size, np.int32),
            precedes=self.precedes,
            patience=self._patience,
            passed=np.empty(size, np.int32),
            is_waiting=np.zeros(size, bool),
            queue=np.empty(size + 1, np.int32),
            ends=np.zeros(2, np.int64),
            is_lifted=np.zeros(size, bool),
            saved=np.empty((2, size), np.int32),
        )

    def _step(self, work: Callable[..., None], *more: Array) -> None:
        """If the families outgrow their room, the step is done again; its result is the same."""
        while True:
            known, order, used = self._known, self._working_copy(), int(self._known.used[0])
            try:
                self._kernel(look_up)(
                    known, *self._arguments, self._parents, self._sizes, order.families
                )
                self._kernel(work)(order, known, *self._arguments, *more)
                break
            except OverflowError:
                self._room *= 1 if used else 2
                self._forget()
            finally:
                self.families_scored += int(known.used[0]) - used
        self.order, self.total = order.variables, float(known.scores[order.families].sum())
        self._parents, self._sizes = known.parents[order.families], known.sizes[order.families]
