"""Results as the plain types that JSON holds."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np

from daglens.graphs.graph import MARKS

LISTED = 1_000  # of a list that can be exponential, unless a limit is given


def _attributes(value: Any, *names: str) -> dict[str, Any]:
    return {name: getattr(value, name) for name in names}


def _fields(value: Any) -> dict[str, Any]:
    return _attributes(
        value, *(field.name for field in fields(value) if field.repr and field.name[0] != "_")
    )


def _sets(found: Any, limit: int | None) -> dict[str, Any]:
    sets, more = found.first(LISTED if limit is None else limit)
    return {"exists": bool(found), "sets": sets, "truncated": more, "reason": found.reason}


def _adjustment_sets(found: Any, limit: int | None) -> dict[str, Any]:
    return (
        _attributes(found.effect, "exposure", "outcome")
        | {"effect": found.effect.kind}
        | _attributes(found, "kind", "include")
        | _sets(found, limit)
        | _attributes(found, "guaranteed", "open_paths", "remedies", "notes")
        | ({} if found else _fields(found.alternatives(20 if limit is None else limit)))
    )


def _implications(found: Any, limit: int | None) -> dict[str, Any]:
    remaining = iter(found)
    statements = list(
        islice(remaining, LISTED if limit is None and found.kind == "minimal" else limit)
    )
    return _fields(found) | {"statements": statements, "truncated": any(remaining)}


def _number(value: Any) -> dict[str, Any]:
    """A result as a float, with its fraction if it is exact, or its error if it is simulated."""
    if hasattr(value, "slopes"):
        return {"value": None, "line": value}
    exact = isinstance(value, Fraction | int)
    return {
        "value": None if value is None else float(value),
        "exact": str(value) if exact else None,
        "standard_error": getattr(value, "standard_error", None),
    }


def _distribution(found: Any) -> Any:
    if isinstance(found, Mapping):
        return [{"state": state, **_number(chance)} for state, chance in found.items()]
    return {"mean": _number(found.mean), "variance": _number(found.variance)}


def _model(model: Any, _limit: int | None) -> dict[str, Any]:
    from daglens.formats.models.model_json import write

    saved: dict[str, Any] = json.loads(write(model))
    if model.fit:
        saved["fit"] |= _attributes(model.fit, "log_likelihood", "parameters", "bic")
        saved["fit"]["unseen"] = model.unseen
    return saved


# Results whose plain form is more than their fields.
_SPECIAL: dict[str, Callable[[Any, int | None], dict[str, Any]]] = {
    "Graph": lambda g, _: {
        p: sorted(getattr(g, p)) for p in ("nodes", "edges", "bidirected", *MARKS)
    },
    "Path": lambda path, _: {"text": path.text} | _fields(path),
    "Separators": lambda found, limit: _fields(found) | _sets(found, limit) | {"path": found.path},
    "AdjustmentSets": _adjustment_sets,
    "Report": lambda report, _: _fields(report) | {"repairs": report.repairs},
    "Repair": lambda repair, _: _attributes(repair, "pair", "kind") | _fields(repair),
    "Option": lambda option, _: _attributes(option, "edit", "adjustment_valid", "adjust_for"),
    "Model": _model,
    "Answer": lambda answer, _: _number(answer.value) | _fields(answer),
    "AnswerRow": lambda row, _: {"values": row.values} | _number(row.result),
    "Marginals": lambda found, _: (
        _fields(found)
        | {"distributions": {name: _distribution(d) for name, d in found.distributions.items()}}
    ),
    "Discovery": lambda found, _: (
        _fields(found)
        | {
            "stability": found.stability
            and [{"pair": pair, **_fields(shares)} for pair, shares in found.stability.items()],
            "reasons": [found.why(*pair) for pair in (*found.directed, *found.undirected)],
        }
    ),
    "Comparison": lambda found, _: {"distance": found.distance} | _fields(found),
    "Power": lambda power, _: {"median": power.median} | _fields(power),
    "Implications": _implications,
    "EquivalenceClass": lambda found, _: {"size": found.size} | _fields(found),
}


def plain(value: Any, limit: int | None = None) -> Any:
    """A result's public fields, with sets as sorted lists. `limit` cuts its lazy lists."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, np.generic):
        return plain(value.item())
    if isinstance(value, Fraction):
        return float(value)
    if isinstance(value, frozenset):
        return sorted(value)
    if isinstance(value, tuple | list):
        return [plain(item, limit) for item in value]
    if special := _SPECIAL.get(type(value).__name__):
        value = special(value, limit)
    elif is_dataclass(value):
        value = _fields(value)
    if isinstance(value, Mapping):
        return {key: plain(item, limit) for key, item in value.items()}
    raise TypeError(f"{type(value).__name__} has no plain form")
