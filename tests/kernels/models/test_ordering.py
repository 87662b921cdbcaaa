import numpy as np

from daglens.kernels.engine import select
from daglens.kernels.models import ordering
from daglens.kernels.models.ordering import ASKED, FREE, SEEN


def layout(parents):
    scopes = [[*own, variable] for variable, own in enumerate(parents)]
    return np.cumsum([0, *map(len, scopes)]), np.concatenate(scopes)


def test_tables_below_the_question_or_cut_off_by_evidence_are_not_needed(either_engine):
    chain = layout([[], [0], [1], [2], [3]])
    roles = np.array([FREE, SEEN, FREE, ASKED, FREE], np.uint8)
    needed = select(ordering.needed_tables, 0)(*chain, roles)
    assert needed.tolist() == [False, False, True, True, False]


def test_the_hub_of_a_star_is_not_summed_out_early(either_engine):
    star, roles = layout([[], *[[0]] * 6]), np.full(7, FREE, np.uint8)
    order = select(ordering.greedy_order, 0)(
        *star, np.full(7, 2), roles, np.ones(7, bool), ordering.WEIGHTED_FILL, np.ones(7)
    )
    assert sorted(order) == list(range(7))
    assert 0 in order[-2:]
