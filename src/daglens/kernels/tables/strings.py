"""Numbers the distinct strings of an Arrow column, or of the columns of a text table.

On a table of labels this step outweighs all the tests, and general-purpose hashing is several
times slower than comparing two machine words.
"""

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import kernel

MOST_STRINGS = 127
PADDING = 16  # bytes that must follow the text, as words are read past a string's end
LENGTH, START = 2, 3  # the columns of `known`, after a string's first two words
_SLOTS = 1_024
_ROWS_AT_ONCE = 256  # their text stays in the processor's cache from one column to the next
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _first_bytes(word: np.uint64, size: int) -> np.uint64:
    half = np.uint64(4 * max(0, min(size, 8)))  # in two steps: a shift by 64 is undefined
    return word & ~(~np.uint64(0) << half << half)


@kernel
def find_fields(text: Array, separator: int, width: int, offsets: Array) -> bool:
    """Fill in where each field starts. False unless each line has `width` fields, not all empty.

    `text` ends in a line break, and `offsets` has room for one more than all its fields.
    """
    found, last = 1, len(offsets) - 1
    offsets[0] = 0
    for at in range(len(text)):
        if found > last:
            return False
        offsets[np.uint64(found)] = at + 1
        found += (text[at] == separator) | (text[at] == 10)
    for end in range(width, found, width):
        if text[offsets[end] - 1] != 10 or offsets[end] - offsets[end - width] == width:
            return False
    return found == last + 1


@kernel
def number_strings(
    offsets: Array, gap: int, width: int, columns: Array, words: Array, codes: Array, known: Array
) -> bool:
    """Fill in each field's code, and where each code first stands. False if there are too many.

    `words[i]` is the eight bytes from byte i of the text, the first of them lowest. The last row of
    a column's `known` counts its strings.
    """
    slots = np.full((len(columns), _SLOTS), -1, np.int8)
    for first_row in range(0, codes.shape[1], _ROWS_AT_ONCE):
        for at in range(len(columns)):
            code_in, own, out = slots[at], known[at], codes[at]
            for row in range(first_row, min(first_row + _ROWS_AT_ONCE, len(out))):
                field = np.uint64(row * width + columns[at])
                start = np.int64(offsets[field])
                length = offsets[field + np.uint64(1)] - start - gap
                low = _first_bytes(words[np.uint64(start)], length)
                high = _first_bytes(words[np.uint64(start + 8)], length - 8)
                slot = np.uint64((low * _MULTIPLIER ^ high) * _MULTIPLIER >> np.uint64(54))
                while True:
                    if code_in[slot] < 0:
                        new = own[-1, 0]
                        if new == MOST_STRINGS:
                            return False
                        code_in[slot], own[-1, 0] = new, new + np.uint64(1)
                        own[new, 0], own[new, 1] = low, high
                        own[new, LENGTH], own[new, START] = length, start
                    code = np.uint64(code_in[slot])
                    same = (own[code, 0] == low) & (own[code, 1] == high)
                    same &= own[code, LENGTH] == np.uint64(length)
                    if same and length > 16:
                        other = np.int64(own[code, START])
                        for on in range(16, length, 8):
                            differ = words[start + on] ^ words[other + on]
                            same &= _first_bytes(differ, length - on) == 0
                    if same:
                        break
                    slot = np.uint64((slot + np.uint64(1)) % np.uint64(_SLOTS))
                out[np.uint64(row)] = code
    return True
