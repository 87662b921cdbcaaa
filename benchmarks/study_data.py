"""Simulated studies. In each, the diagram is true but for an arrow x -> y of a given size."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
from scipy import stats
from scipy.signal import lfilter
from scipy.special import expit

import daglens as dl

SMALL = dl.parse_graph("dag { z -> x; z -> y; w -> y; x -> m }")


@dataclass
class Study:
    graph: dl.Graph
    table: dict
    controls: list  # the terms on which y truly depends, for the right regression
    design: dict = field(default_factory=dict)  # as `check` takes it
    clusters: np.ndarray | None = None
    weights: np.ndarray | None = None
    strata: int = 1  # how many; the clusters are numbered stratum by stratum

    def regression_p(self):
        """Of y on x and the true terms: logistic for independent yes-or-no, else least squares."""
        x, y = (_numbers(self.table[name]) for name in "xy")
        if self.clusters is None and self.weights is None and y.min() == 0 == y.max() - 1:
            terms = np.column_stack([np.ones(len(y)), *self.controls, x])
            return stats.chi2.sf(_deviance(terms[:, :-1], y) - _deviance(terms, y), 1)
        kept = ~np.isnan(x + y)
        root = np.sqrt(np.ones(len(y)) if self.weights is None else self.weights)[kept]
        terms = np.column_stack([np.ones(len(y)), *self.controls])[kept] * root[:, None]
        both = np.column_stack([x, y])[kept] * root[:, None]
        fit, _, rank, _ = np.linalg.lstsq(terms, both)
        a, b = (both - terms @ fit).T
        slope = a @ b / (a @ a)
        errors = b - slope * a
        if self.clusters is None and self.weights is None:
            df = len(a) - rank - 1
            return 2 * stats.t.sf(abs(slope) / np.sqrt(errors @ errors / df / (a @ a)), df)
        groups = np.arange(len(a)) if self.clusters is None else self.clusters[kept]
        shifts = np.bincount(groups, a * errors) / (a @ a - np.bincount(groups, a * a))
        if self.strata > 1:
            pairs = shifts.reshape(self.strata, 2)
            shifts = pairs[:, 0] - pairs[:, 1]
        df = len(np.unique(groups)) - self.strata  # and the jackknife's variance
        return 2 * stats.t.sf(abs(slope) / np.sqrt(shifts @ shifts), df)


def _deviance(terms, y):
    logits = np.zeros(len(y))
    for _ in range(8):
        chance = expit(logits)
        curvature = terms.T * (chance * (1 - chance)) @ terms
        logits += terms @ np.linalg.lstsq(curvature, terms.T @ (y - chance))[0]
    return 2 * np.sum(np.logaddexp(0, logits) - y * logits)


def _numbers(column):
    return column * 1.0 if column.dtype.kind in "ifb" else np.unique(column, return_inverse=True)[1]


def _labels(codes, prefix="level "):
    return np.char.add(prefix, np.asarray(codes).astype(int).astype(str))


def _indicators(codes):
    return [codes == value for value in np.unique(codes)[1:]]


def _unequal_clusters(random, rows, count):
    sizes = random.lognormal(0, 0.6, count)
    extra = random.choice(count, rows - count, p=sizes / sizes.sum())
    return np.sort(np.r_[np.arange(count), extra])


def _grouped(random, groups, share):
    """Unit variance, of which `share` lies between the groups."""
    between = random.normal(size=groups.max() + 1)[groups]
    return share**0.5 * between + (1 - share) ** 0.5 * random.normal(size=len(groups))


def _small_model(noise, effect, w=None, shape=lambda values: values):
    z = shape(noise())
    w = shape(noise()) if w is None else w
    x = shape(0.6 * z + noise())
    y, m = shape(0.5 * z + 0.4 * w + effect * (x - x.mean()) + noise()), shape(0.7 * x + noise())
    return {"z": z, "w": w, "x": x, "y": y, "m": m}


def _confounded(x, y, causes, controls):
    names = {f"z{at}": column for at, column in enumerate(causes)}
    edges = [(name, end) for name in names for end in "xy"]
    return Study(dl.Graph(edges), {"x": x, "y": y} | names, controls)


def schools(random, rows, effect, clusters):
    school = _unequal_clusters(random, rows, clusters)
    funding = random.normal(size=clusters)[school]
    table = _small_model(lambda: _grouped(random, school, 0.25), effect, funding)
    table["school"] = 1_000 + random.permutation(9 * clusters)[school]
    return Study(SMALL, table, [table["z"]], {"cluster": "school"}, school)


def panel(random, rows, effect, clusters):
    person = _unequal_clusters(random, rows, clusters)

    def noise():
        drift = lfilter([0.8], [1, -0.6], random.normal(size=rows))
        return 0.7 * (random.normal(size=clusters)[person] + drift)

    table = _small_model(noise, effect) | {"person": _labels(person, "P")}
    table["visit"] = np.arange(rows) - np.searchsorted(person, person)
    return Study(SMALL, table, [table["z"]], {"cluster": "person"}, person)


def clinics(random, rows, effect, clusters):
    clinic = _unequal_clusters(random, rows, clusters)
    codes = _small_model(
        lambda: _grouped(random, clinic, 0.3), effect, shape=lambda v: np.digitize(v, [-0.4, 0.8])
    )
    codes["x"], codes["y"] = codes["x"] > 1, codes["y"] > 1
    table = {name: _labels(own) for name, own in codes.items() if name != "m"}
    table["clinic"] = _labels(clinic, "clinic ")
    graph = dl.parse_graph("dag { z -> x; z -> y; w -> y }")
    return Study(graph, table, _indicators(codes["z"]), {"cluster": "clinic"}, clinic)


def placebo(random, rows, effect, clusters):
    """Whole clusters are treated, and nothing follows from it."""
    group = _unequal_clusters(random, rows, clusters)
    z, x = _grouped(random, group, 0.2), (random.permutation(clusters) % 2)[group]
    y = 0.5 * z + effect * x + _grouped(random, group, 0.15)
    table = {"x": x, "y": y, "z": z, "village": group + 1}
    return Study(dl.parse_graph("dag { z -> y; x }"), table, [], {"cluster": "village"}, group)


def survey(random, rows, effect, clusters):
    """Two clusters in each stratum. People high in both x and y are oversampled."""
    unit = _unequal_clusters(random, 6 * rows, clusters)
    people = _small_model(lambda: _grouped(random, unit, 0.08), effect)
    chance = (0.2 + expit(people["x"] + people["y"])) * random.uniform(0.5, 2, clusters)[unit // 2]
    chance *= rows / chance.sum()
    kept = random.random(6 * rows) < chance
    table = {name: column[kept] for name, column in people.items()}
    table["m"] = table["m"] > 0.5
    table |= {"stratum": unit[kept] // 2, "psu": unit[kept] % 2 + 1, "weight": 100 / chance[kept]}
    design = {"cluster": "psu", "strata": "stratum", "weights": "weight"}
    return Study(SMALL, table, [table["z"]], design, unit[kept], table["weight"], clusters // 2)


def series(random, rows, effect, percent):
    """Daily series with this autocorrelation."""
    rho = percent / 100

    def noise():
        return lfilter([(1 - rho**2) ** 0.5], [1, -rho], random.normal(size=rows + 500))[500:]

    table = _small_model(noise, effect) | {"day": np.datetime64("1990-01-01") + np.arange(rows)}
    stretches = np.arange(rows) * max(min(round(rows * (1 - rho) / 8), 60), 5) // rows
    return Study(SMALL, table, [table["z"]], {"time": "day"}, stretches)


def missing(random, rows, effect, levels):
    """Whether x was recorded depends on a common effect of x and y. 0 levels is a number."""

    def shape(values):
        return np.digitize(values, np.linspace(-1.5, 1.5, levels + 1)[1:-1]) if levels else values

    z = shape(random.normal(size=rows))
    x = shape(0.5 * (z - z.mean()) + random.normal(size=rows))
    y = shape(0.5 * (z - z.mean()) + effect * (x - x.mean()) + random.normal(size=rows))
    c = shape(stats.zscore(x) + stats.zscore(y) + 0.7 * random.normal(size=rows))
    chance = expit(0.8 - 1.5 * stats.zscore(c))
    table = {"x": np.where(random.random(rows) < chance, x, np.nan), "y": y, "z": z, "c": c}
    graph = dl.parse_graph("dag { z -> x; z -> y; x -> c; y -> c }")
    return Study(graph, table, [z], weights=1 / chance)


def logistic(random, rows, effect, causes):
    z = random.normal(size=(causes, rows))
    a, b = random.uniform(0.3, 0.9, (2, causes)) @ z
    x = random.random(rows) < expit(a - 0.5)
    y = random.random(rows) < expit(b - 1 + effect * x)
    return _confounded(x * 1, y * 1, z, list(z))


def sites(random, rows, effect, count):
    site = random.integers(1, count + 1, rows)
    level = random.normal(size=count + 1)[site]
    x = level + random.normal(size=rows)
    y = level + effect * x + random.normal(size=rows)
    return _confounded(x, y, [site], _indicators(site))


def weekend(random, rows, effect, days):
    day = random.integers(0, days, rows) if days < rows else np.arange(rows)
    off, season = np.isin(day % 7, (4, 5)), np.sin(2 * np.pi * day / 365.25)
    x = 1.5 * off + season + random.normal(size=rows)
    y = season - off + effect * x + random.normal(size=rows)
    return _confounded(x, y, [np.datetime64("2019-01-01") + day], [off, season])


def _through(jump, random, rows, effect, causes):
    z = random.normal(size=(causes, rows))
    x = 2.0 * jump(z) + random.normal(size=rows)
    y = 2.0 * jump(z) + effect * x + random.normal(size=rows)
    return _confounded(x, y, z, [jump(z), *z])


def threshold(random, rows, effect, causes):
    return _through(lambda z: z.sum(axis=0) > 0.3 * len(z) ** 0.5, random, rows, effect, causes)


def step(random, rows, effect, causes):
    return _through(lambda z: z[0] > 0.3, random, rows, effect, causes)


def items(random, rows, effect, causes, points=7):
    def scored(values):
        middle = (points + 1) / 2
        return np.clip(np.rint(middle + values * points / 6), 1, points).astype(int)

    z = scored(1.2 * random.normal(size=(causes, rows)))
    shared = 0.3 * stats.zscore(z, axis=1).sum(axis=0)
    x = scored(shared + random.normal(size=rows))
    y = scored(shared + effect * stats.zscore(x) + random.normal(size=rows))
    return _confounded(x, y, z, list(z))


def skewed_items(random, rows, effect, causes):
    """Scored 1 to 6, with many at the floor, as items on a trait are."""

    def scored(values):
        return 1 + np.digitize(values, [-0.8, -0.1, 0.3, 1, 1.7])

    z = scored(random.normal(size=(causes, rows)))
    shared = 0.4 * stats.zscore(z, axis=1).sum(axis=0)
    x = scored(shared + random.normal(size=rows))
    y = scored(-shared / 2 + effect * stats.zscore(x) + random.normal(size=rows))
    return _confounded(x, y, z, list(z))


def _on_categories(levels, random, rows, effect, causes):
    z = random.integers(0, levels, (causes, rows))
    a, b = (sum(random.normal(0, 0.5, levels)[own] for own in z) for _ in "xy")
    shared = (a + b - (a + b).mean()) / 1.5
    x = random.random(rows) < expit(shared)
    y = random.random(rows) < expit(shared + effect * (x - 0.5))
    terms = [term for own in z for term in _indicators(own)]
    return _confounded(_labels(x), _labels(y), map(_labels, z), terms)


def six_levels(random, rows, effect, causes):
    return _on_categories(6, random, rows, effect, causes)


def binary(random, rows, effect, causes):
    return _on_categories(2, random, rows, effect, causes)


def plain(random, rows, effect, _):
    table = _small_model(lambda: random.normal(size=rows), effect)
    return Study(SMALL, table, [table["z"]])


def rounded(random, rows, effect, _):
    """Counts and rounded numbers repeat their values, and are no groups for all that."""
    table = _small_model(
        lambda: random.normal(size=rows), effect, shape=lambda v: np.rint(3 * v) / 3
    )
    table["w"] = np.maximum(table["w"], 0) * random.lognormal(0, 0.01, rows)
    table["total"] = np.rint(3 * (table["x"] + table["y"] + random.normal(size=rows)))
    return Study(SMALL, table, [table["z"]])


def _indicators_of(latents, each, random, noise, effect, shape):
    """The first two items, x and y, also share a cause of this size."""
    rows, table, edges = len(latents[0]), {}, []
    shared = effect * random.normal(size=rows)
    for at in range(each * len(latents)):
        name = "xy"[at] if at < 2 else f"item{at}"
        response = random.uniform(0.7, 1.4) * latents[at // each] + noise() + shared * (at < 2)
        table[name] = shape(stats.zscore(response))
        edges.append((f"trait{at // each}", name))
    names = [f"trait{at}" for at in range(len(latents))]
    return Study(dl.Graph([*edges, *combinations(names, 2)], latent=names), table, [])


def traits(random, rows, effect, points, noise=None):
    """Two traits with five items each, of unequal difficulty. 0 points is a skewed number."""
    noise = noise or (lambda: random.normal(size=rows))

    def shape(values):
        if not points:
            return np.exp(random.uniform(0.1, 0.8) * values)
        return np.digitize(values, np.linspace(-1.5, 1.5, points + 1)[1:-1] + random.uniform(-1, 1))

    first = noise()
    return _indicators_of([first, 0.5 * first + noise()], 5, random, noise, effect, shape)


def school_traits(random, rows, effect, clusters):
    school = _unequal_clusters(random, rows, clusters)
    study = traits(random, rows, effect, 5, lambda: _grouped(random, school, 0.2))
    study.table["school"], study.design = _labels(school, "S"), {"cluster": "school"}
    return study


def skipped_items(random, rows, effect, points):
    """Those who score low on one item often skip two others."""
    study = traits(random, rows, effect, points)
    chance = expit(-1 - 1.5 * stats.zscore(study.table["item2"]))
    for name in ("x", "item7"):
        study.table[name] = np.where(random.random(rows) < chance, np.nan, study.table[name])
    return study


def with_decoys(study, random):
    """Unused columns that look like groups, an order, or weights, and have no part in anything."""
    rows = len(study.table["x"])
    study.table |= {
        "id": np.arange(rows),
        "interviewer": _labels(random.integers(0, 12, rows), "I"),
        "postcode": random.integers(1_000, 1_000 + rows // 8, rows),
        "batch": np.arange(rows) // 25,
        "entered": np.datetime64("2020-01-01") + random.integers(0, 300, rows),
        "wt": random.normal(75, 12, rows).round(1),
    }
    return study
