"""Each variable's best parents among those before it, by adding and dropping one at a time.

A family is a child with its parents. Each is scored once, together with all its neighbours, and is
then known by a number. A search meets the same families again and again, so most of it is look-ups.
"""

from typing import NamedTuple

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import any_int, borrower, inlined, slow_to_compile
from daglens.kernels.orders.correlations import (
    Correlations,
    gain_by_correlations,
    score_by_correlations,
)
from daglens.kernels.orders.counts import Counts, gain_by_counts, score_by_counts

PARENT = -1  # in place of a rank
MARGIN = 1e-4  # scores that differ by less are equal, so that rounding decides nothing
_NUMBER_BITS = 12


class Families(NamedTuple):
    signatures: Array  # random numbers: a row for each variable as a child, and one as a parent
    slots: Array  # a hash table of families' numbers, plus 1
    used: Array  # of one entry: the number of families
    asked: Array  # the parents of the family that is being looked up
    # For each family:
    keys: Array
    scores: Array
    parents: Array  # in order
    sizes: Array
    weakest: Array  # the parent that it would do best without, or -1
    ranks: Array  # of each variable as a further parent; 0 if it is not worth its cost


# One of the two is None.
Sums = Correlations | None
Tables = Counts | None


@borrower
def family(known: Families, sums: Sums, tables: Tables, child: int, count: int) -> int:
    """The number of the child with the first so many of `known.asked`.

    Raises OverflowError if it is new and there is no room.
    """
    key, mask = known.signatures[0, child], len(known.slots) - 1
    for at in range(count):
        key ^= known.signatures[1, known.asked[at]]
    slot = key & mask
    while known.slots[slot]:
        if known.keys[known.slots[slot] - 1] == key:
            return any_int(known.slots[slot] - 1)
        slot = (slot + 1) & mask
    new = int(known.used[0])
    if new == len(known.keys):
        raise OverflowError
    ranks, score, weakest = known.ranks[new], 0.0, -1
    if sums is not None:
        score, weakest = score_by_correlations(sums, child, known.asked, count, ranks)
    if tables is not None:
        score, weakest = score_by_counts(tables, child, known.asked, count, ranks)
    for at in range(count):
        known.parents[new, at], ranks[known.asked[at]] = known.asked[at], PARENT
    known.keys[new], known.scores[new], known.sizes[new] = key, score, count
    known.weakest[new], known.slots[slot], known.used[0] = weakest, new + 1, new + 1
    return new


@inlined
def _changed(known: Families, sums: Sums, tables: Tables, child: int, old: int, other: int) -> int:
    """With `other` added to the parents, or dropped if it is one."""
    count, is_due = 0, known.ranks[old, other] != PARENT
    for at in range(known.sizes[old]):
        parent = known.parents[old, at]
        if is_due and other < parent:
            known.asked[count] = other
            count, is_due = count + 1, False
        if parent != other:
            known.asked[count] = parent
            count += 1
    known.asked[count] = other
    return family(known, sums, tables, child, count + is_due)


@inlined
def _best_further_parent(ranks: Array, number: int, places: Array, own: int) -> int:
    # One maximum over rank and number together, which the processor does many at a time.
    best, last = np.int32(0), np.int32((1 << _NUMBER_BITS) - 1)
    for other in range(len(places)):
        both = np.int32(np.int32(ranks[number, other]) << _NUMBER_BITS | (last - other))
        best = max(best, both if places[other] < own else np.int32(0))
    return any_int(last - (best & last)) if best > last else -1


@inlined
def best_family(
    known: Families, sums: Sums, tables: Tables, child: int, start: int, places: Array
) -> int:
    """From the family `start`, with parents only among those whose place is before the child's."""
    count, current = 0, start
    for at in range(known.sizes[start]):
        if places[known.parents[start, at]] < places[child]:
            known.asked[count] = known.parents[start, at]
            count += 1
    if count < known.sizes[start]:
        current = family(known, sums, tables, child, count)
    while True:
        best, other = current, -1
        if known.sizes[current] < known.parents.shape[1]:
            other = _best_further_parent(known.ranks, current, places, places[child])
        if other >= 0:
            best = _changed(known, sums, tables, child, current, other)
        if known.scores[best] <= known.scores[current] and known.weakest[current] >= 0:
            best = _changed(known, sums, tables, child, current, any_int(known.weakest[current]))
        if known.scores[best] <= known.scores[current]:
            return current
        current = best


@slow_to_compile(20)
@borrower
def look_up(
    known: Families, sums: Sums, tables: Tables, parents: Array, sizes: Array, found: Array
) -> None:
    """Each variable's family, from a row of its parents."""
    for child in range(len(found)):
        for at in range(sizes[child]):
            known.asked[at] = parents[child, at]
        found[child] = family(known, sums, tables, child, any_int(sizes[child]))


@borrower
def gains(sums: Sums, tables: Tables, rows: Array, found: Array) -> None:
    """See `Score.gains`."""
    for at in range(len(rows)):
        if sums is not None:
            found[0, at], found[1, at], found[2, at] = gain_by_correlations(sums, rows[at])
        if tables is not None:
            found[0, at], found[1, at], found[2, at] = gain_by_counts(tables, rows[at])
