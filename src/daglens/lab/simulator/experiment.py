"""How one variable's mean moves with another: exactly, and in a simulated table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from daglens._util.arrays import Array
from daglens._util.names import name_set, require_disjoint
from daglens.errors import DaglensError, ImpossibleEvidenceError, LimitError, NotExactError
from daglens.models.inference.answers import query
from daglens.models.inference.conditional_mean import LinearMean
from daglens.models.inference.conditions import numbers_of
from daglens.models.inference.query_parser import OPEN, Query
from daglens.models.model import Model
from daglens.models.sampling.sampler import sample
from daglens.models.values import Number, Value, conditions_text

MOST_STRATA, MOST_GROUPS = 8, 12
_POINTS = 250


@dataclass(frozen=True)
class Measure:
    """A mean at one value of x, or the slope on x. None is what cannot be had."""

    at: Value | None
    exact: Number | None
    simulated: float | None
    error: float | None  # one standard error
    n: int


@dataclass(frozen=True)
class Panel:
    title: str
    measures: tuple[Measure, ...]
    points: tuple[tuple[float, float], ...] = ()  # for a slope: some rows, about their means


def experiment(m: Model, x: str, y: str, given: Sequence[str], n: int, seed: int) -> list[Panel]:
    """The mean of `y` by `x`: overall, within each stratum of `given`, and with `x` set."""
    require_disjoint({"x": name_set(x), "y": name_set(y), "given": name_set(given)})
    for name in (x, y, *given):
        m.require_variable(name)
    if hidden := [name for name in (x, y, *given) if name not in m.graph.observed]:
        raise DaglensError(f"{hidden[0]} is not observed, so a table has no column for it.")
    finite = [name for name in given if name in m.states]
    numbers = [name for name in given if name not in m.states]
    rows = _numeric(m, sample(m, n, seed), y)
    grouped = 0 < len(m.states.get(x, ())) <= MOST_GROUPS

    def panel(
        title: str, part: pl.DataFrame, stratum: Mapping[str, Value], held: Sequence[str]
    ) -> Panel:
        if grouped and not held:
            groups = ((value, _having(part, {x: value})[y].to_numpy()) for value in m.states[x])
            return Panel(
                title,
                tuple(_mean(v, ys, _exact(m, y, {**stratum, x: v})) for v, ys in groups),
            )
        asked = {**stratum, **dict.fromkeys(held, OPEN)}
        return _slope(title, _numeric(m, part, x), x, y, held, _exact_slope(m, x, y, asked, False))

    panels = [panel("Overall", rows, {}, ())]
    strata = rows.select(finite).unique().sort(finite).head(MOST_STRATA).rows() if finite else [()]
    for values in strata if given else ():
        stratum = {n: _state(m, n, value) for n, value in zip(finite, values, strict=True)}
        title = ", ".join(filter(None, [conditions_text(stratum), *numbers]))
        panels.append(panel(f"Given {title}", _having(rows, stratum), stratum, numbers))
    try:
        panels.append(_under_intervention(m, x, y, n, seed, grouped, rows))
    except DaglensError:
        if not m.graph.selected:  # with selection, an arm of the trial may keep no rows
            raise
    if m.graph.selected:
        return [replace(each, title=f"{each.title}, in the selected rows") for each in panels]
    return panels


def _under_intervention(
    m: Model, x: str, y: str, n: int, seed: int, grouped: bool, rows: pl.DataFrame
) -> Panel:
    """A trial of the same size, whose arms are the values of `x`, or some typical ones."""
    typical = (
        np.quantile(
            _numeric(m, rows, x)[x].to_numpy(), np.linspace(0.05, 0.95, 7), method="nearest"
        )
        if not grouped
        else None
    )
    arms = m.states[x] if typical is None else [_state(m, x, value) for value in typical.tolist()]
    trials = [
        _numeric(m, sample(m, max(n // len(arms), 1), seed + k, do={x: value}), y)
        for k, value in enumerate(arms, 1)
    ]
    if grouped:
        exact = (_exact(m, y, {}, {x: value}) for value in arms)
        return Panel(
            f"Setting {x}", tuple(map(_mean, arms, (t[y].to_numpy() for t in trials), exact))
        )
    trial = pl.concat(_numeric(m, each, x).select(x, y) for each in trials).sample(
        fraction=1, shuffle=True, seed=0
    )
    return _slope(f"Setting {x}", trial, x, y, (), _exact_slope(m, x, y, {}, True))


def _state(m: Model, name: str, value: Any) -> Any:
    return next(
        (s for s in m.states.get(name, ()) if value == (s if isinstance(s, str) else float(s))),
        value,
    )


def _numeric(m: Model, rows: pl.DataFrame, name: str) -> pl.DataFrame:
    if isinstance(rows[name].dtype, pl.Enum):
        numbers = np.array(numbers_of(m, name), float)[rows[name].to_physical().to_numpy()]
        return rows.with_columns(pl.Series(name, numbers))
    return rows.with_columns(rows[name].cast(pl.Float64))


def _having(rows: pl.DataFrame, values: Mapping[str, Value]) -> pl.DataFrame:
    for name, value in values.items():
        column = rows[name]
        rows = rows.filter(
            column == value if isinstance(value, str) else column.cast(pl.Float64) == float(value)
        )
    return rows


def _exact(m: Model, y: str, given: Mapping[str, Any], do: Mapping[str, Any] | None = None) -> Any:
    if not m.too_large.keys().isdisjoint(m.ancestors([y, *given, *m.graph.selected])):
        return None  # each try would take a second to fail
    try:
        return query(m, Query("E", {y: OPEN}, dict(given), dict(do or {}))).value
    except (ImpossibleEvidenceError, LimitError, NotExactError):
        return None


def _exact_slope(m: Model, x: str, y: str, given: Mapping[str, Any], is_set: bool) -> Any:
    def at(value: Any) -> Any:
        return _exact(m, y, given, {x: value}) if is_set else _exact(m, y, {**given, x: value})

    if x not in m.states:
        line = at(OPEN)
        return line.slopes.get(x) if isinstance(line, LinearMean) else None
    lines: list[Any] = [at(state) for state in m.states[x]] if m.states[x] == (0, 1) else [None]
    if None in lines or lines[0].slopes != lines[1].slopes:
        return None
    return lines[1].intercept - lines[0].intercept


def _mean(at: Value, values: Array, exact: Number | None) -> Measure:
    error = float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else None
    return Measure(at, exact, float(values.mean()) if len(values) else None, error, len(values))


def _slope(
    title: str, rows: pl.DataFrame, x: str, y: str, held: Sequence[str], exact: Any
) -> Panel:
    design = np.column_stack([np.ones(len(rows)), *(rows[name].to_numpy() for name in held)])
    both = np.column_stack([rows[x].to_numpy(), rows[y].to_numpy()])
    left = both - design @ np.linalg.lstsq(design, both)[0]
    (xx, xy), (_, yy) = (left.T @ left).tolist()
    slope = error = None
    if (
        xx > 1e-12 * float(both[:, 0] @ both[:, 0])
        and (residual_df := len(rows) - len(held) - 2) > 0
    ):
        slope, error = xy / xx, math.sqrt(max(yy - xy * xy / xx, 0) / residual_df / xx)
    points = tuple(map(tuple, (left + both.mean(axis=0))[:_POINTS].tolist()))
    return Panel(title, (Measure(None, exact, slope, error, len(rows)),), points)
