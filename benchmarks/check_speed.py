"""`check` beside pgmpy's ImpliedCIs on the same pandas frame, with daglens's peak memory."""

import argparse
from functools import partial

import daglens as dl

import common


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", help="a folder of BIF files")
    parser.add_argument("--only", nargs="*", help="names of networks, or random30, random200 ...")
    parser.add_argument("--rows", nargs="*", type=int, default=[5_000, 100_000, 1_000_000])
    parser.add_argument("--dtype", default="category", choices=["category", "str", "object"])
    parser.add_argument("--drop", type=float, default=0, help="share of arrows to leave out")
    arguments = parser.parse_args()
    networks = [
        n for n in common.read_networks(arguments.networks) if 25 <= len(n.graph.nodes) <= 225
    ]
    networks += [common.random_network(size, seed=size) for size in (30, 200)]
    common.print_heading(
        "network",
        "variables",
        "rows",
        "tests",
        "daglens s",
        "pgmpy s",
        "ratio",
        "MB over the table",
    )
    for network in networks:
        if arguments.only and network.name not in arguments.only:
            continue
        edges = network.graph.edges
        kept = [
            e
            for at, e in enumerate(edges)
            if int(at * arguments.drop) == int((at + 1) * arguments.drop)
        ]
        graph = network.graph.replace(edges=kept)
        dag = common.pgmpy_dag(graph)
        for rows in arguments.rows:
            frame = network.sample(rows, seed=rows, dtype=arguments.dtype)
            run = partial(dl.check, graph, frame)
            tests = len(run().tests)
            ours = common.best_time(run)
            theirs = common.best_time(partial(common.pgmpy_p_values, dag, frame))
            extra = common.peak_megabytes(run) - frame.size / 1e6
            common.print_row(
                network.name, len(graph.nodes), f"{rows:,}", f"{tests:,}", f"{ours:.3f}",
                f"{theirs:.2f}", f"{theirs / ours:.0f}x", f"{extra:.0f}",
            )  # fmt: skip


if __name__ == "__main__":
    main()
