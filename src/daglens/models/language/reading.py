"""From the text of a model to a `Model`, with its graph read off the assignments."""

from itertools import combinations

from daglens.errors import CycleError, DaglensError, LimitError, ParseError, nearest, quoted
from daglens.graphs.graph import Graph
from daglens.models.language.assignment import Assignment
from daglens.models.language.parser import ParsedAssignment, parse_assignments
from daglens.models.language.syntax import NAME
from daglens.models.model import Model

MAX_SHARING = 1_000


def model_from_text(text: str, like: Graph | None = None) -> Model:
    """`like` lends its marks and positions to the model's graph."""
    lines = _by_name(text, parse_assignments(text))
    assignments = {
        name: Assignment(name, line.expression, line.text, text) for name, line in lines.items()
    }
    try:
        whole = Graph([(p, name) for name, a in assignments.items() for p in a.parents], lines)
    except CycleError as error:
        problem = f"these assignments go round in a cycle: {' -> '.join(error.cycle)}."
        located = ParseError.at(text, lines[error.cycle[0]].offset, problem)
        raise CycleInTextError.of(located, error.cycle) from None
    noise = {name for name, line in lines.items() if line.mark == "noise"}
    if len(noise) == len(lines):
        raise DaglensError("The model has no variables. Write lines such as X <- Bernoulli(1/2).")
    integers: set[str] = set()
    origins: dict[str, set[str]] = {}
    users: dict[str, list[str]] = {name: [] for name in noise}
    for name, parents in whole.families().items():
        assignments[name].whole = assignments[name].is_whole(integers)
        if assignments[name].whole:
            integers.add(name)
        origins[name] = set().union(*(origins[p] | {p} for p in parents if p in noise))
        for origin in () if name in noise else origins[name]:
            users[origin].append(name)
    if max(map(len, users.values()), default=0) > MAX_SHARING:
        raise LimitError(
            f"A noise term is used by more than the limit of {MAX_SHARING:,} variables."
        )
    graph = (like or Graph()).replace(
        edges=[edge for edge in whole.edges if edge[0] not in noise],
        nodes=[n for n in (*(like.nodes if like else ()), *lines) if n in lines and n not in noise],
        **{mark: [n for n in lines if lines[n].mark == mark] for mark in ("latent", "selected")},
        bidirected=sorted(pair for names in users.values() for pair in combinations(names, 2)),
    )
    return Model(assignments, graph, text=text)


class CycleInTextError(ParseError, CycleError):
    @classmethod
    def of(cls, located: ParseError, cycle: tuple[str, ...]) -> "CycleInTextError":
        error = cls(*located.args)
        error.line, error.column, error.cycle = located.line, located.column, cycle
        return error


def _by_name(text: str, lines: list[ParsedAssignment]) -> dict[str, ParsedAssignment]:
    named: dict[str, ParsedAssignment] = {}
    for line in lines:
        if line.name in named:
            first = text.count("\n", 0, named[line.name].offset) + 1
            problem = f"{quoted(line.name)} is assigned twice; first on line {first}."
            raise ParseError.at(text, line.offset, problem)
        named[line.name] = line
    for line in lines:
        for node in line.expression.walk():
            if node.kind == NAME and node.name not in named:
                guess = nearest(node.name, named.keys() - {line.name})
                hint = f" Did you mean {quoted(guess)}?" if guess else ""
                raise ParseError.at(text, node.offset, f"{quoted(node.name)} is not defined.{hint}")
            if node.kind == NAME and line.mark == "noise" != named[node.name].mark:
                problem = f"a noise term cannot depend on the variable {quoted(node.name)}."
                raise ParseError.at(text, node.offset, problem)
    return named
