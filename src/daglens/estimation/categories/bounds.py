"""What the effect of a two-level exposure on a two-level outcome lies between, whatever is hidden.

Manski (1990): of those who had the other exposure, anything from none to all might have had the
outcome. Balke and Pearl (1997): each level of an instrument gives such bounds, and each pair of
levels further ones. They are used here in the closed form of Richardson and Robins (2014).
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens._util.display import Displayable
from daglens.errors import (
    DaglensError,
    DataError,
    LimitError,
    UnknownNameError,
    counted,
    listed,
    quoted,
)
from daglens.estimation.categories.sources import Source, source_of
from daglens.identification.identify import Identification
from daglens.identification.instruments import Instrument, instruments
from daglens.models.values import Value, later_level

MANSKI, BALKE_PEARL = "Manski", "Balke and Pearl"
_MOST_INSTRUMENTS = 5
_FEWEST_ROWS = 30  # at a level of an instrument. Among fewer, chance alone would narrow the bounds.
_ROUNDING = 1e-9


@dataclass(frozen=True, repr=False)
class Bounds(Displayable):
    """`lower` and `upper` are for the difference in risk: the later exposure against the
    earlier.
    """

    lower: float
    upper: float
    risks: Mapping[Value, tuple[float, float]]  # of `event`, under each level of the exposure
    exposure: str
    outcome: str
    event: Value  # the outcome's later level
    method: str
    instrument: Instrument | None
    notices: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Bounds: {self.lower:+.4f} to {self.upper:+.4f}>"


def bounds(
    asked: Identification, data: Any, counts: str | None, reading: Mapping[str, Any]
) -> Bounds:
    g = asked.graph
    if len(asked.exposure | asked.outcome | asked.given) > 2 or g.selected:
        raise DaglensError(
            "Bounds are for one exposure and one outcome, with nothing given or selected."
        )
    (x,), (y,) = asked.exposure, asked.outcome
    found, notices = [_bounds(source_of(data, [x, y], (), counts, reading), x, y, None)], []
    for instrument in islice(instruments(g, x, y), _MOST_INSTRUMENTS):
        names = [x, y, instrument.variable, *instrument.given]
        try:
            source = source_of(data, names, (), counts, reading, [sorted(instrument.given)])
            found.append(_bounds(source, x, y, instrument))
        except (DataError, UnknownNameError, LimitError) as error:
            notices.append(f"The instrument {instrument.variable} is not used. {error}")
    narrowest = min(found, key=lambda each: round(each.upper - each.lower, 9))
    return replace(
        narrowest, notices=(*(note for each in found for note in each.notices), *notices)
    )


def _bounds(source: Source, x: str, y: str, instrument: Instrument | None) -> Bounds:
    order = {}
    for name in (x, y):
        if len(levels := source.levels[name]) != 2:
            raise DataError(
                f"Bounds are for variables of two levels, and {quoted(name)} has "
                f"{counted(len(levels), 'level')}."
            )
        order[name] = [0, 1] if later_level(levels) == levels[1] else [1, 0]
    z = [instrument.variable] if instrument else []
    joint = source.joint([x, y, *z, *(instrument.given if instrument else ())])
    strata = [name for name in joint.names if name not in (x, y, *z)]
    levels_of_z = len(source.levels[z[0]]) if z else 1
    cells = joint.along([*strata, *z, x, y]).astype(float).reshape(-1, levels_of_z, 2, 2)
    cells = cells[:, :, order[x]][..., order[y]][cells.any(axis=(1, 2, 3))]
    fewest = 0 if np.isinf(source.observations) else _FEWEST_ROWS
    natural = _ceilings(cells.sum(axis=1, keepdims=True), 0)
    ceilings = np.minimum(natural, _ceilings(cells, fewest))
    # The ceilings of an outcome's two levels must leave room for them to add up to 1.
    contradicts = (ceilings.sum(axis=2) < 1 - _ROUNDING).any(axis=1)
    ceilings[contradicts] = natural[contradicts]
    most = np.average(ceilings, axis=0, weights=cells.sum(axis=(1, 2, 3))).tolist()
    risks = [(1 - without, having) for without, having in most]
    notices = []
    if instrument and contradicts.any():
        where = (
            f" in {contradicts.sum():,} of {len(cells):,} strata of "
            f"{listed(sorted(instrument.given))}"
            if instrument.given
            else ""
        )
        notices.append(
            f"No instrument could give these counts, so {instrument.variable} is not used{where}. "
            "Either it is none, or chance has done this."
        )
    return Bounds(
        round(risks[1][0] - risks[0][1], 14) + 0,  # no "-0.0000"
        risks[1][1] - risks[0][0],
        {source.levels[x][code]: risk for code, risk in zip(order[x], risks, strict=True)},
        x,
        y,
        source.levels[y][order[y][1]],
        BALKE_PEARL if instrument else MANSKI,
        instrument,
        tuple(notices),
    )


def _ceilings(cells: Array, fewest: float) -> Array:
    """From counts by stratum, instrument, x and y: the most that P(y | do(x)) can be, by
    stratum.
    """
    totals = cells.sum(axis=(2, 3), keepdims=True)
    usable = (totals > 0) & (totals >= fewest)
    shares = np.where(usable, cells / np.where(usable, totals, 1), np.inf)
    others = shares[:, :, ::-1]  # those who had the other exposure
    at_one_level = (shares + others.sum(axis=3, keepdims=True)).min(axis=1)
    at_two_levels = sum((shares + others[..., [level]]).min(axis=1) for level in (0, 1))
    return np.asarray(np.minimum(at_one_level, at_two_levels))
