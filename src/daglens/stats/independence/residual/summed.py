"""The blocks of a long table's hypotheses, from sums over its parts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from daglens._util.arrays import Array
from daglens._util.threads import one_blas_thread
from daglens.stats.design.variance import MOST_CLUSTERS, MOST_TIMES, Variance, variances_by_group
from daglens.stats.hypotheses import Advance, Hypothesis
from daglens.stats.independence.residual.blocks import End, ScoreBlock, corrected, kron, layouts
from daglens.stats.independence.residual.conclusions import Scores
from daglens.stats.independence.residual.planning import Detail, Planner
from daglens.stats.independence.residual.set_sums import (
    SetPlan,
    SetSums,
    sums_of,
)
from daglens.stats.independence.residual.shared_basis import MOST_MODIFIERS
from daglens.stats.regression.coding import CodedRows, Coding
from daglens.stats.whitening import scaled_whitener
from daglens.tables.design import SampleDesign
from daglens.tables.sampling import in_sampled_order
from daglens.tables.table import Table

_SUMS_AT_ONCE, _ROWS_AT_ONCE = 1 << 22, 4_096
# What is known of each product of features. Its unevenness is its spread, over what that would be
# if the features' own spreads were constant.
_SUMS, _COVARIANCE, _UNEVENNESS, _FLIPS = range(4)
_FEWEST_TOGETHER = 100  # observations
_ROUNDING = 1e-4, 1e-9  # of a feature's sum of squares before the fit, and of the rows


@dataclass(frozen=True, eq=False)
class SetFit:
    """The features of a conditioning set's ends, regressed on its basis over all the rows."""

    plan: SetPlan
    codings: Mapping[str, Coding]
    sums: SetSums
    slopes: Array
    by_stratum: Array | None
    rank: int
    gram: Array  # of the residuals. A feature of which only rounding is left has zeros

    @classmethod
    def of(
        cls,
        plan: SetPlan,
        codings: Mapping[str, Coding],
        sums: SetSums,
        precision: type[np.floating],
    ) -> "SetFit":
        width, gram, means, rank = plan.pilot.basis.width, sums.gram, None, 0
        if plan.pilot.basis.strata:
            means = sums.by_stratum / sums.by_stratum[0].clip(1e-300)
            gram, rank = gram - means @ sums.by_stratum.T, int(np.count_nonzero(means[0]))
        floor = 1e-11 if precision is np.float64 else 1e-6
        whitener = scaled_whitener(gram[:width, :width], sums.gram.diagonal()[:width], floor)
        explained = whitener @ gram[:width, width:]
        left, slopes = gram[width:, width:] - explained.T @ explained, explained.T @ whitener
        varies = left.diagonal() > np.maximum(
            _ROUNDING[0] * sums.gram.diagonal()[width:], _ROUNDING[1] * sums.gram[0, 0]
        )
        by_stratum = None if means is None else means[width:] - slopes @ means[:width]
        left *= varies & varies[:, None]
        return cls(plan, codings, sums, slopes, by_stratum, int(rank + len(whitener)), left)

    def residuals_in(self, table: Table) -> Array:
        parts = table.partitions(list(table.columns), _ROWS_AT_ONCE)
        return np.hstack([self._residuals(CodedRows(p, self.codings, np.float64)) for p in parts])

    def _residuals(self, rows: CodedRows) -> Array:
        functions, strata = self.plan.pilot.evaluated(rows)
        basis, features = np.split(functions, [self.plan.pilot.basis.width])
        left = features - self.slopes @ basis
        return np.asarray(left if self.by_stratum is None else left - self.by_stratum[:, strata])

    def pairs(self) -> Iterator[tuple[int, "_Pair"]]:
        """By their numbers, for the hypotheses whose ends both vary in enough rows."""
        plan, sums, width = self.plan, self.sums, self.plan.pilot.basis.width
        place = {name: at for at, name in enumerate(plan.ends)}
        owners = np.array([place[name] for name in plan.pilot.owners])
        together = sums.together[owners[:, None], owners]
        before = sums.gram.diagonal()[width:] / together.diagonal().clip(1)
        levels = len(owners) - len(plan.pilot.scales)
        cells = np.zeros((len(owners), len(owners), _FLIPS + MOST_MODIFIERS))
        cells[..., _SUMS], cells[..., _COVARIANCE] = self.gram, self.gram / together.clip(1)
        some = slice(len(sums.squares))
        uneven = np.sqrt(
            sums.squares / (np.outer(before, before) * together)[some, some].clip(1e-300)
        )
        like = np.arange(len(owners)) % len(uneven)  # an error stands in for its size
        cells[..., _UNEVENNESS] = uneven[like[:, None], like]
        plain = sums.gram[None, width : width + levels, width : width + levels]
        flips = np.concatenate([plain, sums.flips]).T @ plan.whitener.T
        cells[:levels, :levels, _FLIPS : _FLIPS + len(plan.whitener)] = flips
        rows = {name: cells.take(own, axis=0) for name, own in plan.features_of.items()}
        spreads = {name: rows[name][:, own, _COVARIANCE] for name, own in plan.features_of.items()}
        varies = {n: own.diagonal()[: plan.ends[n].levels].any() for n, own in spreads.items()}
        for number, (x, y, _) in plan.hypotheses.items():
            n = round(sums.together[place[x], place[y]])
            if varies[x] and varies[y] and n >= _FEWEST_TOGETHER + 2 * self.rank:
                own = rows[x].take(plan.features_of[y], axis=1)
                yield (
                    number,
                    _Pair(self, plan.ends[x], plan.ends[y], n, own, spreads[x], spreads[y]),
                )


