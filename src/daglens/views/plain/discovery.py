"""What discovery found, as plain types."""

from typing import Any

from daglens.discovery.comparison import Comparison
from daglens.discovery.result import Discovery
from daglens.views.plain.convert import attributes, plain_form, public_fields


@plain_form.register
def _discovery(found: Discovery, _limit: int | None) -> dict[str, Any]:
    stability = found.stability and [
        {"pair": pair, **public_fields(shares)} for pair, shares in found.stability.items()
    ]
    reasons = [found.why(*pair) for pair in (*found.directed, *found.undirected)]
    return (
        attributes(found, "nodes", "directed", "undirected")
        | public_fields(found)
        | {"stability": stability, "reasons": reasons}
    )


@plain_form.register
def _comparison(found: Comparison, _limit: int | None) -> dict[str, Any]:
    return {"distance": found.distance} | public_fields(found)
