"""Commands that read a table."""

import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

import daglens as dl
from daglens.cli.arguments import (
    GraphArgument,
    JsonFlag,
    LimitOption,
    load_dag,
    load_graph,
    print_json,
    refuse_overwriting,
    show,
    variables,
)
from daglens.cli.progress import progress_bar
from daglens.cli.table_options import (
    DataArgument,
    ForbidOption,
    SchedulerOption,
    TestOption,
    TierOption,
    arrows,
    design_options,
    reading_options,
    table_at,
    with_options,
)

_COLOURS = {"contradicted": "red", "not contradicted": "green", "untestable": "yellow"}


@with_options(reading=reading_options, design=design_options)
def check(
    graph: GraphArgument,
    data: DataArgument,
    *,
    alpha: Annotated[float, typer.Option(help="The chance of rejecting a true diagram.")] = 0.05,
    test: TestOption = "auto",
    kind: Annotated[
        str, typer.Option(help="Test the pairwise or the local Markov statements.")
    ] = "pairwise",
    tolerance: Annotated[
        float, typer.Option(help="Fail only where an association is shown to exceed this.")
    ] = 0,
    design: dict[str, Any],
    reading: dict[str, Any],
    scheduler: SchedulerOption = None,
    tier: TierOption = None,
    forbid: ForbidOption = None,
    power: Annotated[
        bool, typer.Option("--power", help="Say how strong a missing arrow must be to show.")
    ] = False,
    report_file: Annotated[
        str | None,
        typer.Option(
            "--report", metavar="FILE", help="Also save the report: .html, .csv or .json."
        ),
    ] = None,
    repaired: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Save the diagram with the suggested edits made."),
    ] = None,
    show_all: Annotated[bool, typer.Option("--all", help="List every violation and test.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Test whether a table contradicts a diagram.

    Exits with 1 if it does, 0 if it does not, and 2 on bad input.

    \b
    Example:
      daglens check "Gender -> Dept -> Admit" berkeley.csv --counts Freq
    """
    refuse_overwriting([report_file, repaired], graph, data)
    diagram = load_dag(graph, "A repair") if repaired else load_graph(graph)
    from daglens.checking import check as analysis
    from daglens.formats.graphs.files import format_of_file, write_graph
    from daglens.views.text import checking as report_text

    if report_file:
        from daglens.views.report.export import report_ending

        report_ending(report_file)
    if repaired:
        format_of_file(repaired)
    with table_at(data, scheduler) as table, progress_bar("Testing") as progress:
        report = analysis.check(
            diagram,
            table,
            alpha,
            test,
            **reading,
            **design,
            kind=kind,
            tolerance=tolerance,
            tiers=[variables(diagram, [names]) for names in tier or []],
            forbidden=arrows("--forbid", forbid),
            progress=progress,
        )
        if isinstance(diagram, dl.Graph):
            with progress_bar("Looking for repairs"):
                report.repairs  # noqa: B018  (worked out now, while any cluster is at hand)
    if report_file:
        report.save(report_file)
    if repaired:
        write_graph(report.repairs.graph, repaired)
    if as_json:
        print_json(report.to_dict() | ({"power": report.power} if power else {}))
    else:
        text = report_text.report_text(report, sys.maxsize) if show_all else str(report)
        verdict = report.verdict.upper()
        coloured = typer.style(verdict, fg=_COLOURS[report.verdict], bold=True)
        typer.echo(text.replace(verdict, coloured, 1))
        if show_all and (report.tests or report.tetrads):
            print(f"\nAll tests:\n{report_text.all_tests(report)}")
        if power:
            print()
            show(report.power, False, sys.maxsize if show_all else None)
    raise typer.Exit(int(report.verdict == analysis.CONTRADICTED))


@with_options(reading=reading_options)
def fit(
    graph: GraphArgument,
    data: DataArgument,
    *,
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Save the model: .json, .bif, .xmlbif, .net."
        ),
    ] = None,
    prior: Annotated[
        float, typer.Option(help="Add this to the count of every cell of a table.")
    ] = 0,
    linear: Annotated[
        bool, typer.Option("--linear", help="Only straight lines and normal noise: exact queries.")
    ] = False,
    reading: dict[str, Any],
    scheduler: SchedulerOption = None,
    limit: LimitOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Fit a model on a diagram to a table.

    \b
    Example:
      daglens fit "Gender -> Dept -> Admit" berkeley.csv --counts Freq -o berkeley.json
    """
    refuse_overwriting([output], graph, data)
    diagram = load_dag(graph, "Fitting a model")
    from daglens.formats.models.files import format_of_file, write_model

    if output:
        format_of_file(output)
    with table_at(data, scheduler) as table, progress_bar("Fitting"):
        model = dl.fit(diagram, table, prior=prior, linear=linear, **reading)
    if output:
        write_model(model, output)
    show(model, as_json, limit)


COMMANDS: list[Callable[..., None]] = [check, fit]
