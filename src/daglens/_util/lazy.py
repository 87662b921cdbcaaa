"""Lists that can be too long to hold, and so are worked out as they are read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
_SHOWN = 5


class LazyList(Iterator[Item]):
    """Every loop over it starts at the first item; `next` keeps a place of its own.

    It is true if it has any item.
    """

    def _listing(self) -> Iterator[Item]:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Item]:
        return self._listing()

    def __next__(self) -> Item:
        state = vars(self)  # a subclass may be frozen
        if "_cursor" not in state:
            state["_cursor"] = self._listing()
        found: Item = next(state["_cursor"])
        return found

    def __bool__(self) -> bool:
        return any(True for _ in self)


@dataclass(frozen=True, eq=False, repr=False)
class LazySearch(LazyList[Item]):
    """What a search finds. Each loop runs it anew."""

    search: Callable[[], Iterator[Item]]

    def _listing(self) -> Iterator[Item]:
        return self.search()

    def __repr__(self) -> str:
        first = [repr(item) for item in islice(self, _SHOWN + 1)]
        return f"<[{', '.join(first[:_SHOWN])}{', ...' if first[_SHOWN:] else ''}]>"
