"""Successive elimination with the Borda reduction: Jamieson, Katariya, Deshpande and Nowak,
AISTATS 2015, Algorithm 1 with T₀ = ∞.

In each sweep one arm is drawn, and every other arm that is still active duels it. An arm is out
once it trails the leader by n/(n − 1) · √(2 ln(4nt²/δ) / t) after t sweeps. It is blind to costs.
The paper stops at one arm, which is `tolerance: 0`. Otherwise it stops once no other arm can lead
by more than the tolerance.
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

TAKES_DELAY = False  # a sweep needs the one before it
SWEEPS, OPPONENT, NEXT_ARM = range(3)


class Parameters(Section):
    confidence: Real = Field(0.95, gt=0, lt=1)
    tolerance: Real = Field(0.02, ge=0, lt=1)


class State(NamedTuple):
    delta: float
    tolerance: float
    clock: Ints
    wins: Floats = floats("arms")
    active: Flags = flags("arms", fill=True)


def nanoseconds(arms: int, resources: int) -> float:
    return 10


def start(setting: Setting, parameters: Parameters) -> State:
    clock = ints(3, fill=(0, 0, setting.arms))
    state = State(1 - parameters.confidence, parameters.tolerance, clock)
    return allocate(state, arms=setting.arms)


@kernel
def select(state: State, rng: Generator) -> tuple[int, int] | None:
    arms, clock = len(state.wins), state.clock
    while True:
        if clock[NEXT_ARM] == arms:
            if clock[SWEEPS] > 0 and _eliminate(state):
                return None
            clock[SWEEPS] += 1
            clock[OPPONENT], clock[NEXT_ARM] = any_arm(arms, rng), 0
        arm = clock[NEXT_ARM]
        clock[NEXT_ARM] += 1
        if state.active[arm] and arm != clock[OPPONENT]:
            return arm, clock[OPPONENT]


@kernel
def update(state: State, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    state.wins[x] += won


def recommend(state: State) -> int:
    return int(np.where(state.active, state.wins, -1).argmax())


@kernel
def _eliminate(state: State) -> bool:
    """Return whether to stop. Scores are in wins here, which is t (n − 1)/n times the paper's."""
    arms, t = len(state.wins), float(state.clock[SWEEPS])
    radius = math.sqrt(2 * t * math.log(4 * arms * t * t / state.delta))
    most, within_reach = 0.0, 0
    for arm in range(arms):
        most = max(most, state.wins[arm] * state.active[arm])
    for arm in range(arms):
        slack = state.wins[arm] + radius - most
        state.active[arm] &= slack >= 0
        is_close = slack >= state.tolerance * t * (arms - 1) / arms
        within_reach += state.active[arm] and is_close
    return within_reach <= 1
