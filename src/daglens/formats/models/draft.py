"""A Bayesian network under construction, which the readers of BIF, XMLBIF and NET fill in."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import DaglensError, LimitError, ParseError, listed, nearest, quoted
from daglens.formats.notices import unlike, warn, warn_of_names, warn_of_respelling
from daglens.graphs.diagram import MARKS
from daglens.graphs.graph import Graph
from daglens.models.mechanism import MAX_TABLE_CELLS, ProbabilityTable, TableError
from daglens.models.model import Model
from daglens.models.values import value_text

MAX_NETWORK_CELLS = 200_000_000

WrittenTable = tuple[str, list[str], ProbabilityTable]
RowFinder = Callable[[int], int]  # from the number of a table's row to its offset
_BOUND = r'[^\s,;()\[\]"]++'
# A state from binned data, which tools leave unquoted: [18,40], (40, 90] or [0;1.5[.
INTERVAL = rf"(?<![^\s,(])[\[\](] ?{_BOUND} ?[,;] ?{_BOUND} ?[\[\])]"
_COORDINATE = r"(-?\d{1,30}(?:\.\d*)?(?:e[-+]?\d{1,3})?)"
_POSITION = re.compile(rf"position\s*=\s*\(\s*{_COORDINATE}[\s,]+{_COORDINATE}\s*\)")


@dataclass
class NetworkDraft:
    """Offsets are into `text`."""

    text: str
    states: dict[str, list[str]] = field(default_factory=dict)
    tables: dict[str, ProbabilityTable] = field(default_factory=dict)
    positions: dict[str, tuple[float, float]] = field(default_factory=dict)
    _declared_at: dict[str, int] = field(default_factory=dict)
    _table_at: dict[str, tuple[int, RowFinder]] = field(default_factory=dict)
    _cells: int = 0

    def error(self, offset: int, problem: str) -> ParseError:
        return ParseError.at(self.text, offset, problem)

    def declare(self, name: str, states: list[str], offset: int) -> None:
        if name in self.states:
            raise self.error(offset, f"{quoted(name)} is declared twice.")
        if not states or len(set(states)) < len(states):
            raise self.error(offset, f"{quoted(name)} needs states, each named once.")
        self.states[name], self._declared_at[name] = states, offset

    def note_position(self, name: str, text: str, flipped: bool = False) -> None:
        """`flipped` is for a format whose y grows upwards."""
        if found := _POSITION.search(text):
            self.positions[name] = (
                float(found[1]),
                0 - float(found[2]) if flipped else float(found[2]),
            )

    def shape(self, name: str, parents: Sequence[str], offset: int) -> tuple[int, int]:
        """How many rows a table must have, and how many entries in each."""
        for member in (name, *parents):
            if member not in self.states:
                guess = nearest(member, self.states)
                hint = f" Did you mean {quoted(guess)}?" if guess else ""
                owner = "" if member == name else f", a parent of {quoted(name)},"
                raise self.error(offset, f"{quoted(member)}{owner} is not declared.{hint}")
        if name in self.tables:
            raise self.error(offset, f"{quoted(name)} has two tables.")
        rows, width = math.prod(len(self.states[p]) for p in parents), len(self.states[name])
        self._cells += rows * width
        if rows * width > MAX_TABLE_CELLS or self._cells > MAX_NETWORK_CELLS:
            raise LimitError(
                f"The table of {quoted(name)} passes the limit of {MAX_TABLE_CELLS:,} cells in a "
                f"table, or of {MAX_NETWORK_CELLS:,} in a network."
            )
        return rows, width

    def numbers(self, name: str, text: str, offset: int, count: int) -> Array:
        """Exactly `count` numbers from `text`, which stands at `offset`."""
        words = text.replace(",", " ").split()
        try:
            found = np.array(words, float)
        except ValueError:
            word = next(w for w in re.finditer(r"[^\s,]+", text) if not _is_number(w[0]))
            problem = f"the table of {quoted(name)} has {quoted(word[0][:30])}, which is no number."
            raise self.error(offset + word.start(), problem) from None
        if len(found) != count:
            problem = (
                f"the table of {quoted(name)} needs {count:,} numbers here, not {len(found):,}."
            )
            raise self.error(offset + len(text) - len(text.lstrip()), problem)
        return found

    def define(
        self, name: str, parents: Sequence[str], rows: Array, offset: int, find_row: RowFinder
    ) -> None:
        self.tables[name] = ProbabilityTable(self.states[name], rows, parents)
        self._table_at[name] = offset, find_row

    def define_in_order(
        self, name: str, parents: Sequence[str], offset: int, text: str, text_offset: int
    ) -> None:
        """From `text`, which has the rows one after another, with the last parent fastest."""
        rows, width = self.shape(name, parents, offset)
        numbers = self.numbers(name, text, text_offset, rows * width).reshape(rows, width)
        self.define(
            name, parents, numbers, offset, lambda row: text_offset + _word_at(text, row * width)
        )

    def scale_weights(self) -> list[str]:
        """Makes each row of weights sum to 1, and returns the variables that were far from it."""
        scaled = []
        for name, table in self.tables.items():
            rows = table.probabilities
            with np.errstate(over="ignore", invalid="ignore"):
                sums = rows.sum(axis=1)
            # Any other row is either right, or left for the model to refuse.
            weights = (abs(sums - 1) > 1.001e-3) & (sums > 0) & np.isfinite(sums)
            if (weights := weights & (rows >= 0).all(axis=1)).any():
                rows[weights] /= sums[weights, None]
                scaled.append(name)
        return scaled

    def finish(self, graph: Graph | None = None) -> Model:
        """`graph` is for a reader that has made its own."""
        if not self.states:
            raise DaglensError("The network has no variables.")
        for name, offset in self._declared_at.items():
            if name not in self.tables:
                raise self.error(offset, f"{quoted(name)} has no table. Is the file cut off?")
        tables = {name: self.tables[name] for name in self.states}
        arrows = [(parent, name) for name, table in tables.items() for parent in table.parents]
        try:
            if self.positions:
                graph = Graph(arrows, tables, positions=self.positions)
            return Model(tables, graph)
        except TableError as error:
            offset, find_row = self._table_at[error.variable]
            at = offset if error.row is None else find_row(error.row)
            raise self.error(at, f"the table of {quoted(error.variable)} {error.problem}") from None


def _word_at(text: str, number: int) -> int:
    return next(itertools.islice(re.finditer(r"[^\s,]+", text), number, None)).start()


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True


def blanked(text: str, comments: str) -> str:
    """`text` with spaces for the comments that stand outside quotes. Offsets stay as they were."""
    pattern = rf'"(?:\\.|[^"\\\n])*"|({comments})'
    return re.sub(pattern, lambda m: re.sub(".", " ", m[0]) if m[1] else m[0], text)


def written_tables(m: Model, format_name: str) -> list[WrittenTable]:
    """Each variable, its states as text, and its table; or the reason that they cannot be saved."""
    lost = [f"the {mark} mark" for mark in ("latent", "selected") if getattr(m.graph, mark)]
    lost += [f"{quoted(n)}, which has no table" for n in m.mechanisms if n not in m.finite]
    if lost:
        raise DaglensError(f"{format_name} cannot hold {lost[0]}. Save the model as .json.")
    found = []
    for name in dict.fromkeys([*m.graph.nodes, *m.mechanisms]):
        states = list(map(value_text, m.states[name]))
        is_respelt = any(isinstance(s, str) and value_text(s) != s for s in m.states[name])
        if is_respelt or len(set(states)) < len(states) or not all(map(str.strip, states)):
            raise DaglensError(
                f"{format_name} cannot hold the states of {quoted(name)}: as text, one is blank, "
                "repeated or not printable. Save the model as .json."
            )
        found.append((name, states, m.tables[name]))
    if marks := [f"the {mark} mark" for mark in MARKS if getattr(m.graph, mark)]:
        warn(f"{format_name} has no place for {listed(marks, last='or')}.")
    warn_of_respelling(names_and_states(found))
    return found


def warn_of_unportable(
    tables: Sequence[WrittenTable], safe_name: str, safe_state: str, format_name: str
) -> None:
    """The patterns match the names and the states that other tools read in this format."""
    words = unlike(safe_name, (name for name, _, _ in tables))
    words += unlike(safe_state, (state for _, states, _ in tables for state in states))
    warn_of_names(words, f"In {format_name}, other tools", "XMLBIF is safer for such names.")


def names_and_states(tables: Iterable[WrittenTable]) -> list[str]:
    return [word for name, states, _ in tables for word in (name, *states)]


def number_rows(table: ProbabilityTable, separator: str) -> list[str]:
    """In the shortest digits that read back as the same floats."""
    rows = table.probabilities.reshape(-1, len(table.states)).astype(float).tolist()
    return [separator.join(map(repr, row)) for row in rows]
