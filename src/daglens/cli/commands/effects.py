"""Commands about the effect of an exposure on an outcome."""

import sys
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
    load_graph,
    print_json,
    refuse_overwriting,
    require_picture,
    show,
    variables,
)
from daglens.cli.progress import progress_bar
from daglens.cli.table_options import (
    DataArgument,
    SchedulerOption,
    TierOption,
    design_options,
    reading_options,
    table_at,
    with_options,
)
from daglens.errors import DaglensError


@with_options(reading=reading_options, design=design_options)
def estimate(
    graph: GraphArgument,
    data: DataArgument,
    x: XArgument = None,
    y: YArgument = None,
    *,
    exposure: Annotated[
        str | None, typer.Option(metavar="X", help="The same as the argument X.")
    ] = None,
    outcome: Annotated[
        str | None, typer.Option(metavar="Y", help="The same as the argument Y.")
    ] = None,
    given: Annotated[
        list[str] | None,
        typer.Option(
            "--given",
            "-g",
            metavar="Z",
            help='Adjust for these; "" for nothing. Default: the adjusted marks, or the optimal '
            "set.",
        ),
    ] = None,
    effect: Annotated[str, typer.Option(help="total or direct.")] = "total",
    among: Annotated[str, typer.Option(help="all or exposed.")] = "all",
    extrapolate: Annotated[
        bool,
        typer.Option(
            "--extrapolate", help="Count also rows that could never have had an exposure."
        ),
    ] = False,
    by: Annotated[
        str | None, typer.Option(metavar="Z", help="Also give the effect in each group of this.")
    ] = None,
    reference: Annotated[
        str | None, typer.Option(metavar="LEVEL", help="The exposure's level to compare with.")
    ] = None,
    event: Annotated[
        str | None, typer.Option(metavar="LEVEL", help="The outcome's level to count.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Draws the folds, where trees need them.")] = 0,
    design: dict[str, Any],
    reading: dict[str, Any],
    scheduler: SchedulerOption = None,
    tier: TierOption = None,
    check: Annotated[
        bool, typer.Option(help="Check the diagram, and estimate again under its repairs.")
    ] = True,
    report_file: Annotated[
        str | None,
        typer.Option("--report", metavar="FILE", help="Also save the study: .html, .csv or .json."),
    ] = None,
    limit: LimitOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Estimate X's effect on Y, and say whether a wrong diagram would change it.

    \b
    Example:
      daglens estimate "Gender -> Dept -> Admit <- Gender" berkeley.csv Gender Admit --counts Freq
    """
    refuse_overwriting([report_file], graph, data)
    if (x and exposure) or (y and outcome):
        raise DaglensError("Name the exposure and the outcome once: as arguments, or as options.")
    g = load_graph(graph)
    if report_file:
        from daglens.views.report.export import report_ending

        report_ending(report_file)
    causes, effects = chosen(g, x or exposure), chosen(g, y or outcome)
    options: dict[str, Any] = {
        "effect": effect,
        "among": among,
        "extrapolate": extrapolate,
        "by": by,
        "reference": reference,
        "event": event,
    }
    with table_at(data, scheduler) as table:
        with progress_bar("Estimating") as progress:
            found = dl.estimate(
                g,
                table,
                causes,
                effects,
                chosen(g, given),
                seed=seed,
                tiers=[variables(g, [names]) for names in tier or []],
                progress=progress,
                **options,
                **design,
                **reading,
            )
        if not as_json:
            show(found, False, limit)
            sys.stdout.flush()
        with progress_bar("Checking the diagram") as progress:
            robustness = found.examine(progress) if check else None
        if as_json:
            print_json(found.to_dict() | {"robustness": robustness})
        elif robustness:
            print()
            show(robustness, False, limit)
        if report_file:
            found.save(report_file)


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
            "--draw", metavar="FILE", help="Save a picture that shows what hides the effect."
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
    require_picture(drawing)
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
    is_simple = len(found.exposure | found.outcome | found.given) == 2 and not found.graph.selected
    return {"bounds": found.bounds(data, **reading)} if is_simple else {}


COMMANDS: list[Callable[..., None]] = [estimate, identify]
