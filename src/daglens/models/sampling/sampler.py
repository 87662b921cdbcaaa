"""Simulated tables."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial, reduce
from typing import Any

import numpy as np
import polars as pl

from daglens._util.arrays import Array
from daglens.errors import DaglensError, LimitError, NotExactError, quoted, require_whole
from daglens.graphs.graph import Graph
from daglens.models.inference.conditions import ConditionedModel, NamedValues, condition_on
from daglens.models.inference.solving import simplified
from daglens.models.model import Model
from daglens.models.sampling.conditioning import EvidenceSampler, finite_start, linear_start
from daglens.models.sampling.simulator import SimulatedRows, Simulator
from daglens.models.values import Range, conditions_text

MAX_FRAME_BYTES = 8 << 30
_RAREST = 1e-5  # the least share of rows that may be kept
_PATIENCE = 2_000_000  # rows, before that share is judged


def sample(
    m: Model | Graph,
    n: int,
    seed: int | None = None,
    given: NamedValues = None,
    do: NamedValues = None,
    *,
    population: bool = False,
) -> pl.DataFrame:
    """`n` independent rows from the model, given the evidence and under the intervention.

    The rows are as a study would see them: without latent variables, and only where each variable
    marked as selected is 1.

    Parameters
    ----------
    m
        A model, or a graph, which stands for its `random_model`.
    n
        How many rows.
    seed
        Makes the random numbers repeatable.
    given
        The evidence, as a dict from names to values. A list of values means any of them.
    do
        The variables that are set, each with its value.
    population
        Draw from the whole population. A selected variable is then a column like any other.

    Returns
    -------
    polars.DataFrame
        A column for each observed variable.

    Raises
    ------
    UnknownNameError
        If a variable or a state is not in the model.
    ImpossibleEvidenceError
        If the evidence has probability zero.
    DaglensError
        If the evidence is too rare to sample.
    LimitError
        If the rows would take more than 8 GB.

    Examples
    --------
    >>> from daglens import parse_model
    >>> m = parse_model("A <- Bernoulli(1/2); Y <- A + Bernoulli(1/2)")
    >>> sample(m, 3, given={"Y": 2}).rows()
    [(1, 2), (1, 2), (1, 2)]

    References
    ----------
    Koller and Friedman (2009), Probabilistic Graphical Models, section 12.1: forward sampling.
    """
    sampler = Sampler(m, n, seed, given, do, population)
    if (size := n * sampler.bytes_a_row) > MAX_FRAME_BYTES:
        raise LimitError(
            f"These rows would take {size / 2**30:,.0f} GB, past the limit of "
            f"{MAX_FRAME_BYTES >> 30} GB. write_sample streams any number to a file."
        )
    return reduce(partial(pl.DataFrame.vstack, in_place=True), sampler.blocks())


class Sampler:
    """Evidence is built into the draws where that can be done exactly; else rows are filtered."""

    def __init__(
        self,
        m: Model | Graph,
        n: int,
        seed: int | None,
        given: NamedValues,
        do: NamedValues,
        population: bool = False,
    ) -> None:
        require_whole("The number of rows", n)
        if isinstance(m, Graph):
            from daglens.models.sampling.random_models import random_model

            m = random_model(m, seed=seed)
        conditioned = condition_on(m, given, do, population)
        graph, self._rows = conditioned.model.graph, int(n)
        self.names = graph.observed
        conditioned = simplified(
            conditioned, [name for name in graph.nodes if name not in conditioned.given]
        )
        self._model = model = conditioned.model.intervened(conditioned.do)
        self._start, self._filters = _start(
            ConditionedModel(model, conditioned.given, conditioned.do)
        )
        self._simulator = Simulator(model, graph.nodes, seed)
        self._lookups = {name: self._lookup(m, name) for name in self.names}

    @property
    def bytes_a_row(self) -> int:
        return sum(1 if isinstance(kind, pl.Series) else 8 for kind in self._lookups.values())

    def _lookup(self, m: Model, name: str) -> Any:
        """The states by their codes, or else the type of a column of numbers."""
        if not (states := self._model.states.get(name)):
            return np.int64 if self._model.mechanisms[name].whole else np.float64
        if any(isinstance(state, str) for state in states):
            return _labels(tuple(map(str, states)))
        whole = all(isinstance(state, int) and abs(state) < 1 << 63 for state in states)
        return np.array(
            states, None if whole and (name in m.states or m.mechanisms[name].whole) else float
        )

    def blocks(self) -> Iterator[pl.DataFrame]:
        if not (self._filters and self._rows):
            yield from self._simulator.rows(self._rows, self._frame)
            return
        kept = tried = 0
        for frame in self._simulator.blocks(None, self._frame):
            yield frame.head(self._rows - kept)
            kept, tried = kept + len(frame), tried + self._simulator.block_size
            if kept >= self._rows:
                return
            if (tried >= _PATIENCE or self._wants_a_point) and kept < _RAREST * tried:
                raise DaglensError(
                    f"Only {kept} of {tried:,} simulated rows have "
                    f"{conditions_text(self._filters)}. That is too rare to sample. For a "
                    "continuous variable, give a range."
                )

    @property
    def _wants_a_point(self) -> bool:
        """One value of a variable with many is hit in the first rows, or never."""
        return any(
            not (
                isinstance(value, Range)
                or name in self._model.states
                or self._model.mechanisms[name].whole
            )
            for name, value in self._filters.items()
        )

    def _frame(self, block: SimulatedRows) -> pl.DataFrame:
        self._start(block)
        for name in self._simulator.names:
            if name not in block.columns:
                block.draw(name)
        columns: Sequence[Array] = [block.columns[name] for name in self.names]
        if self._filters:
            met = np.logical_and.reduce([block.meets(*item) for item in self._filters.items()])
            columns = [column[met] for column in columns]
        return pl.DataFrame(
            {name: self._values(name, c) for name, c in zip(self.names, columns, strict=True)}
        )

    def _values(self, name: str, column: Array) -> Any:
        kind = self._lookups[name]
        if isinstance(kind, pl.Series | np.ndarray):
            return kind[column.astype(np.uint32)]
        if kind is np.int64:
            if np.abs(column).max(initial=0) > 2**53:
                raise LimitError(f"{quoted(name)} passes 2^53, the limit for whole numbers.")
            return column.round().astype(kind)
        return column


@lru_cache(4_096)
def _labels(labels: tuple[str, ...]) -> pl.Series:
    return pl.Series(labels, dtype=pl.Enum(labels))


def _start(conditioned: ConditionedModel) -> tuple[EvidenceSampler, dict[str, Any]]:
    """How to draw the evidence that can be built in, and the conditions that are left."""
    model, given = conditioned.model, conditioned.given
    finite = {name: given[name] for name in given if name in model.finite}
    points = {name: value for name, value in given.items() if not isinstance(value, Range)}
    for start, built_in in ((linear_start, finite | points), (finite_start, finite)):
        if built_in and (start is finite_start or built_in != finite):
            with suppress(NotExactError, LimitError):
                rest = {name: given[name] for name in given if name not in built_in}
                return start(ConditionedModel(model, built_in, conditioned.do)), rest
    return lambda block: None, given
