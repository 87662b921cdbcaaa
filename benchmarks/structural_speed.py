"""Witnesses on every network, exact queries on long chains, and sampling beside numpy's noise."""

import argparse
import time

import numpy as np

import daglens as dl

import common


def slowest_witness(graph, tries=30):
    random, slowest = np.random.default_rng(0), 0
    while tries:
        size = random.integers(2, len(graph.nodes) // 2 + 1)
        x, y, *given = random.choice(graph.nodes, size, replace=False).tolist()
        if not dl.d_separated(graph, x, y, given):
            start = time.perf_counter()
            dl.witness(graph, x, y, given)
            slowest, tries = max(slowest, time.perf_counter() - start), tries - 1
    return slowest


def chain_query(step):
    lines = ["x0 <- Bernoulli(1/3)", *(f"x{k + 1} <- {step.format(f'x{k}')}" for k in range(199))]
    start = time.perf_counter()
    dl.expectation(dl.parse_model("\n".join(lines)), "x199", given={"x0": 1})
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", help="a folder of BIF files")
    networks = common.read_networks(parser.parse_args().networks)
    slowest_witness(networks[-1].graph)  # loading the compiled loops is not part of the times
    common.print_heading("network", "slowest of 30 witnesses, s")
    for network in networks:
        common.print_row(network.name, f"{slowest_witness(network.graph):.3f}")
    print()
    common.print_heading("step of a 200-node chain", "reading it and one exact query, s")
    for step in ("Bernoulli(1/4 + {}/2)", "{} + Bernoulli(1/2)", "{}/2 + Normal(0, 1)"):
        common.print_row(step.format("x"), f"{chain_query(step):.3f}")
    print()
    common.print_heading("linear normal variables", "rows", "daglens s", "times numpy's noise")
    for size, rows in ((4, 1_000_000), (50, 100_000), (50, 1_000_000), (1_000, 20_000)):
        model = dl.random_model(common.random_graph(size, seed=size), seed=0)
        ours = common.best_time(lambda model=model, rows=rows: dl.sample(model, rows))
        noise = common.best_time(
            lambda shape=(size, rows): np.random.default_rng().standard_normal(shape)
        )
        common.print_row(size, f"{rows:,}", f"{ours:.3f}", f"{ours / noise:.2f}")


if __name__ == "__main__":
    main()
