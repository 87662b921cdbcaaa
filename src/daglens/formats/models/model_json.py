"""daglens's own file for a model: JSON that holds any model whole. docs/formats.md describes it."""

import dataclasses
import json
import math
from dataclasses import asdict
from typing import Any

from daglens.errors import DaglensError, ParseError
from daglens.formats.graphs import dagitty
from daglens.graphs.graph import require_graph
from daglens.models.fitting.summary import Fit, FittedVariable
from daglens.models.histogram import Histogram
from daglens.models.mechanism import Mechanism, ProbabilityTable
from daglens.models.model import Model
from daglens.models.noise import NORMAL, VARIANCE_POWERS
from daglens.models.regression import Curve, Product, Regression

FORMAT, VERSION = "daglens-model", 2
_SINCE_VERSION_2 = {"shapes": (), "noise": NORMAL, "whole": False}


def recognises(text: str) -> bool:
    return text.lstrip("\ufeff \t\r\n").startswith("{")


def write(m: Model) -> str:
    def line(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, default=float)

    plain = [] if m.text is not None else [_plain(n, m.mechanisms[n]) for n in m.graph.nodes]
    # The first version is written where it will do, so that earlier releases open the file.
    is_new = any(_SINCE_VERSION_2.keys() & variable.keys() for variable in plain)
    head = {"format": FORMAT, "version": VERSION if is_new else 1, "graph": dagitty.write(m.graph)}
    parts = [f" {line(key)}: {line(value)}" for key, value in head.items()]
    if m.text is not None:
        parts.append(f' "text": {line(m.text)}')
    else:
        variables = (f"  {line(variable)}" for variable in plain)
        parts.append(' "variables": [\n' + ",\n".join(variables) + "\n ]")
    if m.fit:
        parts.append(f' "fit": {line(asdict(m.fit))}')
    return "{\n" + ",\n".join(parts) + "\n}\n"


def _plain(name: str, mechanism: Any) -> dict[str, Any]:
    if isinstance(mechanism, Regression):
        fields = {f.name: getattr(mechanism, f.name) for f in dataclasses.fields(mechanism)}
        fields["shapes"] = tuple(shape._asdict() for shape in mechanism.shapes)
        shown = {
            k: value for k, value in fields.items() if (k, value) not in _SINCE_VERSION_2.items()
        }
        return {"name": name, "kind": "regression", **shown}
    if isinstance(mechanism, Histogram):
        return {"name": name, "kind": "histogram", **asdict(mechanism)}
    rows = mechanism.probabilities.reshape(-1, len(mechanism.states)).tolist()
    described = {"parents": mechanism.parents, "states": mechanism.states, "rows": rows}
    return {"name": name, "kind": "table", **described}


def read(text: str) -> Model:
    try:
        saved = json.loads(
            text := text.removeprefix("\ufeff"), parse_float=_finite, parse_constant=_finite
        )
        if saved.get("format") != FORMAT:
            raise DaglensError(f'This JSON is not a daglens model: it lacks "format": "{FORMAT}".')
        if int(saved["version"]) not in range(1, VERSION + 1):
            raise DaglensError(
                f"This model is in version {saved['version']!r} of the format, and this daglens "
                f"reads up to version {VERSION}. Upgrade daglens."
            )
        return _model(saved)
    except json.JSONDecodeError as error:
        cut = "" if text.rstrip().endswith("\n}") else " Is the file cut off?"
        raise ParseError.at(text, error.pos, f"the JSON is broken: {error.msg}.{cut}") from None
    except DaglensError:
        raise
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        what = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise DaglensError(f"This model file is damaged: {what}.") from None


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:30]} is no finite number")
    return number


def _model(saved: dict[str, Any]) -> Model:
    graph = require_graph(dagitty.read(saved["graph"]), "A model")
    if "text" in saved:
        from daglens.models.language.reading import model_from_text

        return model_from_text(saved["text"], graph)
    mechanisms = {entry["name"]: _mechanism(entry) for entry in saved["variables"]}
    for name, mechanism in mechanisms.items():
        if isinstance(mechanism, Regression) and not _fits_parents(mechanism, mechanisms):
            raise ValueError(f"the regression of {name!r} does not match its parents")
    fit = saved.get("fit")
    if fit:
        variables = tuple(
            FittedVariable(
                v["name"],
                str(v["kind"]),
                max(int(v["n"]), 1),
                int(v["parameters"]),
                float(v["log_likelihood"]),
                tuple(map(int, v["unseen_rows"])),
                v["notice"] and str(v["notice"]),
            )
            for v in fit["variables"]
        )
        fit = Fit(int(fit["n"]), float(fit["prior"]), variables, tuple(map(str, fit["notices"])))
    model = Model(mechanisms, graph.replace(nodes=[*mechanisms, *graph.nodes]), fit=fit)
    if fit and not _describes(fit, model):
        raise ValueError("its fit is of other variables")
    return model


def _describes(fit: Fit, model: Model) -> bool:
    def rows(name: str) -> range:
        return range(math.prod(model.tables[name].probabilities.shape[:-1]))

    return {v.name for v in fit.variables} == set(model.mechanisms) and all(
        row in rows(v.name) for v in fit.variables for row in v.unseen_rows
    )


def _mechanism(entry: dict[str, Any]) -> Mechanism:
    if entry["kind"] == "table":
        return ProbabilityTable(entry["states"], entry["rows"], entry["parents"])
    if entry["kind"] == "histogram":
        edges, shares = (tuple(map(float, entry[key])) for key in ("edges", "shares"))
        if (
            len(edges) != len(shares) + 1
            or min(shares) < 0
            or not sum(shares)
            or list(edges) != sorted(edges)
        ):
            raise ValueError(f"the bins of {entry['name']!r} are no histogram")
        return Histogram(edges, shares, bool(entry["whole"]))
    if entry["kind"] != "regression":
        raise ValueError(f"it has a variable of the kind {entry['kind']!r}")
    return Regression(
        tuple(entry["parents"]),
        tuple((parent, state) for parent, state in entry["terms"]),
        tuple(tuple(map(float, row)) for row in entry["coefficients"]),
        float(entry["sd"]),
        None if entry["states"] is None else tuple(entry["states"]),
        tuple(map(_shape, entry.get("shapes", ()))),
        entry.get("noise", NORMAL),
        bool(entry.get("whole")),
    )


def _shape(entry: dict[str, Any]) -> Curve | Product:
    knots = tuple(map(float, entry["knots"]))
    if (
        list(knots) != sorted(set(knots))
        or len(knots) in (1, 2)
        or ("parent" in entry and not knots)
    ):
        raise ValueError("a curve needs three or more rising knots")
    if "parent" in entry:
        return Curve(entry["parent"], knots)
    return Product(tuple(entry["first"]), tuple(entry["second"]), knots)


def _fits_parents(regression: Regression, mechanisms: dict[str, Mechanism]) -> bool:
    rows, states, shapes = regression.coefficients, regression.states, regression.shapes
    width = 1 + len(regression.terms) + sum(max(len(shape.knots) - 2, 1) for shape in shapes)
    used = [t for s in shapes for t in ([(s.parent, None)] if isinstance(s, Curve) else s[:2])]
    return (
        len(rows) == (1 if states is None else len(set(states)) - 1)
        and all(len(row) == width for row in rows)
        and set(used) <= set(regression.terms)
        and (
            regression.noise == NORMAL
            or (regression.noise in VARIANCE_POWERS and regression.sd > 0)
        )
        and regression.sd >= 0
        and all(
            parent in regression.parents and state in (mechanisms[parent].states or [None])
            for parent, state in regression.terms
        )
    )
