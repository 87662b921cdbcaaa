"""An estimate, in words that a non-statistician reads in ten seconds."""

import math
from collections.abc import Sequence

from daglens.errors import counted, listed
from daglens.estimation.diagnostics.robustness import Robustness, Variant
from daglens.estimation.plan import INSTRUMENT
from daglens.estimation.result import EffectEstimate
from daglens.estimation.scores import Quantity
from daglens.identification.formulas.estimand import ADJUSTMENT, FRONT_DOOR, G_FORMULA
from daglens.views.text import bounds  # noqa: F401  (its views are of this topic too)
from daglens.views.text.checking import violation_sentence
from daglens.views.text.describe import text_view
from daglens.views.text.qualifications import design_words
from daglens.views.text.repairs import edit_phrase
from daglens.views.text.words import bullets, grid, headed, p_phrase, paragraph, percent, sections

_DOSES_SHOWN = 5


def rounded(value: float, error: float, sign: str = "") -> str:
    """To the two digits of its standard error, beyond which it is noise."""
    if math.isinf(value):
        return "no limit"
    size = error or abs(value) / 100 or 1
    places = 1 - math.floor(math.log10(size))
    return (
        f"{value:{sign}.3g}"
        if abs(places) > 9
        else f"{round(value, places) + 0:{sign},.{max(places, 0)}f}"
    )


def cells(found: Quantity, sign: str = "", like: float = 0) -> list[str]:
    """The value, and its interval. They are rounded as for the standard error `like`, if any."""
    value, low, high = (
        rounded(each, like or found.standard_error, sign) for each in (found.value, *found.interval)
    )
    return [value, "unbounded" if math.isinf(found.interval[0]) else f"{low} to {high}"]


def effect_of(found: EffectEstimate) -> Quantity:
    return Quantity(found.value, found.standard_error, found.interval)


def measure(found: EffectEstimate) -> str:
    return (
        f"mean {found.outcome}"
        if found.event is None
        else f"chance of {found.outcome} = {found.event}"
    )


def setting(found: EffectEstimate, level: str) -> str:
    return f"{', '.join(found.exposure)} = {level}"


def headline(found: EffectEstimate) -> str:
    value, interval = cells(effect_of(found), "+")
    change = (
        f"One more unit of {found.exposure[0]}"
        if found.per_unit
        else f"Setting {listed(found.exposure)} to {found.levels[-1]} instead of {found.levels[0]}"
    )
    whom = {
        "all": "",
        "exposed": f", among those who had {setting(found, found.levels[-1])}"
        if found.levels
        else "",
        "compliers": f", among those whose {found.exposure[0]} is moved by "
        f"{listed(sorted(found.through), last='or')}",
    }[found.among]
    if found.overlap and found.overlap.left_out:
        whom += ", in the rows that could have had either"
    directly = " directly" if found.effect == "direct" else ""
    doubt = (
        " The data cannot tell this from no effect."
        if found.interval[0] <= 0 <= found.interval[1]
        else ""
    )
    return (
        f"{change}{directly} changes the {measure(found)} by {value} (95% interval "
        f"{interval}){whom}.{doubt}"
    )


def result_rows(found: EffectEstimate, most_doses: int | None = None) -> list[list[str]]:
    rows = [
        [f"{measure(found)} if {setting(found, level)}", *cells(mean, like=found.standard_error)]
        for level, mean in found.means.items()
    ]
    for each in found.contrasts:
        pair = f", {each.level} against {found.levels[0]}" if found.contrasts[1:] else ""
        rows.append(
            [
                f"difference in {found.outcome if pair else measure(found)}{pair}",
                *cells(each.difference, "+"),
            ]
        )
        rows += [[f"ratio{pair}", *cells(each.ratio)]] if each.ratio else []
    doses = list(found.curve.items())
    if most_doses and len(doses) > most_doses:
        doses = [doses[round(at * (len(doses) - 1) / (most_doses - 1))] for at in range(most_doses)]
    return rows + [
        [f"{measure(found)} if {setting(found, f'{dose:.4g}')}", *cells(mean)]
        for dose, mean in doses
    ]


def subgroup_rows(found: EffectEstimate) -> list[list[str]]:
    return [
        [each.label, f"{each.rows:,}", *(cells(each.effect, "+") if each.effect else ["none", ""])]
        for each in found.subgroups
    ]


def subgroup_notes(found: EffectEstimate) -> list[str]:
    notes = [f"For {each.label}: {each.reason}" for each in found.subgroups if each.reason]
    if (p := found.subgroups_p_value) is not None:
        verdict = (
            "differs between these groups"
            if p < 0.05
            else "is not shown to differ between these groups"
        )
        notes.insert(0, f"The effect {verdict} ({p_phrase(p)}).")
    return notes


def _strength(found: EffectEstimate) -> str:
    strength = found.first_stage_f or 0
    return f"= {strength:,.1f}" if strength < 1e6 else "over a million"


def how(found: EffectEstimate) -> str:
    adjusted, through = (listed(sorted(names), 30) for names in (found.adjusted_for, found.through))
    if found.method == INSTRUMENT:
        return (
            f"Two-stage least squares, with {through} as the instrument (first-stage F "
            f"{_strength(found)}). {found.reason} It assumes that the instrument moves "
            "nobody the other way; for the rest, the effect may differ."
        )
    lead = {
        ADJUSTMENT: f"Adjusted for {adjusted}." if adjusted else "No adjustment.",
        FRONT_DOOR: "By the front door.",
        G_FORMULA: f"By the g-formula, with {adjusted}.",
    }.get(found.method, f"By the general formula, in {through}.")
    held = f" A direct effect holds the other causes of {found.outcome} where they are." * (
        found.effect == "direct"
    )
    return f"{lead} {found.reason}{held}"


