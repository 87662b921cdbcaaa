"""Runs the residual test on many questions, sharing the basis and the residuals among them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache, lru_cache
from typing import Any

import numpy as np
from scipy.special import ndtri
from threadpoolctl import ThreadpoolController

from daglens._util.arrays import Array
from daglens._util.threads import in_threads
from daglens.errors import LimitError, listed
from daglens.stats.independence import residual_products as pairs
from daglens.stats.independence.findings import Findings, Hypothesis
from daglens.stats.independence.residual_products import Residuals, ScoreBlock
from daglens.stats.regression.basis import choose_basis
from daglens.stats.regression.features import orthonormal, precision_for, residual_features
from daglens.stats.regression.projection import Projection
from daglens.stats.regression.variable import Variable
from daglens.tables.table import Table

METHOD = "residual test"
MAX_EXPANDED_ROWS = 20_000_000
_BATCH_CELLS = 1 << 20  # rows times variables whose features are worked out together
_HELD_CELLS = 6_000_000  # the same for those whose features, or transforms, are kept
_THREADED_ROWS = range(10_000, 2_000_000)  # fewer are not worth it; more take too much memory
_MOST_MODIFIERS = 8
_FROM_USUAL = "is from its usual value: a curve, or a change of spread"

Group = tuple[tuple[str, ...], frozenset[str]]  # a conditioning set, and the columns with holes


def run(
    table: Table,
    hypotheses: Sequence[Hypothesis],
    numbers: Array,
    findings: Findings,
    advance: Callable[[float], None],
) -> None:
    """Fill in `findings` for the questions with these numbers."""
    _fill(table, hypotheses, numbers, findings, advance, rich=False)


def examine(
    table: Table, hypotheses: Sequence[Hypothesis], numbers: Array, findings: Findings
) -> None:
    """Try would-be violations on a richer basis, in case a rough function of Z leaked through.

    The richer fit stands only where it lowers the evidence by more than its extra columns would by
    chance, so that a smooth case loses no power.
    """
    numbers = (
        numbers[[bool(hypotheses[number][2]) for number in numbers]] if len(numbers) else numbers
    )
    again = Findings(len(hypotheses))
    _fill(table, hypotheses, numbers, again, lambda _: None, rich=True)
    for number in numbers.tolist():
        if again.p[number] > findings.p[number]:
            spent = max(1 - again.residual_df[number] / findings.residual_df[number], 0)
            before, after = (-ndtri(max(f.p[number] / 2, 1e-300)) for f in (findings, again))
            if before * (1 - spent) ** 0.5 - after > 2 * spent**0.5:
                findings.take(number, again)
                findings.method[number] = f"{METHOD}, refitted"


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _one_blas_thread() -> AbstractContextManager[Any]:
    """The work is split by conditioning set, which also keeps results free of the thread count."""
    limiter: AbstractContextManager[Any] = _libraries().limit(limits=1, user_api="blas")
    return limiter


def _fill(
    table: Table,
    hypotheses: Sequence[Hypothesis],
    numbers: Array,
    findings: Findings,
    advance: Callable[[float], None],
    rich: bool,
) -> None:
    if not len(numbers):
        return
    if table.rows < table.total > MAX_EXPANDED_ROWS:
        raise LimitError(
            f"With numeric columns, the counts may add up to at most {MAX_EXPANDED_ROWS:,}."
        )
    counts, groups = table.read_counts(), defaultdict[Group, list[int]](list)
    for number in numbers.tolist():
        x, y, given = hypotheses[number]
        groups[given, table.incomplete((x, y, *given))].append(number)

    @lru_cache(maxsize=4)
    def complete(incomplete: frozenset[str]) -> Array | slice:
        return (
            np.logical_and.reduce([table.present(name) for name in incomplete])
            if incomplete
            else slice(None)
        )

    @lru_cache(maxsize=max(2, _HELD_CELLS // table.total))
    def variable(name: str, incomplete: frozenset[str]) -> Variable:
        data = table.read(name)[complete(incomplete)]
        data = data if counts is None else data.repeat(counts[complete(incomplete)])
        return Variable(name, data, table.columns[name].levels)

    def work(item: tuple[Group, list[int]]) -> list[tuple[int, list[ScoreBlock]]]:
        (given, incomplete), members = item
        tests = _Tests(lambda name: variable(name, incomplete), given, findings, rich)
        found = list(tests.blocks({number: hypotheses[number] for number in members}))
        advance(len(members))
        return found

    largest_first = sorted(
        groups.items(), key=lambda item: -len(item[1]) * (1 + len(item[0][0]) ** 2)
    )
    with _one_blas_thread():
        tested = [
            one
            for found in in_threads(work, largest_first, table.total in _THREADED_ROWS)
            for one in found
        ]
        pairs.compute_p_values([block for _, blocks in tested for block in blocks])
    findings.method[numbers] = METHOD
    _record(tested, hypotheses, findings)


class _Tests:
    """The tests that have one conditioning set and the same complete rows."""

    def __init__(
        self,
        variable: Callable[[str], Variable],
        given: Sequence[str],
        findings: Findings,
        rich: bool,
    ) -> None:
        self.variable, self.names, self.findings, self.rich = variable, given, findings, rich
        self.given = [z for z in map(variable, given) if len(z.values) > 1]

    def blocks(self, hypotheses: dict[int, Hypothesis]) -> Iterator[tuple[int, list[ScoreBlock]]]:
        n = len(self.variable(next(iter(hypotheses.values()))[0]).data)
        self.findings.n[list(hypotheses)] = n
        if n > 3:
            self.projection = Projection(choose_basis(self.given, n, self.rich), n)
        if n <= 3 or n - self.projection.rank < 3:
            for number in hypotheses:
                self.findings.give_up(number, f"only {n} complete rows are too few")
            return
        self.weights = np.asarray(
            np.maximum(1 - self.projection.leverage, 0.05) ** -0.25, precision_for(n)
        )
        modifiers, nu = self._modifiers(n), n - self.projection.rank
        self.findings.residual_df[list(hypotheses)] = nu
        sides: dict[str, Residuals | str] = {}
        for names, members in _rounds(hypotheses, max(2, _HELD_CELLS // n)):
            sides = {name: sides[name] for name in names if name in sides}
            needed, step = [name for name in names if name not in sides], max(1, _BATCH_CELLS // n)
            for start in range(0, len(needed), step):
                sides |= self._sides(needed[start : start + step])
            for number in members:
                x, y = (sides[name] for name in hypotheses[number][:2])
                if isinstance(x, Residuals) and isinstance(y, Residuals):
                    blocks = pairs.blocks_of(x, y, modifiers, nu)
                    self._note_direction(number, hypotheses[number], blocks[0])
                    yield number, blocks
                else:
                    self.findings.give_up(number, x if isinstance(x, str) else str(y))

    def _sides(self, names: Sequence[str]) -> dict[str, Residuals | str]:
        """Each variable's features, or the reason that it has none."""
        variables = [self.variable(name) for name in names]
        varying = [v for v in variables if len(v.values) > 1]
        free = [v for v in varying if not any(v.is_cut_from(z) for z in self.given)]
        features = residual_features(free, self.given, self.projection, self.rich)
        sides: dict[str, Residuals | str] = {
            v.name: f"{v.name} is constant in the complete rows" for v in variables
        }
        sides |= {v.name: f"{v.name} is determined by {listed(self.names)}" for v in varying}
        return sides | {
            v.name: Residuals.of(features[v.name], v.discrete, self.weights)
            for v in free
            if len(features[v.name])
        }

    def _modifiers(self, n: int) -> Array:
        parts = [
            z.indicators(3) if z.discrete else z.ranks()[None] for z in self.given[:_MOST_MODIFIERS]
        ]
        if not parts:
            return np.empty((0, n))
        return orthonormal(np.concatenate(parts)[:_MOST_MODIFIERS]).astype(precision_for(n))

    def _note_direction(self, number: int, hypothesis: Hypothesis, block: ScoreBlock) -> None:
        """Words for the strongest link between the levels, kept in case the test fails."""
        strength = block.sums / np.sqrt(np.maximum(block.plain.diagonal(), 1e-300))
        if np.abs(strength).max() < 1.5:
            return
        at = int(np.abs(strength).argmax())
        x, y = map(self.variable, hypothesis[:2])
        ranks = divmod(at, block.width)
        ends = [
            (f"{v.name} = {v.label(rank)}" if v.discrete else f"higher {v.name}")
            for v, rank in zip((x, y), ranks, strict=True)
        ]
        (first, second), numeric = (ends[::-1], x) if y.discrete and not x.discrete else (ends, y)
        if strength[at] < 0:
            second = f"{second} less often" if numeric.discrete else f"lower {numeric.name}"
        self.findings.patterns[number] = f"{first} goes with {second}"


