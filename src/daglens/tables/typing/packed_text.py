"""Columns of labels whose text lies end to end in one buffer, encoded by the string kernels."""

import sys
from collections.abc import Sequence

import numpy as np

from daglens._util.arrays import Array
from daglens._util.threads import in_threads, thread_count
from daglens.kernels.engine import select
from daglens.kernels.tables import strings

Encoded = tuple[Array, list[str]]  # codes, and the text of each


def encode_fields(
    text: Array, offsets: Array, gap: int, width: int, columns: Sequence[int]
) -> list[Encoded] | None:
    """Field i, of rows of `width`, is `text[offsets[i]:offsets[i + 1] - gap]`.

    None if one of `columns` has too many distinct strings, or the kernel would be interpreted.
    """
    run = select(strings.number_strings, len(offsets) / 20)  # what Polars would take longer
    if run is strings.number_strings or sys.byteorder != "little":
        return None
    padded = np.concatenate([text, np.zeros(strings.PADDING, np.uint8)])
    words = np.ndarray(len(padded) - 7, np.uint64, padded, strides=(1,))
    view = padded.data

    def encode(part: Array) -> list[Encoded] | None:
        codes = np.empty((len(part), (len(offsets) - 1) // width), np.int8)
        known = np.zeros((len(part), strings.MOST_STRINGS + 1, 4), np.uint64)
        if not run(offsets, gap, width, part, words, codes, known):
            return None
        spans = (own[: own[-1, 0], strings.LENGTH :].tolist() for own in known)
        texts = ([str(view[at : at + n], "utf-8", "replace") for n, at in own] for own in spans)
        return list(zip(codes, texts, strict=True))

    parts = np.array_split(np.array(columns, np.int64), min(thread_count(), len(columns)))
    found = list(in_threads(encode, parts, len(offsets) > 200_000))
    return None if None in found else [column for part in found for column in part or ()]
