"""RMED2: Komiyama, Honda, Kashima and Nakagawa, COLT 2015, Algorithms 1 and 3.

It is RMED1, but sets each arm against the one that seems to rule it out for the least regret. To
find that one, it brings every pair up to α ln ln t duels between its loops.
"""

import math
from typing import NamedTuple

from numpy.random import Generator

from duelbudget.model.contract import Setting, kernel
from duelbudget.policies.kernels import rmed
from duelbudget.policies.kernels.rmed import Rmed
from duelbudget.policies.kernels.state import allocate, flags, floats, ints
from duelbudget.support.arrays import Flags, Floats, Ints

TAKES_DELAY = False  # each pair follows from the outcome of the last
Parameters = rmed.Exploration


class State(NamedTuple):
    alpha: float
    loop: Rmed
    exploring: Flags = flags(1)  # whether it is between two loops, with a pair short of duels
    rarest: Ints = ints(2)  # the pair with the fewest duels, when last looked for
    enough_until: Floats = floats(1)  # the t at which α ln ln t passes that pair's duels


def nanoseconds(arms: int, resources: int) -> float:
    return 30 + 5 * arms


def start(setting: Setting, parameters: Parameters) -> State:
    return allocate(State(parameters.alpha, rmed.new_rmed(setting.arms, parameters)))


@kernel
def select(state: State, rng: Generator) -> tuple[int, int]:
    loop = state.loop
    if loop.rounds[0] < loop.initial_rounds:
        return loop.initial_pair[0], loop.initial_pair[1]
    if state.exploring[0]:
        return state.rarest[0], state.rarest[1]
    x = loop.current[0]
    return x, rmed.second_opponent(loop, x, rmed.cheapest_eliminator(loop, x), loop.rounds[0] + 1)


@kernel
def update(state: State, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    rmed.record(state.loop, x, y, won)
    t = state.loop.rounds[0] + 1
    if (state.exploring[0] or rmed.advance(state.loop)) and t > state.enough_until[0]:
        fewest = _find_rarest(state)
        state.enough_until[0] = math.exp(math.exp(min(fewest / state.alpha, 5.0)))
        state.exploring[0] = t > state.enough_until[0]


@kernel
def _find_rarest(state: State) -> float:
    fewest = math.inf
    for i in range(len(state.loop.wins)):
        for j in range(i):
            if rmed.duels(state.loop, i, j) < fewest:
                fewest = rmed.duels(state.loop, i, j)
                state.rarest[0], state.rarest[1] = i, j
    return fewest
