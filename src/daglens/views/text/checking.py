"""The report of a check, in words that a non-statistician reads in ten seconds."""

from collections import Counter
from collections.abc import Sequence
from itertools import product

from daglens.checking.check import Report
from daglens.checking.power import Power
from daglens.errors import ClosedClusterError, counted, listed
from daglens.graphs.diagram import DAG, one_dag_needed
from daglens.graphs.separation.tetrads import MOST_FOR_ALL, indicators
from daglens.statement import Tetrad
from daglens.stats.independence.result import Driver, IndependenceResult
from daglens.tables.table import Column
from daglens.views.text.describe import text_view
from daglens.views.text.graphs import inseparable_note
from daglens.views.text.qualifications import allowance_notes, caveat, design_phrase, room_note
from daglens.views.text.repairs import repairs_text
from daglens.views.text.stats import allowance_phrase
from daglens.views.text.words import (
    bullets,
    formula,
    grid,
    headed,
    p_phrase,
    p_text,
    paragraph,
    percent,
    sections,
    shown,
    the_rest,
)

_STRENGTHS = ((0.5, "strong"), (0.3, "moderate"), (0.1, "weak"), (0.0, "very weak"))


def _outcome(results: Sequence[IndependenceResult], noun: str, tolerance: float) -> str | None:
    tested, failed = sum(t.p_value is not None for t in results), sum(t.violated for t in results)
    by = f" by more than {tolerance:g}" if tolerance else ""
    if tested < 2:
        return (
            f"the one {noun} tested {'fails' if failed else 'does not fail'}{by}"
            if tested
            else None
        )
    verb = "fail" if failed > 1 else "fails"
    return f"{f'{failed:,}' if failed else 'none'} of the {tested:,} {noun}s tested {verb}{by}"


def verdict_reason(report: Report) -> str:
    families = {"independence": report.tests, "tetrad": report.tetrads}
    outcomes = (_outcome(results, noun, report.tolerance) for noun, results in families.items())
    if said := ", and ".join(filter(None, outcomes)):
        return f"the data contradicts the diagram; {said}." if report.violations else f"{said}."
    if report.tests or report.tetrads:
        return "this table cannot test any independence that the diagram implies."
    return "the diagram implies no independence among its observed variables."


def verdict_sentence(report: Report) -> str:
    return f"{report.verdict.upper()}: {verdict_reason(report)}"


def strength(effect: float) -> str:
    return next(word for least, word in _STRENGTHS if round(abs(effect), 2) >= least)


def violation_sentence(test: IndependenceResult) -> str:
    s = test.focus or test.statement
    if isinstance(s, Tetrad):
        a, b, c, d = map(shown, s.names)
        return f"One common cause does not account for how {a} and {b} relate to {c} and {d}."
    x, y, given = (sorted(map(shown, side)) for side in (s.x, s.y, s.given))
    where = f" even at the same {listed(given)}" if given else ""
    return f"{listed(x)} and {listed(y)} are related{where}."


def measures(test: IndependenceResult) -> str:
    assert test.p_adjusted is not None
    return (
        f"Association {test.effect:.2f} ({strength(test.effect)}), adjusted "
        f"{p_phrase(test.p_adjusted)}, n = {test.n:,}, {method_phrase(test)}."
    )


def method_phrase(test: IndependenceResult) -> str:
    return ", allowing for ".join([test.method, *map(allowance_phrase, test.allowances)])


