"""Graphs from and to text and files, in whichever format."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from daglens._util.files import PathLike, ending_of, read_text, write_text
from daglens._util.parsing import as_typed
from daglens.errors import DaglensError, listed, located_in, quoted, require_choice
from daglens.formats.graphs import (
    bnlearn,
    csv_tables,
    dagitty,
    dagitty_old,
    dot,
    ggdag,
    gml,
    mermaid,
    r_script,
    tetrad,
)
from daglens.formats.graphs.draft import refuse
from daglens.formats.networks import graph_of_network, is_network
from daglens.formats.notices import warn, warn_of_respelling
from daglens.graphs.classes.graph_class import AnyGraph
from daglens.graphs.diagram import DAG, MARKS, Diagram, require_diagram
from daglens.graphs.graph import Graph

MAX_GRAPH_BYTES = 256 << 20


@dataclass(frozen=True)
class _Format:
    write: Callable[[Any], str]
    read: Callable[[str], AnyGraph] | None
    holds: tuple[str, ...]  # which marks, and whether positions
    suffixes: tuple[str, ...] = ()
    warn_of_losses: Callable[[Any], None] = lambda _: None  # those peculiar to the format


def _write_tikz(graph: Graph) -> str:
    from daglens.views.drawing import tikz  # it loads the layout library

    return tikz.write(graph)


_EVERYTHING = (*MARKS, "positions", "edge_attributes")
FORMATS = {
    "dagitty": _Format(
        dagitty.write,
        dagitty.read,
        _EVERYTHING,
        (".dagitty", ".dag", ".txt"),
        dagitty.warn_of_losses,
    ),
    "dagitty-old": _Format(dagitty_old.write, dagitty_old.read, (*MARKS[:4], "positions")),
    "dot": _Format(dot.write, dot.read, _EVERYTHING, (".dot", ".gv"), dot.warn_of_losses),
    "gml": _Format(gml.write, gml.read, (*MARKS, "positions"), (".gml",)),
    "tetrad": _Format(
        tetrad.write, tetrad.read, ("latent", "selected"), (".tetrad", ".tetrad.txt")
    ),
    "bnlearn": _Format(bnlearn.write, bnlearn.read, (), (".bnlearn",)),
    "ggdag": _Format(
        ggdag.write,
        ggdag.read,
        (*MARKS[:3], "positions"),
        (".r", ".ggdag", ".ggdag.txt"),
        ggdag.warn_of_losses,
    ),
    "edges": _Format(csv_tables.write_edges, csv_tables.read, (), (".csv",)),
    "matrix": _Format(csv_tables.write_matrix, csv_tables.read, (), (".matrix.csv",)),
    "mermaid": _Format(mermaid.write, None, MARKS, (".mmd", ".mermaid")),
    "tikz": _Format(_write_tikz, None, (*MARKS, "positions"), (".tex", ".tikz")),
}
_CLASS_FORMATS = ("dagitty", "dot", "tetrad")
# In the order of trial. What none of them recognises is dagitty's.
_RECOGNISERS: dict[str, Callable[[str], object]] = {
    "dagitty": re.compile(r"(?i)\s*(p?dag|mag|pag)\s*\{").match,
    "mermaid": re.compile(r"\s*(flowchart|graph) (LR|RL|TB|TD|BT)\s*[;\n]").match,
    "tikz": re.compile(r"\s*\\begin\{tikz").match,
    "tetrad": tetrad.recognises,
    "gml": gml.recognises,
    "dot": dot.recognises,
    "bnlearn": bnlearn.recognises,
    "dagitty-old": dagitty_old.recognises,
    "edges": csv_tables.recognises,
    "ggdag": ggdag.recognises,
}


def parse_graph(text: str, format: str | None = None) -> AnyGraph:
    """Read a graph from text, in the format that the text shows unless one is named.

    Parameters
    ----------
    text
        The text itself. It may also be an R script that makes one graph, or a network's file.
    format
        "dagitty", "dagitty-old", "dot", "gml", "tetrad", "bnlearn", "ggdag", "edges" or "matrix".

    Returns
    -------
    Graph or GraphClass
        With any marks, positions and attributes. A PDAG, a MAG or a PAG is a `GraphClass`.

    Raises
    ------
    ParseError
        If the text cannot be read. It gives the line and column.
    CycleError
        If the arrows close a loop.

    Examples
    --------
    >>> parse_graph("rain -> mud <- pipe") == parse_graph("mud ~ rain + pipe")
    True

    References
    ----------
    docs/formats.md, for what each format holds.
    """
    text = as_typed(text, "parse_graph")
    if format is None and is_network(text):
        return graph_of_network(text)
    if format is None:
        format = next(
            (name for name, recognises in _RECOGNISERS.items() if recognises(text)), "dagitty"
        )
    require_choice("format", format, FORMATS)
    if (read := FORMATS[format].read) is None:
        raise DaglensError(f"daglens writes {format}, but does not read it.")
    if format in ("dagitty", "ggdag") and r_script.recognises(text):
        return r_script.read(text, parse_graph)
    return read(text)


def read_graph(path: PathLike, format: str | None = None) -> AnyGraph:
    """Read a graph from a file, plain or gzipped.

    Parameters
    ----------
    path
        The file.
    format
        As for `parse_graph`; by default the one that the text shows.

    Returns
    -------
    Graph or GraphClass
        With any marks, positions and attributes. A PDAG, a MAG or a PAG is a `GraphClass`.

    Raises
    ------
    DaglensError
        If the file cannot be opened, or is past the limit of 256 MB.
    ParseError
        If the text cannot be read. It gives the line and column.
    CycleError
        If the arrows close a loop.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "study.dagitty")
    ...     _ = path.write_text("dag { rain -> mud }")
    ...     read_graph(path).edges
    (('rain', 'mud'),)

    References
    ----------
    docs/formats.md, for what each format holds.
    """
    text = read_text(path, MAX_GRAPH_BYTES)
    with located_in(path):
        return parse_graph(text, format or format_by_name(path))


def format_by_name(path: PathLike) -> str | None:
    """The one format that a file is read in because of its name, and not its text."""
    return "edges" if ending_of(path) in (".csv", ".tsv") else None


def format_graph(g: Diagram, format: str = "dagitty") -> str:
    """The graph as text.

    What would change an answer is never dropped: an edge, a name, or a latent or selected mark that
    the format cannot hold is refused. Other marks and positions are left out with a logged warning.
    A name that the format's own tool cannot open gets a warning too.

    Parameters
    ----------
    g
        A diagram, or a class of diagrams.
    format
        "dagitty", "dagitty-old", "dot", "gml", "tetrad", "bnlearn", "ggdag", "edges", "matrix",
        "mermaid" or "tikz".

    Returns
    -------
    str
        The text.

    Raises
    ------
    DaglensError
        If the format cannot hold the graph.

    Examples
    --------
    >>> format_graph(Graph([("rain", "mud")]), "bnlearn")
    '[rain][mud|rain]\\n'

    References
    ----------
    docs/formats.md, for what each format holds.
    """
    require_choice("format", format, FORMATS)
    require_diagram(g)
    if g.kind != DAG:
        require_class_format(format, g.kind)
    for mark in ("latent", "selected"):
        if getattr(g, mark) and mark not in FORMATS[format].holds:
            raise refuse(
                f"the {mark} mark of {listed(map(quoted, sorted(getattr(g, mark))))}",
                f"The {format} format",
            )
    text = FORMATS[format].write(g)
    if lost := _parts_lost(g, format):
        warn(f"The {format} format has no place for {listed(lost, last='or')}.")
    FORMATS[format].warn_of_losses(g)
    warn_of_respelling(g.nodes)
    return text


def _parts_lost(g: Diagram, format: str) -> list[str]:
    lost = (part for part in _EVERYTHING if getattr(g, part) and part not in FORMATS[format].holds)
    return [f"the {part} mark" if part in MARKS else part.replace("_", " ") for part in lost]


def require_class_format(format: str, kind: str) -> None:
    if format not in _CLASS_FORMATS:
        raise DaglensError(
            f"The {format} format holds no {kind.upper()}, which is a class of diagrams. Use "
            "dagitty, dot or tetrad, or save one DAG of the class: `daglens convert GRAPH --as "
            "member` (`.member()` in Python)."
        )


def write_graph(g: Diagram, path: PathLike, format: str | None = None) -> None:
    """Save a graph, in the format that the file's name shows unless one is named.

    Parameters
    ----------
    g
        A diagram, or a class of diagrams.
    path
        The file. A name that ends in .gz is gzipped.
    format
        As for `format_graph`.

    Returns
    -------
    None
        The file appears whole or not at all.

    Raises
    ------
    DaglensError
        If no format is clear, it cannot hold the graph, or the file cannot be written.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_graph(Graph([("rain", "mud")]), path := pathlib.Path(folder, "study.dot"))
    ...     read_graph(path).edges
    (('rain', 'mud'),)

    References
    ----------
    docs/formats.md, for what each format holds.
    """
    write_text(path, format_graph(g, format or format_of_file(path)))


def format_of_file(path: PathLike) -> str:
    name = Path(path).name.lower().removesuffix(".gz")
    endings = [(len(s), key) for key, f in FORMATS.items() for s in f.suffixes if name.endswith(s)]
    if not endings:
        usual = ", ".join(f.suffixes[0] for f in FORMATS.values() if f.suffixes)
        raise DaglensError(f"The name {quoted(path)} shows no format. End it in one of {usual}.")
    return max(endings)[1]
