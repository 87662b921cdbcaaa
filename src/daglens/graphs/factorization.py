"""A diagram's joint distribution as a product of conditionals, and what that saves."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral

from daglens._util.display import Displayable
from daglens._util.latex import latex_name
from daglens._util.names import given_text
from daglens.errors import DaglensError
from daglens.graphs.explicit import explicit
from daglens.graphs.graph import Graph, require_graph


@dataclass(frozen=True, slots=True)
class Factor:
    variable: str
    parents: tuple[str, ...]
    parameters: int


@dataclass(frozen=True, repr=False)
class Factorization(Displayable):
    """The joint distribution as a product, with a factor for each variable given its parents."""

    factors: tuple[Factor, ...]  # parents before children
    parameters: int
    joint_parameters: int  # of an unrestricted joint over the same variables
    text: str
    latex: str
    hidden: tuple[str, ...]  # latents and `<->`, which count as variables here
    selected: tuple[str, ...] = ()  # the product is the population's, before these select


def factorize(
    g: Graph, levels: int | Mapping[str, int] = 2, default_levels: int = 2
) -> Factorization:
    """The joint distribution as a product of each variable given its parents.

    Parameters
    ----------
    g
        The diagram.
    levels
        How many values the variables have: one number for all, or a dict.
    default_levels
        For the variables that a dict leaves out.

    Returns
    -------
    Factorization
        The product as text and LaTeX, and its free parameters beside an unrestricted joint's.

    Raises
    ------
    UnknownNameError
        If a name is not in the graph.
    DaglensError
        If a number of levels is not a whole number from 1 up.

    Examples
    --------
    >>> found = factorize(Graph([("a", "b"), ("b", "c")]), levels={"b": 3})
    >>> found.text, found.parameters, found.joint_parameters
    ('P(a) P(b|a) P(c|b)', 8, 11)

    References
    ----------
    Koller and Friedman (2009), Probabilistic Graphical Models, section 3.2.
    """
    whole = explicit(require_graph(g, "A factorisation"))
    chosen = dict(levels) if isinstance(levels, Mapping) else {}
    default = default_levels if isinstance(levels, Mapping) else levels
    whole.require_variables(chosen)
    for number in (default, *chosen.values()):
        if not (isinstance(number, Integral) and number >= 1):
            raise DaglensError(
                f"A number of levels must be a whole number from 1 up, not {number!r}."
            )
    size = {name: int(chosen.get(name, default)) for name in whole.nodes}
    factors = []
    for name, parents in whole.families().items():
        combinations = math.prod(size[parent] for parent in parents)
        factors.append(Factor(name, parents, (size[name] - 1) * combinations))
    return Factorization(
        tuple(factors),
        sum(factor.parameters for factor in factors),
        math.prod(number**times for number, times in Counter(size.values()).items()) - 1,
        " ".join(f"P({given_text(f.variable, ','.join(f.parents), '|')})" for f in factors),
        r"\,".join(map(_latex_factor, factors)),
        tuple(sorted(whole.latent)),
        tuple(sorted(g.selected)),
    )


def _latex_factor(factor: Factor) -> str:
    given = r" \mid " + ", ".join(map(latex_name, factor.parents)) if factor.parents else ""
    return f"P({latex_name(factor.variable)}{given})"