def driver_sentence(report: Report, test: IndependenceResult, driver: Driver) -> str:
    """Compares rates of the variable that is further downstream, as a reader expects."""
    statement = test.focus or test.statement
    (first,), (second,) = sorted([statement.x, statement.y], key=min)
    cause, effect = (first, driver.x_level, driver.n_x), (second, driver.y_level, driver.n_y)
    dag = report.graph.representative
    if dag.depth(first) > dag.depth(second):
        cause, effect = effect, cause
    levels = next(column.levels for column in report.columns if column.name == cause[0])
    others = "the others"
    if len(levels) == 2:
        others = f"those with {cause[0]} = {levels[1 - levels.index(cause[1])]}"
    rate, other_rate = driver.n_both / cause[2], (effect[2] - driver.n_both) / (driver.n - cause[2])
    rates = [percent(rate), percent(other_rate)]
    if rates[0] == rates[1]:
        rates = [f"{rate:.2%}", f"{other_rate:.2%}"]
    contrast = (
        f"{effect[0]} = {effect[1]} for {rates[0]} of those with {cause[0]} = {cause[1]}, "
        f"against {rates[1]} of {others}."
    )
    if not driver.stratum:
        return contrast
    where = listed(f"{name} = {level}" for name, level in driver.stratum)
    return f"Where {where} (n = {driver.n:,}; {percent(driver.share)} of the evidence): {contrast}"


def details(report: Report, test: IndependenceResult) -> list[str]:
    """What a violation looks like in the data."""
    if isinstance(test.statement, Tetrad):
        return [f"The diagram implies {formula(test.statement)}, but {test.pattern}."]
    sentences = [driver_sentence(report, test, driver) for driver in test.drivers]
    sentences += [f"Pattern: {test.pattern}."] if test.pattern else []
    return sentences + ([f"This breaks {formula(test.statement)}."] if test.focus else [])


def tallies(report: Report) -> list[str]:
    lines = []
    for noun, results in (("independence", report.tests), ("tetrad", report.tetrads)):
        failed, untested = sum(t.violated for t in results), sum(t.p_value is None for t in results)
        lines += [
            f"Of {counted(len(results), f'implied {noun}')}: {failed:,} failed, "
            f"{len(results) - failed - untested:,} not rejected, {untested:,} could not be tested."
        ] * bool(results)
    if report.tetrads and (count := len(indicators(report.graph.representative))) > MOST_FOR_ALL:
        lines.append(f"Of {count:,} indicators, only the tetrads within nearby blocks are listed.")
    return lines


def unreached_note(report: Report) -> list[str]:
    """On the pairs without an edge that neither an independence nor a tetrad speaks of."""
    sides = {(t.statement.x, t.statement.y) for t in report.tetrads if t.p_value is not None}
    reached = {frozenset(pair) for x, y in sides for pair in product(x, y)}
    return inseparable_note([pair for pair in report.inseparable if frozenset(pair) not in reached])


def untestable_reasons(report: Report) -> list[str]:
    results = (*report.tests, *report.tetrads)
    reasons = Counter(test.reason for test in results if test.reason)
    example = {test.reason: test.statement for test in results}
    return [
        f"{formula(example[reason]) if count == 1 else counted(count, 'statement')}: {reason}."
        for reason, count in reasons.most_common()
    ]


def size_phrase(report: Report) -> str:
    rows = counted(report.rows, "row")
    return (
        rows if report.rows == report.total else f"{rows}, counting {report.total:,} observations"
    )


def column_cells(column: Column, width: int = 60) -> list[str]:
    levels = f"{counted(len(column.levels), 'level')}: {', '.join(column.levels[:30])}"
    if len(levels) > width:
        levels = levels[: width - 3] + "..."
    kind = "identifier" if column.identifier else column.type
    return [column.name, kind, percent(column.missing), levels if column.levels else ""]


def test_cells(test: IndependenceResult) -> list[str]:
    if test.p_value is None or test.p_adjusted is None:
        return ["untestable", "", "", "", "", f"{test.n:,}", "", formula(test.statement)]
    sizes = [f"{test.effect:.2f}", f"{test.could_hide or 0:.2f}"]
    numbers = [*sizes, p_text(test.p_value), p_text(test.p_adjusted), f"{test.n:,}"]
    result = "FAILS" if test.violated else "not rejected"
    allowed = [listed(each.kind for each in test.allowances)] if test.allowances else []
    return [
        result,
        *numbers,
        ", allowing for ".join([test.method, *allowed]),
        formula(test.statement),
    ]


def ranked(report: Report) -> list[IndependenceResult]:
    return sorted(
        (*report.tests, *report.tetrads),
        key=lambda t: (
            isinstance(t.statement, Tetrad),
            not t.violated,
            t.p_value is None,
            -abs(t.effect),
            0 if t.violated else t.p_value or 0,
        ),
    )


