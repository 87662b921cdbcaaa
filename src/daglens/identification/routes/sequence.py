"""The g-formula, for treatments in sequence (Robins 1986).

It holds if each treatment is unconfounded given the history before it, once the later ones are set:
the sequential back-door criterion. Any minimal set of new covariates will do at each stage, since a
choice never blocks a later one (Pearl and Robins 1995).
"""

from daglens.graphs.graph import Graph
from daglens.graphs.separation.separator_search import SeparatorSearch
from daglens.identification.formulas.algebra import Algebra
from daglens.identification.formulas.estimand import G_FORMULA, Estimand, Question
from daglens.identification.formulas.expressions import NOTHING, summed


def g_formula(g: Graph, asked: Question, exposure: frozenset[str]) -> Estimand | None:
    """`exposure` has those of the question's that can move the outcome."""
    treatments = sorted(exposure, key=asked.rank.__getitem__)
    algebra, history, stages, factors = Algebra(g, asked.rank), NOTHING, [], []
    for at, treatment in enumerate(treatments):
        to_come = treatments[at:]
        found = SeparatorSearch.between(
            g.without_arrows(to_come), [treatment], asked.outcome, history, g.descendants(to_come)
        ).nearest()
        if found is None:
            return None
        stages.append((treatment, covariates := found - history))
        if covariates:
            factors.append(algebra.probability(covariates, history))
        history = found | {treatment}
    factors.append(algebra.probability(asked.outcome, history))
    covariates = history - exposure
    formula = summed(covariates, *factors)
    return Estimand(asked, G_FORMULA, formula, adjusted_for=covariates, stages=tuple(stages))
