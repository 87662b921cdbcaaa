"""A formula's values, and bounds, as text."""

from collections.abc import Mapping

from daglens.estimation.categories.bounds import Bounds
from daglens.estimation.categories.evaluation import Interventions
from daglens.views.text.describe import text_view
from daglens.views.text.formulas import instrument
from daglens.views.text.words import bullets, grid, paragraph, sections, shown, the_rest


def _cell(values: Mapping[str, object]) -> str:
    return ", ".join(f"{shown(name)} = {value}" for name, value in values.items())


@text_view.register(Interventions)
def interventions(found: Interventions, limit: int = 40) -> str:
    rows = [
        [_cell(setting) or "any", *(f"{p:.4f}" for p in row)]
        if row
        else [_cell(setting), *["no value"] * len(found.outcomes)]
        for setting, row in zip(found.settings[:limit], found.probabilities, strict=False)
    ]
    heading = ["", *map(_cell, found.outcomes)]
    return sections(
        [
            "By this formula, the data gives:",
            *grid([heading, *rows], range(1, len(heading))),
            *the_rest(found.settings, limit),
        ],
        bullets(found.notices, 5),
    )


@text_view.register(Bounds)
def bounds(found: Bounds, _limit: int = 0) -> str:
    earlier, later = found.risks
    through = f", with the instrument {instrument(found.instrument)}" if found.instrument else ""
    event = _cell({found.outcome: found.event})
    rows = [
        [f"P({event} | do({_cell({found.exposure: level})}))", f"{low:.4f}", "to", f"{high:.4f}"]
        for level, (low, high) in found.risks.items()
    ]
    rows.append(
        [
            f"the difference, {later} against {earlier}",
            f"{found.lower:+.4f}",
            "to",
            f"{found.upper:+.4f}",
        ]
    )
    return sections(
        [
            paragraph(f"Whatever is hidden, these bounds hold ({found.method}{through}):"),
            *grid(rows, (1, 3)),
            "They take the shares in the data as exact.",
        ],
        bullets(found.notices),
    )
