"""Whether an effect follows from what is observed, and by which formula."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from daglens._util.display import Displayable
from daglens._util.names import Names, name_set
from daglens.errors import DaglensError, listed, quoted
from daglens.graphs.graph import Graph, require_graph
from daglens.graphs.latent_projection import latent_projection
from daglens.graphs.separation.d_separation import checked_sets
from daglens.identification.effect import marked_ends
from daglens.identification.formulas.estimand import Estimand, Question
from daglens.identification.formulas.explanation import reason_for, steps_of
from daglens.identification.formulas.printing import LATEX, TEXT, Notation, Printer
from daglens.identification.routes.districts import Decomposition
from daglens.identification.routes.hedge import Hedge, hedge_of
from daglens.identification.routes.selection import from_selected_rows
from daglens.identification.routes.simplest import simplest_estimand

if TYPE_CHECKING:
    from daglens.estimation.categories.bounds import Bounds


@dataclass(eq=False, repr=False)
class Identification(Displayable):
    """True if the effect is identified. The formula, or the hedge, is worked out when asked for."""

    graph: Graph
    exposure: frozenset[str]
    outcome: frozenset[str]
    given: frozenset[str]
    _question: Question
    _answer: Decomposition | Estimand | str  # the last two are answers about selected rows

    @property
    def identified(self) -> bool:
        answer = self._answer
        return (
            answer.hedge is None
            if isinstance(answer, Decomposition)
            else isinstance(answer, Estimand)
        )

    def __bool__(self) -> bool:
        return self.identified

    @cached_property
    def estimand(self) -> Estimand | None:
        answer = self._answer
        if isinstance(answer, Decomposition) and answer.hedge is None:
            return simplest_estimand(answer, self._question)
        return answer if isinstance(answer, Estimand) else None

    @cached_property
    def hedge(self) -> Hedge | None:
        """The variables that hide the effect, even from rows that are not selected."""
        answer = self._answer
        if isinstance(answer, Decomposition) and answer.hedge:
            return hedge_of(answer, self._question)
        return None

    @property
    def query(self) -> str:
        """Such as "P(y|do(x))"."""
        return self._query(TEXT)

    @property
    def query_latex(self) -> str:
        """The same in LaTeX."""
        return self._query(LATEX)

    def _query(self, notation: Notation) -> str:
        printer = Printer(notation, {}, self.given & self.graph.selected)
        return printer.query(self.outcome, self.exposure, self._question.given)

    @property
    def method(self) -> str | None:
        """One of "no effect", "adjustment", "front door", "g-formula" and "general formula"."""
        return self.estimand.method if self.estimand else None

    @property
    def text(self) -> str | None:
        """The formula."""
        return self.estimand.text if self.estimand else None

    @property
    def latex(self) -> str | None:
        """The formula in LaTeX."""
        return self.estimand.latex if self.estimand else None

    @property
    def steps(self) -> tuple[str, ...]:
        """How the formula comes about, in words."""
        return steps_of(self.estimand) if self.estimand else ()

    @property
    def reason(self) -> str:
        """Why the effect is identified, or why not."""
        if self.estimand:
            return reason_for(self.estimand)
        return self.hedge.reason if self.hedge else str(self._answer)

    @property
    def remedies(self) -> tuple[str, ...]:
        """The latents and `<->` of which any one, if measured or ruled out, would identify it."""
        return self.hedge.remedies if self.hedge and not self.graph.selected else ()

    def evaluate(
        self,
        data: Any,
        event: Any,
        do: Any,
        given: Any = None,
        counts: str | None = None,
        **reading: Any,
    ) -> Any:
        """P(event | do, given) by the formula, from a table of categories or a model.

        The three are dicts from names to values, as in `probability`. Of a model, only the
        distribution of the observed variables is used. `reading` has the options for a table.

        >>> graph = Graph([("age", "drug"), ("age", "cure"), ("drug", "cure")])
        >>> found = identify(graph, "drug", "cure")
        >>> rows = {"age": [0, 0, 0, 1, 1], "drug": [0, 1, 1, 0, 1], "cure": [0, 1, 0, 0, 1]}
        >>> round(found.evaluate(rows, {"cure": 1}, do={"drug": 1}), 3)
        0.7
        """
        from daglens.estimation.categories.evaluation import evaluate

        return evaluate(self.required_estimand(), data, event, do, given, counts, reading)

    def bounds(self, data: Any, counts: str | None = None, **reading: Any) -> "Bounds":
        """What the effect lies between, for an exposure and an outcome of two levels.

        They are Manski's bounds, or Balke and Pearl's where the diagram has an instrument.
        """
        from daglens.estimation.categories.bounds import bounds

        return bounds(self, data, counts, reading)

    def required_estimand(self) -> Estimand:
        """The estimand, or an error that says why there is none."""
        if self.estimand is None:
            raise DaglensError(f"{self.query} is not identified. {self.reason}")
        return self.estimand

    def __repr__(self) -> str:
        return f"<Identification: {self.query} is {'' if self else 'not '}identified>"


def identify(
    g: Graph, exposure: Names | None = None, outcome: Names | None = None, given: Names = ()
) -> Identification:
    """Whether P(outcome | do(exposure), given) follows from the observed distribution, and how.

    It gives the adjustment formula, the front-door formula or the g-formula where one holds, and
    otherwise a general one. With no selected variable it is complete: where it finds no formula,
    there is none.

    Parameters
    ----------
    g
        The diagram, with any latents and `<->`.
    exposure
        One name or several; by default the graph's exposure marks.
    outcome
        Likewise; by default its outcome marks.
    given
        Variables to condition on, once the exposure is set. With a selected variable the question
        is about the population, unless that variable is among these.

    Returns
    -------
    Identification
        True if it does, with the formula as `text` and `latex`, its `steps`, and `evaluate`.
        Otherwise it has the `reason`, any `remedies`, and `bounds`.

    Raises
    ------
    UnknownNameError
        If a name is not in the graph.
    DaglensError
        If the sets overlap, one of their variables is latent, or `g` is a class of diagrams.

    Examples
    --------
    >>> graph = Graph([("x", "m"), ("m", "y")], bidirected=[("x", "y")])
    >>> identify(graph, "x", "y").text
    "sum_{m} P(m|x) sum_{x'} P(y|m,x') P(x')"
    >>> identify(graph.replace(bidirected=[("x", "m")]), "x", "y").remedies
    ('m <-> x',)

    References
    ----------
    Tian and Pearl (2002), A general identification condition for causal effects.
    Shpitser and Pearl (2006), Identification of conditional interventional distributions.
    """
    require_graph(g, "A formula for an effect")
    ends = marked_ends(g, exposure, outcome)
    x, y, conditions = checked_sets(g, *ends, name_set(given), ("exposure", "outcome", "given"))
    if g.latent and (unseen := (x | y | conditions) & (g.latent - g.selected)):
        raise DaglensError(
            f"{listed(map(quoted, sorted(unseen)))} is marked latent, so no formula in the "
            "observed variables can speak of it."
        )
    asked = Question(x, y, conditions - g.selected, latent_projection(g).rank, g.selected)
    parts = Decomposition.of(g, x, y, asked.given)
    answer: Decomposition | Estimand | str = parts
    if g.selected:
        answer = from_selected_rows(g, asked, of_selected=g.selected <= conditions)
        # What hides an effect from all the rows is the better reason.
        answer = parts if isinstance(answer, str) and parts.hedge else answer
    return Identification(g, x, y, conditions, asked, answer)
