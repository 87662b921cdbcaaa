"""Hugin's NET language, for discrete chance nodes with tables, alone or inside one class."""

import re
from collections.abc import Iterator
from itertools import pairwise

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
from daglens.formats.notices import warn
from daglens.models.model import Model

_QUOTED = r'"(?:\\.|[^"\\])*+"'
_TEXT = rf'(?:[^{{}}"]++|{_QUOTED})*+'
_BLOCK = re.compile(rf"[\s\ufeff]*+(\w+)({_TEXT})\{{({_TEXT})\}}")
_VALUE = rf'(?:[^;"\[\]]++|{_QUOTED}|{INTERVAL}|[\[\]])*+'
_ATTRIBUTE = re.compile(rf"\b(\w++)\s*+=({_VALUE})")
_CLASS = re.compile(r"[\s\ufeff]*+class\s++\w++\s*+\{")
_CLASS_ATTRIBUTES = re.compile(rf"(?:\s*+\w++\s*+={_VALUE};)*+\s*+")
_WORD = re.compile(rf'{_QUOTED}|{INTERVAL}|[^\s()|,"]+')
_KEYWORDS = re.compile(
    "net|node|potential|data|experience|class|instance|discrete|continuous|decision|utility|function"
)
# What pyAgrum, pgmpy and bnlearn all read. pgmpy takes a name's ending "node" for the keyword.
_PORTABLE_NAME = r'(?!.+node\Z)[^"\\%]*'
_PORTABLE_STATE = r'(?!.*//)(?:(?![",()%\\])[!-~])*'
_BRACKETS = str.maketrans("()", "  ")
# A node's name must be an identifier. Any other is kept in this attribute of ours.
_OWN_NAME = "daglens_name"


def recognises(text: str) -> bool:
    start = r"(net|(class|(discrete\s+)?node)\s+\w+)\s*\{"
    return bool(re.match(rf"(?:[\s\ufeff]++|%.*+)*+{start}", text))


def read(text: str) -> Model:
    draft = NetworkDraft(text)
    text = blanked(text, "%.*") if "%" in text else text
    names: dict[str, str] = {}
    potentials = []
    for block in _blocks(draft, text):
        head = f"{block[1]} {block[2]}".split()
        attributes = {found[1]: found for found in _ATTRIBUTE.finditer(text, *block.span(3))}
        if head[0] == "potential":
            potentials.append((block, attributes))
        elif head[:-1] in (["node"], ["discrete", "node"]):
            own = _words(attributes[_OWN_NAME][2]) if _OWN_NAME in attributes else []
            name = names[head[-1]] = own[0] if own else head[-1]
            draft.declare(name, _states(attributes), block.start(1))
            if "position" in attributes:
                draft.note_position(name, attributes["position"][0], flipped=True)
        elif head != ["net"]:
            problem = f"{quoted(' '.join(head)[:60])} is not a discrete chance node or a potential."
            raise draft.error(block.start(1), problem)
    for block, attributes in potentials:
        name, *parents = [names.get(word, word) for word in _words(block[2])] or [""]
        if "data" not in attributes:
            raise draft.error(block.start(1), f"the potential of {quoted(name)} has no data.")
        data = attributes["data"]
        numbers = data[2].translate(_BRACKETS)
        draft.define_in_order(name, parents, block.start(1), numbers, data.start(2))
    scaled = draft.scale_weights()
    model = draft.finish()
    if scaled:
        warn(f"Rows of {listed(map(quoted, scaled))} were scaled to sum to 1, as Hugin does.")
    return model


def _blocks(draft: NetworkDraft, text: str) -> Iterator[re.Match[str]]:
    opening, end = _CLASS.match(text), len(text.rstrip())
    at = opening.end() if opening else 0
    while at < end:
        if opening:
            at = next(_CLASS_ATTRIBUTES.finditer(text, at)).end()
            if at == end - 1 and text[at] == "}":
                return
            if text.startswith(("}", "instance"), at):
                raise draft.error(
                    at,
                    "this Hugin file has more than one class, or an instance of another. Save its "
                    "run-time domain from Hugin as a plain net.",
                )
        if not (block := _BLOCK.match(text, at)):
            raise _unreadable(draft, text, at)
        at = block.end()
        yield block
    if opening:
        raise draft.error(end, "the file ends inside its class. Is it cut off?")


def _words(text: str) -> list[str]:
    inner = text.strip().removeprefix("(").removesuffix(")")
    return [unquote(word) if word[0] == '"' else word for word in _WORD.findall(inner)]


def _states(attributes: dict[str, re.Match[str]]) -> list[str]:
    """Numbered and interval nodes may have blank labels, and their values beside them."""
    labels, values = (
        _words(attributes[k][2]) if k in attributes else [] for k in ("states", "state_values")
    )
    if any(labels) or not values:
        return labels if any(labels) else list(map(str, range(len(labels))))
    return [f"{a} - {b}" for a, b in pairwise(values)] if len(values) == len(labels) + 1 else values


def _unreadable(draft: NetworkDraft, text: str, at: int) -> ParseError:
    rest = text[at:].lstrip()
    head = quoted(" ".join(rest.partition("{")[0].split())[:60])
    if "}" not in rest:
        return draft.error(len(text.rstrip()), f"the file ends inside {head}. Is it cut off?")
    return draft.error(len(text) - len(rest), f"{head} is not one closed block of attributes.")


def write(m: Model) -> str:
    found = written_tables(m, "Hugin NET")
    warn_of_unportable(found, _PORTABLE_NAME, _PORTABLE_STATE, "NET")
    identifiers: dict[str, str] = {}
    taken = set(m.mechanisms)
    for name, _, _ in found:
        plain = re.sub(r"(?a)\W|^(?=\d)", "_", name)
        while _KEYWORDS.fullmatch(plain) or (plain != name and plain in taken):
            plain += "_"
        identifiers[name] = plain
        taken.add(plain)
    nodes, potentials = ["net\n{\n}\n"], []
    for name, states, table in found:
        lines = [f"states = ({' '.join(map(in_quotes, states))})"]
        if identifiers[name] != name:
            lines += [f"{key} = {in_quotes(name)}" for key in ("label", _OWN_NAME)]
        if at := m.graph.positions.get(name):
            lines.append(
                f"position = ({at[0]!r} {0 - at[1]!r})".replace(".0 ", " ").replace(".0)", ")")
            )
        nodes.append(
            f"node {identifiers[name]}\n{{\n{''.join(f'  {line};{chr(10)}' for line in lines)}}}\n"
        )
        rows = [f"({row})" for row in number_rows(table, " ")]
        for size in table.probabilities.shape[-2::-1]:
            rows = [
                "(" + "\n    ".join(rows[k : k + size]) + ")" for k in range(0, len(rows), size)
            ]
        parents = " ".join(identifiers[parent] for parent in table.parents)
        family = " | ".join(filter(None, [identifiers[name], parents]))
        potentials.append(f"potential ({family})\n{{\n  data = {rows[0]};\n}}\n")
    return "".join(nodes + potentials)
