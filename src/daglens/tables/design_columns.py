"""Reads the columns that a user names as the design, and refuses a design that cannot be used."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import Advice, DataError, Remedy, counted, listed, quoted
from daglens.tables.design import SampleDesign
from daglens.tables.options import NUMERIC, DesignColumns, TableOptions
from daglens.tables.store import Store
from daglens.tables.table import MISSING, Column
from daglens.tables.typing.builder import ColumnBuilder, Locate
from daglens.tables.typing.identifiers import IdentifierBuilder
from daglens.tables.typing.spellings import read_number

LEAST_DESIGN_DF = 5  # clusters less strata
LEAST_TIMES = 20


class DesignBuilder:
    def __init__(self, options: TableOptions) -> None:
        types = options.types if isinstance(options.types, Mapping) else {}
        time_type = types.get(options.design.time or "")
        self._columns = options.design
        self.builders: dict[str, ColumnBuilder | IdentifierBuilder] = {}
        for role, name in options.design.named.items():
            if role in ("cluster", "strata"):
                self.builders[role] = IdentifierBuilder()
            else:
                kind = time_type if role == "time" and time_type else NUMERIC
                plain = replace(options, missing=None)
                self.builders[role] = ColumnBuilder(name, name, kind, plain, Store(False))

    def add(self, role: str, column: Any, locate: Locate) -> int:
        builder = self.builders[role]
        if isinstance(builder, IdentifierBuilder):
            return builder.add(column)
        return builder.add(column, None, locate)

    def finish(self) -> tuple[SampleDesign, list[str]]:
        values = {}
        for role, builder in self.builders.items():
            if isinstance(builder, IdentifierBuilder):
                values[role] = builder.finish()[0]
            else:
                builder.finish()
                values[role] = np.concatenate(builder.encoded)
        return sample_design(self._columns, values)


def sample_design(
    columns: DesignColumns, values: Mapping[str, Array]
) -> tuple[SampleDesign, list[str]]:
    """From each role's column, as floats or as codes. Also gives the notices on it."""
    for role, column in values.items():
        absent = np.isnan(column) if column.dtype.kind == "f" else column == MISSING
        if absent.any():
            raise DataError(
                f"Column {quoted(columns.named[role])} gives the {role}, but has no value in "
                f"{counted(int(absent.sum()), 'row')}; the first is row {absent.argmax() + 1}. "
                "Fill them in, or leave those rows out."
            )
    weights = values.get("weights")
    if weights is not None:
        _require_weights(str(columns.weights), weights)
    strata, clusters, times = (
        np.unique(values[role], return_inverse=True)[1] if role in values else None
        for role in ("strata", "cluster", "time")
    )
    cluster_strata, notices = None, []
    if clusters is not None or strata is not None:
        clusters, cluster_strata = _nested(clusters, strata)
        notices = _clustering_notices(columns, cluster_strata)
    if times is not None and times.max() + 1 < LEAST_TIMES:
        if not columns.cluster:
            raise DataError(
                Advice(
                    f"{quoted(columns.time)} has only {counted(times.max() + 1, 'value')}, and a "
                    f"series needs {LEAST_TIMES}.",
                    "For repeated measures, name who was measured: --cluster (cluster=).",
                    Remedy("cluster"),
                )
            )
        times = None  # the clusters allow for any correlation among a person's own visits
    time_count = 0 if times is None else int(times.max()) + 1
    return SampleDesign(columns, clusters, weights, times, cluster_strata, time_count), notices


def _require_weights(name: str, weights: Array) -> None:
    if (negative := weights < 0).any():
        row = int(negative.argmax())
        raise DataError(
            f"In column {quoted(name)}, row {row + 1} has {weights[row]:g}. A weight cannot be "
            "negative."
        )
    if not weights.any():
        raise DataError(f"Every weight in column {quoted(name)} is 0.")


def _nested(clusters: Array | None, strata: Array | None) -> tuple[Array, Array]:
    """Cluster 1 of one stratum is not cluster 1 of another. Without clusters, each row is one."""
    if clusters is None:
        assert strata is not None
        return np.arange(len(strata)), strata
    size = clusters.max() + 1
    pairs, nested = np.unique(
        clusters + (0 if strata is None else size * strata), return_inverse=True
    )
    return nested, pairs // size


def _clustering_notices(columns: DesignColumns, cluster_strata: Array) -> list[str]:
    sizes = np.bincount(cluster_strata)
    if len(cluster_strata) - len(sizes) < LEAST_DESIGN_DF:
        names = listed(quoted(name) for name in (columns.cluster, columns.strata) if name)
        within = f" in {counted(len(sizes), 'stratum', 'strata')}" if columns.strata else ""
        raise DataError(
            f"Too few clusters: by {names} there are {len(cluster_strata):,}{within}, and "
            f"at least {len(sizes) + LEAST_DESIGN_DF:,} are needed. With so few groups, put the "
            "group in the diagram as a variable."
        )
    if not (lonely := int((sizes == 1).sum())):
        return []
    return [
        f"{counted(lonely, 'stratum', 'strata')} of {columns.strata} "
        f"{'has' if lonely == 1 else 'have'} only one cluster. Such a cluster is compared with the "
        "whole sample, which errs towards larger p-values."
    ]


def as_numbers(column: Column, codes: Array, role: str) -> Array:
    numbers = [read_number(level, ".") for level in column.levels]
    if None in numbers:
        raise DataError(f"Column {quoted(column.source)} gives the {role}, so it must be numbers.")
    return np.array([*numbers, np.nan], float).take(codes)
