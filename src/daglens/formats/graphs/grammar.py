"""Runs a lark grammar of graphs."""

import threading
from functools import cache
from typing import Any

from lark import Lark, Transformer, UnexpectedInput

from daglens._util.parsing import syntax_error
from daglens.formats.graphs.draft import Draft


class Reader(Transformer[Any, Any], threading.local):
    """Callbacks that fill in `draft` while the text is parsed, so that no tree is kept.

    One instance serves a grammar for good; each thread sees its own `draft`.
    """

    grammar: str
    draft: Draft

    def begin(self) -> None:
        """Set up any further state for one text."""

    def hint(self, text: str, offset: int) -> str:
        """Advice on a failure at `offset`, if its cause is a familiar one."""
        return ""

    @classmethod
    def read(cls, text: str) -> Draft:
        reader, parser = _parser(cls)
        reader.draft = draft = Draft(text)
        reader.begin()
        try:
            parser.parse(text)
        except UnexpectedInput as error:
            raise syntax_error(text, error, reader.hint) from None
        finally:
            del reader.draft
        return draft


@cache
def _parser(kind: type[Reader]) -> tuple[Reader, Lark]:
    reader = kind()
    return reader, Lark(kind.grammar, parser="lalr", transformer=reader)
