"""How the rows of a table were collected."""

from dataclasses import dataclass, replace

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

    @property
    def is_simple(self) -> bool:
        return all(part is None for part in self._by_row().values())

    @property
    def cluster_count(self) -> int:
        return 0 if self.cluster_strata is None else len(self.cluster_strata)

    def take(self, rows: Array | slice) -> "SampleDesign":
        taken = {name: part[rows] for name, part in self._by_row().items() if part is not None}
        return replace(self, **taken)  # type: ignore[arg-type]

    def _by_row(self) -> dict[str, Array | None]:
        return {name: getattr(self, name) for name in ("clusters", "weights", "times")}
