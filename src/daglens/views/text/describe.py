"""Results as text for a terminal or `print`."""

from functools import singledispatch

from daglens.statement import Statement
from daglens.views.text.words import formula
from daglens.views.topics import load_views


@singledispatch
def text_view(result: object, *limit: int) -> str:
    raise TypeError(f"{type(result).__name__} has no text form")


text_view.register(Statement, formula)


def describe(result: object, limit: int | None = None) -> str:
    """`limit` bounds each list in the text; None is the view's own default."""
    load_views("daglens.views.text", type(result))
    return text_view(result) if limit is None else text_view(result, limit)
