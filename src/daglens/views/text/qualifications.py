"""What a reader of a check's verdict must also know. Each is said only where it applies."""

from collections import defaultdict
from statistics import median

import numpy as np

from daglens.checking.check import Report
from daglens.errors import counted, listed
from daglens.stats.design.groupings import CLUSTERS, TIME, naming_advice
from daglens.stats.independence.result import MISSINGNESS, IndependenceResult
from daglens.stats.multiplicity import holm
from daglens.tables.options import DesignColumns
from daglens.views.text.graphs import TETRADS_ASSUME
from daglens.views.text.words import formula, p_phrase, percent

_NOTABLE_HOLES, _SLIGHT, _MOST_NOTES = 0.05, 0.1, 5
_Reason = tuple[str, tuple[str, ...]]  # an allowance's kind and columns
_WHY = {
    CLUSTERS: "The rows are grouped by {}: those of one group are alike, and so count for less "
    "than independent rows.",
    TIME: "Rows that are neighbours in the order of {} are alike, and so count for less than "
    "independent rows.",
    MISSINGNESS: "Whether a row is complete depends on {}, which by itself relates variables in "
    "the complete rows.",
}


def allowance_notes(report: Report) -> list[str]:
    """For each grouping, order or cause of missing values that has taken a violation away."""
    cleared = defaultdict[tuple[_Reason, ...], list[IndependenceResult]](list)
    for results in (report.tests, report.tetrads):
        if any(result.allowances for result in results):
            before = holm(np.array([_p_before(result) for result in results]))
            for result, p in zip(results, before.tolist(), strict=True):
                if result.allowances and p <= report.alpha and not result.violated:
                    cleared[tuple((a.kind, a.columns) for a in result.allowances)].append(result)
    by_count = sorted(cleared.items(), key=lambda item: (-len(item[1]), item[0]))
    return [_allowance_note(*item) for item in by_count[:_MOST_NOTES]]


def _p_before(result: IndependenceResult) -> float:
    if result.allowances:
        return result.allowances[0].p_before
    return np.nan if result.p_value is None else result.p_value


def _allowance_note(reasons: tuple[_Reason, ...], cleared: list[IndependenceResult]) -> str:
    first = min(cleared, key=_p_before)
    after = "no test" if first.p_value is None else p_phrase(first.p_value)
    example = f"{formula(first.statement)}: {p_phrase(_p_before(first))} before, {after} after"
    sentences = [_WHY[kind].format(listed(columns)) for kind, columns in reasons]
    sentences.append(
        f"Allowing for that removes {counted(len(cleared), 'would-be violation')} "
        f"({'such as ' * (len(cleared) > 1)}{example})."
    )
    kind, columns = reasons[0]
    if kind != MISSINGNESS:
        sentences.append(
            f"{listed(columns)} may instead stand for a common cause that the diagram lacks."
        )
        return naming_advice(" ".join(sentences), kind, columns)
    return " ".join(sentences)


def design_phrase(report: Report) -> str:
    """The design that the user named, as a sentence with a space before it; or nothing."""
    words = design_words(report.design)
    return f" They are {words}." if words else ""


def design_words(design: DesignColumns) -> str:
    words = {"cluster": "clustered by", "weights": "weighted by", "time": "in order of"}
    return listed(
        f"{words.get(role, 'in strata of')} {name}" for role, name in design.named.items()
    )


def room_note(report: Report) -> list[str]:
    """How large an association the statements that were not rejected could still hide."""
    room = {t.statement: t.could_hide for t in report.tests if not t.violated and t.could_hide}
    if not room:
        return []
    widest = max(room, key=room.__getitem__)
    if len(room) == 1:
        return [f"{formula(widest)} could still hide an association of {room[widest]:.2f}."]
    return [
        f"Those not rejected could still hide associations of {median(room.values()):.2f} "
        f"typically, and of {room[widest]:.2f} at most ({formula(widest)})."
    ]


def caveat(report: Report) -> str:
    tested_tetrads = any(result.p_value is not None for result in report.tetrads)
    if not report.violations:
        if not (tested_tetrads or any(test.p_value is not None for test in report.tests)):
            return "The data says nothing for or against the diagram."
        return "This does not show that the diagram is right: other diagrams imply the same." + (
            f" {TETRADS_ASSUME}" * tested_tetrads
        )
    sentences = []
    if failed := [test for test in report.tests if test.violated]:
        sentences.append(
            "A failed independence points to a missing arrow or hidden common cause, or an arrow "
            "the wrong way round."
        )
        sentences += [f"So can {each}." for each in sorted({t.caveat for t in failed if t.caveat})]
        fewest = min(failed, key=lambda test: test.n)
        if (dropped := 1 - fewest.n / report.total) >= _NOTABLE_HOLES:
            sentences.append(
                f"The test of {formula(fewest.statement)} left out {percent(dropped)} of the rows "
                "as incomplete, which misleads if a value is missing because of what it is."
            )
    if tested_tetrads:
        if any(result.violated for result in report.tetrads):
            sentences.append(
                "A failed tetrad points to items that measure more than their latent, or that "
                "share a cause."
            )
        sentences.append(TETRADS_ASSUME)
    if (
        largest := max(abs(t.effect) for t in report.violations)
    ) < _SLIGHT and not report.tolerance:
        sentences.append(
            f"With {report.total:,} observations even slight associations show, and the largest "
            f"here is {largest:.2f}. --tolerance {_SLIGHT} asks only about those over {_SLIGHT}."
        )
    return " ".join(sentences)
