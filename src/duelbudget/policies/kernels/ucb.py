"""UCB as a "singleton bandit machine": Ailon, Karnin and Joachims, ICML 2014, Algorithm 1."""

import math
from typing import NamedTuple

from pydantic import Field

from duelbudget.model.contract import kernel
from duelbudget.policies.kernels.state import allocate, floats, ints
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.schema import Real, Section


class Robustness(Section):
    alpha: Real = Field(3.0, gt=0, le=1e6)


class Machines(NamedTuple):
    scale: float  # (α + 2)/2
    rounds: Ints = ints("machines")
    plays: Floats = floats("machines", "arms")
    wins: Floats = floats("machines", "arms")
    # An arm's index is mean + radius · √(scale · ln t).
    mean: Floats = floats("machines", "arms", fill=math.inf)
    radius: Floats = floats("machines", "arms")


def new_machines(count: int, arms: int, robustness: Robustness) -> Machines:
    return allocate(Machines((robustness.alpha + 2) / 2), machines=count, arms=arms)


@kernel
def advance(machines: Machines, machine: int) -> int:
    """The first arm with the highest index."""
    width = math.sqrt(machines.scale * math.log(machines.rounds[machine] + 1))
    best, highest = 0, -math.inf
    for arm in range(machines.mean.shape[1]):
        index = machines.mean[machine, arm] + machines.radius[machine, arm] * width
        if index > highest:
            best, highest = arm, index
    return best


@kernel
def feedback(machines: Machines, machine: int, arm: int, won: bool) -> None:
    machines.rounds[machine] += 1
    machines.plays[machine, arm] += 1
    machines.wins[machine, arm] += won
    machines.mean[machine, arm] = machines.wins[machine, arm] / machines.plays[machine, arm]
    machines.radius[machine, arm] = 1 / math.sqrt(machines.plays[machine, arm])
