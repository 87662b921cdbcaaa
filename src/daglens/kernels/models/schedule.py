"""Turns an order of elimination into steps, each of which multiplies two tables and sums.

Every table that a step makes has its own place in one work array, whose entry 0 is the number 1.
Its axes are in the order of elimination, so all tables are read from front to back.
"""

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import any_int, kernel
from daglens.kernels.models.ordering import ASKED, WIDEST

# The columns of `steps`. LEFT and RIGHT are earlier steps, and step 0 is the number 1. A step
# with a negative LEFT copies the model's table ~LEFT, at the values of its seen variables.
LEFT, RIGHT, PLACE, CELLS, FIRST_AXIS, END_AXIS = range(6)
# The columns of `axes`. A stride is 0 in a table that lacks the variable.
LEFT_STRIDE, RIGHT_STRIDE, OUT_STRIDE, VARIABLE, SIZE = range(5)
_MOST_CELLS = 2.0**WIDEST


@kernel
def _add_axis(axes: Array, at: int, variable: int, size: int, left: int, right: int) -> None:
    axes[at, VARIABLE], axes[at, SIZE], axes[at, OUT_STRIDE] = variable, size, 1
    axes[at, LEFT_STRIDE], axes[at, RIGHT_STRIDE] = left, right


@kernel
def _merge_axes(steps: Array, axes: Array, ranks: Array, users: Array, step: int) -> int:
    """List the variables of both inputs, and mark those that no other table has for summing."""
    left, right, end = steps[step, LEFT], steps[step, RIGHT], steps[step, FIRST_AXIS]
    one, one_end = steps[left, FIRST_AXIS], steps[left, END_AXIS]
    other, other_end = steps[right, FIRST_AXIS], steps[right, END_AXIS]
    while one < one_end or other < other_end:
        if one < one_end and axes[one, OUT_STRIDE] == 0:
            one += 1
        elif other < other_end and axes[other, OUT_STRIDE] == 0:
            other += 1
        else:
            one_rank = ranks[axes[one, VARIABLE]] if one < one_end else 1 << 60
            other_rank = ranks[axes[other, VARIABLE]] if other < other_end else 1 << 60
            in_left, in_right = one_rank <= other_rank, other_rank <= one_rank
            variable, size = (
                axes[one if in_left else other, VARIABLE],
                axes[one if in_left else other, SIZE],
            )
            left_stride = axes[one, OUT_STRIDE] if in_left else 0
            right_stride = axes[other, OUT_STRIDE] if in_right else 0
            _add_axis(axes, end, variable, size, left_stride, right_stride)
            users[variable] -= in_left and in_right
            axes[end, OUT_STRIDE] = users[variable] > 1
            one, other, end = one + in_left, other + in_right, end + 1
    return any_int(end)


@kernel
def _lay_out(steps: Array, axes: Array, step: int, end: int) -> float:
    """Give a step's table its strides and its place. Returns how many products it takes."""
    products, cells = 1.0, 1
    for at in range(end - 1, steps[step, FIRST_AXIS] - 1, -1):
        products *= axes[at, SIZE]
        if axes[at, OUT_STRIDE] and products <= _MOST_CELLS:
            axes[at, OUT_STRIDE] = cells
            cells *= axes[at, SIZE]
    steps[step, PLACE] = steps[step - 1, PLACE] + steps[step - 1, CELLS]
    steps[step, CELLS], steps[step, END_AXIS], steps[step + 1, FIRST_AXIS] = cells, end, end
    return products


@kernel
def _file(steps: Array, axes: Array, ranks: Array, buckets: Array, after: Array, step: int) -> None:
    """Put a table, in order of size, in the bucket of the first of its variables to go."""
    bucket = len(buckets) - 1
    for at in range(steps[step, FIRST_AXIS], steps[step, END_AXIS]):
        if axes[at, OUT_STRIDE]:
            bucket = min(bucket, ranks[axes[at, VARIABLE]])
    before, following = 0, buckets[bucket]
    while following and steps[following, CELLS] < steps[step, CELLS]:
        before, following = following, after[following]
    after[step] = following
    if before:
        after[before] = step
    else:
        buckets[bucket] = step


@kernel
def schedule(
    starts: Array, scopes: Array, sizes: Array, roles: Array, needed: Array, order: Array
) -> tuple[Array, Array, float]:
    """The steps, their axes and their number of products. No steps, if a table is past all hope.

    `order` ends with the asked variables, and the last step's table has them in that order.
    """
    ranks, users = np.zeros(len(roles), np.int64), np.zeros(len(roles), np.int64)
    for rank in range(len(order)):
        ranks[order[rank]] = rank
        users[order[rank]] = roles[order[rank]] == ASKED  # the answer is one more user
    tables = 0
    for table in range(len(roles)):
        tables += needed[table]
    steps, axes = np.zeros((3 * tables + 2, 6), np.int64), np.empty((8 * WIDEST, 5), np.int64)
    buckets, after = np.zeros(len(order) + 1, np.int64), np.zeros(len(steps), np.int64)
    steps[0, CELLS], step, total = 1, any_int(1), 0.0
    for table in range(len(roles)):
        if not needed[table]:
            continue
        first = end = steps[step, FIRST_AXIS]
        if first + 2 * WIDEST > len(axes):
            axes = np.concatenate((axes, axes))
        stride = any_int(1)
        for at in range(starts[table + 1] - 1, starts[table] - 1, -1):
            variable = scopes[at]
            if roles[variable] <= ASKED:
                place, end = end, end + 1
                while place > first and ranks[axes[place - 1, VARIABLE]] > ranks[variable]:
                    for column in range(5):
                        axes[place, column] = axes[place - 1, column]
                    place -= 1
                _add_axis(axes, place, variable, sizes[variable], stride, any_int(0))
                users[variable] += 1
            stride *= sizes[variable]
        steps[step, LEFT] = ~table
        total += _lay_out(steps, axes, step, end)
        _file(steps, axes, ranks, buckets, after, step)
        step += 1
    for bucket in range(len(buckets)):
        product, summing = buckets[bucket], bucket < len(order) and roles[order[bucket]] != ASKED
        if product == 0:
            continue
        factor = after[product]
        while factor or (summing and product == buckets[bucket]):
            if steps[step, FIRST_AXIS] + 2 * WIDEST > len(axes):
                axes = np.concatenate((axes, axes))
            steps[step, LEFT], steps[step, RIGHT] = product, factor
            products = _lay_out(steps, axes, step, _merge_axes(steps, axes, ranks, users, step))
            total += products
            if products > _MOST_CELLS:
                return steps[:0], axes[:0], total
            product, factor, step = step, after[factor], step + 1
        if summing:
            _file(steps, axes, ranks, buckets, after, product)
        elif bucket < len(order):
            after[product], buckets[bucket + 1] = buckets[bucket + 1], product
    return steps[:step], axes[: steps[step, FIRST_AXIS]], total
