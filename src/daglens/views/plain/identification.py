"""Adjustment sets, as plain types."""

from typing import Any

from daglens.identification.adjustment import AdjustmentSets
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
        | attributes(found, "reason", "guaranteed", "open_paths", "remedies", "notes")
        | ({} if found else public_fields(found.alternatives(20 if limit is None else limit)))
    )
