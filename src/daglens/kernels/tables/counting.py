"""Counts rows into dense contingency tables, many tables in one pass.

A table's cells are numbered `(stratum * x levels + x) * y levels + y`, with the stratum in mixed
radix over the conditioning columns. Tables with the same conditioning set share their strata.

Small tables are counted 64 rows at a time, from one bitset a level; the rest row by row. Where
most rows have one level of y, all are put there at once, and only the others are then moved.
Each step over the rows is a numpy call in the interpreter, and a loop when compiled.
"""

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import any_int, compiled_as, kernel, popcount, slow_to_compile

# The columns of a plan, which has one row for each table.
X, Y, GIVEN, STRATA, OFFSET = range(5)

BITSET_CELLS = 256  # past this, one pass over the rows is quicker than one for each cell
CHUNK = 32_768  # rows whose bitsets and keys stay in cache; 16 bits must number them
ROW_MULTIPLE = 1_024  # callers pad their rows, with missing values, to a multiple of this


def _pack_level_loop(codes: Array, level: int, packed: Array) -> None:
    # Any order of bits will do for counting, and this one makes a loop over whole bytes.
    packed[:] = 0
    for bit in range(8):
        part = codes[bit * len(packed) : (bit + 1) * len(packed)]
        flag, wanted = np.uint8(1 << bit), codes.dtype.type(level)
        for at in range(len(packed)):
            packed[at] |= flag if part[at] == wanted else np.uint8(0)


@compiled_as(_pack_level_loop)
def _pack_level(codes: Array, level: int, packed: Array) -> None:
    packed[:] = np.packbits(codes == level)


def _split_masks_loop(masks: Array, strata: int, bits: Array) -> None:
    # Backwards, so that a mask is split before its place is needed.
    for stratum in range(strata * len(bits) - 1, -1, -1):
        whole, level = stratum // len(bits), stratum % len(bits)
        for word in range(masks.shape[1]):
            masks[stratum, word] = masks[whole, word] & bits[level, word]


@compiled_as(_split_masks_loop)
def _split_masks(masks: Array, strata: int, bits: Array) -> None:
    """Split the rows of each stratum by the levels of a further column."""
    masks[: strata * len(bits)] = (masks[:strata, None] & bits).reshape(-1, masks.shape[1])


def _count_bitsets_loop(masks: Array, x_bits: Array, y_bits: Array, cells: Array) -> None:
    cell = 0
    for stratum in range(len(masks)):
        for x in range(len(x_bits)):
            for y in range(len(y_bits)):
                total = 0
                for word in range(masks.shape[1]):
                    total += popcount(masks[stratum, word] & x_bits[x, word] & y_bits[y, word])
                cells[cell] += total
                cell += 1


@compiled_as(_count_bitsets_loop)
def _count_bitsets(masks: Array, x_bits: Array, y_bits: Array, cells: Array) -> None:
    found = np.bitwise_count(masks[:, None, None] & x_bits[:, None] & y_bits).sum(-1, np.int64)
    cells[: found.size] += found.ravel()


def _extend_keys_loop(keys: Array, codes: Array, levels: int, extended: Array) -> None:
    for row in range(len(codes)):
        key, code = np.int32(keys[row]), np.int32(codes[row])
        extended[row] = np.int32(-1) if (key | code) < 0 else np.int32(key * levels + code)


@compiled_as(_extend_keys_loop)
def _extend_keys(keys: Array, codes: Array, levels: int, extended: Array) -> None:
    """Append a digit to each row's key. A row with a missing value gets -1."""
    extended[:] = np.where((keys | codes) < 0, -1, keys * levels + codes)


def _count_rows_loop(keys: Array, counts: Array, cells: Array) -> None:
    if len(counts):
        for row in range(len(keys)):
            if keys[row] >= 0:
                cells[np.uint32(keys[row])] += counts[row]
    else:
        for row in range(len(keys)):
            if keys[row] >= 0:
                cells[np.uint32(keys[row])] += 1


@compiled_as(_count_rows_loop)
def _count_rows(keys: Array, counts: Array, cells: Array) -> None:
    np.add.at(cells, keys[keys >= 0], counts[keys >= 0] if len(counts) else 1)


def _unusual_rows_loop(codes: Array, usual: int, found: Array) -> int:
    size = 0
    for row in range(len(codes)):
        found[size] = row
        size += codes[row] != usual
    return size


@compiled_as(_unusual_rows_loop)
def _unusual_rows(codes: Array, usual: int, found: Array) -> int:
    rows = np.flatnonzero(codes != usual)
    found[: len(rows)] = rows
    return len(rows)


def _move_rows_loop(keys: Array, codes: Array, rows: Array, usual: int, cells: Array) -> None:
    for row in rows:
        if keys[row] >= 0:
            cells[keys[row], usual] -= 1
            cells[keys[row], max(codes[row], 0)] += codes[row] >= 0


