"""Results as text for a terminal or `print`."""

from typing import Any

from daglens.views import (
    adjustment_text,
    discovery_text,
    graph_text,
    independence_text,
    model_text,
    repair_text,
    report_text,
)
from daglens.views.words import View

# Keyed by name, so that showing a graph's result does not load the table libraries.
_VIEWS: dict[str, View] = {
    name: view
    for module in (
        adjustment_text,
        discovery_text,
        graph_text,
        independence_text,
        model_text,
        repair_text,
        report_text,
    )
    for name, view in module.VIEWS.items()
}


def describe(result: Any, limit: int | None = None) -> str:
    """`limit` bounds each list in the text; None is the view's own default."""
    view = _VIEWS[type(result).__name__]
    return view(result) if limit is None else view(result, limit)
