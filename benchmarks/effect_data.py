"""Studies whose true effect is known. Each gives covariates, propensities and two mean outcomes."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import daglens as dl


def numbered(columns):
    return {f"z{at}": column for at, column in enumerate(columns)}


def normal_noise(random, mean):
    return mean + random.normal(size=len(mean))


def linear(random, n):
    z = random.normal(size=(10, n))
    mean = np.linspace(1, -0.5, 10) @ z
    return numbered(z), expit(np.linspace(0.6, 0, 10) @ z), mean, mean + 1, normal_noise


def curves(random, n):
    z = random.normal(size=(6, n))
    chance = expit(0.8 * np.sin(2 * z[0]) + 0.5 * np.abs(z[1]) - 0.5 + 0.4 * z[2] * np.tanh(z[3]))
    mean = 1.5 * np.sin(2 * z[0]) + 0.8 * z[1] ** 2 + z[2] * z[3] + np.exp(z[4] / 2)
    return numbered(z), chance, mean, mean + 1 + 0.5 * z[0], normal_noise


def steps(random, n):
    z = random.normal(size=(6, n))
    a, b, c = z[0] > 0.3, (z[1] > 0) & (z[2] < 0.5), np.abs(z[3]) > 1
    mean = 2.0 * a + 2.0 * b - 1.5 * c + 1.0 * (a & (z[4] > 0))
    return (
        numbered(z),
        expit(-0.9 + 1.2 * a + 1.3 * b - 0.8 * c),
        mean,
        mean + 0.5 + b,
        normal_noise,
    )


def mixed(random, n):
    income, age = random.lognormal(10, 0.9, n), random.integers(18, 80, n)
    region, smoker = random.integers(0, 8, n), random.binomial(1, 0.3, n)
    visits, wealth = random.poisson(2, n), np.log(income) - 10
    local = np.array([0, 1, -1, 0.5, 0, -0.5, 1.5, -1])[region]
    chance = expit(0.6 * wealth + 0.4 * local + 0.7 * smoker * (age > 50) - ((age - 45) / 30) ** 2)
    mean = wealth + local + ((age - 45) / 15) ** 2 + smoker * (age - 40) / 15 + np.sqrt(visits)
    columns = {"income": income, "age": age, "region": np.array(list("abcdefgh"))[region]}
    columns |= {"smoker": smoker, "visits": visits}
    return columns, chance, mean, mean + 1 + smoker, lambda r, m: m + r.standard_t(3, len(m))


def kang_schafer(random, n):
    """Kang and Schafer (2007): all is linear in four variables, of which only warps are seen."""
    u = random.normal(size=(4, n))
    z = [np.exp(u[0] / 2), u[1] / (1 + np.exp(u[0])) + 10, (u[0] * u[2] / 25 + 0.6) ** 3]
    z.append((u[1] + u[3] + 20) ** 2)
    mean = np.array([2.74, 1.37, 1.37, 1.37]) @ u / 2
    return numbered(z), expit(np.array([-1, 0.5, -0.25, -0.1]) @ u), mean, mean + 1, normal_noise


def yes_or_no(random, n):
    z = [*random.normal(size=(4, n)), *random.binomial(1, 0.4, (4, n))]
    odds = -2 + z[0] + 0.4 * z[1] ** 2 + 0.8 * z[4] - 0.7 * z[5] + 0.6 * z[2] * z[6]
    chance = expit(-0.6 + 0.7 * z[0] + 0.5 * np.abs(z[1]) - 0.6 * z[5] + 0.3 * z[3])
    return numbered(z), chance, expit(odds), expit(odds + 0.7), lambda r, m: r.binomial(1, m)


def counts(random, n):
    z = [*random.normal(size=(4, n)), random.binomial(1, 0.5, n)]
    mean = np.exp(0.3 + 0.5 * z[0] - 0.3 * np.abs(z[1]) + 0.5 * z[4] + 0.2 * z[2])
    chance = expit(0.7 * z[0] - 0.5 * np.abs(z[1]) + 0.6 * z[4])
    return (
        numbered(z),
        chance,
        mean,
        1.4 * mean,
        lambda r, m: r.poisson(m * r.gamma(3, 1 / 3, len(m))),
    )


def questionnaire(random, n):
    traits = random.normal(size=(4, n))
    items = np.clip(np.round(3 + traits.repeat(5, axis=0) + random.normal(size=(20, n))), 1, 5)
    s = items.reshape(4, 5, n).mean(axis=1) - 3
    mean = s[0] + 0.7 * s[1] + 0.6 * np.maximum(s[2], 0) + 0.4 * s[0] * s[1]
    chance = expit(0.6 * s[0] + 0.5 * s[1] + 0.8 * (s[2] > 0.5) - 0.3)
    return numbered(items.astype(int)), chance, mean, mean + 0.5, normal_noise


def curve_of_a_sum(random, n):
    z = random.normal(size=(8, n))
    one, other = z[:4].sum(axis=0) / 2, (z[3] - z[4] + z[5]) / 1.7
    mean = 2 * np.tanh(1.5 * one) + np.abs(other)
    chance = expit(np.tanh(1.5 * one) + 0.6 * np.abs(other) - 0.5)
    return numbered(z), chance, mean, mean + 1 + 0.7 * np.maximum(one, 0), normal_noise


def rare_exposure(random, n):
    z = [*random.normal(size=(3, n)), *random.binomial(1, 0.3, (3, n))]
    mean = z[0] + 0.5 * z[1] ** 2 + z[3] + 0.5 * z[4]
    chance = expit(-2.6 + 0.6 * z[0] + 0.3 * np.abs(z[1]) + 0.6 * z[3])
    return numbered(z), chance, mean, mean + 1 + 0.3 * z[0], normal_noise


def patchwork(random, n):
    """Each of many patches has a level of its own."""
    z = random.uniform(0, 4, (4, n))
    levels = np.random.default_rng(7).normal(size=(4, 4, 2))
    mean = levels[z[0].astype(int), z[1].astype(int), (z[2] > 1.5).astype(int)]
    return numbered(z), expit(0.6 * mean), mean, mean + 1, normal_noise


def friedman(random, n):
    """Friedman's (1991) test function, as both the outcome and the odds."""
    z = random.random((10, n))
    mean = (10 * np.sin(np.pi * z[0] * z[1]) + 20 * (z[2] - 0.5) ** 2 + 10 * z[3] + 5 * z[4]) / 3
    return numbered(z), expit(0.6 * (mean - 4.8)), mean, mean + z[0] + z[1], normal_noise


