"""The Bayesian Interchange Format, as JavaBayes, bnlearn, pgmpy and pyAgrum write it.

Nearly all of a file is rows of numbers, so it is cut up by patterns and not by a grammar.
"""

import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np

from daglens._util.arrays import Array
from daglens._util.parsing import in_quotes, unquote
from daglens.errors import ParseError, listed, quoted
from daglens.formats.models.draft import NetworkDraft, blanked, number_rows, written_tables
from daglens.models.model import Model
from daglens.models.values import conditions_text, value_text

_QUOTED = r'"(?:\\.|[^"\\\n])*+"'
_TEXT = rf'(?:[^{{}}"]++|{_QUOTED})*+'
_BLOCK = re.compile(
    rf"[\s;\ufeff]*+(network|variable|probability)\b({_TEXT})\{{((?:{_TEXT}\{{{_TEXT}\}})?{_TEXT})\}}",
    re.I,
)
_TYPE = re.compile(rf"(?i)\btype\s+discrete\s*(?:\[\s*(\d{{1,9}})\s*\])?\s*\{{({_TEXT})\}}")
_PROPERTY = re.compile(rf'{_QUOTED}|((?:^|(?<=;))\s*+property\b(?:[^;"]++|{_QUOTED})*+;)')
_FAMILY = re.compile(rf'(?s)\(((?:[^|"]++|{_QUOTED})*+)(?:\|(.*))?')
_START = re.compile(r"(?im)^[ \t\ufeff]*+(network|variable)\b[^{}\n<=~]*+\s*+\{")
_ROW = re.compile(r"\(([^)]*+)\)([^;]*+);")
_ENTRY = re.compile(
    rf'(?i)[\s;]*+(?P<start>(?P<word>table|default)\b|\((?P<labels>(?:[^()"]++|{_QUOTED})*+)\))?'
    r"(?P<numbers>[^;()]++)(?:;|\Z)"
)
_PLAIN = re.compile(r'(?:[^\s,;|(){}\[\]"\\/]|/(?![/*]))+')


def recognises(text: str) -> bool:
    return bool(_START.search(text, 0, 100_000))


def read(text: str) -> Model:
    draft = NetworkDraft(text)
    if "/" in text and ("//" in text or "/*" in text):
        text = blanked(text, r"//.*|/\*[\s\S]*?(?:\*/|\Z)")
    tables, at, end = [], 0, len(text.rstrip("; \t\r\n"))
    while at < end:
        if not (block := _BLOCK.match(text, at)):
            raise _unreadable(draft, text, at)
        at, kind = block.end(), block[1].lower()
        if kind == "variable":
            _declare(draft, block)
        elif kind == "probability":
            tables.append(block)
    for block in tables:
        _define(draft, block)
    return draft.finish()


def _unreadable(draft: NetworkDraft, text: str, at: int) -> ParseError:
    at = len(text) - len(text[at:].lstrip("; \t\r\n"))
    if not (
        head := re.match(
            r'(?i)(network|variable|probability)\b[\s(]*("[^"\n]*"|[^\s,|(){}]*)', text[at:]
        )
    ):
        return draft.error(at, "expected network, variable or probability.")
    what = f"the {head[1]} block of {quoted(unquote(head[2] or ' '))}"
    if "}" not in text[at:] or not re.search(r"\n\s*(variable|probability)\b", text[at:]):
        return draft.error(len(text.rstrip()), f"the file ends inside {what}. Is it cut off?")
    return draft.error(at, f"{what} has a brace or a quote that is never closed.")


def _words(text: str) -> list[str]:
    """Names between commas, which may hold spaces; or, where there is no comma, between spaces."""
    if '"' in text:
        pattern = rf'{_QUOTED}|[^\s,|"][^,|"]*' if "," in text else rf'{_QUOTED}|[^\s,|"]+'
        return [unquote(w) if w[0] == '"' else w.strip() for w in re.findall(pattern, text)]
    return list(filter(None, map(str.strip, text.split(",")))) if "," in text else text.split()


def _one_word(text: str) -> str:
    return unquote(name) if (name := text.strip()).startswith('"') else name


def _without_properties(body: str) -> str:
    if "property" not in body:
        return body
    return _PROPERTY.sub(lambda found: " " * len(found[0]) if found[1] else found[0], body)


def _declare(draft: NetworkDraft, block: re.Match[str]) -> None:
    name = _one_word(block[2])
    if not (found := _TYPE.search(_without_properties(block[3]))):
        problem = f"{quoted(name)} needs its states, as in: type discrete [ 2 ] {{ yes, no }};"
        raise draft.error(block.start(1), problem)
    states = [_one_word(found[2])] if found[1] == "1" and "," not in found[2] else _words(found[2])
    if found[1] and int(found[1]) != len(states):
        problem = f"{quoted(name)} is said to have {found[1]} states, but lists {len(states)}."
        raise draft.error(block.start(3) + found.start(), problem)
    draft.declare(name, states, block.start(1))
    if "position" in block[3]:
        draft.note_position(name, block[3])


def _family(draft: NetworkDraft, block: re.Match[str]) -> list[str]:
    head = block[2].strip()
    parts = _FAMILY.fullmatch(head.removesuffix(")"))
    names = [
        word
        for part in (parts.groups("") if parts else ())
        for word in ([part.strip()] if part.strip() in draft.states else _words(part))
    ]
    if not names:
        raise draft.error(block.start(1), "expected probability ( variable | its parents ).")
    return names


