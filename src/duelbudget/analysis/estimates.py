"""Means that can be added, scaled and subtracted, and still have a right interval.

Grid points share their runs' seeds, and policies share their generated instances. So an estimate
keeps its value under each independent draw of each source of chance, and sums go draw by draw.
"""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from duelbudget.support.arrays import Floats

LEVEL = 0.05  # of every interval and test


@dataclass(frozen=True)
class Estimate:
    mean: float
    draws: dict[Hashable, Floats]  # by source of chance. Only their spread matters

    @cached_property
    def _variances(self) -> list[tuple[float, int]]:
        return [(float(_variance_of_mean(own)), len(own)) for own in self.draws.values()]

    @property
    def variance(self) -> float:
        """Of the mean. It is NaN if a source was drawn only once."""
        return sum(variance for variance, _ in self._variances)

    @property
    def freedom(self) -> float:
        """Welch and Satterthwaite's degrees of freedom."""
        if not (whole := self.variance) > 0:
            return math.inf
        return 1 / sum((part / whole) ** 2 / (count - 1) for part, count in self._variances)

    @property
    def margin(self) -> float:
        """The half-width of the mean's 95% interval."""
        return float(half_width(self.draws))

    def __sub__(self, other: "Estimate") -> "Estimate":
        return weighted_sum([self, other], [1, -1])


def t_quantile(freedom: int) -> float:
    """The half-width of a 95% interval, in standard errors. It is NaN without any freedom."""
    from scipy.special import stdtrit  # planning and most figures need not wait for it

    return float(stdtrit(freedom, 1 - LEVEL / 2))


def half_width(draws: Mapping[Hashable, Floats]) -> Floats:
    """√Σ t² s²/n over the sources of chance, each with n draws of a number or of a curve.

    Every 95% interval of a mean of runs is this one, in tables and figures alike.
    """
    squares = (t_quantile(len(own) - 1) ** 2 * _variance_of_mean(own) for own in draws.values())
    return np.asarray(np.sqrt(sum(squares)))


def _variance_of_mean(draws: Floats) -> Floats:
    if len(draws) == 1:
        return np.full(draws.shape[1:], np.nan)
    # Measured from the first draw, so that identical draws have a variance of exactly 0.
    return np.asarray(np.var(draws - draws[0], axis=0, ddof=1) / len(draws))


def weighted_sum(estimates: Iterable[Estimate], weights: Iterable[float]) -> Estimate:
    mean, draws = 0.0, dict[Hashable, Floats]()
    for estimate, weight in zip(estimates, weights, strict=True):
        mean += weight * estimate.mean
        for source, values in estimate.draws.items():
            draws[source] = draws.get(source, 0.0) + weight * values
    return Estimate(mean, draws)
