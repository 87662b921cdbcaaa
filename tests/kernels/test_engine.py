import math
import os
import re
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest

import daglens as dl
from daglens import warm_up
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


def in_a_fresh_install(program, cache, mode):
    settings = {"PYTHONPATH": str(ROOT / "src"), "NUMBA_CACHE_DIR": str(cache)}
    environment = os.environ | settings | {"DAGLENS_COMPILE": mode}
    return subprocess.check_output([sys.executable, "-c", program], env=environment).split()


def test_a_kernel_is_compiled_only_if_that_pays_and_is_then_loaded_sooner(tmp_path):
    program = (
        "from daglens.kernels.engine import select; from daglens.kernels.graphs.search import *;"
        "print(*(select(node_count, steps) is not node_count for steps in {}))"
    )
    found = in_a_fresh_install(program.format([1e3, 1e6, 1e7]), tmp_path, "foreground")
    assert found == [b"False", b"False", b"True"]
    assert in_a_fresh_install(program.format([1e3, 1e6]), tmp_path, "foreground") == [
        b"False",
        b"True",
    ]


def test_one_other_process_is_started_to_fill_the_cache(tmp_path):
    program = (
        "from daglens.kernels import cache;"
        "cache.subprocess.Popen = lambda words, **_: print('warm_up' in words[-1]);"
        "from daglens.kernels.engine import select; from daglens.kernels.graphs.search import *;"
        "select(node_count, 1e6); select(node_count, 1e6)"
    )
    assert in_a_fresh_install(program, tmp_path, "foreground") == []
    assert in_a_fresh_install(program, tmp_path, "auto") == [b"True"]
    assert in_a_fresh_install(program, tmp_path, "auto") == []


@pytest.mark.parametrize("rows", [30, 400, 20_000])
def test_arrays_and_loops_give_the_same_tests(rows):
    model, found = random_network(rows, size=9, zeros=0.2), []
    table = dl.sample(model, rows, 1)
    for mode in (engine.Mode.INTERPRETED, engine.Mode.COMPILED):
        with engine.using(mode):
            tests = [
                test
                for name in ("auto", "chi2")
                for test in dl.check(
                    model.graph.replace(edges=model.graph.edges[3:]), table, test=name
                ).tests
            ]
        numbers = [(t.statistic, t.df, t.effect, t.p_value or 0) for t in tests]
        found.append(
            (np.array(numbers), [[(d.stratum, d.n_both) for d in t.drivers] for t in tests])
        )
    assert found[0][0] == pytest.approx(found[1][0], rel=1e-6, abs=1e-7)
    assert found[0][1] == found[1][1]


def test_the_warm_up_reaches_every_kernel_that_is_chosen_by_name(monkeypatch):
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.py"))
    named = set(re.findall(r"(?<![.\w])select(?:_unchecked)?\(\s*(?:\w+\.)?(\w+),", sources))
    monkeypatch.setattr(engine, "_steps_in", defaultdict(float))
    with engine.using(engine.Mode.INTERPRETED):
        for stage in warm_up.STAGES:
            stage()
    # The first two are variables, and the third runs only after a compiled scan.
    unreached = {"function", "kernel", "number_strings"}
    assert named - {each.__name__ for each in engine._steps_in} == unreached
