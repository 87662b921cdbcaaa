"""Requests of the simulator, whose state is the text of a model."""

from typing import Any

from daglens._util.parsing import in_quotes
from daglens.errors import DaglensError, LimitError, NotExactError
from daglens.formats.models.files import parse_model
from daglens.graphs.separation.d_separation import d_separated
from daglens.lab import snippets
from daglens.lab.documents import Document, document_of, graph_of
from daglens.lab.simulator.experiment import Measure, experiment
from daglens.lab.simulator.parameters import Parameter, cancellation, parameters
from daglens.models.independence.decide import independent
from daglens.models.independence.witness import witness
from daglens.models.model import Model
from daglens.models.sampling.random_models import random_model
from daglens.models.values import as_number, value_text
from daglens.views.plain.convert import plain
from daglens.views.text.words import number

MAX_SIMULATED_ROWS = 100_000
_MOST_PARAMETERS = 40


def simulate(
    text: str,
    x: str,
    y: str,
    given: list[str],
    n: int,
    seed: int,
    turn: tuple[int, Any] | None = None,
    places: dict[str, tuple[float, float]] | None = None,
) -> dict[str, Any]:
    """`turn` is a parameter's number and its new value. Ends that the model lacks are replaced."""
    if turn and (value := as_number(turn[1])) is not None:
        text = parameters(text)[turn[0]].set_to(text, value)
    if n > MAX_SIMULATED_ROWS:
        raise LimitError(f"The page simulates up to {MAX_SIMULATED_ROWS:,} rows.")
    model = parse_model(text, "text")
    names = list(model.graph.observed)
    if len(names) < 2:
        raise DaglensError("A simulation needs two observed variables.")
    x = x if x in names else next(name for name in names if name != y)
    y = y if y in names and y != x else next(name for name in reversed(names) if name != x)
    given = [name for name in names if name in given and name not in (x, y)]
    shown = model.graph.replace(exposure=x, outcome=y, adjusted=given)
    adjustable = parameters(text)
    separated = d_separated(model.graph, x, y, given)
    root = None if separated else cancellation(model, x, y, given)
    return {
        "text": text,
        "x": x,
        "y": y,
        "given": given,
        "names": names,
        "document": document_of(shown, places),
        "separated": separated,
        **_verdict(model, x, y, given),
        "knobs": [
            _parameter(at, parameter) for at, parameter in enumerate(adjustable[:_MOST_PARAMETERS])
        ],
        "cancellation": root
        and _parameter(adjustable.index(root[0]), root[0])
        | {"root": root[1], "exact": value_text(root[1])},
        "panels": [
            {
                "title": panel.title,
                "points": panel.points,
                "measures": list(map(_measure, panel.measures)),
            }
            for panel in experiment(model, x, y, given, n, seed)
        ],
        "code": _code(text, x, y, given, n, seed),
    }


def _parameter(at: int, parameter: Parameter) -> dict[str, Any]:
    return {
        "number": at,
        "label": f"{parameter.variable}: {parameter.role}",
        "value": parameter.value,
        "low": parameter.low,
        "high": parameter.high,
    }


def _measure(measure: Measure) -> dict[str, Any]:
    return dict(plain(measure)) | {
        "at": None if measure.at is None else value_text(measure.at),
        "fraction": None if measure.exact is None else number(measure.exact),
    }


def _verdict(model: Model, x: str, y: str, given: list[str]) -> dict[str, Any]:
    try:
        found = independent(model, x, y, given)
    except (NotExactError, LimitError) as reason:
        return {"independent": None, "proof": str(reason)}
    whose = " (in the selected rows)" if found.whose else ""
    return {"independent": bool(found), "proof": found.proof + whose}


def _code(text: str, x: str, y: str, given: list[str], n: int, seed: int) -> dict[str, str]:
    def quoted(name: str) -> str:
        return name if name.isidentifier() else in_quotes(name)

    question = f"E[{quoted(y)} | {', '.join(map(quoted, [x, *given]))}]"
    return snippets.snippet(
        [
            f"m = dl.parse_model({text!r})",
            f"print({snippets.call('independent', 'm', repr(x), repr(y), given=given)})",
            f"print(dl.query(m, {question!r}))",
            f"rows = dl.sample(m, {n}, seed={seed})",
        ],
        ["query", text, question],
        ["sample", text, "-n", str(n), "--seed", str(seed)],
    )


def model_for(document: Document, kind: str) -> dict[str, Any]:
    """A random model on the user's diagram."""
    return {"text": random_model(graph_of(document), kind, seed=1).text}


def witness_for(document: Document, x: str, y: str, given: list[str]) -> dict[str, Any]:
    return {"text": witness(graph_of(document), x, y, given).text}
