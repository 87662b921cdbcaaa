"""Fits a model on a diagram to a table."""

import math
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, Unpack

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import DaglensError, DataError, LimitError, listed, quoted
from daglens.graphs.graph import Graph, require_graph
from daglens.models.fitting.regressions import fit_regression
from daglens.models.fitting.roots import fit_histogram, is_normal
from daglens.models.fitting.sparse_tables import pooled_chances
from daglens.models.fitting.summary import Fit, FittedVariable
from daglens.models.mechanism import MAX_TABLE_CELLS, Mechanism, ProbabilityTable, States
from daglens.models.model import Model
from daglens.models.noise import NORMAL
from daglens.models.regression import Regression
from daglens.stats.counting.count import count_cells
from daglens.stats.hypotheses import Hypotheses
from daglens.tables.load import load_table
from daglens.tables.options import ReadOptions, TableOptions, Types
from daglens.tables.table import Column, Table


def fit(
    g: Graph,
    data: Any,
    counts: str | None = None,
    types: Types = None,
    *,
    prior: float = 0,
    linear: bool = False,
    **reading: Unpack[ReadOptions],
) -> Model:
    """A model on `g`, fitted to `data`. Its `.fit` says how well it fits.

    A category with categorical parents gets a table, which leans on a pooled fit where it has no
    rows. Other variables get a regression, with the curves and products that the data calls for.
    Each uses the rows that are complete in it and its parents.

    Parameters
    ----------
    g
        The diagram.
    data
        A path, a pandas, Polars, Arrow or Dask table, a dict of columns, or a `Table`.
    counts
        A column of whole-number frequencies.
    types
        A type for each named column, or one for all, such as ``{"clinic": "categorical"}``.
    prior
        What to add to the count of each cell of a table, in place of the pooled fit.
    linear
        Fit only straight lines and normal noise, so that queries on numbers are exact.
    **reading
        `rename`, `missing`, `keep` and the other options for reading in docs/tables.md.

    Returns
    -------
    Model
        With a mechanism for each variable.

    Raises
    ------
    UnknownNameError
        If a variable has no column.
    DataError
        If the table cannot be read or used as it stands.
    DaglensError
        If the diagram has a latent or selected variable, or a `<->`.
    LimitError
        If a table or a regression would be too large.

    Examples
    --------
    >>> data = {"pill": [0, 0, 1, 1], "cured": [0, 1, 0, 1], "n": [30, 10, 10, 30]}
    >>> fit(Graph([("pill", "cured")]), data, counts="n").tables["cured"].probabilities.tolist()
    [[0.75, 0.25], [0.25, 0.75]]

    References
    ----------
    Koller and Friedman (2009), Probabilistic Graphical Models, chapter 17: maximum likelihood.
    """
    _require_observed(g)
    if not (isinstance(prior, int | float | Real) and 0 <= prior < 1e15):
        raise DaglensError(f"prior must be a number from 0 up, not {prior!r}.")
    table = load_table(data, sorted(g.nodes), TableOptions(counts, types, **reading))
    for column in table.columns.values():
        if flaw := column.flaw(as_condition=True):
            raise DataError(f"{flaw}, so it cannot be fitted.")
    states = {name: _states(c) for name, c in table.columns.items() if c.categorical}
    families = g.families()
    counted = {n: parents for n, parents in families.items() if states.keys() >= {n, *parents}}
    found: dict[str, tuple[Mechanism, FittedVariable]] = {
        name: _table(name, counted[name], cells, states, float(prior))
        for name, cells in _counts(table, counted)
    }
    for name, parents in families.items():
        if name not in counted:
            found[name] = fit_regression(table, name, parents, states, linear or table.is_summary)
    regressions = {name: each for name, (each, _) in found.items() if isinstance(each, Regression)}
    if not (linear or table.is_summary):
        # Beneath straight lines a root's shape moves no mean, and a normal one keeps answers exact.
        bent = g.ancestors(
            [name for name, each in regressions.items() if not each.is_linear_normal]
        )
        for name, each in regressions.items():
            needs_shape = each.noise != NORMAL or (
                name in bent and not each.parents and not is_normal(table, name)
            )
            if not each.parents and needs_shape:
                found[name] = fit_histogram(table, name)
    summary = Fit(table.total, float(prior), tuple(found[n][1] for n in g.nodes), table.notices)
    return Model({name: found[name][0] for name in g.nodes}, g, fit=summary)


def _require_observed(g: Graph) -> None:
    require_graph(g, "Fitting a model")
    hidden = [
        f"{quoted(n)} is {mark}"
        for mark in ("latent", "selected")
        for n in sorted(getattr(g, mark))
    ]
    hidden += [f"{a} <-> {b} is a hidden common cause" for a, b in g.bidirected]
    if hidden:
        raise DaglensError(
            f"A table does not settle a model on this diagram: {listed(hidden, 4)}. Fitting as if "
            "it were not there would give wrong effects. Remove it from the diagram if you mean to."
        )


def _states(column: Column) -> States:
    """Whole numbers and truth values come back as they went in."""
    if set(column.levels) <= {"False", "True"}:
        return tuple(level == "True" for level in column.levels)
    try:
        numbers = tuple(map(int, column.levels))
    except ValueError:
        return column.levels
    return numbers if tuple(map(str, numbers)) == column.levels else column.levels


def _counts(table: Table, families: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, Array]]:
    """Each variable's counts, with an axis for each parent and then its own."""
    names, shapes = list(families), []
    for name, parents in families.items():
        shapes.append([len(table.columns[member].levels) for member in (*parents, name)])
        if (size := math.prod(shapes[-1])) > MAX_TABLE_CELLS:
            raise LimitError(
                f"The table of {quoted(name)} would have {size:.3g} cells; the limit is "
                f"{MAX_TABLE_CELLS:,}. Give it fewer parents, or merge some of their levels."
            )
    # A variable without parents is counted against itself, which fills a diagonal.
    layouts = (((n, *parents)[-1], n, tuple(parents[:-1])) for n, parents in families.items())
    for cells in count_cells(table, Hypotheses.of(layouts), lambda cells: cells):
        bounds = cells.bounds.tolist()
        for at, number in enumerate(cells.numbers.tolist()):
            shape, part = shapes[number], slice(bounds[at], bounds[at + 1])
            keys = cells.keys[part] if len(shape) > 1 else cells.keys[part] % shape[0]
            counts = np.bincount(keys, cells.counts[part], math.prod(shape))
            yield names[number], counts.reshape(shape)


def _table(
    name: str, parents: Sequence[str], cells: Array, states: Mapping[str, States], prior: float
) -> tuple[Mechanism, FittedVariable]:
    rows = cells.reshape(-1, cells.shape[-1])
    totals = rows.sum(axis=1, keepdims=True)
    if not (used := int(totals.sum())):
        raise DataError(f"No row has values for all of {listed(map(quoted, (name, *parents)))}.")
    if prior or totals.all():
        chances = (rows + prior) / (totals + prior * rows.shape[1])
    else:
        chances = pooled_chances(cells)
    filled = rows > 0
    summary = FittedVariable(
        name,
        "table",
        used,
        rows.size - len(rows),
        float(rows[filled] @ np.log(chances[filled])),
        tuple(np.flatnonzero(totals == 0).tolist()),
    )
    return ProbabilityTable(states[name], chances, parents), summary
