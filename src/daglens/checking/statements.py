"""Which statements a check tests."""

from daglens.errors import require_choice
from daglens.graphs.diagram import Diagram, Pair
from daglens.graphs.separation.implications import implications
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
