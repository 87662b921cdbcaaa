"""On a local Dask cluster: one worker against two, and the bytes that move as the rows grow.

The table is a folder of eight Parquet files with 20 mixed columns. The bytes are all that pass the
loopback device, on Linux: to and from the scheduler, and between the workers.
"""

import argparse
import tempfile
import time
from pathlib import Path

import dask.dataframe as dd
import mixed_data
from distributed import Client

import daglens as dl

import common

FILES = 8


def bytes_moved():
    return int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())


def jobs_on(graph):
    exposure, outcome = max(graph.edges, key=lambda edge: len(graph.parents(edge[1])))
    return {
        "check": lambda frame: dl.check(graph, frame),
        "fit": lambda frame: dl.fit(graph, frame),
        "discover": dl.discover,
        "estimate": lambda frame: dl.estimate(graph, frame, exposure, outcome),
    }


def measured(folder, graph, workers):
    """For each job, its seconds and the megabytes moved."""
    found = {}
    with Client(n_workers=workers, threads_per_worker=1, dashboard_address=None):
        frame = dd.read_parquet(folder)
        for name, job in jobs_on(graph).items():
            job(frame.head(20_000, compute=False))  # so that the workers have loaded daglens
            start, before = time.perf_counter(), bytes_moved()
            job(frame)
            found[name] = time.perf_counter() - start, (bytes_moved() - before) / 1e6
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="*", type=int, default=[1_000_000, 4_000_000])
    parser.add_argument("--seed", type=int, default=12)
    arguments = parser.parse_args()
    graph = common.random_graph(20, arguments.seed)
    common.print_heading("job", "rows", "files, MB", "1 worker, s", "2 workers, s", "moved, MB")
    for rows in arguments.rows:
        with tempfile.TemporaryDirectory() as name:
            for part in range(FILES):
                table = mixed_data.mixed_table(graph, rows // FILES, arguments.seed, part)
                table.to_parquet(Path(name, f"part{part}.parquet"))
            size = sum(path.stat().st_size for path in Path(name).iterdir()) / 1e6
            one, two = (measured(name, graph, workers) for workers in (1, 2))
        for job in one:
            times = f"{one[job][0]:.1f}", f"{two[job][0]:.1f}"
            common.print_row(job, f"{rows:,}", f"{size:.0f}", *times, f"{two[job][1]:.0f}")


if __name__ == "__main__":
    main()