@compiled_as(_move_rows_loop)
def _move_rows(keys: Array, codes: Array, rows: Array, usual: int, cells: Array) -> None:
    """From the usual level's cell to their own, or out of the table if they have none."""
    rows = rows[keys[rows] >= 0]
    np.subtract.at(cells[:, usual], keys[rows], 1)
    rows = rows[codes[rows] >= 0]
    np.add.at(cells, (keys[rows], codes[rows]), 1)


@kernel
def _usual_level(codes: Array) -> int:
    """The level of most of the first rows, if any has most (Boyer and Moore's vote)."""
    level = lead = 0
    for row in range(64):
        level = int(codes[row]) if lead == 0 else level
        lead += 1 if codes[row] == level else -1
    return max(level, 0)


@slow_to_compile(7)
@kernel
def count_tables(
    codes: Array,
    counts: Array,
    levels: Array,
    plan: Array,
    starts: Array,
    members: Array,
    cells: Array,
) -> None:
    """Add the rows of `codes` (a column in each of its rows) to the tables in `cells`.

    `counts` is empty where each row counts once. The conditioning set numbered s in the plan is
    `members[starts[s]:starts[s + 1]]`.
    """
    by_bits, needs_bits = np.zeros(len(plan), np.bool_), np.zeros(len(levels), np.bool_)
    for table in range(len(plan)):
        x, y, given = plan[table, X], plan[table, Y], plan[table, GIVEN]
        if len(counts) == 0 and plan[table, STRATA] * levels[x] * levels[y] <= BITSET_CELLS:
            by_bits[table] = needs_bits[x] = needs_bits[y] = True
            for column in members[starts[given] : starts[given + 1]]:
                needs_bits[column] = True
    first = np.zeros(len(levels) + 1, np.int64)  # each column's first bitset
    for column in range(len(levels)):
        first[column + 1] = first[column] + (levels[column] if needs_bits[column] else 0)

    for first_row in range(0, codes.shape[1], CHUNK):
        rows = slice(first_row, first_row + CHUNK)
        size = min(CHUNK, codes.shape[1] - first_row)
        bits = np.empty((first[-1], size // 64), np.uint64)
        masks = np.empty((BITSET_CELLS, size // 64), np.uint64)
        stratum_keys, x_keys = np.empty(size, np.int32), np.empty(size, np.int32)
        keys = np.empty(size, np.int32)
        for column in range(len(levels)):
            for level in range(first[column + 1] - first[column]):
                _pack_level(codes[column][rows], level, bits[first[column] + level].view(np.uint8))
        # What the masks and the keys were last worked out for, which the next table may share.
        masks_for = keys_for = x_keys_for = margin_for = -1
        usual, unusual_count = np.zeros(len(levels), np.int64), np.full(len(levels), -1)
        unusual, margin = np.empty((len(levels), size), np.uint16), np.empty(size // 8, np.int64)
        for table in range(len(plan)):
            x, y, given = plan[table, X], plan[table, Y], plan[table, GIVEN]
            conditions = members[starts[given] : starts[given + 1]]
            target = cells[plan[table, OFFSET] :]
            if by_bits[table]:
                if masks_for != given:
                    masks[0], strata, masks_for = ~np.uint64(0), any_int(1), given
                    for column in conditions:
                        _split_masks(masks, strata, bits[first[column] : first[column + 1]])
                        strata *= levels[column]
                x_bits, y_bits = bits[first[x] : first[x + 1]], bits[first[y] : first[y + 1]]
                _count_bitsets(masks[: plan[table, STRATA]], x_bits, y_bits, target)
                continue
            if keys_for != given:
                stratum_keys[:] = 0
                for column in conditions:
                    _extend_keys(stratum_keys, codes[column][rows], levels[column], keys)
                    stratum_keys, keys = keys, stratum_keys
                keys_for, x_keys_for, margin_for = given, -1, -1
            if x_keys_for != x:
                _extend_keys(stratum_keys, codes[x][rows], levels[x], x_keys)
                x_keys_for = x
            height = plan[table, STRATA] * levels[x]
            if len(counts) == 0 and height <= len(margin):
                if unusual_count[y] < 0:
                    usual[y] = _usual_level(codes[y][rows])
                    unusual_count[y] = _unusual_rows(codes[y][rows], usual[y], unusual[y])
                if unusual_count[y] < size // 3:
                    if margin_for != x:
                        margin[:height], margin_for = 0, x
                        _count_rows(x_keys, counts, margin)
                    by_level = target[: height * levels[y]].reshape(height, levels[y])
                    by_level[:, usual[y]] += margin[:height]
                    moved = unusual[y, : unusual_count[y]]
                    _move_rows(x_keys, codes[y][rows], moved, usual[y], by_level)
                    continue
            _extend_keys(x_keys, codes[y][rows], levels[y], keys)
            _count_rows(keys, counts[rows], target)
