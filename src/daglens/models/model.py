"""A graph with a mechanism for each variable: a whole joint distribution."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property, lru_cache
from types import MappingProxyType
from typing import Any

from daglens._util.display import Displayable
from daglens.errors import DaglensError, LimitError, NotExactError, counted, quoted, unknown_name
from daglens.graphs.graph import Graph
from daglens.models.fitting.summary import Fit
from daglens.models.inference.network import Network
from daglens.models.mechanism import (
    MAX_STATES,
    Evaluation,
    Mechanism,
    ProbabilityTable,
    States,
    TableError,
    certain,
)
from daglens.models.tabulation import tabulate
from daglens.models.values import Value

_STEPS_FOR_A_VARIABLE, _STEPS_FOR_A_MODEL = 300_000, 3_000_000


class Model(Displayable):
    """A Bayesian network or a structural model. It does not change once it is made.

    >>> model = Model({
    ...     "rain": ProbabilityTable(["no", "yes"], [0.8, 0.2]),
    ...     "lawn": ProbabilityTable(["dry", "wet"], {"no": [0.9, 0.1], "yes": [0, 1]}, "rain"),
    ... })
    >>> model.graph.edges, model.states["lawn"]
    ((('rain', 'lawn'),), ('dry', 'wet'))
    """

    def __init__(
        self,
        mechanisms: Mapping[str, Mechanism],
        graph: Graph | None = None,
        *,
        text: str | None = None,
        fit: Fit | None = None,
    ) -> None:
        """`graph` adds marks and positions. A mechanism that is not among its nodes is noise."""
        arrows = _arrows(mechanisms)
        self.graph = Graph(arrows, mechanisms) if graph is None else graph
        self.text, self.fit = text, fit  # as it was typed; how well it fits its data
        if graph is not None:
            _require_same_arrows(graph, mechanisms, arrows, noise_allowed=text is not None)
        has_noise = len(self.graph.nodes) < len(mechanisms)
        order = (Graph(arrows, mechanisms) if has_noise else self.graph).topological_order()
        self._assemble({name: mechanisms[name] for name in order})

    def _assemble(self, mechanisms: dict[str, Mechanism], before: "Model | None" = None) -> None:
        """`before` lends the tables of the mechanisms that meet the same states there."""
        states: dict[str, States] = {}
        tables: dict[str, ProbabilityTable] = {}
        self.mechanisms = MappingProxyType(mechanisms)  # parents before children
        self.states, self.tables = MappingProxyType(states), MappingProxyType(tables)
        self.finite: set[str] = set()  # those with a table, as all their ancestors have
        self.too_large: dict[str, str] = {}  # why a finite variable has no table
        self.faults: dict[str, dict[int, Any]] = {}  # failures in rows that cannot occur
        steps_left: float = _STEPS_FOR_A_MODEL
        for name, mechanism in mechanisms.items():
            known = [states[parent] for parent in mechanism.parents if parent in states]
            table = None
            if isinstance(mechanism, ProbabilityTable):
                mechanisms[name] = table = (
                    mechanism if before else _checked(name, mechanism, states)
                )
            elif before and before._has_table_for(name, mechanism, known):
                table = before.tables[name]
                self.faults[name] = before.faults[name]
            elif len(known) == len(mechanism.parents):
                evaluation = Evaluation(
                    steps_left=(allowed := min(steps_left, _STEPS_FOR_A_VARIABLE))
                )
                try:
                    table, self.faults[name] = tabulate(mechanism, known, evaluation)
                except NotExactError as reason:
                    self.too_large[name] = str(reason)
                steps_left -= allowed - max(evaluation.steps_left, 0)
            elif mechanism.whole and (vast := self.too_large.keys() & mechanism.parents):
                self.too_large[name] = f"its parent {min(vast)} has too many values to list"
            is_finite = self.finite.issuperset(mechanism.parents)
            if table and (is_finite or not self.faults.get(name)):
                tables[name] = table
                if is_finite:
                    self.finite.add(name)
            if found := tables.get(name, mechanism).states:
                states[name] = found
        self.may_fail = any(self.faults.values())
        for name, faults in self.faults.items():
            if faults and self.finite.issuperset(parents := mechanisms[name].parents):
                possible = self.network.possible(parents).ravel()
                if (row := next((row for row in faults if possible[row]), None)) is not None:
                    raise faults[row]

    def _has_table_for(self, name: str, mechanism: Mechanism, parent_states: list[States]) -> bool:
        same = name in self.tables and self.mechanisms[name] is mechanism
        return same and self.tables[name].parent_states == parent_states

    @cached_property
    def exact(self) -> bool:
        """Whether answers are fractions: it is finite, and was written in the model language."""
        return len(self.finite) == len(self.mechanisms) and self.network.exact

    @cached_property
    def codes(self) -> dict[str, dict[Value, int]]:
        """The number of each state."""
        return {n: {s: code for code, s in enumerate(states)} for n, states in self.states.items()}

    @property
    def unseen(self) -> dict[str, list[dict[str, Value]]]:
        """The combinations of parents that a fitted model's data never had, for each variable."""
        return {
            variable.name: list(map(self.tables[variable.name].combination, variable.unseen_rows))
            for variable in (self.fit.variables if self.fit else ())
            if variable.unseen_rows
        }

    @cached_property
    def graph_with_noise(self) -> Graph:
        """The DAG of the mechanisms: noise terms are variables, and a set one has no parents."""
        return Graph(_arrows(self.mechanisms), self.mechanisms, selected=self.graph.selected)

    @cached_property
    def without_selection(self) -> "Model":
        """The whole population, in which a selected variable is one like any other."""
        if not self.graph.selected:
            return self
        model = self.replaced({})
        model.graph, model.fit = self.graph.replace(selected=()), self.fit
        return model

    def ancestors(self, names: Collection[str]) -> list[str]:
        """With the names themselves and any noise terms; parents come before children."""
        found = self.graph_with_noise.ancestors(names)
        return [name for name in self.mechanisms if name in found]

    @cached_property
    def network(self) -> Network:
        return Network(self.mechanisms, {n: t for n, t in self.tables.items() if n in self.finite})

    def intervened(self, do: Mapping[str, Value]) -> "Model":
        """This model with some variables set. Only for use within a query: it keeps the graph."""
        return self._intervened(frozenset(do.items())) if do else self

    @cached_property
    def _intervened(self) -> Callable[[frozenset[tuple[str, Value]]], "Model"]:
        return lru_cache(8)(
            lambda do: self.replaced({n: certain(value, self.states.get(n)) for n, value in do})
        )

    def replaced(self, changes: Mapping[str, Mechanism]) -> "Model":
        """This model with other mechanisms, which have no parents. It keeps the graph."""
        model = Model.__new__(Model)
        model.graph, model.text, model.fit = self.graph, self.text, None
        model._assemble({**self.mechanisms, **changes}, self)
        return model

    def require_variable(self, name: object) -> None:
        if not isinstance(name, str) or name not in self.graph:
            if isinstance(name, str) and name in self.mechanisms:
                raise DaglensError(
                    f"{quoted(name)} is hidden noise. Remove `noise` to ask about it."
                )
            raise unknown_name(name, self.graph.nodes, "variable", "The model")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._parts() == other._parts()

    __hash__ = None  # type: ignore[assignment]

    def _parts(self) -> tuple[Any, ...]:
        return dict(self.mechanisms), self.graph, self.fit

    def __getstate__(self) -> tuple[Any, ...]:
        return *self._parts(), self.text

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        Model.__init__(self, state[0], state[1], fit=state[2], text=state[3])

    def __repr__(self) -> str:
        sizes = counted(len(self.graph.nodes), "variable"), counted(len(self.graph.edges), "arrow")
        return f"<Model: {', '.join(sizes)}>"


