"""Writes reference.md from the docstrings of the public names: python docs/make_reference.py"""

import dataclasses
import inspect
import re
from collections import defaultdict
from pathlib import Path

import daglens as dl

PAGE = Path(__file__).with_name("reference.md")
MANUAL = " ".join(path.read_text("utf-8") for path in PAGE.parent.glob("*.md") if path != PAGE)
DESCRIBED = set(re.findall(r"[`.]([a-z]\w*)", MANUAL))  # the other members are free to change
TOPICS = {
    "checking": "Checking",
    "stats": "Checking",
    "estimation": "Estimating",
    "discovery": "Discovery",
    "tables": "Tables",
    "graphs": "Graphs",
    "statement": "Graphs",
    "identification": "Adjustment and identification",
    "models": "Models",
    "formats": "Files",
    "views": "Drawing",
    "errors": "Errors",
}
HEAD = """# Reference

Every name that `daglens` exports, with the members that the manual describes.
`docs/make_reference.py` writes this page from the docstrings. `help(name)` adds an example.
"""


def in_one_line(text):
    return " ".join(text.split()).replace("``", "`")


def prose(text):
    """Its paragraphs, less any examples."""
    paragraphs = (part for part in text.split("\n\n") if not part.lstrip().startswith(">>>"))
    return [in_one_line(part) for part in paragraphs if part.strip()]


def entries(section):
    """Each line that is not indented, with the indented text under it."""
    found = re.findall(r"(?m)^(\S.*)((?:\n +.*)*)", section)
    return [(head, in_one_line(rest)) for head, rest in found]


def call_of(name, function):
    signature = inspect.signature(function)
    bare = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name not in ("self", "cls")
    ]
    return f"{name}{signature.replace(parameters=bare, return_annotation=signature.empty)}"


def of_function(name, function):
    summary, *rest = re.split(r"(?m)^(\w+)\n-+\n", inspect.getdoc(function))
    sections = {title: entries(text) for title, text in zip(rest[::2], rest[1::2], strict=True)}
    facts = [f"- `{head}`: {text}" for head, text in sections["Parameters"]]
    for verb in ("Returns", "Raises"):
        facts += [f"- {verb} `{head}`: {text}" for head, text in sections[verb]]
    sources = " ".join(f"{head} {text}".strip() for head, text in sections["References"])
    return [
        f"`{call_of(name, function)}`",
        *prose(summary),
        "\n".join([*facts, f"- See: {sources}"]),
    ]


def of_class(name, kind):
    own = vars(kind).get("__doc__") or ""
    found = [] if own.startswith(f"{name}(") else prose(inspect.cleandoc(own))
    if dataclasses.is_dataclass(kind):
        names = [each.name for each in dataclasses.fields(kind) if each.name in DESCRIBED]
        found += [f"Fields: {', '.join(f'`{each}`' for each in names)}."] * bool(names)
    members = []
    for member, value in inspect.getmembers(kind):
        home = getattr(
            getattr(value, "fget", None) or getattr(value, "func", value), "__module__", ""
        )
        if member in DESCRIBED and str(home).startswith("daglens") and value.__doc__:
            shown = call_of(member, value) if callable(value) else member
            members.append(f"- `{shown}`: {prose(inspect.getdoc(value))[0]}")
    return [*found, "\n".join(members)] if members else found


def text():
    by_topic = defaultdict(list, {topic: [] for topic in TOPICS.values()})
    for name in sorted(dl.__all__, key=lambda name: (not name.islower(), name)):
        value = getattr(dl, name)
        is_error = inspect.isclass(value) and issubclass(value, Exception)
        topic = TOPICS["errors" if is_error else value.__module__.split(".")[1]]
        body = of_class(name, value) if inspect.isclass(value) else of_function(name, value)
        by_topic[topic].append((name, body))
    parts = [HEAD.rstrip()]
    for topic, names in by_topic.items():
        parts.append(f"**{topic}:** {', '.join(f'`{name}`' for name, _ in names)}")
    for topic, names in by_topic.items():
        parts.append(f"## {topic}")
        parts += [part for name, body in names for part in (f"### {name}", *body)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text(), "utf-8")
