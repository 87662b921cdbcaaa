"""A diagram with its hidden common causes drawn as nodes."""

from daglens.graphs.graph import Graph


def explicit(g: Graph) -> Graph:
    """`g` with each `a <-> b` as a latent parent of both, named "U(a,b)"."""

    if not g.bidirected:
        return g
    causes: dict[str, tuple[str, str]] = {}
    for first, second in sorted(g.bidirected):
        name = f"U({first},{second})"
        while name in g or name in causes:
            name += "'"
        causes[name] = first, second
    arrows = [(cause, effect) for cause, pair in causes.items() for effect in pair]
    return g.replace(edges=[*g.edges, *arrows], bidirected=(), latent=g.latent.union(causes))
