"""Whether variables are independent in a model: decided exactly, or not at all."""

from collections.abc import Mapping
from dataclasses import replace

from daglens._util.names import Names, name_set, require_disjoint
from daglens.errors import NotExactError
from daglens.graphs.separation.d_separation import d_connected, d_separated
from daglens.models.independence.finite import FiniteIndependence
from daglens.models.independence.linear import LinearIndependence
from daglens.models.independence.result import (
    BY_COMPUTATION,
    BY_SEPARATION,
    Independence,
    contrast_text,
)
from daglens.models.model import Model, require_model
from daglens.models.selection import kept_values, whose
from daglens.models.values import Value
from daglens.statement import Statement


def independent(
    m: Model, x: Names, y: Names, given: Names = (), *, population: bool = False
) -> Independence:
    """Whether `x` and `y` are independent at every value of `given`, with the proof.

    Parameters
    ----------
    m
        The model.
    x
        A name, or a collection of names.
    y
        Likewise, with none of `x`.
    given
        The variables to condition on.
    population
        Ask about the whole population, and not only the rows that a selected variable keeps.

    Returns
    -------
    Independence
        True if they are. If not, it has two numbers that independence would make equal.

    Raises
    ------
    UnknownNameError
        If a variable or a state is not in the model.
    DaglensError
        If the sets overlap, or an end is empty or marked selected.
    NotExactError
        If neither the graph nor exact arithmetic settles it.

    Examples
    --------
    >>> from daglens import parse_model
    >>> m = parse_model("A <- Bernoulli(1/2); B <- Bernoulli(1/2); C <- A xor B")
    >>> independent(m, "A", "B"), independent(m, "A", "C")
    (<Independent: by d-separation>, <Independent: by computation>)
    >>> independent(m, "A", "B", given="C")
    <Dependent: P(B=1 | A=0, C=0) = 0, but P(B=1 | A=1, C=0) = 1>

    References
    ----------
    Dawid (1979), Conditional independence in statistical theory.
    Yakowitz and Spragins (1968), On the identifiability of finite mixtures.
    """
    require_model(m)
    statement = Statement(name_set(x), name_set(y), name_set(given))
    for name in sorted(statement.x | statement.y | statement.given):
        m.require_variable(name)
    require_disjoint({"x": statement.x, "y": statement.y, "given": statement.given})
    among = whose(m, population)
    if population:
        m = m.without_selection
    # The model knows its latent variables, so they can be asked about.
    graph = m.graph.replace(latent=()) if m.graph.latent else m.graph
    if d_separated(graph, statement.x, statement.y, statement.given):
        return Independence(statement, True, BY_SEPARATION, whose=among)
    reached = d_connected(graph, statement.x | statement.y, statement.given)
    solver = IndependenceSolver(m, kept_values(m, graph.selected - reached))
    found = solver.computed(statement, (statement.given & reached) - graph.selected)
    return replace(found, whose=among) if among else found


class IndependenceSolver:
    """Answers for the rows with the `kept` values, by arithmetic, without a look at the graph."""

    def __init__(self, model: Model, kept: Mapping[str, Value]) -> None:
        self.model, self._kept = model, kept
        self._finite = FiniteIndependence(model, kept)
        self._linear = LinearIndependence(model, kept)

    def computed(self, statement: Statement, conditions: frozenset[str]) -> Independence:
        """`conditions` stands in for the statement's own."""
        x, y, given = map(sorted, (statement.x, statement.y, conditions))
        try:
            if self.model.finite.issuperset([*x, *y, *given, *self._kept]):
                contrast = self._finite.contrast(x, y, given)
                proof = contrast_text(contrast) if contrast else ""
            else:
                proof, contrast = self._linear.proof(x, y, given)
        except NotExactError as error:
            reason = error.clause or error
            raise NotExactError(
                f"The graph leaves this open, and it cannot be decided exactly: {reason}. "
                "independence_test on a sample gives evidence, though no proof."
            ) from None
        return Independence(statement, not proof, proof or BY_COMPUTATION, contrast)
