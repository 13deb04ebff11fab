"""Dueling EXP3 with weight sharing, which lets an arm recover from a low weight.

Each slot runs EXP3.S on its own wins against the other slot. After a duel it multiplies the weight
of its arm by exp(η · won / q), then gives every arm e α / K of the total weight it had before. We
checked these rules against the code of Suk and Agarwal, NeurIPS 2023; docs/drift.md says how.

Our additions: η may differ from γ/K, and `priced` takes the arm's cost from each win, at the prices
that contextual_thompson uses. Without it, costs are ignored.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field

from duelbudget.model.contract import Context, Setting, kernel
from duelbudget.model.pending import Ticket
from duelbudget.policies.kernels import draws, duals
from duelbudget.policies.kernels.duals import DualVariables
from duelbudget.policies.kernels.exp3 import LARGEST_EXPONENT, NO_CONTEXT, Eta, Gamma
from duelbudget.support.arrays import Floats
from duelbudget.support.schema import Real, Section


class Parameters(Section):
    changes: Real = Field(1.0, ge=0, le=1e10)  # expected; it sets the default γ
    gamma: Gamma = None
    eta: Eta = None  # γ/K
    alpha: Real | None = Field(None, ge=0, le=1)  # 1/T
    priced: bool = False


class State(NamedTuple):
    gamma: float
    eta: float
    shared: float  # e α / K
    priced: bool
    weights: Floats  # by slot and arm; each slot's sum to 1
    dual: DualVariables


def nanoseconds(arms: int, resources: int) -> float:
    return 70 + 3 * arms + 15 * resources


def start(setting: Setting, parameters: Parameters) -> State:
    arms, horizon = setting.arms, setting.horizon
    hardness = parameters.changes * math.log(arms * horizon) + math.e
    gamma = parameters.gamma or min(1.0, math.sqrt(arms * hardness / ((math.e - 1) * horizon)))
    alpha = 1 / horizon if parameters.alpha is None else parameters.alpha
    return State(
        gamma=gamma,
        eta=parameters.eta or gamma / arms,
        shared=math.e * alpha / arms,
        priced=parameters.priced,
        weights=np.full((2, arms), 1 / arms),
        dual=duals.new_duals(setting),
    )


@kernel
def select(state: State, rng: Generator) -> tuple[int, int]:
    return _draw(state, 0, rng), _draw(state, 1, rng)


@kernel
def update(state: State, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    ticket = Ticket(x, y, NO_CONTEXT, _chance(state, 0, x), _chance(state, 1, y))
    update_late(state, ticket, 1.0 * won, u, v)


@kernel
def draw_chances(state: State, context: Context, x: int, y: int) -> tuple[float, float]:
    return _chance(state, 0, x), _chance(state, 1, y)


@kernel
def update_late(state: State, ticket: Ticket, won: float, u: Floats, v: Floats) -> None:
    weights, pair, chances = state.weights, (ticket.x, ticket.y), (ticket.chance_x, ticket.chance_y)
    for slot in range(2):
        gain = 1 - won if slot else won
        for r in range(len(u) if state.priced else 0):
            gain -= state.dual.prices[r] * (v[r] if slot else u[r])
        exponent = min(max(state.eta * gain / chances[slot], -LARGEST_EXPONENT), LARGEST_EXPONENT)
        weights[slot, pair[slot]] *= math.exp(exponent)
        total = 0.0
        for arm in range(weights.shape[1]):
            weights[slot, arm] += state.shared
            total += weights[slot, arm]
        for arm in range(weights.shape[1]):
            weights[slot, arm] *= 1 / total
    if state.priced:
        duals.step_prices(state.dual, u, v)


@kernel
def _draw(state: State, slot: int, rng: Generator) -> int:
    if rng.random() < state.gamma:
        return draws.any_arm(state.weights.shape[1], rng)
    return draws.weighted_arm(state.weights[slot], rng)


@kernel
def _chance(state: State, slot: int, arm: int) -> float:
    uniform = state.gamma / state.weights.shape[1]
    return float((1 - state.gamma) * state.weights[slot, arm] + uniform)