def _define(draft: NetworkDraft, block: re.Match[str]) -> None:
    name, *parents = _family(draft, block)
    shape = draft.shape(name, parents, block.start(1))
    body, states = _without_properties(block[3]), [draft.states[parent] for parent in parents]

    def by_entry() -> tuple[Array, Array]:
        return _entries(draft, name, parents, shape, body, block.start(3))

    rows = _plain_rows(body if parents else body.replace("table", "()", 1), states, shape)
    draft.define(
        name,
        parents,
        by_entry()[0] if rows is None else rows,
        block.start(1),
        lambda row: int(by_entry()[1][row]),
    )


def _plain_rows(body: str, states: Sequence[list[str]], shape: tuple[int, int]) -> Array | None:
    """The usual case, in bulk: one labelled row for each combination. None for anything else."""
    pieces = _ROW.split(body)
    if len(pieces) != 3 * shape[0] + 1 or "".join(pieces[::3]).strip():
        return None
    row_of = dict(zip(map(", ".join, itertools.product(*states)), itertools.count()))
    try:
        lines = dict(zip(map(row_of.__getitem__, pieces[1::3]), pieces[2::3], strict=True))
        text = ";".join(map(lines.__getitem__, range(shape[0]))).replace(",", " ").split(";")
        numbers = (
            np.array(list(map(str.split, text)), float)
            if shape[0] * shape[1] < 40
            else np.loadtxt(text, comments=None, ndmin=2)
        )
    except (KeyError, ValueError):
        return None
    return numbers if numbers.shape == shape else None


def _entries(
    draft: NetworkDraft,
    name: str,
    parents: Sequence[str],
    shape: tuple[int, int],
    body: str,
    offset: int,
) -> tuple[Array, Array]:
    """A table's rows, and where each stands in the file."""
    rows, places, default = np.empty(shape), np.full(shape[0], -1), None
    codes = [{state: code for code, state in enumerate(draft.states[p])} for p in parents]
    labelled: set[int] = set()
    for entry in _each_entry(draft, name, body, offset):
        at = offset + (entry.start("start") if entry["start"] else entry.start("numbers"))
        text, word = entry["numbers"], (entry["word"] or "").lower()
        whole = word == "table" or not entry["start"]
        numbers = draft.numbers(
            name, text, offset + entry.start("numbers"), rows.size if whole else shape[1]
        )
        if word == "default":
            default = numbers, at
        elif whole:  # here the variable's own state changes slowest
            free = places < 0
            rows[free], places[free] = numbers.reshape(shape[::-1]).T[free], at
        else:
            row = _row_number(draft, name, parents, codes, entry["labels"], at)
            if row in labelled:
                raise draft.error(at, f"the table of {quoted(name)} has this row twice.")
            labelled.add(row)
            rows[row], places[row] = numbers, at
    if (absent := places < 0).any():
        if default is None:
            cell = np.unravel_index(absent.argmax(), list(map(len, codes)) or 1)
            which = {p: draft.states[p][code] for p, code in zip(parents, cell, strict=False)}
            problem = f"has no row for {conditions_text(which)}" if parents else "is empty"
            raise draft.error(offset - 1, f"the table of {quoted(name)} {problem}.")
        rows[absent], places[absent] = default
    return rows, places


def _each_entry(draft: NetworkDraft, name: str, body: str, offset: int) -> Iterator[re.Match[str]]:
    at, end = 0, len(body.rstrip("; \t\r\n"))
    while at < end:
        if not (entry := _ENTRY.match(body, at)):
            at = len(body) - len(body[at:].lstrip("; \t\r\n"))
            problem = f"in the table of {quoted(name)}, expected a row such as (yes, no) 0.2, 0.8;"
            raise draft.error(offset + at, problem)
        at = entry.end()
        yield entry


def _row_number(
    draft: NetworkDraft,
    name: str,
    parents: Sequence[str],
    codes: Sequence[dict[str, int]],
    text: str,
    at: int,
) -> int:
    labels = [_one_word(text)] if len(parents) == 1 and "," not in text else _words(text)
    if len(labels) != len(parents):
        needs = listed(map(quoted, parents)) or "no parent"
        raise draft.error(at, f"a row in the table of {quoted(name)} needs a state for {needs}.")
    row = 0
    for parent, known, label in zip(parents, codes, labels, strict=True):
        if label not in known:
            raise draft.error(
                at,
                f"in the table of {quoted(name)}, {quoted(parent)} has no state {quoted(label)}. "
                f"It has {listed(map(quoted, known))}.",
            )
        row = row * len(known) + known[label]
    return row


def _written(name: str) -> str:
    return name if _PLAIN.fullmatch(name) and name[0] not in "'`\u201c" else in_quotes(name)


def write(m: Model) -> str:
    variables, tables = ["network unknown {\n}\n"], []
    for name, states, table in written_tables(m, "BIF"):
        at = m.graph.positions.get(name)
        variables.append(
            f"variable {_written(name)} {{\n"
            f"  type discrete [ {len(states)} ] {{ {', '.join(map(_written, states))} }};\n"
            + (f'  property "position = ({at[0]!r}, {at[1]!r})";\n' if at else "")
            + "}\n"
        )
        labels = itertools.product(
            *([_written(value_text(s)) for s in m.states[p]] for p in table.parents)
        )
        starts = [f"({', '.join(row)})" for row in labels] if table.parents else ["table"]
        family = " | ".join(filter(None, [_written(name), ", ".join(map(_written, table.parents))]))
        rows = (f"  {a} {b};\n" for a, b in zip(starts, number_rows(table, ", "), strict=True))
        tables.append(f"probability ( {family} ) {{\n{''.join(rows)}}}\n")
    return "".join(variables + tables)
