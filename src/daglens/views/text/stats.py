"""The result of one test, as text."""

from daglens.stats.independence.result import IndependenceResult
from daglens.views.text.describe import text_view
from daglens.views.text.words import formula, p_phrase, paragraph


@text_view.register(IndependenceResult)
def result_text(test: IndependenceResult) -> str:
    if test.p_value is None:
        return paragraph(f"{formula(test.statement)} cannot be tested: {test.reason}.")
    low, high = test.interval or (0, 0)
    outcome = "fails" if test.violated else "is not contradicted"
    return paragraph(
        f"{formula(test.statement)} {outcome}: {p_phrase(test.p_value)}, effect {test.effect:.2f} "
        f"(95% interval {low:.2f} to {high:.2f}), n = {test.n:,} ({test.method}, statistic "
        f"{test.statistic:.5g})."
    )
