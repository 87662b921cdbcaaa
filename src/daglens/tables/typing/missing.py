"""Which values of a column mean "missing", and a record of those that were met."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.tables.options import MISSING_WORDS
from daglens.tables.typing.spellings import read_number


class MissingValues:
    def __init__(self, codes: Sequence[str]) -> None:
        """`codes` are the user's own."""
        self.words = set(MISSING_WORDS)
        self.words_met: set[str] = set()
        self.codes, self.codes_met = frozenset(codes), set[str]()
        numbers = {code: read_number(code, ".") for code in codes}
        # A file may hold 99.9 in single precision.
        with np.errstate(over="ignore"):
            self._code_of = {
                float(precision(number)): code
                for code, number in numbers.items()
                if number is not None
                for precision in (np.float32, float)
            }

    def take_as_written(self) -> None:
        """Where a frame declares its categories, "NA" is one of them."""
        self.words = {""}

    def __contains__(self, value: Any) -> bool:
        if isinstance(value, str):
            text = value.strip()
            is_code = text in self.codes or bool(
                self._code_of and read_number(text, ".") in self._code_of
            )
            return is_code or text in self.words
        if value is None or type(value).__name__ in ("NAType", "NaTType"):
            return True
        return bool(value != value or value in self._code_of)

    def note(self, values: Iterable[Any]) -> None:
        """Values that occur, and are missing."""
        for value in values:
            text = value.strip() if isinstance(value, str) else ""
            number: Any = read_number(text, ".") if text else value
            if code := text if text in self.codes else self._code_of.get(number):
                self.codes_met.add(code)
            elif text:
                self.words_met.add(text)

    def blanked(self, numbers: Array) -> Array:
        if not self._code_of:
            return numbers
        coded = np.isin(numbers, list(self._code_of))
        self.note(np.unique(numbers[coded]).tolist())
        return np.where(coded, np.nan, numbers)
