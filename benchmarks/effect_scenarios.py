"""Studies for the other methods and designs. Each gives (diagram, frame, options, truth)."""

import effect_data
import numpy as np
import pandas as pd
from scipy.special import expit

import daglens as dl

NAPKIN = "w -> z -> x -> y; w <-> x; w <-> y"


def _confounded(columns, truth, leaving=(), **options):
    frame = pd.DataFrame(columns)
    return effect_data.diagram(frame, leaving), frame, options, truth


def _drawn(text, columns, truth, **options):
    exposure = [name for name in columns if name[0] == "x"]
    return (
        dl.parse_graph(text).replace(exposure=exposure, outcome="y"),
        pd.DataFrame(columns),
        options,
        truth,
    )


def _schools(random, n, count, by_school):
    school = random.integers(0, count, n)
    size, appeal, quality = random.normal(size=(3, count))
    z = random.normal(size=n) + 0.5 * size[school]
    x = (
        random.binomial(1, expit(0.6 * size))[school]
        if by_school
        else random.binomial(1, expit(0.6 * z + appeal[school]))
    )
    y = x + z + 0.4 * z**2 + 0.5 * size[school] + 0.6 * quality[school] + random.normal(size=n)
    return {"z": z, "size": size[school], "x": x, "y": y, "school": [f"s{k}" for k in school]}


