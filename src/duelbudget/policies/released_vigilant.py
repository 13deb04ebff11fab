"""The rule behind the "Vigilant D-EXP3" curves of the published figures.

It differs from Algorithm 1 (see docs/published-figures.md): one distribution serves both slots,
the rates are fixed, the multiplier stays at 1, and an arm's last estimate is applied again every
round. It takes one resource and has no known guarantee.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from duelbudget.model.contract import Context, Setting, kernel
from duelbudget.model.pending import Ticket
from duelbudget.policies.kernels.draws import weighted_arm
from duelbudget.policies.kernels.exp3 import NO_CONTEXT
from duelbudget.support.arrays import Floats
from duelbudget.support.schema import Section

MAX_RESOURCES = 1
ETA, GAMMA, Z = 0.5, 0.25, 2.0


class State(NamedTuple):
    q: Floats
    lagrangian: Floats
    budget_per_round: float


def start(setting: Setting, parameters: Section) -> State:
    rate = float(setting.budget[0]) / setting.horizon
    return State(np.full(setting.arms, 1 / setting.arms), np.zeros(setting.arms), rate)


@kernel
def select(state: State, rng: Generator) -> tuple[int, int]:
    return weighted_arm(state.q, rng), weighted_arm(state.q, rng)


@kernel
def update(state: State, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    update_late(state, Ticket(x, y, NO_CONTEXT, state.q[x], state.q[y]), won, u, v)


@kernel
def draw_chances(state: State, context: Context, x: int, y: int) -> tuple[float, float]:
    return state.q[x], state.q[y]


@kernel
def update_late(state: State, ticket: Ticket, won: float, u: Floats, v: Floats) -> None:
    x, y, _, chance_x, chance_y = ticket
    q, lagrangian, arms = state.q, state.lagrangian, len(state.q)
    cost = v[0] if x == y else u[0]
    balance = state.budget_per_round - 2 * cost / chance_x
    lagrangian[x] = 2 * won / (arms * chance_x * chance_y) + Z * balance
    largest = -math.inf  # taken out of every exponent, so that none overflows
    for i in range(arms):
        largest = max(largest, lagrangian[i])
    total = 0.0
    for i in range(arms):
        q[i] *= math.exp(ETA * (lagrangian[i] - largest))
        total += q[i]
    for i in range(arms):
        q[i] = (1 - GAMMA) * q[i] / total + GAMMA / arms
