"""One batch of one column, from any library, as codes into its distinct values or as floats.

Working on distinct values keeps the careful, slow reading of labels off the rows.
"""

import itertools
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from daglens._util.arrays import Array
from daglens._util.forks import polars_is_stalled
from daglens.tables.table import MAX_LEVELS, MISSING, code_type
from daglens.tables.typing.packed_text import encode_fields

_PEEK = 2_000
_FEW_LABELS = 16
_SHORT = 10_000  # rows up to which one slow pass beats a quick one for each label
_LONG = 50_000  # rows from which loading a compiled encoder pays
_NEIGHBOURS = 131_072
_MICROSECONDS_A_DAY = 86_400e6


@dataclass(frozen=True)
class Chunk:
    data: Array  # codes into `values`, or floats if `values` is None
    values: list[Any] | None = None
    declared_categories: bool = False
    dates: bool = False
    declared_order: bool = False
    is_ordinal: bool = False  # an Enum always has an order, which need not mean anything
    missing_words: Sequence[str] = ()  # that were met among floats

    def tally(self, counts: Array | None) -> list[float]:
        """How often each of `values` occurs."""
        size = len(self.values or ())
        if counts is None and size <= _FEW_LABELS and len(self.data) > _SHORT:
            return [int(np.count_nonzero(self.data == code)) for code in range(size)]
        return list(np.bincount(np.add(self.data, 1, dtype=np.intp), counts, size + 1)[1:].tolist())


@dataclass(frozen=True)
class EncodingHints:
    """What the caller already knows about the column."""

    most_levels: int  # numbers with more distinct values than this need no codes
    missing_words: Collection[str] = ()
    decimal: str | None = None


def to_chunk(column: Any, hints: EncodingHints) -> Chunk:
    """Raises TypeError for values that are neither labels, numbers nor dates."""
    if isinstance(column, Chunk):
        return column
    if isinstance(column, pl.Series):
        return _from_polars(column, hints)
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(column, pandas.Series | pandas.Index | pandas.Categorical):
        return _from_pandas(
            column if isinstance(column, pandas.Series) else pandas.Series(column), hints
        )
    if hasattr(column, "__arrow_c_stream__") or hasattr(column, "__arrow_c_array__"):
        return _from_polars(pl.Series(column), hints)
    if isinstance(column, np.ndarray):
        return _from_numpy(column, hints)
    if isinstance(column, str | bytes | Mapping | Set) or not isinstance(column, Iterable):
        raise TypeError
    return _from_objects(np.fromiter(column, object))


def _from_pandas(series: Any, hints: EncodingHints) -> Chunk:
    if series.dtype.name == "category":
        values, ordered = series.dtype.categories.tolist(), bool(series.dtype.ordered)
        return Chunk(
            series.array.codes,
            values,
            declared_categories=True,
            declared_order=ordered,
            is_ordinal=ordered,
        )
    if series.dtype.name.startswith("period"):
        series = series.dt.to_timestamp()
    if isinstance(series.dtype, np.dtype):
        return _from_numpy(series.to_numpy(), hints)
    if series.dtype.kind in "iuf":
        return _from_numbers(series.to_numpy(float, na_value=np.nan), hints)
    if getattr(series.dtype, "storage", "") == "python":
        return _from_objects(np.asarray(series))
    if isinstance(series.dtype, sys.modules["pandas"].StringDtype):
        return _from_arrow_text(series.array.__arrow_array__())
    codes, values = series.array.factorize()
    return _coded(codes, values.tolist())


def _from_arrow_text(chunks: Any) -> Chunk:
    if len(chunks) >= _LONG and str(chunks.type) == "large_string":
        text = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
        _, offset_buffer, characters = text.buffers()
        offsets = np.frombuffer(offset_buffer, np.int64, len(text) + 1, 8 * text.offset)
        used = np.frombuffer(characters, np.uint8)[offsets[0] : offsets[-1]]
        if found := encode_fields(used, offsets - offsets[0], 0, 1, [0]):
            ((codes, values),) = found
            if text.null_count:
                codes[text.is_null().to_numpy(zero_copy_only=False)] = MISSING
            return Chunk(codes, values)
    encoded = chunks.dictionary_encode().combine_chunks()
    return _coded(encoded.indices.fill_null(MISSING).to_numpy(), encoded.dictionary.to_pylist())


