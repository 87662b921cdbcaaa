"""Whose effect an adjustment set gives, where the rows are selected.

A set Z that is valid in the selected rows gives their own effect. It gives the population's as well
if Z and the exposure separate the outcome from the selection (Correa, Tian and Bareinboim 2018):

    P(y | do(x)) = sum over z of P(y | x, z, selected) P(z)

That needs P(z) from outside the sample, unless nothing but the exposure joins the outcome to the
selection. A direct effect is taken to be linear, and is then the same for everyone.
"""

from daglens.graphs.separation.d_separation import d_separated
from daglens.identification.effect import DIRECT, Effect

SELECTED, REWEIGHTED, BOTH = "selected", "reweighted", "both"
MEANINGS = {
    SELECTED: "the effect in the selected rows; the population's may differ",
    REWEIGHTED: (
        "the effect in the selected rows, and the population's if the strata are weighted by their "
        "shares in the population, which must come from outside the sample"
    ),
    BOTH: "the effect in the selected rows, which is also the population's",
}


def whose_effect(effect: Effect, given: frozenset[str]) -> str | None:
    """For a valid set: a key of `MEANINGS`, or None if no variable is selected."""
    selected = effect.graph.selected
    if not selected:
        return None
    if effect.kind == DIRECT:
        return BOTH
    # The first arrows of the causal paths are cut here, which stands for holding the exposure.
    cut = effect.backdoor_graph_of_population
    if not d_separated(cut, selected, effect.outcome, given - selected):
        return SELECTED
    return BOTH if d_separated(cut, selected, effect.outcome) else REWEIGHTED
