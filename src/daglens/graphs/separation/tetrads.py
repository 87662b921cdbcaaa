"""The vanishing tetrads among the indicators, or observed children, of a diagram's latents.

A tetrad vanishes in every linear model on the diagram exactly if it does in one with random
coefficients (Sullivant, Talaska and Draisma 2010), so one covariance matrix settles them all.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from daglens._util.arrays import Array
from daglens.graphs.explicit import explicit
from daglens.graphs.graph import Graph
from daglens.statement import Statement, Tetrad

MOST_FOR_ALL = 25  # indicators, which then have 37,950 tetrads
_BLOCK, _PARTNERS = 4, 12
_ROUNDING = 1e-11
_SPLITS = [[0, 1, 2, 3], [0, 2, 1, 3], [0, 3, 1, 2]]


def indicators(g: Graph) -> list[str]:
    """Latent by latent."""
    observed = set(g.observed)
    children = (name for latent in sorted(g.latent) for name in sorted(g.children(latent)))
    return [name for name in dict.fromkeys(children) if name in observed]


def vanishing_tetrads(g: Graph) -> tuple[Tetrad, ...]:
    """Without those that only restate an independence among observed variables."""
    names = indicators(g)
    if len(names) < 4:
        return ()
    fours = np.array(list(dict.fromkeys(_fours(len(names)))))[:, _SPLITS].reshape(-1, 4)
    covariance = _random_covariance(g, names)
    fours = fours[_vanish(covariance, fours)]
    for unrelated in _unrelated(covariance, len(names)):
        a, b, c, d = fours.T
        ac, ad, bc, bd = unrelated[a, c], unrelated[a, d], unrelated[b, c], unrelated[b, d]
        fours = fours[~(ac & ad & bc & bd)]
    a, b, c, d = fours.T
    fours = fours[np.abs(covariance[a, c] * covariance[b, d]) > 0]
    pairs = {(i, j): frozenset([names[i], names[j]]) for i, j in _distinct_pairs(fours)}
    return tuple(
        Tetrad(*sorted((pairs[a, b], pairs[c, d]), key=min)) for a, b, c, d in fours.tolist()
    )


def still_vanishing(g: Graph, tetrads: Sequence[Statement]) -> Array:
    if not tetrads:
        return np.zeros(0, bool)
    names, fours = np.unique([[*sorted(t.x), *sorted(t.y)] for t in tetrads], return_inverse=True)
    return _vanish(_random_covariance(g, names.tolist()), fours.reshape(-1, 4))


def _fours(count: int) -> Iterator[tuple[int, ...]]:
    """Every set of four. Of many indicators, those within each two nearby blocks."""
    if count <= MOST_FOR_ALL:
        yield from combinations(range(count), 4)
        return
    blocks = [range(start, min(start + _BLOCK, count)) for start in range(0, count, _BLOCK)]
    for at, block in enumerate(blocks):
        for other in blocks[at + 1 : at + 1 + _PARTNERS]:
            yield from combinations([*block, *other], 4)


def _distinct_pairs(fours: Array) -> set[tuple[int, int]]:
    return set(map(tuple, fours.reshape(-1, 2).tolist()))


def _random_covariance(g: Graph, names: Sequence[str]) -> Array:
    """Of `names` and then of their other observed ancestors, in the selected rows."""
    whole, random = explicit(g), np.random.default_rng(0)
    needed = whole.ancestors([*names, *g.selected]).union(names, g.selected)
    place = {
        name: at for at, name in enumerate(n for n in whole.topological_order() if n in needed)
    }
    loadings = np.diag(random.uniform(0.5, 1, len(place)))  # on each variable's own noise
    for name, at in place.items():
        if parents := [place[parent] for parent in sorted(whole.parents(name))]:
            loadings[at] += (
                random.uniform(0.7, 1.3, len(parents)) @ loadings[parents] / len(parents)
            )
    shown = [*names, *sorted(needed.intersection(g.observed).difference(names))]
    kept = loadings[[place[name] for name in [*shown, *sorted(g.selected)]]]
    covariance = kept @ kept.T
    for at in range(len(shown), len(kept)):  # selection takes away a part of a variable's variance
        covariance -= 0.7 * np.outer(covariance[at], covariance[at]) / covariance[at, at]
    return np.asarray(covariance[: len(shown), : len(shown)])


def _are_equal(one: Array, other: Array) -> Array:
    return np.asarray(np.abs(one - other) <= _ROUNDING * np.abs(one))


def _vanish(covariance: Array, fours: Array) -> Array:
    a, b, c, d = fours.T
    return _are_equal(covariance[a, c] * covariance[b, d], covariance[a, d] * covariance[b, c])


def _unrelated(covariance: Array, count: int) -> Iterator[Array]:
    """For each observed variable, which of the first `count` are unrelated given it."""
    for at, links in enumerate(covariance[:, :count]):
        yield _are_equal(covariance[:count, :count], np.outer(links, links) / covariance[at, at])