def _from_numpy(array: Array, hints: EncodingHints) -> Chunk:
    if array.ndim != 1:
        raise TypeError
    if isinstance(array, np.ma.MaskedArray):
        return to_chunk(array.tolist(), hints)
    if array.dtype.kind in "iuf":
        return _from_numbers(array, hints)
    if array.dtype.kind == "b":
        return _coded(array, [False, True])
    if array.dtype.kind in "Mm":
        return _from_polars(pl.Series(array.astype(f"{array.dtype.kind}8[us]")), hints)
    if array.dtype.kind in "US":
        return _from_polars(pl.Series(array.astype(str, copy=False)), hints)
    return _from_objects(array.astype(object, copy=False))


def recoded(codes: Array, lookup: Sequence[int], levels: int) -> Array:
    """A new array, with `lookup[code]` for each code that is not MISSING."""
    if all(new == old for old, new in enumerate(lookup)):
        return codes.copy()
    if max(len(lookup), levels) <= _FEW_LABELS and len(codes) > _SHORT:
        return _codes(((new, codes == old) for old, new in enumerate(lookup)), len(codes))
    return np.array([*lookup, MISSING], code_type(levels)).take(codes)


def _codes(masks: Iterable[tuple[int, Array]], rows: int) -> Array:
    """Each code on the rows of its mask, and MISSING on the others. No two masks share a row."""
    codes = np.full(rows, MISSING, np.int8)
    for code, mask in masks:
        codes += mask.view(np.int8) * np.int8(code - MISSING)
    return codes


def _from_objects(array: Array) -> Chunk:
    """Neighbouring rows mostly share a few objects, whose addresses are far quicker to compare."""
    code_of: dict[Any, int] = defaultdict(itertools.count().__next__)

    def by_equality(objects: Array) -> Array:
        return np.fromiter(map(code_of.__getitem__, objects.tolist()), np.int32, len(objects))

    codes = np.empty(len(array), np.int32)
    for start in range(0, len(array), _NEIGHBOURS):
        objects, found = array[start : start + _NEIGHBOURS], codes[start : start + _NEIGHBOURS]
        addresses = np.frombuffer(objects.tobytes(), np.intp)
        stride = len(objects) // 256 + 1
        common, rows = np.unique(addresses[::stride], return_index=True)
        masks = (addresses == each for each in common if len(common) < 64)
        which = _codes(enumerate(masks), len(objects))
        found[:] = np.append(by_equality(objects[stride * rows]), np.int32(MISSING)).take(which)
        rest = np.flatnonzero(which == MISSING)
        found[rest] = by_equality(objects[rest])
    return _coded(codes, list(code_of))


