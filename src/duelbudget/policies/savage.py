"""Condorcet SAVAGE: Urvoy, Clerot, Féraud and Naamane, ICML 2013, Algorithm 1 with test (12).

It assumes a Condorcet winner and is blind to costs. It goes round the pairs of arms that may still
be that winner, so it always draws a pair with the fewest duels. An arm is out once its upper bound
against another is below 1/2. The last arm plays itself.
"""

import math
from typing import NamedTuple

from numpy.random import Generator
from pydantic import Field

from duelbudget.model.contract import Setting, kernel
from duelbudget.policies.kernels.state import allocate, flags, floats, ints
from duelbudget.support.arrays import Flags, Floats, Ints
from duelbudget.support.schema import Real, Section

TAKES_DELAY = False  # it would repeat one duel until an outcome came


class Parameters(Section):
    delta: Real | None = Field(None, gt=0, lt=1)  # by default 1/T


class State(NamedTuple):
    level: float  # ln(2 N T/δ), for N pairs
    size: Ints  # how many contenders there are
    wins: Floats = floats("arms", "arms")
    contenders: Flags = flags("arms", fill=True)
    pair: Ints = ints(2, fill=(0, 1))  # the next one


def nanoseconds(arms: int, resources: int) -> float:
    return 20


def start(setting: Setting, parameters: Parameters) -> State:
    arms, horizon = setting.arms, setting.horizon
    level = math.log(arms * (arms - 1) * horizon) - math.log(parameters.delta or 1 / horizon)
    return allocate(State(level, size=ints(1, fill=arms)), arms=arms)


@kernel
def select(state: State, rng: Generator) -> tuple[int, int]:
    return state.pair[0], state.pair[1]


@kernel
def update(state: State, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    if x == y or not (state.contenders[x] and state.contenders[y]):
        return
    winner, loser = (x, y) if won else (y, x)
    state.wins[winner, loser] += 1
    duels = state.wins[x, y] + state.wins[y, x]
    if state.wins[loser, winner] / duels + math.sqrt(state.level / (2 * duels)) < 0.5:
        state.contenders[loser] = False
        state.size[0] -= 1
    if state.size[0] == 1:
        state.pair[0] = state.pair[1] = winner
    else:
        _next_pair(state)


@kernel
def _next_pair(state: State) -> None:
    i, j, arms = state.pair[0], state.pair[1] + 1, len(state.contenders)
    while j == arms or not (state.contenders[i] and state.contenders[j]):
        if j == arms or not state.contenders[i]:
            i = (i + 1) % arms
            j = i
        j += 1
    state.pair[0], state.pair[1] = i, j
