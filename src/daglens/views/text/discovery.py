"""What discovery found, as text."""

from collections.abc import Sequence

from daglens.discovery.comparison import Comparison
from daglens.discovery.reasons import ABSENT, CONFLICT, DIRECTED, HIDDEN_CAUSE, UNDIRECTED, Reason
from daglens.discovery.result import Discovery
from daglens.errors import counted, listed
from daglens.views.text.describe import text_view
from daglens.views.text.words import (
    bullets,
    grid,
    headed,
    paragraph,
    percent,
    sections,
    shown,
    the_rest,
)

ASSUMPTIONS = (
    "This assumes that no common cause is hidden and that no effects cancel. An undirected edge "
    "(--) may point either way. Take the result as a suggestion, to be judged on subject knowledge."
)


def _edge(pair: tuple[str, str], symbol: str) -> str:
    return f"{shown(pair[0])} {symbol} {shown(pair[1])}"


def edges_of(found: Discovery) -> list[tuple[tuple[str, str], str]]:
    return [(p, "->") for p in found.directed] + [(p, "--") for p in found.undirected]


@text_view.register(Discovery)
def discovery(found: Discovery, limit: int = 200) -> str:

    edges = edges_of(found)
    source = (
        f"{counted(found.n, 'observation')}, alpha = {found.alpha:g}" if found.n else found.test
    )
    title = (
        f"Found {counted(len(found.directed), 'arrow')} and "
        f"{counted(len(found.undirected), 'undirected edge')} among "
        f"{counted(len(found.nodes), 'variable')} ({source})."
    )
    rows = [[_edge(pair, symbol), *_shares(found, pair, symbol)] for pair, symbol in edges[:limit]]
    if found.stability is not None and rows:
        rows.insert(0, ["", "joined in", "so directed in"])
    more = the_rest(edges, limit)
    conflicts = [f"{_edge(pair, 'and')}: {found.why(*pair).text}." for pair in found.conflicts]
    return sections(
        [paragraph(title)],
        [*grid(rows, (1, 2)), *more],
        [
            "Directions that conflict:",
            *bullets(conflicts, max(limit // 20, 1)),
            paragraph(HIDDEN_CAUSE),
        ]
        if conflicts
        else [],
        headed("Notes:", bullets(notes(found), limit)),
        [paragraph(ASSUMPTIONS)],
    )


def notes(found: Discovery) -> list[str]:
    joined = {name for pair, _ in edges_of(found) for name in pair}
    lines = list(found.notices)
    if alone := [name for name in found.nodes if name not in joined]:
        lines.append(f"Joined to nothing: {listed(alone)}.")
    if found.untested:
        pairs = listed(_edge(pair, "--") for pair in found.untested)
        lines.append(f"No test was possible for {pairs}. Such a pair stays joined.")
    if found.limit_reached:
        lines.append(
            f"The search stopped at conditioning sets of {counted(found.max_given, 'variable')}. "
            "Going further (--max-given) might remove more edges."
        )
    return lines


def _shares(found: Discovery, pair: tuple[str, str], symbol: str) -> list[str]:
    if found.stability is None:
        return []
    if not (shares := found.stability.get((min(pair), max(pair)))):
        return ["0%", ""]
    directed = shares.forwards if pair[0] < pair[1] else shares.backwards
    return [percent(shares.joined), percent(directed) if symbol == "->" else ""]


@text_view.register(Reason)
def reason(found: Reason) -> str:
    symbol = {DIRECTED: "->", UNDIRECTED: "--"}.get(found.kind, "and")
    lead = {ABSENT: " are not joined", CONFLICT: " are in conflict"}.get(found.kind, "")
    return paragraph(f"{_edge(found.pair, symbol)}{lead}: {found.text}.", "    ", "")


@text_view.register(Comparison)
def comparison(found: Comparison, limit: int = 30) -> str:
    def line(title: str, pairs: Sequence[tuple[str, str]], symbol: str) -> str:
        edges = listed((_edge(pair, symbol) for pair in pairs), limit) or "none"
        return paragraph(f"{title} ({len(pairs):,}): {edges}", "    ", "  ")

    lines = [
        f"Beside your diagram, as equivalence classes (distance {found.distance:,}):",
        line("Shared", found.shared, "->"),
        line("Missing: yours, and not found", found.missing, "->"),
        line("Extra: found, and not yours", found.extra, "--"),
        line("Reversed: found the other way", found.reversed, "->"),
    ]
    if found.one_sided:
        lines.append(line("Shared, but directed in only one class", found.one_sided, "->"))
    if found.confounded:
        lines.append(line("Explained by your hidden variables", found.confounded, "--"))
    if found.left_out:
        lines.append(paragraph(f"Only one of the two has {listed(found.left_out)}.", "  "))
    return "\n".join(lines)
