"""What `identify` found, as text."""

import textwrap
from itertools import islice

from daglens.errors import listed
from daglens.identification.identify import Identification
from daglens.identification.instruments import Instrument, instruments
from daglens.views.text.describe import text_view
from daglens.views.text.words import commas, headed, paragraph, sections, shown, the_rest

_STEPS_SHOWN = 12
_LONGEST_FORMULA = 3_000  # characters


@text_view.register(Instrument)
def instrument(found: Instrument) -> str:
    return shown(found.variable) + (f", given {commas(found.given)}" if found.given else "")


def formula_lines(formula: str | None) -> list[str]:
    if formula and len(formula) > _LONGEST_FORMULA:
        formula = f"{formula[:_LONGEST_FORMULA]} ... and more (--json and --latex have it all)"
    return [paragraph(formula, "      ", "  ")] if formula else []


@text_view.register(Identification)
def identification(found: Identification, limit: int = _STEPS_SHOWN) -> str:
    if not (estimand := found.estimand):
        return _not_identified(found)
    notes = []
    if free := estimand.any_value_of:
        notes.append(f"It gives the same for any value of {listed(sorted(free))}.")
    if found.graph.selected - found.given:
        notes.append("It uses only the selected rows, and gives the whole population's effect.")
    steps = found.steps
    shown_steps = steps if len(steps) <= limit else (*steps[: max(limit - 1, 0)], steps[-1])
    lines = [
        paragraph(
            textwrap.shorten(step, _LONGEST_FORMULA // 5), "     ", f"{steps.index(step) + 1:>3}. "
        )
        for step in shown_steps
    ]
    return sections(
        [paragraph(f"IDENTIFIED: {found.reason}")],
        [*formula_lines(f"{found.query} = {found.text}"), *(paragraph(n, "  ") for n in notes)],
        ["Steps:", *lines, *the_rest(steps, len(lines), "steps between")],
    )


def _not_identified(found: Identification) -> str:
    g, hedge = found.graph, found.hedge
    verdict = f"NOT IDENTIFIED: {found.query} does not follow from the observed variables."
    if not hedge:
        return f"{paragraph(f'NO FORMULA for {found.query}.')}\n{paragraph(found.reason)}"
    latents, arcs = (
        [r for r in found.remedies if (r in g) == is_latent] for is_latent in (True, False)
    )
    ways = [f"measuring {listed(latents, last='or')}"] * bool(latents)
    ways += [f"ruling out (or measuring the cause behind) {listed(arcs, last='or')}"] * bool(arcs)
    remedy = (
        f"It would be identified by {', or by '.join(ways)}."
        if ways
        else "No one hidden cause, if measured or ruled out, would be enough."
    )
    is_simple = len(found.exposure | found.outcome | found.given) == 2 and not g.selected
    usable = list(islice(instruments(g, found.exposure, found.outcome), 5)) if is_simple else []
    return sections(
        [paragraph(verdict), paragraph(found.reason)],
        [
            paragraph(f"These variables hide it: {listed(sorted(hedge.variables), 30)}."),
            paragraph(listed(map(" ".join, hedge.edges), 40), "  "),
        ],
        [] if g.selected else [paragraph(remedy)],
        headed(
            "Instruments (these give bounds, or with linear or monotone effects a number):",
            [f"  {instrument(one)}" for one in usable],
        ),
    )
