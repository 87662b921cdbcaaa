"""`check` on numeric and mixed columns, beside pgmpy's ImpliedCIs with plain partial correlation.

Each cell is the median over some random diagrams, with the least ratio in brackets.
"""

import argparse
from functools import partial
from itertools import product

import mixed_data
import numpy as np

import daglens as dl
from daglens import warm_up

import common


def seconds_for(kind, columns, rows, seed):
    """pgmpy; the default test; the same with 2% of the cells blank; and fisherz."""
    graph = common.random_graph(columns, seed)
    if kind == "mixed":
        table = mixed_data.mixed_table(graph, rows, seed)
    else:
        table = dl.sample(dl.random_model(graph, "linear", seed), rows, seed).to_pandas()
    numbers, dag = mixed_data.as_numbers(table), common.pgmpy_dag(graph)
    holed = table.mask(np.random.default_rng(seed).random(table.shape) < 0.02)
    common.pgmpy_p_values(dag, numbers[:50], "pearsonr")
    dl.check(graph, holed[:2_000])
    runs = (
        partial(common.pgmpy_p_values, dag, numbers, "pearsonr"),
        partial(dl.check, graph, table),
        partial(dl.check, graph, holed),
        partial(dl.check, graph, numbers, test="fisherz"),
    )
    return [common.best_time(run, budget=1) for run in runs]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="*", default=["linear", "mixed"])
    parser.add_argument("--columns", nargs="*", type=int, default=[20, 50])
    parser.add_argument(
        "--rows", nargs="*", type=int, default=[500, 2_000, 10_000, 60_000, 600_000]
    )
    parser.add_argument("--seeds", nargs="*", type=int, default=range(21, 28))
    arguments = parser.parse_args()
    warm_up.load()  # as pgmpy's imports are not timed either
    common.print_heading("table", "rows", "daglens s", "ratio", "with holes", "fisherz's ratio")
    for kind, columns, rows in product(arguments.kinds, arguments.columns, arguments.rows):
        times = np.array([seconds_for(kind, columns, rows, seed) for seed in arguments.seeds])
        theirs, ours, holed, textbook = times.T
        common.print_row(
            f"{columns} {kind}",
            f"{rows:,}",
            f"{np.median(ours):.3f}",
            f"{np.median(theirs / ours):.1f}x ({min(theirs / ours):.1f}x)",
            f"{np.median(holed / ours):.1f} times as long",
            f"{np.median(theirs / textbook):.0f}x",
        )


if __name__ == "__main__":
    main()
