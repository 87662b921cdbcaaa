"""Numbers the groups that a column of identifiers names, however many there are."""

from collections import defaultdict
from itertools import count
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.tables.options import MISSING_WORDS
from daglens.tables.table import MISSING
from daglens.tables.typing.chunks import EncodingHints, to_chunk
from daglens.tables.typing.labels import label_of, natural_order

_ANY_NUMBER = 1 << 62


class IdentifierBuilder:
    """Identifiers are compared as they are written, so no two are ever merged."""

    def __init__(self) -> None:
        self._missing = MISSING_WORDS | {"None", "NaT"}
        self._code_of = defaultdict[str, int](count().__next__)
        self._batches: list[Array] = []

    def add(self, column: Any) -> int:
        """Take the next batch, and return its length."""
        chunk = to_chunk(column() if callable(column) else column, EncodingHints(_ANY_NUMBER))
        labels = map(label_of, chunk.values or ())
        lookup = [MISSING if label in self._missing else self._code_of[label] for label in labels]
        self._batches.append(np.array([*lookup, MISSING], np.int32).take(chunk.data))
        return len(chunk.data)

    def finish(self) -> tuple[Array, list[str]]:
        """Each row's code, or MISSING, and the labels that occur, in their natural order."""
        codes, met = np.concatenate(self._batches), list(self._code_of)
        used = np.unique(codes[codes != MISSING]).tolist()
        used.sort(key=lambda code: natural_order(met[code]))
        lookup = np.full(len(met) + 1, MISSING, np.int32)
        lookup[used] = np.arange(len(used))
        return lookup.take(codes), [met[code] for code in used]
