"""Models and the answers to queries, as plain types."""

import json
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from daglens.models.inference.answers import Answer, AnswerRow, Marginals
from daglens.models.inference.conditional_mean import LinearMean
from daglens.models.model import Model
from daglens.models.sampling.likelihood_weighting import Estimate
from daglens.views.plain.convert import attributes, plain_form, public_fields


def _number(value: Any) -> dict[str, Any]:
    """A result as a float, with its fraction if it is exact, or its error if it is simulated."""
    if isinstance(value, LinearMean):
        return {"value": None, "line": value}
    exact = isinstance(value, Fraction | int)
    return {
        "value": None if value is None else float(value),
        "exact": str(value) if exact else None,
        "standard_error": value.standard_error if isinstance(value, Estimate) else None,
    }


def _distribution(found: Any) -> Any:
    if isinstance(found, Mapping):
        return [{"state": state, **_number(chance)} for state, chance in found.items()]
    return {"mean": _number(found.mean), "variance": _number(found.variance)}


@plain_form.register
def _model(model: Model, _limit: int | None) -> dict[str, Any]:
    from daglens.formats.models.model_json import write

    saved: dict[str, Any] = json.loads(write(model))
    if model.fit:
        saved["fit"] |= attributes(model.fit, "log_likelihood", "parameters", "bic")
        saved["fit"]["unseen"] = model.unseen
    return saved


@plain_form.register
def _answer(found: Answer, _limit: int | None) -> dict[str, Any]:
    return _number(found.value) | public_fields(found)


@plain_form.register
def _row(found: AnswerRow, _limit: int | None) -> dict[str, Any]:
    return {"values": found.values} | _number(found.result)


@plain_form.register
def _marginals(found: Marginals, _limit: int | None) -> dict[str, Any]:
    distributions = {name: _distribution(d) for name, d in found.distributions.items()}
    return public_fields(found) | {"distributions": distributions}
