"""Commands about the effect of an exposure on an outcome."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

import daglens as dl
from daglens.cli.arguments import (
    GraphArgument,
    JsonFlag,
    LimitOption,
    XArgument,
    YArgument,
    chosen,
    load_dag,
    print_json,
    refuse_overwriting,
    require_svg,
    variables,
)
from daglens.cli.table_options import reading_options, with_options


@with_options(reading=reading_options)
def identify(
    graph: GraphArgument,
    x: XArgument = None,
    y: YArgument = None,
    *,
    given: Annotated[
        list[str] | None,
        typer.Option("--given", "-g", metavar="Z", help="Condition on these, once X is set."),
    ] = None,
    latex: Annotated[bool, typer.Option("--latex", help="Print the formula as LaTeX.")] = False,
    drawing: Annotated[
        str | None,
        typer.Option(
            "--draw", metavar="FILE", help="Save an SVG that shows what hides the effect."
        ),
    ] = None,
    data: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="A table of categories, for the formula's values or for bounds."
        ),
    ] = None,
    reading: dict[str, Any],
    limit: LimitOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Give a formula for X's effect on Y, or say what hides it.

    \b
    Example:
      daglens identify "w -> z -> x -> y; w <-> x; w <-> y" x y
    """
    from daglens.views.text.describe import describe

    refuse_overwriting([drawing], graph, data)
    require_svg(drawing)
    g = load_dag(graph, "A formula for an effect")
    found = dl.identify(g, chosen(g, x), chosen(g, y), variables(g, given or []))
    if drawing:
        dl.draw(found).save(drawing)
    if latex and found and not as_json:
        print(f"{found.query_latex} = {found.latex}")
    elif not as_json:
        print(describe(found, limit), flush=True)
    numbers = _numbers(found, data, reading) if data else {}
    if as_json:
        print_json(found.to_dict() | numbers)
    else:
        for part in numbers.values():
            print(f"\n{describe(part, limit)}")


def _numbers(found: "dl.Identification", data: str, reading: dict[str, Any]) -> dict[str, Any]:
    from daglens.estimation.categories.evaluation import interventions

    if found.estimand:
        return {"values": interventions(found.estimand, data, reading.pop("counts"), reading)}
    return {"bounds": found.bounds(data, **reading)}


COMMANDS: list[Callable[..., None]] = [identify]
