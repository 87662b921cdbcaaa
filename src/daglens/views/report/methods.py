"""A paragraph of methods that a paper can use."""

from importlib.metadata import version

from daglens.errors import listed
from daglens.estimation.diagnostics.robustness import Robustness
from daglens.estimation.plan import INSTRUMENT
from daglens.estimation.result import EffectEstimate
from daglens.identification.formulas.estimand import ADJUSTMENT, FRONT_DOOR, G_FORMULA
from daglens.views.text.qualifications import design_words


def methods_paragraph(found: EffectEstimate, robustness: Robustness | None) -> str:
    whom = {
        "all": "",
        "exposed": " among the exposed",
        "compliers": " among those whom the instrument moves",
    }[found.among]
    design = design_words(found.design)
    sentences = [
        f"From {found.n:,} observations, we estimated the {found.effect} effect of "
        f"{listed(found.exposure)} on {found.outcome}{whom}, under a causal diagram of "
        f"{len(found.graph.nodes):,} variables, with daglens {version('daglens')}.",
        _estimator(found),
        _fits(found),
        f"Intervals allow for rows that are {design}." if design else "",
        *found.assumptions,
    ]
    if found.sensitivity:
        e_value = (
            " and the E-value (VanderWeele and Ding 2017)" if found.sensitivity.e_value else ""
        )
        sentences.append(
            "Sensitivity to unmeasured confounding is given by the robustness value (Cinelli and "
            f"Hazlett 2020){e_value}."
        )
    if robustness and robustness.check.tests:
        sentences.append(
            "We tested the independences that the diagram implies, with Holm's correction"
            + (
                ", and repeated the estimate under the leading repairs."
                if robustness.repairs
                else "."
            )
        )
        sentences.append(robustness.sentence)
    return " ".join(filter(None, sentences))


def _estimator(found: EffectEstimate) -> str:
    adjusted, through = (
        listed(sorted(names), 100) for names in (found.adjusted_for, found.through)
    )
    if found.method == INSTRUMENT:
        interval = (
            "the robust interval of Anderson and Rubin (1949)"
            if found.is_anderson_rubin
            else "a robust Wald interval"
        )
        return (
            f"We used two-stage least squares, with {through} as the "
            f"instrument{adjusted and ', given '}{adjusted} (first-stage F = "
            f"{found.first_stage_f:.1f}), and {interval}."
        )
    if found.method == FRONT_DOOR:
        return f"We used the front-door formula (Pearl 1995), through {through}."
    if found.method not in (ADJUSTMENT, G_FORMULA):
        return (
            "We used the formula of Shpitser and Pearl's (2006) algorithm on the observed "
            f"frequencies of these and {through}, with the delta method."
        )
    if not adjusted:
        return "By the diagram, no adjustment was needed."
    name = (
        "sequential doubly robust regression (Bang and Robins 2005)"
        if found.exposure[1:]
        else "augmented inverse probability weighting (Robins, Rotnitzky and Zhao 1994)"
        if found.levels
        else "a doubly robust estimator of the average slope (Chernozhukov et al. 2018)"
    )
    return f"We adjusted for {adjusted}, as the diagram allows, by {name}."


def _fits(found: EffectEstimate) -> str:
    if found.method not in (ADJUSTMENT, G_FORMULA, FRONT_DOOR) or not (
        found.adjusted_for or found.through
    ):
        return ""
    capped = (
        f" The weights of {found.overlap.capped:,} rows were capped."
        if found.overlap and found.overlap.capped
        else ""
    )
    if found.learner:
        return (
            f"The regressions were fitted by {found.learner}, cross-fitted in five folds.{capped}"
        )
    return (
        "The regressions were exact means where the strata had enough rows, and otherwise "
        "cross-fitted penalised regressions with curves, steps and interactions chosen from the "
        f"data, and boosted trees where they helped.{capped}"
    )
