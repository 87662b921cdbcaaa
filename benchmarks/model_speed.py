"""Bayesian networks beside pyAgrum: reading, queries, sampling, fitting and peak memory.

Every query has fresh evidence on fresh variables, and every answer is checked against pyAgrum's.
Times are means over the same queries. pyAgrum gets the better of its engines, kept or made anew,
and the better of one thread and all.
"""

import argparse
import gc
import itertools
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import daglens as dl

import common


def plain_copy(model):
    """pyAgrum refuses states such as `<5` and `Asy/Patch`, so both tools get plain ones."""
    tables = {
        name: dl.ProbabilityTable(
            [f"s{k}" for k in range(len(table.states))], table.probabilities, table.parents
        )
        for name, table in model.tables.items()
    }
    return dl.Model(tables)


def queries(model, count, seed):
    """A target, and evidence on 1 to 10 other variables from a simulated row."""
    random, names = np.random.default_rng(seed), model.graph.nodes
    for row in dl.sample(model, count, seed).iter_rows(named=True):
        size = random.integers(1, min(10, len(names) // 2) + 1)
        target, *seen = (names[at] for at in random.choice(len(names), size + 1, replace=False))
        yield target, {name: row[name] for name in seen}


def timed(answer, asked):
    gc.collect()  # of the benchmark's own heap, which would outlast hundreds of queries
    start = time.perf_counter()
    answers = [answer(*query) for query in asked]
    return (time.perf_counter() - start) / len(asked), answers


def their_posteriors(network, kind, kept, all_variables):
    shared = kind(network)

    def answer(target, evidence):
        engine = shared if kept else kind(network)
        engine.setEvidence(evidence)
        if all_variables:
            engine.makeInference()
            return {name: engine.posterior(name).toarray() for name in network.names()}
        engine.setTargets({target})
        engine.makeInference()
        return {target: engine.posterior(target).toarray()}

    return answer


def compare_queries(model, network, all_variables, count):
    import pyagrum

    def ours(target, evidence):
        if all_variables:
            return dl.marginals(model, evidence)
        return {target: dl.posterior(model, target, evidence)}

    asked = list(queries(model, count, seed=1))
    our_time, our_answers = timed(ours, asked)
    kinds = [pyagrum.LazyPropagation, pyagrum.VariableElimination][: 2 - all_variables]
    their_time, cores = math.inf, pyagrum.getNumberOfLogicalProcessors()
    for kind, kept, threads in itertools.product(kinds, (True, False), {1, cores}):
        pyagrum.setNumberOfThreads(threads)
        seconds, answers = timed(their_posteriors(network, kind, kept, all_variables), asked)
        their_time = min(their_time, seconds)
        for mine, theirs in zip(our_answers, answers, strict=True):
            for name, chances in theirs.items():
                np.testing.assert_allclose(list(mine[name].values()), chances, atol=1e-6)
    return our_time, their_time


def compare_sampling(model, network, rows):
    import pyagrum

    few = max(rows // len(model.tables) // 2, 200)  # its time is in proportion to the rows
    generator = pyagrum.BNDatabaseGenerator(network)
    theirs = common.best_time(lambda: generator.drawSamples(few), most=3) / few
    return common.best_time(lambda: dl.sample(model, rows)) / rows, theirs


def compare_fitting(model, network, rows, folder):
    """From the same CSV file, which is pyAgrum's quickest way in."""
    import pyagrum

    path = str(folder / "rows.csv")
    dl.write_sample(model, rows, path, seed=2)
    fitted = {}

    def theirs():
        learner = pyagrum.BNLearner(path, network)
        learner.useSmoothingPrior(1)
        fitted["theirs"] = learner.learnParameters(network.dag())

    def ours():
        fitted["ours"] = dl.fit(model.graph, path, prior=1)

    times = common.best_time(ours), common.best_time(theirs, most=3)
    states = fitted["ours"].states
    for name, table in fitted["ours"].tables.items():
        # A state that no row has is not one of ours.
        if all(set(states[n]) == set(model.states[n]) for n in (name, *table.parents)):
            peer = fitted["theirs"].cpt(name).reorganize([name, *table.parents[::-1]]).toarray()
            order = [[model.codes[n][s] for s in states[n]] for n in (*table.parents, name)]
            np.testing.assert_allclose(table.probabilities, peer[np.ix_(*order)], atol=1e-9)
    return times


def peak_megabytes(tool, path, asked):
    command = [sys.executable, __file__, str(path), "--memory-of", tool]
    found = subprocess.run(command, input=repr(asked), capture_output=True, text=True, check=True)
    return float(found.stdout)


def print_own_peak(tool, path):
    import ast

    asked = ast.literal_eval(sys.stdin.read())
    if tool == "daglens":
        model = dl.read_model(path)
        for target, evidence in asked:
            dl.posterior(model, target, evidence), dl.marginals(model, evidence)
    else:
        import pyagrum

        network = pyagrum.loadBN(path)
        for query, every in itertools.product(asked, (False, True)):
            their_posteriors(network, pyagrum.LazyPropagation, False, every)(*query)
    status = Path("/proc/self/status").read_text()
    print(int(status.split("VmHWM:")[1].split()[0]) / 1024)


def seconds_text(seconds):
    unit = next(
        (u for u in ((1, "s"), (1e-3, "ms"), (1e-6, "us")) if seconds >= u[0]), (1e-9, "ns")
    )
    return f"{seconds / unit[0]:.3g} {unit[1]}"


def measure(network, folder, arguments):
    import pyagrum

    path = folder / "network.bif"
    dl.write_model(plain_copy(network.model), path)
    model, peer = dl.read_model(path), pyagrum.loadBN(str(path))
    large = len(model.tables) > 100
    jobs = {
        "read": lambda: (
            common.best_time(lambda: dl.read_model(path), most=30),
            common.best_time(lambda: pyagrum.loadBN(str(path)), most=30),
        ),
        "posterior": lambda: compare_queries(model, peer, False, 40 if large else 300),
        "marginals": lambda: compare_queries(model, peer, True, 4 if large else 50),
        "sample": lambda: compare_sampling(model, peer, 100_000),
        "fit": lambda: compare_fitting(model, peer, 20_000 if large else 100_000, folder),
    }
    times = [jobs[job]() for job in arguments.jobs if job != "memory"]
    cells = [f"{seconds_text(ours)}, {theirs / ours:.1f}x" for ours, theirs in times]
    if "memory" in arguments.jobs:
        asked = list(queries(model, 3, seed=3))
        cells.append(
            " / ".join(f"{peak_megabytes(t, path, asked):.0f}" for t in ("daglens", "pyagrum"))
        )
    common.print_row(network.name, len(model.tables), *cells)
    return [theirs / ours for ours, theirs in times]


def main():
    jobs = ["read", "posterior", "marginals", "sample", "fit", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", help="a folder of BIF files")
    parser.add_argument("--only", nargs="*")
    parser.add_argument("--jobs", nargs="*", choices=jobs, default=jobs)
    parser.add_argument("--memory-of", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.memory_of:
        return print_own_peak(arguments.memory_of, arguments.networks)
    networks = common.read_networks(arguments.networks)
    networks += [
        common.random_network(size, size, reach) for size, reach in ((60, None), (500, 12))
    ]
    warm = common.random_network(150, seed=0).model  # compiling is not part of the times
    dl.fit(warm.graph, dl.sample(warm, 300_000)), dl.marginals(warm)
    common.print_heading("network", "variables", *arguments.jobs)
    with tempfile.TemporaryDirectory() as folder:
        chosen = (n for n in networks if not arguments.only or n.name in arguments.only)
        ratios = [measure(network, Path(folder), arguments) for network in chosen]
    means = np.exp(np.log(ratios).mean(axis=0))
    return common.print_row("geometric mean", "", *(f"{mean:.1f}x" for mean in means))


if __name__ == "__main__":
    main()
