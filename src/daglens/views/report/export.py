"""A check's report as a self-contained page, a data frame or a file."""

import json
import platform
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path

import jinja2
import polars as pl

from daglens._util.files import PathLike, spreadsheet_text, write_text
from daglens.checking.check import Report
from daglens.errors import DaglensError, LimitError, printable, quoted
from daglens.formats.tables import write_frames
from daglens.identification.adjustment import adjustment_sets
from daglens.identification.adjustment_check import check_adjustment
from daglens.statement import Tetrad
from daglens.views.drawing.diagram import draw_violations
from daglens.views.drawing.effect_plot import effect_plot
from daglens.views.text import checking as report_text
from daglens.views.text import qualifications
from daglens.views.text import repairs as repair_text
from daglens.views.text.words import commas, paragraph

_MOST_PLOTTED, _MOST_DESCRIBED, _MOST_ROWS = 30, 10, 2_000
_SCHEMA = {
    **dict.fromkeys(["x", "y", "given", "method"], pl.String),
    **dict.fromkeys(["n", "df"], pl.Int64),
    **dict.fromkeys(["statistic", "p_value", "p_adjusted", "effect", "low", "high"], pl.Float64),
    "violated": pl.Boolean,
    "reason": pl.String,
}


def report_frame(report: Report, escape: Callable[[str], str] = str) -> pl.DataFrame:
    """`escape` is applied to whatever holds users' text."""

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


def report_ending(path: PathLike) -> str:
    if (ending := Path(path).suffix.lower()) not in (".html", ".htm", ".csv", ".json"):
        raise DaglensError(f"A report is saved as .html, .csv or .json, not as {quoted(path)}.")
    return ending


def save_report(report: Report, path: PathLike) -> None:
    if (ending := report_ending(path)) == ".csv":
        write_frames(iter([report_frame(report, spreadsheet_text)]), path)
    else:
        write_text(path, json.dumps(report.to_dict()) if ending == ".json" else report_html(report))


def report_html(report: Report, whole_page: bool = True) -> str:
    ranked = report_text.ranked(report)
    plotted = [test for test in ranked if test.p_value is not None][:_MOST_PLOTTED]
    violations = report.violations
    described = report_text.leading_violations(report, _MOST_DESCRIBED)
    drawn = [t.focus or t.statement for t in described if not isinstance(t.statement, Tetrad)]
    try:
        diagram = draw_violations(report.graph, drawn).svg
    except LimitError:
        diagram = None
    libraries = ", ".join(
        f"{name} {version(name)}" for name in ("daglens", "numpy", "scipy", "polars", "numba")
    )
    return _template().render(
        whole_page=whole_page,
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
        plot=effect_plot(plotted) if plotted else None,
        plotted=len(plotted),
        rows=ranked[
            : min(_MOST_ROWS, len(report.tests) + len(violations) + 50) if whole_page else 50
        ],
        inseparable=list(map(paragraph, report_text.unreached_note(report))),
        adjustment=_adjustment(report),
        versions=f"{libraries}, Python {platform.python_version()}",
    )


def _adjustment(report: Report) -> str:
    g = report.graph
    if not (g.exposure and g.outcome):
        return "Mark an exposure and an outcome in the diagram to get adjustment sets."
    try:
        sets = str(adjustment_sets(g))
        return f"{check_adjustment(g)}\n\n{sets}" if g.adjusted else sets
    except DaglensError as error:  # the marks contradict each other
        return str(error)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("daglens.views.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    return environment.get_template("report.html")
