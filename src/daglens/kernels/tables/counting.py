"""Counts rows into dense contingency tables, many tables in one pass.

A table's cells are numbered `(stratum * x levels + x) * y levels + y`, with the stratum in mixed
radix over the conditioning columns. Tables with the same conditioning set share their strata.

Small tables are counted 64 rows at a time, from one bitset a level; the rest row by row.
"""

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import kernel, popcount

# The columns of a plan, which has one row for each table.
X, Y, GIVEN_START, GIVEN_END, STRATA, OFFSET = range(6)

BITSET_CELLS = 256  # past this, one pass over the rows is quicker than one for each cell
CHUNK = 16_384  # rows whose bitsets and keys stay in the processor's cache
ROW_MULTIPLE = 1_024  # callers pad their rows, with missing values, to a multiple of this


@kernel
def pack_level(codes: Array, level: int, packed: Array) -> None:
    # Any order of bits will do for counting, and this one makes a loop over whole bytes.
    packed[:] = 0
    for bit in range(8):
        part = codes[bit * len(packed) : (bit + 1) * len(packed)]
        flag, wanted = np.uint8(1 << bit), codes.dtype.type(level)
        for at in range(len(packed)):
            packed[at] |= flag if part[at] == wanted else np.uint8(0)


@kernel
def stratum_masks(
    bits: Array, first_bitset: Array, levels: Array, given: Array, masks: Array
) -> None:
    masks[0] = ~np.uint64(0)
    strata = 1
    for column in given:
        # Backwards, so that a mask is split before its place is needed.
        for stratum in range(strata * levels[column] - 1, -1, -1):
            whole, level = stratum // levels[column], stratum % levels[column]
            for word in range(masks.shape[1]):
                masks[stratum, word] = masks[whole, word] & bits[first_bitset[column] + level, word]
        strata *= levels[column]


@kernel
def count_bitsets(masks: Array, x_bits: Array, y_bits: Array, cells: Array) -> None:
    cell = 0
    for stratum in range(len(masks)):
        for x in range(len(x_bits)):
            for y in range(len(y_bits)):
                total = 0
                for word in range(masks.shape[1]):
                    total += popcount(masks[stratum, word] & x_bits[x, word] & y_bits[y, word])
                cells[cell] += total
                cell += 1


@kernel
def extend_keys(keys: Array, codes: Array, levels: int, extended: Array) -> None:
    """Append a digit to each row's key. A row with a missing value gets -1."""
    for row in range(len(codes)):
        key, code = np.int32(keys[row]), np.int32(codes[row])
        extended[row] = np.int32(-1) if (key | code) < 0 else np.int32(key * levels + code)


@kernel
def count_rows(keys: Array, counts: Array, cells: Array) -> None:
    if len(counts):
        for row in range(len(keys)):
            if keys[row] >= 0:
                cells[np.uint32(keys[row])] += counts[row]
    else:
        for row in range(len(keys)):
            if keys[row] >= 0:
                cells[np.uint32(keys[row])] += 1


@kernel
def count_tables(
    codes: Array, counts: Array, levels: Array, plan: Array, given: Array, cells: Array
) -> None:
    """Add the rows of `codes` (a column in each of its rows) to the tables in `cells`.

    `counts` is empty where each row counts once.
    """
    by_bits = np.zeros(len(plan), np.bool_)
    first_bitset = np.full(len(levels), -1, np.int64)
    bitsets = 0
    for table in range(len(plan)):
        x, y, start, end, strata = (
            plan[table, X],
            plan[table, Y],
            plan[table, GIVEN_START],
            plan[table, GIVEN_END],
            plan[table, STRATA],
        )
        by_bits[table] = len(counts) == 0 and strata * levels[x] * levels[y] <= BITSET_CELLS
        for at in range(start - 2, end if by_bits[table] else start - 2):
            column = given[at] if at >= start else x if at == start - 1 else y
            if first_bitset[column] < 0:
                first_bitset[column] = bitsets
                bitsets += levels[column]
    for first_row in range(0, codes.shape[1], CHUNK):
        rows = slice(first_row, first_row + CHUNK)
        size = min(CHUNK, codes.shape[1] - first_row)
        bits = np.empty((bitsets, size // 64), np.uint64)
        masks = np.empty((BITSET_CELLS, size // 64), np.uint64)
        stratum_keys, x_keys, keys = (
            np.empty(size, np.int32),
            np.empty(size, np.int32),
            np.empty(size, np.int32),
        )
        for column in range(len(levels)):
            for level in range(levels[column] if first_bitset[column] >= 0 else 0):
                pack_level(
                    codes[column][rows], level, bits[first_bitset[column] + level].view(np.uint8)
                )
        masks_for = keys_for = x_keys_for = -1
        for table in range(len(plan)):
            x, y, start = plan[table, X], plan[table, Y], plan[table, GIVEN_START]
            conditions, target = given[start : plan[table, GIVEN_END]], cells[plan[table, OFFSET] :]
            if by_bits[table]:
                if masks_for != start:
                    stratum_masks(bits, first_bitset, levels, conditions, masks)
                    masks_for = start
                x_bits = bits[first_bitset[x] : first_bitset[x] + levels[x]]
                y_bits = bits[first_bitset[y] : first_bitset[y] + levels[y]]
                count_bitsets(masks[: plan[table, STRATA]], x_bits, y_bits, target)
                continue
            if keys_for != start:
                stratum_keys[:] = 0
                for column in conditions:
                    extend_keys(stratum_keys, codes[column][rows], levels[column], keys)
                    stratum_keys, keys = keys, stratum_keys
                keys_for, x_keys_for = start, -1
            if x_keys_for != x:
                extend_keys(stratum_keys, codes[x][rows], levels[x], x_keys)
                x_keys_for = x
            extend_keys(x_keys, codes[y][rows], levels[y], keys)
            count_rows(keys, counts[rows], target)
