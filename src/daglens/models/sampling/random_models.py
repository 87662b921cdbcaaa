"""Random models on a bare graph, with effects strong enough to see."""

import logging
import math
from collections.abc import Mapping, Sequence

import numpy as np

from daglens.errors import DaglensError, LimitError, listed, quoted, require_choice, require_whole
from daglens.graphs.diagram import Pair
from daglens.graphs.explicit import explicit
from daglens.graphs.graph import Graph, require_graph
from daglens.models.language.parser import written_line, written_name
from daglens.models.language.reading import model_from_text
from daglens.models.model import Model
from daglens.models.values import as_number

KINDS = ("linear", "binary", "categorical", "mixed")
MAX_LINEAR_VARIABLES = 10_000
_MOST_EXPLAINED = 0.75  # of a variance, by random coefficients
# How each type of variable enters its children with a variance near 1, and how it is drawn.
_NUMERIC, _BINARY, _THREE_LEVELS = range(3)
_SIGNALS = ("{}", "(2*{} - 1)", "({} - 1)")
_DRAWS = ("", "Bernoulli({})", "Binomial(2, {})")


def random_model(g: Graph, kind: str = "linear", seed: int | None = None) -> Model:
    """A model in the model language, with an effect on every arrow of `g`.

    In a linear model each variance is 1, and an edge's `beta` attribute is its coefficient. A
    selected variable is 1 for the rows that are kept.

    Parameters
    ----------
    g
        The diagram.
    kind
        "linear", "binary", "categorical" or "mixed".
    seed
        Makes the random numbers repeatable.

    Returns
    -------
    Model
        Its `text` is in the model language.

    Raises
    ------
    DaglensError
        If the betas into a variable would explain more than all its variance.
    LimitError
        If a linear or mixed model would have more than 10,000 variables.

    Examples
    --------
    >>> from daglens import parse_graph
    >>> print(random_model(parse_graph("a -> b [beta=0.6]")))
    a <- Normal(0, 1)
    b <- 0.6*a + Normal(0, sqrt(0.64))

    References
    ----------
    Wright (1934), The method of path coefficients, for the standardised linear model.
    """
    whole = explicit(require_graph(g, "A model"))
    require_choice("kind", kind, KINDS)
    require_whole("seed", 0 if seed is None else seed)
    random, betas = np.random.default_rng(seed), _betas(g, whole)
    if kind in ("linear", "mixed"):
        expressions = _standardised(g, whole, betas, random, kind == "mixed")
    else:
        if betas:
            logging.getLogger("daglens").warning("A %s model has no use for beta attributes.", kind)
        expressions = _by_votes(whole, random, 2 if kind == "binary" else 3)
    lines = [written_line(g, name, text) for name, text in expressions.items()]
    return model_from_text("\n".join(lines), g)


def _betas(g: Graph, whole: Graph) -> dict[Pair, float]:
    """The beta of `a <-> b` is the covariance that their hidden cause adds."""
    causes = {
        frozenset(c for p, c in whole.edges if p == u): u for u in whole.nodes[len(g.nodes) :]
    }
    betas = {}
    for (a, symbol, b), attributes in g.edge_attributes.items():
        if "beta" in attributes:
            if (beta := as_number(attributes["beta"])) is None:
                raise DaglensError(
                    f"The beta of {a} {symbol} {b} is {quoted(attributes['beta'])}, which is no "
                    "number."
                )
            if symbol == "->":
                betas[a, b] = float(beta)
            else:
                cause, root = causes[frozenset([a, b])], math.sqrt(math.fabs(beta))
                betas[cause, a], betas[cause, b] = root, math.copysign(root, beta)
    return betas


