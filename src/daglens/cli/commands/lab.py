"""The command that serves the page."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from daglens.cli.arguments import load_model_or_graph


def lab(
    graph: Annotated[str | None, typer.Argument(metavar="GRAPH", help="A diagram to open.")] = None,
    data: Annotated[str | None, typer.Argument(metavar="DATA", help="A table to open.")] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65_535, help="Default: 8642, or any if that is taken.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Draw, ask, simulate and check in the browser. Ctrl-C stops it.

    \b
    Example:
      daglens lab "Gender -> Dept -> Admit" berkeley.csv
    """
    found = load_model_or_graph(graph) if graph else None
    from daglens.lab.server import serve

    with suppress(KeyboardInterrupt):
        serve(found, Path(data).expanduser().absolute() if data else None, port, browser)


COMMANDS: list[Callable[..., None]] = [lab]
