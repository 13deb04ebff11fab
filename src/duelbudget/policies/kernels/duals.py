"""Dual variables: a price for each resource, shared by all contexts.

They follow projected online gradient descent on the dual of the early-stop program:
price ← price + step · (cost − budget left / rounds left). The projection keeps the mean duel's
priced cost within its reward, since beyond that it is better to run out of budget early.
"""

import math
from typing import NamedTuple

import numpy as np

from duelbudget.model.contract import Setting, kernel
from duelbudget.support.arrays import Floats

ROUNDS, REWARD, FUTURE = range(3)
INITIAL_SHARE = 0.4  # of a duel's reward, that the first prices charge for an even share of budget
MEMORY = 0.2  # running means cover about this share of the rounds so far
# When the budget cannot last, pace it over this many times the duels that it can buy.
STRETCH = 2.0
STEP_OFFSET = 10  # rounds at either end of a run over which the steps hardly change
STEP = 0.25  # of a price, in duels' rewards, for a duel that costs twice what it may
TINY = 1e-100


class DualVariables(NamedTuple):
    horizon: int
    prices: Floats  # by resource: reward for a unit
    left: Floats  # by resource
    mean_cost: Floats  # by resource: a running mean of a duel's cost
    max_cost: Floats  # by resource: the most that one duel has cost
    rates: Floats  # by resource: what a duel may cost from here on
    step_sizes: Floats  # by resource: this round's step, for a unit of excess cost
    totals: Floats  # rounds played, a running mean of their reward, and the duels likely to follow


def new_duals(setting: Setting) -> DualVariables:
    budget = np.array(setting.budget, dtype=float)
    # Costs lie in [0, 1], so a budget of 2 a round cannot bind.
    rates = np.maximum(budget / setting.horizon, TINY)
    return DualVariables(
        horizon=setting.horizon,
        prices=np.where(rates < 2, INITIAL_SHARE / (setting.resources * rates), 0.0),
        left=budget,
        mean_cost=np.zeros(setting.resources),
        max_cost=np.zeros(setting.resources),
        rates=rates,
        step_sizes=STEP / math.sqrt(STEP_OFFSET) / (rates * rates),
        totals=np.array([0.0, 1.0, setting.horizon]),
    )


@kernel
def record_reward(dual: DualVariables, reward: float) -> None:
    """Add the policy's estimate of its chosen duel's reward to a running mean."""
    totals = dual.totals
    totals[REWARD] += (reward - totals[REWARD]) / (1 + MEMORY * totals[ROUNDS])


@kernel
def step_prices(dual: DualVariables, u: Floats, v: Floats) -> None:
    """Record what a duel cost, and take one gradient step."""
    totals = dual.totals
    totals[ROUNDS] += 1
    weight = 1 / (1 + MEMORY * (totals[ROUNDS] - 1))
    rounds_left = max(1.0, dual.horizon - totals[ROUNDS])
    affordable = rounds_left * STRETCH
    for r in range(len(u)):
        dual.left[r] -= u[r] + v[r]
        dual.mean_cost[r] += weight * (u[r] + v[r] - dual.mean_cost[r])
        dual.max_cost[r] = max(dual.max_cost[r], u[r] + v[r])
        affordable = min(affordable, max(0.0, dual.left[r]) / (dual.mean_cost[r] + TINY))
    totals[FUTURE] = min(rounds_left, affordable)
    span = max(1.0, min(rounds_left, STRETCH * affordable))
    # Steps are long at first, to find the price, and at last, to land on the budget.
    step = STEP * math.sqrt(1 / (totals[ROUNDS] + STEP_OFFSET) + 1 / (span + STEP_OFFSET))
    for r in range(len(u)):
        # One duel's cost is held back: overspending would forfeit every round that is left.
        rate = dual.rates[r] = max(0.0, dual.left[r] - dual.max_cost[r]) / span
        unit = max(dual.mean_cost[r], rate, TINY)
        dual.step_sizes[r] = step / (unit * unit)
        dual.prices[r] = max(0.0, dual.prices[r] + dual.step_sizes[r] * (u[r] + v[r] - rate))
    _project(dual)


@kernel
def predicted_price(dual: DualVariables, r: int, duels: int, pending_cost: float) -> float:
    """The price after this many pending duels have cost `pending_cost`."""
    price = dual.prices[r] + dual.step_sizes[r] * (pending_cost - duels * dual.rates[r])
    break_even = dual.totals[REWARD] * duels / (pending_cost + TINY)
    return float(min(max(0.0, price), max(dual.prices[r], break_even)))


@kernel
def _project(dual: DualVariables) -> None:
    """Project the prices onto price · mean cost ≤ mean reward, by Michelot's method."""
    for _ in range(len(dual.prices)):
        excess, slope = -dual.totals[REWARD], 0.0
        for r in range(len(dual.prices)):
            if dual.prices[r] > 0:
                excess += dual.prices[r] * dual.mean_cost[r]
                slope += dual.step_sizes[r] * dual.mean_cost[r] * dual.mean_cost[r]
        if excess <= 0 or slope == 0:
            break
        for r in range(len(dual.prices)):
            cut = excess / slope * dual.step_sizes[r] * dual.mean_cost[r]
            dual.prices[r] = max(0.0, dual.prices[r] - cut)
