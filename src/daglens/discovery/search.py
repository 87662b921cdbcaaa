"""The public call: reads the table, runs the search, and if asked, resamples."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal, Unpack

from daglens._util.names import Names, name_set
from daglens.discovery.adjacencies import D_SEPARATION
from daglens.discovery.constraints import Constraints
from daglens.discovery.dummies import Dummies
from daglens.discovery.preparing import (
    Prepared,
    usable_columns,
    with_usable_clock,
    without_weightless_rows,
)
from daglens.discovery.reasons import Record
from daglens.discovery.result import Discovery, Stability
from daglens.discovery.run import ORDER, PC, Search
from daglens.errors import DaglensError, LimitError, require_choice, require_whole
from daglens.graphs.classes.members import pairs_with
from daglens.graphs.diagram import PAG, PDAG, Diagram, Pair
from daglens.graphs.graph import Graph
from daglens.graphs.knowledge import Knowledge
from daglens.stats.independence.choice import named_test
from daglens.stats.independence.statements import Progress, require_level
from daglens.tables.distinct import counted_instead
from daglens.tables.load import load_table
from daglens.tables.options import DesignColumns, ReadOptions, Types
from daglens.tables.sampling import sample_of
from daglens.tables.table import Table

MAX_VARIABLES = 3_000


def discover(
    data: Any,
    alpha: float = 0.01,
    test: str | None = None,
    counts: str | None = None,
    types: Types = None,
    *,
    method: str = "auto",
    hidden: bool = False,
    columns: Names | None = None,
    tiers: Iterable[Names] = (),
    required: Iterable[Iterable[str]] = (),
    forbidden: Iterable[Iterable[str]] = (),
    max_given: int | None = None,
    resamples: int = 0,
    seed: int = 0,
    cluster: str | Literal[False] | None = None,
    strata: str | None = None,
    weights: str | None = None,
    time: str | None = None,
    progress: Progress | None = None,
    **reading: Unpack[ReadOptions],
) -> Discovery:
    """The class of diagrams that fit `data` best.

    It assumes that no effects cancel, and unless `hidden` is true that no common cause is hidden. A
    `Graph` in place of the data answers by d-separation, and shows what a table without end would.

    Parameters
    ----------
    data
        A path, a pandas, Polars, Arrow or Dask table, a dict of columns, or a `Table`.
    alpha
        Lower gives fewer edges. It sets the cost of an arrow, or for PC the level of each test.
    test
        For PC. "auto" picks a calibrated test by the columns' types; "chi2", "g2" and "fisherz" are
        the textbook tests.
    counts
        A column of whole-number frequencies.
    types
        A type for each named column, or one for all, such as ``{"clinic": "categorical"}``.
    method
        "order" searches for the order of the variables that scores best, and "pc" removes edges by
        tests. "auto" is "order", unless `test` or `max_given` is named.
    hidden
        Allow for hidden common causes, and give a PAG.
    columns
        The columns to use; by default all but the clusters, strata and weights.
    tiers
        Groups of variables, from early to late. "*" stands for the rest.
    required
        Arrows that are known, as (tail, head).
    forbidden
        Arrows that are impossible, as (tail, head). "*" stands for any variable.
    max_given
        For PC, the largest conditioning sets to try; by default as large as some seconds allow.
    resamples
        Repeat on this many random halves of the rows, to give each edge's stability.
    seed
        For the resamples.
    cluster
        The column of groups whose rows are alike. False says that the rows are independent.
    strata
        The column of a survey's strata.
    weights
        The column of sampling weights.
    time
        The column that orders a series.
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
    Andrews et al. (2023), Fast scalable and accurate discovery of DAGs using the best order score
        search and grow-shrink trees.
    Zhang (2008), On the completeness of orientation rules for causal discovery in the presence of
        latent confounders and selection bias.
    Colombo and Maathuis (2014), Order-independent constraint-based causal structure learning.
    Meek (1995), Causal inference and causal explanation with background knowledge.
    """
    require_level(alpha)
    require_whole("max_given", 0 if max_given is None else max_given)
    require_whole("resamples", resamples)
    require_whole("seed", seed)
    method, report = _method(method, test, max_given), progress or (lambda *_: None)
    chosen = None if columns is None else sorted(name_set(columns))
    test_type = named_test(test or "auto")
    options = test_type.table_options(
        counts, types, reading, DesignColumns(cluster, strata, weights, time)
    )
    if isinstance(data, Diagram):
        table, notices = None, list[str]()
        every = names = _variables_of(data := data.representative, chosen, resamples, hidden)
    else:
        whole = load_table(data, chosen, options, most_columns=MAX_VARIABLES)
        table = without_weightless_rows(_at_hand(whole))
        table = with_usable_clock(table) if method == ORDER else table
        if table.is_summary and resamples:
            raise DaglensError("A correlation matrix has no rows to resample.")
        every, (names, notices) = list(table.columns), usable_columns(test_type.on(table))
    if len(names) > MAX_VARIABLES:
        raise LimitError(f"The limit for discovery is {MAX_VARIABLES:,} variables.")
    knowledge = users = Knowledge.of(Graph(nodes=every), tiers, forbidden, required)
    dummies = Dummies.among(table, names, users) if table and method == ORDER else Dummies({})
    if table and dummies.categories:
        table, names, knowledge = dummies.merged(table, names, users)
    search = Search(
        method, hidden, Constraints.of(names, knowledge, table), alpha, max_given, test_type
    )
    if table is None:
        return _result(search, search.on_graph(data, report), D_SEPARATION, 0)
    # A textbook test takes the table as it stands.
    is_textbook = test not in (None, "auto")
    prepared = (
        Prepared(table, search.constraints)
        if is_textbook
        else Prepared.of(table, search.constraints, method == ORDER)
    )
    search = replace(search, constraints=prepared.constraints)
    is_sampled = whole.remote is not None and table.count_batches is None and table.thinning > 1
    sums = is_sampled and search.can_sum(table) and not (prepared.grouping or dummies.categories)
    if is_sampled and not sums:
        notices.append(f"The search is on a sample of {table.total:,} of the {whole.total:,} rows.")
    record = search.on_table(prepared.table, prepared.features, report, whole if sums else None)
    found = _result(search, record, test or "auto", whole.total if sums else table.total)
    prepared.add_functions(found.directed)
    found = replace(
        found,
        notices=(*notices, *prepared.notices(), *found.notices),
        stability=_stability(search, prepared.table, resamples, seed, report)
        if resamples
        else None,
        functions={each.column: each.inputs for each in prepared.functions},
    )
    return dummies.spread(found, users)


def _at_hand(table: Table) -> Table:
    """From a cluster, its counts if they say all; or else a sample."""
    return (counted_instead(table) or sample_of(table)) if table.remote else table


def _method(method: str, test: str | None, max_given: int | None) -> str:
    require_choice("method", method, ["auto", ORDER, PC])
    is_for_pc = test is not None or max_given is not None
    if method == ORDER and is_for_pc:
        raise DaglensError(
            "The search over orders runs no tests, so it takes neither test nor max_given. Leave "
            'them out, or use the method "pc".'
        )
    return PC if method == PC or is_for_pc else ORDER


def _variables_of(
    graph: Graph, chosen: list[str] | None, resamples: int, hidden: bool
) -> list[str]:
    if resamples:
        raise DaglensError("A graph has no rows to resample.")
    graph.require_variables(names := chosen or sorted(graph.observed))
    if not graph.selected.isdisjoint(names):
        raise DaglensError("A selected variable is always conditioned on, and has no column.")
    if hidden and graph.selected:
        raise DaglensError(
            "Discovery assumes that no rows were selected. For the PAG of a diagram with a "
            "selected variable, use to_pag (`daglens convert GRAPH --as pag`)."
        )
    return names


def _result(search: Search, record: Record, test: str, n: int) -> Discovery:
    found, edges = record.adjacencies, tuple(record.edges())
    joined = {frozenset(edge[::2]) for edge in edges} if found.untested() else ()
    return Discovery(
        PAG if search.hidden else PDAG,
        Graph(nodes=found.names),
        edges,
        conflicts=tuple(map(record.named, record.conflicts())),
        overruled=tuple(map(record.named, record.overruled())),
        untested=tuple(p for p in map(record.named, found.untested()) if frozenset(p) in joined),
        alpha=float(search.alpha),
        method=search.method,
        test=test,
        n=n,
        max_given=found.depth,
        limit_reached=found.limited,
        notices=tuple(
            "No set separates {} and {}, but both arrows between them are forbidden.".format(
                *record.named(pair)
            )
            for pair in record.barred()
        ),
        stability=None,
        functions={},
        tests=found.tests,
        _record=record,
        _order_in_time=search.constraints.knowledge.order_in_time(),
        _categories={},
    )


def _stability(
    search: Search, table: Table, resamples: int, seed: int, progress: Progress
) -> dict[Pair, Stability]:
    arrows, joined = Counter[Pair](), Counter[Pair]()
    for done, half in enumerate(table.halves(resamples, seed), 1):
        edges = list(search.on_table(half, None, lambda *_: None).edges())
        arrows.update(pairs_with(edges, "->"))
        joined.update((min(a, b), max(a, b)) for a, _, b in edges)
        progress(done, resamples)
    return {
        (a, b): Stability(times / resamples, arrows[a, b] / resamples, arrows[b, a] / resamples)
        for (a, b), times in sorted(joined.items())
    }
