"""Unordered pairs of arms as flat arrays. A pair's value is from its lower arm's side."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from duelbudget.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Pairs:
    arms: int
    low: Ints
    high: Ints

    def __len__(self) -> int:
        return len(self.low)

    @cached_property
    def numbers(self) -> Ints:
        """Where each stands in `all_pairs`."""
        return self.low * (2 * self.arms - self.low - 3) // 2 + self.high - 1

    def gaps(self, strengths: Floats) -> Floats:
        return strengths[self.low] - strengths[self.high]

    def gap_variances(self, covariance: Floats) -> Floats:
        own = covariance.diagonal()
        variances: Floats = own[self.low] + own[self.high] - 2 * covariance[self.low, self.high]
        return variances

    def totals(self, values: Floats) -> Floats:
        """For each arm, the sum over its pairs."""
        return sums(self.low, values, self.arms) + sums(self.high, values, self.arms)

    def margins(self, values: Floats) -> Floats:
        """Like `totals`, but a pair counts against its higher arm."""
        return sums(self.low, values, self.arms) - sums(self.high, values, self.arms)

    def precision(self, information: Floats, prior: Floats | float) -> Floats:
        """The strengths' precision matrix, given each gap's information and a prior precision."""
        matrix = np.zeros((self.arms, self.arms))
        matrix[self.low, self.high] = matrix[self.high, self.low] = -information
        # The relative term keeps the matrix invertible where huge counts round the prior away.
        np.fill_diagonal(matrix, self.totals(information) * (1 + 1e-12) + prior)
        return matrix

    def matrix(self, chances: Floats) -> Floats:
        matrix = np.full((self.arms, self.arms), 0.5)
        matrix[self.low, self.high], matrix[self.high, self.low] = chances, 1 - chances
        return matrix


@lru_cache(maxsize=2)
def all_pairs(arms: int) -> Pairs:
    return Pairs(arms, *np.triu_indices(arms, 1))


def sums(index: Ints, values: Floats, size: int) -> Floats:
    return np.bincount(index, values, size).astype(np.float64)


def ratio(top: Floats, bottom: Floats, otherwise: float = 0.0) -> Floats:
    quotient: Floats = np.divide(top, bottom, out=np.full(top.shape, otherwise), where=bottom > 0)
    return quotient
