"""Relative Upper Confidence Bound: Zoghi, Whiteson, Munos and de Rijke, ICML 2014, Algorithm 1.

It assumes a Condorcet winner and is blind to costs. Without a budget, and with α above 1/2, its
regret is O(K² + K log T). We keep each arm's worst defeat instead of the whole matrix of bounds,
so a round costs O(K) and the choice is the paper's.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from duelbudget.model.contract import Setting, kernel
from duelbudget.model.pending import WarmStart
from duelbudget.policies.kernels import leads
from duelbudget.policies.kernels.draws import NO_ARM, any_arm, best_arm
from duelbudget.policies.kernels.leads import Tally
from duelbudget.policies.kernels.state import allocate, floats, ints
from duelbudget.support.arrays import Floats, Ints

UNPLAYED_BOUND = 2.0  # the paper takes x/0 as 1, in the mean and in the radius
Parameters = leads.Confidence


class State(NamedTuple):
    tally: Tally
    # The upper bound on j beating i is loss_rate[i, j] + radius[i, j] · √(α ln t).
    loss_rate: Floats = floats("arms", "arms", fill=UNPLAYED_BOUND)
    radius: Floats = floats("arms", "arms")
    worst_defeat: Floats = floats("arms")
    best_guess: Ints = ints(1, fill=NO_ARM)  # the paper's set B, which holds at most one arm
    candidates: Ints = ints("arms")
    bounds: Floats = floats("arms")


def nanoseconds(arms: int, resources: int) -> float:
    return 30 + 4 * arms


def start(setting: Setting, parameters: Parameters) -> State:
    return allocate(State(Tally(parameters.alpha)), arms=setting.arms)


@kernel
def select(state: State, rng: Generator) -> tuple[int, int]:
    level = leads.level(state.tally)
    x = _champion(state, level, rng)
    width = math.sqrt(level)
    for j in range(len(state.bounds)):
        state.bounds[j] = state.loss_rate[x, j] + state.radius[x, j] * width
    state.bounds[x] = -1.0  # its own bound is 1/2, and it loses ties
    y = best_arm(state.bounds, rng)
    return x, y if state.bounds[y] >= 0.5 else x


@kernel
def _champion(state: State, level: float, rng: Generator) -> int:
    """An arm that may still beat all others. The last one to stand alone gets half the draws."""
    best_guess = state.best_guess[0]
    if best_guess != NO_ARM and state.worst_defeat[best_guess] > level:
        best_guess = state.best_guess[0] = NO_ARM
    others = 0
    for i in range(len(state.candidates)):
        state.candidates[others] = i
        others += state.worst_defeat[i] <= level and i != best_guess
    if best_guess != NO_ARM:
        if others == 0 or rng.random() < 0.5:
            return int(best_guess)
    elif others == 0:
        return any_arm(len(state.candidates), rng)
    elif others == 1:
        state.best_guess[0] = state.candidates[0]
    return int(state.candidates[any_arm(others, rng)])


@kernel
def update(state: State, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    leads.record(state.tally, x, y, won)
    if x != y:
        _revise(state, x, y)
        _revise(state, y, x)


def warm_start(state: State, earlier: WarmStart) -> None:
    leads.record_earlier(state.tally, earlier)
    for i, j in np.argwhere(state.tally.wins + state.tally.wins.T > 0):
        _revise(state, i, j)


@kernel
def _revise(state: State, i: int, j: int) -> None:
    duels = state.tally.wins[i, j] + state.tally.wins[j, i]
    state.loss_rate[i, j] = state.tally.wins[j, i] / duels
    state.radius[i, j] = 1 / math.sqrt(duels)
    worst = 0.0
    for rival in range(len(state.bounds)):
        worst = max(worst, state.tally.defeat[i, rival])
    state.worst_defeat[i] = worst
