"""ggdag's formulas, bare or inside a `dagify(...)` call: `y ~ x + z, x ~~ z, exposure = "x"`."""

import re
from collections.abc import Container, Mapping
from itertools import pairwise

from daglens.errors import quoted
from daglens.formats.graphs.draft import Draft, refuse
from daglens.formats.graphs.r_syntax import Token, Tokens, Value, constant, named, split, tokens_of
from daglens.formats.notices import unlike, warn_of_names
from daglens.graphs.diagram import MARKS
from daglens.graphs.graph import Graph

_RESERVED = "if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA".split()  # noqa: SIM905
_PLAIN_NAME = rf"(?!({'|'.join(_RESERVED)})\Z)([A-Za-z]|\.[A-Za-z_])[A-Za-z0-9_.]*"
_HINT = 'Formulas read y ~ x + z or a ~~ b, and arguments exposure = "x".'


def recognises(text: str) -> bool:
    return "~" in text and "~" in re.sub(r'"[^"\n]*"|(#|//).*', "", text)


def read(text: str) -> Graph:
    return from_arguments(text, tokens_of(text), {})


def from_arguments(text: str, tokens: Tokens, variables: Mapping[str, Value]) -> Graph:
    """`tokens` are from `text`, and `variables` are the constants that a script has set."""
    draft, options = Draft(text), []
    for argument in _arguments(tokens):
        if named(argument)[0] is None:
            _read_formula(draft, argument)
        else:
            options.append(argument)
    # Options come last, once the formulas have said which variables there are.
    for key, _, *value in options:
        given = constant(value, variables)
        if given is None and len(value) == 1 and value[0].text in draft.nodes:
            given = value[0].text  # a name without its quotes
        _read_option(draft, key, given)
    return draft.finish()


def _arguments(tokens: Tokens) -> list[list[Token]]:
    """Commas and semicolons part them, and so does a name that follows no operator."""
    arguments: list[list[Token]] = []
    for part in split([token for token in tokens if not token.is_sign("\n")], ",", ";"):
        arguments.append(part[:1])
        for before, token in pairwise(part):
            if before.kind != "sign" and token.kind in ("name", "string"):
                arguments.append([])
            arguments[-1].append(token)
    return arguments


def _read_formula(draft: Draft, formula: Tokens) -> None:
    at = next((at for at, t in enumerate(formula) if t.kind == "sign" and t.text[0] == "~"), None)
    if not at or at == len(formula) - 1:
        raise draft.error(formula[0].offset, f"this is no whole formula. {_HINT}")
    effects = [draft.add_node(name) for name in _terms(draft, formula[:at])]
    if causes := _terms(draft, formula[at + 1 :]):
        symbol = "->" if formula[at].text == "~" else "<->"
        draft.connect(causes, symbol, effects, offset=formula[at].offset)


def _terms(draft: Draft, side: Tokens) -> list[str]:
    """The variables on one side of a formula. An intercept, 1 or 0, is none."""
    if len(side) > 2 and side[-2].is_sign("-") and side[-1].text == "1":
        side = side[:-2]
    if side[-1].kind == "sign":
        raise draft.error(side[-1].offset, f"a name is missing after this. {_HINT}")
    names = []
    for term in split(side, "+"):
        match [(token.kind, token.text) for token in term]:
            case [("number", "0" | "1")]:
                pass
            case [("name", ".")] if draft.text[term[0].offset] == ".":
                raise draft.error(term[0].offset, "in R a dot means all other columns. Name them.")
            case [("name" | "string" | "number", name)]:
                names.append(name)
            case [("name", "curved"), ("bracket", "(")] if inner := split(term[1].inside, ","):
                names += _terms(draft, inner[0])  # the rest is how far the arrow bends
            case [("bracket", "(")] if term[0].inside:
                names += _terms(draft, term[0].inside)
            case [("name", function), ("bracket", "("), *_]:
                raise draft.error(term[0].offset, f"{function}() is not understood. {_HINT}")
            case _:
                odd = next((token for token in term if token.kind == "sign"), term[-1])
                raise draft.error(odd.offset, f"unexpected {quoted(odd.text)}. {_HINT}")
    return names


def _read_option(draft: Draft, key: Token, given: Value | None) -> None:
    if key.text in MARKS[:3]:
        if (names := names_in(given)) is None:
            raise draft.error(key.offset, f'{key.text} needs names, as in c("a", "b").')
        for name in names:
            if name not in draft.nodes:
                raise draft.error(key.offset, f"{quoted(name)} is in no formula.")
            draft.describe_node(name, {key.text: "1"})
    elif key.text == "labels":
        for name, label in _by_name(given).items():
            if name in draft.nodes and isinstance(label, str):
                draft.describe_node(name, {"label": label})
    elif key.text == "coords":
        # In ggdag, y grows upwards.
        draft.positions |= {n: (x, 0 - y) for n, (x, y) in coordinates(given, draft.nodes).items()}
    else:
        raise draft.error(key.offset, f"dagify has no argument {quoted(key.text)}.")


def names_in(value: Value | None) -> list[str] | None:
    """Those of `"a"` or `c("a", "b")`."""
    if value is None or isinstance(value, str):
        return None if value is None else [value]
    names = [name for _, name in value if isinstance(name, str)]
    return names if len(names) == len(value) else None


def coordinates(value: Value | None, nodes: Container[str]) -> dict[str, tuple[float, float]]:
    """From `list(x = c(a = 1), y = c(a = 2))`. Any other layout is left to `draw`."""
    xs, ys = (_by_name(_by_name(value).get(axis)) for axis in "xy")
    try:
        return {n: (float(str(xs[n])), float(str(ys[n]))) for n in xs if n in ys and n in nodes}
    except ValueError:
        return {}


def _by_name(value: Value | None) -> dict[str, Value]:
    return {name: entry for name, entry in value if name} if isinstance(value, list) else {}


def warn_of_losses(graph: Graph) -> None:
    # ggdag pastes the names, unquoted, into dagitty's text.
    safe = r"(?!(node|graph|NA)\Z)" + _PLAIN_NAME
    warn_of_names(unlike(safe, graph.nodes), "ggdag", "dagitty's format holds more names.")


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
        xs = ", ".join(f"{_symbol(name)} = {x!r}" for name, (x, _) in graph.positions.items())
        ys = ", ".join(f"{_symbol(name)} = {0 - y!r}" for name, (_, y) in graph.positions.items())
        items.append(f"coords = list(x = c({xs}), y = c({ys}))")
    return "dagify(\n  " + ",\n  ".join(items) + "\n)\n"


def _literal(text: str, quote: str) -> str:
    return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote


def _symbol(name: str) -> str:
    return name if re.fullmatch(_PLAIN_NAME, name) else _literal(name, "`")
