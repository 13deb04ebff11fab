"""Beat the Mean, in its online form: Yue and Joachims, ICML 2011.

It assumes a total order with γ-relaxed stochastic transitivity, and is blind to costs. The arm with
the fewest duels meets a random other one. Once the worst win rate is surely below the best, that
arm is dropped, and so is every duel against it. The last arm plays itself.

The radius is γ² √(ln(1/δ)/n), as in Komiyama's duelingbanditlib; see docs/results.md.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field

from duelbudget.model.contract import Setting, kernel
from duelbudget.policies.kernels.draws import any_arm
from duelbudget.policies.kernels.state import allocate, flags, floats, ints
from duelbudget.support.arrays import Flags, Floats, Ints
from duelbudget.support.schema import Real, Section


class Parameters(Section):
    gamma: Real = Field(1.2, ge=1, le=1e6)
    delta: Real | None = Field(None, gt=0, lt=1)  # by default 1/(2 T K)


class State(NamedTuple):
    width: float  # the radius after one duel
    working: Ints  # W is the first `size` of these, in order
    size: Ints
    dropped: Flags = flags("arms")
    pair_wins: Floats = floats("arms", "arms")  # a duel counts only for its first arm
    pair_duels: Floats = floats("arms", "arms")
    wins: Floats = floats("arms")  # against W
    duels: Floats = floats("arms")


def nanoseconds(arms: int, resources: int) -> float:
    return 20 + 3 * arms


def start(setting: Setting, parameters: Parameters) -> State:
    arms = setting.arms
    delta = parameters.delta or 1 / (2 * setting.horizon * arms)
    width = parameters.gamma**2 * math.sqrt(-math.log(delta))
    return allocate(State(width, working=np.arange(arms), size=ints(1, fill=arms)), arms=arms)


@kernel
def select(state: State, rng: Generator) -> tuple[int, int]:
    working, size = state.working, state.size[0]
    if size == 1:
        return working[0], working[0]
    first = 0
    for place in range(1, size):
        if state.duels[working[place]] < state.duels[working[first]]:
            first = place
    second = any_arm(size - 1, rng)
    return working[first], working[second + (second >= first)]


@kernel
def update(state: State, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    if x == y or state.dropped[x] or state.dropped[y]:  # an outcome may come after its arm went
        return
    state.pair_wins[x, y] += won
    state.pair_duels[x, y] += 1
    state.wins[x] += won
    state.duels[x] += 1
    worst, lowest, highest, fewest = 0, 1.0, 0.0, math.inf
    for place in range(state.size[0]):
        arm = state.working[place]
        if state.duels[arm] == 0:
            return
        rate = state.wins[arm] / state.duels[arm]
        if rate < lowest:
            worst, lowest = place, rate
        highest, fewest = max(highest, rate), min(fewest, state.duels[arm])
    if highest - lowest > 2 * state.width / math.sqrt(fewest):
        _drop(state, worst)


@kernel
def _drop(state: State, place: int) -> None:
    loser = state.working[place]
    state.dropped[loser] = True
    state.size[0] -= 1
    for later in range(place, state.size[0]):
        state.working[later] = state.working[later + 1]
    for arm in range(len(state.wins)):
        state.wins[arm] -= state.pair_wins[arm, loser]
        state.duels[arm] -= state.pair_duels[arm, loser]