def costs(random, n):
    """Many are zero, and a few are vast."""
    age, illnesses, plan = (
        random.uniform(20, 90, n),
        random.poisson(1.5, n),
        random.integers(0, 5, n),
    )
    need = 0.02 * (age - 55) + 0.4 * np.minimum(illnesses, 4) - 0.6
    mean = np.exp(need + 0.2 * (plan == 2)) * (1 + 0.5 * (age > 65))
    columns = {"age": age, "illnesses": illnesses, "plan": np.array(list("vwxyz"))[plan]}

    def noise(r, m):
        return m * r.binomial(1, 0.6, len(m)) * r.lognormal(-0.5 * 0.8**2, 0.8, len(m)) / 0.6

    return columns, expit(need + 0.8 * (age > 65) - 0.5), mean, 0.8 * mean, noise


def registry(random, n):
    """Sixty diagnoses, each of which matters a little."""
    fixed = np.random.default_rng(8)
    frailty = random.normal(size=n)
    z = random.binomial(1, expit(fixed.uniform(-3.5, -1, (60, 1)) + 0.7 * frailty))
    harm = fixed.exponential(0.2, 60)
    odds = harm @ z - 3
    chance = expit((0.5 * harm + fixed.normal(0, 0.15, 60)) @ z - 1.2)
    return numbered(z), chance, expit(odds), expit(odds - 0.4), lambda r, m: r.binomial(1, m)


STUDIES = {
    study.__name__: study
    for study in (
        linear,
        curves,
        steps,
        mixed,
        kang_schafer,
        yes_or_no,
        counts,
        questionnaire,
        curve_of_a_sum,
        rare_exposure,
        patchwork,
        friedman,
        costs,
        registry,
    )
}


@cache
def true_effect(name):
    _, _, without, with_it, _ = STUDIES[name](np.random.default_rng(0), 2_000_000)
    return float(np.mean(with_it - without))


def draw(name, n, seed):
    random = np.random.default_rng([seed, n])
    columns, chance, without, with_it, noise = STUDIES[name](random, n)
    x = random.binomial(1, chance)
    return pd.DataFrame(columns | {"x": x, "y": noise(random, np.where(x, with_it, without))})


def acic(folder, number):
    """An instance of the 2016 challenge (Dorie et al. 2019), with the effect in each row."""
    covariates = pd.read_csv(Path(folder, "x.csv"))
    found = pd.read_csv(Path(folder, f"zymu_{number}.csv"))
    frame = covariates.assign(x=found.z, y=np.where(found.z, found.y1, found.y0))
    return frame, (found.mu1 - found.mu0).to_numpy()


def diagram(frame, leaving=()):
    """Every other column is a confounder."""
    covariates = [name for name in frame if name not in ("x", "y", *leaving)]
    edges = [("x", "y"), *((name, end) for name in covariates for end in "xy")]
    return dl.Graph(edges, exposure="x", outcome="y")
