"""The Bayesian Interchange Format, as JavaBayes, bnlearn, pgmpy and pyAgrum write it.

Nearly all of a file is rows of numbers, so it is cut up by patterns and not by a grammar.
"""

import itertools
import re
from collections.abc import Container, Iterator, Sequence

import numpy as np

from daglens._util.arrays import Array
from daglens._util.parsing import in_quotes, unquote
from daglens.errors import ParseError, listed, quoted
from daglens.formats.models.draft import (
    INTERVAL,
    NetworkDraft,
    blanked,
    number_rows,
    warn_of_unportable,
    written_tables,
)
from daglens.models.model import Model
from daglens.models.values import conditions_text, value_text

_QUOTED = r'"(?:\\.|[^"\\\n])*+"'
_TEXT = rf'(?:[^{{}}"]++|{_QUOTED})*+'
_BLOCK = re.compile(
    rf"[\s;\ufeff]*+((?i:network|variable|probability))\b({_TEXT})"
    rf"\{{({_TEXT}(?:\{{{_TEXT}\}}{_TEXT})*+)\}}"
)
_TYPE = re.compile(rf"(?i)\btype\s+discrete\s*(?:\[\s*(\d{{1,9}})\s*\])?\s*\{{({_TEXT})\}}")
_PROPERTY = re.compile(rf'{_QUOTED}|((?:^|(?<=;))\s*+property\b(?:[^;"]++|{_QUOTED})*+;)')
_FAMILY = re.compile(rf'(?s)\(((?:[^|"]++|{_QUOTED})*+)(?:\|(.*))?')
_START = re.compile(r"(?im)^[ \t\ufeff]*+(network|variable)\b[^{}\n<=~]*+\s*+\{")
_ENTRY = re.compile(
    rf'[\s;]*+(?P<start>(?P<word>(?i:table|default))\b|\((?P<labels>(?:[^()"]++|{_QUOTED})*+)\))?'
    r"(?P<numbers>[^;()\[\]]++)(?:;|\Z)"
)
# Slower, for labels that have brackets or semicolons of their own.
_BRACKETED_ENTRY = re.compile(
    rf'[\s;]*+(?P<start>(?P<word>)\((?P<labels>(?:(?>{INTERVAL})|{_QUOTED}|[^;"\n])*)\))'
    r"(?P<numbers>[^;()]++)(?:;|\Z)"
)
_WHOLE = rf"{_QUOTED}|(?>{INTERVAL})"
# What pyAgrum, pgmpy and bnlearn all read. None of them understands quotes.
_KEYWORDS = "network|variable|probability|property|type|discrete|table|default"
_PORTABLE_NAME = rf"(?!({_KEYWORDS})\Z)([0-9]+(?![eE]))?[A-Za-z_][A-Za-z0-9_]*"
_PORTABLE_STATE = rf"-?[0-9]+|{_PORTABLE_NAME}([.?-][A-Za-z0-9_]*)*"
_PLAIN = re.compile(r'(?:[^\s,;|(){}\[\]"\\/]|/(?![/*]))+')


def recognises(text: str) -> bool:
    return bool(_START.search(text, 0, 100_000))


