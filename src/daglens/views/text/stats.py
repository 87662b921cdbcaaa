"""The result of one test, as text."""

from daglens.errors import listed
from daglens.stats.design.groupings import CLUSTERS, TIME
from daglens.stats.independence.result import MISSINGNESS, Allowance, IndependenceResult
from daglens.views.text.describe import text_view
from daglens.views.text.words import bullets, formula, headed, p_phrase, paragraph, sections


def allowance_phrase(allowance: Allowance) -> str:
    columns = listed(allowance.columns)
    return {
        CLUSTERS: f"rows being grouped by {columns}",
        TIME: f"rows being a series in {columns}",
        MISSINGNESS: f"values being missing depending on {columns}",
    }[allowance.kind]


@text_view.register(IndependenceResult)
def result_text(test: IndependenceResult) -> str:
    return sections([_outcome(test)], headed("Notices:", bullets(test.notices)))


def _outcome(test: IndependenceResult) -> str:
    if test.p_value is None:
        return paragraph(f"{formula(test.statement)} cannot be tested: {test.reason}.")
    low, high = test.interval or (0, 0)
    outcome = "fails" if test.violated else "is not rejected"
    return paragraph(
        f"{formula(test.statement)} {outcome}: {p_phrase(test.p_value)}, "
        f"association {test.effect:.2f} "
        f"(95% interval {low:.2f} to {high:.2f}), n = {test.n:,} ({test.method}, statistic "
        f"{test.statistic:.5g})."
        + "".join(f" It allows for {allowance_phrase(a)}." for a in test.allowances)
    )
