"""The text of a query, such as `P(I=1 | V=1, do(O=0))`, read into its parts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from lark import Lark, Token, UnexpectedInput

from daglens._util.parsing import as_typed, syntax_error, unquote
from daglens.errors import DaglensError, ParseError, quoted
from daglens.models.values import RELATION_SPELLINGS, Range

OPEN = object()  # stands for the value of a variable that is asked about at each of its values

_GRAMMAR = r"""
start: HEAD items ("|" condition ("," condition)*)? _CLOSE
?condition: item | _DO items _CLOSE -> do
items: item ("," item)*
item: (NAME | QUOTED) (RELATION (VALUE | QUOTED) | IN (VALUE | QUOTED) ("," (VALUE | QUOTED))* "}")?
HEAD: /(Pr?|E|Var|Cov)\s*[(\[]/i
_CLOSE: /[)\]]/
_DO.2: /do\s*\(/
IN: /in\s*\{/
RELATION: /[<>=!]=|[<>=≤≥≠]/
NAME: /[^\s,|()\[\]{}=<>!≤≥≠"`]((?!\s+in\s*\{)[^,|()\[\]{}=<>!≤≥≠])*/
VALUE: /[^\s,|()\[\]{}"`][^,|()\[\]{}]*/
QUOTED.2: /"(\\.|[^"\\])*"|'(\\.|[^'\\])*'(?=\s*[,|)\]}=<>!])|`[^`]*`/
%ignore /\s+/
"""
_BETWEEN = re.compile(
    r"(?<![^(\[,|\s])([-+]?[\d./]+)\s*<(=?)\s*([^,|()<>=]+?)\s*<"
)  # as in 0 < X <= 1
_KINDS = {"p": "P", "pr": "P", "e": "E", "var": "Var", "cov": "Cov"}
_EXAMPLES = 'Queries look like "P(Y=1 | A=1, do(B=0))", "P(Y | A)" and "E[Y | do(A)]".'


@dataclass
class Query:
    """Each dict is from a name to a value as typed, a `Range`, or OPEN."""

    kind: str
    about: dict[str, Any] = field(default_factory=dict)
    given: dict[str, Any] = field(default_factory=dict)
    do: dict[str, Any] = field(default_factory=dict)

    @property
    def cases(self) -> list[str]:
        """The conditions without a value: the answer has a row for each of their values."""
        return [name for name, value in (*self.given.items(), *self.do.items()) if value is OPEN]


def closed(part: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in part.items() if value is not OPEN}


def parse_query(text: str) -> Query:
    text = as_typed(text, "query").replace("\N{DIVIDES}", "|")
    text = _BETWEEN.sub(r"\3>\2\1, \3<", text)
    try:
        tree: Any = _parser().parse(text)
    except UnexpectedInput as error:
        raise syntax_error(text, error, lambda *_: _EXAMPLES, "A query") from None
    head, about, *conditions = tree.children
    question = Query(_KINDS[head[:-1].strip().lower()])
    for item in about.children:
        _add(text, question.about, item.children)
    for condition in conditions:
        for item in condition.children[0].children if condition.data == "do" else [condition]:
            _add(text, question.do if condition.data == "do" else question.given, item.children)
    wanted = 2 if question.kind == "Cov" else 1
    if question.kind != "P" and (
        len(about.children) != wanted or set(question.about.values()) != {OPEN}
    ):
        takes = "two variables" if wanted == 2 else "one variable"
        raise ParseError.at(text, head.end_pos, f"{question.kind} takes {takes}, without a value.")
    return question


def parse_conditions(text: str) -> dict[str, Any]:
    """Such as "A=1, B>0"."""
    found = parse_query(f"P({text})")
    if OPEN in found.about.values() or found.given or found.do:
        raise DaglensError(f"Expected conditions such as A=1, B>0; not {quoted(text)}.")
    return found.about


def _add(text: str, found: dict[str, Any], tokens: list[Token]) -> None:
    name, *rest = (unquote(t) if t.type == "QUOTED" else t.strip() for t in tokens)
    value: Any = OPEN
    if rest:
        relation = "in" if tokens[1].type == "IN" else RELATION_SPELLINGS.get(rest[0], rest[0])
        bound = tuple(rest[1:]) if relation == "in" else rest[1]
        value = bound if relation == "=" else Range(((relation, bound),))
    if name in found and found[name] != value:
        if not (isinstance(value, Range) and isinstance(found[name], Range)):
            problem = f"{quoted(name)} is here twice. For either value, write {name} in {{a, b}}."
            raise ParseError.at(text, tokens[0].start_pos or 0, problem)
        value = Range(found[name].tests + value.tests)
    found[name] = value


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")
