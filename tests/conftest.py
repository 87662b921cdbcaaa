import logging
import math
import sys
from types import SimpleNamespace

import pytest

from daglens.cli.main import main
from daglens.kernels import engine
from daglens.kernels.graphs.search import node_count


def runs_compiled():
    return engine.select(node_count, math.inf) is not node_count


@pytest.fixture(params=["interpreted", "compiled"])
def either_engine(request):
    """Runs a test both ways, since integers overflow differently in the two."""
    with engine.using(engine.Mode[request.param.upper()]):
        assert runs_compiled() == (request.param == "compiled")
        yield
        assert runs_compiled() == (request.param == "compiled")
        assert request.param == "compiled" or not engine.unchecked


@pytest.fixture
def compiled():
    with engine.using(engine.Mode.COMPILED):
        assert runs_compiled()
        yield


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs the command in this process."""
    monkeypatch.setattr("daglens.cli.main._handle_signals", lambda: None)
    monkeypatch.setattr(logging.getLogger("daglens"), "handlers", [])

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["daglens", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        err = "".join(line for line in err.splitlines(True) if not line.startswith("Compiling"))
        return SimpleNamespace(status=stopped.value.code or 0, out=out, err=err)

    return run_command
