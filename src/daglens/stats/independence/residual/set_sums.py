"""What a part of the rows tells of the hypotheses that share a conditioning set. Parts add up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from daglens._util.arrays import Array, outer
from daglens._util.sums import added
from daglens._util.threads import in_threads, one_blas_thread
from daglens.stats.design.variance import MOST_CLUSTERS, MOST_TIMES, totals, totals_by_group
from daglens.stats.hypotheses import Advance, Hypothesis
from daglens.stats.independence.residual.blocks import End
from daglens.stats.regression.coding import CodedRows, Coding
from daglens.stats.regression.pilot import Pilot
from daglens.tables.design import SampleDesign
from daglens.tables.table import Table

_MOST_ROWS, _FEWEST_ROWS, _CELLS = 16_384, 1_024, 1 << 23  # of a part, and of its functions
_LANES = 8  # BLAS takes up to twice as long over a number of functions that is no multiple of this
_KEPT_BYTES = 30 << 20


@dataclass(frozen=True, eq=False)
class SetPlan:
    given: tuple[str, ...]
    hypotheses: Mapping[int, Hypothesis]  # by their numbers
    pilot: Pilot
    ends: Mapping[str, End]
    modifiers: tuple[tuple[str, int, int], ...]  # each one's column, shape and place in that shape
    whitener: Array  # from 1 and the modifiers to orthonormal functions
    mean_weight: float
    misfits: Mapping[str, frozenset[str]]
    pilot_rows: int
    is_thorough: bool

    @cached_property
    def features_of(self) -> dict[str, Array]:
        owners = np.array(self.pilot.owners, object)
        return {
            name: np.flatnonzero(owners == name)[: end.levels + end.has_trend + end.has_spread]
            for name, end in self.ends.items()
        }


class SetSums(NamedTuple):
    gram: Array  # of the basis and the features
    by_stratum: Array  # the sum of each of those, in each stratum
    squares: Array  # the products of the features' squares; of the errors' sizes only if thorough
    flips: Array  # for each modifier, the products of the features with it
    together: Array  # for each pair of ends, the observations that have both
    square_weights: float
    by_group: dict[int, dict[str, tuple[Array, Array]]]  # each hypothesis's products, in a design


def sums_of(
    plans: Sequence[SetPlan],
    codings: Mapping[str, Coding],
    precision: type[np.floating],
    table: Table,
    advance: Advance = lambda _: None,
) -> tuple[SetSums, ...]:
    """One pass over the rows, some at a time so that their functions stay in the cache."""

    def of_part(part: Table) -> tuple[SetSums, ...]:
        rows = CodedRows(part, codings, precision)
        found = tuple(_of_set(plan, rows) for plan in plans)
        advance(hypotheses * part.rows / table.rows)
        return found

    hypotheses = sum(len(plan.hypotheses) for plan in plans)
    width = sum(len(coding.shares) + 3 for coding in codings.values())
    most = max(min(_MOST_ROWS, _CELLS // width, -(-table.rows // 2)), _FEWEST_ROWS)
    most = max(most, *(plan.pilot.basis.stratum_count for plan in plans))
    # Once a block this large has been freed, glibc stops handing each part's memory back.
    np.empty(_KEPT_BYTES, np.uint8)
    with one_blas_thread():
        return reduce(added, in_threads(of_part, table.unread_partitions(list(codings), most)))


def observations_in(rows: CodedRows, given: Sequence[str]) -> Array:
    """How many each row stands for: none if it lacks one of these columns, or has no weight."""
    counts, weights = rows.table.read_counts(), rows.table.design.weights
    times = np.ones(rows.table.rows) if counts is None else counts.astype(float)
    for name in rows.table.incomplete.intersection(given):
        times[rows.absent(name)] = 0
    return times if weights is None else times * (weights > 0)


def modifiers_in(rows: CodedRows, modifiers: Sequence[tuple[str, int, int]]) -> Array:
    found = [rows.functions(name, shape)[at] for name, shape, at in modifiers]
    return np.array(found, rows.precision).reshape(-1, rows.table.rows)


def _of_set(plan: SetPlan, rows: CodedRows) -> SetSums:
    table, basis = rows.table, plan.pilot.basis
    padded, strata = plan.pilot.evaluated(rows, spare=_LANES)
    functions = padded[:-_LANES]
    times = weights = observations_in(rows, plan.given)
    if table.design.weights is not None:
        weights = times * table.design.weights / plan.mean_weight
    by_stratum = np.empty(0)
    if basis.strata:
        by_stratum = totals(functions * weights, strata, basis.stratum_count)
    if table.count_batches is not None or table.design.weights is not None:
        functions *= np.sqrt(weights).astype(rows.precision)
    elif not table.incomplete.isdisjoint(plan.given):
        functions *= weights.astype(rows.precision)
    features = functions[basis.width :]
    level_count = len(features) - len(plan.pilot.scales)
    squared = len(features) if plan.is_thorough else level_count
    levels = _whole_lanes(padded[basis.width :], level_count)
    squares, every = (
        np.square(_whole_lanes(padded[basis.width :], squared)),
        _whole_lanes(padded, len(functions)),
    )
    if table.count_batches is not None:  # or else each count would be squared too
        squares /= np.sqrt(times.clip(1))
    flips = _products(outer(modifiers_in(rows, plan.modifiers), levels[:level_count]), levels)
    return SetSums(
        _products(every, every)[: len(functions), : len(functions)],
        by_stratum,
        _products(squares, squares)[:squared, :squared],
        flips[:, :level_count].reshape(-1, level_count, level_count),
        _together(list(plan.ends), rows, times),
        0 if table.design.weights is None else float(weights @ (weights / times.clip(1))),
        {} if table.design.is_simple else _by_group(plan, features, weights, table.design),
    )


def _whole_lanes(functions: Array, count: int) -> Array:
    return functions[: count + -count % _LANES]


def _products(first: Array, second: Array) -> Array:
    # Unlike `@`, `dot` lets other threads run however small its result is.
    return np.asarray(np.dot(first, second.T), float)


def _together(ends: Sequence[str], rows: CodedRows, times: Array) -> Array:
    if rows.table.incomplete.isdisjoint(ends):
        return np.full((len(ends),) * 2, times.sum())
    exact = np.float32 if rows.table.count_batches is None else float
    present = np.ones((len(ends), len(times)), exact)
    for name, own in zip(ends, present, strict=True):
        own[rows.absent(name)] = 0
    return _products(present * times.astype(exact), present)


def _by_group(
    plan: SetPlan, features: Array, weights: Array, design: SampleDesign
) -> dict[int, dict[str, tuple[Array, Array]]]:
    design = design.coarsened(MOST_CLUSTERS, MOST_TIMES)
    own = {name: features[places] for name, places in plan.features_of.items()}
    return {
        number: totals_by_group(outer(own[x], own[y]), weights, design)
        for number, (x, y, _) in plan.hypotheses.items()
    }
