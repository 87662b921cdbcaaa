"""Simulated tables with numeric and categorical columns, in which the truth is known."""

import numpy as np
import pandas as pd


def _standard(values):
    return (values - values.mean()) / (values.std() or 1)


def _labels(codes):
    return np.array(list("abcdefgh"))[codes]


def _sum(z):
    return z.sum(axis=0) / np.sqrt(max(len(z), 1))


def _pair(z, function):
    return function(z[0], z[min(1, len(z) - 1)]) if len(z) else _sum(z)


def _normal(random, shape):
    return random.standard_normal(shape)


def _additive(effect, noise=_normal):
    return lambda z, random: effect(z) + noise(random, z.shape[1])


def _latent(z, random):
    return _sum(z) + _normal(random, z.shape[1])


def _heavy(random, shape):
    return random.standard_t(2.5, shape)


def _skewed(random, shape):
    return random.lognormal(size=shape)


def _poisson(random, shape):
    return random.poisson(2, shape)


def _likert(z, random):
    return np.digitize(_latent(z, random), [-1.5, -0.5, 0.5, 1.5])


def _rare(z, random):
    return _labels(np.digitize(_latent(z, random), [0, 2.3, 3]))


def _zeros(z, random):
    return np.where(_latent(z, random) > 0.7, np.exp(_latent(z, random) / 2), 0)


def _same(make, conditions=_normal):
    return conditions, make, make


# For each setting: how Z is drawn, and how X and Y are each drawn from Z alone.
SMOOTH = {
    "linear": _same(_latent),
    "heavy tails": _same(_additive(_sum, _heavy), _heavy),
    "skew": _same(_additive(_sum, _skewed), _skewed),
    "unequal variance": _same(lambda z, r: _sum(z) + np.exp(_sum(z) / 2) * _normal(r, z.shape[1])),
    "curves": _same(_additive(lambda z: _sum(z**2 / 1.4 + np.sin(2 * z)))),
    "curve of a sum": _same(_additive(lambda z: 2 * np.tanh(2 * _sum(z)))),
    "interactions": _same(_additive(lambda z: _pair(z, np.multiply) + _sum(z))),
    "counts": _same(lambda z, random: random.poisson(np.exp(1.5 + _sum(z) / 2))),
    "Likert scales": (_normal, _likert, lambda z, random: _likert(z, random) + 0.5),
    "many zeros": _same(_zeros),
    "rare categories": (_normal, _rare, _additive(_sum, _skewed)),
    "two categories": (_normal, _rare, _likert),
    "counts as Z": _same(_additive(lambda z: _sum(np.sqrt(z)), _skewed), _poisson),
}
ROUGH = {
    "a jumble of counts": _same(_additive(lambda z: np.cos(z.prod(axis=0))), _poisson),
    "a step": _same(_additive(lambda z: 2.0 * _pair(z, lambda a, _: a > 0.3))),
    "a fast wave": _same(_additive(lambda z: _pair(z, lambda a, _: np.sin(8 * a)))),
    "a maximum": _same(_additive(lambda z: 2 * z.max(axis=0, initial=-9))),
}


def null_table(setting, rows, conditions, seed):
    """A table in which x and y are independent given the z's."""
    random, (draw, make_x, make_y) = np.random.default_rng(seed), (SMOOTH | ROUGH)[setting]
    z = draw(random, (conditions, rows))
    return {"x": make_x(z, random), "y": make_y(z, random)} | {
        f"z{at}": row for at, row in enumerate(z)
    }


def mixed_table(graph, rows, seed, part=0):
    """A third each of categories, plain numbers and awkward numbers. Nodes come parents first.

    Each `part` has other rows from the same model.
    """
    model, random = np.random.default_rng(seed), np.random.default_rng([seed, part, rows])
    shapes, columns, signals = [lambda v: v, lambda v: v, np.tanh, np.abs, np.sin], {}, {}
    for name, parents in graph.families().items():
        effects = [
            model.choice([-1, 1])
            * model.uniform(0.4, 0.9)
            * _standard(shapes[model.integers(5)](signals[p]))
            for p in parents
        ]
        latent, kind = sum(effects) + _normal(random, rows), model.integers(6)
        if kind < 2:
            codes = np.digitize(latent, [0.3] if kind else [-0.8, 0.2, 1.2])
            columns[name], signals[name] = _labels(codes), _standard(model.permutation(4)[codes])
            continue
        columns[name] = latent
        if kind == 4:
            columns[name] = np.exp(latent / 2)
        elif kind == 5:
            columns[name] = random.poisson(np.exp(1.5 + np.tanh(latent / 2)))
        signals[name] = _standard(columns[name])
    return pd.DataFrame(columns)


def as_numbers(table):
    """Categories as codes, for the tests that take only numbers."""
    frame = pd.DataFrame(table)
    return frame.apply(
        lambda c: c if c.dtype.kind in "if" else pd.factorize(c, sort=True)[0]
    ).astype(float)
