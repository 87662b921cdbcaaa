"""Every command in the manual and in the help is run."""

import doctest
import re
import shlex
import shutil

import pytest

from daglens.cli.main import app

from cases import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = {
    command.callback.__name__: command.callback.__doc__ for command in app.registered_commands
}


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```console" in p.read_text()], ids=lambda p: p.name
)
def test_the_manual_shows_what_commands_print(page, run, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for block in re.findall(r"(?s)```console\n(.*?)```", page.read_text()):
        for example in re.split(r"(?m)^\$ daglens ", block)[1:]:
            command, _, expected = example.partition("\n")
            result = run(*shlex.split(command))
            assert result.status < 2, result.err
            assert doctest.OutputChecker().check_output(expected, result.out, doctest.ELLIPSIS), (
                result.out
            )


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_that_runs(name, run, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "examples"))
    monkeypatch.setattr("daglens.lab.server.uvicorn.Server.run", lambda *_: None)
    monkeypatch.setattr("daglens.lab.server.compile_in_background", lambda _: None)
    monkeypatch.setattr("webbrowser.open", lambda _: None)
    examples = re.findall(rf"(?m)^ +daglens ({name} .*)", run(name, "--help").out)
    assert examples
    for example in examples:
        result = run(*shlex.split(example))
        assert result.status < 2, result.err


def test_the_table_of_equivalent_calls_runs():
    page, names = (ROOT / "docs" / "coming-from.md").read_text(), {}
    exec("\n".join(re.findall(r"(?m)^>>> (.*)", page)), names)
    calls = re.findall(r"(?m)`(dl\..*)` \|$", page)
    assert len(calls) == page.count("\n| ") - 1
    assert all(eval(call, names) is not None for call in calls)
