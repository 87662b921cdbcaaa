"""Repairs, in words."""

from collections import defaultdict
from collections.abc import Sequence

from daglens.checking.repairs.edits import ADD, CONFOUND, REVERSE, Edit
from daglens.checking.repairs.result import Option, Repair, Repairs
from daglens.errors import counted, listed
from daglens.statement import Tetrad
from daglens.views.text.describe import text_view
from daglens.views.text.words import braces, bullets, formula, headed, paragraph, sections

CAUTION = (
    "Repairs are suggestions from the same data. Judge them on subject knowledge, and check the "
    "edited diagram again, on new data if you can."
)
_SAY_THE_ORDER = (
    "Where the data cannot choose a direction, the edit that best fits your drawing is named "
    "first. --tier (tiers=) says which variables come earlier."
)
_MOST_INSTRUMENTS = 3


@text_view.register(Edit)
def edit_phrase(edit: Edit) -> str:
    return {
        ADD: f"add {edit.tail} -> {edit.head}",
        CONFOUND: f"add a hidden common cause {edit.tail} <-> {edit.head}",
        REVERSE: f"reverse {edit.head} -> {edit.tail}",
    }[edit.kind]


@text_view.register(Repair)
def choice_sentence(repair: Repair) -> str:
    phrase = listed((edit_phrase(option.edit) for option in repair.options), last="or")
    return (
        phrase[0].upper()
        + phrase[1:]
        + (" (no data can tell these apart)." if repair.options[1:] else ".")
    )


def explains_sentence(repair: Repair, violations: int, most: int = 2) -> str:
    count = len(repair.explains)
    if count < violations:
        share = f"{count:,} of the {violations:,} violations"
    else:
        share = {1: "the violation", 2: "both violations"}.get(count, f"all {count:,} violations")
    if all(isinstance(statement, Tetrad) for statement in repair.explains):
        return f"Explains {share}, by the correlation of {listed(repair.pair)}."
    named = "; ".join(map(formula, repair.explains[:most])) + ("; ..." if count > most else "")
    catch = f". But it implies {formula(repair.breaks[0])}, which fails." if repair.breaks else ""
    return f"Explains {share}: {named}{catch}"


def consequence(option: Option, adjustment: frozenset[str]) -> str:
    def action(names: frozenset[str]) -> str:
        return braces(names) if names else "nothing"

    current = (
        f"adjusting for {action(adjustment)}" if len(adjustment) <= 3 else "your adjustment set"
    )
    if option.adjustment_valid:
        return f"{current} is still valid"
    instead = (
        "no set would do"
        if option.adjust_for is None
        else f"adjust for {action(option.adjust_for)}"
    )
    return f"{current} is NOT valid: {instead}"


def instrument_sentences(option: Option, found: Repairs) -> list[str]:
    """Of instruments that are lost, or need another set. If there is no adjustment set, of all."""
    left, said = {each.variable: each.given for each in option.instruments}, []
    for drawn in found.instruments:
        name, given = drawn.variable, left.get(drawn.variable)
        if given is None:
            said.append(f"{name} is NO longer an instrument")
        elif found.adjustment is None:
            where = f" if you now adjust for {braces(given)}" if given != drawn.given else ""
            said.append(f"{name} is still an instrument{where}")
    return sorted(said, key=lambda sentence: "NO longer" not in sentence)[:_MOST_INSTRUMENTS]


def consequence_sentences(repair: Repair, found: Repairs) -> list[str]:
    options = (*repair.options, *repair.alternatives)
    edits = defaultdict[str, list[str]](list)
    for option in options:
        adjusting = [] if found.adjustment is None else [consequence(option, found.adjustment)]
        edits["; ".join(adjusting + instrument_sentences(option, found))].append(
            edit_phrase(option.edit)
        )
    if len(edits) == 1:
        return [f"For your effect, {text}." for text in edits if text]
    return [f"If you {listed(some, last='or')}, {text}." for text, some in edits.items() if text]


def alternatives_sentences(repair: Repair) -> list[str]:
    if not repair.alternatives:
        return []
    others = listed((edit_phrase(option.edit) for option in repair.alternatives), last="or")
    return [f"The data cannot choose: it would explain as much to {others}."]


def repair_details(repair: Repair, found: Repairs) -> list[str]:
    return [*alternatives_sentences(repair), *consequence_sentences(repair, found)]


def closing_sentence(shown: Sequence[Repair]) -> str:
    is_open = any(repair.options[1:] or repair.alternatives for repair in shown)
    return f"{_SAY_THE_ORDER} {CAUTION}" if is_open else CAUTION


def sequence_sentence(found: Repairs) -> str:
    left = counted(found.remaining, "violation") if found.remaining else "no violation"
    if len(found.steps) == 1 and found.steps[0].pair != found[0].pair:
        return f"One edit leaves {left}: {edit_phrase(found.steps[0].options[0].edit)}."
    if len(found.steps) < 2:
        return f"The first edit leaves {left}."
    steps = "; ".join(edit_phrase(step.options[0].edit) for step in found.steps)
    return f"One edit is not enough. In turn, these leave {left}: {steps}."


@text_view.register(Repairs)
def _with_notices(found: Repairs, limit: int = 10) -> str:
    return sections([repairs_text(found, limit)], headed("Notices:", bullets(found.notices)))


def repairs_text(found: Repairs, limit: int = 10) -> str:
    if not found:
        return (
            "No allowed edit explains a violation."
            if found.violations
            else "There is no violation to repair."
        )
    lines = ["What to change, best first:"]
    for number, repair in enumerate(found[:limit], 1):
        details = [
            explains_sentence(repair, found.violations),
            *repair_details(repair, found),
        ]
        lines += [
            paragraph(choice_sentence(repair), "    ", f"{number:>2}. "),
            *(paragraph(d, "    ") for d in details),
        ]
    return sections(
        lines, [paragraph(sequence_sentence(found))], [paragraph(closing_sentence(found[:limit]))]
    )


@text_view.register(Option)
def option_phrase(option: Option) -> str:
    return edit_phrase(option.edit)
