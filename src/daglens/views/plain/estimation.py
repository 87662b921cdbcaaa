"""An estimate, as plain types."""

from typing import Any

from daglens.estimation.diagnostics.robustness import Robustness
from daglens.estimation.result import EffectEstimate
from daglens.views.plain.convert import attributes, plain_form, public_fields


@plain_form.register
def _estimate(found: EffectEstimate, _limit: int | None) -> dict[str, Any]:
    curve = [{"dose": dose, **public_fields(mean)} for dose, mean in found.curve.items()]
    return public_fields(found) | {"ratio": found.ratio, "curve": curve}


@plain_form.register
def _robustness(found: Robustness, _limit: int | None) -> dict[str, Any]:
    return attributes(found, "sentence") | public_fields(found)
