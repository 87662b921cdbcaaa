"""Asks every kind of question once, so that its kernels are compiled or loaded."""

import os
import tempfile
from pathlib import Path

import polars as pl

import daglens as dl
from daglens.kernels import engine

_DIAGRAM = "a -> b -> c <- d -> a; b -> e"


def _check() -> None:
    graph = dl.parse_graph(_DIAGRAM).representative
    rows = _categories(graph)
    wrong = graph.replace(edges=graph.edges[1:])
    dl.repairs(wrong, rows), dl.repairs(wrong, rows.head(150))
    many_levels = pl.int_range(pl.len()).mod(200).cast(pl.String) + "th"
    dl.independence_test(rows.with_columns(a=many_levels), "a", "b", test="chi2")
    with tempfile.TemporaryDirectory() as folder:
        pl.concat([rows] * 500).write_csv(path := Path(folder, "rows.csv"))
        dl.read_table(path)


def _graphs_and_models() -> None:
    graph = dl.parse_graph(_DIAGRAM).representative
    dl.explain(graph, "a", "c", "e"), dl.d_separated(graph, "a", "c", "e")
    dl.implications(graph), dl.front_door_sets(graph, "a", "c"), dl.roles(graph, "a", "c")
    dl.check_adjustment(graph, "a", "c"), dl.check_adjustment(graph, "a", "c", "d")
    list(dl.adjustment_sets(dl.parse_graph("pdag { a -- b -- c }"), "a", "c"))
    list(dl.separators(graph, "a", "c")), list(dl.adjustment_sets(graph, "a", "c"))
    model = dl.fit(graph, _categories(graph))
    dl.marginals(model), dl.posterior(model, "c"), dl.fit(graph, _categories(graph).head(8))


def _discovery_on_numbers() -> None:
    graph = dl.parse_graph(_DIAGRAM).representative
    dl.discover(rows := dl.sample(dl.random_model(graph, "linear", seed=0), 500, seed=0))
    dl.discover(rows, test="fisherz")


def _discovery_on_categories() -> None:
    dl.discover(_categories(dl.parse_graph(_DIAGRAM).representative))


def _categories(graph: dl.Graph) -> pl.DataFrame:
    rows = dl.sample(dl.random_model(graph, "categorical", seed=0), 2_000, seed=0)
    return rows.cast(pl.String)


STAGES = [_check, _graphs_and_models, _discovery_on_numbers, _discovery_on_categories]


def load() -> None:
    """What is compiled already. For the rest, `main` is started."""
    engine.expect(engine.STEPS_TO_LOAD)
    for stage in STAGES:
        stage()


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(19)
    with engine.using(engine.Mode.COMPILED):
        for stage in STAGES:
            stage()
            engine.mark_compiled()


if __name__ == "__main__":
    main()
