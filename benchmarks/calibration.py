"""How often a true diagram is called contradicted, and how often a dropped arrow is caught.

pgmpy's p-values get the same Holm correction. It is slow, so it sees fewer of the same samples.
"""

import argparse
import itertools
import time

import numpy as np

import daglens as dl
from daglens.stats.multiplicity import holm

import common


def our_p_values(graph, frame):
    report = dl.check(graph, frame)
    p = np.array([test.p_value for test in report.tests], float)
    return report.verdict == "contradicted", p


def their_p_values(graph, frame):
    p = common.pgmpy_p_values(common.pgmpy_dag(graph), frame)
    return bool((holm(p) <= 0.05).any()), p


def trials(network, rows, judge, drop, most, seconds):
    """Until `most` runs are done or time is up. Returns (contradicted, runs, p < 0.05, p)."""
    totals, start = np.zeros(4, int), time.perf_counter()
    for seed in itertools.takewhile(lambda _: time.perf_counter() - start < seconds, range(most)):
        graph = network.graph
        if drop:
            edges = sorted(graph.edges)
            edges.pop(np.random.default_rng([rows, seed]).integers(len(edges)))
            graph = graph.replace(edges=edges)
        contradicted, p = judge(graph, network.sample(rows, [rows, seed, drop]))
        totals += [contradicted, 1, np.sum(p < 0.05), np.sum(~np.isnan(p))]
    return totals


def share(part, whole):
    return f"{part / whole:.1%} of {whole:,}" if whole else "not run"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", help="a folder of BIF files")
    parser.add_argument("--only", nargs="*")
    parser.add_argument("--rows", nargs="*", type=int, default=[300, 2_000, 20_000, 100_000])
    parser.add_argument("--runs", type=int, default=200, help="at most, for each size")
    parser.add_argument("--seconds", type=float, default=10, help="for each size and tool")
    parser.add_argument("--peer-nodes", type=int, default=225, help="pgmpy skips larger networks")
    arguments = parser.parse_args()
    common.print_heading(
        "network",
        "true graph rejected",
        "by pgmpy",
        "p < 0.05",
        "by pgmpy",
        "dropped arrow caught",
        "by pgmpy",
    )
    pooled = np.zeros((2, 2, 4), int)

    def show(name, totals):
        (ours, theirs), (our_power, their_power) = totals
        rates = [share(*part) for part in (ours[:2], theirs[:2])]
        rates += [f"{t[2] / t[3]:.1%}" if t[3] else "not run" for t in (ours, theirs)]
        common.print_row(name, *rates, share(*our_power[:2]), share(*their_power[:2]))

    for network in common.read_networks(arguments.networks, arguments.only):
        totals = np.zeros((2, 2, 4), int)
        judges = [our_p_values, their_p_values][
            : 1 + (len(network.graph.nodes) <= arguments.peer_nodes)
        ]
        for rows, drop, (tool, judge) in itertools.product(
            arguments.rows, (0, 1), enumerate(judges)
        ):
            runs = arguments.runs // (1 + 3 * drop)
            totals[drop, tool] += trials(
                network, rows, judge, drop, runs, arguments.seconds / (1 + drop)
            )
        show(network.name, totals)
        pooled += totals
    show("pooled", pooled)


if __name__ == "__main__":
    main()
