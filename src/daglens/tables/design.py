"""How the rows of a table were collected."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens.tables.options import DesignColumns


@dataclass(frozen=True, eq=False)
class SampleDesign:
    """Each array has an entry for each row. Without any, the rows are taken as independent."""

    columns: DesignColumns = DesignColumns()  # noqa: RUF009  (it is frozen)
    clusters: Array | None = None  # numbered from 0 across all strata
    weights: Array | None = None
    times: Array | None = None  # the rank of each row's time among the distinct ones
    # For each cluster its stratum. It stays whole when rows are taken: a cluster that has none
    # of them still counts in a variance, with a total of 0.
    cluster_strata: Array | None = None
    time_count: int = 0  # likewise

    @property
    def is_simple(self) -> bool:
        return all(part is None for part in self._by_row().values())

    @property
    def cluster_count(self) -> int:
        return 0 if self.cluster_strata is None else len(self.cluster_strata)

    def take(self, rows: Array | slice) -> "SampleDesign":
        taken = {name: part[rows] for name, part in self._by_row().items() if part is not None}
        return replace(self, **taken)  # type: ignore[arg-type]

    def coarsened(self, most_clusters: int, most_times: int) -> "SampleDesign":
        """With so few clusters and times that a total for each is small.

        Clusters that are merged are still independent of the rest, so a variance by them is still
        right (the method of random groups: Wolter 2007). It only has fewer degrees of freedom.
        """
        design = self
        if self.clusters is not None and self.cluster_count > most_clusters:
            one_stratum = np.zeros(most_clusters, np.int64)
            design = replace(
                self, clusters=self.clusters % most_clusters, cluster_strata=one_stratum
            )
        if self.times is not None and self.time_count > most_times:
            times = self.times.astype(np.int64) * most_times // self.time_count
            design = replace(design, times=times, time_count=most_times)
        return design

    @classmethod
    def joined(cls, parts: Sequence["SampleDesign"]) -> "SampleDesign":
        """Of the rows of some parts of one table, end to end."""
        roles = [role for role, values in parts[0]._by_row().items() if values is not None]
        arrays: dict[str, Any] = {
            role: np.concatenate([getattr(part, role) for part in parts]) for role in roles
        }
        return replace(parts[0], **arrays)

    def _by_row(self) -> dict[str, Array | None]:
        return {name: getattr(self, name) for name in ("clusters", "weights", "times")}
