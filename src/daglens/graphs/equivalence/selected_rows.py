"""What is left of a DAG among its selected rows.

Selection ties together any two parents of a selected variable or of one of its ancestors: no set
separates them. Among those ancestors every collider is open, so their arrows lose their direction.
The other arrows stay. The result has the same separations as the DAG given its selection: it is
the maximal ancestral graph of Richardson and Spirtes (2002), for a DAG with nothing hidden.
"""

from itertools import combinations

from daglens.graphs.diagram import Pair
from daglens.graphs.graph import Graph


def among_selected(g: Graph) -> tuple[Graph, set[Pair]]:
    """The arrows that stay, and the sorted pairs that are tied. No edge meets a selected node."""
    if not g.selected:
        return g, set()
    causes = g.ancestors(g.selected)
    families = (sorted((g.parents(name) | {name}) - g.selected) for name in causes)
    ties = {pair for family in families for pair in combinations(family, 2)}
    arrows = [(a, b) for a, b in g.edges if b not in causes and a not in g.selected]
    return Graph(arrows, g.nodes), ties
