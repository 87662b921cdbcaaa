"""Which of a table's columns are to be read, and as what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from daglens.errors import DataError, listed, quoted, unknown_name
from daglens.tables.matching import loose, match_columns, renamed
from daglens.tables.options import EVERY_COLUMN, TableOptions
from daglens.tables.readers.raw_table import RawTable
from daglens.tables.store import Store
from daglens.tables.typing.builder import ColumnBuilder


@dataclass(frozen=True)
class Wanted:
    """Columns are known by their positions in the header."""

    builders: Sequence[ColumnBuilder]
    variables: Mapping[str, int]
    counts: int | None
    design: Mapping[str, int]  # by role
    unused: Sequence[int]
    notices: Sequence[str]
    store: Store

    @classmethod
    def of(
        cls, raw: RawTable, variables: Sequence[str], options: TableOptions, advice: str
    ) -> "Wanted":
        header, counts = raw.header, None
        positions, notices = match_columns(variables, header, options.rename or {}, advice)
        sources = {name: header[position] for name, position in positions.items()}
        if options.counts is not None:
            free = ["" if at in positions.values() else name for at, name in enumerate(header)]
            if loose(options.counts) not in map(loose, free):
                raise unknown_name(
                    options.counts, list(filter(None, free)), "column of counts", "The table"
                )
            (counts,) = match_columns([options.counts], free, {}, "")[0].values()
        design, store = design_positions(options, header), Store(bounded=raw.streamed)
        types = _asked_types(options, sources, header)
        builders = [
            ColumnBuilder(
                name, source, types.get(name), options, store, raw.value_labels.get(source)
            )
            for name, source in sources.items()
        ]
        used = {*positions.values(), counts, *design.values()}
        unused = [at for at, name in enumerate(header) if name.strip() and at not in used]
        return cls(builders, positions, counts, design, unused, notices, store)

    @property
    def positions(self) -> list[int]:
        """The variables' come first."""
        further = [*self.design.values(), *([] if self.counts is None else [self.counts])]
        return list(dict.fromkeys([*self.variables.values(), *further]))

    def require_rows(self, rows: int, total: int) -> None:
        if total == 0 and self.positions:
            raise DataError(
                f"The table is empty: {'every count is 0' if rows else 'it has no rows'}."
            )


def design_positions(options: TableOptions, header: Sequence[str]) -> dict[str, int]:
    names, positions = renamed(header, options.rename or {}), {}
    for role, name in options.design.named.items():
        pool = header if name in header and name not in names else names
        if loose(name) not in map(loose, pool):
            raise unknown_name(
                name, list(filter(None, header)), f"column for the {role}", "The table"
            )
        (positions[role],) = match_columns([name], pool, {}, "")[0].values()
    return positions


def missing_notices(
    builders: Sequence[ColumnBuilder], options: TableOptions, header: Sequence[str]
) -> list[str]:
    notices, known = (
        [],
        {loose(name) for name in (EVERY_COLUMN, *header, *(b.name for b in builders))},
    )
    if incomplete := [builder for builder in builders if builder.missing.words_met]:
        words = sorted(set().union(*(builder.missing.words_met for builder in incomplete)))
        names = listed((builder.name for builder in incomplete), 6)
        notices.append(f"{listed(map(quoted, words), last='or')} is read as missing in {names}.")
    for key, codes in options.missing_codes.items():
        if loose(key) not in known:
            raise unknown_name(key, header, "column", "A missing value was given, but the table")
        own = [b for b in builders if loose(key) in (EVERY_COLUMN, loose(b.name), loose(b.source))]
        for code in codes if own else ():
            names = listed((b.name for b in own if code in b.missing.codes_met), 6)
            where = "any column that is used" if key == EVERY_COLUMN else key
            said = f"is read as missing in {names}" if names else f"does not occur in {where}"
            notices.append(f"{quoted(code)} {said}.")
    return notices


def _asked_types(
    options: TableOptions, sources: Mapping[str, str], header: Sequence[str]
) -> dict[str, str]:
    """Types may be given by the variable's name or by its column's."""
    if isinstance(options.types, str):
        return dict.fromkeys(sources, options.types)
    variable_of = {loose(name): name for name in sources}
    variable_of |= {column: name for name, column in sources.items()} | {n: n for n in sources}
    asked = {}
    for key, kind in (options.types or {}).items():
        if key in variable_of or (key not in header and loose(str(key)) in variable_of):
            asked[variable_of.get(key) or variable_of[loose(str(key))]] = kind
        elif key not in header:
            raise unknown_name(key, header, "column", "A type was given, but the table")
    return asked
