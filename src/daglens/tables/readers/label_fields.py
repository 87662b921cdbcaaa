"""The quick way through a large text table of labels: from bytes to codes, with no strings.

Polars makes a string of every field, which on a table of a thousand columns takes longer than all
that follows.
"""

from collections.abc import Sequence

import numpy as np

from daglens.kernels.engine import select
from daglens.kernels.tables.strings import find_fields
from daglens.tables.typing.chunks import Chunk
from daglens.tables.typing.packed_text import encode_fields


def label_chunks(
    content: bytes, lines: int, separator: str, quote: str, width: int, positions: Sequence[int]
) -> list[Chunk] | None:
    """None unless each line is a full row, and the columns at `positions` have few values."""
    if lines * width > len(content) + 1:
        return None
    text = np.frombuffer(content if content.endswith(b"\n") else content + b"\n", np.uint8)
    offsets = np.empty(lines * width + 1, np.int32)
    scan = select(find_fields, len(text) / 100)  # what Polars would take longer
    if scan is find_fields or not scan(text, ord(separator), width, offsets):
        return None  # interpreted, the scan is far slower than Polars
    # A quoted separator shows as a stray quote in some column, so then all must be looked at.
    has_quotes = quote.encode() in content
    columns = range(width) if has_quotes else positions
    if not (found := encode_fields(text, offsets, 1, width, columns)):
        return None
    chunks = {}
    for column, (codes, texts) in zip(columns, found, strict=True):
        if has_quotes:
            texts = [t[1:-1] if len(t) > 1 and t[0] == t[-1] == quote else t for t in texts]
            if quote in "".join(texts):
                return None
        chunks[column] = Chunk(codes, texts)
    return [chunks[at] for at in positions]
