"""Whose an answer about a model is: the selected rows', or the population's."""

from daglens.errors import listed
from daglens.models.selection import POPULATION_ADVICE, Whose
from daglens.models.values import conditions_text
from daglens.views.text.words import paragraph, shown


def whose_lines(whose: Whose | None) -> list[str]:
    """A paragraph, or nothing for a model without selection."""
    if whose is None:
        return []
    if whose.population:
        return ["This is about the whole population, and not only the selected rows."]
    text = f"This is about the selected rows, those with {conditions_text(whose.selection)}."
    if whose.moved_by:
        text += (
            f" They are selected after setting {listed(map(shown, whose.moved_by))}, which can "
            "change who is among them."
        )
    return [paragraph(f"{text} {POPULATION_ADVICE}")]
