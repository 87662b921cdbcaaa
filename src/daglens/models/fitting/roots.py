"""A number without parents keeps the shape that it has in the table."""

from functools import partial

import numpy as np

from daglens._util.arrays import Array
from daglens.models.fitting.summary import FittedVariable
from daglens.models.histogram import Histogram
from daglens.tables.table import Table

_MOST_WHOLE, _MOST_BINS = 300, 200
_MOST_SENT = 5_000
_NOT_NORMAL = 18.4  # Jarque and Bera's statistic at p = 0.0001


def are_whole(values: Array) -> bool:
    """Not those so large that every float is whole."""
    return not (values % 1).any() and bool(np.abs(values).max(initial=0) < 1e12)


def _distinct(table: Table, name: str) -> tuple[Array, Array]:
    """Its values and their counts. From a cluster they come merged, if they are many."""
    return table.summed(partial(_tally, name, table.remote is not None), _merged)


def _tally(name: str, is_bounded: bool, table: Table) -> tuple[Array, Array]:
    rows, counts = table.complete_rows([name]), table.read_counts()
    values, codes = np.unique(table.read(name)[rows], return_inverse=True)
    found = values, np.bincount(codes, None if counts is None else counts[rows])
    return _merged(found) if is_bounded else found


def _merged(*tallies: tuple[Array, Array]) -> tuple[Array, Array]:
    """Runs of neighbours become their middle one. The runs shorten towards the ends."""
    values, counts = map(np.concatenate, zip(*tallies, strict=True))
    values, codes = np.unique(values, return_inverse=True)
    counts = np.bincount(codes, counts)
    if len(values) <= _MOST_SENT:
        return values, counts
    ends = counts.cumsum()
    shares = (1 - np.cos(np.linspace(0, np.pi, _MOST_SENT))) / 2
    starts = np.union1d(np.searchsorted(ends, shares * ends[-1]), [0, 1, len(values) - 1])
    middles = (starts + np.append(starts[1:], len(values))) // 2
    return values[middles], np.add.reduceat(counts, starts)


def is_normal(table: Table, name: str) -> bool:
    values, counts = _distinct(table, name)
    centred = values - np.average(values, weights=counts)
    centred /= np.abs(centred).max()
    second, third, fourth = (np.average(centred**k, weights=counts) for k in (2, 3, 4))
    distance = third**2 / second**3 + (fourth / second**2 - 3) ** 2 / 4
    return bool(counts.sum() * distance / 6 < _NOT_NORMAL)


def fit_histogram(table: Table, name: str) -> tuple[Histogram, FittedVariable]:
    values, counts = _distinct(table, name)
    n, whole = int(counts.sum()), are_whole(values)
    if not whole and len(values) <= min(_MOST_WHOLE, n / 5):  # such as doses
        edges, shares = values.repeat(2), np.column_stack([counts / n, 0 * counts]).ravel()[:-1]
    elif whole and len(values) <= _MOST_WHOLE:
        edges = np.unique([values - 0.5, values + 0.5])
        shares = np.bincount(np.searchsorted(edges, values) - 1, counts) / n
    else:
        # Bins narrow towards the ends, where a long tail would otherwise move the mean.
        totals = (1 - np.cos(np.linspace(0, np.pi, min(n // 2, _MOST_BINS) + 1))) / 2
        ends = counts.cumsum()
        places = np.column_stack([ends - counts, ends - 1]).ravel() / (n - 1)
        edges, shares = np.interp(totals, places, values.repeat(2)), np.diff(totals)
    widths, filled = np.diff(edges), shares > 0
    densities = shares / np.where(widths > 0, widths, 1)
    log_likelihood = n * float(shares[filled] @ np.log(densities[filled]))
    summary = FittedVariable(name, "histogram", n, int(filled.sum()) - 1, log_likelihood)
    return Histogram(tuple(edges.tolist()), tuple(shares.tolist()), whole), summary
