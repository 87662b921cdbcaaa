import logging
import math
import sys
from types import SimpleNamespace

import pytest

from daglens.cli.main import main
from daglens.kernels import engine as runtime


@pytest.fixture(params=["interpreted", "compiled"])
def either_engine(request, monkeypatch):
    """Runs a test both ways, since integers overflow differently in the two."""
    monkeypatch.setattr(runtime, "_threshold", math.inf if request.param == "interpreted" else 0)


@pytest.fixture
def compiled(monkeypatch):
    monkeypatch.setattr(runtime, "_threshold", 0)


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
