"""Start-up with nothing compiled, as a multiple of the time that importing numpy takes."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import common


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="a folder with brca.dagitty and brca.txt")
    tables = parser.parse_args().tables
    daglens = Path(sys.executable).with_name("daglens")
    commands = {
        "import numpy": [sys.executable, "-c", "import numpy"],
        "--help": [daglens, "--help"],
        "explain": [daglens, "explain", "a -> b <- c", "a", "c"],
        "check brca": [daglens, "check", tables / "brca.dagitty", tables / "brca.txt"],
        "query": [daglens, "query", "a <- Bernoulli(1/2); b <- a + Bernoulli(1/2)", "E[b | a]"],
    }

    def run(command):
        with tempfile.TemporaryDirectory() as empty:
            found = subprocess.run(
                command, capture_output=True, env=os.environ | {"NUMBA_CACHE_DIR": empty}
            )
        assert found.returncode < 2, found.stderr

    times = {
        name: common.best_time(lambda c=command: run(c), 10, 15)
        for name, command in commands.items()
    }
    common.print_heading("command", "ms", "times numpy")
    for name, seconds in times.items():
        common.print_row(name, f"{1e3 * seconds:.0f}", f"{seconds / times['import numpy']:.1f}")


if __name__ == "__main__":
    main()
