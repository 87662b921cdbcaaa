"""What an estimator returns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from daglens.estimation.diagnostics.overlap import Balance, Overlap
from daglens.estimation.scores import Score


@dataclass(frozen=True, eq=False)
class Findings:
    means: list[Score] = field(default_factory=list)  # one for each level of the exposure
    slope: Score | None = None
    curve: list[tuple[float, Score]] = field(default_factory=list)  # the mean at each of some doses
    # For each instrument: its effect on the exposure, and on the outcome.
    first_stage: list[Score] = field(default_factory=list)
    reduced_form: list[Score] = field(default_factory=list)
    overlap: Overlap | None = None
    balance: tuple[Balance, ...] = ()
    # The bias from a hidden cause is at most this, times a function of its two partial R-squareds.
    bias_scale: float | None = None

    def each(
        self, change: Callable[[Score], Score], of_curve: Callable[[Score], Score] | None = None
    ) -> "Findings":
        return replace(
            self,
            means=list(map(change, self.means)),
            slope=self.slope and change(self.slope),
            curve=[(dose, (of_curve or change)(score)) for dose, score in self.curve],
            first_stage=list(map(change, self.first_stage)),
            reduced_form=list(map(change, self.reduced_form)),
        )
