"""Interleaved Filter, with pruning: Yue, Broder, Kleinberg and Joachims, JCSS 2012.

It assumes a total order with strong stochastic transitivity, and is blind to costs. A candidate,
drawn at random, meets each rival in turn. Rivals that it surely beats are dropped. One that surely
beats it takes its place, and those that it was leading go with it. The last arm plays itself.
"""

import math
from typing import NamedTuple

from numpy.random import Generator
from pydantic import Field

from duelbudget.model.contract import Setting, kernel
from duelbudget.policies.kernels.draws import NO_ARM, any_arm
from duelbudget.policies.kernels.state import allocate, flags, floats, ints
from duelbudget.support.arrays import Flags, Floats, Ints
from duelbudget.support.schema import Real, Section

TAKES_DELAY = False  # it would repeat one duel until an outcome came


class Parameters(Section):
    delta: Real | None = Field(None, gt=0, lt=1)  # by default 1/(T K²)


class State(NamedTuple):
    level: float  # ln(1/δ)
    rivals: Flags = flags("arms", fill=True)  # W
    wins: Floats = floats("arms")  # the candidate's, over each rival
    sweeps: Ints = ints(1)  # its duels with each
    candidate: Ints = ints(1, fill=NO_ARM)
    rival: Ints = ints(1, fill=NO_ARM)  # the next one, or the candidate when none is left


def nanoseconds(arms: int, resources: int) -> float:
    return 15


def start(setting: Setting, parameters: Parameters) -> State:
    delta = parameters.delta or 1 / (setting.horizon * setting.arms**2)
    return allocate(State(-math.log(delta)), arms=setting.arms)


@kernel
def select(state: State, rng: Generator) -> tuple[int, int]:
    if state.candidate[0] == NO_ARM:
        _appoint(state, any_arm(len(state.rivals), rng))
        state.rival[0] = _rival_from(state, 0)
    return state.candidate[0], state.rival[0]


@kernel
def update(state: State, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    if x == y or x != state.candidate[0] or y != state.rival[0]:
        return  # a campaign can tell of duels that it did not choose
    state.wins[y] += won
    state.rival[0] = _rival_from(state, y + 1)
    if state.rival[0] == x:
        state.sweeps[0] += 1
        _filter(state)
        state.rival[0] = _rival_from(state, 0)


@kernel
def _filter(state: State) -> None:
    radius = math.sqrt(4 * state.level / state.sweeps[0])
    successor = NO_ARM
    for i in range(len(state.rivals) - 1, -1, -1):
        rate = state.wins[i] / state.sweeps[0]
        if rate - radius > 0.5:
            state.rivals[i] = False
        elif state.rivals[i] and rate + radius < 0.5:
            successor = i
    if successor != NO_ARM:
        for i in range(len(state.rivals)):
            if 2 * state.wins[i] > state.sweeps[0]:
                state.rivals[i] = False
        _appoint(state, successor)


@kernel
def _appoint(state: State, arm: int) -> None:
    state.candidate[0], state.rivals[arm], state.sweeps[0] = arm, False, 0
    state.wins[:] = 0.0


@kernel
def _rival_from(state: State, first: int) -> int:
    for i in range(first, len(state.rivals)):
        if state.rivals[i]:
            return i
    return int(state.candidate[0])
