"""From the text of a model to the tree of each assignment."""

import re
import threading
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

from lark import Lark, Token, Transformer, UnexpectedInput

from daglens._util.parsing import WORD, in_quotes, syntax_error, unquote
from daglens.errors import ParseError, counted, listed, nearest, quoted
from daglens.graphs.graph import Graph
from daglens.models.language.exact import applied, require
from daglens.models.language.families import FAMILIES
from daglens.models.language.operators import FUNCTIONS, OPERATORS, TOO_LARGE
from daglens.models.language.syntax import APPLY, DRAW, IF, NAME, NUMBER, ExpressionError, Node
from daglens.models.values import RELATION_SPELLINGS, as_number

MAX_NESTING = 100

_PLAIN_NAME = rf"[^\W\d]({WORD})?"
_QUOTED = r'"(\\.|[^"\\\n])*"|`[^`\n]*`'
_KEYWORDS = frozenset(["if", "then", "else", "and", "or", "not", "xor"])
_GRAMMAR = rf"""
start: (line | END)*
line: [MARK] (NAME | QUOTED) ASSIGN value END
?value: either
    | either IF either "else" value -> value_if
    | IF either "then" value "else" value -> if_then
?either: differ (OR differ)*
?differ: both (XOR both)*
?both: negation (AND negation)*
?negation: NOT negation | comparison
?comparison: sum (RELATION sum)?
?sum: product (SIGN product)*
?product: signed (TIMES signed)*
?signed: SIGN signed | power
?power: atom (POWER signed)?
?atom: NUMERAL -> number
    | (NAME | QUOTED) -> variable
    | NAME "(" arguments ")" -> call
    | NAME "(" "[" arguments "]" ")" -> call
    | "(" value ")"
arguments: [value ("," value)*]

MARK.2: /(noise|latent|selected)(?=[ \t]+["`\w])/
IF: "if"
OR: "or"
XOR: "xor"
AND: "and"
NOT: "not"
ASSIGN: "<-" | ":=" | "=" | "~"
RELATION: /[<>=!]=|[<>=≤≥≠]/
SIGN: /[-+]/
POWER.2: "^" | "**"
TIMES: /\/\/|[*\/%]/
NUMERAL: /(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?/
NAME: /{_PLAIN_NAME}/
QUOTED: /{_QUOTED}/
END: /[;\n]/
%ignore /[^\S\n]+|[\ufeff\u200b]/
"""
_PRINTED_SIGNS = str.maketrans("\u2212\u2013\u00d7\u00b7\u22c5\u2190\r", "--***~ ")
_SYNONYMS = {"expit": "logistic", "sigmoid": "logistic", "ln": "log"}
_CALLABLE = {name.lower(): name for name in (*FAMILIES, *FUNCTIONS, "xor", "ifelse")} | _SYNONYMS


@dataclass(frozen=True)
class ParsedAssignment:
    name: str
    offset: int
    mark: str  # "noise", "latent", "selected" or ""
    expression: Node
    text: str  # of the expression
    span: tuple[int, int]  # where that stands


def written_name(name: str) -> str:
    """A name as the language spells it."""
    return name if re.fullmatch(_PLAIN_NAME, name) and name not in _KEYWORDS else in_quotes(name)


def written_line(g: Graph, name: str, expression: str) -> str:
    """An assignment in a model on `g`. What is no variable of `g` is noise."""
    marks = [mark for mark in ("selected", "latent") if name in getattr(g, mark)]
    start = marks[:1] if name in g else ["noise"]
    return " ".join([*start, written_name(name), "<-", expression])


def parse_assignments(text: str) -> list[ParsedAssignment]:
    builder, parser = _parser()
    try:
        builder.text = without_comments(text)
        return cast(list[ParsedAssignment], parser.parse(builder.text + "\n"))
    except UnexpectedInput as error:
        if getattr(error, "token", None) in ("\n", ";"):
            problem = "the assignment ends early. It takes the form `X <- Bernoulli(1/2)`."
            raise ParseError.at(text, error.pos_in_stream or 0, problem) from None
        raise syntax_error(text, error, _hint) from None
    except ExpressionError as fault:
        raise ParseError.at(text, fault.offset or 0, f"{fault.problem}.") from None


def tokens_of(text: str) -> list[Token]:
    """Of a text that parses. Their types are the terminals of the grammar."""
    return list(_parser()[1].lex(without_comments(text)))


def without_comments(text: str) -> str:
    """Blanks comments, and line breaks within brackets. Every offset stays as it was."""
    opened: list[int] = []

    def tidy(match: re.Match[str]) -> str:
        found = match[0]
        if found == "(":
            opened.append(match.start())
            if len(opened) > MAX_NESTING:
                raise _too_deep(match.start())
        elif found == ")":
            del opened[-1:]
        elif found[0] == "#" or (found == "\n" and opened):
            return " " * len(found)
        return found if found[0] in '"`' else found.translate(_PRINTED_SIGNS)

    tidied = re.sub(rf"{_QUOTED}|#.*|[()\n\r\u00b7\u00d7\u2013-\u22c5]", tidy, text)
    if opened:
        raise ExpressionError("this bracket is never closed", opened[0])
    return tidied


def _too_deep(offset: int) -> ExpressionError:
    return ExpressionError(f"this is nested deeper than the limit of {MAX_NESTING}", offset)


def _hint(text: str, offset: int) -> str:
    before, rest = text[:offset].rstrip(" \t")[-1:], text[offset:]
    if rest[:1] in "&|!":
        return "Write and, or, not."
    if rest.startswith("<-"):
        return "Put each assignment on its own line."
    if rest[:1] in "<>":
        return "Join comparisons with and: 0 < X and X < 1."
    if re.match(r"[\w(]", rest) and re.match(r"[\w)]", before):
        return 'Write a product with *, and a name with spaces in quotes: "blood pressure".'
    return ""


