"""What a user can say about how their table is to be read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypedDict

from daglens.errors import DaglensError, require_choice

CATEGORICAL, ORDINAL, NUMERIC = "categorical", "ordinal", "numeric"
CASE_SENSITIVE, CASE_INSENSITIVE = "case-sensitive", "case-insensitive"
DAY_FIRST, MONTH_FIRST = "dmy", "mdy"
CATEGORICAL_TYPES = (CATEGORICAL, ORDINAL, CASE_SENSITIVE, CASE_INSENSITIVE)
TYPES = (NUMERIC, *CATEGORICAL_TYPES, DAY_FIRST, MONTH_FIRST)

Types = str | Mapping[str, str] | None

_MISSING_WORDS = frozenset(
    ["", ".", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"]
)


class ReadOptions(TypedDict, total=False):
    """The keywords that every function which takes a table accepts."""

    rename: Mapping[str, str] | None
    missing: object
    decimal: str | None
    sheet: str | None


def split_type(kind: str) -> tuple[str, list[str]]:
    """A type, and the order of levels that may follow it.

    >>> split_type("ordinal: never < seldom < often")
    ('ordinal', ['never', 'seldom', 'often'])
    """
    if isinstance(kind, str) and kind.startswith(f"{ORDINAL}:"):
        return ORDINAL, [level.strip() for level in kind.partition(":")[2].split("<")]
    return kind, []


@dataclass(frozen=True)
class DesignColumns:
    """The columns that say how the rows were collected."""

    cluster: str | Literal[False] | None = None  # False says that the rows are independent
    strata: str | None = None
    weights: str | None = None
    time: str | None = None

    def __post_init__(self) -> None:
        for role, name in vars(self).items():
            if not (isinstance(name, str | None) or (role == "cluster" and name is False)):
                raise DaglensError(f"{role} must be the name of a column, not {name!r}.")

    @property
    def named(self) -> dict[str, str]:
        """From each role that has a column to its name."""
        return {role: name for role, name in vars(self).items() if isinstance(name, str)}


@dataclass(frozen=True)
class TableOptions:
    counts: str | None = None
    types: Types = None  # a type for each named column, or one for all
    rename: Mapping[str, str] | None = None  # from column to variable
    missing: object = None  # further values that mean "missing"
    decimal: str | None = None
    sheet: str | None = None
    # Whole numbers with at most this many values are categories.
    most_coded_levels: int = 10
    design: DesignColumns = DesignColumns()

    def __post_init__(self) -> None:
        if not isinstance(self.counts, str | None):
            raise DaglensError("counts must be the name of a column.")
        if not isinstance(self.rename, Mapping | None):
            raise DaglensError('rename must be a dict such as {"column": "variable"}.')
        if not isinstance(self.types, str | Mapping | None):
            raise DaglensError('types must be a dict such as {"clinic": "categorical"}.')
        for kind in [self.types] if isinstance(self.types, str) else (self.types or {}).values():
            require_choice("A column's type", split_type(kind)[0], TYPES)
        if self.decimal is not None:
            require_choice("decimal", self.decimal, [".", ","])

    @property
    def missing_values(self) -> list[str]:
        if isinstance(self.missing, Iterable) and not isinstance(self.missing, str):
            return [str(value).strip() for value in self.missing]
        return [] if self.missing is None else [str(self.missing).strip()]

    @property
    def missing_words(self) -> frozenset[str]:
        return _MISSING_WORDS.union(self.missing_values)
