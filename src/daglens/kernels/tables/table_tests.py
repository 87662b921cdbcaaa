"""Counts and summarises one table after another, for searches that ask very many questions."""

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import kernel
from daglens.kernels.tables.contingency import ROWS, summarise
from daglens.kernels.tables.counting import (
    count_bitsets,
    count_rows,
    extend_keys,
    pack_level,
    stratum_masks,
)

MOST_DENSE_CELLS = 1 << 18
_BITSET_CELLS = 1_024
_DIGIT = 11


@kernel
def pack_columns(codes: Array, levels: Array, first_bitset: Array, bits: Array) -> None:
    """`bits[chunk, bitset]` marks the rows of a chunk that have one level of one column."""
    rows = 64 * bits.shape[2]
    for chunk in range(len(bits)):
        for column in range(len(levels)):
            own = codes[column][chunk * rows : (chunk + 1) * rows]
            for level in range(levels[column] if first_bitset[column] >= 0 else 0):
                pack_level(own, level, bits[chunk, first_bitset[column] + level].view(np.uint8))


@kernel
def _sorted_cells(codes: Array, levels: Array, order: Array, keys: Array, counts: Array) -> int:
    """The non-empty cells of a table too large to lay out, by a radix sort of its rows."""
    keys[: codes.shape[1]] = 0
    span, used = 1, 0
    for column in order:
        span *= levels[column]
        for row in range(codes.shape[1]):
            code = codes[column, row]
            keys[row] = -1 if (keys[row] | code) < 0 else keys[row] * levels[column] + code
    for row in range(codes.shape[1]):
        keys[used] = keys[row]
        used += keys[row] >= 0
    places, shift = np.empty(1 << _DIGIT, np.int64), 0
    while span >> shift:
        places[:] = 0
        for row in range(used):
            counts[row] = keys[row]
            places[np.uint64(keys[row] >> shift & len(places) - 1)] += 1
        before = 0
        for digit in range(len(places)):
            places[digit], before = before, before + places[digit]
        for row in range(used):
            digit = counts[row] >> shift & len(places) - 1
            keys[np.uint64(places[np.uint64(digit)])] = counts[row]
            places[np.uint64(digit)] += 1
        shift += _DIGIT
    filled = 0
    for row in range(used):
        if filled == 0 or keys[row] != keys[filled - 1]:
            keys[filled], counts[filled] = keys[row], 0
            filled += 1
        counts[filled - 1] += 1
    return filled


@kernel
def summarise_tests(
    codes: Array,
    weights: Array,
    levels: Array,
    first_bitset: Array,
    bits: Array,
    tests: Array,
    wanted: int,
    summaries: Array,
) -> None:
    """Each row of `tests` is x, y and the conditioning columns. ROWS is -1 for one left undone."""
    rows, chunk_rows = codes.shape[1], 64 * bits.shape[2]
    most_dense = MOST_DENSE_CELLS if len(weights) else min(MOST_DENSE_CELLS, 16 * rows)
    cells, masks = (
        np.zeros(most_dense, np.int64),
        np.empty((_BITSET_CELLS, bits.shape[2]), np.uint64),
    )
    keys, counts = np.empty(rows, np.int64), np.empty(rows, np.int64)
    one, other = np.empty(chunk_rows, np.int32), np.empty(chunk_rows, np.int32)
    order, work = np.empty(tests.shape[1], np.int64), np.zeros((9, levels.max()))
    no_records, no_margins = np.empty((0, 1)), np.empty(0)
    for test in range(len(tests)):
        size, packed = 1.0, len(weights) == 0
        for at in range(len(order)):
            order[at] = tests[test, (at + 2) % len(order)]
            size, packed = size * levels[order[at]], packed and first_bitset[order[at]] >= 0
        x, y, filled = order[-2], order[-1], 0
        if size > most_dense:
            if len(weights) or size > 2.0**50:
                summaries[test, ROWS] = -1
                continue
            filled = _sorted_cells(codes, levels, order, keys, counts)
        for chunk in range(len(bits) if size <= most_dense else 0):
            if packed and size <= _BITSET_CELLS:
                stratum_masks(bits[chunk], first_bitset, levels, order[:-2], masks)
                x_bits = bits[chunk][first_bitset[x] : first_bitset[x] + levels[x]]
                y_bits = bits[chunk][first_bitset[y] : first_bitset[y] + levels[y]]
                count_bitsets(masks[: int(size) // (levels[x] * levels[y])], x_bits, y_bits, cells)
                continue
            part = slice(chunk * chunk_rows, (chunk + 1) * chunk_rows)
            one[:] = 0
            for column in order:
                extend_keys(one, codes[column][part], levels[column], other)
                one, other = other, one
            count_rows(one, weights[part], cells)
        for cell in range(int(size) if size <= most_dense else 0):
            if cells[cell]:
                keys[filled], counts[filled], cells[cell] = cell, cells[cell], 0
                filled += 1
        summarise(
            keys[:filled],
            counts[:filled],
            levels[x],
            levels[y],
            wanted,
            summaries[test],
            no_records,
            no_margins,
            work,
        )