def all_tests(report: Report) -> str:
    heading = ["result", "association", "at most", "p", "adjusted p", "n", "test", "statement"]
    return "\n".join(grid([heading, *map(test_cells, ranked(report))], right=(1, 2, 3, 4, 5)))


def leading_violations(report: Report, most: int) -> list[IndependenceResult]:
    """The largest failed tetrad is among them, however many independences fail."""
    violations = report.violations
    first_tetrad = [test for test in violations if isinstance(test.statement, Tetrad)][:1]
    leading = violations[:most]
    return (
        leading if not first_tetrad or first_tetrad[0] in leading else leading[:-1] + first_tetrad
    )


def _violations(report: Report, limit: int) -> list[list[str]]:
    violations = report.violations
    blocks = []
    for number, test in enumerate(leading_violations(report, limit), 1):
        sentences = details(report, test)
        blocks.append(
            [
                paragraph(violation_sentence(test), "    ", f"{number:>2}. "),
                paragraph(measures(test), "    "),
                *(paragraph(sentence, "      ", "    - ") for sentence in sentences),
            ]
        )
    if len(violations) > 1:
        has_both = len({isinstance(test.statement, Tetrad) for test in violations}) > 1
        order = "Independences, then tetrads; largest" if has_both else "Largest"
        blocks[0].insert(0, f"{order} association first (0 is none, 1 is total):")
    if len(violations) > limit:
        blocks.append([f"... and {len(violations) - limit:,} more (--all lists them)."])
    return blocks


def why_no_repairs(report: Report) -> str | None:
    if (kind := report.graph.kind) != DAG:
        return f"Every diagram of the class is contradicted. {one_dag_needed('A repair', kind)}"
    try:
        report.repairs  # noqa: B018
    except ClosedClusterError as error:
        return f"{error} For repairs, print the report or ask for them before closing it."
    return None


def _repairs(report: Report, limit: int) -> str:
    if reason := why_no_repairs(report):
        return paragraph(reason)
    return repairs_text(report.repairs, 3 if limit <= 5 else limit)


@text_view.register(Report)
def report_text(report: Report, limit: int = 5) -> str:
    columns = [column_cells(column) for column in report.columns]
    most = max(limit, 30)
    more = the_rest(columns, most, "columns")
    return sections(
        [paragraph(verdict_sentence(report))],
        *([paragraph(note)] for note in allowance_notes(report)),
        *_violations(report, limit),
        [
            *tallies(report),
            *bullets(untestable_reasons(report), limit),
            *map(paragraph, [*room_note(report), *unreached_note(report)]),
        ],
        [paragraph(caveat(report))],
        [_repairs(report, limit)] if report.violations else [],
        [
            paragraph(
                f"Data: {size_phrase(report)}.{design_phrase(report)} "
                f"Level {report.alpha:g} over all tests (Holm)."
            ),
            *grid([["variable", "type", "missing", ""], *columns[:most]], right=[2]),
            *more,
        ],
        headed("Notices:", bullets(report.notices, most)),
    )


@text_view.register(Power)
def power(found: Power, limit: int = 10) -> str:
    if not found.statements:
        return "Power: no independence could be tested, so none can show a missing arrow."
    worst, best = found.statements[0].effect, found.statements[-1].effect
    spread = f" (from {best:.2f} to {worst:.2f})" if round(best, 2) != round(worst, 2) else ""
    title = (
        f"Power: to be found {found.chance:.0%} of the time, a missing arrow must leave its ends "
        f"with a partial correlation of about {found.median:.2f}{spread}. Weaker ones may well go "
        "unseen."
    )
    rows = [[formula(s.statement), f"{s.n:,}", f"{s.effect:.3f}"] for s in found.statements[:limit]]
    more = the_rest(found.statements, limit)
    return "\n".join(
        [paragraph(title), *grid([["hardest first", "n", "needs"], *rows], (1, 2)), *more]
    )
