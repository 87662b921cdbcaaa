"""XMLBIF 0.3: BIF as XML."""

from collections.abc import Iterable
from html import escape

from daglens.errors import DaglensError, quoted
from daglens.formats.models.draft import NetworkDraft, names_and_states, number_rows, written_tables
from daglens.formats.xml_tree import Element, parse_xml
from daglens.models.model import Model


def recognises(text: str) -> bool:
    return text.lstrip("\ufeff \t\r\n").startswith("<")


def read(text: str) -> Model:
    draft = NetworkDraft(text := text.lstrip("\ufeff \t\r\n"))
    root = parse_xml(text)
    if not (variables := list(root.everywhere("variable"))) and root.tag != "bif":
        kind = "GraphML" if root.tag == "graphml" else f"XML of the kind {quoted(root.tag)}"
        problem = f"this is {kind}. daglens reads XMLBIF and GeNIe's XDSL, and graphs in GML."
        raise draft.error(root.offset, problem)
    for element in variables:
        name = _only(draft, element, "name").text.strip()
        if (kind := element.attributes.get("type", "")).lower() in ("decision", "utility"):
            problem = f"{quoted(name)} is a {kind} node. Only chance nodes can be read."
            raise draft.error(element.offset, problem)
        draft.declare(name, element.texts("outcome", "value"), element.offset)
        draft.note_position(name, " ".join(element.texts("property")))
    for element in root.everywhere("definition", "probability"):
        name, table = _only(draft, element, "for").text.strip(), _only(draft, element, "table")
        start = text.find(">", table.offset) + 1
        draft.define_in_order(name, element.texts("given"), element.offset, table.text, start)
    return draft.finish()


def _only(draft: NetworkDraft, element: Element, tag: str) -> Element:
    if len(found := element.named(tag)) != 1:
        owner = "".join(f" of {quoted(name)}" for name in element.texts("name", "for")[:1])
        problem = f"the {element.tag.upper()}{owner} needs exactly one {tag.upper()}."
        raise draft.error(element.offset, problem)
    return found[0]


def write(m: Model) -> str:
    def tags(tag: str, texts: Iterable[str]) -> str:
        return "".join(f"  <{tag}>{escape(text, quote=False)}</{tag}>\n" for text in texts)

    found = written_tables(m, "XMLBIF")
    for word in names_and_states(found):
        if word != word.strip():
            raise DaglensError(
                f"XMLBIF cannot hold the outer spaces of {quoted(word)}. Save the model as .json."
            )
    variables, tables = [], []
    for name, states, table in found:
        at = [f"position = ({x!r}, {y!r})" for x, y in filter(None, [m.graph.positions.get(name)])]
        inner = tags("NAME", [name]) + tags("OUTCOME", states) + tags("PROPERTY", at)
        variables.append(f'<VARIABLE TYPE="nature">\n{inner}</VARIABLE>\n')
        rows = "".join(f"    {row}\n" for row in number_rows(table, " "))
        inner = tags("FOR", [name]) + tags("GIVEN", table.parents) + tags("TABLE", [f"\n{rows}  "])
        tables.append(f"<DEFINITION>\n{inner}</DEFINITION>\n")
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<BIF VERSION="0.3">\n<NETWORK>\n'
        f"<NAME>unknown</NAME>\n{''.join(variables + tables)}</NETWORK>\n</BIF>\n"
    )
