"""Improves an order of the variables, in which each has its best parents among those before it.

One variable at a time moves to its best place (Andrews et al. 2023), and its parents and children
start from those that they had (Wienöbst, Henckel and Weichwald 2025). A restart reverses a few
arrows that are close together, and moves only the variables that this disturbs. So each costs
little, and a gain in one part of a large diagram is not lost with a loss in another.
"""

import math
from typing import NamedTuple

from daglens._util.arrays import Array
from daglens.kernels.engine import any_int, borrower, inlined, slow_to_compile
from daglens.kernels.orders.families import (
    MARGIN,
    PARENT,
    Families,
    Sums,
    Tables,
    best_family,
    family,
)


class Order(NamedTuple):
    variables: Array
    places: Array  # twice each variable's, so that one can be tried between two others
    families: Array
    precedes: Array  # [a, b]: 1 if a must come before b, -1 if after it, and else 0
    patience: float  # a move goes no further once it has lost this much
    # Working space.
    passed: Array  # each variable's family, once the one that moves has passed it
    is_waiting: Array
    queue: Array  # a ring of the variables to move
    ends: Array  # of the queue
    is_lifted: Array
    saved: Array  # the variables and families before a restart


@inlined
def _wait(order: Order, variable: int) -> None:
    if not order.is_waiting[variable]:
        order.is_waiting[variable], order.queue[order.ends[1] % len(order.queue)] = True, variable
        order.ends[1] += 1


@inlined
def _adopt(order: Order, known: Families, child: int, new: int) -> None:
    """A new family. The child, and the parents that it gains or loses, may now do better."""
    old = any_int(order.families[child])
    if new != old:
        for one, other in ((old, new), (new, old)):
            for at in range(known.sizes[one]):
                if known.ranks[other, known.parents[one, at]] != PARENT:
                    _wait(order, any_int(known.parents[one, at]))
        order.families[child] = new
        _wait(order, child)


@inlined
def _outranks(known: Families, alone: int, own: int, other: int) -> bool:
    """Whether it tells more by itself than any parent does, and so might replace several."""
    rank = known.ranks[alone, other]
    if rank <= 0 or known.ranks[own, other] == PARENT:
        return False
    strongest = 0
    for at in range(known.sizes[own]):
        strongest = max(strongest, any_int(known.ranks[alone, known.parents[own, at]]))
    return bool(rank >= strongest)


@inlined
def _move(order: Order, known: Families, sums: Sums, tables: Tables, variable: int) -> None:
    """To its best place."""
    places, scores, home = order.places, known.scores, any_int(order.places[variable]) // 2
    best_place, best_family_there, most = home, any_int(order.families[variable]), MARGIN
    alone = family(known, sums, tables, variable, any_int(0))
    for step in (-1, 1):
        own, gain, place = any_int(order.families[variable]), 0.0, home + step
        while 0 <= place < len(places) and gain > -order.patience:
            other = any_int(order.variables[place])
            if order.precedes[variable, other]:
                break
            theirs = order.passed[other] = any_int(order.families[other])
            places[variable] = 2 * place + step
            # Going back it loses a parent and may become one; going forward, the reverse.
            for is_afresh in (False, True):
                if (
                    step > 0 and _outranks(known, alone, own, other)
                    if is_afresh
                    else known.ranks[own, other] * step > 0
                ):
                    new = best_family(
                        known, sums, tables, variable, alone if is_afresh else own, places
                    )
                    if not is_afresh or scores[new] > scores[own] + MARGIN:
                        own, gain = new, gain + scores[new] - scores[own]
            if known.ranks[theirs, variable] * step < 0:
                order.passed[other] = best_family(known, sums, tables, other, theirs, places)
                gain += scores[order.passed[other]] - scores[theirs]
            if gain > most:
                best_place, best_family_there, most = place, own, gain + MARGIN
            place += step
    step = 1 if best_place > home else -1
    for place in range(home, best_place, step):
        other = any_int(order.variables[place + step])
        order.variables[place], places[other] = other, 2 * place
        _adopt(order, known, other, any_int(order.passed[other]))
    order.variables[best_place], places[variable] = variable, 2 * best_place
    _adopt(order, known, variable, best_family_there)


@borrower
def _move_waiting(order: Order, known: Families, sums: Sums, tables: Tables) -> None:
    while order.ends[0] < order.ends[1]:
        variable = any_int(order.queue[order.ends[0] % len(order.queue)])
        order.ends[0] += 1
        _move(order, known, sums, tables, variable)
        order.is_waiting[variable] = False


