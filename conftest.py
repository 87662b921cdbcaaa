"""Settings for the tests, the docstrings and the manual. They come before any import of numpy."""

import gc
import os

# Each worker has a core to itself, and compiles what it needs.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("DAGLENS_COMPILE", "foreground")


def pytest_collection_finish():
    """Or every full collection would walk all the libraries and the tests themselves."""
    gc.freeze()
