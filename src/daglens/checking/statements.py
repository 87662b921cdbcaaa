"""Which statements a check tests."""

from collections.abc import Sequence
from itertools import combinations

from daglens.errors import require_choice
from daglens.graphs.diagram import Diagram, Pair
from daglens.graphs.graph import Graph
from daglens.graphs.separation.implications import implications, pairwise_statements
from daglens.statement import Statement

KINDS = ("pairwise", "local")


def statements_to_test(g: Diagram, kind: str) -> tuple[list[Statement], tuple[Pair, ...]]:
    """The statements, and the pairs without an edge that no statement can cover.

    A local statement that conditions on a hidden variable cannot be tested. The pairs that it
    leaves uncovered get their pairwise statements instead.
    """
    require_choice("kind", kind, KINDS)
    implied = implications(g, kind)
    if kind == "pairwise":
        return list(implied), implied.inseparable
    observed, statements = frozenset(g.observed), dict[Statement, None]()
    for local in implied:
        others = local.y & observed
        if (
            others
            and local.x | local.given <= observed
            and Statement(others, local.x, local.given) not in statements
        ):
            statements[Statement(local.x, others, local.given)] = None
    if implied.hidden or g.selected:
        covered = {local.x | {other} for local in statements for other in local.y}
        statements |= dict.fromkeys(s for s in implications(g) if s.x | s.y not in covered)
    return list(statements), implied.inseparable


class EditedStatements:
    """Those of a diagram after some edits. A pair's separator depends only on its ancestors, so
    most are those of a like diagram that was asked about before.
    """

    def __init__(self, g: Graph, statements: Sequence[Statement], kind: str) -> None:
        self._known, self._kind = [(g, statements)], kind

    def of(self, g: Graph) -> list[Statement]:
        options = ((_affected(before, g), known) for before, known in self._known)
        affected, known = min(options, key=lambda each: len(each[0]))
        if self._kind != "pairwise" or affected & g.selected:
            return statements_to_test(g, self._kind)[0]
        pairs = [pair for pair in combinations(g.observed, 2) if not affected.isdisjoint(pair)]
        kept = [each for each in known if affected.isdisjoint(each.x | each.y)]
        found = sorted([*kept, *pairwise_statements(g, pairs)], key=lambda each: (*each.x, *each.y))
        self._known.append((g, found))
        return found


def _affected(before: Graph, after: Graph) -> frozenset[str]:
    heads = [head for _, head in {*before.edges} ^ {*after.edges}]
    ends = [end for arc in {*before.bidirected} ^ {*after.bidirected} for end in arc]
    return after.descendants([*heads, *ends]).union(heads, ends)
