"""Runs the whole search: skeleton, colliders, directions, and if asked, resamples."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Unpack

import numpy as np

from daglens._util.names import Names, name_set
from daglens.discovery.colliders import classify
from daglens.discovery.orientation import Arrow, Orientation
from daglens.discovery.reasons import SearchRecord
from daglens.discovery.result import Discovery, Stability
from daglens.discovery.skeleton import find_skeleton
from daglens.discovery.testers import Oracle, TableTester, Tester
from daglens.errors import DaglensError, DataError, LimitError, require_whole
from daglens.graphs.classes.graph_class import pdag_edges
from daglens.graphs.diagram import PDAG, Diagram, Pair
from daglens.graphs.graph import Graph
from daglens.graphs.knowledge import Knowledge
from daglens.kernels.engine import expect
from daglens.stats.independence.choice import named_test
from daglens.stats.independence.protocol import IndependenceTest
from daglens.stats.independence.statements import Progress, require_level
from daglens.tables.frequencies import counts_notices
from daglens.tables.load import load_table
from daglens.tables.options import ReadOptions, Types

MAX_VARIABLES = 3_000


def discover(
    data: Any,
    alpha: float = 0.01,
    test: str = "auto",
    counts: str | None = None,
    types: Types = None,
    *,
    columns: Names | None = None,
    tiers: Iterable[Names] = (),
    required: Iterable[Iterable[str]] = (),
    forbidden: Iterable[Iterable[str]] = (),
    max_given: int | None = None,
    resamples: int = 0,
    seed: int = 0,
    progress: Progress | None = None,
    **reading: Unpack[ReadOptions],
) -> Discovery:
    """The class of diagrams whose independences are those that `data` shows at level `alpha`.

    It assumes that no common cause is hidden and that no effects cancel. A `Graph` in place of the
    data answers by d-separation, and shows what a table without end would.

    Parameters
    ----------
    data
        A path, a pandas, Polars or Arrow table, a dict of columns, or a `Table`.
    alpha
        The level of each test. Lower gives fewer edges.
    test
        "auto" picks a calibrated test by the columns' types; "chi2", "g2" and "fisherz" are the
        textbook tests.
    counts
        A column of whole-number frequencies.
    types
        A type for each named column, or one for all, such as ``{"clinic": "categorical"}``.
    columns
        The columns to use; by default all.
    tiers
        Groups of variables, from early to late. "*" stands for the rest.
    required
        Arrows that are known, as (tail, head).
    forbidden
        Arrows that are impossible, as (tail, head). "*" stands for any variable.
    max_given
        The largest conditioning sets to try; by default as large as some seconds allow.
    resamples
        Repeat on this many random halves of the rows, to give each edge's stability.
    seed
        For the resamples.
    progress
        Is called with how much is done, and of how much.
    **reading
        `rename`, `missing`, `keep` and the other options for reading in docs/tables.md.

    Returns
    -------
    Discovery
        The arrows and undirected edges, with `why` for each pair.

    Raises
    ------
    DataError
        If the table cannot be read or used as it stands.
    DaglensError
        If the tiers and the required and forbidden arrows contradict each other.
    LimitError
        If there are more than 3,000 columns.

    Examples
    --------
    >>> found = discover(Graph([("flu", "fever"), ("heat", "fever"), ("fever", "sweat")]))
    >>> found.directed
    (('fever', 'sweat'), ('flu', 'fever'), ('heat', 'fever'))

    References
    ----------
    Colombo and Maathuis (2014), Order-independent constraint-based causal structure learning.
    Meek (1995), Causal inference and causal explanation with background knowledge.
    """
    require_level(alpha)
    require_whole("max_given", 0 if max_given is None else max_given)
    require_whole("resamples", resamples)
    require_whole("seed", seed)
    chosen = None if columns is None else sorted(name_set(columns))
    test_type, table, notices = named_test(test), None, list[str]()
    options = test_type.table_options(counts, types, reading)
    if isinstance(data, Diagram):
        data = data.representative
        if resamples:
            raise DaglensError("A graph has no rows to resample.")
        every = names = chosen or sorted(data.observed)
        data.require_variables(names)
        if not data.selected.isdisjoint(names):
            raise DaglensError("A selected variable is always conditioned on, and has no column.")
    else:
        table = load_table(data, chosen, options, most_columns=MAX_VARIABLES)
        if table.is_summary and resamples:
            raise DaglensError("A correlation matrix has no rows to resample.")
        every, (names, notices) = list(table.columns), _usable(test_type.on(table))
    if len(names) > MAX_VARIABLES:
        raise LimitError(f"The limit for discovery is {MAX_VARIABLES:,} variables.")
    expect(30 * len(names) ** 2)
    knowledge = Knowledge.of(Graph(nodes=every), tiers, forbidden, required)
    report = progress or (lambda *_: None)
    search = _Search(names, knowledge, alpha, max_given)
    tester: Tester = (
        TableTester(test_type.on(table), names, alpha) if table else Oracle(data, names)
    )
    record = search.run(tester, report)
    stability = None
    if table and resamples:
        halves = (
            TableTester(test_type(half), names, alpha) for half in table.halves(resamples, seed)
        )
        stability = _stability(search, halves, lambda done: report(done, resamples))
    directed, undirected = _edges(record)
    skeleton = record.skeleton
    return Discovery(
        PDAG,
        Graph(nodes=names),
        pdag_edges(_named(names, directed), _named(names, undirected)),
        _named(names, record.orientation.conflicts),
        _named(
            names,
            (e for e in (*directed, *undirected) if math.isnan(skeleton.p.item(min(e), max(e)))),
        ),
        float(alpha),
        test if table else "d-separation",
        table.total if table else 0,
        skeleton.depth,
        skeleton.limited,
        (*notices, *search.overruled(record)),
        stability,
        skeleton.tests,
        record,
        tuple(knowledge.order_in_time()),
    )


def _usable(test: IndependenceTest) -> tuple[list[str], list[str]]:
    """A column that no test can use would be joined to every other, so it is left out."""
    table = test.table
    flaws = {name: column.flaw(as_condition=False) for name, column in table.columns.items()}
    test.require_screening([name for name, flaw in flaws.items() if not flaw])
    names = sorted(name for name, flaw in flaws.items() if not flaw)
    notices = [f"{flaw}, so it is left out." for _, flaw in sorted(flaws.items()) if flaw]
    if len(names) < 2:
        raise DataError(" ".join(["Discovery needs two columns that vary.", *notices[:5]]))
    if table.count_batches is None:
        notices += counts_notices(names)
    return names, sorted(table.notices) + notices


class _Search:
    def __init__(
        self, names: Sequence[str], knowledge: Knowledge, alpha: float, max_given: int | None
    ) -> None:
        self.names, self.knowledge, self.alpha, self.max_given = names, knowledge, alpha, max_given
        number = {name: at for at, name in enumerate(names)}
        self._kept = np.zeros((len(names),) * 2, bool)
        for pair in knowledge.required:
            if absent := [name for name in pair if name not in number]:
                raise DaglensError(f"An arrow is required at {absent[0]}, which no test can use.")
            self._kept[number[pair[0]], number[pair[1]]] = True
        self._kept |= self._kept.T
        self._order = [
            (number.setdefault(a, len(number)), number.setdefault(b, len(number)))
            for a, b in knowledge.order_in_time()
        ]

    def run(self, tester: Tester, progress: Progress) -> SearchRecord:
        names, permits = self.names, self.knowledge.permits
        skeleton = find_skeleton(tester, self._kept, self.alpha, self.max_given, progress)
        neighbours: list[set[int]] = [set() for _ in names]
        known = []
        for a, b in (divmod(at, len(names)) for at in np.flatnonzero(skeleton.adjacent).tolist()):
            forwards, backwards = permits(names[a], names[b]), permits(names[b], names[a])
            if forwards or backwards:
                neighbours[a].add(b)
            if forwards and not backwards:
                known.append((a, b))
        triples = classify(skeleton, neighbours, tester, self.alpha)
        orientation = Orientation(neighbours, self._order)
        required = [edge for edge in known if self._kept[edge]]
        orientation.direct([required, known], triples)
        methods = [tester.method([name]) for name in names]
        return SearchRecord(names, skeleton, triples, orientation, methods, tester.method(names))

    def overruled(self, record: SearchRecord) -> list[str]:
        if not self.knowledge.forbidden:
            return []
        pairs = np.argwhere(np.triu(record.skeleton.adjacent)).tolist()
        apart = [
            f"{self.names[a]} and {self.names[b]}"
            for a, b in pairs
            if b not in record.orientation.neighbours[a]
        ]
        return [
            f"No set separates {pair}, but both arrows between them are forbidden."
            for pair in apart
        ]


def _edges(record: SearchRecord) -> tuple[list[Arrow], list[Arrow]]:
    arrows, neighbours = record.orientation.justifications, record.orientation.neighbours
    pairs = ((a, b) for a, around in enumerate(neighbours) for b in around if a < b)
    return list(arrows), [pair for pair in pairs if pair not in arrows and pair[::-1] not in arrows]


def _named(names: Sequence[str], pairs: Iterable[Arrow]) -> tuple[Pair, ...]:
    return tuple((names[a], names[b]) for a, b in sorted(pairs))


def _stability(
    search: _Search, testers: Iterable[Tester], progress: Callable[[int], None]
) -> dict[Pair, Stability]:
    arrows, joined, runs = Counter[Arrow](), Counter[Arrow](), 0
    for tester in testers:
        directed, undirected = _edges(search.run(tester, lambda *_: None))
        arrows.update(directed)
        joined.update((min(pair), max(pair)) for pair in (*directed, *undirected))
        progress(runs := runs + 1)
    return {
        (search.names[a], search.names[b]): Stability(
            times / runs, arrows[a, b] / runs, arrows[b, a] / runs
        )
        for (a, b), times in sorted(joined.items())
    }
