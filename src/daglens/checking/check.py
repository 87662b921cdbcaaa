"""The main job: does this table contradict this diagram, and what would mend it?"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Unpack

from daglens._util.display import Exportable
from daglens._util.names import Names
from daglens.checking.power import Power, power
from daglens.checking.repairs.result import Repairs
from daglens.checking.repairs.search import RepairSearch
from daglens.checking.statements import statements_to_test
from daglens.graphs.diagram import DAG, Diagram, Pair, require_diagram
from daglens.graphs.graph import Graph, require_graph
from daglens.graphs.knowledge import Knowledge
from daglens.graphs.separation.tetrads import vanishing_tetrads
from daglens.kernels.engine import expect
from daglens.stats.independence.choice import named_test
from daglens.stats.independence.result import IndependenceResult
from daglens.stats.independence.statements import (
    Progress,
    require_level,
    require_tolerance,
    run_tests,
)
from daglens.stats.tetrads.testing import run_tetrads
from daglens.tables.load import LATENT_ADVICE, load_table
from daglens.tables.options import DesignColumns, ReadOptions, Types
from daglens.tables.table import Column

CONTRADICTED, NOT_CONTRADICTED, UNTESTABLE = "contradicted", "not contradicted", "untestable"


@dataclass(frozen=True, repr=False)
class Report(Exportable):
    """A result for each implied independence, and each tetrad. `violations` are the failed ones."""

    verdict: str
    alpha: float
    kind: str
    rows: int
    total: int  # the observations: more than `rows` where a column holds counts
    tests: tuple[IndependenceResult, ...]
    inseparable: tuple[Pair, ...]  # pairs with no edge that no observed set separates
    columns: tuple[Column, ...]
    notices: tuple[str, ...]
    graph: Diagram
    tetrads: tuple[IndependenceResult, ...]
    design: DesignColumns
    tolerance: float
    _repair_search: RepairSearch = field(compare=False)

    @property
    def violations(self) -> list[IndependenceResult]:
        """The independences and then the tetrads, each with the largest association first."""
        return [
            result
            for results in (self.tests, self.tetrads)
            for result in sorted((t for t in results if t.violated), key=lambda t: -abs(t.effect))
        ]

    @cached_property
    def repairs(self) -> Repairs:
        """Worked out when first asked for. They are edits to one DAG, so a class has none."""
        require_graph(self.graph, "A repair")
        return replace(self._repair_search.repairs(), notices=self.notices)

    @cached_property
    def power(self) -> Power:
        """How strong a missing arrow would have to be for these rows to show it."""
        return power(self.tests, self.alpha * _share(self.tetrads), self.tolerance)

    def __getstate__(self) -> dict[str, Any]:
        """A saved report holds its repairs, and none of the rows."""
        repairs = {"repairs": self.repairs} if self.graph.kind == DAG else {}
        return vars(self) | repairs | {"_repair_search": None}

    def __repr__(self) -> str:
        count = len(self.tests) + len(self.tetrads)
        return f"<Report: {self.verdict}, {len(self.violations)} of {count} violated>"


def check(
    g: Diagram,
    data: Any,
    alpha: float = 0.05,
    test: str = "auto",
    counts: str | None = None,
    types: Types = None,
    *,
    kind: str = "pairwise",
    tiers: Iterable[Names] = (),
    forbidden: Iterable[Iterable[str]] = (),
    progress: Progress | None = None,
    cluster: str | Literal[False] | None = None,
    strata: str | None = None,
    weights: str | None = None,
    time: str | None = None,
    tolerance: float = 0,
    **reading: Unpack[ReadOptions],
) -> Report:
    """Test every independence that `g` implies on `data`, and the tetrads of its latents.

    A true diagram is called contradicted with a chance of at most `alpha`, however many statements
    it implies. "Not contradicted" does not confirm a diagram: others imply the same statements.

    Parameters
    ----------
    g
        The diagram, or a class of diagrams.
    data
        A path, a pandas, Polars, Arrow or Dask table, a dict of columns, or a `Table`.
    alpha
        The chance of calling a true diagram contradicted, over all the tests.
    test
        "auto" picks a calibrated test by the columns' types; "chi2", "g2" and "fisherz" are the
        textbook tests.
    counts
        A column of whole-number frequencies.
    types
        A type for each named column, or one for all, such as ``{"clinic": "categorical"}``.
    kind
        "pairwise", or "local" for the local Markov statements, which can show what no pair does.
    tiers
        Groups of variables, from early to late. "*" stands for the rest. They bound the repairs.
    forbidden
        Arrows that are impossible, as (tail, head). "*" stands for any variable.
    progress
        Is called with how much is done, and of how much.
    cluster
        A column that groups the rows, such as pupils by school. False says that the rows are
        independent. Where none is named, a would-be violation is tried by each likely column.
    strata
        A survey's strata. Clusters are nested in them.
    weights
        A column of sampling weights.
    time
        A column of dates or numbers that puts the rows of a series in order.
    tolerance
        A statement fails only if its association is shown to exceed this.
    **reading
        `rename`, `missing`, `keep` and the other options for reading in docs/tables.md.

    Returns
    -------
    Report
        The verdict, each test, and on request the repairs and the power.

    Raises
    ------
    UnknownNameError
        If a variable has no column.
    DataError
        If the table cannot be read or used as it stands.

    Examples
    --------
    >>> data = {"a": [0, 1, 0, 1], "b": [0, 0, 1, 1], "n": [40, 10, 10, 40]}
    >>> check(Graph(nodes=["a", "b"]), data, counts="n").verdict
    'contradicted'

    References
    ----------
    Holm (1979), A simple sequentially rejective multiple test procedure.
    docs/methods.md, for the statements and the tests.
    """
    require_diagram(g)
    require_level(alpha)
    test_type = named_test(test)
    require_tolerance(tolerance)
    design = DesignColumns(cluster, strata, weights, time)
    options = test_type.table_options(counts, types, reading, design, g.selected)
    knowledge = Knowledge.of(dag := g.representative, tiers, forbidden)
    expect(150 * len(g.observed) ** 2)
    statements, inseparable = statements_to_test(g, kind)
    table = load_table(data, sorted(g.observed), options, LATENT_ADVICE)
    chosen = test_type.on(table)
    tetrads = run_tetrads(table, vanishing_tetrads(dag), alpha, tolerance, 0.5 if statements else 1)
    tests = run_tests(chosen, statements, alpha, tolerance, progress, _share(tetrads))
    if any(result.violated for result in (*tests, *tetrads)):
        verdict = CONTRADICTED
    elif any(result.p_value is not None for result in (*tests, *tetrads)):
        verdict = NOT_CONTRADICTED
    else:
        verdict = UNTESTABLE
    repair_search = RepairSearch(
        dag,
        chosen if verdict == CONTRADICTED else None,
        kind,
        alpha * _share(tetrads),
        tolerance,
        tests,
        [result for result in tetrads if result.violated],
        knowledge,
    )
    return Report(
        verdict,
        float(alpha),
        kind,
        table.total if table.is_summary else table.rows,
        table.total,
        tests,
        inseparable,
        tuple(table.columns.values()),
        table.notices,
        g,
        tetrads,
        design,
        float(tolerance),
        repair_search,
    )


def _share(tetrads: Iterable[IndependenceResult]) -> float:
    """Of the level, for the independences. Thousands of tetrads must not drown a few of those."""
    return 0.5 if any(result.p_value is not None for result in tetrads) else 1


def repairs(g: Graph, data: Any, *arguments: Any, **options: Any) -> Repairs:
    """The edits that best remove the violations, best first. Takes what `check` takes.

    They are suggestions from the same data, to be judged on subject knowledge.

    Parameters
    ----------
    g
        The diagram.
    data
        A path, a pandas, Polars, Arrow or Dask table, a dict of columns, or a `Table`.
    *arguments
        As for `check`.
    **options
        As for `check`; `tiers` and `forbidden` rule edits out.

    Returns
    -------
    Repairs
        A sequence of single edits, empty if the diagram is not contradicted.

    Raises
    ------
    UnknownNameError
        If a variable has no column.
    DataError
        If the table cannot be read or used as it stands.

    Examples
    --------
    >>> data = {"age": [0, 1, 0, 1], "bp": [0, 0, 1, 1], "n": [40, 10, 10, 40]}
    >>> best = repairs(Graph(nodes=["age", "bp"]), data, counts="n", forbidden=[("*", "age")])[0]
    >>> best.pair, best.graph.edges
    (('age', 'bp'), (('age', 'bp'),))

    References
    ----------
    Akaike (1974), A new look at the statistical model identification, for the score.
    docs/methods.md, for the search.
    """
    return check(require_graph(g, "A repair"), data, *arguments, **options).repairs
