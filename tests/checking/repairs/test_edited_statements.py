import random

import pytest

import daglens as dl
from daglens.checking.statements import EditedStatements, statements_to_test


@pytest.mark.parametrize("seed", range(25))
def test_statements_after_edits_are_those_of_the_edited_diagram(seed):
    draw, names = random.Random(seed), list("abcdefgh")
    pairs = [(a, b) for a in names for b in names if a < b]
    marks = {
        "latent": draw.sample(names[:3], seed % 2),
        "selected": draw.sample(names[5:], seed % 3 // 2),
    }
    g = dl.Graph(draw.sample(pairs, 8), names, **marks)
    known = EditedStatements(g, statements_to_test(g, "pairwise")[0], "pairwise")
    for _ in range(5):
        part = draw.choice(["edges", "bidirected"])
        g = g.replace(**{part: sorted({*getattr(g, part)} ^ {draw.choice(pairs)})})
        assert known.of(g) == statements_to_test(g, "pairwise")[0]
