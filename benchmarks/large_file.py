"""Time and peak memory of `daglens check` on a long Parquet file."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import mixed_data

import daglens as dl

import common


def write_files(arguments, folder):
    import pyarrow as pa
    from pyarrow import parquet

    seeds = range(arguments.millions)
    if arguments.network:
        network = common.read_network(arguments.network)
        graph, frames = network.graph, (network.sample(1_000_000, seed, "str") for seed in seeds)
    else:
        graph = common.random_graph(20, arguments.seed)
        frames = (mixed_data.mixed_table(graph, 1_000_000, arguments.seed, part) for part in seeds)
    dl.write_graph(graph, folder / "graph.dagitty")
    first = pa.table(next(frames))
    with parquet.ParquetWriter(folder / "table.parquet", first.schema) as writer:
        writer.write_table(first)
        for frame in frames:
            writer.write_table(pa.table(frame))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", nargs="?", type=Path, help="a BIF file; or 20 mixed columns")
    parser.add_argument("--millions", type=int, default=50, help="of rows")
    parser.add_argument("--seed", type=int, default=1, help="of the mixed columns' diagram")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ProcessPoolExecutor(1) as pool:  # a child's peak starts from its parent's
            pool.submit(write_files, arguments, folder).result()
        start = time.perf_counter()
        command = [sys.executable, "-m", "daglens", "check", "graph.dagitty", "table.parquet"]
        process = subprocess.Popen([*command, "--json"], cwd=folder, stdout=subprocess.PIPE)
        report = json.load(process.stdout)
        megabytes = os.wait4(process.pid, 0)[2].ru_maxrss / 1e3
    print(
        f"{report['rows']:,} rows, {len(report['columns'])} columns: {report['verdict']} "
        f"in {time.perf_counter() - start:.0f} s and {megabytes:.0f} MB"
    )


if __name__ == "__main__":
    main()
