"""Sets of categorical columns, each as one column with a level for each combination."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from operator import getitem

import numpy as np

from daglens._util.arrays import Array
from daglens.tables.options import CATEGORICAL
from daglens.tables.table import MAX_LEVELS, MISSING, Column, Table, code_type


def with_joint_columns(table: Table, groups: Mapping[str, Sequence[str]]) -> Table:
    """The table, with a further column for each group of categorical columns."""
    for name, members in groups.items():
        present, distinct = table.summed(partial(_combinations, members))
        keys, is_many = sorted(distinct), len(distinct) > MAX_LEVELS
        labels = [table.columns[member].levels for member in members]
        levels = tuple(" / ".join(map(getitem, labels, key)) for key in keys * (not is_many))
        missing = 1 - present / table.total
        column = Column(name, name, CATEGORICAL, levels, missing, len(levels) == 1, is_many)
        table = table.changed(partial(_with_joint, column, members, keys))
    return table


def _joint_codes(
    table: Table, members: Sequence[str]
) -> tuple[Array, list[tuple[int, ...]], Array]:
    """The complete rows, their distinct combinations of codes, and which of those each has."""
    complete = table.complete_rows(members)
    codes = np.array([table.read(member)[complete] for member in members])
    distinct, inverse = np.unique(codes, axis=1, return_inverse=True)
    return complete, list(map(tuple, distinct.T.tolist())), inverse.ravel()


def _combinations(members: Sequence[str], table: Table) -> tuple[int, dict[tuple[int, ...], int]]:
    complete, keys, _ = _joint_codes(table, members)
    counts = table.read_counts()
    present = complete.sum() if counts is None else counts @ complete
    return int(present), dict.fromkeys(keys[: MAX_LEVELS + 1], 0)


def _with_joint(
    column: Column, members: Sequence[str], keys: Sequence[tuple[int, ...]], table: Table
) -> Table:
    table = replace(table, columns={**table.columns, column.name: column})
    if table.remote:
        return table
    complete, own, inverse = _joint_codes(table, members)
    code_of = {} if column.identifier else {key: code for code, key in enumerate(keys)}
    joint = np.full(table.rows, MISSING, code_type(len(column.levels)))
    joint[complete] = np.array([code_of.get(key, 0) for key in own], int)[inverse]
    cuts = list(accumulate(map(len, table.batches[members[0]])))[:-1]
    return replace(table, batches={**table.batches, column.name: np.split(joint, cuts)})
