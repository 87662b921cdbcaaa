"""Verdicts beside y0's, and answers about classes beside those of R's dagitty.

python benchmarks/identify_agreement.py [RSCRIPT]
"""

import json
import random
import subprocess
import sys
from collections import Counter
from itertools import combinations

from identify_speed import y0_graph
from y0.algorithm.identify import identify_outcomes
from y0.dsl import Variable

import daglens as dl

R_PROGRAM = """
library(dagitty)
for (line in readLines(file("stdin"))) {
  part <- strsplit(line, "\\t")[[1]]
  g <- dagitty(part[1])
  sets <- adjustmentSets(g, part[2], part[3], type = "minimal")
  cat(dseparated(g, part[2], part[3], strsplit(part[4], "")[[1]][-1]), "")
  for (set in sets) cat(paste0("_", paste(unlist(set), collapse = "")), "")
  cat("\\n")
}
"""


def random_diagram(chance, arcs):
    names = chance.sample("abcdefghijk", chance.randint(4, 9))
    pairs = list(combinations(names, 2))
    arrows = chance.sample(pairs, min(len(pairs), chance.randint(len(names) - 1, 2 * len(names))))
    return dl.Graph(arrows, names, chance.sample(pairs, arcs))


def against_y0(runs):
    tally, chance = Counter(), random.Random(0)
    for _ in range(runs):
        graph = random_diagram(chance, chance.randint(1, 5))
        names = chance.sample(graph.nodes, 4)
        x, y = names[: chance.randint(1, 2)], names[2:3]
        given = names[3 : 3 + (chance.random() < 0.4)]
        sets = [set(map(Variable, part)) for part in (x, y, given)]
        try:
            theirs = identify_outcomes(y0_graph(graph), *sets[:2], sets[2] or None) is not None
        except KeyError:
            tally["y0 raised an error"] += 1
            continue
        ours = bool(dl.identify(graph, x, y, given))
        tally[
            ("given: " if given else "")
            + ("differ" if ours != theirs else "identified" if ours else "not identified")
        ] += 1
        if ours != theirs:
            print("; ".join(map(" ".join, graph.all_edges)), x, y, given, "| y0:", theirs)
    return tally


def against_dagitty(rscript, runs):
    chance, cases = random.Random(1), []
    for run in range(runs):
        graph = random_diagram(chance, run % 3 and chance.randint(0, 3))
        found = (dl.equivalence_class, dl.to_mag, dl.to_pag)[run % 3](graph)
        x, y, *rest = chance.sample(graph.nodes, 4)
        cases.append((found, x, y, rest[: chance.randint(0, 2)]))
    lines = (
        "\t".join([dl.format_graph(g).replace("\n", " "), x, y, "_" + "".join(z)])
        for g, x, y, z in cases
    )
    output = subprocess.check_output(
        [rscript, "-e", R_PROGRAM], input="\n".join([*lines, ""]), text=True
    )
    tally = Counter()
    for (g, x, y, z), line in zip(cases, output.splitlines(), strict=True):
        separated, *sets = line.split()
        same_sets = {frozenset(each[1:]) for each in sets} == set(dl.adjustment_sets(g, x, y))
        agrees = same_sets and (separated == "TRUE") == dl.d_separated(g, x, y, z)
        tally[f"{g.kind}: {'agree' if agrees else 'differ'}"] += 1
        if not agrees:
            print(g.kind, "; ".join(map(" ".join, g.edges)), x, y, z, "| dagitty:", line)
    return tally


if __name__ == "__main__":
    print("y0:", json.dumps(against_y0(5_000)))
    if sys.argv[1:]:
        print("dagitty:", json.dumps(against_dagitty(sys.argv[1], 900), sort_keys=True))
