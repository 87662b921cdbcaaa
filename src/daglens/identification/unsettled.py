"""Why a class of diagrams does not settle an effect, and which edges would."""

from dataclasses import dataclass
from itertools import pairwise

from daglens.errors import listed
from daglens.graphs.classes.graph_class import GraphClass
from daglens.graphs.diagram import PDAG, Edge
from daglens.graphs.separation.paths import path_text
from daglens.identification.effect import Effect


@dataclass(frozen=True)
class Unsettled:
    edges: tuple[Edge, ...]  # at the exposure, and read from it
    reason: str


def why_unsettled(effect: Effect) -> Unsettled:
    g = effect.diagram
    assert isinstance(g, GraphClass)
    paths = sorted(g.first_edges.unsettled_paths(effect.exposure, effect.outcome), key=len)
    edges = tuple((a, g.symbol(a, b), b) for a, b, *_ in paths)
    first, symbol, second = edges[0]
    path = path_text(paths[0], [g.symbol(*step) for step in pairwise(paths[0])])
    subject = f"The path {path}" if paths[0][2:] else f"The edge {path}"
    if symbol == "->":
        fault = (
            f"In a {g.kind.upper()}, {first} -> {second} may hide a common cause as well, unless a "
            f"variable that is not joined to {second} points into {first}. None does."
        )
    else:
        fault = f"{subject} is causal in some diagrams of the class, and biasing in others."
    named = listed(map(" ".join, edges))
    remedy = (
        f"The direction of {named} would settle it."
        if g.kind == PDAG
        else f"To settle it, draw one DAG that says what lies behind {named}."
    )
    return Unsettled(edges, f"{fault} {remedy}")
