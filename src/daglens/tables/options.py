"""What a user can say about how their table is to be read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypedDict

from daglens.errors import DaglensError, require_choice, require_whole
from daglens.tables.matching import loose

CATEGORICAL, ORDINAL, NUMERIC = "categorical", "ordinal", "numeric"
CASE_SENSITIVE, CASE_INSENSITIVE = "case-sensitive", "case-insensitive"
DAY_FIRST, MONTH_FIRST = "dmy", "mdy"
CATEGORICAL_TYPES = (CATEGORICAL, ORDINAL, CASE_SENSITIVE, CASE_INSENSITIVE)
TYPES = (NUMERIC, *CATEGORICAL_TYPES, DAY_FIRST, MONTH_FIRST)

Types = str | Mapping[str, str] | None

EVERY_COLUMN = "*"
MISSING_WORDS = frozenset(
    [
        *("", ".", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"),
        *("?", "??", "???", "..", "...", "\N{HORIZONTAL ELLIPSIS}", "_"),
        *("-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"),
        *("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!"),
    ]
)


class ReadOptions(TypedDict, total=False):
    """The keywords that every function which takes a table accepts."""

    rename: Mapping[str, str] | None
    missing: object
    decimal: str | None
    sheet: str | None
    separator: str | None
    encoding: str | None
    keep: Mapping[str, object] | None
    n: int | None
    trust_counts: bool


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
    missing: object = None  # further values that mean "missing", or a dict of them by column
    decimal: str | None = None
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    keep: Mapping[str, object] | None = None  # only rows with these values are used
    n: int | None = None  # the observations behind a correlation matrix
    trust_counts: bool = False  # even if they look like survey weights
    selected: tuple[str, ...] = ()  # variables whose columns, if any, must have one value
    empty_levels: bool = True  # whether a declared level stays though no row has it
    # Whole numbers with at most this many values are categories.
    most_coded_levels: int = 10
    design: DesignColumns = DesignColumns()
    takes_weights: bool = False  # whether the job could use them, had they been named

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
        if self.separator is not None and (
            not isinstance(self.separator, str) or len(self.separator) != 1
        ):
            raise DaglensError(f"separator must be one character, not {self.separator!r}.")
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except (LookupError, TypeError):
                raise DaglensError(f"There is no encoding {self.encoding!r}.") from None
        if not isinstance(self.keep, Mapping | None):
            raise DaglensError('keep must be a dict such as {"censored": 0}.')
        if self.n is not None:
            require_whole("n", self.n, 4)

    @property
    def missing_codes(self) -> dict[str, list[str]]:
        """What the user calls missing, by column."""
        given = self.missing if isinstance(self.missing, Mapping) else {EVERY_COLUMN: self.missing}
        return {str(name): as_texts(codes) for name, codes in given.items()}

    def missing_in(self, *names: str) -> list[str]:
        """For the column that goes by these names."""
        keys = {EVERY_COLUMN, *map(loose, names)}
        return [c for key, codes in self.missing_codes.items() if loose(key) in keys for c in codes]


def as_texts(values: object) -> list[str]:
    """Of one value, or several."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return [str(value).strip() for value in values]
    return [] if values is None else [str(values).strip()]
