import inspect
import re
import runpy

import pytest

import daglens as dl

from cases import ROOT


def test_every_public_name_loads_and_is_known_to_type_checkers():
    stub = (ROOT / "src/daglens/__init__.pyi").read_text()
    assert sorted(re.findall(r" as (\w+)", stub)) == dl.__all__
    assert [getattr(dl, name).__name__ for name in dl.__all__] == dl.__all__


@pytest.mark.parametrize("name", [name for name in dl.__all__ if name.islower()])
def test_a_public_function_documents_itself(name):
    text = inspect.getdoc(function := getattr(dl, name))
    sections = re.findall(r"(?m)^(\w+)\n-+$", text)
    assert sections == ["Parameters", "Returns", "Raises", "Examples", "References"]
    described = re.findall(r"(?m)^\**(\w+)\n    ", text.partition("\nReturns\n")[0])
    assert described == list(inspect.signature(function).parameters)


def test_only_graphs_reach_into_the_packed_arrays():
    source = ROOT / "src" / "daglens"
    users = [path for path in source.rglob("*.py") if re.search(r"\.packed\b", path.read_text())]
    assert {path.relative_to(source).parts[0] for path in users} == {"graphs"}


def test_the_reference_is_what_the_docstrings_give():
    maker = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
    assert maker["PAGE"].read_text("utf-8") == maker["text"](), "Run docs/make_reference.py"
