"""`check` on data as studies collect it: false alarms, and power beside the right regression."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import study_data as studies

import daglens as dl

import common

# Each cell is a number of rows, and the size that its generator takes.
CLUSTERS = [(200, 12), (1_500, 12), (2_000, 60), (2_400, 400), (50_000, 100)]
DESIGNS = {
    "schools": CLUSTERS,
    "panel": [(200, 40), (2_400, 400)],
    "clinics": [(200, 12), (2_000, 50), (50_000, 400)],
    "placebo": [(600, 12), (2_000, 40), (7_000, 160)],
    "survey": [(600, 12), (3_000, 60), (10_000, 400)],
    "series": [(200, 70), (2_000, 90), (2_000, 97)],
}
OTHERS = {
    "missing": [(300, 0), (2_000, 0), (50_000, 0), (2_000, 2), (2_000, 4)],
    "logistic": [(300, 10), (2_000, 10), (10_000, 10), (50_000, 3)],
    "sites": [(300, 60), (2_000, 60), (20_000, 60)],
    "weekend": [(365, 365), (2_000, 2_000), (5_000, 730)],
    "threshold": [(200, 6), (2_000, 3), (2_000, 6), (20_000, 3)],
    "step": [(200, 6), (2_000, 3), (20_000, 1)],
    "items": [(200, 3), (400, 3), (5_000, 3), (400, 1)],
    "skewed_items": [(300, 3), (2_800, 3)],
    "six_levels": [(600, 4), (5_000, 4)],
    "binary": [(300, 6), (1_000, 12), (5_000, 15)],
    "plain": [(200, 0), (2_000, 0)],
    "rounded": [(300, 0), (3_000, 0)],
}


TETRADS = {
    "traits": [(200, 5), (2_000, 2), (2_000, 5), (50_000, 5), (200, 0), (5_000, 0)],
    "school_traits": [(600, 12), (3_000, 60)],
    "skipped_items": [(500, 5), (5_000, 5)],
}


def drawn(cell, effect, seed):
    name, rows, size = cell
    random = np.random.default_rng([*name.encode(), rows, size, seed])
    return getattr(studies, name)(random, rows, effect, size), random


def by_regression(study):
    """At the level that the strictest of a check's tests has."""
    return study.regression_p() < 0.05 / len(list(dl.implications(study.graph)))


def false_alarms(cell, seed):
    """With the design named, and without. Weights are never guessed, so they stay named."""
    study, _ = drawn(cell, 0, seed)
    unnamed = {role: name for role, name in study.design.items() if role == "weights"}
    designs = [study.design, unnamed] if study.design else [{}]
    return [dl.check(study.graph, study.table, **d).verdict == "contradicted" for d in designs]


def found(cell, effect, seed):
    study, random = drawn(cell, effect, seed)

    def finds():
        return bool(dl.check(study.graph, study.table, **study.design).violations)

    alone = finds()
    studies.with_decoys(study, random)
    return [by_regression(study), alone, alone if study.design else finds()]


def effect_for(cell, power):
    """The arrow that the right regression finds with this chance."""
    low, high = 0.001, 20.0
    for _ in range(10):
        effect = (low * high) ** 0.5
        chance = np.mean([by_regression(drawn(cell, effect, 10**6 + k)[0]) for k in range(150)])
        low, high = (effect, high) if chance < power else (low, effect)
    return effect


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["level", "power"])
    parser.add_argument("--only", nargs="*", help="names of generators")
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--most-rows", type=int, default=50_000)
    parser.add_argument("--power", type=float, default=0.8, help="of the right regression")
    arguments = parser.parse_args()
    cells = [
        (name, *cell)
        for name, own in (DESIGNS | OTHERS | TETRADS).items()
        for cell in own
        if name in (arguments.only or [name]) and cell[0] <= arguments.most_rows
    ]
    os.environ["DAGLENS_THREADS"] = "1"  # the runs are spread over processes instead
    with ProcessPoolExecutor() as pool:

        def shares(trial):
            return np.mean(list(pool.map(trial, range(arguments.runs), chunksize=10)), axis=0)

        if "level" in arguments.parts:
            common.print_heading("study", "rows", "size", "contradicted", "with no design named")
            for cell in cells:
                rates = [f"{share:.1%}" for share in shares(partial(false_alarms, cell))]
                common.print_row(cell[0], f"{cell[1]:,}", cell[2], *[*rates, ""][:2])
        if "power" in arguments.parts:
            common.print_heading(
                "study", "rows", "size", "regression", "daglens", "ratio", "beside unused columns"
            )
            cells = [cell for cell in cells if cell[1] <= 10_000 and cell[0] not in TETRADS]
            effects = list(pool.map(partial(effect_for, power=arguments.power), cells))
            for cell, effect in zip(cells, effects, strict=True):
                theirs, ours, beside = shares(partial(found, cell, effect))
                rates = [f"{share:.0%}" for share in (theirs, ours, ours / theirs, beside / theirs)]
                common.print_row(cell[0], f"{cell[1]:,}", cell[2], *rates)


if __name__ == "__main__":
    main()
