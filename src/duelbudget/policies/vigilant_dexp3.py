"""Vigilant D-EXP3: Algorithm 1 of Deb, Saha and Banerjee, "Think Before You Duel", AISTATS 2024.

Each slot runs EXP3 on a Lagrangian of the Borda score and its half of the budget. It must be told
Z, about OPT(b)/B. Theorem 1 bounds its Borda regret by Õ((Z + 1) (K log K)^(1/3) T^(2/3)).

Our readings: the multiplier's step uses the observed cost u, not û(x), whose mean is the sum of
all arms' costs. Unequal budgets are made equal to the smallest by scaling the costs down.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field

from duelbudget.model.contract import Context, Optima, Setting, kernel
from duelbudget.model.pending import Ticket
from duelbudget.policies.kernels import exp3
from duelbudget.policies.kernels.exp3 import NO_CONTEXT, Eta, Exp3, Gamma
from duelbudget.policies.kernels.functions import put
from duelbudget.support.arrays import Floats
from duelbudget.support.schema import Real, Section

Z = Annotated[Real | None, Field(ge=0)]


class Parameters(Section):
    """`eta`, `gamma` and `z` serve each slot, x or y, that is not given its own."""

    eta: Eta = None
    eta_x: Eta = None
    eta_y: Eta = None
    gamma: Gamma = None
    gamma_x: Gamma = None
    gamma_y: Gamma = None
    z: Z = None
    z_x: Z = None
    z_y: Z = None
    dual_scale: Real = Field(1.0, ge=0)  # the multiplier's step is this over √T


class State(NamedTuple):
    qx: Exp3
    qy: Exp3
    lambda_x: Floats
    lambda_y: Floats
    z_x: float
    z_y: float
    dual_step: float
    share: float  # B/2T
    cost_scale: Floats


def nanoseconds(arms: int, resources: int) -> float:
    return 35 + 2.5 * arms + 8 * resources


def advise(setting: Setting, parameters: Parameters, optima: Optima) -> dict[str, Any]:
    benchmark = optima["borda"].benchmark
    if parameters.z is not None or benchmark is None:
        return {}
    # Rounded, or a solver's last digit could send a run down another path.
    return {"z": float(f"{benchmark.value / setting.budget.min():.8g}")}


def start(setting: Setting, parameters: Parameters) -> State:
    budget = float(setting.budget.min())
    # A campaign has no optimum to advise it. Uniform play earns T, and nothing earns over 2T.
    z = setting.horizon / budget if parameters.z is None else parameters.z
    z_x, z_y = (z if own is None else own for own in (parameters.z_x, parameters.z_y))

    def new_slot(z: float, eta: float | None, gamma: float | None) -> Exp3:
        eta = eta or parameters.eta or exp3.base_rate(setting) / (2 * z + 1)
        gamma = gamma or parameters.gamma or min(1.0, math.sqrt(eta * setting.arms * z))
        return exp3.new_exp3(setting.arms, eta, gamma)

    return State(
        qx=new_slot(z_x, parameters.eta_x, parameters.gamma_x),
        qy=new_slot(z_y, parameters.eta_y, parameters.gamma_y),
        lambda_x=np.zeros(setting.resources),
        lambda_y=np.zeros(setting.resources),
        z_x=z_x,
        z_y=z_y,
        dual_step=parameters.dual_scale / math.sqrt(setting.horizon),
        share=budget / (2 * setting.horizon),
        cost_scale=budget / setting.budget,
    )


@kernel
def select(state: State, rng: Generator) -> tuple[int, int]:
    return exp3.draw(state.qx, rng), exp3.draw(state.qy, rng)


@kernel
def update(state: State, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    chance_x, chance_y = exp3.probability(state.qx, x), exp3.probability(state.qy, y)
    update_late(state, Ticket(x, y, NO_CONTEXT, chance_x, chance_y), won, u, v)


@kernel
def draw_chances(state: State, context: Context, x: int, y: int) -> tuple[float, float]:
    return exp3.probability(state.qx, x), exp3.probability(state.qy, y)


@kernel
def update_late(state: State, ticket: Ticket, won: float, u: Floats, v: Floats) -> None:
    x, y, _, chance_x, chance_y = ticket
    borda = exp3.borda_estimate(won, len(state.qx.weights), chance_x, chance_y)
    # Z λ·B/2T is the same for every arm, so it cannot change a softmax and is left out.
    exp3.add_gain(state.qx, x, borda - state.z_x * _priced(state, state.lambda_x, u) / chance_x)
    exp3.add_gain(state.qy, x, borda)
    exp3.add_gain(state.qy, y, -state.z_y * _priced(state, state.lambda_y, v) / chance_y)
    exp3.normalise(state.qx)
    exp3.normalise(state.qy)
    _step_multiplier(state, state.lambda_x, u)
    _step_multiplier(state, state.lambda_y, v)


def log_values(state: State) -> dict[str, Any]:
    """What a trace shows after each duel: the multipliers, and each slot's next distribution."""
    arms = range(len(state.qx.weights))
    q_x, q_y = ([exp3.probability(q, arm) for arm in arms] for q in (state.qx, state.qy))
    return {"lambda_x": state.lambda_x, "lambda_y": state.lambda_y, "q_x": q_x, "q_y": q_y}


@kernel
def log_row(state: State, row: Floats) -> None:
    start, arms = put(row, put(row, 0, state.lambda_x), state.lambda_y), len(state.qx.weights)
    for arm in range(arms):
        row[start + arm] = exp3.probability(state.qx, arm)
        row[start + arms + arm] = exp3.probability(state.qy, arm)


@kernel
def _priced(state: State, multiplier: Floats, cost: Floats) -> float:
    priced = 0.0
    for r in range(len(cost)):
        priced += multiplier[r] * (cost[r] * state.cost_scale[r])
    return priced


@kernel
def _step_multiplier(state: State, multiplier: Floats, cost: Floats) -> None:
    """One gradient step, projected onto λ ≥ 0 with ‖λ‖₁ ≤ 1 by Michelot's method."""
    total = 0.0
    for r in range(len(cost)):
        gradient = state.share - cost[r] * state.cost_scale[r]
        multiplier[r] = max(0.0, multiplier[r] - state.dual_step * gradient)
        total += multiplier[r]
    while total > 1 + 1e-12:
        positive = 0
        for r in range(len(cost)):
            positive += multiplier[r] > 0
        excess = (total - 1) / positive
        total = 0.0
        for r in range(len(cost)):
            multiplier[r] = max(0.0, multiplier[r] - excess)
            total += multiplier[r]
