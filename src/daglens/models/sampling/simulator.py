"""Runs a model forwards, a block of rows at a time.

Each block has its own stream of random numbers, so the rows do not depend on the threads.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from daglens._util.arrays import Array
from daglens._util.threads import in_threads, thread_count
from daglens.errors import require_whole
from daglens.kernels.engine import expect, select
from daglens.kernels.models import draws
from daglens.models.mechanism import ProbabilityTable, Rows
from daglens.models.model import Model
from daglens.models.values import Value

Result = TypeVar("Result")
_BYTES_IN_A_BLOCK = 1 << 25


class Simulator:
    """Draws `names` and their ancestors, except those that a caller has filled in first."""

    def __init__(self, model: Model, names: Collection[str], seed: int | None) -> None:
        require_whole("seed", 0 if seed is None else seed)
        self.model, self.names = model, model.ancestors(names)
        self._seed: Any = np.random.SeedSequence().entropy if seed is None else int(seed)
        self._row_of = {n: at for at, n in enumerate(n for n in self.names if n in model.states)}
        most = max((len(model.states[name]) for name in self._row_of), default=0)
        self._code_type = np.uint8 if most <= 255 else np.uint32
        width = sum(1 if isinstance(model.states.get(n, [0])[0], str) else 8 for n in self.names)
        self.block_size = min(max(_BYTES_IN_A_BLOCK // width, 4_096), 50_000)

    def blocks(
        self,
        count: int | None,
        work: Callable[["SimulatedRows"], Result],
        last_size: int | None = None,
    ) -> Iterator[Result]:
        """`work` on each of `count` blocks in order; without end for None."""

        def run(number: int) -> Result:
            size = last_size if last_size is not None and number + 1 == count else self.block_size
            return work(
                SimulatedRows(
                    self, size, np.random.Generator(np.random.SFC64([self._seed, number]))
                )
            )

        done, wave = 0, 1 if count is None else 2 * thread_count()
        expect((count or 1) * (last_size or self.block_size) * len(self._row_of))
        while count is None or done < count:
            numbers = range(done, done + wave if count is None else min(done + wave, count))
            yield from in_threads(run, numbers)
            done, wave = numbers.stop, min(2 * wave, 2 * thread_count())

    def rows(self, total: int, work: Callable[["SimulatedRows"], Result]) -> Iterator[Result]:
        count = max(math.ceil(total / self.block_size), 1)
        return self.blocks(count, work, total - (count - 1) * self.block_size)

    def empty_codes(self, size: int) -> tuple[Array, Mapping[str, int]]:
        return np.empty((len(self._row_of), size), self._code_type), self._row_of


class SimulatedRows(Rows):
    def __init__(self, simulator: Simulator, size: int, random: np.random.Generator) -> None:
        super().__init__(size, simulator.model.states)
        self.model, self.random = simulator.model, random
        self._codes, self._row_of = simulator.empty_codes(size)

    def put(self, name: str, column: Any) -> None:
        """Codes, for a variable that has states."""
        if name in self._row_of:
            self.columns[name] = self._codes[self._row_of[name]]
            self.columns[name][:] = column
        else:
            self.columns[name] = column if np.ndim(column) else np.full(self.size, float(column))

    def fix(self, name: str, value: Value) -> None:
        self.put(name, self.model.codes[name][value] if name in self._row_of else value)

    def draw(self, name: str, table: ProbabilityTable | None = None) -> None:
        """From its mechanism, or from another table."""
        if not (table := table or self.model.tables.get(name)):
            self.put(name, self.model.mechanisms[name].draw(self, self.random))
            return
        parents = np.array([self._row_of[parent] for parent in table.parents], np.int64)
        key = np.uint64(self.random.bit_generator.random_raw())
        self.columns[name] = out = self._codes[self._row_of[name]]
        select(draws.draw_states, 0)(self._codes, parents, *table.bounds, key, out)
