"""Whether two diagrams imply the same independences among their observed variables.

They do if their MAGs have the same edges, and the same colliders between unjoined pairs and on
discriminating paths (Spirtes and Richardson 1997). Any such difference lies between two variables
that the rest do not separate in one of the diagrams, so only those pairs are tried.
"""

from daglens.graphs.graph import Graph
from daglens.graphs.separation.d_separation import d_separated_many
from daglens.graphs.separation.implications import dependent_given_the_rest, pairwise_statements
from daglens.statement import Statement


def observed_difference(first: Graph, second: Graph) -> tuple[Statement, int] | None:
    """A shortest statement that holds in just one of them, and which: 0 for the first."""
    pairs = sorted({*dependent_given_the_rest(first), *dependent_given_the_rest(second)})
    differences = []
    for side, (own, other) in enumerate([(first, second), (second, first)]):
        statements = pairwise_statements(own, pairs)
        holds = d_separated_many(other, [(s.x, s.y, s.given) for s in statements])
        differences += [
            (s, side) for s, shared in zip(statements, holds, strict=True) if not shared
        ]
    return min(differences, key=lambda found: len(found[0].given), default=None)
