"""The command that goes from a table to diagrams."""

import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

import daglens as dl
from daglens.cli import table_options as table
from daglens.cli.arguments import (
    JsonFlag,
    LimitOption,
    load_dag,
    print_json,
    refuse_overwriting,
    show,
)
from daglens.cli.progress import progress_bar
from daglens.errors import DaglensError, quoted


@table.with_options(design=table.design_options, reading=table.reading_options)
def discover(
    data: table.DataArgument,
    *,
    alpha: Annotated[float, typer.Option(help="Lower gives fewer edges.")] = 0.01,
    hidden: Annotated[
        bool, typer.Option("--hidden", help="Allow for hidden common causes, and give a PAG.")
    ] = False,
    method: Annotated[
        str,
        typer.Option(
            metavar="order|pc",
            help="Default: order, but pc with --test or --max-given.",
            show_default=False,
        ),
    ] = "auto",
    test: Annotated[
        str | None, typer.Option(metavar="auto|chi2|g2|fisherz", help="Run PC, with this test.")
    ] = None,
    columns: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Use only these. Default: all.")
    ] = None,
    tier: table.TierOption = None,
    require: Annotated[
        list[str] | None, typer.Option(metavar='"A -> B"', help="An arrow that is known.")
    ] = None,
    forbid: table.ForbidOption = None,
    max_given: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Run PC, given at most N variables.")
    ] = None,
    resamples: Annotated[
        int, typer.Option(min=0, metavar="N", help="Repeat on N random halves of the rows.")
    ] = 0,
    seed: Annotated[int, typer.Option(min=0, help="For the resamples.")] = 0,
    why: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help='The reason for a pair; "all" for every edge.'),
    ] = None,
    compare: Annotated[
        str | None, typer.Option(metavar="GRAPH", help="Set the result beside your own diagram.")
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Save the class: .dagitty, .dot, .tetrad, .svg, .png or .pdf.",
        ),
    ] = None,
    dag: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Save one DAG of the class, for repairs and fit."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="With --dag: the nearest, if there is none.")
    ] = False,
    design: dict[str, Any],
    reading: dict[str, Any],
    scheduler: table.SchedulerOption = None,
    limit: LimitOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Find the class of diagrams that fit a table.

    \b
    Example:
      daglens discover berkeley.csv --counts Freq --tier Gender --why all
    """
    from daglens.formats.graphs.files import format_of_file, require_class_format
    from daglens.views.drawing.export import ENDINGS
    from daglens.views.text.discovery import edges_of

    refuse_overwriting([output, dag], data, compare)
    drawn = bool(output and output.lower().endswith(ENDINGS))
    if output and not drawn:
        require_class_format(format_of_file(output), "pag" if hidden else "pdag")
    if dag:
        format_of_file(dag)
    own = load_dag(compare, "A comparison") if compare else None
    asked = [_names(text) for text in why or [] if text != "all"]
    if odd := [names for names in asked if len(names) != 2]:
        raise DaglensError(
            f'--why takes two names such as "age,income", not {quoted(",".join(odd[0]))}.'
        )
    with table.table_at(data, scheduler) as rows, progress_bar("Searching") as progress:
        found = dl.discover(
            rows,
            alpha,
            test,
            **reading,
            **design,
            method=method,
            hidden=hidden,
            columns=[name for text in columns for name in _names(text)] if columns else None,
            tiers=[_names(text) for text in tier or []],
            required=table.arrows("--require", require),
            forbidden=table.arrows("--forbid", forbid),
            max_given=max_given,
            resamples=resamples,
            seed=seed,
            progress=progress,
        )
    pairs = [pair for pair, _ in edges_of(found) if "all" in (why or [])] + asked
    reasons = [found.why(*pair) for pair in pairs]
    comparison = found.compare(own) if own else None
    if as_json:
        print_json(found.to_dict() | {"why": reasons, "comparison": comparison})
    else:
        show(found, False, limit)
        for part in filter(None, ["\n".join(map(str, reasons)), comparison]):
            print(f"\n{part}")
    sys.stdout.flush()
    if output:
        dl.draw(found).save(output) if drawn else dl.write_graph(found, output)
    if dag:
        dl.write_graph(found.member(force), dag)


def _names(text: str) -> list[str]:
    """Between commas. A name that holds one goes in quotes."""
    import csv

    return [
        name.strip() for name in next(csv.reader([text], skipinitialspace=True), []) if name.strip()
    ]


COMMANDS: list[Callable[..., None]] = [discover]
