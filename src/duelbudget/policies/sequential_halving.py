"""Sequential Halving: Karnin, Koren and Somekh, ICML 2013, Algorithm 2, with the Borda reduction.

A pull of an arm is a duel with a random other. Each of ⌈log₂ n⌉ phases pulls the surviving arms
equally often, and keeps the better half by that phase's wins. The paper divides T rounds among the
phases. A phase here also ends before the sweep that would pass its share of the budget.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from duelbudget.model.contract import Setting, kernel
from duelbudget.policies.kernels.draws import any_arm, best_arm
from duelbudget.policies.kernels.state import allocate, floats, ints
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.schema import Section

TAKES_DELAY = False  # a phase needs all of the one before it
PHASE, SURVIVORS, PULLS = range(3)


class State(NamedTuple):
    phases: int
    setting: Setting
    order: Ints  # the survivors come first, best first
    clock: Ints
    wins: Floats = floats("arms")  # in this phase, by place in `order`
    ranked: Ints = ints("arms")  # room for the next order
    spent: Floats = floats("resources", 2)  # before this phase, and in it


def nanoseconds(arms: int, resources: int) -> float:
    return 10


def start(setting: Setting, parameters: Section) -> State:
    arms = setting.arms
    state = State(math.ceil(math.log2(arms)), setting, np.arange(arms), ints(3, fill=(0, arms, 0)))
    return allocate(state, arms=arms, resources=setting.resources)


@kernel
def select(state: State, rng: Generator) -> tuple[int, int] | None:
    clock, arms = state.clock, len(state.order)
    if clock[PULLS] and clock[PULLS] % clock[SURVIVORS] == 0 and _phase_is_over(state):
        _halve(state, rng)
    if clock[SURVIVORS] == 1:
        return None
    arm = state.order[clock[PULLS] % clock[SURVIVORS]]
    return arm, (arm + 1 + any_arm(arms - 1, rng)) % arms


@kernel
def update(state: State, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    state.wins[state.clock[PULLS] % state.clock[SURVIVORS]] += won
    state.clock[PULLS] += 1
    for r in range(len(u)):
        state.spent[r, 1] += u[r] + v[r] + state.setting.fee[r]


def recommend(state: State) -> int:
    return int(state.order[state.wins[: state.clock[SURVIVORS]].argmax()])


@kernel
def _phase_is_over(state: State) -> bool:
    survivors, pulls = state.clock[SURVIVORS], state.clock[PULLS]
    is_over = pulls + survivors > state.setting.horizon / state.phases
    for r in range(len(state.spent)):
        after_another = state.spent[r, 0] + state.spent[r, 1] * (1 + survivors / pulls)
        is_over |= after_another > state.setting.budget[r] * (state.clock[PHASE] + 1) / state.phases
    return bool(is_over)


@kernel
def _halve(state: State, rng: Generator) -> None:
    survivors = state.clock[SURVIVORS]
    kept = (survivors + 1) // 2
    for place in range(kept):
        best = best_arm(state.wins[:survivors], rng)
        state.ranked[place], state.wins[best] = state.order[best], -1
    for place in range(kept):
        state.order[place], state.wins[place] = state.ranked[place], 0
    for r in range(len(state.spent)):
        state.spent[r, 0], state.spent[r, 1] = state.spent[r, 0] + state.spent[r, 1], 0
    state.clock[PHASE], state.clock[SURVIVORS], state.clock[PULLS] = state.clock[PHASE] + 1, kept, 0
