"""Adjustment sets and formulas, as plain types."""

from typing import Any

from daglens.identification.adjustment import AdjustmentSets
from daglens.identification.adjustment_check import AdjustmentCheck
from daglens.identification.identify import Identification
from daglens.views.plain.convert import attributes, plain_form, public_fields
from daglens.views.plain.graphs import listed_sets


@plain_form.register
def _adjustment_sets(found: AdjustmentSets, limit: int | None) -> dict[str, Any]:
    listing = listed_sets(found, limit)
    whose = list(map(found.whose, listing["sets"])) if found.effect.graph.selected else None
    return (
        attributes(found.effect, "exposure", "outcome")
        | {"effect": found.effect.kind}
        | attributes(found, "kind", "include")
        | listing
        | {"whose": whose, "population": found.effect.population}
        | attributes(found, "reason", "unsettled", "guaranteed", "open_paths", "remedies", "notes")
        | ({} if found else public_fields(found.alternatives(20 if limit is None else limit)))
    )


@plain_form.register
def _adjustment_check(found: AdjustmentCheck, _limit: int | None) -> dict[str, Any]:
    verdict = attributes(
        found,
        "valid",
        "reason",
        "forbidden",
        "unsettled",
        "open_paths",
        "remedies",
        "notes",
        "whose",
    )
    return public_fields(found) | verdict


@plain_form.register
def _identification(found: Identification, _limit: int | None) -> dict[str, Any]:
    answer = attributes(
        found,
        "identified",
        "query",
        "method",
        "text",
        "latex",
        "reason",
        "steps",
        "hedge",
        "remedies",
    )
    parts = ("adjusted_for", "mediators", "any_value_of")
    formula = attributes(found.estimand, *parts) if found.estimand else dict.fromkeys(parts)
    return attributes(found, "exposure", "outcome", "given") | answer | formula
