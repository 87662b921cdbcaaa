"""Commands on a fresh install, with nothing compiled, against the same once all is compiled."""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import mixed_data

import daglens as dl

import common


def commands_for(data, folder):
    tables = data / "tables"
    yield "explain", ["explain", "a -> b <- c", "a", "c"]
    for job, name in (("check", "adult"), ("check", "bfi"), ("estimate", "nhefs")):
        yield f"{job} {name}", [job, tables / f"{name}.dagitty", tables / f"{name}.csv"]
    yield "discover adult", ["discover", tables / "adult.csv"]
    networks = [*common.read_networks(data / "networks", ["alarm"]), common.random_network(100, 7)]
    studies = [(each.name, each.graph, each.sample(100_000, 7)) for each in networks]
    graph = common.random_graph(100, 7)
    for name, own, rows in [
        *studies,
        ("100 mixed", graph, mixed_data.mixed_table(graph, 100_000, 7)),
    ]:
        rows.round(4).to_csv(table := folder / f"{name}.csv", index=False)
        for words, edges in (("", own.edges), (", five arrows missing", own.edges[5:])):
            dl.write_graph(own.replace(edges=edges), path := folder / f"{name}{words}.dagitty")
            yield f"check {name}{words}", ["check", path, table]
        if name == "alarm":
            yield "discover alarm", ["discover", table]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with tables/ and networks/")
    data = parser.parse_args().data
    subprocess.run([sys.executable, "-c", "import daglens.warm_up as w; w.main()"], check=True)

    def run(words, is_first):
        with tempfile.TemporaryDirectory() as empty:
            # No process is left compiling, since it would disturb the next run.
            fresh = {"NUMBA_CACHE_DIR": empty, "DAGLENS_COMPILE": "foreground"} if is_first else {}
            command = [sys.executable, "-m", "daglens", *words]
            found = subprocess.run(command, capture_output=True, env=os.environ | fresh)
        assert found.returncode < 2, found.stderr

    common.print_heading("command", "first run, s", "later, s", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        for name, words in commands_for(data, Path(folder)):
            first, later = (common.best_time(partial(run, words, f), 6, 3) for f in (True, False))
            common.print_row(name, f"{first:.1f}", f"{later:.1f}", f"{first / later:.1f}")


if __name__ == "__main__":
    main()
