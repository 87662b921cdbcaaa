"""Finds the views of a type. They load when first needed, as some import slow libraries."""

from importlib import import_module
from importlib.util import find_spec

_loaded: set[tuple[str, type]] = set()


def load_views(family: str, kind: type) -> None:
    """The views of a class from `daglens.TOPIC` register themselves in `family.TOPIC`."""
    if (family, kind) in _loaded:
        return
    for base in kind.__mro__:
        package, _, rest = base.__module__.partition(".")
        module = f"{family}.{rest.partition('.')[0]}"
        if package == "daglens" and find_spec(module):
            import_module(module)
    _loaded.add((family, kind))
