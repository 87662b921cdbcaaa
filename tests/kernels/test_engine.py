import math
import os
import subprocess
import sys

import pytest

import daglens as dl
from daglens.kernels import engine
from daglens.kernels.graphs.search import node_count

from cases import ROOT, random_network


def test_a_mode_holds_whatever_ran_before():
    graph = dl.parse_graph("a -> b -> c")
    with engine.using(engine.Mode.COMPILED):
        assert engine.select(node_count, 0) is not node_count
        assert dl.d_separated(graph, "a", "c", ["b"])
        assert engine.unchecked
        with engine.using(engine.Mode.INTERPRETED):
            assert engine.select(node_count, math.inf) is node_count
            assert dl.d_separated(graph, "a", "c", ["b"])
            assert not engine.unchecked
        assert engine.select(node_count, 0) is not node_count


@pytest.mark.parametrize("mode", ["auto", "never"])
def test_a_small_check_never_loads_the_compiler(mode):
    program = (
        "import sys, daglens as dl; g = dl.parse_graph('Gender -> Dept -> Admit');"
        "print(dl.check(g, 'examples/berkeley.csv', counts='Freq').verdict, 'numba' in sys.modules)"
    )
    settings = os.environ | {"PYTHONPATH": str(ROOT / "src"), "DAGLENS_COMPILE": mode}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, env=settings)
    assert printed.split() == [b"contradicted", b"False"]


def test_the_mode_changes_no_answer():
    model, found = random_network(4, size=8, zeros=0), []
    rows = dl.sample(model, 3_000, 1)
    for mode in (engine.Mode.INTERPRETED, engine.Mode.COMPILED):
        with engine.using(mode):
            report = dl.check(model.graph.replace(edges=model.graph.edges[2:]), rows)
            found.append((str(report), str(dl.discover(rows)), str(dl.fit(model.graph, rows))))
    assert found[0] == found[1]
