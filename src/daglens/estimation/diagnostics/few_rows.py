"""Tables, and arms of them, that have too few rows for a large sample's arithmetic."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from daglens._util.arrays import Array
from daglens.errors import DataError, counted, listed, quoted
from daglens.estimation.methods.exposures import Exposure
from daglens.estimation.plan import Plan
from daglens.estimation.sample import Sample
from daglens.estimation.scores import Score
from daglens.stats.learning.selection import LEAST_ROWS_FOR_A_COEFFICIENT, MOST_FREE_LEVELS

FEWEST_ROWS = 10


def require_enough_rows(
    sample: Sample, usable: Array, plan: Plan, exposures: Sequence[Exposure], outcome: str
) -> None:
    count, names = (
        sample.observations(usable),
        {outcome, *plan.variables, *(each.name for each in exposures)},
    )
    widths = (1 if (c := sample.columns[name]).ordered else c.width for name in plan.variables)
    width = (
        sum(each for each in widths if each <= MOST_FREE_LEVELS) if sample.learner is None else 0
    )
    if count < (needed := max(FEWEST_ROWS, round(LEAST_ROWS_FOR_A_COEFFICIENT * width))):
        raise DataError(
            f"This estimate needs {needed:,} rows with values for all of "
            f"{listed(map(quoted, sorted(names)))}, and there are {count:,}."
        )
    for each in exposures:
        for level, code in zip(each.levels, each.codes, strict=True):
            if (units := _units(sample, usable & (sample.values[each.name] == code))) < 2:
                noun = "cluster" if units and sample.groups is not None else "row"
                raise DataError(
                    f"{each.name} = {level} has {counted(units, noun)} with all the values that "
                    "are needed, so its mean has no known error."
                )


def with_small_arms(
    means: list[Score], sample: Sample, usable: Array, exposures: Sequence[Exposure], outcome: Array
) -> list[Score]:
    """A small arm has few degrees of freedom, and may have seen none of a rare event.

    For that, its variance is as if it had seen two more (after Agresti and Caffo 2000).
    """
    values, found = outcome[usable], []
    plans = [[code] for code in exposures[0].codes]
    if exposures[1:]:
        plans = [[each.codes[end] for each in exposures] for end in (0, -1)] if means else []
    for mean, codes in zip(means, plans, strict=False):
        rows = usable & np.all(
            [sample.values[e.name] == code for e, code in zip(exposures, codes, strict=True)],
            axis=0,
        )
        units, rarity = _units(sample, rows), min((1 - 2 * mean.value) ** 2, 1)
        unseen = (
            2 * rarity / max(sample.observations(rows), 1) ** 2
            if (values == values**2).all()
            else 0
        )
        is_small = units < max(_units(sample, usable) / 3, FEWEST_ROWS / 2)
        found.append(replace(mean, unseen=unseen, df=max(units - 1, 1) if is_small else mean.df))
    return found


def _units(sample: Sample, rows: Array) -> int:
    """The independent ones among some rows. A series' blocks are not counted as such."""
    if sample.groups is None or sample.design.clusters is None:
        return sample.observations(rows)
    return len(np.unique(sample.groups[rows]))
