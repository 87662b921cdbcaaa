"""Breaks a statement about sets into tests of single columns.

If x is independent of a set, it is independent of each member, and still is given any others. So a
statement fails if any such part does, and conditioning on the others finds what no pair shows, such
as an xor. Each part gets a share of the level.
"""

from collections.abc import Iterator
from itertools import combinations, product

from daglens.statement import Statement
from daglens.stats.hypotheses import Hypothesis, hypothesis
from daglens.tables.table import Table

# The most parts that condition on one further member. Categorical tests are far cheaper.
_MOST_CATEGORICAL, _MOST_NUMERIC = 2_000, 120
_MOST_NUMERIC_JOINTLY = 6


def parts_of(
    statement: Statement, table: Table, pairs_only: bool
) -> Iterator[tuple[Hypothesis, float]]:
    """Each part, with its share of the level."""
    xs, ys, given = sorted(statement.x), sorted(statement.y), statement.given
    families = [[hypothesis(x, y, given) for x, y in product(xs, ys)]]
    # A column that no test can use would spoil every part that conditions on it.
    xs, ys = (
        [n for n in side if not table.columns[n].flaw(as_condition=False)] for side in (xs, ys)
    )
    members = [*xs, *ys]
    if xs and ys and len(members) > 2 and not pairs_only:
        categorical = all(table.columns[name].categorical for name in (*members, *given))
        triples = len(xs) * len(ys) * (len(members) - 2) // 2
        if triples <= (_MOST_CATEGORICAL if categorical else _MOST_NUMERIC):
            families.append(
                [
                    hypothesis(one, second, given | {first})
                    for side, others in ((xs, ys), (ys, xs))
                    for one, (first, second) in product(side, combinations(others, 2))
                ]
            )
        if len(members) > 3 and (categorical or len(members) <= _MOST_NUMERIC_JOINTLY):
            families.append([hypothesis(xs[-1], ys[-1], given.union(xs[:-1], ys[:-1]))])
    shares = {1: [1.0], 2: [0.6, 0.4], 3: [0.55, 0.3, 0.15]}[len(families)]
    for family, share in zip(families, shares, strict=True):
        yield from ((part, share / len(family)) for part in family)
