"""Choices of an arm. Numba cannot compile a weighted `Generator.choice`."""

import math

from numpy.random import Generator

from duelbudget.model.contract import kernel
from duelbudget.support.arrays import Floats

NO_ARM = -1


@kernel
def gumbel(rng: Generator) -> float:
    """Added to log weights, this makes their argmax a draw in proportion to the weights."""
    return -math.log(rng.standard_exponential() + 1e-300)


@kernel
def any_arm(arms: int, rng: Generator) -> int:
    return int(rng.random() * arms)


@kernel
def weighted_arm(shares: Floats, rng: Generator) -> int:
    """Draw from shares that sum to 1. Counting, not searching, spares a mispredicted branch."""
    point = rng.random()
    arm = 0
    below = 0.0
    for i in range(len(shares) - 1):
        below += shares[i]
        arm += below <= point
    return arm


@kernel
def best_arm(values: Floats, rng: Generator) -> int:
    """The arm with the largest value; ties are broken at random."""
    best, ties = 0, 1
    for i in range(1, len(values)):
        if values[i] > values[best]:
            best, ties = i, 1
        elif values[i] == values[best]:
            ties += 1
            if rng.random() * ties < 1:
                best = i
    return best


@kernel
def first_best(values: Floats, excluded: int) -> int:
    """The first arm with the largest value, apart from `excluded`, which may be NO_ARM."""
    best, most = 0, -math.inf
    for arm in range(len(values)):
        if values[arm] > most and arm != excluded:
            best, most = arm, values[arm]
    return best
