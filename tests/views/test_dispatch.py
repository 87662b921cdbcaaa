import dataclasses
import os
import subprocess
import sys

import pytest

import daglens as dl

from cases import BERKELEY, MODELS, ROOT

GRAPH = dl.parse_graph("Gender -> Dept -> Admit")
RESULTS = {
    "graph": lambda: GRAPH,
    "explanation": lambda: dl.explain(GRAPH, "Gender", "Admit"),
    "adjustment sets": lambda: dl.adjustment_sets(GRAPH, "Dept", "Admit"),
    "report": lambda: dl.check(GRAPH, BERKELEY, counts="Freq"),
    "discovery": lambda: dl.discover(GRAPH),
    "model": lambda: dl.parse_model(MODELS["M2"]),
    "answer": lambda: dl.query(dl.parse_model(MODELS["M2"]), "E[Y | A]"),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_subclass_is_shown_as_its_base_is(name):
    result = RESULTS[name]()
    own = object.__new__(type("Mine", (type(result),), {}))
    vars(own).update(vars(result))
    assert (str(own), own.to_dict()) == (str(result), result.to_dict())
    assert own._repr_html_() == result._repr_html_()


def test_a_class_that_only_shares_a_name_is_not_mistaken():
    from daglens.views.plain.convert import plain

    assert plain(dataclasses.make_dataclass("Graph", ["size"])(3)) == {"size": 3}


def test_showing_a_graph_loads_no_table_library():
    program = (
        "import sys, daglens as dl; found = dl.adjustment_sets(dl.parse_graph('a -> b'), 'a', 'b');"
        "str(found), found.to_dict(); print({'polars', 'scipy', 'numba'} & set(sys.modules))"
    )
    settings = os.environ | {"PYTHONPATH": str(ROOT / "src"), "DAGLENS_COMPILE": "auto"}
    assert (
        subprocess.check_output([sys.executable, "-c", program], env=settings).strip() == b"set()"
    )
