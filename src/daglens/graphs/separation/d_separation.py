"""d-separation: which independences a diagram promises.

A path is blocked at a chain or fork whose middle is conditioned on, and at a collider that is
neither conditioned on nor has a descendant that is. Two sets are d-separated when every path
between them is blocked; they are then independent in every model on the graph. An open path
promises nothing: its ends *may* be dependent.

`a <-> b` is a hidden common cause of a and b. A selected variable is always conditioned on.
"""

from array import array
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from itertools import chain
from operator import iadd, itemgetter
from typing import Any

import numpy as np

from daglens._util.arrays import Array
from daglens._util.names import Names, name_set, require_disjoint
from daglens._util.threads import in_threads
from daglens.errors import DaglensError, listed, quoted
from daglens.graphs.graph import Graph, require_graph
from daglens.kernels.engine import select, without_dispatch
from daglens.kernels.graphs.search import separated_many, separated_one

SeparationQuery = Sequence[Names]
_LINKS_PER_CALL = 20_000_000  # a fraction of a second at worst: kernels do not see Ctrl-C
_QUERIES_PER_CALL = 2_048
_SIZED = frozenset([list, tuple, set, frozenset])
_SINGLE_ENDS = [np.array([1, 1, size], np.int32).tobytes() for size in range(256)]


def d_separated(g: Graph, x: Names, y: Names, given: Names = ()) -> bool:
    """Whether every path between `x` and `y` is blocked by `given`. Takes linear time.

    >>> graph = Graph([("flu", "ward"), ("sprain", "ward")])
    >>> d_separated(graph, "flu", "sprain"), d_separated(graph, "flu", "sprain", given="ward")
    (True, False)
    """
    # The usual question takes less time to answer than to validate, so it is tried first.
    try:
        code, ask, links, rules = g.packed.shortcut
        conditions: Any = (given,) if type(given) is str else given
        query = _SINGLE_ENDS[len(conditions)] + code[x] + code[y]
        for name in conditions:
            query += code[name]
    except (AttributeError, LookupError, TypeError):
        pass
    else:
        if (answer := ask(links, rules, query)) >= 0:
            return answer == 1  # type: ignore[no-any-return]
    sets, packed = checked_sets(g, x, y, given), g.packed
    query = array("i", map(len, sets)).tobytes() + b"".join(
        map(packed.codes.__getitem__, chain(*sets))
    )
    ask = select(separated_one, 20 + len(packed.links))
    if ask is not separated_one and packed.shortcut is None:
        arrays = packed.links, packed.rules
        packed.shortcut = packed.codes, without_dispatch(ask, *arrays, query), *arrays
    return bool(ask(packed.links, packed.rules, query))


def d_separated_many(g: Graph, queries: Iterable[SeparationQuery]) -> Array:
    """`d_separated` for each `(x, y, given)`, as a boolean array."""
    require_graph(g)
    packed = g.packed
    asked = queries if isinstance(queries, list) else list(queries)
    answers = np.empty(len(asked), np.int8)
    step = max(1, min(_LINKS_PER_CALL // len(packed.links), _QUERIES_PER_CALL))
    run = select(separated_many, len(asked) * (20 + len(packed.links)))

    def answer(start: int) -> None:
        columns, found = _columns(asked[start : start + step]), answers[start : start + step]
        try:
            encoded = _encode(packed.codes, columns)
        except (KeyError, TypeError):
            found[:] = -1
        else:
            run(packed.links, packed.rules, encoded, found)
        for faulty in np.flatnonzero(found < 0).tolist():
            checked_sets(g, *(column[faulty] for column in columns))

    # On a small graph the time goes into reading the names, which threads cannot share.
    list(in_threads(answer, range(0, len(asked), step), packed.size > 200))
    return answers > 0


def separated_rows(g: Graph, names: Sequence[str], rows: Array) -> Array:
    """For valid questions as positions in `names`: each row is x, y, and then what is given."""
    packed = g.packed
    rows = np.array([packed.index[name] for name in names], np.int32)[rows]
    run = select(separated_many, len(rows) * (20 + len(packed.links)))

    def answer(part: Array) -> Array:
        sizes, found = np.repeat([1, 1, part.shape[1] - 2], len(part)), np.empty(len(part), np.int8)
        encoded = np.concatenate([sizes, *part.T[:2], part[:, 2:].ravel()], dtype=np.int32)
        run(packed.links, packed.rules, encoded, found)
        return found > 0

    parts = np.array_split(rows, 1 + len(rows) * len(packed.links) // _LINKS_PER_CALL)
    return np.concatenate(list(in_threads(answer, parts)))


def d_connected(g: Graph, names: Collection[str], given: Collection[str] = ()) -> frozenset[str]:
    """`names`, and every variable that an open path from one of them arrives at."""
    packed = g.packed
    return packed.named(packed.connected(packed.mask(names), packed.mask(given)))


def checked_sets(
    g: Graph, x: Names, y: Names, given: Names | None, roles: Sequence[str] = ("x", "y", "given")
) -> tuple[frozenset[str], frozenset[str], frozenset[str]]:
    """The three sets of a question, or the error that says what is wrong with them."""
    sets = first, second, third = name_set(x), name_set(y), name_set(given)
    require_graph(g)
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


def _columns(queries: Sequence[SeparationQuery]) -> list[Sequence[Any]]:
    """Every x, every y and every given: each either all single names or all collections."""
    if not (set(map(type, queries)) <= {tuple, list} and set(map(len, queries)) == {3}):
        for query in queries:
            if isinstance(query, str) or not hasattr(query, "__len__") or len(query) not in (2, 3):
                raise DaglensError(f"A query is (x, y, given), not {query!r}.")
        queries = [(*query, ())[:3] for query in queries]
    columns: list[Sequence[Any]] = []
    for part in range(3):
        column = list(map(itemgetter(part), queries))
        types = set(map(type, column))
        columns.append(column if types == {str} or types <= _SIZED else list(map(name_set, column)))
    return columns


def _encode(codes: dict[str, bytes], columns: Sequence[Sequence[Any]]) -> Array:
    """The layout that `separated_many` reads. Every loop here runs inside the interpreter's C."""
    count, names = len(columns[0]), list[str]()
    sizes = np.ones((3, count), np.int32)
    for row, column in zip(sizes, columns, strict=True):
        if type(column[0]) is str:
            names += column
        else:
            row[:] = np.fromiter(map(len, column), np.int32, count)
            reduce(iadd, column, names)
    if len(names) < 2:
        raise KeyError
    return np.concatenate(
        [sizes.ravel(), np.frombuffer(b"".join(itemgetter(*names)(codes)), np.int32)]
    )
