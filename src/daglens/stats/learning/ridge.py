"""A linear or logistic regression in which each term has a penalty of its own.

The penalties make the data most probable (MacKay 1992), so a term that does nothing fades out. A
row's prediction is that of the fit without it, or without its group. For a line that is exact, and
for a logistic fit it is one Newton step (Rad and Maleki 2020).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import compress
from typing import Any, TypeVar

import numpy as np
from scipy.linalg import lapack
from scipy.special import expit

from daglens._util.arrays import Array
from daglens._util.threads import in_threads
from daglens.stats.learning.predictors import Changes, Inputs
from daglens.stats.learning.terms import Term, matrix, standardised
from daglens.stats.whitening import whitener

Result = TypeVar("Result")
_CHUNK, _SMALL = 4_096, 400_000  # rows; and cells that are not worth a thread
_MOST_STEPS, _SETTLED = 15, 2.0  # a step that gains less deviance than this is the last
_FAINTEST, _FIRST_PENALTY, _STRONGEST = 1e-7, 1.0, 1e8
_FLATTEST = 1e-4  # the least slope of the logistic curve, so that a certain row still has weight
_FREE_IN_LOGISTIC = 0.05  # the penalty of an "unpenalised" term there: it keeps the odds finite
_MOST_GROUPS = 100  # more are left out in batches


def inverse(symmetric: Array) -> Array:
    root = _root_of_inverse(symmetric)
    return np.asarray(root.T @ root)


def _root_of_inverse(symmetric: Array) -> Array:
    factor, failed = lapack.dpotrf(symmetric, lower=True)
    if failed:
        return whitener(symmetric, 0, share=1e-15)
    return np.asarray(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0])


@dataclass(eq=False)
class Ridge:
    """`target` is standardised, or if `is_logistic` between 0 and 1 on average."""

    inputs: Inputs
    target: Array
    weights: Array
    is_logistic: bool
    terms: list[Term] = field(default_factory=list)
    coefficients: Array = field(default_factory=lambda: np.zeros(0))
    penalties: Array = field(default_factory=lambda: np.zeros(0))  # one for each term
    covariance: Array = field(default_factory=lambda: np.zeros((0, 0)))  # in units of `dispersion`
    dispersion: float = 1.0
    used: float = 0.0  # the degrees of freedom
    _gram: Array = field(default_factory=lambda: np.zeros((0, 0)))

    def add(self, terms: Sequence[Term]) -> None:
        first = [_FIRST_PENALTY if term.is_penalised else self._least_penalty for term in terms]
        self.terms += terms
        self.penalties = np.r_[self.penalties, first]
        self.coefficients = np.r_[self.coefficients, np.zeros(sum(term.width for term in terms))]

    def forget_sums(self) -> None:
        """Before a fit on other rows."""
        self._gram = np.zeros((0, 0))

    @property
    def owners(self) -> Array:
        """The term of each coefficient."""
        return np.repeat(np.arange(len(self.terms)), [term.width for term in self.terms])

    def mean_and_slope(self, link: Array) -> tuple[Array, Array]:
        if not self.is_logistic:
            return link, np.ones_like(link)
        return (mean := expit(link)), np.maximum(mean * (1 - mean), _FLATTEST)

    def sums(self, design: Array, rows: slice, known: int = 0) -> Array:
        """The weighted cross-products of the terms, and last of the working residual.

        Those of the first `known` functions among themselves are left at zero.
        """
        mean, slope = self.mean_and_slope(self.coefficients @ design)
        roots = np.sqrt(self.weights[rows] * slope)
        # Newton's steps correct one another's rounding, and a logistic fit has no faint penalty.
        precision = np.float32 if self.is_logistic else float
        scaled = np.empty((len(design) - known + 1, len(roots)), precision)
        np.multiply(design[known:], roots, out=scaled[:-1])
        scaled[-1] = roots * (self.target[rows] - mean) / slope
        sums = np.zeros((len(design) + 1,) * 2)
        sums[known:, known:] = scaled @ scaled.T
        if known:
            scaled *= roots
            sums[:known, known:] = design[:known] @ scaled.T
            sums[known:, :known] = sums[:known, known:].T
        return sums

    def fit(self, design: Array | None = None) -> None:
        """On the first rows, whose `design` is given, with the penalties tuned; or on all rows."""
        rows = slice(0, None if design is None else design.shape[1])

        def totalled(work: Callable[[Array, slice], Any]) -> Any:
            if design is not None:
                return sum(self.by_chunk(lambda some: work(design[:, some], some), rows.stop))
            return sum(self.by_chunk(lambda some: work(self.design(some), some)))

        def loss() -> float:
            return float(
                totalled(self._deviance) + self.penalties[self.owners] @ self.coefficients**2
            )

        for _ in range(_MOST_STEPS if self.is_logistic else 1):
            start, tunings = (
                self.coefficients,
                0 if design is None else 2 if self.is_logistic else 4,
            )
            # In a linear fit, the earlier terms' cross-products stay as they were.
            known = 0 if design is None or self.is_logistic else len(self._gram)
            sums = totalled(partial(self.sums, known=known))
            sums[:known, :known], self._gram = self._gram[:known, :known], sums[:-1, :-1]
            size = self._newton_step(sums, self.weights[rows].sum(), tunings)
            if size < _SETTLED or not self.is_logistic:
                break
            change, self.coefficients = self.coefficients - start, start
            before = loss()
            for halvings in range(10):  # far from the optimum, a whole step can overshoot
                self.coefficients = start + change / 2**halvings
                if loss() < before:
                    break

    def _deviance(self, design: Array, rows: slice) -> float:
        link = self.coefficients @ design
        return float(2 * self.weights[rows] @ (np.logaddexp(0, link) - self.target[rows] * link))

    def _newton_step(self, sums: Array, total: float, tunings: int) -> float:
        """Returns what it should gain. The penalties are first updated so many times."""
        gram, slope, start, owners = sums[:-1, :-1], sums[:-1, -1], self.coefficients, self.owners
        is_tuned, right = np.array([term.is_penalised for term in self.terms]), slope + gram @ start
        for tuning in range(tunings + 1):
            root = _root_of_inverse(gram + np.diag(self.penalties[owners]))
            self.coefficients, variances = root @ right @ root, np.einsum("ij,ij->j", root, root)
            used = np.bincount(owners, 1 - self.penalties[owners] * variances)
            change, self.used = self.coefficients - start, used.sum()
            if not self.is_logistic:
                squares = sums[-1, -1] - 2 * change @ slope + change @ gram @ change
                self.dispersion = max(squares / max(total - used.sum(), 1), 1e-12)
            if tuning < tunings:
                sizes = np.maximum(np.bincount(owners, self.coefficients**2), 1e-30)
                tuned = (self.dispersion * used / sizes).clip(self._least_penalty, _STRONGEST)
                self.penalties = np.where(is_tuned, tuned, self.penalties)
        self.covariance = root.T @ root
        return float(change @ gram @ change)

    @property
    def _least_penalty(self) -> float:
        return _FREE_IN_LOGISTIC if self.is_logistic else _FAINTEST

    def design(self, rows: slice, changes: Changes | None = None) -> Array:
        return matrix(self.terms, self.inputs.part(rows, changes), len(self.weights[rows]))

    def by_chunk(
        self, work: Callable[[slice], Result], rows: int | None = None, width: int = 0
    ) -> list[Result]:
        """`width` counts the functions that the work handles besides the terms."""
        end = min(rows or len(self.weights), len(self.weights))
        # An even number of like chunks, whatever the number of threads.
        count = (
            2 * -(-end // (2 * _CHUNK)) if end * (len(self.coefficients) + width) > _SMALL else 1
        )
        cuts = [end * at // count for at in range(count + 1)]
        return list(in_threads(work, map(slice, cuts, cuts[1:])))

    def combined(self, coefficients: Array) -> Array:
        """Of the terms, for every row. Each row of `coefficients` gives a row."""
        return np.hstack(self.by_chunk(lambda rows: coefficients @ self.design(rows)))

    def fitted_terms(self) -> list[Term]:
        """The curves, steps and products that it uses, each as the one function that it fitted."""
        found = []
        own = np.split(self.coefficients, np.bincount(self.owners).cumsum()[:-1])
        for term, coefficients, penalty in zip(self.terms, own, self.penalties, strict=True):
            if penalty < self.weights.sum() and (term.is_added or term.is_made):
                shape, *rest = term.shapes
                if term.width > 1 and (shape.kind == "curve" or term.is_made):
                    shape = standardised(
                        self.inputs.predictors[shape.column], "fitted", coefficients @ shape.table
                    )
                found.append(Term((shape, *rest)))
        return found

    def links(self, settings: Sequence[Changes]) -> Array:
        """A row for each setting: each row's prediction, from the fit that leaves it out."""
        shifts = self._shifts_by_group

        def predict(rows: slice) -> Array:
            own = self.design(rows)
            fitted = self.coefficients @ own
            # Leaving a row out moves the coefficients by -direction x pull.
            directions = self.covariance @ own if shifts is None else shifts[:, self._batches[rows]]
            along, pulls = np.einsum("ij,ij->j", directions, own), 1.0
            if shifts is None:
                mean, slope = self.mean_and_slope(fitted)
                weights = self.weights[rows] * (not self.inputs.are_counts)
                unexplained = np.maximum(1 - weights * slope * along, 0.05)
                pulls = weights * (self.target[rows] - mean) / unexplained
            links = np.tile(fitted - pulls * along, (len(settings), 1))
            for link, changes in zip(links, settings, strict=True):
                moved, change = self._change(rows, changes, own)
                link += self.coefficients[moved] @ change
                link -= pulls * np.einsum("ij,ij->j", change, directions[moved])
            return links

        return np.hstack(self.by_chunk(predict))

    def _change(self, rows: slice, changes: Changes, own: Array) -> tuple[Array, Array]:
        """Which functions some changes move, and by how much."""
        moves = [not term.columns.isdisjoint(changes) for term in self.terms]
        moved = np.flatnonzero(np.array(moves)[self.owners])
        part = self.inputs.part(rows, changes)
        return moved, matrix(list(compress(self.terms, moves)), part, own.shape[1]) - own[moved]

    @cached_property
    def _batches(self) -> Array:
        assert self.inputs.groups is not None
        return np.asarray(self.inputs.groups % _MOST_GROUPS)

    @cached_property
    def _shifts_by_group(self) -> Array | None:
        """A column for each batch of groups: what its rows add to the coefficients."""
        if self.inputs.groups is None:
            return None
        information, prior = inverse(self.covariance), self.penalties[self.owners]
        shifts = np.zeros((len(prior), _MOST_GROUPS))
        order = np.argsort(self._batches, kind="stable")
        for batch, rows in enumerate(np.split(order, np.bincount(self._batches).cumsum()[:-1])):
            sums = self.sums(self.design(rows), rows)  # type: ignore[arg-type]
            # A term that only this batch has would otherwise be divided by rounding.
            rest = information - sums[:-1, :-1] + np.diag(1e-4 * information.diagonal())
            shifts[:, batch] = inverse(rest) @ sums[:-1, -1]
        return shifts

    def balanced(self, parts: Sequence[tuple[Changes, Array]], guesses: Array) -> Array:
        """How much each row's residual counts, per unit of its weight, in some averages.

        Each average has a row in `guesses` and in each part's array. It is the sum over parts and
        rows of array x weight x prediction, plus that of guess x weight x residual.
        """

        def gap(rows: slice) -> Array:
            own, shares = self.design(rows), self._shares[rows]
            link = self.coefficients @ own
            on_own = -guesses[:, rows] * (shares * self.mean_and_slope(link)[1])
            found = np.zeros((len(guesses), len(own)))
            for changes, amounts in parts:
                moved, change = self._change(rows, changes, own)
                slope = self.mean_and_slope(link + self.coefficients[moved] @ change)[1]
                on_own += (weighted := amounts[:, rows] * (shares * slope))
                found[:, moved] += weighted @ change.T
            return np.asarray(found + on_own @ own.T)

        return np.asarray(guesses + self.combined(sum(self.by_chunk(gap)) @ self.covariance))

    @cached_property
    def _shares(self) -> Array:
        """The weights, also of rows that have no target."""
        return np.asarray(
            self.inputs.weights * (self.weights.sum() / self.inputs.weights[self.weights > 0].sum())
        )
