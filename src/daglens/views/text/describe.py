"""Results as text for a terminal or `print`."""

from importlib import import_module
from typing import Any

from daglens.views.text.words import View

# Keyed by name, so that showing a graph's result does not load the table libraries.
_VIEWS: dict[str, View] = {
    name: view
    for topic in (
        "identification",
        "discovery",
        "graphs",
        "model_independence",
        "models",
        "repairs",
        "checking",
    )
    for name, view in import_module(f"daglens.views.text.{topic}").VIEWS.items()
}


def describe(result: Any, limit: int | None = None) -> str:
    """`limit` bounds each list in the text; None is the view's own default."""
    view = _VIEWS[type(result).__name__]
    return view(result) if limit is None else view(result, limit)
