"""GeNIe's XDSL, read only: tables and deterministic nodes, or just the graph of any others."""

import re
from contextlib import suppress
from typing import cast

import numpy as np

from daglens.errors import quoted
from daglens.formats.models.draft import NetworkDraft
from daglens.formats.networks import NoTablesError
from daglens.formats.xml_tree import Element, parse_xml
from daglens.graphs.graph import Graph
from daglens.models.model import Model


def recognises(text: str) -> bool:
    return bool(re.match(r"(?s)(?:[\s\ufeff]++|<\?.*?\?>|<!--.*?-->|<![^>]*+>)*+<smile\b", text))


def read(text: str) -> Model:
    draft = NetworkDraft(text := text.lstrip("\ufeff \t\r\n"))
    root = parse_xml(text)
    for dynamic in root.named("dynamic"):
        problem = "this network is dynamic. Unroll it in GeNIe, and save the result."
        raise draft.error(dynamic.offset, problem)
    nodes = [node for group in root.named("nodes") for node in group.children]
    graph = _graph(draft, root, nodes)
    for node in nodes:
        if node.tag not in ("cpt", "deterministic"):
            problem = (
                f"{quoted(_id(draft, node))} is GeNIe's {node.tag} node, of which only the arrows "
                "are read. For probabilities, change its type to a general chance node."
            )
            error = cast(NoTablesError, NoTablesError.at(text, node.offset, problem))
            error.graph = graph
            raise error
        states = [_id(draft, state) for state in node.named("state")]
        draft.declare(_id(draft, node), states, node.offset)
    for node in nodes:
        (_define_table if node.tag == "cpt" else _define_function)(draft, node)
    return draft.finish(graph)


def _id(draft: NetworkDraft, element: Element) -> str:
    if not element.attributes.get("id"):
        raise draft.error(element.offset, f"this {element.tag} needs an id.")
    return element.attributes["id"]


def _words(node: Element, tag: str) -> list[str]:
    return " ".join(node.texts(tag)).split()


def _graph(draft: NetworkDraft, root: Element, nodes: list[Element]) -> Graph:
    names = dict.fromkeys(_id(draft, node) for node in nodes)
    arrows = []
    for node in nodes:
        for parent in _words(node, "parents"):
            if parent not in names:
                raise draft.error(node.offset, f"the parent {quoted(parent)} is not declared.")
            arrows.append((parent, _id(draft, node)))
    positions, labels = {}, {}
    for look in root.everywhere("node"):
        if (name := look.attributes.get("id", "")) in names:
            if (label := " ".join(_words(look, "name"))) not in ("", name):
                labels[name] = {"label": label}
            with suppress(ValueError):
                left, top, right, bottom = map(float, _words(look, "position"))
                positions[name] = (left + right) / 2, (top + bottom) / 2
    return Graph(arrows, names, positions=positions, node_attributes=labels)


def _define_table(draft: NetworkDraft, node: Element) -> None:
    name = _id(draft, node)
    if len(tables := node.named("probabilities")) != 1:
        raise draft.error(node.offset, f"{quoted(name)} needs one list of probabilities.")
    start = draft.text.find(">", tables[0].offset) + 1
    draft.define_in_order(name, _words(node, "parents"), node.offset, tables[0].text, start)


def _define_function(draft: NetworkDraft, node: Element) -> None:
    name, parents = _id(draft, node), _words(node, "parents")
    height, width = draft.shape(name, parents, node.offset)
    results, states = _words(node, "resultingstates"), draft.states[name]
    if len(results) != height or not set(results) <= set(states):
        problem = f"{quoted(name)} needs {height:,} resulting states, each one of its own."
        raise draft.error(node.offset, problem)
    rows = np.zeros((height, width))
    rows[np.arange(height), list(map(states.index, results))] = 1
    draft.define(name, parents, rows, node.offset, lambda _row: node.offset)