def overlap_sentence(found: EffectEstimate) -> str | None:
    if not ((overlap := found.overlap) and found.balance):
        return None
    before, after = (
        max((getattr(each, part) for each in found.balance), default=0)
        for part in ("before", "after")
    )
    if overlap.variance_left is not None:
        return (
            f"The covariates leave {percent(overlap.variance_left)} of the variance of "
            f"{found.exposure[0]}. Its largest correlation with one is {before:.2f} before "
            f"adjustment, and {after:.2f} after."
        )
    assert overlap.chances is not None
    worth = listed(
        f"{each:,.0f} of {rows:,}"
        for each, rows in zip(overlap.effective_rows, overlap.rows, strict=True)
    )
    capped = (
        f" The weights of {counted(overlap.capped, 'unlikely row')} are capped, and the outcome's "
        "model "
        "makes up the rest." * bool(overlap.capped)
    )
    return (
        f"The chance of {setting(found, found.levels[-1])} runs from {percent(overlap.chances[0])} "
        f"to {percent(overlap.chances[1])}. Weighted, the groups are worth {worth} rows. They "
        f"differ by up to {before:.2f} standard deviations in a covariate before weighting, and "
        f"{after:.2f} after.{capped}"
    )


def sensitivity_sentence(found: EffectEstimate) -> str | None:
    if not (hidden := found.sensitivity):
        return None
    sentences = [
        "To explain the effect away, one would have to account for "
        f"{percent(hidden.robustness_value)} of what is left of both {found.exposure[0]} and "
        f"{found.outcome}"
        + (
            f"; {percent(hidden.robustness_value_of_interval)} to bring the interval to zero."
            if hidden.robustness_value_of_interval
            else "."
        )
    ]
    for strongest in hidden.benchmarks[:1]:
        sentences.append(
            f"The strongest measured one, {strongest.variable}, accounts for "
            f"{percent(strongest.of_exposure)} and {percent(strongest.of_outcome)}; another like "
            f"it could move the estimate by {rounded(strongest.bias, found.standard_error)}."
        )
    if hidden.e_value:
        sentences.append(
            f"The ratio's E-value is {hidden.e_value:.2f}, and its interval's "
            f"{hidden.e_value_of_interval:.2f}."
        )
    return " ".join(sentences)


def data_sentence(found: EffectEstimate) -> str:
    design = design_words(found.design)
    return f"{found.n:,} observations{design and ', '}{design}."


def _labelled(label: str, text: str | None) -> list[str]:
    return [paragraph(f"{label}: {text}", "  ", "")] if text else []


def _table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    return grid([heading, *rows], range(1, len(heading))) if rows else []


@text_view.register(EffectEstimate)
def estimate(found: EffectEstimate, limit: int = 10) -> str:
    gaps = found.notices[: bool(found.overlap and found.overlap.gaps)]
    return sections(
        [paragraph(headline(found)), *map(paragraph, gaps)],
        _table(["", "estimate", "95% interval"], result_rows(found, _DOSES_SHOWN)),
        [
            *_table(["", "rows", "effect", "95% interval"], subgroup_rows(found)),
            *map(paragraph, subgroup_notes(found)),
        ],
        [
            *_labelled("Method", how(found)),
            *_labelled("Data", data_sentence(found)),
            *_labelled("Overlap", overlap_sentence(found)),
            *_labelled("A hidden common cause", sensitivity_sentence(found)),
        ],
        headed("Notices:", bullets(found.notices[len(gaps) :], limit)),
    )


def variant_label(variant: Variant) -> str:
    return (
        listed(map(edit_phrase, variant.edits), 3)
        or f"adjust for {listed(sorted(variant.adjusted_for), 4) or 'nothing'}"
    )


def variant_cells(variant: Variant) -> list[str]:
    """The estimate, its interval, and how it compares."""
    if variant.estimate is None:
        return ["none", "", "no estimate"]
    assert variant.p_value is not None
    other = "" if variant.method == ADJUSTMENT else f", by {variant.method}"
    return [
        *cells(variant.estimate, "+"),
        f"{'DIFFERS' if variant.differs else 'agrees'} ({p_phrase(variant.p_value)}){other}",
    ]


def moving_variants(found: Robustness) -> list[Variant]:
    """Those with another method or another set."""
    return [
        each
        for each in (*found.repairs, *found.other_sets)
        if each.p_value is not None or each.reason
    ]


def robustness_notes(found: Robustness) -> list[str]:
    moving = moving_variants(found)
    same = [
        variant_label(each) for each in found.repairs if each not in moving and not each.edits[1:]
    ]
    notes = [f"These repairs leave the method and the set as they are: {'; '.join(same)}."] * bool(
        same
    )
    notes += [
        f"After {variant_label(each)}: {each.reason}" for each in found.repairs if each.reason
    ]
    if found.unmeasured:
        notes.append(
            f"The table has no column for {listed(found.unmeasured)}, which the check took as "
            "latent."
        )
    return notes


@text_view.register(Robustness)
def robustness(found: Robustness, limit: int = 3) -> str:
    rows = [["as drawn", *cells(found.estimate, "+"), ""]]
    rows += [[variant_label(each), *variant_cells(each)] for each in moving_variants(found)]
    # An edit or a set can be long, so it goes last.
    table = (
        grid([[*row[1:], row[0]] for row in [["", "effect", "95% interval", ""], *rows]], (0, 1))
        if rows[1:]
        else []
    )
    failures = bullets([violation_sentence(test) for test in found.check.violations], limit)
    return sections(
        ["Would a wrong diagram change this?", *failures],
        table,
        map(paragraph, robustness_notes(found)),
        [paragraph(found.sentence)],
    )
