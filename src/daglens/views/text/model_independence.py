"""Independence in a model, faithfulness and the power of a check, as text."""

from collections.abc import Sequence
from textwrap import shorten
from typing import Any

from daglens.errors import counted
from daglens.views.text.words import (
    View,
    bullets,
    formula,
    grid,
    number,
    paragraph,
    sections,
    the_rest,
)


def independence(found: Any) -> str:
    verdict = f"holds, {found.proof}" if found else f"does not hold: {found.proof}"
    return paragraph(f"{formula(found.statement)} {verdict}.", "  ", "")


def _searched(found: Any) -> str:
    sets = f"of up to {counted(found.max_given, 'variable')}"
    return (
        f"every conditioning set ({sets})" if found.complete else f"conditioning sets {sets} only"
    )


def _cause(cause: Any) -> list[str]:
    if cause is None:
        return ["    No single cause can be named."]
    several = len({effect.source for effect in cause.paths}) > 1

    def product(effect: Any) -> str:
        factors = " * ".join(f"({number(k)})" if k < 0 else number(k) for k in effect.coefficients)
        text = (
            f"{factors} = {number(effect.product)}" if " * " in factors else number(effect.product)
        )
        return (
            text + f", times the variance of {effect.source}, {number(effect.variance)}" * several
        )

    rows = grid([[effect.path.text, product(effect)] for effect in cause.paths])
    return [paragraph(f"Cause: {cause.text}.", "    "), *(f"    {row}" for row in rows)]


def unfaithful(found: Any) -> str:
    return "\n".join([formula(found), *_cause(found.cause)])


def unfaithfulness(found: Any, limit: int = 30) -> str:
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
        ["These cannot be decided exactly:", *undecided] if undecided else [],
        [f"Searched: {_searched(found)}."],
    )


def _checks(title: str, checks: Sequence[Any], limit: int) -> list[str]:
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


def markov(found: Any, limit: int = 30) -> str:
    return sections(
        _checks("Local Markov property", found.local, limit),
        _checks(f"Global Markov property, for pairs and {_searched(found)}", found.pairs, limit),
    )


def power(found: Any, limit: int = 10) -> str:
    if not found.statements:
        return "Power: nothing could be tested, so no missing arrow would show, however strong."
    worst, best = found.statements[0].effect, found.statements[-1].effect
    spread = f" (from {best:.2f} to {worst:.2f})" * (f"{best:.2f}" != f"{worst:.2f}")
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


VIEWS: dict[str, View] = {
    "Independence": independence,
    "Unfaithful": unfaithful,
    "Unfaithfulness": unfaithfulness,
    "MarkovProperties": markov,
    "Power": power,
}
