"""Repairs for failed tetrads: two indicators share a cause that their latents leave out."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, product

from daglens.checking.repairs.drawing import Drawing
from daglens.checking.repairs.edits import Edit
from daglens.checking.repairs.result import Repair
from daglens.graphs.graph import Graph
from daglens.graphs.knowledge import Knowledge
from daglens.graphs.separation.tetrads import still_vanishing
from daglens.stats.independence.result import IndependenceResult


def still_failing(g: Graph, failed: Sequence[IndependenceResult]) -> list[IndependenceResult]:
    return list(compress(failed, still_vanishing(g, [result.statement for result in failed])))


def shared_causes(
    g: Graph,
    failed: Sequence[IndependenceResult],
    drawing: Drawing,
    knowledge: Knowledge,
    most: int,
) -> list[Repair]:
    """First the pair whose correlation is in the tetrads with most evidence against them."""
    evidence = defaultdict[Edit, list[float]](list)
    for result in failed:
        for pair in product(result.statement.x, result.statement.y):
            evidence[Edit.confound(*pair)].append(result.statistic**2)
    edits = [edit for edit in evidence if edit.is_possible(g, knowledge)]
    statements, found = [result.statement for result in failed], []
    for edit in sorted(edits, key=lambda each: (-round(sum(evidence[each]), 6), each))[:most]:
        edited = edit.applied_to(g)
        explains = tuple(compress(statements, ~still_vanishing(edited, statements)))
        found.append(Repair((drawing.option(edit, edited),), explains, max(evidence[edit]) - 2))
    return [repair for repair in found if repair.explains]
