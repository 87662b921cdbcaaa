"""Independence and faithfulness in a model, as text."""

from collections.abc import Sequence
from textwrap import shorten

from daglens.errors import counted
from daglens.models.independence.faithfulness import (
    MarkovCheck,
    MarkovProperties,
    Unfaithful,
    Unfaithfulness,
)
from daglens.models.independence.result import Independence
from daglens.models.independence.unfaithful_causes import PathEffect, UnfaithfulnessCause
from daglens.views.text.describe import text_view
from daglens.views.text.selection import whose_lines
from daglens.views.text.words import (
    bullets,
    formula,
    grid,
    headed,
    number,
    paragraph,
    sections,
    the_rest,
)


@text_view.register(Independence)
def independence(found: Independence) -> str:
    verdict = f"holds, {found.proof}" if found else f"does not hold: {found.proof}"
    sentence = paragraph(f"{formula(found.statement)} {verdict}.", "  ", "")
    return sections([sentence], whose_lines(found.whose))


def _searched(found: Unfaithfulness | MarkovProperties) -> str:
    sets = f"of up to {counted(found.max_given, 'variable')}"
    return (
        f"every conditioning set ({sets})" if found.complete else f"conditioning sets {sets} only"
    )


def _cause(cause: UnfaithfulnessCause | None) -> list[str]:
    if cause is None:
        return ["    No single cause can be named."]
    several = len({effect.source for effect in cause.paths}) > 1

    def product(effect: PathEffect) -> str:
        factors = " * ".join(f"({number(k)})" if k < 0 else number(k) for k in effect.coefficients)
        text = (
            f"{factors} = {number(effect.product)}"
            if effect.coefficients[1:]
            else number(effect.product)
        )
        if several:
            text += f", times the variance of {effect.source}, {number(effect.variance)}"
        return text

    rows = grid([[effect.path.text, product(effect)] for effect in cause.paths])
    return [paragraph(f"Cause: {cause.text}.", "    "), *(f"    {row}" for row in rows)]


@text_view.register(Unfaithful)
def unfaithful(found: Unfaithful) -> str:
    return "\n".join([formula(found), *_cause(found.cause)])


@text_view.register(Unfaithfulness)
def unfaithfulness(found: Unfaithfulness, limit: int = 30) -> str:
    if found:
        title = (
            f"Unfaithful: {counted(len(found), 'independence holds', 'independences hold')} where "
            "the graph has an open path."
        )
    elif found.undecided:
        title = "No independence beyond the graph's was found, but some statements are undecided."
    else:
        title = (
            f"Faithful{'' if found.complete else ' as far as searched'}: every open pair is "
            "dependent."
        )
    lines = [
        line for s in found[:limit] for line in (paragraph(formula(s), "  "), *_cause(s.cause))
    ]
    lines += the_rest(found, limit)
    undecided = bullets([formula(statement) for statement in found.undecided], min(limit, 10))
    return sections(
        [title, *lines],
        headed("These cannot be decided exactly:", undecided),
        [f"Searched: {_searched(found)}."],
        whose_lines(found.whose),
    )


def _checks(title: str, checks: Sequence[MarkovCheck], limit: int) -> list[str]:
    words = {True: "holds", False: "FAILS", None: "too large, or not exact"}
    verified = sum(check.holds is True for check in checks)
    rows = [
        [
            shorten(formula(c.statement), 64, placeholder=" ..."),
            "holds for each on its own" if c.singly else words[c.holds],
        ]
        for c in checks[:limit]
    ]
    tally = (
        f"{verified:,} of {len(checks):,} verified by computation"
        if checks
        else "nothing to verify"
    )
    if singly := sum(check.singly for check in checks):
        tally += f", and {singly:,} larger ones for each variable on its own"
    more = the_rest(checks, limit)
    return [paragraph(f"{title}: {tally}."), *grid(rows), *more]


@text_view.register(MarkovProperties)
def markov(found: MarkovProperties, limit: int = 30) -> str:
    return sections(
        _checks("Local Markov property", found.local, limit),
        _checks(f"Global Markov property, for pairs and {_searched(found)}", found.pairs, limit),
        whose_lines(found.whose),
    )
