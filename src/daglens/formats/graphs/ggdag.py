"""ggdag's formulas, bare or inside a `dagify(...)` call: `y ~ x + z, x ~~ z, exposure = "x"`."""

import re
from typing import Any

from lark import Token

from daglens._util.parsing import WORD, unquote
from daglens.errors import quoted
from daglens.formats.graphs.draft import refuse
from daglens.formats.graphs.grammar import Reader
from daglens.graphs.graph import MARKS, Graph

_GRAMMAR = rf"""
start: _CALL _items ")" | _items
_items: (formula | argument | "," | ";")*
formula: names TILDE names
names: NAME ("+" NAME)*
argument: NAME "=" value
?value: NAME | SIGNED | call
call: NAME "(" (entry | ",")* ")"
entry: (NAME "=")? value

_CALL.2: /({WORD}\s*(<-|=)\s*)?(ggdag::)?dagify\s*\(/
TILDE: /~\s*~|~/
NAME: /{WORD}|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|`(\\.|[^`\\\n])*`/
SIGNED: /-[\d.]+(e[+-]?\d+)?/
%ignore /[\s\ufeff]+|#[^\n]*/
"""
_RESERVED = "if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA".split()  # noqa: SIM905
Entries = list[tuple[str | None, Any]]  # the arguments of an R call such as c(a = 1, 2)


class _GgdagReader(Reader):
    grammar = _GRAMMAR

    def names(self, parts: list[Token]) -> list[str]:
        return list(map(unquote, parts))

    def formula(self, parts: list[Any]) -> None:
        effects, tilde, causes = parts
        for name in effects:
            self.draft.add_node(name)
        self.draft.connect(causes, "->" if tilde == "~" else "<->", effects)

    def entry(self, parts: list[Any]) -> tuple[str | None, Any]:
        value = unquote(parts[-1]) if isinstance(parts[-1], Token) else parts[-1]
        return unquote(parts[0]) if len(parts) == 2 else None, value

    def call(self, parts: list[Any]) -> Entries:
        return parts[1:]

    def argument(self, parts: list[Any]) -> tuple[Token, Entries]:
        value = self.entry(parts)[1]
        return parts[0], value if isinstance(value, list) else [(None, value)]

    def start(self, parts: list[Any]) -> None:
        """Arguments come last, once the formulas have said which variables there are."""
        for key, entries in filter(None, parts):
            if key in ("exposure", "outcome", "latent"):
                described = [(name, {str(key): "1"}) for _, name in entries if name != "NULL"]
            elif key == "labels":
                described = [
                    (name, {"label": str(label)})
                    for name, label in entries
                    if name in self.draft.nodes
                ]
            elif key == "coords":
                described = list(_positions(entries).items())
            else:
                raise self.draft.error(key.start_pos, f"dagify has no argument {quoted(key)}.")
            for name, attributes in described:
                if not isinstance(name, str) or name not in self.draft.nodes:
                    raise self.draft.error(key.start_pos, f"{quoted(name)} is in no formula.")
                self.draft.describe_node(name, attributes)

    def hint(self, text: str, offset: int) -> str:
        return 'Formulas read y ~ x + z or a ~~ b, and arguments exposure = "x".'


def _positions(coords: Entries) -> dict[str, dict[str, str]]:
    """From `list(x = c(a = 1), y = c(a = 2))`. Any other layout is left to `draw`."""
    axes = {axis: dict(values) for axis, values in coords if isinstance(values, list)}
    xs, ys = axes.get("x", {}), axes.get("y", {})
    # In ggdag, y grows upwards.
    return {n: {"pos": f"{xs[n]},{f'-{ys[n]}'.removeprefix('--')}"} for n in xs if n and n in ys}


def recognises(text: str) -> bool:
    return "~" in text and "~" in re.sub(r'"[^"\n]*"|(#|//).*', "", text)


def read(text: str) -> Graph:
    return _GgdagReader.read(text).finish()


def write(graph: Graph) -> str:
    joined = {name for first, _, second in graph.all_edges for name in (first, second)}
    for name in sorted(set(graph.nodes) - joined):
        raise refuse(f"the variable {quoted(name)}, which has no edge", "A ggdag formula")
    items = [
        f"{_symbol(n)} ~ {' + '.join(map(_symbol, some))}"
        for n, some in graph.families().items()
        if some
    ]
    items += [f"{_symbol(first)} ~~ {_symbol(second)}" for first, second in graph.bidirected]
    for mark in MARKS[:3]:
        if names := [_literal(name, '"') for name in sorted(getattr(graph, mark))]:
            items.append(f"{mark} = " + (names[0] if len(names) == 1 else f"c({', '.join(names)})"))
    if graph.positions:
        xs = ", ".join(f"{_symbol(name)} = {x:f}" for name, (x, _) in graph.positions.items())
        ys = ", ".join(f"{_symbol(name)} = {0 - y:f}" for name, (_, y) in graph.positions.items())
        items.append(f"coords = list(x = c({xs}), y = c({ys}))")
    return "dagify(\n  " + ",\n  ".join(items) + "\n)\n"


def _literal(text: str, quote: str) -> str:
    return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote


def _symbol(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z][\w.]*", name, re.ASCII) and name not in _RESERVED
    return name if is_plain else _literal(name, "`")