@inlined
def _total(order: Order, known: Families) -> float:
    total = 0.0
    for own in order.families:
        total += known.scores[own]
    return total


@slow_to_compile(20)
@borrower
def arrange(order: Order, known: Families, sums: Sums, tables: Tables) -> None:
    """A first order: each time, the variable that those so far explain best. A far cause may
    show nothing, so a random order would start with the wrong parents.

    The families have no parents yet.
    """
    size, places = len(order.places), order.places
    blocked = order.passed
    for variable in range(size):
        places[variable], blocked[variable] = 2 * size, 0
        order.saved[1, variable] = order.families[variable]
        for other in range(size):
            blocked[variable] += order.precedes[variable, other] < 0
    for place in range(size):
        best, most = -1, -math.inf
        for variable in range(size):
            if places[variable] == 2 * size and not blocked[variable]:
                own, alone = order.families[variable], order.saved[1, variable]
                gain = known.scores[own] - known.scores[alone]
                if gain > most:
                    best, most = variable, gain + MARGIN
        order.variables[place], places[best] = best, 2 * place
        for variable in range(size):
            blocked[variable] -= order.precedes[best, variable] > 0
            own = any_int(order.families[variable])
            if places[variable] == 2 * size and known.ranks[own, best] > 0:
                order.families[variable] = best_family(known, sums, tables, variable, own, places)


@inlined
def _reverse(
    order: Order, known: Families, sums: Sums, tables: Tables, tail: int, head: int
) -> None:
    """Puts the head before the tail, with its ancestors from between them (Lam et al. 2022)."""
    first, last = any_int(order.places[tail]) // 2, any_int(order.places[head]) // 2
    variables, is_lifted = order.variables, order.is_lifted
    for place in range(first, last + 1):
        is_lifted[variables[place]] = place == last
    for place in range(last, first, -1):
        if is_lifted[variables[place]]:
            own = order.families[variables[place]]
            for at in range(known.sizes[own]):
                is_lifted[known.parents[own, at]] = True
            for before in range(first, place):
                if order.precedes[variables[place], variables[before]]:
                    if before == first:
                        return
                    is_lifted[variables[before]] = True
    is_lifted[tail], free = False, first
    for wanted in (True, False):
        for place in range(first, last + 1):
            if is_lifted[variables[place]] == wanted:
                order.passed[free], order.places[variables[place]] = variables[place], 2 * free
                free += 1
    for place in range(first, last + 1):
        variables[place] = order.passed[place]
    for place in range(first, last + 1):
        child = any_int(variables[place])
        own = any_int(order.families[child])
        if child == tail or known.ranks[own, tail] == PARENT:
            _adopt(order, known, child, best_family(known, sums, tables, child, own, order.places))


@inlined
def _neighbour(order: Order, known: Families, variable: int, chance: float) -> int:
    """A parent or child at random, or -1."""
    own, count = order.families[variable], 0
    for other in range(len(order.places)):
        if (
            known.ranks[own, other] == PARENT
            or known.ranks[order.families[other], variable] == PARENT
        ):
            order.passed[count] = other
            count += 1
    return any_int(order.passed[any_int(chance * count)]) if count else -1


@slow_to_compile(20)
@borrower
def improve(order: Order, known: Families, sums: Sums, tables: Tables, chances: Array) -> None:
    """A restart for each row of random numbers; or with none, a move for every variable."""
    size, places = len(order.places), order.places
    if not len(chances):
        for variable in range(size):
            _adopt(
                order,
                known,
                variable,
                best_family(
                    known, sums, tables, variable, any_int(order.families[variable]), places
                ),
            )
            _wait(order, variable)
        _move_waiting(order, known, sums, tables)
    for restart in range(len(chances)):
        before = _total(order, known)
        for at in range(size):
            order.saved[0, at], order.saved[1, at] = order.variables[at], order.families[at]
        variable = any_int(chances[restart, 0] * size)
        for step in range(1 + any_int(chances[restart, 1] * (chances.shape[1] - 2))):
            other = _neighbour(order, known, variable, chances[restart, 2 + step])
            if other < 0:
                break
            tail, head = (
                (other, variable) if places[other] < places[variable] else (variable, other)
            )
            _reverse(order, known, sums, tables, tail, head)
            variable = other
        _move_waiting(order, known, sums, tables)
        if _total(order, known) < before - MARGIN:
            for at in range(size):
                order.variables[at], order.families[at] = order.saved[0, at], order.saved[1, at]
                places[order.saved[0, at]] = 2 * at
