"""Small functions that policies share, in forms that cannot overflow or underflow."""

import math

from duelbudget.model.contract import kernel
from duelbudget.support.arrays import Floats

PROBIT = math.pi / 8
SHORT_RUN = 5000  # rounds, as in the problems on which the policies' weights were chosen
# Probes take every variance to be this many times the posterior's. With 1, the chance of dropping
# the best arm falls only about as fast as the horizon grows, so such runs stay in the mean regret.
INFLATION = 1.5


@kernel
def logistic(logit: float) -> float:
    return 1 / (1 + math.exp(min(-logit, 30.0)))


@kernel
def win_chance(mean: float, variance: float) -> tuple[float, float]:
    """E logistic(z) for Gaussian z by the probit approximation, and the factor on z's mean."""
    probit_scale = 1 / math.sqrt(1 + PROBIT * variance)
    return logistic(probit_scale * mean), probit_scale


@kernel
def log_normal_cdf(z: float) -> float:
    """A parabola that is within 0.1 of ln Φ(z) for z above −2."""
    shortfall = max(0.0, 1.55 - z)
    return -(0.3 * shortfall * shortfall)


@kernel
def density_at_zero(mean: float, variance: float) -> float:
    """The density of a normal distribution at 0."""
    return math.exp(-mean * mean / (2 * variance)) / math.sqrt(2 * math.pi * variance)


@kernel
def growth(rounds: float) -> float:
    """max(1, t / SHORT_RUN). Exploration grows with it, so that no arm is dropped for good."""
    return max(1.0, rounds / SHORT_RUN)


@kernel
def put(row: Floats, start: int, values: Floats) -> int:
    """Copy `values` into `row` from `start`, and return the place after them."""
    for place in range(len(values)):
        row[start + place] = values[place]
    return start + len(values)
