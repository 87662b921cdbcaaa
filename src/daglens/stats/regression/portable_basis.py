"""A basis that is plain data, so that any part of a table can work it out, on any machine."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, compress

import numpy as np

from daglens._util.arrays import Array
from daglens.stats.regression.basis import MOST_INDICATORS, SPARSE_STRATA
from daglens.stats.regression.coding import FREE, INDICATORS, LINE, CodedRows, Coding
from daglens.tables.table import MAX_LEVELS

Term = tuple[tuple[str, int], ...]  # the product of some columns' shapes

_HIGHEST_DEGREE = 10


@dataclass(frozen=True, eq=False)
class PortableBasis:
    """A constant and some terms, beside a mean for each stratum if there are any."""

    given: Mapping[str, Coding]
    terms: tuple[Term, ...]
    strata: tuple[str, ...]
    is_exact: bool  # whether it can follow any function of the conditioning columns

    @classmethod
    def choose(
        cls, given: Mapping[str, Coding], n: int, products: int, by_strata: bool = False
    ) -> "PortableBasis":
        """Each column's own functions, and about so many `products` for each further column."""
        given = {name: z for name, z in given.items() if z.width(FREE)}
        levels = {name: len(z.column.levels) for name, z in given.items()}
        span, strata = math.prod(levels.values()), list[str]()
        is_exact = 0 < span <= MAX_LEVELS and (
            by_strata or len(given) < 2 or span <= SPARSE_STRATA * n
        )
        if is_exact and span > MOST_INDICATORS:
            strata, terms = list(given), []
        elif is_exact:
            sets = (some for k in range(len(given)) for some in combinations(given, k + 1))
            terms = [tuple((name, FREE) for name in some) for some in sets]
        else:
            if max(levels.values()) > MOST_INDICATORS:
                strata = [max(levels, key=levels.__getitem__)]
            rest = [name for name in given if name not in strata]
            terms = [((name, FREE),) for name in rest]
            room = min(products * (len(rest) - 1), 4 * products, n / 30)
            for term in _products(rest, given):
                if room < 1:
                    break
                if 0 < (width := _width(term, given)) <= room:
                    terms.append(term)
                    room -= width
        return cls(given, tuple(terms), tuple(strata), is_exact)

    def keeping(self, mask: Array) -> "PortableBasis":
        return self if mask.all() else replace(self, terms=tuple(compress(self.terms, mask)))

    def straightened(self) -> "PortableBasis":
        """With lines for ramps, and no products."""
        names = (term[0][0] for term in self.terms if len(term) == 1)
        shapes = {name: FREE if self.given[name].column.categorical else LINE for name in names}
        return replace(self, terms=tuple((factor,) for factor in shapes.items()))

    def as_sums(self, other: "PortableBasis") -> Array:
        """The functions of a basis that was made from this one, as sums of its own."""
        every = np.eye(self.width)
        own = dict(zip(self.terms, np.split(every[1:], np.cumsum(self.widths)[:-1]), strict=True))
        sums = [every[:1]]
        for term in other.terms:
            if term not in own:  # a line, in place of its ramps
                coding, ramps = self.given[term[0][0]], own[((term[0][0], FREE),)]
                own[term] = coding.line_in_free() @ ramps + coding.knots[[0, -1]].mean() * every[0]
            sums.append(own[term])
        return np.concatenate(sums)

    @cached_property
    def widths(self) -> tuple[int, ...]:
        return tuple(_width(term, self.given) for term in self.terms)

    @cached_property
    def width(self) -> int:
        return 1 + sum(self.widths)

    @cached_property
    def lines(self) -> Array:
        """The columns' plain functions, as sums of its own. An exact basis has no use for them."""
        lines, start = [np.empty((0, self.width))], 1
        for ((name, shape), *others), width in zip(self.terms, self.widths, strict=True):
            if not (others or self.is_exact):
                own = self.given[name].line_in_free() if shape == FREE else np.ones((1, 1))
                lines.append(np.zeros((len(own), self.width)))
                lines[-1][:, start : start + width] = own
            start += width
        return np.concatenate(lines)

    @cached_property
    def stratum_count(self) -> int:
        levels = [len(self.given[name].column.levels) for name in self.strata]
        return math.prod(levels) if levels else 0

    def fill(self, rows: CodedRows, out: Array) -> None:
        out[0], start = 1, 1
        for term, width in zip(self.terms, self.widths, strict=True):
            *factors, product = (rows.functions(*factor) for factor in term)
            for factor in factors:
                product = (factor[:, None] * product).reshape(-1, out.shape[1])
            out[start : start + width] = product
            start += width

    def strata_of(self, rows: CodedRows) -> Array:
        strata = np.zeros(rows.table.rows, np.intp)
        for name in self.strata:
            strata = strata * len(self.given[name].column.levels) + rows.table.read(name).clip(0)
        return strata


def _width(term: Term, given: Mapping[str, Coding]) -> int:
    return math.prod(given[name].width(shape) for name, shape in term)


def _products(names: Sequence[str], given: Mapping[str, Coding]) -> Iterator[Term]:
    """Plain products first, and then those of polynomials in the ranks, by their total degree."""

    def of_degree(name: str, degree: int) -> tuple[str, int]:
        return name, INDICATORS if degree == 1 and not given[name].is_scale else degree

    for size in (2, 3):
        for some in combinations(names, size):
            yield tuple((name, given[name].plain) for name in some)
    for total in range(2, _HIGHEST_DEGREE + 1):
        for one, other in combinations(names, 2):
            if given[one].is_scale or given[other].is_scale:
                for degree in range(1, total):
                    yield of_degree(one, degree), of_degree(other, total - degree)
