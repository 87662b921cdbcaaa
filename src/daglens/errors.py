"""Errors about input, and the phrases that their messages share."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any, NamedTuple


class Remedy(NamedTuple):
    """A keyword that would answer a message. Without a value, the user has to choose one."""

    option: str
    value: Any = None
    name: str | None = None  # the column or variable, for an option that is set for each


class Advice(str):
    """A message that ends in flags to pass. A page shows its `cause`, with controls for them."""

    cause: str
    remedies: tuple[Remedy, ...]

    def __new__(cls, cause: str, flags: str, *remedies: Remedy) -> "Advice":
        self = super().__new__(
            cls, (cause + ("\n" if "\n" in flags else " ") + flags.strip()).rstrip()
        )
        self.cause, self.remedies = cause, remedies
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


class DaglensError(ValueError):
    """Something is wrong with the input. The message names the cause."""


class ParseError(DaglensError):
    """Text that cannot be read. `line` and `column` count from 1."""

    line: int
    column: int

    @classmethod
    def at(cls, text: str, offset: int, problem: str) -> "ParseError":
        """The error for `text[offset]`, showing its line with a caret under the spot."""
        start = text.rfind("\n", 0, offset) + 1
        before = text[max(start, offset - 70) : offset]
        after = text[offset : offset + 70].partition("\n")[0].rstrip()
        before, after = (printable(part.replace("\t", " ")) for part in (before, after))
        line, column = text.count("\n", 0, offset) + 1, offset - start + 1
        error = cls(
            f"line {line}, column {column}: {problem}\n  {before}{after}\n  {' ' * len(before)}^"
        )
        error.line, error.column = line, column
        return error


class CycleError(DaglensError):
    """The arrows close a loop. `cycle` starts and ends with the same name."""

    cycle: tuple[str, ...]
    draft: Any = None  # what a reader of text had found, for an editor to mend


class UnknownNameError(DaglensError):
    """A name that is not in the graph or the table."""


class DataError(DaglensError):
    """A table that cannot be read or used as it stands."""


class ClosedClusterError(DataError):
    """A table's rows were on a cluster that can no longer be reached."""


class LimitError(DaglensError):
    """Input past one of the stated limits."""


class ImpossibleEvidenceError(DaglensError):
    """What a query takes as given has probability zero."""


class NotIdentifiedError(DaglensError):
    """An effect that no data on the diagram's observed variables can give."""

    bounds: Any = None  # what it lies between, for an exposure and an outcome of two levels


class NotExactError(DaglensError):
    """A question about a model that has no exact answer which daglens can find."""

    clause = ""  # where the message is whole sentences: its cause alone, to go inside another


@contextmanager
def located_in(path: object) -> Iterator[None]:
    """Puts a file's name before the line and column of an error in its text."""
    try:
        yield
    except ParseError as error:
        error.args = (f"{path}, {error}",)
        raise


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def quoted(name: object) -> str:
    return f'"{printable(str(name))}"'


def listed(items: Iterable[str], most: int = 12, last: str = "and") -> str:
    """Items as a phrase.

    >>> listed("abc"), listed("abcde", most=2)
    ('a, b and c', 'a, b and 3 more')
    """
    words = list(items)
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known name that `name` is most likely a slip for."""
    from difflib import get_close_matches

    folded = {other.casefold().strip(): other for other in sorted(known, reverse=True)}
    matches = get_close_matches(name.casefold().strip(), folded, n=1, cutoff=cutoff)
    return folded[matches[0]] if matches else None


def unknown_name(name: object, known: Sequence[str], noun: str, owner: str) -> UnknownNameError:
    match = nearest(str(name), known)
    choices = listed(map(quoted, known)) or "none"
    hint = f"Did you mean {quoted(match)}?" if match else f"It has {choices}."
    return UnknownNameError(f"{owner} has no {noun} {quoted(name)}. {hint}")


def require_choice(option: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        allowed = listed(map(quoted, choices), last="or")
        raise DaglensError(f"{option} must be {allowed}, not {quoted(value)}.")


def require_whole(option: str, value: object, least: int = 0) -> None:
    if not (isinstance(value, Integral) and int(value) >= least):
        raise DaglensError(f"{option} must be a whole number from {least} up, not {value!r}.")


def require_limit(limit: object) -> None:
    if limit is not None and not (isinstance(limit, int) and limit >= 0):
        raise DaglensError(f"limit must be a whole number from 0 up, or None; not {limit!r}.")
