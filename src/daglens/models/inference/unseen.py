"""How much of an answer from a fitted model rests on combinations that its data never had."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import islice

import numpy as np

from daglens.errors import ImpossibleEvidenceError, LimitError, NotExactError
from daglens.models.inference.conditions import NamedValues, condition_on
from daglens.models.inference.solving import solver
from daglens.models.model import Model

_MOST_VARIABLES, _MOST_CASES, _SAMPLES = 20, 8, 20_000
_NEGLIGIBLE = 5e-4


def unseen_shares(
    m: Model, about: Collection[str], cases: Iterable[tuple[NamedValues, NamedValues]]
) -> dict[str, float]:
    """For the nearest variables that bear on `about`, the chance that their parents are in such a
    combination. Of several cases, each of what is given and what is set, the worst counts."""
    rows = {
        v.name: list(v.unseen_rows) for v in (m.fit.variables if m.fit else ()) if v.unseen_rows
    }
    shares: dict[str, float] = {}
    for given, do in islice(cases, _MOST_CASES if rows else 0):
        conditioned = condition_on(m, given, do)
        bearing = m.intervened(conditioned.do).ancestors([*about, *conditioned.given])
        names = [name for name in reversed(bearing) if name in rows and name not in conditioned.do]
        for name in names[:_MOST_VARIABLES]:
            parents = m.mechanisms[name].parents
            samples = None if m.finite.issuperset([*parents, *conditioned.given]) else _SAMPLES
            with suppress(ImpossibleEvidenceError, LimitError, NotExactError):
                chances = solver(conditioned, parents, samples, 0).chances(parents)
                share = float(np.array(chances, float)[rows[name]].sum())
                shares[name] = max(share, shares.get(name, 0))
    return {name: share for name, share in shares.items() if share >= _NEGLIGIBLE}