def _standardised(
    g: Graph, whole: Graph, betas: Mapping[Pair, float], random: np.random.Generator, mixed: bool
) -> dict[str, str]:
    families = whole.families()
    if len(families) > MAX_LINEAR_VARIABLES:
        raise LimitError(f"The limit for this kind of model is {MAX_LINEAR_VARIABLES:,} variables.")
    number = {name: at for at, name in enumerate(families)}
    types = random.permutation(len(families)) % 3 if mixed else np.zeros(len(families), int)
    types[[number[name] for name in g.selected]] = _BINARY
    covariances, expressions = np.eye(len(families)), {}
    for at, (name, parents) in enumerate(families.items()):
        rows = [number[parent] for parent in parents]
        among = covariances[np.ix_(rows, rows)]
        slopes = _slopes([betas.get((parent, name)) for parent in parents], among, random)
        if (left := round(1 - slopes @ among @ slopes, 12)) < 0:
            raise DaglensError(
                f"The betas into {quoted(name)}, from {listed(parents)}, would explain "
                f"{1 - left:.0%} of its variance. Standardised coefficients cannot pass 100%."
            )
        covariances[at, :at] = covariances[:at, at] = slopes @ covariances[rows, :at]
        signals = [
            _SIGNALS[types[number[parent]]].format(written_name(parent)) for parent in parents
        ]
        if types[at] == _NUMERIC:
            noise = "Normal(0, 1)" if left == 1 else f"Normal(0, sqrt({left:.12g}))"
            expressions[name] = " + ".join(filter(None, [_sum(slopes, signals), noise]))
        else:
            chance = f"logistic({_sum(3 * slopes, signals)})" if parents else "1/2"
            expressions[name] = _DRAWS[types[at]].format(chance)
    return expressions


def _slopes(
    fixed: Sequence[float | None], among: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Random where none is fixed, and shrunk until they leave room for noise."""
    given = np.array([beta or 0.0 for beta in fixed])
    drawn = random.uniform(0.4, 0.7, len(fixed)) * random.choice([-1, 1], len(fixed))
    drawn *= [beta is None for beta in fixed]
    room = max(_MOST_EXPLAINED, (1 + given @ among @ given) / 2)
    while (given + drawn) @ among @ (given + drawn) > room and np.abs(drawn).max() > 1e-3:
        drawn *= 0.95
    return np.asarray(given + drawn.round(3))


def _sum(slopes: Sequence[float] | np.ndarray, signals: Sequence[str]) -> str:
    terms = (
        f"{'-' if k < 0 else '+'} {abs(k):.12g}*{s}" for k, s in zip(slopes, signals, strict=True)
    )
    text = " ".join(terms)
    return text.removeprefix("+ ") if text[:1] == "+" else text.replace("- ", "-", 1)


def _by_votes(whole: Graph, random: np.random.Generator, levels: int) -> dict[str, str]:
    """Each parent adds a share of probability to the state that its own value points to."""
    sizes = {name: 2 if name in whole.selected else levels for name in whole.nodes}
    expressions = {}
    for name, parents in whole.families().items():
        size, unit = (
            sizes[name],
            100
            * 10
            ** math.ceil(math.log10(max(len(parents), 1) / 7) + 1e-9 if len(parents) > 7 else 0),
        )
        votes = random.uniform(1, 1.4, len(parents))
        strength = random.uniform(0.5, 0.65) if len(parents) == 1 else 0.8
        shares = (votes / max(votes.sum(), 1) * strength * unit).astype(int).tolist()
        rest = random.uniform(1, 1.5, size)
        base = (rest / rest.sum() * (unit - sum(shares))).astype(int).tolist()
        base[0] += unit - sum(shares) - sum(base)
        chances = [[f"{part / unit:g}"] for part in base]
        for parent, share in zip(parents, shares, strict=True):
            for value, state in enumerate(
                random.permutation(max(size, sizes[parent]))[: sizes[parent]] % size
            ):
                chances[state].append(f"{share / unit:g}*({written_name(parent)} == {value})")
        sums = [" + ".join(terms) for terms in chances]
        expressions[name] = (
            f"Bernoulli({sums[1]})" if size == 2 else f"Categorical({', '.join(sums)})"
        )
    return expressions
