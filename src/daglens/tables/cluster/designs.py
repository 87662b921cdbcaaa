"""A sample design whose columns are on a cluster. Its clusters and times get the same numbers in
every part; past `MOST_GROUPS` of them, several share one.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import DataError, counted, quoted
from daglens.tables.design import SampleDesign
from daglens.tables.design_columns import sample_design
from daglens.tables.options import DesignColumns
from daglens.tables.sampling import MOST_GROUPS
from daglens.tables.subsets import renamed_columns
from daglens.tables.table import Table

ROLE = "\0"  # starts the name of a column that holds a role in the design


class _Distinct(NamedTuple):
    units: Array  # a stratum and a cluster, as one complex number
    times: Array
    weights: Array  # the least and the greatest


def with_design(table: Table, columns: DesignColumns) -> Table:
    """From the columns that are named for their roles, which it then no longer has."""
    roles = list(columns.named)
    if not roles:
        return table.changed(lambda part: replace(part, design=SampleDesign(columns)))
    for role, count in table.summed(partial(_absent, roles)).items():
        if count:
            raise DataError(
                f"Column {quoted(columns.named[role])} gives the {role}, but has no value in "
                f"{counted(count, 'row')}. Fill them in, or leave those rows out."
            )
    distinct = table.summed(_distinct, _merged)
    if len(distinct.weights) and distinct.weights[0] < 0:
        raise DataError(
            f"Column {quoted(columns.weights)} has {distinct.weights[0]:g}. A weight cannot be "
            "negative."
        )
    values = {"strata": distinct.units.real, "cluster": distinct.units.imag}
    is_folded = ROLE + "cluster" not in table.columns or len(distinct.units) > MOST_GROUPS
    if is_folded:  # as any clusters may be merged, so may those of different strata
        values = {"cluster": np.arange(MOST_GROUPS)} if {"cluster", "strata"} & {*roles} else {}
    values |= {"time": distinct.times, "weights": distinct.weights}
    present = {role: own for role, own in values.items() if len(own)}
    design, notices = sample_design(columns, present)
    table = table.changed(partial(_designed, design, distinct, is_folded))
    return replace(table, notices=(*table.notices, *notices))


def _absent(roles: list[str], table: Table) -> dict[str, int]:
    return {role: int(np.isnan(_values(table, role)).sum()) for role in roles}


def _values(table: Table, role: str) -> Array:
    if ROLE + role not in table.columns:
        return np.zeros(table.rows if role in ("cluster", "strata") else 0)
    values = table.read(ROLE + role)
    return values if values.dtype.kind == "f" else np.where(values < 0, np.nan, values)


def _units(table: Table) -> Array:
    return np.asarray(_values(table, "strata") + 1j * _values(table, "cluster"))


def _distinct(table: Table) -> _Distinct:
    found = _Distinct(_units(table), _values(table, "time"), _values(table, "weights"))
    return _merged(found, _Distinct(*np.empty((3, 0))))


def _merged(one: _Distinct, other: _Distinct) -> _Distinct:
    units, times, weights = map(np.union1d, one, other)
    return _Distinct(
        units[: MOST_GROUPS + 1],
        times[:: len(times) // MOST_GROUPS + 1],
        weights[[0, -1]] if len(weights) else weights,
    )


def _designed(design: SampleDesign, distinct: _Distinct, is_folded: bool, table: Table) -> Table:
    """`design` has an entry for each of the distinct values."""
    own = design.take(slice(0))
    if not table.remote:
        if design.clusters is not None:
            units = _units(table)
            if not is_folded:
                places = np.searchsorted(distinct.units, units)
            elif ROLE + "cluster" in table.columns:
                places = (units.real * 7_919 + units.imag) % MOST_GROUPS
            else:  # with strata alone, each row is a cluster
                places = np.asarray(table.origins) % MOST_GROUPS
            own = replace(own, clusters=design.clusters[places.astype(np.intp)])
        if design.times is not None:
            places = np.searchsorted(distinct.times, _values(table, "time"), "right") - 1
            own = replace(own, times=places.clip(0))
        if design.weights is not None:
            own = replace(own, weights=_values(table, "weights"))
    variables = {name: name for name in table.columns if not name.startswith(ROLE)}
    return replace(renamed_columns(variables, table), design=own)
