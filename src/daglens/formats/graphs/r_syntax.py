"""As much of R as it takes to find calls, arguments and constants. Nothing is evaluated."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from daglens._util.parsing import WORD
from daglens.errors import LimitError, ParseError, quoted

MAX_NESTING = 100
_TOKEN = re.compile(
    r"(?P<skip>[^\S\n]+|[\ufeff\u200b]|#.*|(?:\w+:::?)(?=[\w.]))"  # also a package's prefix
    r"""|(?P<raw>[rR](?P<quote>["'])(?P<dashes>-*)[(\[{](?P<content>[\s\S]*?)[)\]}]"""
    r"(?P=dashes)(?P=quote))"
    r"""|(?P<string>"(?:\\[\s\S]|[^"\\])*+"|'(?:\\[\s\S]|[^'\\])*+')"""
    r"|(?P<backticked>`(?:\\.|[^`\\\n])*+`)"
    r"|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?(?![\w.]))"
    rf"|(?P<name>{WORD})"
    r"|(?P<sign><<?-|->>?|\|>|%[^%\n]*%|[=!<>]=|~[ \t]*~|[\s\S])"
)
_ESCAPE = re.compile(r"""\\(?:([nt"'`\\\n])|u([0-9a-fA-F]{4}))""")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass
class Token:
    """A "name", "string", "number" or "sign"; or a "bracket", with all that stands `inside` it."""

    kind: str
    text: str
    offset: int
    inside: list["Token"] = field(default_factory=list)

    def is_sign(self, *signs: str) -> bool:
        return self.kind == "sign" and self.text in signs


Tokens = Sequence[Token]
Entries = list[tuple[str | None, "Value"]]  # such as those of c(a = 1, 2)
Value = str | Entries


def tokens_of(text: str) -> list[Token]:
    opened = [Token("bracket", "", 0)]
    for found in _TOKEN.finditer(text):
        kind, word, at = found.lastgroup or "", found[0], found.start()
        if kind == "skip" or (word == "\n" and opened[-1].text in ("(", "[")):
            continue
        if word in _CLOSERS:
            if len(opened) > MAX_NESTING:
                raise LimitError(f"Brackets in R may nest up to {MAX_NESTING} deep.")
            opened[-1].inside.append(Token("bracket", word, at))
            opened.append(opened[-1].inside[-1])
        elif word == _CLOSERS.get(opened[-1].text):
            opened.pop()
        elif word in ('"', "'", "`"):
            raise ParseError.at(text, at, "this quote is never closed.")
        elif word in _CLOSERS.values():
            raise ParseError.at(text, at, f"unexpected {quoted(word)}.")
        elif kind == "raw":
            opened[-1].inside.append(Token("string", found["content"], at))
        elif kind in ("string", "backticked"):
            kind = "name" if kind == "backticked" else kind
            opened[-1].inside.append(Token(kind, _ESCAPE.sub(_unescaped, word[1:-1]), at))
        else:
            opened[-1].inside.append(Token(kind, word, at))
    if len(opened) > 1:
        raise ParseError.at(text, opened[-1].offset, "this bracket is never closed.")
    return opened[0].inside


def _unescaped(escape: re.Match[str]) -> str:
    if escape[2]:
        return chr(int(escape[2], 16))
    return {"n": "\n", "t": "\t"}.get(escape[1], escape[1])


def split(tokens: Tokens, *signs: str) -> list[list[Token]]:
    """The parts between `signs`. A line that ends in an operator goes on."""
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.is_sign("\n") and parts[-1] and parts[-1][-1].kind == "sign":
            continue
        if token.is_sign(*signs):
            parts.append([])
        else:
            parts[-1].append(token)
    return list(filter(None, parts))


def calls(tokens: Tokens) -> Iterator[tuple[Token, Token]]:
    """Each function's name and its bracket, at any depth."""
    for at, token in enumerate(tokens):
        if token.kind == "bracket":
            if at and token.text == "(" and tokens[at - 1].kind == "name":
                yield tokens[at - 1], token
            yield from calls(token.inside)


def named(argument: Tokens) -> tuple[str | None, Tokens]:
    """An argument's name, if it has one, and its value."""
    if len(argument) > 2 and argument[1].is_sign("="):
        return argument[0].text, argument[2:]
    return None, argument


def constant(tokens: Tokens, variables: Mapping[str, Value]) -> Value | None:
    """The value of text, a number, a variable, `c()` or `list()`; None for anything else."""
    match [(token.kind, token.text) for token in tokens]:
        case [("name", "NULL")]:
            return []
        case [("name", name)]:
            return variables.get(name)
        case [("string" | "number", text)]:
            return text
        case [("sign", "-"), ("number", text)]:
            return f"-{text}"
        case [("name", "c" | "list"), ("bracket", "(")]:
            entries: Entries = []
            for key, given in map(named, split(tokens[1].inside, ",")):
                if (value := constant(given, variables)) is None:
                    return None
                entries.append((key, value))
            return entries
    return None
