"""How a fitted number scatters about its mean m, with a dispersion d.

normal       variance d
a count      negative binomial: variance m + d m^2
positive     gamma: variance d m^2
log-normal   its logarithm has variance d
not negative a Poisson number of exponential amounts, so 0 can occur: variance d m^1.5
"""

import numpy as np

from daglens._util.arrays import Array

NORMAL, COUNT, POSITIVE, NOT_NEGATIVE = "normal", "a count", "positive", "not negative"
LOG_NORMAL = "log-normal"
VARIANCE_POWERS = {COUNT: 1.0, NOT_NEGATIVE: 1.5, POSITIVE: 2.0, LOG_NORMAL: 2.0}
LEAST_SD = 1e-3  # a count with so little dispersion is Poisson
_LARGEST_LOG = 34.0  # far outside its data, a mean must still be one that numpy can draw from


def draw(noise: str, predicted: Array, sd: float, random: np.random.Generator) -> Array:
    if noise == NORMAL:
        return np.asarray(random.standard_normal(len(predicted)) * sd + predicted)
    dispersion = sd * sd
    if noise == LOG_NORMAL:
        return np.asarray(random.lognormal(predicted.clip(-600, 600) - dispersion / 2, sd))
    if noise == POSITIVE:
        return np.asarray(
            random.gamma(1 / dispersion, np.exp(predicted.clip(-700, 700)) * dispersion)
        )
    mean = np.exp(predicted.clip(max=_LARGEST_LOG))
    if noise == COUNT:
        return np.asarray(random.poisson(random.gamma(1 / dispersion, mean * dispersion)), float)
    root = np.sqrt(mean)
    return np.asarray(random.gamma(random.poisson(2 * root / dispersion), dispersion * root / 2))


def can_give(noise: str, value: float) -> bool:
    if noise == COUNT:
        return value >= 0 and value % 1 == 0
    return noise == NORMAL or value > 0 or (noise == NOT_NEGATIVE and value == 0)


def log_density(noise: str, predicted: Array, sd: float, value: Array | float) -> Array:
    """For noise that is not normal. `predicted` is the logarithm of the mean."""
    from scipy.special import gammaln, ive

    shape, mean = 1 / (sd * sd), np.exp(predicted.clip(-700, 700))
    y = np.broadcast_to(np.asarray(value, float), mean.shape)
    with np.errstate(all="ignore"):
        if noise == COUNT:
            ways = gammaln(y + shape) - gammaln(shape) - gammaln(y + 1)
            found = ways - shape * np.log1p(mean / shape) - y * np.log1p(shape / mean)
            return np.where((y >= 0) & (y % 1 == 0), found, -np.inf)
        if noise == LOG_NORMAL:
            distance = (np.log(y / mean) + sd * sd / 2) / sd
            return np.where(
                y > 0, -(distance**2) / 2 - np.log(y * sd * (2 * np.pi) ** 0.5), -np.inf
            )
        if noise == POSITIVE:
            found = shape * (np.log(y * shape / mean) - y / mean) - np.log(y) - gammaln(shape)
            return np.where(y > 0, found, -np.inf)
        events, scale = 2 * shape * np.sqrt(mean), np.sqrt(mean) / (2 * shape)
        peak = 2 * np.sqrt(events * y / scale)
        found = peak - events - y / scale + np.log(ive(1, peak) * np.sqrt(events / (scale * y)))
        return np.where(y > 0, found, np.where(y == 0, -events, -np.inf))
