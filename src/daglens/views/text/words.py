"""Phrases and layout that the text views share."""

import textwrap
from collections.abc import Iterable, Sequence, Sized
from typing import Any

from daglens.errors import printable
from daglens.statement import Statement, Tetrad

WIDTH = 100


def shown(name: str) -> str:
    """A name, in quotes where its spaces or commas could be misread."""
    return f'"{name}"' if "," in name or "|" in name or name != name.strip() else name


def commas(names: Iterable[str]) -> str:
    return ", ".join(map(shown, sorted(names)))


def braces(names: Iterable[str]) -> str:
    return f"{{{commas(names)}}}"


def formula(statement: Statement) -> str:
    if isinstance(statement, Tetrad):
        a, b, c, d = map(shown, statement.names)
        return f"r({a}, {c}) r({b}, {d}) = r({a}, {d}) r({b}, {c})"
    given = f" | {commas(statement.given)}" if statement.given else ""
    return f"{commas(statement.x)} _||_ {commas(statement.y)}{given}"


def paragraph(text: str, indent: str = "", first: str | None = None) -> str:
    return textwrap.fill(
        printable(text),
        WIDTH,
        initial_indent=indent if first is None else first,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def bullets(items: Sequence[str], limit: int | None = None) -> list[str]:
    lines = [paragraph(item, "    ", "  - ") for item in items[:limit]]
    return lines + the_rest(items, len(lines))


def the_rest(items: Sized, listed: int, noun: str = "") -> list[str]:
    """A line for what a list leaves out, if it does."""
    left = len(items) - listed
    return [f"  ... and {left:,} more {noun}".rstrip()] if left > 0 else []


def grid(rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> list[str]:
    """Rows in aligned columns; those in `right` are flush right."""
    from rich.cells import cell_len

    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(at: int, cell: str) -> str:
        space = " " * (widths[at] - cell_len(cell))
        return space + cell if at in right else cell + space

    return [("  " + "  ".join(padded(*item) for item in enumerate(row))).rstrip() for row in cells]


def headed(heading: str, lines: Sequence[str]) -> list[str]:
    """Lines under a heading; nothing if there are none."""
    return [heading, *lines] if lines else []


def sections(*parts: Iterable[str]) -> str:
    """Groups of lines with a blank line between them. Empty groups vanish."""
    return "\n\n".join(filter(None, ("\n".join(part) for part in parts)))


def number(value: Any) -> str:
    """A fraction while it is short enough to read, and otherwise six digits."""
    if not isinstance(value, float) and max(map(abs, value.as_integer_ratio())) < 10**15:
        return str(value)
    return f"{float(value) + 0:.6g}"


def percent(share: float) -> str:
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.095 or 0.99 < share < 1 else f"{share:.0%}"


def p_text(p: float) -> str:
    return "< 1e-15" if p < 1e-15 else f"{p:.2g}"


def p_phrase(p: float) -> str:
    return f"p {'' if p < 1e-15 else '= '}{p_text(p)}"
