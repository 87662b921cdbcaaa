"""Arguments that take one name or a collection of names."""

from collections.abc import Iterable, Mapping
from itertools import combinations

from daglens.errors import DaglensError, listed, quoted

Names = str | Iterable[str]
_NONE = frozenset[str]()


def name_set(names: Names | None) -> frozenset[str]:
    if isinstance(names, str):
        return frozenset([names])
    if names is None or (isinstance(names, tuple) and not names):
        return _NONE
    try:
        found = frozenset(names)
        "".join(found)  # the quickest proof that all are text
        return found
    except TypeError:
        pass
    raise DaglensError(f"Expected a name or a collection of names, not {names!r}.")


def require_disjoint(sets: Mapping[str, frozenset[str]]) -> None:
    """Refuse a question whose first two sets are empty, or whose sets overlap."""
    for role in list(sets)[:2]:
        if not sets[role]:
            raise DaglensError(f"{role} names no variable.")
    for first, second in combinations(sets, 2):
        if shared := sets[first] & sets[second]:
            names = listed(map(quoted, sorted(shared)))
            raise DaglensError(f"The sets overlap: {names} cannot be in both {first} and {second}.")


def given_text(event: str, condition: str, bar: str = " | ") -> str:
    """Such as "a | b", or just "a" where there is no condition."""
    return f"{event}{bar}{condition}" if condition else event
