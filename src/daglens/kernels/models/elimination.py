"""Carries out a schedule: on floats, on their logarithms, or (interpreted) on whole numbers."""

from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.kernels.engine import any_int, compiled_as, kernel
from daglens.kernels.models.schedule import (
    CELLS,
    END_AXIS,
    FIRST_AXIS,
    LEFT,
    LEFT_STRIDE,
    OUT_STRIDE,
    PLACE,
    RIGHT,
    RIGHT_STRIDE,
    SIZE,
    VARIABLE,
)

BLOCK = 1024


def _multiply_add_loop(
    out: Array, one: Array, other: Array, to: Array, from_one: Array, from_other: Array, logs: bool
) -> None:
    if logs:
        for at in range(len(to)):
            out[to[at]] = np.logaddexp(out[to[at]], one[from_one[at]] + other[from_other[at]])
    else:
        for at in range(len(to)):
            out[to[at]] += one[from_one[at]] * other[from_other[at]]


@compiled_as(_multiply_add_loop)
def _multiply_add(
    out: Array, one: Array, other: Array, to: Array, from_one: Array, from_other: Array, logs: bool
) -> None:
    add, multiply = (np.logaddexp, np.add) if logs else (np.add, np.multiply)
    add.at(out, to, multiply(one[from_one], other[from_other]))


@kernel
def _contract(
    out: Array, one: Array, other: Array, axes: Array, swapped: int, offsets: Array, logs: bool
) -> None:
    """Add the product of two tables to `out`, whose strides are in the column `swapped`.

    The input that usually has that column takes the column OUT_STRIDE instead.
    """
    one_column = OUT_STRIDE if swapped == LEFT_STRIDE else LEFT_STRIDE
    other_column = OUT_STRIDE if swapped == RIGHT_STRIDE else RIGHT_STRIDE
    rounds = 1
    for axis in range(len(axes)):
        rounds *= axes[axis, SIZE]
    # Axes are often only 2 or 3 long, so the last few run as one loop over listed offsets.
    outer, block = len(axes), 1
    offsets[0, 0] = offsets[1, 0] = offsets[2, 0] = 0
    while outer and block < rounds and (block == 1 or block * axes[outer - 1, SIZE] <= BLOCK):
        outer -= 1
        for column in range(3):
            stride = axes[outer, column]
            for at in range(block, block * axes[outer, SIZE]):
                offsets[column, at] = offsets[column, at - block] + stride
        block, rounds = block * axes[outer, SIZE], rounds // axes[outer, SIZE]
    to, from_one = offsets[swapped, :block], offsets[one_column, :block]
    from_other, digits = offsets[other_column, :block], offsets[3]
    out_at = one_at = other_at = 0
    for _ in range(rounds):
        _multiply_add(out[out_at:], one[one_at:], other[other_at:], to, from_one, from_other, logs)
        for axis in range(outer - 1, -1, -1):
            carry = digits[axis] + 1 == axes[axis, SIZE]
            move = 1 - axes[axis, SIZE] if carry else 1
            digits[axis] = 0 if carry else digits[axis] + 1
            out_at += move * axes[axis, swapped]
            one_at += move * axes[axis, one_column]
            other_at += move * axes[axis, other_column]
            if not carry:
                break


@kernel
def _offset_room(axes: Array) -> Array:
    longest = BLOCK
    for axis in range(len(axes)):
        longest = max(longest, axes[axis, SIZE])
    offsets = np.empty((4, longest), np.uint32)
    offsets[3, :64] = 0
    return offsets


@kernel
def eliminate(
    steps: Array,
    axes: Array,
    starts: Array,
    scopes: Array,
    sizes: Array,
    first_value: Array,
    values: Array,
    states: Array,
    work: Array,
    logs: bool,
) -> None:
    """Fill `work`, which holds a 1 and then zeros. `states` is 0 for an unseen variable."""
    offsets = _offset_room(axes)
    for step in range(1, len(steps)):
        left = steps[step, LEFT]
        if left < 0:
            cell = 0
            for at in range(starts[~left], starts[~left + 1]):
                cell = cell * sizes[scopes[at]] + states[scopes[at]]
            one = values[first_value[~left] + cell :]
        else:
            one = work[steps[left, PLACE] :]
        out, other = work[steps[step, PLACE] :], work[steps[steps[step, RIGHT], PLACE] :]
        own_axes = axes[steps[step, FIRST_AXIS] : steps[step, END_AXIS]]
        _contract(out, one, other, own_axes, any_int(OUT_STRIDE), offsets, logs)


@kernel
def _add_marginal(weights: Array, table: Array, slope: Array, stride: int, logs: bool) -> None:
    for run in range(len(table) // stride):
        total = weights[run % len(weights)]
        for at in range(run * stride, (run + 1) * stride):
            if logs:
                total = np.logaddexp(total, table[at] + slope[at])
            else:
                total += table[at] * slope[at]
        weights[run % len(weights)] = total


@kernel
def all_marginals(
    steps: Array,
    axes: Array,
    work: Array,
    scratch: Array,
    first_state: Array,
    weights: Array,
    zero: Any,
    logs: bool,
) -> None:
    """After `eliminate` has summed everything out, add each variable's marginal to `weights`.

    Going backwards, each table is replaced by the derivative of the total with respect to it. A
    table times its derivative is the joint distribution of its variables.
    """
    offsets = _offset_room(axes)
    work[steps[-1, PLACE]] = work[0]
    for step in range(len(steps) - 1, 0, -1):
        left, right = steps[step, LEFT], steps[step, RIGHT]
        if left < 0:
            break
        own_axes = axes[steps[step, FIRST_AXIS] : steps[step, END_AXIS]]
        slope = work[steps[step, PLACE] :]
        one = work[steps[left, PLACE] : steps[left, PLACE] + steps[left, CELLS]]
        other = work[steps[right, PLACE] : steps[right, PLACE] + steps[right, CELLS]]
        one_slope, other_slope = scratch[: len(one)], scratch[len(one) : len(one) + len(other)]
        scratch[: len(one) + len(other)] = zero
        _contract(one_slope, slope, other, own_axes, any_int(LEFT_STRIDE), offsets, logs)
        if right:
            _contract(other_slope, one, slope, own_axes, any_int(RIGHT_STRIDE), offsets, logs)
        for axis in range(len(own_axes)):
            if own_axes[axis, OUT_STRIDE] == 0:
                side = LEFT_STRIDE if own_axes[axis, LEFT_STRIDE] else RIGHT_STRIDE
                table, change = (one, one_slope) if side == LEFT_STRIDE else (other, other_slope)
                size, stride = own_axes[axis, SIZE], own_axes[axis, side]
                first = first_state[own_axes[axis, VARIABLE]]
                _add_marginal(weights[first : first + size], table, change, stride, logs)
        for at in range(len(one)):
            one[at] = one_slope[at]
        for at in range(len(other) if right else 0):
            other[at] = other_slope[at]
