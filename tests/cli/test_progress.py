import io
import sys
import threading

import pytest

from daglens.cli import progress


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.changed = threading.Condition()

    def isatty(self):
        return True

    def write(self, text):
        with self.changed:
            self.changed.notify_all()
            return super().write(text)

    def shows(self, words):
        with self.changed:
            return self.changed.wait_for(lambda: words in self.getvalue(), timeout=20)


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    monkeypatch.setenv("TERM", "xterm")
    return Terminal()


def test_a_stage_that_reports_nothing_still_shows(terminal, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stderr", terminal)
    with progress.watching():
        assert terminal.shows("Working")
        print("an answer")
        with progress.progress_bar("Looking for repairs") as update:
            assert terminal.shows("Looking for repairs")
            update(1, 4)
            assert terminal.shows("25%")
    assert capsys.readouterr().out == "an answer\n"


def test_nothing_is_drawn_into_a_file(terminal, capsys):
    with progress.watching(), progress.progress_bar("Testing") as update:
        update(1, 2)
    assert capsys.readouterr() == ("", "")
