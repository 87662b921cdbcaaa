"""What discovery found, as text."""

from typing import Any

from daglens.errors import counted, listed
from daglens.views.text.words import (
    View,
    bullets,
    grid,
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


def edges_of(found: Any) -> list[tuple[tuple[str, str], str]]:
    return [(p, "->") for p in found.directed] + [(p, "--") for p in found.undirected]


def discovery(found: Any, limit: int = 200) -> str:
    from daglens.discovery.reasons import HIDDEN_CAUSE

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
    heading = [["", "joined in", "so directed in"]] * bool(found.stability is not None and rows)
    more = the_rest(edges, limit)
    conflicts = [f"{_edge(pair, 'and')}: {found.why(*pair).text}." for pair in found.conflicts]
    remarks = notes(found)
    return sections(
        [paragraph(title)],
        [*grid(heading + rows, (1, 2)), *more],
        [
            "Directions that conflict:",
            *bullets(conflicts, max(limit // 20, 1)),
            paragraph(HIDDEN_CAUSE),
        ]
        * bool(conflicts),
        ["Notes:", *bullets(remarks, limit)] * bool(remarks),
        [paragraph(ASSUMPTIONS)],
    )


def notes(found: Any) -> list[str]:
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


def _shares(found: Any, pair: tuple[str, str], symbol: str) -> list[str]:
    if found.stability is None:
        return []
    if not (shares := found.stability.get((min(pair), max(pair)))):
        return ["0%", ""]
    directed = shares.forwards if pair[0] < pair[1] else shares.backwards
    return [percent(shares.joined), percent(directed) if symbol == "->" else ""]


def reason(found: Any) -> str:
    symbol = {"directed": "->", "undirected": "--"}.get(found.kind, "and")
    lead = {"absent": " are not joined", "conflict": " are in conflict"}.get(found.kind, "")
    return paragraph(f"{_edge(found.pair, symbol)}{lead}: {found.text}.", "    ", "")


def comparison(found: Any, limit: int = 30) -> str:
    def line(title: str, pairs: Any, symbol: str) -> list[str]:
        edges = listed((_edge(pair, symbol) for pair in pairs), limit) or "none"
        return [paragraph(f"{title} ({len(pairs):,}): {edges}", "    ", "  ")]

    return "\n".join(
        [
            f"Beside your diagram, as equivalence classes (distance {found.distance:,}):",
            *line("Shared", found.shared, "->"),
            *line("Missing: yours, and not found", found.missing, "->"),
            *line("Extra: found, and not yours", found.extra, "--"),
            *line("Reversed: found the other way", found.reversed, "->"),
            *line("Shared, but directed in only one class", found.one_sided, "->")
            * bool(found.one_sided),
            *line("Explained by your hidden variables", found.confounded, "--")
            * bool(found.confounded),
            *[paragraph(f"Only one of the two has {listed(found.left_out)}.", "  ")]
            * bool(found.left_out),
        ]
    )


VIEWS: dict[str, View] = {"Discovery": discovery, "Reason": reason, "Comparison": comparison}
