"""Graphs in CSV: a list of edges, or an adjacency matrix whose rows are causes."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile

from daglens._util.files import detect_dialect, from_spreadsheet_text, spreadsheet_text
from daglens.errors import DaglensError, LimitError, quoted
from daglens.formats.graphs.draft import Draft, refuse
from daglens.graphs.classes.ends import CIRCLE, HEAD, TAIL, symbol_of
from daglens.graphs.diagram import Pair
from daglens.graphs.graph import Graph

MAX_MATRIX_NODES = 5_000
_HEADINGS = [
    ("from", "to"),
    ("source", "target"),
    ("parent", "child"),
    ("cause", "effect"),
    ("tail", "head"),
    ("name", "to"),
]
_KIND_HEADINGS = ("edge", "type", "direction", "e")
_KINDS = {"": "->", "-->": "->", "directed": "->", "bidirected": "<->", "undirected": "--"}
_STANDARD = (",", '"', None)  # separator, quote and escape
Row = tuple[int, list[str]]  # with its line number


def recognises(text: str) -> bool:
    """Without a sure heading, any other syntax wins."""
    return has_heading(text) or (
        len(_first_cells(text)) > 1 and not re.search(r"->|<-|--|[\[{~]|;\s", text)
    )


def has_heading(text: str) -> bool:
    """Such as `from,to`, or the blank corner of a matrix."""
    cells = _first_cells(text)
    is_matrix = text.lstrip("\ufeff\r\n ").startswith((",", '"",'))
    return len(cells) > 1 and (is_matrix or bool(_edge_columns(cells)))


def _first_cells(text: str) -> list[str]:
    """None, unless a second line follows."""
    first, _, rest = text.strip("\ufeff\r\n ").partition("\n")
    return [cell.strip('" \r') for cell in re.split(r"[,;\t]", first)] if rest else []


def read(text: str) -> Graph:
    separator, quote, escape = _dialect(text)
    reader = csv.reader(
        io.StringIO(text.lstrip("\ufeff"), None),
        delimiter=separator,
        quotechar=quote,
        escapechar=escape,
        skipinitialspace=True,
    )
    try:
        rows = [
            (reader.line_num, [from_spreadsheet_text(c.strip()) for c in row])
            for row in reader
            if any(row)
        ]
    except csv.Error as error:
        raise DaglensError(f"line {reader.line_num}: {error}.") from None
    rows, draft = _without_frame(rows), Draft()
    if rows and _is_matrix(rows):
        _read_matrix(rows, draft)
    elif rows:
        _read_edges(rows, draft)
        _refuse_slips(draft.nodes)
    return draft.finish()


def _dialect(text: str) -> tuple[str, str, str | None]:
    """A quoted first heading settles it, whatever punctuation the names have."""
    return _STANDARD if text.startswith(('"from","to"', '"","')) else detect_dialect(text)


def _without_frame(rows: list[Row]) -> list[Row]:
    """Less any titles above the table, and empty columns after it."""
    width = max((at + 1 for _, row in rows for at, cell in enumerate(row) if cell), default=0)
    titles = takewhile(lambda row: row[1][0].startswith("sep=") or not any(row[1][1:]), rows)
    return [(line, row[:width]) for line, row in rows[sum(1 for _ in titles) :]]


def _refuse_slips(names: Iterable[str]) -> None:
    """A spreadsheet capitalises cells unasked, which would split one variable in two."""
    seen: dict[str, str] = {}
    for name in names:
        key = unicodedata.normalize("NFKC", name).casefold().removesuffix(".")
        if len(key) > 2 and (twin := seen.setdefault(key, name)) != name:
            raise DaglensError(
                f"{quoted(twin)} and {quoted(name)} look like one variable. Spell them alike, or "
                "further apart."
            )


def _number(cell: str) -> float:
    try:
        return float({"": "0", "true": "1", "false": "0"}.get(cell.lower(), cell.replace(",", ".")))
    except ValueError:
        return math.nan


def _is_matrix(rows: Sequence[Row]) -> bool:
    header, size = rows[0][1], len(rows) - 1
    if size == 0 or len(header) - size not in (0, 1) or _edge_columns(header):
        return False
    return all(math.isfinite(_number(cell)) for _, row in rows[1:3] for cell in row[-size:])


def _read_matrix(rows: Sequence[Row], draft: Draft) -> None:
    names = rows[0][1][1 - len(rows) :]
    if len(set(map(draft.add_node, names))) < len(names):
        raise DaglensError("The matrix has two columns of the same name.")
    weights: dict[tuple[str, str], float] = {}
    unseen = set(names)
    for (line, row), by_position in zip(rows[1:], names, strict=True):
        is_labelled = len(row) > len(names) and (row[0] in draft.nodes or not row[0].isdecimal())
        cause, cells = row[0] if is_labelled else by_position, row[-len(names) :]
        if cause not in unseen:
            raise DaglensError(
                f"line {line}: the row {quoted(cause)} is repeated, or has no column."
            )
        unseen.remove(cause)
        if len(row) - len(names) not in (0, 1) or not all(math.isfinite(_number(c)) for c in cells):
            raise DaglensError(f"line {line}: a row of this matrix must be {len(names)} numbers.")
        weights |= {
            (cause, effect): _number(c)
            for effect, c in zip(names, cells, strict=True)
            if _number(c)
        }
    if _holds_edge_ends(weights):
        _read_edge_ends(weights, draft)
        return
    for (cause, effect), weight in weights.items():
        symbol = "--" if (effect, cause) in weights and cause != effect else "->"
        draft.connect([cause], symbol, [effect], {} if weight == 1 else {"beta": repr(weight)})


def _holds_edge_ends(entries: Mapping[Pair, float]) -> bool:
    """Whether each edge has a code for either end, as causal-learn and pcalg give them."""
    codes = set(entries.values())
    return (
        len(codes) > 1
        and codes <= {-1, 1, 2, 3}
        and all(a != b and (b, a) in entries for a, b in entries)
    )


def _read_edge_ends(entries: Mapping[Pair, float], draft: Draft) -> None:
    """In causal-learn's codes, an entry is the end of the edge at the row's variable."""
    if 3 in entries.values() or -1 not in entries.values():
        raise DaglensError(
            "This matrix has codes for the ends of edges, as that of a PAG or a MAG has, whose "
            "edges are not a DAG's. Write 1 where the row causes the column, and 0 elsewhere."
        )
    for (first, second), code in entries.items():
        other = entries[second, first]
        end = {-1: TAIL, 1: HEAD, 2: CIRCLE}
        draft.connect([first], symbol_of(end[int(code)], end[int(other)]), [second])


def _edge_columns(header: Sequence[str]) -> tuple[int, int] | None:
    words = [cell.lower() for cell in header]
    # "v" and "w" could be variables, so they count only as dagitty's edges() writes them.
    headings = [*_HEADINGS, ("v", "w")] if "e" in words else _HEADINGS
    return next(
        ((words.index(a), words.index(b)) for a, b in headings if a in words and b in words), None
    )


def _read_edges(rows: Sequence[Row], draft: Draft) -> None:
    at = next((at for at, (_, row) in enumerate(rows[:10]) if _edge_columns(row)), 0)
    header, kind_column = rows[at][1], None
    if columns := _edge_columns(header):
        kind_column = next(
            (n for n, cell in enumerate(header) if cell.lower() in _KIND_HEADINGS), None
        )
        rows = rows[at + 1 :]
    elif len(header) != 2 or not any(name in row for _, row in rows[1:] for name in header):
        raise DaglensError(
            "This table is not a graph that can be told for sure. A list of edges starts with the "
            "heading from,to; a matrix has a heading and a row of numbers for each variable. If "
            "this is your data, it goes after the graph."
        )
    for line, row in rows:
        if any(row[len(header) :]):
            raise DaglensError(f"line {line}: this row has more fields than the first.")
        cells = row + [""] * (len(header) - len(row))
        tail, head = (cells[column] for column in columns or (0, 1))
        if head == "NA" and columns:  # R's blank
            head = ""
        if not (tail and head):
            draft.add_node(tail or head)
            continue
        kind = "" if kind_column is None else cells[kind_column].lower()
        if (symbol := _KINDS.get(kind, kind)).strip("<->o@"):
            raise DaglensError(
                f"line {line}: {quoted(kind)} is not a kind of edge, such as -> or <->."
            )
        draft.connect([tail], symbol, [head])


def write_edges(graph: Graph) -> str:
    joined = {name for first, _, second in graph.all_edges for name in (first, second)}
    rows = [
        (first, second, "directed" if symbol == "->" else "bidirected")
        for first, symbol, second in graph.all_edges
    ]
    rows += [(name, "", "") for name in graph.nodes if name not in joined]
    if any(row[1] == "NA" for row in rows):
        raise refuse('the name "NA", which reads as a blank', "A list of edges")
    width = 3 if graph.bidirected else 2
    return _as_csv(graph, (row[:width] for row in [("from", "to", "type"), *rows]))


def write_matrix(graph: Graph) -> str:
    for first, second in graph.bidirected[:1]:
        raise refuse(f"{first} <-> {second}", "An adjacency matrix")
    if len(graph.nodes) > MAX_MATRIX_NODES:
        raise LimitError(f"The limit for a matrix is {MAX_MATRIX_NODES:,} variables.")
    edges = set(graph.edges)
    rows = (
        [cause, *("01"[(cause, effect) in edges] for effect in graph.nodes)]
        for cause in graph.nodes
    )
    return _as_csv(graph, [["", *graph.nodes], *rows])


def _as_csv(graph: Graph, rows: Iterable[Sequence[str]]) -> str:
    for name in graph.nodes:
        if name != name.strip():
            raise refuse(f"the outer spaces of {quoted(name)}", "CSV")
    cells = [list(map(spreadsheet_text, row)) for row in rows]
    plain, all_quoted = io.StringIO(), io.StringIO()
    csv.writer(plain, lineterminator="\n").writerows(cells)
    if _dialect(plain.getvalue()) == _STANDARD:
        return plain.getvalue()
    csv.writer(all_quoted, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(cells)
    return all_quoted.getvalue()
