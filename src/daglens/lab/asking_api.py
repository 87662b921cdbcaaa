"""Questions about the diagram: from its exposure to its outcome, given its adjusted marks."""

from collections.abc import Callable
from itertools import islice
from typing import Any

from daglens.errors import DaglensError
from daglens.graphs.equivalence.markov import equivalence_class
from daglens.graphs.factorization import factorize
from daglens.graphs.graph import Graph
from daglens.graphs.separation.explain import explain
from daglens.graphs.separation.implications import implications
from daglens.graphs.separation.separators import LazySets, separators
from daglens.identification.adjustment import adjustment_sets
from daglens.identification.adjustment_check import check_adjustment
from daglens.lab.documents import Document, graph_of
from daglens.lab.snippets import about_graph, call, options
from daglens.views.text import graphs as graph_text
from daglens.views.text.words import formula

_PATHS, _SETS, _STATEMENTS = 40, 20, 100


def _ends(graph: Graph) -> tuple[list[str], list[str], list[str]]:
    if not (graph.exposure and graph.outcome):
        raise DaglensError("Pick two variables first.")
    given = graph.adjusted - graph.exposure - graph.outcome
    return sorted(graph.exposure), sorted(graph.outcome), sorted(given)


def paths(document: Document) -> dict[str, Any]:
    graph = graph_of(document)
    x, y, given = _ends(graph)
    found = explain(graph, x, y, given, _PATHS)
    return {
        "separated": found.separated,
        "verdict": graph_text.separation_sentence(found),
        "truncated": found.truncated,
        "paths": [
            path.to_dict() | {"reason": graph_text.path_reason(path, graph.selected)}
            for path in found.paths
        ],
        "code": about_graph(
            graph,
            call("explain", "g", repr(x), repr(y), given=given),
            "explain",
            *options(given=given),
        ),
    }


def _sets(found: LazySets, reason: str | None) -> dict[str, Any]:
    sets, more = found.first(_SETS)
    return {"sets": sets, "truncated": more, "note": reason}


def _separators(graph: Graph) -> dict[str, Any]:
    x, y, _ = _ends(graph)
    found = separators(graph, x, y)
    code = about_graph(graph, call("separators", "g", repr(x), repr(y)), "separators")
    return _sets(found, found.reason) | {"code": code}


def _adjustment(graph: Graph) -> dict[str, Any]:
    x, y, given = _ends(graph)
    found, own = adjustment_sets(graph, x, y), check_adjustment(graph, x, y, given)
    verdict = (
        f"What is conditioned on now is {'' if own.valid else 'not '}a valid set. {own.reason}"
    )
    code = about_graph(graph.replace(adjusted=()), call("adjustment_sets", "g"), "adjust")
    return _sets(found, found.reason or verdict) | {"code": code}


def _implications(graph: Graph) -> dict[str, Any]:
    found = implications(graph)
    shown = list(islice(found, _STATEMENTS + 1))
    none = "" if shown else "The diagram implies no independence among its observed variables. "
    return {
        "statements": [s.to_dict() | {"text": formula(s)} for s in shown[:_STATEMENTS]],
        "truncated": len(shown) > _STATEMENTS,
        "note": none + "".join(graph_text.inseparable_note(found.inseparable)),
        "code": about_graph(graph, call("implications", "g"), "implications"),
    }


def _factorisation(graph: Graph) -> dict[str, Any]:
    found = factorize(graph)
    own, joint = graph_text.large(found.parameters), graph_text.large(found.joint_parameters)
    return {
        "formula": found.text,
        "note": f"With two values for each variable: {own} free parameters, against {joint} for an "
        f"unrestricted joint. {''.join(graph_text.hidden_note(found.hidden))}",
        "code": about_graph(graph, call("factorize", "g"), "factorize"),
    }


def _reversible(graph: Graph) -> dict[str, Any]:
    found = equivalence_class(graph)
    loose = set(found.undirected)
    return {
        "arrows": [edge for edge in graph.edges if (min(edge), max(edge)) in loose],
        "note": graph_text.class_sentence(found)
        + (" No table can tell which way these arrows point." if loose else ""),
        "code": about_graph(graph, call("equivalence_class", "g"), "equivalents"),
    }


_PANELS: dict[str, Callable[[Graph], dict[str, Any]]] = {
    "separators": _separators,
    "adjustment": _adjustment,
    "implications": _implications,
    "factorisation": _factorisation,
    "reversible": _reversible,
}


def panel(document: Document, name: str) -> dict[str, Any]:
    return _PANELS[name](graph_of(document))
