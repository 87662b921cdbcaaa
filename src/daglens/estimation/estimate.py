"""From a diagram and a table to an effect."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Unpack

from daglens._util.names import Names, name_set
from daglens._util.threads import one_blas_thread
from daglens.errors import (
    DaglensError,
    NotIdentifiedError,
    listed,
    quoted,
    require_choice,
    require_whole,
)
from daglens.estimation.diagnostics.robustness import examine
from daglens.estimation.plan import Asked
from daglens.estimation.result import EffectEstimate
from daglens.estimation.study import Study, unnamed_grouping
from daglens.estimation.summary import summarise
from daglens.graphs.classes.graph_class import AnyGraph
from daglens.graphs.graph import Graph
from daglens.graphs.knowledge import Knowledge
from daglens.identification.effect import TOTAL, Effect
from daglens.identification.identify import identify
from daglens.stats.independence.statements import Progress
from daglens.stats.learning.folds import require_learner
from daglens.tables.options import DesignColumns, ReadOptions, TableOptions, Types


def estimate(
    g: AnyGraph,
    data: Any,
    exposure: Names | None = None,
    outcome: Names | None = None,
    given: Names | None = None,
    *,
    effect: str = TOTAL,
    among: str = "all",
    extrapolate: bool = False,
    by: str | None = None,
    reference: object = None,
    event: object = None,
    learner: Any = None,
    seed: int = 0,
    tiers: Iterable[Names] = (),
    counts: str | None = None,
    types: Types = None,
    cluster: str | Literal[False] | None = None,
    strata: str | None = None,
    weights: str | None = None,
    time: str | None = None,
    progress: Progress | None = None,
    **reading: Unpack[ReadOptions],
) -> EffectEstimate:
    """The effect of the exposure on the outcome, by the method that the diagram gives.

    That is adjustment where a set is valid; otherwise the front door, the g-formula or a general
    formula; and failing those, an instrument. Nothing needs tuning.

    Parameters
    ----------
    g
        The diagram. For a class of diagrams, only adjustment is tried.
    data
        A path, a pandas, Polars, Arrow or Dask table, a dict of columns, or a `Table`.
    exposure
        One name or several; by default the graph's exposure marks.
    outcome
        One name; by default its outcome mark.
    given
        The set to adjust for; by default the variables marked adjusted, or else the optimal set.
    effect
        "total", or "direct": with the outcome's other causes held where they are.
    among
        "all" the rows, or the "exposed" ones.
    extrapolate
        Count also the rows that could never have had an exposure, by the outcome's model alone.
    by
        A covariate, for the effect at each of its levels, or in each third of its values.
    reference
        The level of the exposure to compare with; by default its first.
    event
        The level of the outcome to count; by default the later of two.
    learner
        Anything with scikit-learn's `fit` and `predict`, in place of the built-in learner.
    seed
        Draws the folds, where trees or a `learner` need them.
    tiers
        Groups of variables, from early to late, which the repairs in `robustness` keep to.
    counts
        A column of whole-number frequencies.
    types
        A type for each named column, or one for all, such as ``{"clinic": "categorical"}``.
    cluster
        A column that groups the rows. False says that they are independent. Where none is named,
        a column that would make the interval too narrow is found and allowed for.
    strata
        A survey's strata. Clusters are nested in them.
    weights
        A column of sampling weights.
    time
        A column of dates or numbers that puts the rows of a series in order.
    progress
        Is called with how much is done, and of how much.
    **reading
        `rename`, `missing`, `keep` and the other options for reading in docs/tables.md.

    Returns
    -------
    EffectEstimate
        The `value` with its `interval`; overlap, balance and sensitivity; and on request its
        `robustness` to the diagram's faults.

    Raises
    ------
    NotIdentifiedError
        If no data could give the effect. It has the reason, and any `bounds`.
    DaglensError
        If `given` is not a valid set.
    DataError
        If the table cannot be read, or cannot give the effect.

    Examples
    --------
    >>> graph = Graph([("age", "drug"), ("age", "cure"), ("drug", "cure")])
    >>> rows = {"age": [0, 0, 0, 0, 1, 1, 1, 1], "drug": [0, 0, 1, 1] * 2, "cure": [0, 1] * 4}
    >>> rows["n"] = [40, 40, 6, 14, 16, 4, 48, 32]
    >>> found = estimate(graph, rows, "drug", "cure", counts="n")
    >>> round(found.value, 3), found.method, sorted(found.adjusted_for)
    (0.2, 'adjustment', ['age'])

    References
    ----------
    Chernozhukov et al. (2018), Double/debiased machine learning for treatment and structural
        parameters.
    docs/methods.md, for each estimator.
    """
    require_choice("among", among, ["all", "exposed"])
    require_whole("seed", seed)
    asked = _asked(g, exposure, outcome, given, effect, by)
    tiers = (tiers,) if isinstance(tiers, str) else tuple(tiers)
    Knowledge.of(g.representative, tiers)  # a slip in them is told now, and not after the estimate
    if learner is not None:
        require_learner(learner)
    design = DesignColumns(cluster, strata, weights, time)
    options = TableOptions(
        counts,
        types,
        **reading,
        design=design,
        selected=tuple(sorted(g.selected)),
        empty_levels=False,
        takes_weights=True,
    )
    study = Study(
        g,
        asked,
        data,
        options,
        among == "exposed",
        extrapolate,
        reference,
        event,
        learner,
        seed,
        tiers,
    )
    report: Callable[[float, int], None] = progress or (lambda *_: None)
    try:
        plan, table = study.planned()
    except NotIdentifiedError as error:
        raise _with_bounds(error, study, counts, {"types": types, **reading}) from None
    report(1, 4)
    with one_blas_thread():
        analysis = study.analysis(table, plan)

        if found := unnamed_grouping(study, analysis, plan):
            study, table = study.grouped(table, found[0])
            table = replace(table, notices=(found[1], *table.notices))
            analysis = study.analysis(table, plan)
        report(2, 4)
        findings = analysis.findings(plan, with_curve=True)
        report(3, 4)
        return summarise(
            study,
            plan,
            table,
            analysis,
            findings,
            partial(examine, study, plan, table.design),
        )


def _asked(
    g: AnyGraph,
    exposure: Names | None,
    outcome: Names | None,
    given: Names | None,
    effect: str,
    by: str | None,
) -> Asked:
    question = Effect.of(g, exposure, outcome, effect)
    x, y = question.exposure, question.outcome
    if len(y) > 1:
        raise DaglensError(
            f"An estimate is for one outcome at a time, and not {listed(map(quoted, sorted(y)))}."
        )
    if unseen := (x | y) & g.latent:
        name, advice = min(unseen), ""
        if len(items := sorted(g.representative.children(name) - g.latent)) > 1:
            advice = (
                f" If {listed(items, 6)} measure it, put their score in a column named {name}, and "
                "remove the mark. The effect is then that of the score, errors and all."
            )
        raise DaglensError(
            f"{quoted(name)} is marked latent, so it has no column to estimate from.{advice}"
        )
    if not isinstance(by, str | None):
        raise DaglensError("by must be the name of one variable.")
    g.require_variables(name_set(by))
    if by and by in question.graph.descendants(x) | y:
        raise DaglensError(
            f"The exposure can change {quoted(by)}, so its groups would not hold the same people "
            "under each exposure."
        )
    marked = g.adjusted - x - y or None
    return Asked(x, y, effect, marked if given is None else name_set(given), name_set(by))


def _with_bounds(
    error: NotIdentifiedError, study: Study, counts: str | None, reading: dict[str, Any]
) -> NotIdentifiedError:
    asked, g = study.asked, study.graph
    if not (
        isinstance(g, Graph)
        and asked.effect == TOTAL
        and not asked.include
        and not study.options.design.weights
    ):
        return error
    try:
        bounds = identify(g, asked.exposure, asked.outcome).bounds(study.data, counts, **reading)
    except DaglensError:
        return error
    earlier, later = bounds.risks
    error.bounds = bounds
    error.args = (
        f"{error} Whatever is hidden, the chance of {bounds.outcome} = {bounds.event} changes by "
        f"between {bounds.lower:+.3f} and {bounds.upper:+.3f} for {bounds.exposure} = {later} "
        f"against {earlier} ({bounds.method}'s bounds).",
    )
    return error
