"""The textbook test of partial correlation, from cross-products that add up over batches."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import ndtr

from daglens._util.arrays import Array
from daglens.errors import listed
from daglens.stats.independence.findings import Z_95, Findings, Hypothesis
from daglens.tables.table import Table

METHOD = "Fisher z"
MAX_INDICATORS = 300
_DETERMINED = 1e-11  # the share of a variance under which what is left is rounding
_BLOCK_CELLS = 1 << 20


def run(
    table: Table,
    hypotheses: Sequence[Hypothesis],
    numbers: Array,
    findings: Findings,
    advance: Callable[[float], None],
) -> None:
    """Fill in `findings`. A categorical conditioning column enters as indicators."""
    width = {name: max(len(column.levels) - 1, 1) for name, column in table.columns.items()}
    wide = {name for name, size in width.items() if size > 1}
    groups = defaultdict(list)
    for number in numbers.tolist():
        x, y, given = hypotheses[number]
        if x in wide or y in wide:
            findings.give_up(
                number,
                f"{x if x in wide else y} has more than two categories, and so no correlation",
            )
        elif wide and sum(width[z] for z in given) > MAX_INDICATORS + len(given):
            findings.give_up(number, f"the levels of {listed(given)} are too many for this test")
        else:
            groups[table.incomplete((x, y, *given))].append(number)
    findings.method[numbers] = METHOD
    for incomplete, members in groups.items():
        sets = {hypotheses[number][2] for number in members}
        names = sorted(set().union(*sets, *(hypotheses[number][:2] for number in members)))
        start = dict(
            zip(names, np.cumsum([0, *(width[name] for name in names)]).tolist(), strict=False)
        )
        rows_of = {
            given: [at for z in given for at in range(start[z], start[z] + width[z])]
            for given in sets
        }
        n, correlations = correlations_of(table, names, incomplete)
        findings.n[members] = n
        by_size = defaultdict(list)
        for number in members:
            x, y, given = hypotheses[number]
            by_size[len(rows_of[given])].append([number, *rows_of[given], start[x], start[y]])
        for size, plans in by_size.items():
            step = max(1, _BLOCK_CELLS // (size + 2) ** 2)
            for plan in (np.array(plans[at : at + step]) for at in range(0, len(plans), step)):
                _judge(correlations, plan[:, 1:].T, n, plan[:, 0], hypotheses, findings)
    advance(len(numbers))


def correlations_of(
    table: Table, names: Sequence[str], incomplete: frozenset[str]
) -> tuple[int, Array]:
    """On the rows that are complete in `incomplete`. A constant column has 0 on the diagonal."""
    levels = [len(table.columns[name].levels) for name in names]
    size = sum(max(count - 1, 1) for count in levels)
    n, sums, products = 0, np.zeros(size), np.zeros((size, size))
    origin = unit = None
    for arrays, counts in table.blocks(names, max(_BLOCK_CELLS // size, 1_024)):
        present = [
            a >= 0 if k else ~np.isnan(a)
            for name, a, k in zip(names, arrays, levels, strict=True)
            if name in incomplete
        ]
        block = np.concatenate(
            [
                a == np.arange(1, max(k, 2))[:, None] if k else a[None]
                for a, k in zip(arrays, levels, strict=True)
            ],
            dtype=float,
        )
        if present or counts is not None:
            keep = np.logical_and.reduce(present if counts is None else [*present, counts > 0])
            block, counts = block[:, keep], None if counts is None else counts[keep]
        if not block.size:
            continue
        if origin is None or unit is None:
            # Measured from a value of its own, a column keeps its digits, and a constant is 0.
            origin = np.sort(block[:, :99], axis=1)[:, min(block.shape[1], 99) // 2, None]
            unit = np.abs(block[:, :99] - origin).max(axis=1, keepdims=True)
            unit = 1 / np.where(unit > 1e-300, unit, 1)
        block -= origin
        block *= unit
        weighted = block if counts is None else block * counts
        n += block.shape[1] if counts is None else int(counts.sum())
        sums += weighted.sum(axis=1)
        products += weighted @ block.T
    covariances = products - np.outer(sums, sums) / max(n, 1)
    spread = np.sqrt(np.maximum(covariances.diagonal(), 1e-300))
    return n, covariances / spread / spread[:, None]


def partial_correlations(correlations: Array, rows: Array, n: int) -> tuple[Array, Array, Array]:
    """For each column of `rows`, which has the conditioning columns first and x and y last.

    Returns r, or NaN where there is none; the rows to spare; and whether x has variance left.
    """
    size, flat, rows = len(rows), correlations.ravel(), rows.astype(np.intp, order="C")
    # The upper triangle of each question's matrix, with an array over the questions in each cell.
    cells = [
        [flat.take(start + other) for other in rows[at:]]
        for at, start in enumerate(rows * len(correlations))
    ]
    residual_df = np.full(rows.shape[1], n - 3)
    for at, (pivot, *rest) in enumerate(cells[:-2]):
        residual_df -= (useful := pivot > _DETERMINED)
        inverse = useful / np.maximum(pivot, _DETERMINED)
        for offset in range(size - at - 1):
            slope = rest[offset] * inverse
            for cell, above in zip(cells[at + 1 + offset], rest[offset:], strict=True):
                cell -= slope * above
    (x_left, shared), (y_left,) = cells[-2:]
    usable = (x_left > _DETERMINED) & (y_left > _DETERMINED) & (residual_df > 0)
    r = shared / np.sqrt(np.where(usable, x_left * y_left, np.nan))
    return r.clip(-1 + 1e-16, 1 - 1e-16), residual_df, x_left > _DETERMINED


def p_values(r: Array, residual_df: Array) -> Array:
    return np.asarray(2 * ndtr(-np.arctanh(np.abs(r)) * np.sqrt(residual_df.clip(0))))


def _judge(
    correlations: Array,
    rows: Array,
    n: int,
    numbers: Array,
    hypotheses: Sequence[Hypothesis],
    findings: Findings,
) -> None:
    r, residual_df, x_varies = partial_correlations(correlations, rows, n)
    usable = ~np.isnan(r)
    for at in np.flatnonzero(~usable).tolist():
        *ends, given = hypotheses[numbers[at]]
        fixed = (
            f"is an exact linear function of {listed(given)}"
            if residual_df[at] < n - 3
            else "is constant in the complete rows"
        )
        reason = f"{ends[int(x_varies[at])]} {fixed}"
        findings.give_up(
            int(numbers[at]),
            reason if residual_df[at] > 0 else f"only {n} complete rows are too few",
        )
    numbers, r, root = numbers[usable], r[usable], np.sqrt(residual_df[usable])
    z = np.arctanh(r)
    findings.statistic[numbers], findings.df[numbers], findings.effect[numbers] = z * root, 1, r
    findings.p[numbers] = p_values(r, residual_df[usable])
    findings.interval[numbers] = np.tanh(z[:, None] + np.array([-Z_95, Z_95]) / root[:, None])
    findings.gain[numbers] = -n * np.log1p(-r * r) - 2