def read(text: str) -> Model:
    draft = NetworkDraft(text)
    if "/" in text and ("//" in text or "/*" in text):
        text = blanked(text, r"(?<!:)//.*|/\*[\s\S]*?(?:\*/|\Z)")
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
    if re.search(r'["(\[\]]', text):
        has_commas = "," in re.sub(_WHOLE, "", text)
        bare = r'[^\s,|"][^,|"]*' if has_commas else r'[^\s,|"]+'
        return [
            unquote(w) if w[0] == '"' else w.strip() for w in re.findall(f"{_WHOLE}|{bare}", text)
        ]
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
        if len(states) > int(found[1]):
            problem += " A state with a comma or a space in it needs double quotes."
        raise draft.error(block.start(3) + found.start(), problem)
    draft.declare(name, states, block.start(1))
    if "position" in block[3]:
        properties = [entry[1] or "" for entry in _PROPERTY.finditer(block[3])]
        draft.note_position(name, " ".join(properties))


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
    """A row comes from its labelled entry, or else from a `table`, or else from the `default`."""
    name, *parents = _family(draft, block)
    height, width = draft.shape(name, parents, block.start(1))
    offset = block.start(3)
    entries = list(_each_entry(draft, name, _without_properties(block[3]), offset))

    def place(entry: re.Match[str]) -> int:
        return offset + entry.start("start" if entry["start"] else "numbers")

    def numbers(entry: re.Match[str], count: int) -> Array:
        return draft.numbers(name, entry["numbers"], offset + entry.start("numbers"), count)

    row_of = _usual_labels(draft, parents) if len(entries) >= height > 1 else {}
    labelled: dict[int, re.Match[str]] = {}
    rows, rest, has_table = np.empty((height, width)), None, False
    for entry in entries:
        if (labels := entry["labels"]) is not None:
            if (row := row_of.get(labels)) is None:
                row = _row_number(draft, name, parents, labels, place(entry))
            if labelled.setdefault(row, entry) is not entry:
                raise draft.error(place(entry), f"the table of {quoted(name)} has this row twice.")
            continue
        is_table = (entry["word"] or "table").lower() == "table"
        # In a `table` the variable's own state changes slowest.
        found = numbers(entry, rows.size if is_table else width).reshape(width, -1).T
        if not has_table:
            rows[:], rest, has_table = found, entry, is_table
    if labelled:
        found = _all_at_once([entry["numbers"] for entry in labelled.values()])
        if found.shape != (len(labelled), width):  # one at a time, which finds the fault
            found = np.array([numbers(entry, width) for entry in labelled.values()])
        rows[list(labelled)] = found
    if rest is None and len(labelled) < height:
        raise draft.error(offset - 1, _absent_row(draft, name, parents, labelled))
    draft.define(
        name, parents, rows, block.start(1), lambda row: place(labelled.get(row, rest or block))
    )


def _usual_labels(draft: NetworkDraft, parents: Sequence[str]) -> dict[str, int]:
    """Each row's number, by its labels as nearly every tool spells them."""
    combinations = itertools.product(*(draft.states[parent] for parent in parents))
    return dict(zip(map(", ".join, combinations), itertools.count()))


def _all_at_once(rows: Sequence[str]) -> Array:
    """Empty, unless all the rows are numbers and of one length."""
    lines = ";".join(rows).replace(",", " ").split(";")
    try:
        return np.loadtxt(lines, comments=None, ndmin=2) if lines[0].strip() else np.empty(0)
    except ValueError:
        return np.empty(0)


def _absent_row(
    draft: NetworkDraft, name: str, parents: Sequence[str], present: Container[int]
) -> str:
    combinations = itertools.product(*(draft.states[parent] for parent in parents))
    absent = next(states for row, states in enumerate(combinations) if row not in present)
    which = conditions_text(dict(zip(parents, absent, strict=True)))
    return f"the table of {quoted(name)} {f'has no row for {which}' if parents else 'is empty'}."


def _each_entry(draft: NetworkDraft, name: str, body: str, offset: int) -> Iterator[re.Match[str]]:
    at, end = 0, len(body.rstrip("; \t\r\n"))
    while at < end:
        if not (entry := _ENTRY.match(body, at) or _BRACKETED_ENTRY.match(body, at)):
            at = len(body) - len(body[at:].lstrip("; \t\r\n"))
            problem = f"in the table of {quoted(name)}, expected a row such as (yes, no) 0.2, 0.8;"
            raise draft.error(offset + at, problem)
        at = entry.end()
        yield entry


def _row_number(draft: NetworkDraft, name: str, parents: Sequence[str], text: str, at: int) -> int:
    labels = [_one_word(text)] if len(parents) == 1 and "," not in text else _words(text)
    if len(labels) != len(parents):
        needs = listed(map(quoted, parents)) or "no parent"
        raise draft.error(at, f"a row in the table of {quoted(name)} needs a state for {needs}.")
    row = 0
    for parent, label in zip(parents, labels, strict=True):
        if label not in (known := draft.states[parent]):
            raise draft.error(
                at,
                f"in the table of {quoted(name)}, {quoted(parent)} has no state {quoted(label)}. "
                f"It has {listed(map(quoted, known))}.",
            )
        row = row * len(known) + known.index(label)
    return row


def _written(name: str) -> str:
    return name if _PLAIN.fullmatch(name) and name[0] not in "'`\u201c" else in_quotes(name)


def write(m: Model) -> str:
    variables, tables = ["network unknown {\n}\n"], []
    found = written_tables(m, "BIF")
    warn_of_unportable(found, _PORTABLE_NAME, _PORTABLE_STATE, "BIF")
    for name, states, table in found:
        at = m.graph.positions.get(name)
        variables.append(
            f"variable {_written(name)} {{\n"
            f"  type discrete [ {len(states)} ] {{ {', '.join(map(_written, states))} }};\n"
            + (f"  property position = ({at[0]!r}, {at[1]!r});\n" if at else "")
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
