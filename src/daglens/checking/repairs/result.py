"""The edits that a check suggests."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

from daglens._util.display import Displayable
from daglens.checking.repairs.edits import Edit
from daglens.graphs.diagram import Pair
from daglens.graphs.graph import Graph
from daglens.identification.instruments import Instrument
from daglens.statement import Statement


@dataclass(frozen=True, repr=False)
class Option(Displayable):
    """One way to make a repair, and what it means for the marked effect, if there is one."""

    edit: Edit
    graph: Graph
    adjustment_valid: bool | None  # whether the user's adjustment set would still do
    adjust_for: frozenset[str] | None  # if not, a minimal set that would; None if none exists
    instruments: tuple[Instrument, ...] = ()  # those of the diagram as drawn that are left


@dataclass(frozen=True, repr=False)
class Repair(Displayable):
    """Its `options` are edits that no data can tell apart."""

    options: tuple[Option, ...]
    explains: tuple[Statement, ...]  # the violations that are gone after the edit
    gain: float  # the improvement in fit: a likelihood ratio statistic, less 2 for each parameter
    breaks: tuple[Statement, ...] = ()  # what a reversal newly implies, and the data contradicts
    alternatives: tuple[Option, ...] = ()  # other edits of the pair that explain as much

    @property
    def pair(self) -> Pair:
        return self.options[0].edit.tail, self.options[0].edit.head

    @property
    def kind(self) -> str:
        return self.options[0].edit.kind

    @property
    def graph(self) -> Graph:
        return self.options[0].graph


@dataclass(frozen=True, repr=False)
class Repairs(Displayable, Sequence[Repair]):
    """Single edits, best first. `steps` is a short sequence, none of which can be left out."""

    choices: tuple[Repair, ...]
    steps: tuple[Repair, ...]
    violations: int
    remaining: int  # the violations that a check finds after the last step
    adjustment: frozenset[str] | None  # the adjusted marks, or else a minimal set of the diagram
    graph: Graph  # after the last step
    instruments: tuple[Instrument, ...] = ()  # of the diagram as drawn
    notices: tuple[str, ...] = ()  # from reading the table

    @overload
    def __getitem__(self, index: int) -> Repair: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Repair]: ...
    def __getitem__(self, index: Any) -> Any:
        return self.choices[index]

    def __len__(self) -> int:
        return len(self.choices)
