"""What the grammars share: words, quotes, and their failures as messages for people."""

import re
import unicodedata
from collections.abc import Callable
from typing import TYPE_CHECKING

from daglens.errors import DaglensError, ParseError, quoted

if TYPE_CHECKING:
    from lark import UnexpectedInput

# Word characters, dots, and the combining marks that \w leaves out (accents, Indic vowels).
WORD = r"[\w.\u0300-\u036f\u0900-\u0e7f]+"
SPACE = r"[\s\ufeff\u200b]+|(#|\/\/)[^\n]*|\/\*[\s\S]*?\*\/"  # with comments


def unquote(token: str) -> str:
    if token[0] not in "\"'`\u201c":
        return str(token)
    return re.sub(rf"\\([{token[0]}\\])", r"\1", token[1:-1])


def in_quotes(text: str) -> str:
    # A backslash stands for itself unless a quote or another backslash follows.
    return '"' + re.sub(r'("|\\(?=["\\]|$))', r"\\\1", text) + '"'


def as_typed(text: str, reader: str) -> str:
    """Pasted text without what only looks different: composed accents, plain spaces, no fences."""
    if not isinstance(text, str):
        raise DaglensError(f"{reader} takes text, not a {type(text).__name__}.")
    is_plain = text.isascii()
    if (not is_plain or "\0" in text) and (stray := re.search("[\0\ud800-\udfff]", text)):
        raise ParseError.at(text, stray.start(), "this byte is not text. Is the encoding right?")
    if not is_plain:
        text = unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")
    return re.sub(r"(?m)^```\w*[ \r]*$", "", text) if "```" in text else text


def syntax_error(
    text: str, error: "UnexpectedInput", advice: Callable[[str, int], str], operand: str = "A name"
) -> ParseError:
    """`advice` is asked for a hint on the failure at an offset."""
    token = getattr(error, "token", None)
    if token is not None and token.type == "$END":
        unclosed = [
            pair[1] for pair in ("[]", "()", "{}") if text.count(pair[0]) > text.count(pair[1])
        ]
        missing = f"A closing {unclosed[0]}" if unclosed else operand
        return ParseError.at(
            text, len(text.rstrip()), f"the text ends early. {missing} is missing."
        )
    offset = error.pos_in_stream or 0
    found = text[offset] if token is None else str(token)
    hint = advice(text, offset)
    if found in "\"'" and found not in text[offset + 1 :].partition("\n")[0]:
        hint = "This quote is never closed."
    return ParseError.at(text, offset, f"unexpected {quoted(found[:30])}. {hint}".rstrip())
