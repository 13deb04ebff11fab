"""The EXP3 distribution q = (1 − γ) · softmax(η L) + γ/K, at O(K) a round and without overflow."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field

from duelbudget.model.contract import Context, Setting, kernel
from duelbudget.support.arrays import Floats
from duelbudget.support.schema import Real

Eta = Annotated[Real | None, Field(gt=0, le=1e6)]
Gamma = Annotated[Real | None, Field(gt=0, le=1)]
NO_CONTEXT = Context(0, np.zeros(0))  # for the ticket of an outcome that comes at once
# Weights are measured from a new offset once their sum leaves this range.
SMALLEST, LARGEST = 1e-100, 1e100
LARGEST_EXPONENT = 300.0


class Exp3(NamedTuple):
    eta: float
    gamma: float
    floor: float  # γ/K
    exponents: Floats  # η L, less an offset common to all arms
    weights: Floats  # exp(exponents)
    partial_sums: Floats  # of the weights; the last is their total


def base_rate(setting: Setting) -> float:
    """(ln K / (T √K))^(2/3), from which both papers derive their rates."""
    return math.pow(math.log(setting.arms) / (setting.horizon * math.sqrt(setting.arms)), 2 / 3)


def new_exp3(arms: int, eta: float, gamma: float) -> Exp3:
    return Exp3(eta, gamma, gamma / arms, np.zeros(arms), np.ones(arms), np.arange(1.0, arms + 1))


@kernel
def probability(q: Exp3, arm: int) -> float:
    total = q.partial_sums[len(q.weights) - 1]
    return float(q.weights[arm] * ((1 - q.gamma) / total) + q.floor)


@kernel
def draw(q: Exp3, rng: Generator) -> int:
    arms = len(q.weights)
    point = rng.random()
    if point < q.gamma:
        return min(int(point / q.floor), arms - 1)
    target = (point - q.gamma) / (1 - q.gamma) * q.partial_sums[arms - 1]
    arm = 0
    for i in range(arms - 1):
        arm += q.partial_sums[i] <= target
    return arm


@kernel
def add_gain(q: Exp3, arm: int, gain: float) -> None:
    """Add to L(arm). Call `normalise` before q is used again."""
    q.exponents[arm] += q.eta * gain
    q.weights[arm] = math.exp(min(q.exponents[arm], LARGEST_EXPONENT))


@kernel
def normalise(q: Exp3) -> None:
    """Recompute the partial sums, shifting the exponents first if the total is out of range."""
    if not SMALLEST < _add_up(q) < LARGEST:
        offset = -math.inf
        for i in range(len(q.weights)):
            offset = max(offset, q.exponents[i])
        for i in range(len(q.weights)):
            q.exponents[i] -= offset
            q.weights[i] = math.exp(q.exponents[i])
        _add_up(q)


@kernel
def _add_up(q: Exp3) -> float:
    total = 0.0
    for i in range(len(q.weights)):
        total += q.weights[i]
        q.partial_sums[i] = total
    return total


@kernel
def borda_estimate(won: float, arms: int, chance_x: float, chance_y: float) -> float:
    """b̂(x), which is unbiased for the mean of P's whole row. Every other arm's estimate is 0."""
    return won / (arms * chance_x * chance_y)
