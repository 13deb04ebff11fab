"""Primal-dual play, after Badanidiyuru, Kleinberg and Slivkins, "Bandits with Knapsacks", 2013.

Time counts as one more resource, and each resource has a weight that grows exponentially with its
use. Each round plays the pair with the most optimistic Borda score for its weighted cost. Their
regret bound does not carry over to duels.

Our changes: the bounds are those of kernels/bounds.py, which also picks each opponent. Use is the
observed cost as a share of what is left. Steps are longer at both ends of a run, and no weight
falls so far that it cannot soon return.
"""

import math
from typing import NamedTuple

from numpy.random import Generator
from pydantic import Field

from duelbudget.model.contract import Setting, kernel
from duelbudget.model.pending import Ticket, WarmStart
from duelbudget.policies.kernels import bounds, spending
from duelbudget.policies.kernels.bounds import BoundParameters, Bounds
from duelbudget.policies.kernels.state import allocate, floats
from duelbudget.support.arrays import Floats
from duelbudget.support.schema import Real

LEAST_EXPONENT = -6.0  # of a weight, when the largest is 0
LEAST_BUDGET = 1e-100
MOST_ITERATIONS, TOLERANCE = 20, 1e-9


class Parameters(BoundParameters):
    step: Real = Field(1.0, ge=0, le=1e6)


class State(NamedTuple):
    step: float
    bounds: Bounds
    exponents: Floats = floats("rows")  # of the weights, by resource and then for time
    weighted: Floats = floats(2, "arms")  # the weighted cost, with half of the round
    ratio: Floats = floats(1)  # the latest pair's score for a unit of weighted cost


def nanoseconds(arms: int, resources: int) -> float:
    return 160 + arms * (10 + 3 * resources) + 40 * resources


def start(setting: Setting, parameters: Parameters) -> State:
    state = State(parameters.step, bounds.start(setting, parameters))
    return allocate(state, arms=setting.arms, rows=setting.resources + 1)


@kernel
def select(state: State, rng: Generator) -> tuple[int, int]:
    bounds.refresh(state.bounds)
    _weigh_costs(state)
    x, y = _best_ratio(state)
    net = state.bounds.program.net[bounds.opponent_slot(state.bounds)]
    return bounds.with_opponent(state.bounds, x, y, net)


@kernel
def update(state: State, x: int, y: int, won: float, u: Floats, v: Floats) -> None:
    ucb, exponents, time = state.bounds, state.exponents, len(u)
    duels = bounds.duels_left(ucb)
    step = state.step * duels * math.sqrt(1 / (ucb.spending.rounds[0] + 10) + 1 / (duels + 10))
    exponents[time] += step / spending.rounds_left(ucb.spending)
    largest = exponents[time]
    for r in range(time):
        left = max(bounds.usable_budget(ucb, r), LEAST_BUDGET)
        exponents[r] += step * min(1.0, (u[r] + v[r]) / left)
        largest = max(largest, exponents[r])
    for r in range(time + 1):
        exponents[r] = max(exponents[r] - largest, LEAST_EXPONENT)
    bounds.update(ucb, x, y, won, u, v)


@kernel
def update_late(state: State, ticket: Ticket, won: float, u: Floats, v: Floats) -> None:
    update(state, ticket.x, ticket.y, won, u, v)


@kernel
def count_pending(state: State, ticket: Ticket, change: int) -> None:
    spending.count_pending(state.bounds, ticket, change)


@kernel
def count_waste(state: State, cost: Floats) -> None:
    spending.count_waste(state.bounds, cost)


def warm_start(state: State, earlier: WarmStart) -> None:
    bounds.warm_start(state.bounds, earlier)


@kernel
def _weigh_costs(state: State) -> None:
    """Each cost is measured in even shares of what is left, so a round's time is 1."""
    ucb, time = state.bounds, len(state.exponents) - 1
    half_round = math.exp(state.exponents[time]) / 2
    for arm in range(len(ucb.sd)):
        state.weighted[0, arm] = state.weighted[1, arm] = half_round
    for r in range(time):
        share = max(bounds.usable_budget(ucb, r), LEAST_BUDGET) / spending.rounds_left(ucb.spending)
        weight = math.exp(state.exponents[r]) / share
        for slot in range(2):
            for arm in range(len(ucb.sd)):
                state.weighted[slot, arm] += weight * ucb.program.costs[slot, r, arm]


@kernel
def _best_ratio(state: State) -> tuple[int, int]:
    """The pair with the highest ratio, by Dinkelbach's method, which never lists the K² pairs."""
    scores, net, weighted = state.bounds.program.scores, state.bounds.program.net, state.weighted
    x = y = 0
    for _ in range(MOST_ITERATIONS):
        ratio, x, y = state.ratio[0], 0, 0
        for arm in range(scores.shape[1]):
            net[0, arm] = scores[0, arm] - ratio * weighted[0, arm]
            net[1, arm] = scores[1, arm] - ratio * weighted[1, arm]
            x = arm if net[0, arm] > net[0, x] else x
            y = arm if net[1, arm] > net[1, y] else y
        state.ratio[0] = (scores[0, x] + scores[1, y]) / (weighted[0, x] + weighted[1, y])
        if abs(state.ratio[0] - ratio) <= TOLERANCE * ratio:
            break
    return x, y
