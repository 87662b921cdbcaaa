"""Finds a name with spaces that lacks its quotes: to dagitty, `vitamin D -> x` has three names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from daglens._util.parsing import SPACE, WORD

_SIDE_BY_SIDE = re.compile(r"[^\s>;{\]-][ \t]+[\w.]")
_QUOTED = r'"(?:\\.|[^"\\\n])*+"|\u201c[^\u201d\n]*\u201d'
_TOKEN = re.compile(
    rf"(?P<skip>{SPACE})|(?P<name>{WORD})|(?P<quoted>{_QUOTED})|(?P<edge>[<@>\u2190-\u2194-]+)"
    rf'|(?P<marks>\[(?:{_QUOTED}|[^\]"])*+\])|=\s*(?:{_QUOTED}|[\w.+-]+)|.'
)
_SYMBOL = re.compile(r"[A-Za-z\u0391-\u03c9][\d_]*")  # such as a, X1 or z_2
_LONG_WORD = re.compile(r"[^\W\d]{3,}")


@dataclass
class _Run:
    """Unquoted names with nothing but spaces between them."""

    names: list[str]
    start: int
    end: int
    follows_edge: bool
    is_continued: bool = False  # by an edge or by marks


def find_split_name(text: str, start: int) -> tuple[int, str] | None:
    """Where the first doubtful words from `start` stand, and what they are."""
    if not _SIDE_BY_SIDE.search(text, start):
        return None
    runs = list(_runs(text, start))
    alone = {run.names[0] for run in runs if len(set(run.names)) == 1}
    return next(
        ((run.start, text[run.start : run.end]) for run in runs if _is_doubtful(run, alone)), None
    )


def _is_doubtful(run: _Run, alone: set[str]) -> bool:
    """Statements may share a line, as in `a -> b a -> c`. A name seen `alone` is surely one."""
    names = run.names
    if len(set(names)) == 1 or all(map(_SYMBOL.fullmatch, names)):
        return False
    if len(names) == 2 and run.follows_edge and run.is_continued:
        return all(map(_LONG_WORD.fullmatch, names)) or alone.isdisjoint(names)
    return not alone.issuperset(names)


def _runs(text: str, start: int) -> Iterator[_Run]:
    """Those outside groups, where spaces are the usual way to part names."""
    run, depth, previous = None, 0, None
    for token in _TOKEN.finditer(text, start):
        if (kind := token.lastgroup) == "skip":
            continue
        depth += (token[0] == "{") - (token[0] == "}")
        if run and kind == "name" and not depth and not text[run.end : token.start()].strip(" \t"):
            run.names.append(token[0])
            run.end = token.end()
            continue
        if run:
            run.is_continued = kind in ("edge", "marks")
            yield run
        run = _Run([token[0]], *token.span(), previous == "edge") if kind == "name" else None
        previous = kind
    if run:
        yield run
