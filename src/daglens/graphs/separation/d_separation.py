"""d-separation: which independences a diagram promises.

A path is blocked at a chain or fork whose middle is conditioned on, and at a collider that is
neither conditioned on nor has a descendant that is. Two sets are d-separated when every path
between them is blocked; they are then independent in every model on the graph. An open path
promises nothing: its ends *may* be dependent.

`a <-> b` is a hidden common cause of a and b. A selected variable is always conditioned on.
"""

import struct
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens._util.names import Names, name_set, require_disjoint
from daglens._util.threads import in_threads
from daglens.errors import DaglensError, listed, quoted
from daglens.graphs.diagram import Diagram, require_diagram
from daglens.kernels.engine import select, select_unchecked, unchecked
from daglens.kernels.graphs.search import separated_many, separated_one

SeparationQuery = Sequence[Names]
_LINKS_PER_CALL = 20_000_000  # a fraction of a second at worst: kernels do not see Ctrl-C
_QUERIES_PER_CALL = 2_048
_SIZES = struct.Struct("3i").pack
_SINGLE_ENDS = [_SIZES(1, 1, size) for size in range(64)]


def d_separated(g: Diagram, x: Names, y: Names, given: Names = ()) -> bool:
    """Whether every path between `x` and `y` is blocked by `given`. Takes linear time.

    Parameters
    ----------
    g
        The diagram, or a class of diagrams.
    x
        A name, or a collection of names.
    y
        Likewise, with none of `x`.
    given
        The variables to condition on.

    Returns
    -------
    bool
        True if they are independent in every model on the graph.

    Raises
    ------
    UnknownNameError
        If a name is not in the graph.
    DaglensError
        If the sets overlap, or an end is empty or marked selected.

    Examples
    --------
    >>> from daglens import Graph
    >>> graph = Graph([("flu", "ward"), ("sprain", "ward")])
    >>> d_separated(graph, "flu", "sprain"), d_separated(graph, "flu", "sprain", given="ward")
    (True, False)

    References
    ----------
    Shachter (1998), Bayes-Ball: the rational pastime.
    """
    # The usual question takes less time to answer than to validate, so it is tried first.
    try:
        codes, links, rules = g.packed.for_queries
        answer: int = unchecked[separated_one](links, rules, encode_query(codes, x, y, given))
    except (AttributeError, LookupError, TypeError):
        answer = -1
    if answer < 0:
        sets = checked_sets(g, x, y, given)
        arguments = g.packed.links, g.packed.rules, encode_query(g.packed.codes, *sets)
        answer = select_unchecked(separated_one, _steps(g), *arguments)(*arguments)
    return answer == 1


def d_separated_many(g: Diagram, queries: Iterable[SeparationQuery]) -> Array:
    """`d_separated` for each `(x, y, given)`, as a boolean array.

    Parameters
    ----------
    g
        The diagram, or a class of diagrams.
    queries
        Each is (x, y, given) or (x, y), as `d_separated` takes them.

    Returns
    -------
    numpy.ndarray
        True for each query whose ends are separated.

    Raises
    ------
    UnknownNameError
        If a name is not in the graph.
    DaglensError
        If any query is one that `d_separated` refuses.

    Examples
    --------
    >>> from daglens import Graph
    >>> chain = Graph([("a", "b"), ("b", "c")])
    >>> d_separated_many(chain, [("a", "c", ["b"]), ("a", "c", [])]).tolist()
    [True, False]

    References
    ----------
    Shachter (1998), Bayes-Ball: the rational pastime.
    """
    require_diagram(g)
    asked, codes = list(queries), g.packed.codes

    def checked(query: Any) -> bytes:
        if isinstance(query, str) or not hasattr(query, "__len__") or len(query) not in (2, 3):
            raise DaglensError(f"A query is (x, y, given), not {query!r}.")
        return encode_query(codes, *checked_sets(g, *(*query, ())[:3]))

    def encoded(part: slice) -> Array:
        try:
            if str in set(map(type, asked[part])):  # it would be unpacked into its letters
                raise TypeError
            found = [encode_query(codes, x, y, given) for x, y, given in asked[part]]
        except (LookupError, TypeError, ValueError):
            found = list(map(checked, asked[part]))
        return np.frombuffer(b"".join(found), np.int32)

    answers = _answers(g, len(asked), encoded)
    for faulty in np.flatnonzero(answers < 0).tolist():
        checked(asked[faulty])
    return np.asarray(answers == 1)


def separated_rows(g: Diagram, names: Sequence[str], rows: Array) -> Array:
    """For valid questions as positions in `names`: each row is x, y, and then what is given."""
    nodes = np.array([g.packed.index[name] for name in names], np.int32)[rows]
    queries = np.insert(nodes, [0, 0, 0], [1, 1, rows.shape[1] - 2], axis=1)
    return np.asarray(_answers(g, len(rows), lambda part: queries[part].ravel()) == 1)


def encode_query(codes: dict[str, bytes], x: Any, y: Any, given: Any) -> bytes:
    """A query as `separated_many` reads it. Sizes come first, so that no iterator is used up."""
    if type(x) is str and type(y) is str and type(given) is not str:
        query = _SINGLE_ENDS[len(given)] + codes[x] + codes[y]  # the usual case, twice as fast
        for name in given:
            query += codes[name]
        return query
    sets = [(names,) if isinstance(names, str) else names for names in (x, y, given)]
    return _SIZES(*map(len, sets)) + b"".join(map(codes.__getitem__, chain(*sets)))


def _steps(g: Diagram) -> int:
    return 20 + len(g.packed.links)


def _answers(g: Diagram, count: int, encoded: Callable[[slice], Array]) -> Array:
    packed, answers = g.packed, np.empty(count, np.int8)
    step = max(1, min(_LINKS_PER_CALL // len(packed.links), _QUERIES_PER_CALL))
    run = select(separated_many, count * _steps(g))

    def answer(start: int) -> None:
        part = slice(start, start + step)
        queries = encoded(part)
        queries.flags.writeable = False  # as some are anyway, and each type is compiled for anew
        run(packed.links, packed.rules, queries, answers[part])

    # On a small graph the time goes into reading the names, which threads cannot share.
    list(in_threads(answer, range(0, count, step), packed.size > 200))
    return answers


def d_connected(g: Diagram, names: Collection[str], given: Collection[str] = ()) -> frozenset[str]:
    """`names`, and every variable that an open path from one of them arrives at."""
    packed = g.packed
    return packed.named(packed.connected(packed.mask(names), packed.mask(given)))


def checked_sets(
    g: Diagram, x: Names, y: Names, given: Names | None, roles: Sequence[str] = ("x", "y", "given")
) -> tuple[frozenset[str], frozenset[str], frozenset[str]]:
    """The three sets of a question, or the error that says what is wrong with them."""
    sets = first, second, third = name_set(x), name_set(y), name_set(given)
    require_diagram(g)
    if not g.packed.index.keys() >= (every := first | second | third):
        g.require_variables(every)
    if not (first and second and len(every) == len(first) + len(second) + len(third)):
        require_disjoint(dict(zip(roles, sets, strict=True)))
    if g.selected and (fixed := (first | second) & g.selected):
        raise DaglensError(
            f"{listed(map(quoted, sorted(fixed)))} is marked selected, so it is always conditioned "
            f"on and cannot be in {roles[0]} or {roles[1]}."
        )
    return sets
