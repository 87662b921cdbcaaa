"""`check` on real studies: beside R's survey and dagitty, and with a placebo given by cluster.

The first part needs an Rscript that has those two packages.
"""

import argparse
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats

import daglens as dl

import common

NHANES = {"cluster": "psuid", "strata": "stratid", "weights": "finalwgt"}
PAIRS = [("diabetes", "highbp"), ("region", "diabetes"), ("race", "highlead"), ("race", "highbp")]
MEASUREMENT_MODELS = [
    "dag { F [latent]; F -> {N1 N2 N3 C1 C2 C3 E1 E2 E3} }",
    "dag { N [latent]; C [latent]; N -> C; N -> {N1 N2 N3 N4 N5}; C -> {C1 C2 C3 C4 C5} }",
    "dag { N [latent]; C [latent]; N -> C; N -> {N1 N2 N3 N4}; C -> {C1 C2 C3 N4}; N1 <-> N2 }",
    "dag { N [latent]; C [latent]; E [latent]; N -> C -> E; N -> {N1 N2 N3}; C -> {C1 C2 C3}; "
    "E -> {E1 E2 E3} }",
]


def from_r(rscript, code):
    done = subprocess.run([rscript, "-e", code], capture_output=True, text=True, check=True)
    return [line.split() for line in done.stdout.splitlines()]


def beside_survey(rscript, path):
    common.print_heading("pair", "svychisq", 'test="chi2"', "default")
    for x, y in PAIRS:
        [[theirs]] = from_r(
            rscript,
            f"""suppressMessages(library(survey)); rows <- read.csv("{path}")
            design <- svydesign(~psuid, strata=~stratid, weights=~finalwgt, nest=TRUE, data=rows)
            cat(svychisq(~{x}+{y}, subset(design, !is.na({x}+{y})))$p.value)""",
        )
        ours = (dl.independence_test(path, x, y, test=t, **NHANES) for t in ("chi2", "auto"))
        common.print_row(f"{x}, {y}", f"{float(theirs):.4g}", *(f"{r.p_value:.4g}" for r in ours))


def beside_dagitty(rscript, path):
    """On the rows that have every item. dagitty's standard errors assume normal items."""
    common.print_heading("model", "dagitty's tetrads", "ours", "in both", "z over dagitty's z")
    for number, text in enumerate(MEASUREMENT_MODELS, 1):
        graph = dl.parse_graph(text)
        names = ", ".join(f'"{name}"' for name in graph.observed)
        lines = from_r(
            rscript,
            f"""library(dagitty); rows <- na.omit(read.csv("{path}")[c({names})])
            found <- localTests(dagitty("{text}"), rows, type="tetrads")
            cat(paste(gsub(",", " ", rownames(found)), found[, 1] / found$std.error), sep="\\n")""",
        )
        theirs = {
            frozenset([frozenset([a, d]), frozenset([b, c])]): abs(float(z))
            for a, b, c, d, z in lines
        }
        complete = pl.read_csv(path, null_values="NA").select(graph.observed).drop_nulls()
        # A level this low leaves each test as it first was, without the second look.
        results = dl.check(graph, complete, alpha=1e-300).tetrads
        ours = {frozenset([r.statement.x, r.statement.y]): abs(r.statistic) for r in results}
        ratios = [ours[each] / theirs[each] for each in ours.keys() & theirs.keys()]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        common.print_row(number, len(theirs), len(ours), len(ratios), spread)


def placebos(folder, runs):
    common.print_heading("placebo by cluster", "named", "unnamed", "rows taken as independent")
    for name, outcome, units, design in (
        ("hsb", "mAch", ["school"], {"cluster": "school"}),
        ("nhanes2", "zinc", ["stratid", "psuid"], NHANES),
    ):
        table = pl.read_csv(folder / f"{name}.csv")
        cluster = np.unique(table.select(units).to_numpy(), axis=0, return_inverse=True)[1]
        graph, alarms = dl.Graph(nodes=["placebo", outcome]), np.zeros(3)
        for seed in range(runs):
            given = np.random.default_rng(seed).permutation(cluster.max() + 1) % 2
            rows = table.with_columns(placebo=given[cluster])
            reports = (dl.check(graph, rows, **d) for d in (design, {}, {"cluster": False}))
            alarms += [bool(report.violations) for report in reports]
        common.print_row(name, *(f"{share:.1%}" for share in alarms / runs))


def questionnaire(path, runs):
    common.print_heading("N4 and C5 given N1-N3", "regression", "daglens")
    names = ["N4", "C5", "N1", "N2", "N3"]
    table = pl.read_csv(path, null_values="NA").select(names).drop_nulls()
    for rows in (100, 300):
        found = np.zeros(2)
        for seed in range(runs):
            part = table.sample(rows, seed=seed)
            terms, ends = np.c_[np.ones(rows), part[:, 2:]], part[:, :2].to_numpy()
            r = np.corrcoef((ends - terms @ np.linalg.lstsq(terms, ends)[0]).T)[0, 1]
            p = 2 * stats.t.sf(abs(r) * ((rows - 5) / (1 - r * r)) ** 0.5, rows - 5)
            found += [p < 0.05, dl.independence_test(part, "N4", "C5", names[2:]).violated]
        common.print_row(f"{rows} rows", *(f"{share:.0%}" for share in found / runs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="a folder with nhanes2.csv, hsb.csv and bfi.csv")
    parser.add_argument("--rscript", help="without it, the comparisons with R are left out")
    parser.add_argument("--runs", type=int, default=400)
    arguments = parser.parse_args()
    if arguments.rscript:
        beside_survey(arguments.rscript, arguments.tables / "nhanes2.csv")
        beside_dagitty(arguments.rscript, arguments.tables / "bfi.csv")
    placebos(arguments.tables, arguments.runs)
    questionnaire(arguments.tables / "bfi.csv", arguments.runs)


if __name__ == "__main__":
    main()