def require_model(m: Model) -> None:
    if not isinstance(m, Model):
        raise DaglensError(
            f"Expected a Model, not a {type(m).__name__}. "
            "parse_model, read_model, fit and random_model make one."
        )


def _arrows(mechanisms: Mapping[str, Mechanism]) -> list[tuple[str, str]]:
    if not (isinstance(mechanisms, Mapping) and mechanisms) or not all(
        isinstance(mechanism, Mechanism) for mechanism in mechanisms.values()
    ):
        raise DaglensError("A Model takes a dict from each variable to its ProbabilityTable.")
    for name, mechanism in mechanisms.items():
        for parent in mechanism.parents:
            if parent not in mechanisms:
                raise TableError.of(name, f"has the parent {quoted(parent)}, which has no table.")
        if len(set(mechanism.parents)) < len(mechanism.parents):
            raise TableError.of(name, "names a parent twice.")
    return [
        (parent, name) for name, mechanism in mechanisms.items() for parent in mechanism.parents
    ]


def _require_same_arrows(
    graph: Graph, names: Mapping[str, Any], arrows: list[tuple[str, str]], noise_allowed: bool
) -> None:
    if noise_allowed:
        return
    if graph.bidirected or set(graph.nodes) != names.keys() or set(graph.edges) != set(arrows):
        raise DaglensError("The graph must have the variables and parents of the tables, no more.")


def _checked(name: str, table: ProbabilityTable, states: Mapping[str, States]) -> ProbabilityTable:
    if len(table.states) > MAX_STATES:
        raise LimitError(f"{quoted(name)} has more than the limit of {MAX_STATES:,} states.")
    if not table.states or not all(isinstance(state, Value) for state in table.states):
        raise TableError.of(name, "needs at least one state, each a label or a number.")
    if len(set(table.states)) < len(table.states):
        raise TableError.of(name, "names a state twice.")
    if numeric := [parent for parent in table.parents if parent not in states]:
        raise TableError.of(name, f"has the parent {quoted(numeric[0])}, which has no states.")
    return table.checked(name, [states[parent] for parent in table.parents])
