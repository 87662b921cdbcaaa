"""An effect as it is estimated, with all that bears on how far to trust it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from daglens._util.display import Exportable
from daglens.estimation.diagnostics.overlap import Balance, Overlap
from daglens.estimation.diagnostics.sensitivity import Sensitivity
from daglens.estimation.scores import Quantity
from daglens.graphs.classes.graph_class import AnyGraph
from daglens.stats.independence.statements import Progress
from daglens.tables.options import DesignColumns

if TYPE_CHECKING:
    from daglens.estimation.diagnostics.robustness import Robustness


@dataclass(frozen=True)
class Contrast:
    """One level of the exposure against the reference."""

    level: str
    difference: Quantity
    ratio: Quantity | None  # where the outcome cannot be negative


@dataclass(frozen=True)
class Subgroup:
    label: str  # such as "sex = f"
    rows: int
    effect: Quantity | None
    reason: str | None  # why it has no estimate, or which of its rows the estimate leaves out


@dataclass(frozen=True, repr=False)
class EffectEstimate(Exportable):
    """`value` is a difference of means: of the last level against the first, or for one unit."""

    value: float
    standard_error: float
    interval: tuple[float, float]  # of 95%
    p_value: float  # for no effect
    exposure: tuple[str, ...]
    outcome: str
    event: str | None  # the outcome's level whose chance is its mean
    levels: tuple[str, ...]  # of the exposure, the reference first; none for a number
    per_unit: bool
    effect: str  # "total" or "direct"
    among: str  # "all", "exposed", or "compliers"; see `overlap` for any that are left out
    method: str
    reason: str
    adjusted_for: frozenset[str]
    through: frozenset[str]  # the mediators, the instruments, or a formula's other variables
    means: Mapping[str, Quantity]  # of the outcome, with the exposure set to each level
    contrasts: tuple[Contrast, ...]
    curve: Mapping[float, Quantity]  # its mean with the exposure set to each of some doses
    subgroups: tuple[Subgroup, ...]
    subgroups_p_value: float | None  # for the same effect in all
    first_stage_f: float | None
    is_anderson_rubin: bool  # whether the interval is the one that holds for a weak instrument
    overlap: Overlap | None
    balance: tuple[Balance, ...]
    sensitivity: Sensitivity | None
    n: int
    design: DesignColumns
    learner: str | None  # the name of the user's own
    assumptions: tuple[str, ...]  # those of the notices that are about overlap and missing values
    notices: tuple[str, ...]
    graph: AnyGraph
    _examine: "Callable[[Progress | None], Robustness]" = field(compare=False)

    @property
    def ratio(self) -> Quantity | None:
        """Of the mean under the last level to that under the first."""
        return self.contrasts[-1].ratio if self.contrasts else None

    @property
    def robustness(self) -> "Robustness":
        """Whether a wrong diagram would change the estimate. Worked out when first asked for."""
        return self.examine()

    def examine(self, progress: Progress | None = None) -> "Robustness":
        """`robustness`, with `progress` told how much is done."""
        if "_robustness" not in vars(self):
            vars(self)["_robustness"] = self._examine(progress)
        found: Robustness = vars(self)["_robustness"]
        return found

    def __getstate__(self) -> dict[str, Any]:
        """A saved estimate holds its robustness, and none of the rows."""
        return vars(self) | {"_robustness": self.robustness, "_examine": None}

    def __repr__(self) -> str:
        return f"<EffectEstimate: {self.value:.4g} +/- {self.standard_error:.2g}, by {self.method}>"
