"""What can be had from selected rows. Each answer is sound, but some may be missed.

The selected rows' own effect is the population's if nothing but the exposure, and what is given,
joins the outcome to the selection. Their own effect follows by adjustment; or, if the exposure is
no cause of the selection, from the diagram in which one hidden cause ties all that selection ties.
"""

from daglens.errors import listed
from daglens.graphs.explicit import explicit
from daglens.graphs.graph import Graph
from daglens.graphs.separation.d_separation import d_separated
from daglens.identification.effect import Effect
from daglens.identification.formulas.estimand import Estimand, Question
from daglens.identification.routes.districts import Decomposition
from daglens.identification.routes.simplest import by_adjustment, simplest_estimand


def from_selected_rows(g: Graph, asked: Question, of_selected: bool) -> Estimand | str:
    """A formula in the selected rows' probabilities, or why none is given.

    `of_selected` asks for the effect among the selected, and not for the population's.
    """
    x, y, given = asked[:3]
    selection, effects = listed(sorted(g.selected)), g.descendants(x)
    moves_selection = not effects.isdisjoint(g.selected)
    effect = Effect.checked(g, x, y)
    is_populations = (
        not effect.forbidden_selection
        and effects.isdisjoint(given)
        and d_separated(effect.backdoor_graph_of_population, g.selected, y, given)
    )
    own = None
    if is_populations or not moves_selection:
        own = by_adjustment(effect, asked)
    if not (own or moves_selection):
        parts = Decomposition.of(_with_selection_as_a_cause(g), x, y, given)
        own = (
            None
            if parts.hedge
            else simplest_estimand(parts, asked._replace(rank=parts.projection.rank))
        )
    if own and (is_populations or of_selected):
        return own
    if own:
        return (
            f"The rows are selected on {selection}, which is tied to {listed(sorted(y))}, so their "
            f"effect may not be the population's. Their own does follow: put {selection} among "
            "what is given."
        )
    cause = f", which {listed(sorted(x))} affects" if moves_selection else ""
    return (
        f"The rows are selected on {selection}{cause}, and daglens knows no formula that is sound "
        "for such rows. With selection its search is not complete, so this does not prove that "
        "there is none."
    )


def _with_selection_as_a_cause(g: Graph) -> Graph:
    """Given the selection, its causes have some joint distribution, and the rest is as it was."""
    whole, tie = explicit(g), min(g.selected)
    causes = whole.ancestors(g.selected) - g.selected
    arrows = [edge for edge in whole.edges if g.selected.isdisjoint(edge) and edge[1] not in causes]
    arrows += [(tie, cause) for cause in sorted(causes)]
    return Graph(arrows, whole.nodes, latent=whole.latent | g.selected)