def _rounds(hypotheses: dict[int, Hypothesis], most: int) -> Iterator[tuple[list[str], list[int]]]:
    """Split the questions so that each part needs at most `most` variables at once."""
    names = sorted({name for hypothesis in hypotheses.values() for name in hypothesis[:2]})
    size = len(names) if len(names) <= most else most // 2
    tile = {name: at // size for at, name in enumerate(names)}
    rounds = defaultdict(list)
    for number, (x, y, _) in hypotheses.items():
        rounds[tile[x], tile[y]].append(number)
    for _, members in sorted(rounds.items()):
        yield sorted({name for number in members for name in hypotheses[number][:2]}), members


def _record(
    tested: Sequence[tuple[int, list[ScoreBlock]]],
    hypotheses: Sequence[Hypothesis],
    findings: Findings,
) -> None:
    numbers, information = [], []
    for number, blocks in tested:
        if np.isnan(blocks[0].p):
            findings.give_up(number, f"only {findings.n[number]} complete rows are too few")
            continue
        best = min(
            (block for block in blocks if block.p >= 0),
            key=lambda b: (b.p / b.weight, -b.information),
        )
        findings.p[number] = min(best.p / best.weight, 1.0)
        findings.statistic[number], findings.df[number] = best.statistic, len(best.sums)
        numbers.append(number)
        information.append(best.information)
        if best.kind != pairs.LEVELS:
            x, y, given = hypotheses[number]
            findings.patterns[number] = {
                pairs.X_SPREAD: f"{y} goes with how far {x} {_FROM_USUAL}",
                pairs.Y_SPREAD: f"{x} goes with how far {y} {_FROM_USUAL}",
                pairs.SPREADS: f"{x} and {y} are far from their usual values together",
                pairs.FLIP: f"the link between them changes with {listed(given)}",
            }[best.kind]
    df = findings.df[numbers]
    findings.set_effects(np.array(numbers, np.int64), np.array(information), df, 2 * df)
