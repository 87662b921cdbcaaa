"""A discovered class beside the class of a user's own diagram."""

from collections.abc import Collection
from dataclasses import dataclass

from daglens._util.display import Displayable
from daglens.errors import DaglensError
from daglens.graphs.diagram import Pair
from daglens.graphs.equivalence.markov import equivalence_class
from daglens.graphs.graph import Graph, require_graph
from daglens.graphs.separation.separators import separators


@dataclass(frozen=True, repr=False)
class Comparison(Displayable):
    """Arrows are written as the diagram has them; `extra` ones as they were found."""

    shared: tuple[Pair, ...]  # in both, with no disagreement on the direction
    missing: tuple[Pair, ...]  # in the diagram, and not found
    extra: tuple[Pair, ...]  # found, and not in the diagram
    reversed: tuple[Pair, ...]  # directed in both classes, in opposite ways
    one_sided: tuple[Pair, ...]  # among the shared: those directed in just one of the classes
    confounded: tuple[Pair, ...]  # found, where the diagram's hidden variables predict an edge
    left_out: tuple[str, ...]  # observed variables that only one of the two has

    @property
    def distance(self) -> int:
        """The structural Hamming distance between the two classes."""
        return sum(map(len, (self.missing, self.extra, self.reversed, self.one_sided)))


def compare(
    nodes: Collection[str], directed: Collection[Pair], undirected: Collection[Pair], g: Graph
) -> Comparison:
    require_graph(g, "A comparison")
    common = set(nodes) & set(g.observed)
    left_out = set(nodes) ^ set(g.observed)
    if len(common) < 2:
        raise DaglensError("The diagram and the table have fewer than two variables in common.")
    # A variable without a column is as good as latent.
    g = g.replace(latent=set(g.nodes) - common - g.selected)
    compelled, arrows = set(equivalence_class(g).directed), set(directed)
    found = {frozenset(pair): pair for pair in (*directed, *undirected) if common.issuperset(pair)}
    shared, missing, flipped, one_sided = [], [], [], []
    for edge in sorted(edge for edge in g.edges if common.issuperset(edge)):
        if not (pair := found.pop(frozenset(edge), None)):
            missing.append(edge)
        elif edge in compelled and edge[::-1] in arrows:
            flipped.append(edge)
        else:
            shared.append(edge)
            if (edge in compelled) != (pair in arrows):
                one_sided.append(edge)
    has_hidden = g.latent or g.bidirected or g.selected
    confounded = [pair for pair in found.values() if has_hidden and not separators(g, *pair)]
    extra = set(found.values()).difference(confounded)
    parts = shared, missing, extra, flipped, one_sided, confounded, left_out
    return Comparison(*(tuple(sorted(part)) for part in parts))  # type: ignore[arg-type]