class _Pair(NamedTuple):
    fit: SetFit
    x: End
    y: End
    n: int
    cells: Array  # for each feature of x and each of y
    x_covariances: Array
    y_covariances: Array


def _scores(pairs: Mapping[int, _Pair], design: SampleDesign) -> Iterator[tuple[int, Scores]]:
    """Of pairs that have the same blocks, all at once."""
    fits, xs, ys, ns, *arrays = zip(*pairs.values(), strict=True)
    cells, of_x, of_y = map(np.array, arrays)
    n, ranks = np.array(ns), np.array([fit.rank for fit in fits])
    residual_dfs, by_kind = (n - ranks).tolist(), []
    for kind, weight, i, j, used in layouts(xs[0], ys[0], len(fits[0].plan.whitener)):
        own = cells[:, i, j]
        sums, uneven = own[..., _SUMS], own[..., _UNEVENNESS].reshape(len(n), 1, -1)
        classical = kron(of_x[:, i, i], of_y[:, j, j]) * (n / (1 - ranks / n))[:, None, None]
        robust = classical * uneven * uneven.mT
        found = [
            [] if design.is_simple else _by_design(pair, number, (i, j), variance, design)
            for (number, pair), variance in zip(pairs.items(), robust, strict=True)
        ]
        if used:
            # These sums are of the pilot's residuals, and so have its error in them too.
            pilots = np.array([fit.plan.pilot_rows for fit in fits], float)
            each = np.eye(used) * (1 + (n - pilots).clip(0) * ranks / pilots**2)[:, None, None]
            sums, classical, robust = (
                own[..., _FLIPS : _FLIPS + used],
                kron(classical, each),
                kron(robust, each),
            )
            found = [
                [Variance(kron(m, by), df) for m, df in some]
                for some, by in zip(found, each, strict=True)
            ]
        numbers = zip(sums.reshape(len(n), -1), robust, classical, residual_dfs, strict=True)
        by_kind.append([ScoreBlock(kind, weight, *four, *own.shape[1:3]) for four in numbers])
        for block, some, fit in zip(by_kind[-1], found, fits, strict=True):
            if some:
                unequal = fit.sums.square_weights / fit.sums.gram[0, 0] or 1
                block.by_design = corrected(block, some, unequal, 0)
    for (number, pair), blocks in zip(pairs.items(), zip(*by_kind, strict=True), strict=True):
        misfits = pair.fit.plan.misfits
        misfit = bool(misfits and misfits[pair.x.name] & misfits[pair.y.name])
        yield number, Scores(pair.n, list(blocks), pair.x, pair.y, misfit)


def _by_design(
    pair: _Pair, number: int, cells: tuple[slice, slice], robust: Array, design: SampleDesign
) -> list[Variance]:
    by_role = {
        role: (sizes, totals.reshape(*pair.cells.shape[:2], -1)[cells].reshape(len(robust), -1))
        for role, (sizes, totals) in pair.fit.sums.by_group[number].items()
    }
    return variances_by_group(by_role, design) or [Variance(robust, pair.n - 1)]


def summed_scores(
    table: Table,
    hypotheses: Sequence[Hypothesis],
    detail: Detail,
    advance: Advance = lambda _: None,
) -> dict[int, tuple[Scores, SetFit]]:
    """By their numbers. Those that are left out need a fit on the rows."""
    if not hypotheses:
        return {}
    names = sorted({name for x, y, given in hypotheses for name in (x, y, *given)})
    planner, alike = Planner(table, names, detail), defaultdict[object, dict[int, _Pair]](dict)
    codings, precision = planner.codings, planner.rows.precision
    design = table.design.take(slice(0)).coarsened(MOST_CLUSTERS, MOST_TIMES)
    planned = planner.plans(hypotheses)
    del planner  # with its sample's functions
    for plans in _passes(planned, design):
        every = in_sampled_order(table).summed(
            partial(sums_of, plans, codings, precision), advance=advance
        )
        with one_blas_thread():
            for plan, sums in zip(plans, every, strict=True):
                for number, pair in SetFit.of(plan, codings, sums, precision).pairs():
                    alike[pair.x.form, pair.y.form, len(plan.whitener)][number] = pair
    return {
        number: (scores, pairs[number].fit)
        for pairs in alike.values()
        for number, scores in _scores(pairs, design)
    }


def _passes(plans: Sequence[SetPlan], design: SampleDesign) -> Iterator[list[SetPlan]]:
    """As many sets in each as keep its sums small."""
    some, size = list[SetPlan](), 0
    for plan in plans:
        if size > _SUMS_AT_ONCE:
            yield some
            some, size = [], 0
        width = plan.pilot.basis.width + 2 * len(plan.pilot.owners)
        size += width * (width + plan.pilot.basis.stratum_count)
        size += 4 * len(plan.hypotheses) * (design.cluster_count + design.time_count)
        some.append(plan)
    if some:
        yield some
