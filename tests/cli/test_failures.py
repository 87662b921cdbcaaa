"""Only a verdict exits with 1, and a command that is stopped leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-c", "from daglens.cli.main import main; main()"]
EXAMPLES = Path(__file__).parents[2] / "examples"
CHECK = ["check", "Gender -> Dept -> Admit", str(EXAMPLES / "berkeley.csv"), "--counts", "Freq"]


def run(arguments, command=COMMAND, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.run([*command, *arguments], check=False, timeout=100, **options)


def test_an_output_that_cannot_be_saved_is_refused_before_the_table_is_read(tmp_path):
    done = run(["check", "a -> b", "absent.csv", "--report", str(tmp_path / "no" / "r.html")])
    assert (done.returncode, "Cannot write" in done.stderr) == (2, True)


def test_a_full_disk_and_a_closed_output_are_no_verdicts():
    with Path("/dev/full").open("w") as full:
        outcomes = [run(CHECK, stdout=full), run(["implications", "a -> b -> c"], stdout=full)]
    outcomes.append(run(CHECK, stdout=None, preexec_fn=lambda: os.close(1)))
    assert [(done.returncode, done.stderr[:20]) for done in outcomes] == [
        (2, "Error: Cannot finish")
    ] * 3


@pytest.mark.parametrize("error", ["EOFError", "BaseException"])
def test_a_crash_is_no_verdict(error):
    code = f"import daglens\ndef fail(*_): raise {error}\ndaglens.implications = fail\n{COMMAND[2]}"
    done = run(["implications", "a -> b"], [sys.executable, "-c", code])
    assert (done.returncode, "fault in daglens" in done.stderr) == (3, True)


def test_writing_to_the_standard_output_adds_to_a_log(tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("a") as file:
        run(["convert", "a -> b", "/dev/stdout", "--to", "dot"], stdout=file)
    assert log.read_text().startswith("earlier\ndigraph")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_leaves_no_part_of_a_file(number, tmp_path):
    arguments = ["sample", str(EXAMPLES / "vaccine.model"), "-n", "2000000000", "-o", "rows.csv"]

    def by_default():
        signal.signal(number, signal.SIG_DFL)

    with subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, preexec_fn=by_default) as process:
        while process.poll() is None and not any(tmp_path.glob(".rows*")):
            time.sleep(0.02)
        process.send_signal(number)
    assert (process.returncode, list(tmp_path.iterdir())) == (128 + number, [])


def test_a_damaged_cache_only_costs_a_compilation(tmp_path):
    code = (
        "import numpy as np; from daglens.kernels import engine; "
        "from daglens.kernels.tables.contingency import k_log_k; "
        "print(round(engine.select(k_log_k, 0)(2.0), 3))"
    )
    settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "DAGLENS_COMPILE": "always"}
    assert run([], [sys.executable, "-c", code], env=settings).stdout == "1.386\n"
    for ending in ("nbc", "nbi"):
        (cached,) = tmp_path.rglob(f"*.{ending}")
        cached.write_bytes(b"")
        assert run([], [sys.executable, "-c", code], env=settings).stdout == "1.386\n"
    assert run(CHECK, env=settings | {"NUMBA_DISABLE_JIT": "1"}).stdout.startswith("CONTRADICTED")
