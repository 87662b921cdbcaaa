"""What hides an effect, and which one hidden cause stands in the way."""

from dataclasses import dataclass

from daglens.errors import listed
from daglens.graphs.diagram import Edge
from daglens.graphs.latent_projection import HiddenCause
from daglens.identification.formulas.estimand import Question
from daglens.identification.routes.districts import Decomposition, narrowed


@dataclass(frozen=True)
class Hedge:
    """Variables that are joined both by hidden causes and by arrows, with none to spare."""

    variables: frozenset[str]
    hidden_causes: tuple[str, ...]  # a latent's name, or such as "a <-> b"
    edges: tuple[Edge, ...]  # of the diagram, among the variables and their latent causes
    reason: str
    remedies: tuple[str, ...]  # any one of these, if measured or ruled out, identifies the effect


def hedge_of(parts: Decomposition, asked: Question) -> Hedge:
    g, projection = parts.graph, parts.projection
    members = _smallest(parts)
    shared = {cause for name in members for cause in projection.hidden_causes[name]}
    causes = sorted((c for c in shared if len(c.effects & members) > 1), key=lambda c: c.ends)
    latents = g.ancestors(members, avoiding=projection.rank) & g.latent
    # Only those on a chain from a member, or from a common cause, play a part.
    sources = members.union(*(cause.ends for cause in causes))
    latents &= g.descendants(sources, avoiding=projection.rank)
    arcs, drawn = {cause.ends for cause in causes}, members | latents
    edges = [(a, "->", b) for a, b in sorted(g.edges) if a in drawn and b in drawn]
    edges += [(a, "<->", b) for a, b in sorted(g.bidirected) if (a, b) in arcs]
    return Hedge(
        members,
        tuple(cause.text for cause in causes),
        tuple(edges),
        _reason(members, members - parts.relevant, causes, asked),
        _remedies(parts, asked, latents, set(causes)),
    )


def _remedies(
    parts: Decomposition, asked: Question, latents: frozenset[str], causes: set[HiddenCause]
) -> tuple[str, ...]:
    """A remedy must break this hedge, so only its own `latents` and `causes` are tried."""
    g, projection = parts.graph, parts.projection
    if asked.given:  # a cause outside the hedge may be all that makes what is given matter
        causes = causes.union(*(projection.hidden_causes[name] for name in parts.relevant))
        latents |= g.ancestors(parts.relevant, avoiding=projection.rank) & g.latent
    measured = (
        name
        for name in latents
        if not Decomposition.of(g.replace(latent=g.latent - {name}), *asked[:3]).hedge
    )
    # To measure the cause behind a `<->` helps just as much as to rule it out.
    ruled_out = (
        cause.text
        for cause in causes
        if cause.ends[1:] and not Decomposition.of(g, *asked[:3], projection.without(cause)).hedge
    )
    return (*sorted(measured), *sorted(ruled_out))


def _smallest(parts: Decomposition) -> frozenset[str]:
    """Leave out each variable in turn, if a hedge is still there without it."""
    projection, members = parts.projection, parts.hedge
    assert members is not None
    for name in projection.ordered(members):
        rest = members - {name}
        for district in projection.districts(rest & parts.relevant) if name in members else ():
            if (found := narrowed(projection, district, rest)[-1]) != district:
                members = found
                break
    return members


def _reason(
    members: frozenset[str], held: frozenset[str], causes: list[HiddenCause], asked: Question
) -> str:
    x = listed(sorted(held & asked.exposure or held))
    others = listed(sorted(members - (held & asked.exposure or held)))
    hidden = listed(cause.text for cause in causes)
    subject = f"The hidden causes {hidden} tie" if causes[1:] else f"The hidden cause {hidden} ties"
    goal = (
        ""
        if members - held <= asked.outcome
        else f", on the way to {listed(sorted(asked.outcome))}"
    )
    if asked.given and goal:
        goal += " or to what is given"
    return (
        f"{subject} {x} to {others}, and arrows join the same variables{goal}. No data on the "
        "observed variables can tell what the arrows carry from what the hidden causes do."
    )
