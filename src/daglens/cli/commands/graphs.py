"""Commands that ask about a graph alone."""

from collections.abc import Callable
from itertools import islice
from typing import Annotated, Any

import typer

import daglens as dl
from daglens.cli.arguments import (
    GivenOption,
    GraphArgument,
    JsonFlag,
    LimitOption,
    PopulationFlag,
    XArgument,
    YArgument,
    assignments,
    chosen,
    ends,
    load_dag,
    load_graph,
    print_json,
    show,
    variables,
)
from daglens.errors import DaglensError, quoted

IncludeOption = Annotated[
    list[str] | None, typer.Option(metavar="Z", help="Variables that each set must have.")
]


def explain(
    graph: GraphArgument,
    x: XArgument = None,
    y: YArgument = None,
    given: GivenOption = None,
    limit: LimitOption = 20,
    as_json: JsonFlag = False,
) -> None:
    """Show why each path between two variables is open or blocked.

    \b
    Example:
      daglens explain "flu -> ward <- sprain" flu sprain --given ward
    """
    g = load_graph(graph)
    show(dl.explain(g, *ends(g, x, y), chosen(g, given), limit), as_json, limit)


def separators(
    graph: GraphArgument,
    x: XArgument = None,
    y: YArgument = None,
    kind: Annotated[str, typer.Option(help="minimal, smallest or all.")] = "minimal",
    include: IncludeOption = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="Z", help="Variables that no set may have.")
    ] = None,
    limit: LimitOption = None,
    as_json: JsonFlag = False,
) -> None:
    """List the sets that make two variables independent.

    \b
    Example:
      daglens separators "a -> b -> c -> d" a d --kind all
    """
    g = load_graph(graph)
    constraints = variables(g, include or []), variables(g, exclude or [])
    show(dl.separators(g, *ends(g, x, y), kind, *constraints), as_json, limit)


def implications(
    graph: GraphArgument,
    kind: Annotated[
        str, typer.Option(help="pairwise, local (Markov), minimal (every separator) or tetrads.")
    ] = "pairwise",
    limit: LimitOption = None,
    as_json: JsonFlag = False,
) -> None:
    """List the independences that a diagram implies.

    \b
    Example:
      daglens implications "a -> b -> c -> d" --kind local
    """
    show(dl.implications(load_graph(graph), kind), as_json, limit)


def adjust(
    graph: GraphArgument,
    x: XArgument = None,
    y: YArgument = None,
    given: Annotated[
        list[str] | None,
        typer.Option(
            "--given",
            "-g",
            metavar="Z",
            help='Judge this set; "" for nothing. Default: the adjusted marks.',
        ),
    ] = None,
    kind: Annotated[str, typer.Option(help="minimal, optimal or all.")] = "minimal",
    effect: Annotated[str, typer.Option(help="total or direct.")] = "total",
    include: IncludeOption = None,
    measured: Annotated[
        list[str] | None, typer.Option(metavar="Z", help="Use only these variables.")
    ] = None,
    population: PopulationFlag = False,
    limit: LimitOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Say what to adjust for in X's effect on Y, or judge a set.

    \b
    Example:
      daglens adjust "drug <- age -> stroke; drug -> bp -> stroke" drug stroke --given bp
    """
    from daglens.views.plain.convert import plain
    from daglens.views.text.describe import describe
    from daglens.views.text.identification import adjustment_check, roles_text

    g = load_graph(graph)
    exposure, outcome = chosen(g, x), chosen(g, y)
    sets = dl.adjustment_sets(
        g,
        exposure,
        outcome,
        kind,
        effect,
        variables(g, include or []),
        chosen(g, measured),
        population=population,
    )
    roles, verdict = dl.roles(g, exposure, outcome) if isinstance(g, dl.Graph) else {}, None
    if given is not None or g.adjusted:
        verdict = dl.check_adjustment(
            g, exposure, outcome, chosen(g, given), effect, population=population
        )
    if as_json:
        print_json(plain(sets, limit) | {"check": verdict, "roles": roles})
    else:
        # The sets follow, with the notes that the two share.
        judged = "" if verdict is None else adjustment_check(verdict, sets.notes)
        parts = [judged, describe(sets, limit), roles_text(roles)]
        print("\n\n".join(filter(None, parts)))


def equivalents(
    graph: GraphArgument,
    other: Annotated[
        str | None, typer.Argument(metavar="OTHER", help="A second graph to compare with.")
    ] = None,
    list_members: Annotated[
        bool, typer.Option("--list", help="List the equivalent diagrams.")
    ] = False,
    observed: Annotated[
        bool, typer.Option("--observed", help="Go by the observed variables only, as data must.")
    ] = False,
    population: PopulationFlag = False,
    limit: LimitOption = 50,
    as_json: JsonFlag = False,
) -> None:
    """Show the arrows that no test can orient, or compare two.

    \b
    Example:
      daglens equivalents "a -> b -> c" --list
    """
    from daglens.views.plain.convert import plain
    from daglens.views.text.graphs import MORE

    g = load_graph(graph)
    if other is not None:
        show(dl.equivalent(g, load_graph(other), observed=observed, population=population), as_json)
        return
    if observed or g.kind in ("mag", "pag"):
        if list_members:
            raise DaglensError(
                "With hidden variables, the equivalent diagrams are endless and cannot be listed."
            )
        pag = dl.to_pag(g.replace(selected=()) if population else g)
        if not as_json:
            print("# Diagrams with this PAG imply the same about the observed variables.")
            print("# An end marked @ is a tail in some of them, and an arrowhead in others.")
        show(pag, as_json)
        return
    found = dl.equivalence_class(g, population=population)
    members = [member.edges for member in islice(found, limit if list_members else 0)]
    truncated = len(members) < found.size
    if as_json:
        listing: dict[str, Any] = {"members": members, "truncated": truncated}
        print_json(plain(found) | (listing if list_members else {}))
        return
    show(found, False, limit)
    if list_members and found.undirected and found.size:
        loose = set(map(frozenset, found.undirected))
        print("\nThe ways to orient the loose edges:")
        for edges in members:
            print("  " + "; ".join(f"{a} -> {b}" for a, b in edges if frozenset((a, b)) in loose))
        if truncated:
            print(MORE)


def factorize(
    graph: GraphArgument,
    levels: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]N", help="Levels of one variable, or of all the rest. Default: 2."
        ),
    ] = None,
    latex: Annotated[bool, typer.Option("--latex", help="Print the product as LaTeX.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Factorise the joint distribution, and count its parameters.

    \b
    Example:
      daglens factorize "a -> b -> c" --levels 3 --levels c=2
    """
    g, items = load_dag(graph, "A factorisation"), levels or []
    named = assignments("--levels", [item for item in items if "=" in item])
    default = [item for item in items if "=" not in item] or ["2"]
    for text in (*default, *named.values()):
        if not (text.isdecimal() and len(text) < 10):
            raise DaglensError(f"--levels takes whole numbers, not {quoted(text)}.")
    found = dl.factorize(g, {name: int(text) for name, text in named.items()}, int(default[-1]))
    if latex and not as_json:
        print(found.latex)
    else:
        show(found, as_json)


COMMANDS: list[Callable[..., None]] = [
    explain,
    separators,
    implications,
    adjust,
    equivalents,
    factorize,
]
