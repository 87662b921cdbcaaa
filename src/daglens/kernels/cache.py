"""Knows which kernels have been compiled on this machine, without the wait for importing numba.

numba keeps the machine code. Beside it is an empty file for each kernel, its mark.
"""

import os
import subprocess
import sys
import time
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

_children: list[subprocess.Popen[bytes]] = []  # or Python would warn that one is still running
_LONGEST_COMPILE = 900  # seconds, after which one that has not ended is taken to have been stopped


@cache
def source_digest() -> str:
    """numba's cache watches only a function's own file, and so misses edits to a callee."""
    paths = sorted(Path(__file__).parent.rglob("*.py"))
    stamps = b"".join(path.read_bytes() + b"%d" % path.stat().st_mtime for path in paths)
    return f"{zlib.crc32(stamps):x}"


@cache
def _folder() -> Path | None:
    """The first of numba's own choices that can be written to."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    of_user = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    for place in filter(None, [chosen, Path(__file__).with_name("__pycache__"), of_user]):
        folder = Path(place, f"daglens-{sys.implementation.cache_tag}-{source_digest()}")
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


def is_marked(name: str) -> bool:
    return (folder := _folder()) is not None and (folder / name).exists()


def mark(name: str) -> None:
    if folder := _folder():
        with suppress(OSError):
            (folder / name).touch()


@cache
def fill_in_background() -> None:
    """Starts `daglens.warm_up` at the lowest priority, unless it runs already. It outlives this."""
    if (folder := _folder()) is None or not sys.executable or getattr(sys, "frozen", False):
        return
    lock, quiet = folder / "compiling", subprocess.DEVNULL
    with suppress(OSError):
        if lock.exists() and time.time() - lock.stat().st_mtime > _LONGEST_COMPILE:
            lock.unlink()
        lock.touch(exist_ok=False)
        # -P keeps the folder that the user happens to be in off the path.
        root = str(Path(__file__).parents[2])
        program = f"import sys; sys.path.append({root!r}); import daglens.warm_up as w; w.main()"
        _children.append(
            subprocess.Popen(
                [sys.executable, "-P", "-c", program],
                stdin=quiet,
                stdout=quiet,
                stderr=quiet,
                start_new_session=True,
            )
        )
