"""The default test where some columns are numeric.

Features of x and of y are regressed on a flexible basis in the conditioning columns, and the test
asks whether their residuals are correlated. Hypotheses with the same conditioning set share the
basis and the residuals. `docs/methods.md` gives the reasons for each choice.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
from scipy.special import ndtri
from threadpoolctl import ThreadpoolController

from daglens._util.arrays import Array
from daglens._util.threads import in_threads
from daglens.errors import LimitError, listed
from daglens.stats.effect_size import effect_sizes
from daglens.stats.hypotheses import Advance, Hypotheses, Hypothesis
from daglens.stats.independence import residual_products as products
from daglens.stats.independence.protocol import IndependenceTest
from daglens.stats.independence.residual_products import Residuals, ScoreBlock
from daglens.stats.independence.result import Finding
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
_CLOSE = 1e-4  # in a search, a p-value up to this far under alpha gets a second look
_FROM_USUAL = "is from its usual value: a curve, or a change of spread"
_CAVEAT = "a jagged effect of the conditioning variables, if rows are few"

_Group = tuple[tuple[str, ...], frozenset[str]]  # a conditioning set, and the incomplete columns


@dataclass(frozen=True)
class _Scores:
    n: int
    blocks: list[ScoreBlock]
    pattern: str | None  # words for the strongest link between the levels, in case the test fails


class ResidualTest(IndependenceTest):
    def method(self, names: Sequence[str]) -> str:
        return METHOD

    @property
    def gains_add_up(self) -> bool:
        return False

    def _run(self, hypotheses: Hypotheses, advance: Advance) -> list[Finding]:
        return _findings(self.table, list(hypotheses), advance, rich=False)

    def confirm(
        self, hypotheses: Hypotheses, findings: Sequence[Finding], threshold: float
    ) -> list[Finding]:
        """Refit on a richer basis, in case a rough function of the conditions leaked through."""
        conditional = {at: each for at, each in enumerate(hypotheses) if each[2]}
        refits = _findings(self.table, list(conditional.values()), lambda _: None, rich=True)
        confirmed = list(findings)
        for at, refit in zip(conditional, refits, strict=True):
            if _lowers_the_evidence(findings[at], refit):
                pattern = refit.pattern or findings[at].pattern
                confirmed[at] = refit._replace(method=f"{METHOD}, refitted", pattern=pattern)
        return [finding._replace(caveat=_CAVEAT) for finding in confirmed]

    def screen(self, hypotheses: Hypotheses, alpha: float) -> tuple[Array, Array]:
        findings = self.run(hypotheses)
        close = np.flatnonzero([_CLOSE * alpha < finding.p <= alpha for finding in findings])
        findings = self.confirm_some(hypotheses, findings, close, alpha)
        return np.array([f.p for f in findings]), np.array([f.effect for f in findings])


def _lowers_the_evidence(first: Finding, refit: Finding) -> bool:
    """By more than the refit's extra columns would by chance, so that a smooth case loses no power.

    With a share s of the residual degrees of freedom spent on useless columns, a z-score becomes
    z sqrt(1 - s), with a standard deviation of sqrt(s).
    """
    if not refit.p > first.p:
        return False
    spent = max(1 - refit.residual_df / first.residual_df, 0)
    before, after = (-ndtri(max(finding.p / 2, 1e-300)) for finding in (first, refit))
    return bool(before * (1 - spent) ** 0.5 - after > 2 * spent**0.5)


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _one_blas_thread() -> AbstractContextManager[Any]:
    """The work is split by conditioning set, which also keeps results free of the thread count."""
    limiter: AbstractContextManager[Any] = _libraries().limit(limits=1, user_api="blas")
    return limiter


def _findings(
    table: Table, hypotheses: Sequence[Hypothesis], advance: Advance, rich: bool
) -> list[Finding]:
    if hypotheses and table.rows < table.total > MAX_EXPANDED_ROWS:
        raise LimitError(
            f"With numeric columns, the counts may add up to at most {MAX_EXPANDED_ROWS:,}."
        )
    counts, groups = table.read_counts(), defaultdict[_Group, dict[int, Hypothesis]](dict)
    for number, (x, y, given) in enumerate(hypotheses):
        groups[given, table.incomplete.intersection((x, y, *given))][number] = x, y, given
    complete_rows = lru_cache(maxsize=4)(table.complete_rows)

    @lru_cache(maxsize=max(2, _HELD_CELLS // table.total))
    def variable(name: str, incomplete: frozenset[str]) -> Variable:
        rows = complete_rows(incomplete) if incomplete else slice(None)
        data = table.read(name)[rows]
        data = data if counts is None else data.repeat(counts[rows])
        return Variable(name, data, table.columns[name].levels)

    def work(group: _Group) -> dict[int, _Scores | Finding]:
        given, incomplete = group
        shared = _SharedBasis(lambda name: variable(name, incomplete), given, rich)
        found = dict(shared.scores(groups[group]))
        advance(len(found))
        return found

    largest_first = sorted(groups, key=lambda group: -len(groups[group]) * (1 + len(group[0]) ** 2))
    with _one_blas_thread():
        parts = in_threads(work, largest_first, table.total in _THREADED_ROWS)
        scored = {number: found for part in parts for number, found in part.items()}
        return _concluded([scored[number] for number in range(len(hypotheses))], hypotheses)


def _too_few(n: int) -> Finding:
    return Finding(METHOD, n, reason=f"only {n} complete rows are too few")


class _SharedBasis:
    """For the hypotheses that have one conditioning set and the same complete rows."""

    def __init__(
        self, variable: Callable[[str], Variable], given: Sequence[str], rich: bool
    ) -> None:
        self.variable, self.names, self.rich = variable, given, rich
        self.given = [z for z in map(variable, given) if len(z.values) > 1]

    def scores(self, hypotheses: dict[int, Hypothesis]) -> Iterator[tuple[int, _Scores | Finding]]:
        """A `Finding` stands for a hypothesis that cannot be tested."""
        n = len(self.variable(next(iter(hypotheses.values()))[0]).data)
        projection = Projection(choose_basis(self.given, n, self.rich), n) if n > 3 else None
        if projection is None or n - projection.rank < 3:
            yield from ((number, _too_few(n)) for number in hypotheses)
            return
        modifiers = self._modifiers(n)
        sides: dict[str, Residuals | str] = {}
        for names, members in _rounds(hypotheses, max(2, _HELD_CELLS // n)):
            sides = {name: sides[name] for name in names if name in sides}
            needed, step = [name for name in names if name not in sides], max(1, _BATCH_CELLS // n)
            for start in range(0, len(needed), step):
                sides |= self._residuals(needed[start : start + step], projection)
            for number in members:
                x, y = (sides[name] for name in hypotheses[number][:2])
                if isinstance(x, Residuals) and isinstance(y, Residuals):
                    blocks = products.blocks_of(x, y, modifiers, n - projection.rank)
                    yield number, _Scores(n, blocks, self._direction(hypotheses[number], blocks[0]))
                else:
                    yield number, Finding(METHOD, n, reason=x if isinstance(x, str) else str(y))

    def _residuals(
        self, names: Sequence[str], projection: Projection
    ) -> dict[str, Residuals | str]:
        """Each variable's features, or the reason that it has none."""
        variables = [self.variable(name) for name in names]
        varying = [v for v in variables if len(v.values) > 1]
        free = [v for v in varying if not any(v.is_cut_from(z) for z in self.given)]
        features = residual_features(free, self.given, projection, self.rich)
        weights = np.asarray(
            np.maximum(1 - projection.leverage, 0.05) ** -0.25, precision_for(projection.n)
        )
        sides: dict[str, Residuals | str] = {
            v.name: f"{v.name} is constant in the complete rows" for v in variables
        }
        sides |= {v.name: f"{v.name} is determined by {listed(self.names)}" for v in varying}
        return sides | {
            v.name: Residuals.of(features[v.name], v.discrete, weights)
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

    def _direction(self, hypothesis: Hypothesis, block: ScoreBlock) -> str | None:
        strength = block.sums / np.sqrt(np.maximum(block.classical.diagonal(), 1e-300))
        if np.abs(strength).max() < 1.5:
            return None
        at = int(np.abs(strength).argmax())
        x, y = map(self.variable, hypothesis[:2])
        ends = [
            (f"{v.name} = {v.label(rank)}" if v.discrete else f"higher {v.name}")
            for v, rank in zip((x, y), divmod(at, block.width), strict=True)
        ]
        (first, second), last = (ends[::-1], x) if y.discrete and not x.discrete else (ends, y)
        if strength[at] < 0:
            second = f"{second} less often" if last.discrete else f"lower {last.name}"
        return f"{first} goes with {second}"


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


def _concluded(
    scored: Sequence[_Scores | Finding], hypotheses: Sequence[Hypothesis]
) -> list[Finding]:
    """Each hypothesis is represented by its block with the least p-value for its weight."""
    every = [block for each in scored if isinstance(each, _Scores) for block in each.blocks]
    tested = iter(products.block_results(every))
    findings, information = [], []
    for each, hypothesis in zip(scored, hypotheses, strict=True):
        results = [next(tested) for _ in each.blocks] if isinstance(each, _Scores) else []
        if isinstance(each, Finding) or np.isnan(results[0].p):
            findings.append(each if isinstance(each, Finding) else _too_few(each.n))
            information.append(0.0)
            continue
        block, best = min(
            (pair for pair in zip(each.blocks, results, strict=True) if pair[1].p >= 0),
            key=lambda pair: (pair[1].p / pair[0].weight, -pair[1].information),
        )
        findings.append(
            Finding(
                METHOD,
                each.n,
                best.statistic,
                df=len(block.sums),
                p=min(best.p / block.weight, 1.0),
                gain=best.information - 2 * len(block.sums),
                residual_df=block.residual_df,
                pattern=_pattern(block.kind, hypothesis) or each.pattern,
            )
        )
        information.append(best.information)
    n, df = np.array([f.n for f in findings]), np.array([f.df for f in findings])
    effects, intervals = effect_sizes(n, np.array(information), df, 2 * df)
    return [
        finding if finding.reason else finding._replace(effect=effect, interval=interval)
        for finding, effect, interval in zip(findings, effects, intervals, strict=True)
    ]


def _pattern(kind: int, hypothesis: Hypothesis) -> str | None:
    x, y, given = hypothesis
    match kind:
        case products.X_SPREAD:
            return f"{y} goes with how far {x} {_FROM_USUAL}"
        case products.Y_SPREAD:
            return f"{x} goes with how far {y} {_FROM_USUAL}"
        case products.SPREADS:
            return f"{x} and {y} are far from their usual values together"
        case products.FLIP:
            return f"the link between them changes with {listed(given)}"
    return None