def clusters(random, n):
    return _confounded(
        _schools(random, n, max(n // 40, 20), False), 1, ["school"], cluster="school"
    )


def exposure_by_cluster(random, n):
    return _confounded(_schools(random, n, max(n // 40, 20), True), 1, ["school"], cluster="school")


def clusters_not_named(random, n):
    return _confounded(_schools(random, n, max(n // 40, 20), True), 1, ["school"])


def many_sites(random, n):
    """The site itself is the confounder."""
    site = random.integers(0, n // 15, n)
    level, z = random.normal(size=n // 15)[site], random.normal(size=n)
    x = random.binomial(1, expit(0.8 * level + 0.4 * z))
    return _confounded(
        {
            "site": [f"s{k}" for k in site],
            "z": z,
            "x": x,
            "y": x + level + z + random.normal(size=n),
        },
        1,
    )


def survey(random, n):
    """Those on whom the effect is large are sampled more often, for a reason that is not a
    column.
    """
    hidden, z = random.binomial(1, 0.6, n), random.normal(size=n)
    x = random.binomial(1, expit(0.7 * z))
    y = np.abs(z) + z + x * (0.5 + 2 * hidden) + random.normal(size=n)
    weight = np.where(hidden, 0.2 / 0.6, 0.8 / 0.4) * random.uniform(0.5, 1.5, n)
    columns = {
        "z": z,
        "x": x,
        "y": y,
        "weight": weight,
        "stratum": np.arange(n) % 15,
        "unit": np.arange(n) // 15 % 2,
    }
    return _confounded(
        columns,
        0.9,
        ["weight", "stratum", "unit"],
        weights="weight",
        strata="stratum",
        cluster="unit",
    )


def series(random, n):
    from scipy.signal import lfilter

    z, urge, noise = lfilter([0.6], [1, -0.8], random.normal(size=(3, n)))
    x = (0.5 * z + urge > 0).astype(int)
    return _confounded(
        {"z": z, "x": x, "y": x + z + noise, "day": np.arange(n)}, 1, ["day"], time="day"
    )


def missing_outcomes(random, n):
    frame = effect_data.draw("curves", n, random.integers(1 << 30))
    frame.loc[random.random(n) < expit(-1.2 + frame.z0 * frame.x + 0.5 * np.abs(frame.z1)), "y"] = (
        np.nan
    )
    return _confounded(frame, 1)


def missing_by_a_mediator(random, n):
    z = random.normal(size=n)
    x = random.binomial(1, expit(0.7 * z))
    m = x + random.normal(size=n)
    y = np.where(random.random(n) < expit(m - 1.5), np.nan, m + z + random.normal(size=n))
    return _drawn("z -> x -> m -> y <- z", {"z": z, "x": x, "m": m, "y": y}, 1)


def missing_confounder(random, n):
    frame = effect_data.draw("linear", n, random.integers(1 << 30))
    frame.loc[random.random(n) < expit(-1.3 + 0.4 * frame.y * frame.x), "z0"] = np.nan
    return _confounded(frame, 1)


def among_the_exposed(random, n):
    z = random.normal(size=n)
    x = random.binomial(1, expit(z))
    grid = np.linspace(-8, 8, 4_001)
    truth = np.average(1 + grid, weights=expit(grid) * np.exp(-(grid**2) / 2))
    return _confounded(
        {"z": z, "x": x, "y": z**2 + x * (1 + z) + random.normal(size=n)}, truth, among="exposed"
    )


def three_arms(random, n):
    z = random.normal(size=(2, n))
    arm = np.argmax(
        np.array([0 * z[0], 0.7 * z[0], 0.7 * np.abs(z[1]) - 0.5]) + random.gumbel(size=(3, n)),
        axis=0,
    )
    y = np.array([0, 1, 2])[arm] + z[0] + z[1] ** 2 + random.normal(size=n)
    return _confounded({"z0": z[0], "z1": z[1], "x": np.array(list("abc"))[arm], "y": y}, 2)


def dose(random, n):
    z = random.normal(size=(3, n))
    x = z[0] + np.abs(z[1]) + random.normal(size=n)
    y = 0.5 * x + 0.2 * x**2 + z[0] * z[2] + z[1] ** 2 + random.normal(size=n)
    return _confounded(effect_data.numbered(z) | {"x": x, "y": y}, 0.5 + 0.4 * np.sqrt(2 / np.pi))


def skewed_dose(random, n):
    z = random.normal(size=n)
    x = np.exp(0.4 * z + 0.5 * random.normal(size=n))
    return _confounded({"z": z, "x": x, "y": x * (1 + 0.5 * z) + z + random.normal(size=n)}, 1)


def _instrument(random, n, strength):
    u, w = random.normal(size=(2, n))
    z = random.binomial(1, expit(w**2 - 1))
    x = strength * z + u + w + random.normal(size=n)
    y = x + 2 * u + 0.5 * w**2 + random.normal(size=n) * (1 + z)
    return _drawn("w -> {z x y}; z -> x -> y; x <-> y", {"w": w, "z": z, "x": x, "y": y}, 1)


def instrument(random, n):
    return _instrument(random, n, 1.5)


def weak_instrument(random, n):
    return _instrument(random, n, 5 / np.sqrt(n))


def front_door(random, n):
    u = random.normal(size=n)
    x = random.binomial(1, expit(u))
    m = x + random.normal(size=(2, n))
    y = m[0] + 0.3 * m[1] ** 2 + u + random.normal(size=n)
    return _drawn("x -> {m0 m1} -> y; x <-> y", {"x": x, "m0": m[0], "m1": m[1], "y": y}, 1.3)


def front_door_of_numbers(random, n):
    u = random.normal(size=n)
    x = 3 + u + random.normal(size=n)
    m = 0.8 * x + random.normal(size=n)
    return _drawn(
        "x -> m -> y; x <-> y", {"x": x, "m": m, "y": 1.5 * m + 2 * u + random.normal(size=n)}, 1.2
    )


def treatments_in_sequence(random, n):
    u, x1 = random.normal(size=n), random.binomial(1, 0.5, n)
    state = x1 + u + random.normal(size=n)
    x2 = random.binomial(1, expit(0.6 * state - 0.3))
    y = x1 + x2 + 0.5 * state + u + random.normal(size=n)
    return _drawn(
        "x1 -> state -> x2 -> y; {x1 state} -> y; state <-> y",
        {"x1": x1, "state": state, "x2": x2, "y": y},
        2.5,
    )


def napkin(random, n):
    u1, u2 = random.binomial(1, 0.5, (2, n))
    w = random.binomial(1, 0.1 + 0.4 * u1 + 0.4 * u2)
    z = random.binomial(1, 0.25 + 0.5 * w)
    x = random.binomial(1, 0.2 + 0.3 * z + 0.3 * u1)
    return _drawn(NAPKIN, {"w": w, "z": z, "x": x, "y": x + 2 * u2 + random.normal(size=n)}, 1)


SCENARIOS = {
    each.__name__: each
    for each in (
        *(clusters, exposure_by_cluster, clusters_not_named, many_sites, survey, series),
        *(missing_outcomes, missing_by_a_mediator, missing_confounder),
        *(among_the_exposed, three_arms, dose, skewed_dose, instrument, weak_instrument),
        *(front_door, front_door_of_numbers, treatments_in_sequence, napkin),
    )
}