def _node(kind: int, at: Token, name: str, *parts: Node) -> Node:
    """Constants are worked out here, so that their faults show in any model."""
    depth = 1 + max(part.depth for part in parts)
    if depth > MAX_NESTING:
        raise _too_deep(at.start_pos or 0)
    node = Node(kind, at.start_pos or 0, name, parts, depth=depth)
    numbers = [part.number for part in parts if part.kind == NUMBER]
    if kind == DRAW and len(numbers) == len(parts):
        require(FAMILIES[name].rules, numbers, node)
    if name in ("/", "//", "%", "^") and parts[1].kind == NUMBER:
        applied(node, [1, parts[1].number])
    if kind == APPLY and len(numbers) == len(parts) <= 2:
        value: Any = applied(node, numbers)
        if isinstance(value, float) or not any(isinstance(n, float) for n in numbers):
            return Node(NUMBER, parts[0].offset, number=value)
    return node


def _truth(at: Token, node: Node) -> Node:
    return _node(APPLY, at, "!=", node, Node(NUMBER, node.offset))


class _Builder(Transformer[Any, Any], threading.local):
    text: str

    def start(self, items: list[Any]) -> list[ParsedAssignment]:
        return [item for item in items if isinstance(item, ParsedAssignment)]

    def line(self, items: list[Any]) -> ParsedAssignment:
        mark, name, arrow, value, end = items
        text = " ".join(self.text[arrow.end_pos : end.start_pos].split())
        return ParsedAssignment(
            unquote(name),
            name.start_pos,
            str(mark or ""),
            value,
            text,
            (arrow.end_pos, end.start_pos),
        )

    def value_if(self, items: list[Any]) -> Node:
        value, word, test, otherwise = items
        return _node(IF, word, "", test, value, otherwise)

    def if_then(self, items: list[Any]) -> Node:
        return _node(IF, items[0], "", *items[1:])

    def either(self, items: list[Any]) -> Node:
        return self._short_circuit(items, 1)

    def both(self, items: list[Any]) -> Node:
        return self._short_circuit(items, 0)

    def _short_circuit(self, items: list[Any], settled_by: int) -> Node:
        """Halving keeps a long list of tests shallow."""
        if len(items) == 1:
            return items[0]  # type: ignore[no-any-return]
        middle = len(items) // 2 | 1
        word, settled = items[middle], Node(NUMBER, items[middle].start_pos, number=settled_by)
        first = self._short_circuit(items[:middle], settled_by)
        rest = _truth(word, self._short_circuit(items[middle + 1 :], settled_by))
        return _node(IF, word, "", first, *((settled, rest) if settled_by else (rest, settled)))

    def differ(self, items: list[Any]) -> Node:
        return _node(APPLY, items[1], "xor", *items[::2])

    def negation(self, items: list[Any]) -> Node:
        return _node(APPLY, items[0], "not", items[1])

    def comparison(self, items: list[Any]) -> Node:
        left, relation, right = items
        return _node(APPLY, relation, RELATION_SPELLINGS.get(relation, str(relation)), left, right)

    def sum(self, items: list[Any]) -> Node:
        terms = (self.signed(items[at : at + 2]) for at in range(1, len(items), 2))
        return _node(APPLY, items[1], "+", items[0], *terms)

    def product(self, items: list[Any]) -> Node:
        if set(items[1::2]) == {"*"}:
            return _node(APPLY, items[1], "*", *items[::2])
        result: Node = items[0]
        for sign, factor in zip(items[1::2], items[2::2], strict=True):
            result = _node(APPLY, sign, str(sign), result, factor)
        return result

    def signed(self, items: list[Any]) -> Node:
        sign, value = items
        return _node(APPLY, sign, "negative", value) if sign == "-" else value

    def power(self, items: list[Any]) -> Node:
        return _node(APPLY, items[1], "^", items[0], items[2])

    def number(self, items: list[Any]) -> Node:
        if (number := as_number(items[0])) is None:
            raise ExpressionError(TOO_LARGE, items[0].start_pos)
        return Node(NUMBER, items[0].start_pos, number=number)

    def variable(self, items: list[Any]) -> Node:
        return Node(NAME, items[0].start_pos, unquote(items[0]))

    def arguments(self, items: list[Any]) -> list[Node]:
        return [item for item in items if item is not None]

    def call(self, items: list[Any]) -> Node:
        word, arguments = items
        if (name := _CALLABLE.get(word.lower(), "")) in FAMILIES:
            kind, arity = DRAW, len(FAMILIES[name].parameters)
        elif name:
            kind, arity = (IF, 3) if name == "ifelse" else (APPLY, OPERATORS[name].arity)
        else:
            known = list(dict.fromkeys(_CALLABLE.values()))
            guess = nearest(word, known)
            hint = f"Did you mean {guess}" if guess else f"There are {listed(known, 30)}"
            raise ExpressionError(f"there is no function {quoted(word)}. {hint}", word.start_pos)
        if len(arguments) != arity if arity else len(arguments) < 2:
            named = f" ({', '.join(FAMILIES[name].parameters)})" if kind == DRAW and arity else ""
            takes = counted(arity, "argument") + named if arity else "2 or more arguments"
            raise ExpressionError(f"{name} takes {takes}, not {len(arguments)}", word.start_pos)
        return _node(kind, word, name, *arguments)


@cache
def _parser() -> tuple[_Builder, Lark]:
    builder = _Builder()
    return builder, Lark(_GRAMMAR, parser="lalr", transformer=builder)
