"""Which edits are worth scoring, and the questions that score them."""

from collections.abc import Iterator, Sequence

import numpy as np

from daglens._util.arrays import Array
from daglens.checking.repairs.edits import ADD, CONFOUND, REVERSE, Edit
from daglens.graphs.graph import Graph
from daglens.graphs.knowledge import Knowledge
from daglens.graphs.separation.d_separation import d_separated_many
from daglens.graphs.separation.openings import opening_weights
from daglens.graphs.separation.separators import separators
from daglens.statement import Statement
from daglens.stats.hypotheses import Hypothesis, hypothesis

_MOST_WEIGHED = 300  # violations, the strongest, that nominate edits


def nominees(
    g: Graph, statements: Sequence[Statement], weights: Array, knowledge: Knowledge, budget: int
) -> list[Edit]:
    """The possible edits that join a violated pair, or else would explain the most."""
    names, strongest = sorted(g.nodes), statements[:_MOST_WEIGHED]
    index = {name: at for at, name in enumerate(names)}
    arrows, arcs = opening_weights(g, strongest, weights[:_MOST_WEIGHED])
    whole = weights[:_MOST_WEIGHED].sum()
    direct = np.zeros_like(arrows)
    for statement, weight in zip(strongest, weights, strict=False):
        x, y = index[min(statement.x)], index[min(statement.y)]
        direct[x, y] = direct[y, x] = max(direct[x, y], whole * (1 + weight / weights.max()))
    priority = np.minimum(np.array([arrows, np.triu(arcs)]), whole)
    priority = np.where(priority > 0, priority + direct, 0)
    observed = np.isin(names, g.observed)
    priority *= observed & observed[:, None] & ~np.eye(len(direct), dtype=bool)
    for a, b in g.edges:
        priority[:, index[a], index[b]] = priority[:, index[b], index[a]] = 0
    edits: list[Edit] = []
    for at in np.argsort(-priority, axis=None, kind="stable")[
        : min(np.count_nonzero(priority), 4 * budget)
    ]:
        is_arc, tail, head = np.unravel_index(at, priority.shape)
        edit = Edit(CONFOUND if is_arc else ADD, names[tail], names[head])
        if len(edits) < budget and edit.is_possible(g, knowledge):
            edits.append(edit)
    touched = {name for s in strongest[:20] for name in (*s.x, *s.y, *s.given)}
    reversals = (Edit(REVERSE, b, a) for a, b in sorted(g.edges) if a in touched or b in touched)
    return edits + [edit for edit in reversals if edit.is_possible(g, knowledge)]


def hypotheses_for(
    g: Graph, edits: Sequence[Edit]
) -> Iterator[tuple[Edit, tuple[Hypothesis, ...]]]:
    """For each possible edit, the dependence that it would take up, and any it would give up."""
    observed = set(g.observed)
    parents = {name: observed.intersection(some) for name, some in g.families().items()}
    joins = [edit for edit in edits if edit.kind != REVERSE]
    asked = [
        (
            e.tail,
            e.head,
            (parents[e.head] | parents[e.tail] if e.kind == CONFOUND else parents[e.head]),
        )
        for e in joins
    ]
    if len(observed) == len(g.nodes) and not g.bidirected:  # the local Markov property
        are_implied = [t not in parents[h] and h not in parents[t] for t, h, _ in asked]
    else:
        are_implied = list(d_separated_many(g, asked))
    for edit, (tail, head, given), implied in zip(joins, asked, are_implied, strict=True):
        # Beside hidden parents the observed ones may not separate the pair; then another set must.
        separator = given if implied else next(separators(g, tail, head, "smallest"), None)
        if separator is not None:
            yield edit, (hypothesis(tail, head, separator),)
    for edit in edits:
        tail, head = edit.tail, edit.head
        if (
            edit.kind == REVERSE
            and {tail, head} <= observed
            and parents[head] != parents[tail] - {head}
        ):
            yield (
                edit,
                (
                    hypothesis(tail, head, parents[head]),
                    hypothesis(tail, head, parents[tail] - {head}),
                ),
            )
