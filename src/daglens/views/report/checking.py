"""A check's report as a page and as a data frame."""

from collections.abc import Callable

import polars as pl

from daglens.checking.check import Report
from daglens.errors import DaglensError, LimitError
from daglens.identification.adjustment import adjustment_sets
from daglens.identification.adjustment_check import check_adjustment
from daglens.statement import Tetrad
from daglens.stats.independence.result import IndependenceResult
from daglens.views.drawing.diagram import draw_violations
from daglens.views.drawing.plots import Row, interval_plot
from daglens.views.report.export import article_view, frame_view, rendered
from daglens.views.text import checking as report_text
from daglens.views.text import qualifications
from daglens.views.text import repairs as repair_text
from daglens.views.text.words import commas, formula, paragraph

_MOST_PLOTTED, _MOST_DESCRIBED, _MOST_ROWS = 30, 10, 2_000
_SCHEMA = {
    **dict.fromkeys(["x", "y", "given", "method"], pl.String),
    **dict.fromkeys(["n", "df"], pl.Int64),
    **dict.fromkeys(["statistic", "p_value", "p_adjusted", "effect", "low", "high"], pl.Float64),
    "violated": pl.Boolean,
    "reason": pl.String,
}


@frame_view.register
def _frame(report: Report, escape: Callable[[str], str]) -> pl.DataFrame:

    def names(side: frozenset[str]) -> str:
        return escape(min(side) if len(side) == 1 else commas(side))

    rows = [
        (
            *map(names, (t.statement.x, t.statement.y, t.statement.given)),
            *(t.method, t.n, t.df, t.statistic, t.p_value, t.p_adjusted, t.effect),
            *(t.interval or (None, None)),
            *(t.violated, t.reason and escape(t.reason)),
        )
        for t in (*report.tests, *report.tetrads)
    ]
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")


@article_view.register
def _article(report: Report, whole_page: bool) -> tuple[str, str]:
    return f"Check of a causal diagram: {report.verdict}", check_article(report, whole_page)


def check_article(report: Report, whole_page: bool, in_a_study: bool = False) -> str:
    """Inside a study's report, its headings are a level lower."""
    ranked = report_text.ranked(report)
    plotted = [test for test in ranked if test.p_value is not None][:_MOST_PLOTTED]
    violations = report.violations
    described = report_text.leading_violations(report, _MOST_DESCRIBED)
    drawn = [t.focus or t.statement for t in described if not isinstance(t.statement, Tetrad)]
    try:
        diagram = draw_violations(report.graph, drawn).svg
    except LimitError:
        diagram = None
    return rendered(
        "check.html",
        top=1 + in_a_study,
        report=report,
        words=report_text,
        repair_words=repair_text,
        violations=violations,
        described=described,
        qualifications=qualifications,
        diagram=diagram,
        drawn=len(drawn),
        count=len(ranked),
        failed=sum(test.violated for test in report.tests),
        plot=_associations(plotted) if plotted else None,
        plotted=len(plotted),
        rows=ranked[
            : min(_MOST_ROWS, len(report.tests) + len(violations) + 50) if whole_page else 50
        ],
        inseparable=list(map(paragraph, report_text.unreached_note(report))),
        adjustment=_adjustment(report),
    )


def _associations(tests: list[IndependenceResult]) -> str:
    rows = [
        Row(
            formula(t.statement).replace("_||_", "\N{UP TACK}"),
            t.effect,
            t.interval or (0, 0),
            t.violated,
        )
        for t in tests
    ]
    return interval_plot(rows, "association, on the scale of a partial correlation", "Associations")


def _adjustment(report: Report) -> str:
    g = report.graph
    if not (g.exposure and g.outcome):
        return "Mark an exposure and an outcome in the diagram to get adjustment sets."
    try:
        sets = str(adjustment_sets(g))
        return f"{check_adjustment(g)}\n\n{sets}" if g.adjusted else sets
    except DaglensError as error:  # the marks contradict each other
        return str(error)
