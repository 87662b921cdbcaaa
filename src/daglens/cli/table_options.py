"""The options of every command that reads a table."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from importlib.util import find_spec
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

from daglens.cli.arguments import assignments
from daglens.errors import DaglensError, quoted

Command = Callable[..., None]
DataArgument = Annotated[
    str, typer.Argument(metavar="DATA", help="A table: CSV, Excel, Parquet, Stata, SPSS or SAS.")
]
CountsOption = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="A column of whole-number frequencies.")
]
ClusterOption = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="What groups the rows: a school, a person.")
]
NoClusterFlag = Annotated[
    bool, typer.Option("--no-cluster", help="The rows are independent: look for no grouping.")
]
StrataOption = Annotated[str | None, typer.Option(metavar="COLUMN", help="A survey's strata.")]
WeightsOption = Annotated[str | None, typer.Option(metavar="COLUMN", help="Sampling weights.")]
TimeOption = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="What puts the rows of a series in order.")
]
TestOption = Annotated[str, typer.Option(help="auto, or the textbook chi2, g2 or fisherz.")]
TypesOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=TYPE",
        help="categorical, numeric, ordinal (or ordinal:low<mid<high), "
        "case-sensitive, case-insensitive, dmy or mdy.",
    ),
]
RenameOption = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN=VARIABLE", help="Read a variable from a column of another name."),
]
MissingOption = Annotated[
    list[str] | None,
    typer.Option(metavar="[NAME=]VALUE", help="A further value that means missing."),
]
DecimalOption = Annotated[str | None, typer.Option(metavar="MARK", help="The decimal mark.")]
SheetOption = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")]
SeparatorOption = Annotated[
    str | None, typer.Option(metavar="MARK", help='What parts the fields; also "tab".')
]
EncodingOption = Annotated[str | None, typer.Option(metavar="NAME", help="Such as cp1250.")]
KeepOption = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="Use only the rows with this value.")
]
SizeOption = Annotated[
    int | None, typer.Option("--n", help="The observations behind a correlation matrix.")
]
TrustCountsFlag = Annotated[
    bool, typer.Option("--trust-counts", help="The counts are no survey weights.")
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers can all open DATA."),
]
TierOption = Annotated[
    list[str] | None, typer.Option(metavar="A,B", help="A tier in time. Repeat, earliest first.")
]
ForbidOption = Annotated[
    list[str] | None,
    typer.Option(metavar='"A -> B"', help='An impossible arrow; "*" is any variable.'),
]


def with_options(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Gives a command the options of each function in place of the parameter of the same name,
    which then gets what that function makes of them.
    """

    def decorate(command: Command) -> Command:
        own = {name: signature(group).parameters for name, group in groups.items()}

        @wraps(command)
        def run(**values: Any) -> None:
            for name, group in groups.items():
                values[name] = group(**{option: values.pop(option) for option in own[name]})
            command(**values)

        options = [
            option.replace(kind=Parameter.KEYWORD_ONLY)
            for name, parameter in signature(command).parameters.items()
            for option in own.get(name, {name: parameter}).values()
        ]
        run.__signature__ = Signature(options)  # type: ignore[attr-defined]
        run.__annotations__ = {option.name: option.annotation for option in options}
        return run

    return decorate


@contextmanager
def table_at(path: str, scheduler: str | None) -> Iterator[Any]:
    """What to pass as `data`."""
    if scheduler is None:
        yield path
        return
    if not (find_spec("dask") and find_spec("distributed")):
        raise DaglensError('--scheduler needs Dask: pip install "daglens[dask]".')
    from daglens.tables.cluster.parts import SharedFiles, connected

    with connected(scheduler):
        yield SharedFiles(path)


def reading_options(
    counts: CountsOption = None,
    types: TypesOption = None,
    rename: RenameOption = None,
    missing: MissingOption = None,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
    separator: SeparatorOption = None,
    encoding: EncodingOption = None,
    keep: KeepOption = None,
    n: SizeOption = None,
    trust_counts: TrustCountsFlag = False,
) -> dict[str, Any]:
    """These options as the library's keywords."""
    from daglens.tables.options import EVERY_COLUMN, TYPES

    one_type = types[0] if types and len(types) == 1 and types[0] in TYPES else None
    return {
        "counts": counts,
        "types": one_type or assignments("--types", types or []),
        "rename": assignments("--rename", rename or []),
        "missing": _by_column(missing or [], EVERY_COLUMN),
        "decimal": decimal,
        "sheet": sheet,
        "separator": {"tab": "\t", "\\t": "\t"}.get(separator or "", separator),
        "encoding": encoding,
        "keep": _by_column(keep or [], None),
        "n": n,
        "trust_counts": trust_counts,
    }


def _by_column(texts: Sequence[str], default: str | None) -> dict[str, list[str]]:
    """From texts such as "education=9". One without a name belongs to `default`."""
    values = defaultdict[str, list[str]](list)
    for text in texts:
        if match := re.fullmatch(r"([^=]*[^=<>])=(.*)", text):
            values[match[1].strip()].append(match[2])
        elif default is None:
            raise DaglensError(
                f'--keep takes a name and a value, as in "censored=0", not {quoted(text)}.'
            )
        else:
            values[default].append(text)
    return dict(values)


def design_options(
    cluster: ClusterOption = None,
    no_cluster: NoClusterFlag = False,
    strata: StrataOption = None,
    weights: WeightsOption = None,
    time: TimeOption = None,
) -> dict[str, Any]:
    if cluster and no_cluster:
        raise DaglensError("Give --cluster or --no-cluster, not both.")
    groups = False if no_cluster else cluster
    return {"cluster": groups, "strata": strata, "weights": weights, "time": time}


def arrows(option: str, texts: Sequence[str] | None) -> list[tuple[str, str]]:
    found = []
    for text in texts or ():
        tail, arrow, head = (part.strip().strip('"') for part in text.partition("->"))
        if not (tail and arrow and head):
            raise DaglensError(
                f'{option} takes an arrow such as "income -> age", not {quoted(text)}.'
            )
        found.append((tail, head))
    return found
