"""How often the 95% interval holds the true effect; in brackets, the bias in standard errors.

python benchmarks/estimate_coverage.py [--sizes 500:150 ...] [--only NAME ...]
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import effect_data
import numpy as np
from effect_scenarios import SCENARIOS

import daglens as dl

import common


def run(name, n, seed):
    if name in SCENARIOS:
        graph, frame, options, truth = SCENARIOS[name](np.random.default_rng([seed, n]), n)
    else:
        frame, options, truth = effect_data.draw(name, n, seed), {}, effect_data.true_effect(name)
        graph = effect_data.diagram(frame)
    try:
        found = dl.estimate(graph, frame, **options)
    except dl.DataError:  # a refusal counts as a miss
        return False, np.nan
    low, high = found.interval
    return low <= truth <= high, (found.value - truth) / found.standard_error


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument(
        "--sizes",
        nargs="+",
        default=["500:150", "2000:100", "10000:40", "50000:15"],
        help="ROWS:RUNS",
    )
    parser.add_argument("--only", nargs="+", default=[*effect_data.STUDIES, *SCENARIOS])
    parser.add_argument("--first-seed", type=int, default=5_000)
    arguments = parser.parse_args()
    sizes = [tuple(map(int, size.split(":"))) for size in arguments.sizes]
    os.environ["DAGLENS_THREADS"] = "1"
    common.print_heading("study", *(f"{n:,} rows, {runs} runs" for n, runs in sizes), "all")
    pooled = [[] for _ in sizes]
    with ProcessPoolExecutor() as pool:
        for name in arguments.only:
            cells, every = [], []
            for (n, runs), column in zip(sizes, pooled, strict=True):
                seeds = range(arguments.first_seed, arguments.first_seed + runs)
                holds, errors = zip(
                    *pool.map(partial(run, name, n), seeds, chunksize=3), strict=True
                )
                refused = np.isnan(errors).sum()
                cells.append(
                    f"{np.mean(holds):.0%} ({np.nanmedian(errors):+.1f})"
                    + f", {refused} refused" * bool(refused)
                )
                column += holds
                every += holds
            common.print_row(name.replace("_", " "), *cells, f"{np.mean(every):.1%}")
    common.print_row(
        "pooled",
        *(f"{np.mean(column):.1%}" for column in pooled),
        f"{np.mean(np.concatenate(pooled)):.1%}",
    )


if __name__ == "__main__":
    main()
