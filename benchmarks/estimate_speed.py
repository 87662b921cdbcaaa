"""The time of an estimate beside DoubleML's with LightGBM, each with all the cores; and its memory.

python benchmarks/estimate_speed.py ACIC [ROWS ...]
"""

import resource
import subprocess
import sys

import effect_data
import estimators

import common

LARGE_STUDIES = ("linear", "mixed", "questionnaire")  # past 100,000 rows, DoubleML takes a minute


def cell(frame):
    ours, theirs = (
        common.best_time(lambda each=each: each(frame), budget=1, most=3)
        for each in (estimators.daglens, estimators.doubleml)
    )
    return f"{ours:.2f} s, {theirs / ours:.1f}x"


def peak_megabytes(name, rows):
    """Of a whole process that makes the table and the estimate."""
    code = (
        f"import estimators, effect_data; estimators.daglens(effect_data.draw({name!r}, {rows}, 0))"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=sys.path[0])
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3


def main(acic, *sizes):
    sizes = list(map(int, sizes)) or [500, 2_000, 50_000, 1_000_000]
    peak = max(peak_megabytes(name, max(sizes)) for name in LARGE_STUDIES)
    cell(effect_data.draw("mixed", 2_000, 0))
    common.print_heading("study", *(f"{rows:,} rows" for rows in sizes))
    for name in effect_data.STUDIES:
        cells = (
            cell(effect_data.draw(name, rows, 1))
            if rows <= 100_000 or name in LARGE_STUDIES
            else ""
            for rows in sizes
        )
        common.print_row(name.replace("_", " "), *cells)
    print(
        "\nACIC 2016:",
        "; ".join(cell(effect_data.acic(acic, number)[0]) for number in range(1, 11)),
    )
    print(f"Most memory at {max(sizes):,} rows: {peak:,.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
