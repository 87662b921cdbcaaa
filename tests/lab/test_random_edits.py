"""Random edits by text and by mouse, beside a plain record of what should then be there."""

import copy
import itertools
import random
import re

import pytest
from playwright.sync_api import expect

import daglens as dl

from lab_page import (
    add_arrow,
    add_variable,
    drag,
    middle,
    node,
    places,
    press,
    reload,
    second_tab,
    text_pane,
)

SLIP = "\nunfinished -> ]"


class Record:
    def __init__(self):
        self.names, self.edges, self.comments, self.places = [], set(), [], {}
        self.unread = None  # a variable that is typed, in text that has a slip


def free_spot(page, chance):
    taken = [middle(each) for each in page.locator(".node .box").all()]
    spots = [(x, y) for x in range(90, 800, 60) for y in range(190, 660, 40)]
    return chance.choice(
        [
            (x, y)
            for x, y in spots
            if all(abs(x - a) > 115 or abs(y - b) > 60 for a, b in taken)
            and page.evaluate("([x, y]) => document.elementFromPoint(x, y).id", [x, y]) == "canvas"
        ]
    )


def edit(page, record, chance, name):
    """Makes one change, on the page and in the record."""
    kind = chance.choice(
        [
            "add",
            "type",
            "type",
            *["join", "drag", "rename", "delete", "slip"] * (len(record.names) > 2),
        ]
    )
    one, other = (
        sorted(chance.sample(record.names, 2), key=record.names.index)
        if record.names[1:]
        else (None, None)
    )
    text = text_pane(page).input_value()
    if kind in ("type", "slip") and record.unread:
        text_pane(page).fill(text.replace(SLIP, ""))
        record.names.append(record.unread)
        record.unread = None
    elif kind == "slip":
        text_pane(page).fill(f"{text}\n{name} # about {name}!{SLIP}")
        record.comments.append(f"{name}!")
        record.unread = name
    elif kind == "type":
        text_pane(page).fill(f"{text}\n{f'{one} -> ' if one else ''}{name} # about {name}!")
        record.comments.append(f"{name}!")
        record.names.append(name)
        record.edges |= {(one, name)} if one else set()
    elif kind == "add" or (kind == "join" and (one, other) in record.edges):
        add_variable(page, name, free_spot(page, chance))
        record.names.append(name)
    elif kind == "join":
        add_arrow(page, one, other)
        record.edges.add((one, other))
    elif kind == "drag":
        drag(page, middle(node(page, one).locator(".box")), free_spot(page, chance))
        assert places(page)[one] != record.places.pop(one)
    elif kind == "rename":
        add_variable(page, name, middle(node(page, one).locator(".box")))
        record.names[record.names.index(one)] = name
        record.edges = {tuple(name if end == one else end for end in e) for e in record.edges}
        record.places[name] = record.places.pop(one)
    else:
        node(page, one).press("Delete")
        record.names.remove(one)
        record.edges = {edge for edge in record.edges if one not in edge}
        del record.places[one]


def agree(page, record):
    for name in record.names:
        expect(node(page, name)).to_have_count(1)
    expect(page.locator(".node")).to_have_count(len(record.names))
    expect(page.locator("[data-edge]")).to_have_count(len(record.edges))
    assert places(page).items() >= record.places.items()
    record.places = places(page)
    for _ in range(200):
        text = text_pane(page).input_value()
        is_read = record.unread or not record.names or says(text, record)
        if (
            is_read
            and (SLIP in text) == bool(record.unread)
            and re.findall(r"\w+!", text) == record.comments
        ):
            return
        page.wait_for_timeout(25)
    pytest.fail(f"{text!r} is not {vars(record)}")


def says(text, record):
    try:
        graph = dl.parse_graph(text)
    except dl.DaglensError:
        return False
    return (set(graph.nodes), set(graph.edges)) == (set(record.names), record.edges)


@pytest.mark.parametrize("seed", range(2))
def test_nothing_typed_or_placed_is_lost(page, seed):
    chance, names = random.Random(seed), (f"v{k}" for k in itertools.count())
    tabs, history, at = [page, second_tab(page)], [Record()], 0
    for _ in range(30):
        tab, roll = chance.choice(tabs), chance.random()
        tab.bring_to_front()
        if roll < 0.15 and at:
            press(tab, "Undo")
            at -= 1
        elif roll < 0.25 and at + 1 < len(history):
            press(tab, "Redo")
            at += 1
        elif roll < 0.33:
            reload(tab)
        else:
            history[at + 1 :] = [copy.deepcopy(history[at])]
            at += 1
            press(tab, "Fit")
            edit(tab, history[at], chance, next(names))
        for each in sorted(tabs, key=lambda each: each is not tab):
            agree(each, history[at])
