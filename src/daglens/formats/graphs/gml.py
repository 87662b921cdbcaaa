"""GML, as DoWhy, networkx and igraph write it: `graph [ directed 1 node [ id 0 ] ... ]`."""

import html
import re
from dataclasses import dataclass, field
from typing import Any

from daglens.errors import ParseError, quoted
from daglens.formats.graphs.networkx import from_parts, to_parts
from daglens.graphs.graph import Graph

# A backslash ends each line of a graph that was copied out of a Python string.
_TOKEN = re.compile(r'(?P<skip>[\s\ufeff]+|#.*|\\(?=\s))|"[^"]*+"|[^\s\[\]"]+|.')
_START = re.compile(r'(?:[\s\ufeff]++|#.*+|(?:Creator|Version)\s++(?:"[^"]*+"|\S++))*+graph\s*\[')
_NODE = re.compile(r'\b(?:node\s*\[\s*\w++|directed)\s++["\w-]')


@dataclass
class _Record:
    """What stands between a pair of brackets. A key may be repeated."""

    offset: int
    values: dict[str, list[str]] = field(default_factory=dict)
    records: dict[str, list["_Record"]] = field(default_factory=dict)

    def plain(self) -> dict[str, str]:
        return {key: ",".join(values) for key, values in self.values.items()}

    def look(self) -> dict[str, str]:
        return self.records["graphics"][0].plain() if "graphics" in self.records else {}


def recognises(text: str) -> bool:
    return bool(_START.match(text) and _NODE.search(text))


def read(text: str) -> Graph:
    graphs = _parse(text).records.get("graph", [])
    if len(graphs) != 1:
        raise ParseError.at(text, graphs[1].offset if graphs else 0, "expected one graph [ ... ].")
    graph = graphs[0]
    names, nodes = _nodes(text, graph)
    edges = [_edge(text, record, names) for record in graph.records.get("edge", [])]
    if edges and graph.plain().get("directed") != "1":
        problem = "this GML graph is undirected. If its edges are arrows, add: directed 1"
        raise ParseError.at(text, graph.offset, problem)
    return from_parts(nodes, edges)


def _nodes(text: str, graph: _Record) -> tuple[dict[str, str], dict[str, dict[str, str]]]:
    """The name for each id, and the attributes for each name."""
    names: dict[str, str] = {}
    nodes: dict[str, dict[str, str]] = {}
    for record in graph.records.get("node", []):
        attributes, look = record.plain(), record.look()
        if (key := attributes.pop("id", None)) is None:
            raise ParseError.at(text, record.offset, "this node needs an id.")
        name = attributes.pop("label", "") or attributes.pop("name", "") or key
        if key in names or name in nodes:
            twice = f"the id {quoted(key)}" if key in names else f"the name {quoted(name)}"
            raise ParseError.at(text, record.offset, f"two nodes have {twice}.")
        if "x" in look and "y" in look:
            attributes["pos"] = f"{look['x']},{look['y']}"
        names[key], nodes[name] = name, attributes
    return names, nodes


def _edge(text: str, record: _Record, names: dict[str, str]) -> tuple[str, str, dict[str, str]]:
    attributes, ends = record.plain(), []
    for end in ("source", "target"):
        if (key := attributes.pop(end, None)) is None:
            raise ParseError.at(text, record.offset, f"this edge needs a {end}.")
        if key not in names:
            raise ParseError.at(text, record.offset, f"no node has the id {quoted(key)}.")
        ends.append(names[key])
    look = record.look()
    if look.get("sourceArrow", "none") != "none":  # yEd draws a head at either end
        attributes["dir"] = "back" if look.get("targetArrow", "none") == "none" else "both"
    return ends[0], ends[1], attributes


def _parse(text: str) -> _Record:
    opened = [_Record(0)]
    tokens = (token for token in _TOKEN.finditer(text) if not token["skip"])
    for key in tokens:
        if key[0] == "]" and len(opened) > 1:
            opened.pop()
            continue
        if not key[0].isidentifier():
            problem = f"unexpected {quoted(key[0][:30])}. GML has a key and then its value, as in "
            raise ParseError.at(text, key.start(), problem + 'label "blood pressure".')
        if (value := next(tokens, None)) is None or value[0] == "]":
            raise ParseError.at(text, key.start(), f"{quoted(key[0])} has no value.")
        if value[0] == '"':
            raise ParseError.at(text, value.start(), "this quote is never closed.")
        if value[0] == "[":
            opened[-1].records.setdefault(key[0], []).append(record := _Record(key.start()))
            opened.append(record)
        else:
            opened[-1].values.setdefault(key[0], []).append(_unescaped(value[0].strip('"')))
    if len(opened) > 1:
        raise ParseError.at(text, opened[-1].offset, "this [ is never closed. Is the text cut off?")
    return opened[0]


def _unescaped(text: str) -> str:
    return re.sub(r"&#?\w{1,10};", lambda entity: html.unescape(entity[0]), text)


def write(graph: Graph) -> str:
    """Each `<->` is a latent parent, which DoWhy can take account of."""
    nodes, edges = to_parts(graph.replace(node_attributes={}, edge_attributes={}))
    ids = {name: number for number, name in enumerate(nodes)}
    lines = ["directed 1"]
    for name, attributes in nodes.items():
        items = [f"id {ids[name]}", f"label {_string(name)}"]
        lines.append(f"node [ {' '.join([*items, *map(_item, attributes.items())])} ]")
    lines += [f"edge [ source {ids[tail]} target {ids[head]} ]" for tail, head, _ in edges]
    return "".join(["graph [\n", *(f"  {line}\n" for line in lines), "]\n"])


def _item(attribute: tuple[str, Any]) -> str:
    key, value = attribute
    if key == "pos":
        # GML wants a decimal point in a number with an exponent.
        x, y = (re.sub(r"^(-?\d)e", r"\1.0e", repr(number)) for number in value)
        return f"graphics [ x {x} y {y} ]"
    return f"{key} {1 if value is True else _string(value)}"


def _string(text: str) -> str:
    return '"' + re.sub(r'["&]|[^ -~]', lambda char: f"&#{ord(char[0])};", text) + '"'