def _from_polars(series: pl.Series, hints: EncodingHints) -> Chunk:
    dtype = series.dtype
    if polars_is_stalled():
        declared = isinstance(dtype, pl.Enum | pl.Categorical)
        return replace(
            _from_objects(np.fromiter(series.to_list(), object)), declared_categories=declared
        )
    if dtype == pl.String:
        return _from_text(series, hints)
    if isinstance(dtype, pl.Enum):
        codes = series.to_physical().cast(pl.Int32).fill_null(MISSING).to_numpy()
        chunk = _coded(codes, dtype.categories.to_list(), declared=True)
        return replace(chunk, declared_order=True)
    if isinstance(dtype, pl.Categorical):
        physical, labels = series.to_physical(), series.unique().drop_nulls()
        lookup = np.full(int(physical.max() or 0) + 2, MISSING, code_type(len(labels)))  # type: ignore[arg-type]
        lookup[labels.to_physical().to_numpy()] = np.arange(len(labels))
        codes = lookup.take(physical.fill_null(len(lookup) - 1).to_numpy())
        return _coded(codes, labels.to_list(), declared=True)
    if dtype == pl.Boolean:
        return _coded(series.cast(pl.Int8).fill_null(MISSING).to_numpy(), [False, True])
    if dtype.is_temporal():
        if hints.most_levels >= MAX_LEVELS:
            return _from_objects(np.array(series.to_list(), object))
        unit = pl.Duration("us") if dtype in (pl.Duration, pl.Time) else pl.Datetime("us")
        days = series.cast(unit).to_physical().to_numpy() / _MICROSECONDS_A_DAY
        return Chunk(days, dates=True)
    if dtype.is_numeric() or dtype == pl.Null:
        native = dtype.is_integer() and dtype != pl.Int128
        return _from_numbers((series if native else series.cast(pl.Float64)).to_numpy(), hints)
    if dtype == pl.Object:
        return _from_objects(np.fromiter(series, object))
    raise TypeError


def _few_labels(series: pl.Series) -> Chunk | None:
    """One vectorised pass for each label, which beats a hash table. None if they are many.

    Labels are compared by their 64-bit hashes, which two share once in 10^19.
    """
    hashes, rows_of = series.hash().to_numpy(), dict[Any, Array]()
    if len(set(hashes[:100].tolist())) > _FEW_LABELS:
        return None
    left = np.ones(len(series), bool)
    while left.any():
        if len(rows_of) == _FEW_LABELS:
            return None
        row = int(left.argmax())
        rows_of[series[row]] = rows = hashes == hashes[row]
        left ^= rows
    rows_of.pop(None, None)
    return Chunk(_codes(enumerate(rows_of.values()), len(series)), list(rows_of))


def _from_text(series: pl.Series, hints: EncodingHints) -> Chunk:
    if chunk := _few_labels(series):
        return chunk
    values = series.head(_PEEK).drop_nulls().unique()
    if len(values) > max(hints.most_levels, 200) and (numbers := _plain_numbers(series, hints)):
        return numbers
    coded = series.cast(pl.Enum(values), strict=False)
    if coded.null_count() > series.null_count():
        values = series.drop_nulls().unique()
        coded = series.cast(pl.Enum(values))
    codes = coded.to_physical().cast(pl.Int32).fill_null(MISSING).to_numpy()
    return _coded(codes, values.to_list())


def _plain_numbers(series: pl.Series, hints: EncodingHints) -> Chunk | None:
    """Text in which every value is a bare number or missing: the common case, at Polars' speed."""
    absent = series.is_in(list(hints.missing_words)).fill_null(True)
    words = series.filter(absent).drop_nulls().unique().to_list() if absent.any() else []
    if hints.decimal == ",":
        series = series.str.replace(".", "!", literal=True).str.replace(",", ".", literal=True)
    numbers = series.cast(pl.Float64, strict=False)
    if not (absent | numbers.is_finite().fill_null(False)).all():
        return None
    return Chunk(np.where(absent.to_numpy(), np.nan, numbers.to_numpy()), missing_words=words)


def _from_numbers(numbers: Array, hints: EncodingHints) -> Chunk:
    if hints.most_levels < _PEEK and len(np.unique(numbers[:200])) > hints.most_levels + 2:
        return Chunk(numbers.astype(np.float64, copy=False))
    if numbers.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            small = numbers.astype(np.int8)
        numbers = small if (small == numbers).all() else numbers
    if numbers.dtype.kind != "f" and len(numbers):
        low, high = int(numbers.min()), int(numbers.max())
        if high - low < 127:
            return _coded(numbers - low if low else numbers, list(range(low, high + 1)))
    values = np.unique(numbers)
    return _coded(np.searchsorted(values, numbers), values.tolist())


def _coded(codes: Array, values: list[Any], declared: bool = False) -> Chunk:
    return Chunk(codes.astype(code_type(len(values)), copy=False), values, declared)
