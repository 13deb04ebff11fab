"""In each slot, the arm that has cost least so far. It ignores who wins.

It is the baseline for a policy that watches costs: spending slowly is enough to beat learners that
run out of budget. An arm's cost is the largest share of any budget that it has used on average.
Untried arms count as free, and ties are broken at random.
"""

from typing import NamedTuple

from numpy.random import Generator

from duelbudget.model.contract import Setting, kernel
from duelbudget.policies.kernels.draws import best_arm
from duelbudget.policies.kernels.state import allocate, floats
from duelbudget.support.arrays import Floats
from duelbudget.support.schema import Section


class State(NamedTuple):
    budget: Floats
    plays: Floats = floats(2, "arms")
    means: Floats = floats(2, "arms", "resources")
    negative_cost: Floats = floats(2, "arms")


def nanoseconds(arms: int, resources: int) -> float:
    return 10 + 2 * arms + 5 * resources


def start(setting: Setting, parameters: Section) -> State:
    return allocate(State(setting.budget), arms=setting.arms, resources=setting.resources)


@kernel
def select(state: State, rng: Generator) -> tuple[int, int]:
    return best_arm(state.negative_cost[0], rng), best_arm(state.negative_cost[1], rng)


@kernel
def update(state: State, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    _record(state, 0, x, u)
    _record(state, 1, y, v)


@kernel
def _record(state: State, slot: int, arm: int, cost: Floats) -> None:
    state.plays[slot, arm] += 1
    largest = 0.0
    for r in range(len(cost)):
        state.means[slot, arm, r] += (cost[r] - state.means[slot, arm, r]) / state.plays[slot, arm]
        largest = max(largest, state.means[slot, arm, r] / state.budget[r])
    state.negative_cost[slot, arm] = -largest
