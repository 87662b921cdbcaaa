"""What the benchmarks share: networks, samples from them, and a clock."""

import logging
import math
import time
import tracemalloc
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import daglens as dl


@dataclass
class Network:
    name: str
    model: dl.Model
    path: Path | None = None

    @property
    def graph(self):
        return self.model.graph

    def sample(self, rows, seed, dtype="category"):
        """A pandas frame of labels: as "category", "str" or "object"."""
        number = int(np.random.SeedSequence(seed).generate_state(1)[0])
        return dl.sample(self.model, rows, number).to_pandas().astype(dtype)


def read_network(path):
    return Network(path.name.split(".")[0], dl.read_model(path), path)


def read_networks(folder, only=None):
    paths = [p for p in Path(folder).glob("*.bif*") if not only or p.name.split(".")[0] in only]
    if not paths:
        raise SystemExit(f"No BIF files in {folder}")
    return sorted(map(read_network, paths), key=lambda network: len(network.graph.nodes))


def random_graph(size, seed, parents=1.5, reach=None):
    """Each node takes a Poisson number of parents from the `reach` nodes before it."""
    random = np.random.default_rng(seed)
    names = [f"v{number}" for number in random.permutation(size)]
    edges = [
        (names[parent], names[child])
        for child in range(1, size)
        for parent in random.integers(
            max(0, child - (reach or size)), child, min(random.poisson(parents), 5)
        )
    ]
    return dl.Graph(edges, names)


def random_network(size, seed, reach=None):
    graph, random = random_graph(size, seed, reach=reach), np.random.default_rng(seed)
    levels = {name: int(random.integers(2, 6)) for name in graph.nodes}
    tables = {}
    for name, parents in graph.families().items():
        rows = random.dirichlet(np.ones(levels[name]), math.prod(map(levels.get, parents)))
        tables[name] = dl.ProbabilityTable([f"s{k}" for k in range(levels[name])], rows, parents)
    return Network(f"random{size}", dl.Model(tables))


def best_time(function, budget=3.0, most=7):
    """The quickest of up to `most` calls, stopping once `budget` seconds are spent."""
    times = []
    while len(times) < most and sum(times) < budget:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes(function):
    """Counts numpy's and numba's arrays, as well as Python's objects."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return peak


def pgmpy_dag(graph):
    warnings.simplefilter("ignore")
    logging.getLogger("pgmpy").setLevel(logging.ERROR)
    from pgmpy.base import DAG

    dag = DAG(graph.edges)
    dag.add_nodes_from(graph.nodes)
    return dag


def pgmpy_p_values(dag, frame, test="chi_square"):
    from pgmpy.metrics import ImpliedCIs

    found = ImpliedCIs(ci_test=test, show_progress=False).evaluate(X=frame, causal_graph=dag)
    return found["p-value"].to_numpy(float)


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells):
    print_row(*cells)
    print("|" + "---|" * len(cells))
