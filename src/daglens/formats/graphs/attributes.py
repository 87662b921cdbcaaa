"""Which attributes are marks or directions, and so which others a format has no place for."""

from collections.abc import Container, Mapping

from daglens.errors import listed, nearest, quoted
from daglens.formats.notices import warn
from daglens.graphs.classes.ends import CIRCLE, HEAD, TAIL, symbol_of
from daglens.graphs.diagram import MARKS, Attributes, Diagram

FLAG = "1"  # the value of an attribute that is written without one
MARK_WORDS = {mark: mark for mark in MARKS} | {"unobserved": "latent"}
# Elsewhere these mean other things: in DOT, `target` is the window that a link opens in.
DAGITTY_MARK_WORDS = MARK_WORDS | {
    "e": "exposure",
    "source": "exposure",
    "o": "outcome",
    "target": "outcome",
    "l": "latent",
    "u": "latent",
    "a": "adjusted",
    "s": "selected",
}
OBSERVED = "observed"  # DoWhy's observed="no" is the latent mark

# Which ends have an arrowhead, as (tail, head).
_HEADS = {
    "forward": (False, True),
    "back": (True, False),
    "both": (True, True),
    "none": (False, False),
}
_DIRECTIONS = {"->": "forward", "<-": "back", "<->": "both", "--": "none"}
END_KEYS = ("dir", "arrowtail", "arrowhead")


def is_true(value: str) -> bool:
    return value.strip().lower() not in ("", "0", "0.0", "false", "no")


def misspelt_mark(key: str, value: str) -> str | None:
    return nearest(key, MARKS, cutoff=0.75) if value == FLAG else None


def drawn_symbol(symbol: str, attributes: Attributes) -> str:
    """The edge that Graphviz draws for `symbol`. A circle, as a PAG has, is an `o`."""
    tail, head = _HEADS.get(attributes.get("dir", "").lower(), _HEADS[_DIRECTIONS[symbol]])

    def end(key: str, is_drawn: bool) -> str:
        shape = attributes.get(key, "").lower()
        return CIRCLE if shape == "odot" else HEAD if is_drawn and shape != "none" else TAIL

    return symbol_of(end("arrowtail", tail), end("arrowhead", head))


def is_plain(key: str, value: str, mark_words: Container[str] = MARK_WORDS) -> bool:
    """Whether a node's attribute would be read back as just that."""
    is_special = key.lower() in mark_words or key.lower() == OBSERVED or key == "pos"
    return not (is_special or misspelt_mark(key, value))


def written_attributes(
    graph: Diagram, name: str, mark_words: Mapping[str, str] = MARK_WORDS
) -> dict[str, str]:
    """A node's marks, position and other attributes: the inverse of `Draft.describe_node`."""
    attributes = {mark: FLAG for mark in MARKS if name in getattr(graph, mark)}
    if name in graph.positions:
        attributes["pos"] = ",".join(repr(value) for value in graph.positions[name])
    own = graph.node_attributes.get(name, {})
    return attributes | {k: v for k, v in own.items() if is_plain(k, v, mark_words)}


def warn_of_clashes(
    graph: Diagram, mark_words: Container[str], edge_keys: Container[str], format_name: str
) -> None:
    """For the attributes that a writer leaves out, since they would change the graph."""
    keys = [
        key
        for own in graph.node_attributes.values()
        for key, value in own.items()
        if not is_plain(key, value, mark_words)
    ]
    keys += [key for own in graph.edge_attributes.values() for key in own if key in edge_keys]
    if keys:
        names = listed(map(quoted, dict.fromkeys(keys)))
        warn(f"Attributes named {names} mean something else in {format_name}, and are left out.")
