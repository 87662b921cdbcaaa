"""The root mean squared error of the effect, beside DoubleML, DoWhy and least squares.

python benchmarks/estimate_accuracy.py ACIC [--runs 30] [--rows 2000]

ACIC is a folder with x.csv and zymu_1.csv to zymu_10.csv, as the causallib package has them.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import effect_data
import estimators
import numpy as np
from threadpoolctl import threadpool_limits

import daglens as dl

import common

# Most of ACIC's instances have rows that could never have been treated, which daglens leaves out.
# So all are scored on every row, with daglens told to extrapolate; and on the rows that it keeps.
ACIC_ALL, ACIC_OVERLAP = "ACIC 2016, all rows", "ACIC 2016, rows with overlap"
PEERS = {
    "DoubleML": partial(estimators.doubleml, n_jobs=1),
    "DoubleML, small slow trees": partial(estimators.doubleml_tuned, n_jobs=1),
    "DoWhy": estimators.dowhy,
    "least squares": estimators.least_squares,
}


METHODS = ["daglens", *PEERS]


def run(folder, name, rows, seed):
    """Each method's errors, and how far another seed moves daglens, in standard errors."""
    options = {"extrapolate": name == ACIC_ALL}
    if name in (ACIC_ALL, ACIC_OVERLAP):
        frame, effects = effect_data.acic(folder, seed + 1)
        left_out = list(
            dl.estimate(effect_data.diagram(frame), frame, **options).overlap.left_out_rows
        )
        truth = np.delete(effects, left_out).mean()
    else:
        frame, truth = effect_data.draw(name, rows, 2_000 + seed), effect_data.true_effect(name)
    with threadpool_limits(1):
        peers_rows = frame.drop(index=left_out) if name == ACIC_OVERLAP else frame
        found = [
            estimators.daglens(frame, **options),
            *(peer(peers_rows) for peer in PEERS.values()),
        ]
        errors = np.array(found) - truth
    first, second = (
        dl.estimate(effect_data.diagram(frame), frame, seed=each, **options) for each in (0, 1)
    )
    return errors, abs(first.value - second.value) / first.standard_error


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("acic")
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--rows", type=int, default=2_000)
    arguments = parser.parse_args()
    os.environ["DAGLENS_THREADS"] = "1"
    common.print_heading("study", *METHODS, "most that a seed moves it")
    table = []
    with ProcessPoolExecutor() as pool:
        for name in (*effect_data.STUDIES, ACIC_ALL, ACIC_OVERLAP):
            seeds = range(arguments.runs if name in effect_data.STUDIES else 10)
            errors, moves = map(
                np.array,
                zip(
                    *pool.map(partial(run, arguments.acic, name, arguments.rows), seeds),
                    strict=True,
                ),
            )
            table.append(sizes := np.sqrt(np.mean(errors[..., 0] ** 2, axis=0)))
            holds = np.mean(errors[..., 1] * errors[..., 2] <= 0, axis=0)
            cells = [
                f"{size:.3f}" + f" ({share:.0%})" * (method != "DoWhy")
                for method, size, share in zip(METHODS, sizes, holds, strict=True)
            ]
            common.print_row(name.replace("_", " "), *cells, f"{moves.max():.2f}")
    logs = np.log(table).mean(axis=0)
    common.print_row(
        "daglens's over theirs, geometric mean",
        *(f"{ratio:.2f}" for ratio in np.exp(logs[0] - logs)),
        "",
    )


if __name__ == "__main__":
    main()
