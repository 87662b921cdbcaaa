"""For an open path, a model in which its ends really are dependent.

Cut down as far as it can be, the part of a graph that keeps two variables connected is a tree: a
path, and a way down from each collider to a conditioned variable. Let its sources toss coins, its
colliders take the xor of their parents, and the rest copy. The conditioned variables then tell,
collider by collider, whether neighbouring coins agree, so one end fixes the other.
"""

from collections.abc import Iterable
from itertools import pairwise

from daglens._util.names import Names
from daglens.errors import DaglensError, listed
from daglens.graphs.diagram import Pair
from daglens.graphs.explicit import explicit
from daglens.graphs.graph import Graph, require_graph
from daglens.graphs.separation.d_separation import checked_sets, d_separated
from daglens.graphs.separation.explain import explain
from daglens.graphs.separation.paths import Path, PathFinder
from daglens.models.independence.decide import independent
from daglens.models.language.parser import written_line, written_name
from daglens.models.language.reading import model_from_text
from daglens.models.model import Model


class NoWitnessError(DaglensError):
    """The variables are d-separated, so no model on the graph makes them dependent."""


def witness(g: Graph, x: Names, y: Names, given: Names = (), *, population: bool = False) -> Model:
    """A model of coins, copies and xor on `g`, in which `x` and `y` are dependent given `given`.

    Parameters
    ----------
    g
        The diagram.
    x
        A name, or a collection of names.
    y
        Likewise, with none of `x`.
    given
        The variables to condition on.
    population
        Make them dependent in the whole population. The model then has no selected variable.

    Returns
    -------
    Model
        Its text ends with the open path and the dependence.

    Raises
    ------
    NoWitnessError
        If they are d-separated, so that no such model exists.
    UnknownNameError
        If a name is not in the graph.

    Examples
    --------
    >>> print(witness(Graph([("a", "c"), ("b", "c")]), "a", "b", given="c"))
    a <- Bernoulli(1/2)
    b <- Bernoulli(1/2)
    c <- a xor b
    # The open path: a -> c <- b
    # P(b=1 | a=0, c=0) = 0, but P(b=1 | a=1, c=0) = 1

    References
    ----------
    Geiger and Pearl (1990), On the logic of causal models.
    """
    require_graph(g, "A witness")
    whose = _whose(g, population)
    if population:
        g = g.replace(selected=())
    x, y, given = checked_sets(g, x, y, given)
    if d_separated(g, x, y, given):
        raise _no_witness(g, x, y, given, whose)
    conditions = given | g.selected
    path = next(PathFinder.between(explicit(g), x, y, given).open_paths())
    ends = path.nodes[0], path.nodes[-1]
    tree = _cut_down(_arrows(path), *ends, conditions)
    model = model_from_text(_assignments(g, tree), g)
    if verdict := independent(model, *ends, given):
        raise AssertionError(f"The witness for {path.text} shows no dependence.")
    (shown,) = explain(tree, *ends, conditions.intersection(tree.nodes), limit=1).paths
    model.text = f"{model.text}\n# The open path{whose}: {shown.text}\n# {verdict.proof}"
    return model


def _whose(g: Graph, population: bool) -> str:
    """A phrase for the rows in question, where there is a choice."""
    if not g.selected:
        return ""
    selected = listed(sorted(g.selected))
    return " in the whole population" if population else f" in the rows selected on {selected}"


def _arrows(path: Path) -> list[Pair]:
    along = zip(pairwise(path.nodes), path.edges, strict=True)
    arrows = [(a, b) if edge == "->" else (b, a) for (a, b), edge in along]
    return list(dict.fromkeys(arrows + [pair for way in path.openings for pair in pairwise(way)]))


def _cut_down(arrows: list[Pair], x: str, y: str, conditions: frozenset[str]) -> Graph:
    graph = Graph(arrows)
    for arrow in arrows if len(arrows) >= len(graph.nodes) else ():
        fewer = Graph([other for other in graph.edges if other != arrow], [x, y])
        if not d_separated(fewer, x, y, conditions.intersection(fewer.nodes)):
            graph = fewer
    return graph


def _assignments(g: Graph, tree: Graph) -> str:
    lines = [
        written_line(g, name, " xor ".join(map(written_name, parents)) or "Bernoulli(1/2)")
        for name, parents in tree.families().items()
    ]
    idle = [written_line(g, n, f"{n in g.selected:d}") for n in g.nodes if n not in tree]
    if idle:
        lines += ["# The other variables play no part.", *_packed_lines(idle)]
    return "\n".join(lines)


def _packed_lines(assignments: Iterable[str]) -> list[str]:
    lines: list[str] = []
    for assignment in assignments:
        if lines and len(lines[-1]) + len(assignment) < 96:
            lines[-1] += f"; {assignment}"
        else:
            lines.append(assignment)
    return lines


def _no_witness(g: Graph, x: Names, y: Names, given: Names, whose: str) -> NoWitnessError:
    found = explain(g, x, y, given, limit=3)
    reasons = [f"{path.text} is blocked at {listed(path.blocked_at)}" for path in found.paths]
    why = "; ".join([*reasons, "and so is every other path"] if found.truncated else reasons)
    condition = f" given {listed(sorted(found.given))}" if found.given else ""
    return NoWitnessError(
        f"No such model exists. {listed(sorted(found.x))} and {listed(sorted(found.y))} are "
        f"d-separated{condition}{whose}, so they are independent in every model on this graph: "
        f"{why or 'no path joins them'}."
    )
