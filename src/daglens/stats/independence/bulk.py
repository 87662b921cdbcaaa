"""The same tests as `engine`, for searches that ask very many questions and need only p-values.

A question is a row of column numbers: x, y, and then the conditioning columns in order.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from daglens._util.arrays import Array
from daglens._util.threads import in_threads, thread_count
from daglens.kernels.engine import select, worth_compiling
from daglens.kernels.tables import contingency, table_tests
from daglens.kernels.tables.counting import CHUNK
from daglens.stats.independence import categorical, engine
from daglens.stats.independence import fisher_z as fisherz
from daglens.stats.independence import residual as regression
from daglens.stats.independence.findings import Hypothesis
from daglens.tables.table import MISSING, Table, code_type

_MOST_HELD_BYTES = 200 << 20
_MOST_PACKED_LEVELS = 32
_WORK_PER_TASK = 1 << 27  # rows times tests: short enough for Ctrl-C
_MATRIX_CELLS = 1 << 18
_WANTED = {"auto": contingency.WITH_MOMENTS, "chi2": contingency.WITH_CHI2, "g2": 0}
_CLOSE = 1e-4  # a regression's p-value this far under alpha gets a second look


class BulkTester:
    """A p-value is NaN where there is no test."""

    def __init__(self, table: Table, names: Sequence[str], test: str, alpha: float) -> None:
        self.table, self.names, self.test, self.alpha = table, names, test, alpha
        columns = [table.columns[name] for name in names]
        self._levels = np.array([len(column.levels) for column in columns], np.int64)
        if test == "fisherz":
            self._quick = (self._levels <= 2) & np.array([not column.missing for column in columns])
        else:
            held = table.rows * np.count_nonzero(self._levels) * (1 + (self._levels.max() > 127))
            self._quick = (self._levels > 0) & (held <= _MOST_HELD_BYTES)
        self._place = np.cumsum(self._quick, dtype=np.int32) - 1
        self._quick_names = [name for name, quick in zip(names, self._quick, strict=True) if quick]

    @property
    def cost(self) -> float:
        """About how many microseconds a test takes."""
        if not self._quick.all():
            return 400 + self.table.rows / 10
        return 0.5 if self.test == "fisherz" else 10 + self.table.rows / 1_000

    def method(self, names: Sequence[str]) -> str:
        if self.test == "fisherz":
            return fisherz.METHOD
        counted = all(self.table.columns[name].categorical for name in names)
        return categorical.METHODS[self.test] if counted else regression.METHOD

    def __call__(self, tests: Array) -> tuple[Array, Array]:
        """Each question's p-value, and the strength of the dependence from 0 up."""
        p, strength = np.empty(len(tests)), np.empty(len(tests))
        slow = np.zeros(len(tests), bool) if self._quick.all() else ~self._quick[tests].all(axis=1)
        if not slow.all():
            quick = ~slow if slow.any() else slice(None)
            asked = tests if self._quick.all() else self._place[tests[quick]]
            run = self._by_correlation if self.test == "fisherz" else self._by_counting
            p[quick], strength[quick] = run(asked)
        if slow.any():
            p[slow], strength[slow] = self._one_by_one(tests[slow])
        return p, strength

    def _one_by_one(self, tests: Array) -> tuple[Array, Array]:
        hypotheses = _hypotheses(tests, self.names)
        found = engine.measure(self.table, hypotheses, self.test)
        close = (found.p <= self.alpha) & (found.p > _CLOSE * self.alpha)
        regression.examine(
            self.table,
            hypotheses,
            np.flatnonzero(close & (found.method == regression.METHOD)),
            found,
        )
        return found.p, np.abs(found.effect)

    @cached_property
    def _correlations(self) -> tuple[int, Array]:
        return fisherz.correlations_of(self.table, self._quick_names, frozenset())

    def _by_correlation(self, tests: Array) -> tuple[Array, Array]:
        n, matrix = self._correlations

        def compute_p_values(part: Array) -> tuple[Array, Array]:
            r, residual_df = fisherz.partial_correlations(
                matrix, part.T[[*range(2, part.shape[1]), 0, 1]], n
            )[:2]
            return fisherz.p_values(r, residual_df), np.nan_to_num(np.abs(r))

        parts = np.array_split(tests, math.ceil(len(tests) * tests.shape[1] ** 2 / _MATRIX_CELLS))
        p, strength = zip(*in_threads(compute_p_values, parts, len(parts) > 2), strict=True)
        return np.concatenate(p), np.concatenate(strength)

    @cached_property
    def _packed(self) -> tuple[Array, Array, Array, Array, Array]:
        """The arguments that `table_tests.summarise_tests` starts with."""
        table, levels = self.table, self._levels[self._quick]
        chunks = math.ceil(table.rows / CHUNK)
        words = 8 * math.ceil(table.rows / chunks / 512)
        codes = np.full((len(levels), chunks * words * 64), MISSING, code_type(int(levels.max())))
        for row, name in zip(codes, self._quick_names, strict=True):
            row[: table.rows] = table.read(name)
        counts = table.read_counts()
        weights = (
            np.zeros(0, np.int64)
            if counts is None
            else np.pad(counts, (0, codes.shape[1] - table.rows))
        )
        packed = (levels <= _MOST_PACKED_LEVELS) & (counts is None)
        packed &= np.cumsum(levels * packed) * codes.shape[1] / 8 <= _MOST_HELD_BYTES
        first_bitset = np.where(packed, np.cumsum(levels * packed) - levels, -1)
        bits = np.empty((chunks, levels @ packed, words), np.uint64)
        select(table_tests.pack_columns, math.inf)(codes, levels, first_bitset, bits)
        return codes, weights, levels, first_bitset, bits

    def _by_counting(self, tests: Array) -> tuple[Array, Array]:
        if worth_compiling(len(tests) * (300 + self.table.rows / 50)):
            run, packed = select(table_tests.summarise_tests, 0), self._packed
            summaries = np.zeros((len(tests), contingency.SUMMARY_WIDTH))
            work = len(tests) * (self.table.rows + 20_000)
            step = math.ceil(
                len(tests) / max(work / _WORK_PER_TASK, 2 * thread_count() if work > 1e7 else 1)
            )

            def fill(at: int) -> None:
                run(*packed, tests[at : at + step], _WANTED[self.test], summaries[at : at + step])

            list(in_threads(fill, range(0, len(tests), step)))
        else:
            summaries = np.full((len(tests), contingency.SUMMARY_WIDTH), -1.0)
        if len(undone := np.flatnonzero(summaries[:, contingency.ROWS] < 0)):
            hypotheses = _hypotheses(tests[undone], self._quick_names)
            summaries[undone] = categorical.summaries_of(self.table, hypotheses, lambda _: None)
        p = categorical.p_values(summaries, self.test)
        expected = summaries[:, contingency.MEAN if self.test == "auto" else contingency.DF]
        excess = (summaries[:, contingency.G] - expected).clip(0)
        return p, np.sqrt(-np.expm1(-excess / summaries[:, contingency.ROWS].clip(1)))


def _hypotheses(tests: Array, names: Sequence[str]) -> list[Hypothesis]:
    named = (map(names.__getitem__, row) for row in tests.tolist())
    return [(x, y, tuple(given)) for x, y, *given in named]
