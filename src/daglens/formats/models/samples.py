"""Simulated rows, streamed to CSV or Parquet."""

from collections.abc import Callable, Iterator

import polars as pl

from daglens._util.files import PathLike
from daglens.formats.tables import write_frames
from daglens.graphs.graph import Graph
from daglens.models.inference.conditions import NamedValues
from daglens.models.model import Model
from daglens.models.sampling.sampler import Sampler


def write_sample(
    m: Model | Graph,
    n: int,
    path: PathLike,
    seed: int | None = None,
    given: NamedValues = None,
    do: NamedValues = None,
    progress: Callable[[float, int], None] | None = None,
    *,
    population: bool = False,
) -> None:
    """Write the rows of `sample` to a .csv, .tsv or .parquet file, a few at a time.

    Parameters
    ----------
    m
        A model, or a graph, which stands for its `random_model`.
    n
        How many rows.
    path
        The file. A name that ends in .gz is gzipped.
    seed
        Makes the random numbers repeatable.
    given
        The evidence, as a dict from names to values. A list of values means any of them.
    do
        The variables that are set, each with its value.
    progress
        Is called with how much is done, and of how much.
    population
        Draw from the whole population. A selected variable is then a column like any other.

    Returns
    -------
    None
        The file appears whole or not at all.

    Raises
    ------
    UnknownNameError
        If a variable or a state is not in the model.
    ImpossibleEvidenceError
        If the evidence has probability zero.
    DaglensError
        If the name has another ending, or the file cannot be written.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "rows.csv")
    ...     write_sample(Graph([("a", "b")]), 100, path, seed=1)
    ...     print(path.read_text().splitlines()[0])
    a,b

    References
    ----------
    Koller and Friedman (2009), Probabilistic Graphical Models, section 12.1: forward sampling.
    """
    sampler = Sampler(m, n, seed, given, do, population)

    def frames() -> Iterator[pl.DataFrame]:
        done = 0
        for block in sampler.blocks():
            yield block
            done += len(block)
            if progress:
                progress(done, n)

    write_frames(frames(), path)
