"""Every command in the manual and in the help is run."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import polars as pl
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
            assert result.status == expected.startswith("CONTRADICTED"), result.err
            assert doctest.OutputChecker().check_output(expected, result.out, doctest.ELLIPSIS), (
                result.out
            )


# For each example in a command's help: its status, and what it prints or writes to its file.
HELP_EXAMPLES = {
    "estimate": [(0, "changes the chance of Admit")],
    "identify": [(0, "any value of z")],
    "check": [(1, "Admit and Gender are related even at the same Dept.")],
    "fit": [(0, '"log_likelihood"')],
    "discover": [(0, "Gender -> Dept: you put Gender in an earlier tier than Dept.")],
    "explain": [(0, "ward is a collider, opened since it is conditioned on")],
    "separators": [(0, "  {b}\n  {c}\n  {b, c}\n")],
    "implications": [(0, "c _||_ a | b\nd _||_ a, b | c\n")],
    "adjust": [(0, "bp lies on the causal path drug -> bp -> stroke.")],
    "equivalents": [(0, "  a -> b; b -> c\n  b -> a; b -> c\n  b -> a; c -> b\n")],
    "factorize": [(0, "Free parameters: 11, against 17")],
    "query": [(0, "P(I=1 | V=1, do(O=0)) = 1/25 = 0.04"), (0, "1  3/2")],
    "risks": [(0, "under do(V)  8/125 = 0.064     4/25 = 0.16")],
    "sample": [(0, "age,exercise,health\n"), (0, "PAR1")],
    "independent": [(0, "P(B=1 | A=0, C=1) = 1, but P(B=1 | A=1, C=1) = 0")],
    "witness": [(0, "ward <- flu xor sprain\nbill <- ward\n")],
    "faithful": [(0, "X _||_ Y\n    Cause: the open paths cancel.")],
    "draw": [(0, ">open path</text>"), (0, "%PDF")],
    "experiment": [(0, "Setting V:")],
    "convert": [(0, '"x" -> "y";\n  "z" -> "y";\n  "z" -> "x";')],
    "lab": [(0, "/?token=")],
}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_that_runs(name, run, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "examples"))
    monkeypatch.setattr("daglens.lab.server.uvicorn.Server.run", lambda *_: None)
    monkeypatch.setattr("daglens.warm_up.load", lambda: None)
    monkeypatch.setattr("webbrowser.open", lambda _: None)
    examples = re.findall(rf"(?m)^ +daglens ({name} .*)", run(name, "--help").out)
    for example, (status, expected) in zip(examples, HELP_EXAMPLES[name], strict=True):
        result = run(*(words := shlex.split(example)))
        assert result.status == status, result.err
        saved = "-o" in words and Path(words[words.index("-o") + 1])
        assert expected in (saved.read_text("latin-1") if saved else result.out)


# What each call in the table must give, in turn. The diagram is Gender -> Dept -> Admit.
def equivalent_answers(g, data):
    admitted = data.group_by("Dept").agg(pl.mean("Admit")).sort("Dept")["Admit"].to_list()
    in_dept = data.filter(Gender=1)["Dept"].mean()
    return [
        lambda graph: graph.edges == (("a", "b"),),
        lambda separated: separated is True,
        lambda found: [path.blocked_at for path in found.paths] == [("Dept",)],
        lambda sets: list(sets) == [{"Dept"}],
        lambda found: list(map(str, found)) == ["Admit _||_ Gender | Dept"],
        lambda tetrads: list(tetrads) == [],
        lambda sets: list(sets) == [set()],
        lambda verdict: verdict.valid,
        lambda found: [instrument.variable for instrument in found] == ["Gender"],
        lambda found: found.text == "P(Admit|Dept)",
        lambda found: found.value == pytest.approx(admitted[1] - admitted[0]),
        lambda mag: mag.directed == tuple(sorted(g.edges)),
        lambda found: found.size == 3,
        lambda report: report.verdict == "not contradicted",
        lambda result: (result.df, result.n, result.violated) == (2, 1_000, False),
        lambda rows: (rows.columns, len(rows)) == (list(g.nodes), 500),
        lambda m: m.tables["Admit"].probabilities[:, 1] == pytest.approx(admitted),
        lambda p: p[1] == pytest.approx((1 - in_dept) * admitted[0] + in_dept * admitted[1]),
        lambda p: p[1] == pytest.approx(admitted[1]),
        lambda rows: (rows.columns, len(rows)) == (list(g.nodes), 500),
        lambda found: found.compare(g).distance == 0,
        lambda drawing: all(f">{name}</text>" in drawing.svg for name in g.nodes),
    ]


def test_the_table_of_equivalent_calls_runs():
    page, names = (ROOT / "docs" / "coming-from.md").read_text(), {}
    exec("\n".join(re.findall(r"(?m)^>>> (.*)", page)), names)
    calls = re.findall(r"(?m)`(dl\..*)` \|$", page)
    assert len(calls) == page.count("\n| ") - 1
    for call, is_right in zip(calls, equivalent_answers(names["g"], names["data"]), strict=True):
        assert is_right(eval(call, names)), call
